"""How fast a gait in steps can go: steadily, and through the steps just ahead."""

import math

from gait_manager.ours.candidates import CRUISE, RAMP, REST, SPACING, STROKE, moving_steps
from gait_manager.ours.conditions import Conditions, look_ahead
from gait_manager.ours.instant import (
    CLAMPS,
    FITS,
    HELD,
    LINK_SPEED,
    SENSORS,
    SPEED_CAP,
    STOPPING,
    misfit,
    power,
)
from gait_manager.ours.rating import AT_CAP, HALVINGS, Rating
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE, Gait, copy_gait, stand, swing_per_stroke
from worm_control.model.gaits.steps import blend, follows, moves_next, next_step, planned, settle
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import LONGEST_PATTERN, TICK, EstimateHeader, Order
from worm_control.model.storage import clip, flag

_CREEP = 0.02
"""The share of its highest pace at which a gait counts as static."""
_LEAST_PACE = 0.15
_WORTH_GOING_ON = 0.4
"""Under this share of the steady pace, to stop and begin anew is quicker."""
_EASING = 0.1
"""[s] over which the pace eases into its goal, so that the orders do not shake the body."""
_SERVO_RIPPLE = 0.12
"""The share by which a servo's link springs past its speed when a spike takes over."""
_GENTLER, _GENTLEST_FALL = 0.7, 0.15
"""A change of pace that does not fit is tried again at this share. A stop is never put off."""
_CLAMPED_FALL = 0.3
"""Clamps brake through links that the steps ahead may need. So those count on this share."""
_LEEWAY = 1.02
"""By which a link may be too fast before a step is cut short, as when a new pattern comes early."""
_LONGEST_LOOK = 24
"""Steps ahead that the pace is checked for."""


@kernel
def rate_steps(
    rating: Rating,
    row: Floats,
    trial: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    cap: float,
    to_beat: float,
) -> None:
    """Rate one candidate at up to the speed `cap`. It gets 0 if it cannot reach `to_beat`.

    A tailored wave's pattern is already in the rating's order.
    """
    merit, order, limits, kind = rating.merit, rating.order, conditions.limits, trial.state.kind
    ordered, tailored = order.header, row[REST] == 0.0
    merit.speed, merit.pulsed = 0.0, limits.pulse > 0.0
    rest, moving = int(row[REST]), moving_steps(row[RAMP], row[CRUISE], row[SPACING])
    if tailored and (merit.pulsed or ordered.rows == 1):
        return
    if merit.pulsed:
        if moving > 1 or (row[SPACING] > 1 and rest < body.segments):
            return
        rest = min(max(rest, math.ceil(limits.pulse_rest / limits.pulse) + 1), LONGEST_PATTERN - 1)
    if not tailored:
        _write_pattern(row, rest, moving, order)
    ordered.link_speed = _LEEWAY * wave_link_speed(conditions, body)
    ordered.ends, ordered.heading = 0, limits.heading
    ordered.stroke = row[STROKE] * limits.swing / swing_per_stroke(kind)
    share, rate, acceleration = _proportions(order, kind)
    pace, merit.limit = quickest_pace(conditions, body)
    if merit.pulsed:
        pace = 1.0 / limits.pulse
        ordered.stroke = row[STROKE] * min(
            2.0 * limits.swing,
            limits.link_speed / (rate * pace),
            limits.acceleration / (acceleration * pace**2),
            min(cap, limits.stopping_speed) / (share * pace),
        )
    for most, limit in (
        (math.sqrt(limits.acceleration / (acceleration * ordered.stroke)), SENSORS),
        (wave_link_speed(conditions, body) / (rate * ordered.stroke), LINK_SPEED),
        (limits.stopping_speed / (share * ordered.stroke), STOPPING),
        (cap / (share * ordered.stroke), SPEED_CAP),
    ):
        if most < pace * (1.0 - 1e-9):
            pace, merit.limit = most, limit
    needed = max(to_beat / (share * ordered.stroke), _CREEP * pace)
    if needed > pace:
        return
    ordered.pace = pace
    settle(trial, order)
    # Most challengers fail, and this finds that out before any bisection.
    for _ in range(ordered.steps if to_beat > 0.0 else 0):
        next_step(trial, order)
        if step_misfit(trial, conditions, body, learned, needed, 0.0):
            return
    for _ in range(ordered.steps):
        next_step(trial, order)
        limit = step_misfit(trial, conditions, body, learned, pace, 0.0)
        if limit:
            if step_misfit(trial, conditions, body, learned, needed, 0.0):
                return
            pace, merit.limit = _highest_pace(trial, conditions, body, learned, needed, pace), limit
    work, fall = 0.0, _CLAMPED_FALL * limits.braking / _advance(trial) if body.clamps else 0.0
    for _ in range(ordered.steps):
        next_step(trial, order)
        if step_misfit(trial, conditions, body, learned, _CREEP * pace, -fall):
            return  # it could not stop
        for k in range(2 if pace * share * ordered.stroke >= AT_CAP * cap else 0):
            phase = 0.25 + 0.5 * k
            _pose(trial, conditions, phase, pace, 0.0)
            misfit(conditions, body, learned, HELD)
            work += 0.5 * power(conditions, body, learned) / pace
    ordered.pace, merit.speed = pace, pace * share * ordered.stroke
    merit.energy = work / (ordered.steps * share * ordered.stroke)


@kernel
def quickest_pace(conditions: Conditions, body: Body) -> tuple[float, int]:
    """Return the most steps a second of any gait, and what bounds them."""
    if body.clamps and 2.0 * body.clamp_time > conditions.limits.shortest_step:
        return 0.5 / body.clamp_time, CLAMPS
    return 1.0 / conditions.limits.shortest_step, SENSORS


@kernel
def _write_pattern(row: Floats, rest: int, moving: int, order: Order) -> None:
    ordered, ramp, spacing = order.header, row[RAMP], row[SPACING]
    ordered.steps, ordered.rows, ordered.spacing = rest + moving, 1, int(spacing)
    # A link is as long as the last `spacing` advances ahead of it, and those fill its stroke.
    levels = spacing * ramp - max(spacing - row[CRUISE], 0.0)
    for k in range(ordered.steps):
        level = math.ceil(min(k - rest + 1, ordered.steps - k) / spacing)
        order.pattern[k] = clip(level, 0.0, ramp) / levels


@kernel
def _proportions(order: Order, kind: int) -> tuple[float, float, float]:
    """Return the mean advance, fastest link and hardest acceleration, at a stroke and pace of 1."""
    ordered, pattern = order.header, order.pattern
    steps, total, rate, acceleration = ordered.steps, 0.0, 0.0, 0.0
    for row in range(ordered.rows):
        first, behind = row * steps, (row + 1) % ordered.rows * steps
        for k in range(steps):
            advance = pattern[first + k]
            total += advance
            acceleration = max(acceleration, abs(advance - pattern[first + (k + 1) % steps]))
            if behind or ordered.rows == 1:
                rate = max(rate, abs(advance - pattern[behind + (k + ordered.spacing) % steps]))
    share = total / (ordered.rows * steps)
    return (share, rate, acceleration) if kind == WAVE else (share, 2.0, 2.0 * math.pi)


@kernel
def set_pace(
    order: Order,
    gait: Gait,
    trial: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
) -> None:
    """Lower the ordered pace to one from which each step ahead can be met, and bound its change."""
    ordered, limits, state = order.header, conditions.limits, gait.state
    steady, pace = ordered.pace, state.pace
    ordered.fall = braking_rate(gait, order, trial, conditions, body, learned)
    copy_gait(gait, trial)
    if state.steps == 0:
        if ordered.reshapes:
            stand(trial, order.shape)
        next_step(trial, order)
        ordered.fall = limits.braking / _advance(trial)
    ordered.rise = (limits.braking if body.position_drive else GRAVITY) / _advance(trial)
    lead, safe = state.phase + 2.0 * TICK * pace, steady
    travel, fall = 0.0, ordered.fall * (_CLAMPED_FALL if body.clamps else 1.0)
    for ahead in range(_LONGEST_LOOK):
        slack = 2.0 * fall * max(ahead - lead, 0.0)
        if slack >= safe**2:
            break
        arrival = math.sqrt(safe**2 - slack)
        rate, acceleration = _peaks(trial)
        travel += max(trial.advances)
        look_ahead(conditions, body, min(int(travel / body.rest_length) + 1, limits.foresight))
        arrival = min(
            arrival,
            wave_link_speed(conditions, body) / rate,
            math.sqrt(limits.acceleration / acceleration),
        )
        if step_misfit(trial, conditions, body, learned, arrival, 0.0):
            arrival = _highest_pace(trial, conditions, body, learned, 0.0, arrival)
        safe = math.sqrt(arrival**2 + slack)
        while slack == 0.0 and ordered.rise > _CREEP * ordered.fall:
            if not step_misfit(trial, conditions, body, learned, min(pace, safe), ordered.rise):
                break
            ordered.rise *= _GENTLER
        next_step(trial, order)
    if state.steps <= ordered.steps and (state.steps == 0 or follows(gait, order)):
        # The first steps from an odd shape may not fit, but the gait that they lead to does.
        ordered.pace = max(safe, _LEAST_PACE * steady)
    else:
        ordered.pace = safe if safe > _WORTH_GOING_ON * steady else 0.0
    ordered.rise = min(ordered.rise, max(ordered.pace - pace, _CREEP * steady) / _EASING)


@kernel
def braking_rate(
    gait: Gait,
    order: Order,
    trial: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
) -> float:
    """Return how fast the pace may fall. Drag brakes spikes, but clamps brake through the links."""
    state, fall = gait.state, conditions.limits.braking / _advance(gait)
    if body.clamps and state.steps and not state.ends:
        least, pace = _GENTLEST_FALL * fall, state.pace / conditions.limits.haste
        copy_gait(gait, trial)
        for _ in range(int(state.phase + 2.0 * TICK * state.pace) + 1):
            while fall > least and step_misfit(trial, conditions, body, learned, pace, -fall):
                fall *= _GENTLER
            next_step(trial, order)
    return fall


@kernel
def _advance(gait: Gait) -> float:
    """Return how far the body goes in a step. The first steps from rest may go nowhere."""
    return max(
        sum(gait.advances) / len(gait.advances), 0.25 * gait.state.stroke / gait.state.spacing, 1e-9
    )


@kernel
def step_misfit(
    gait: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    pace: float,
    rise: float,
) -> int:
    """Return the limit that the gait's present step passes at this pace, if any."""
    # A wave's loads change evenly through a step. The paper's peak at its quarters.
    first = 0.0 if gait.state.kind == WAVE else 0.25
    for phase in first, 1.0 - first:
        _pose(gait, conditions, phase, pace * conditions.limits.haste, rise)
        limit = misfit(conditions, body, learned, HELD)
        if limit:
            return limit
    return FITS


@kernel
def wave_link_speed(conditions: Conditions, body: Body) -> float:
    return conditions.limits.link_speed * (1.0 - _SERVO_RIPPLE if body.position_drive else 1.0)


@kernel
def _highest_pace(
    gait: Gait, conditions: Conditions, body: Body, learned: EstimateHeader, low: float, high: float
) -> float:
    for _ in range(HALVINGS):
        middle = 0.5 * (low + high)
        if step_misfit(gait, conditions, body, learned, middle, 0.0):
            high = middle
        else:
            low = middle
    return low


@kernel
def _pose(gait: Gait, conditions: Conditions, phase: float, pace: float, rise: float) -> None:
    left, speed, change, last_left, last_speed, last_change = blend(gait.state.kind, phase)
    advances, last, count = gait.advances, gait.last_advances, len(gait.advances)
    for i in range(count):
        slope = advances[i] * speed + last[i] * last_speed
        conditions.speeds[i] = slope * pace
        curvature = advances[i] * change + last[i] * last_change
        conditions.accelerations[i] = curvature * pace**2 + slope * rise
        conditions.anchors[i] = flag(advances[i] == 0.0 and last[i] * last_change == 0.0)
        if conditions.anchors[i] and gait.state.clamp_time > 0.0:  # noqa: SIM102
            if moves_next(gait, i) if phase > 0.5 else _just_landed(gait, i):
                conditions.anchors[i] = 0.5
        if i:
            stretch, last_stretch = advances[i - 1] - advances[i], last[i - 1] - last[i]
            conditions.lengths[i - 1] = (
                gait.lengths[i - 1] - stretch * left - last_stretch * last_left
            )


@kernel
def _just_landed(gait: Gait, segment: int) -> bool:
    return gait.state.steps > 2 and planned(gait, segment, 2) > 0.0


@kernel
def _peaks(gait: Gait) -> tuple[float, float]:
    """Return the present step's fastest link and hardest acceleration, at a pace of 1."""
    advances, last, wave = gait.advances, gait.last_advances, gait.state.kind == WAVE
    rate = acceleration = 1e-12
    for i in range(len(advances)):
        acceleration = max(acceleration, abs(advances[i] - last[i]) if wave else advances[i])
        if i:
            last_rate = abs(last[i - 1] - last[i]) if wave else 0.0
            rate = max(rate, abs(advances[i - 1] - advances[i]), last_rate)
    return (rate, acceleration) if wave else (2.0 * rate, 2.0 * math.pi * acceleration)
