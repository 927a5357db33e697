"""How fast a gait in steps can go steadily."""

import math

from gait_manager.ours.candidates import (
    CRUISE,
    RAMP,
    REST,
    SPACING,
    STROKE,
    is_tailored,
    moving_steps,
)
from gait_manager.ours.conditions import Conditions
from gait_manager.ours.instant import (
    CLAMPS,
    HELD,
    LINK_SPEED,
    SENSORS,
    SPEED_CAP,
    STOPPING,
    misfit,
    power,
)
from gait_manager.ours.rating import AT_CAP, Rating
from gait_manager.ours.waves.step_fit import (
    CLAMPED_FALL,
    CREEP,
    body_advance,
    highest_pace,
    pose_step,
    step_misfit,
    wave_link_speed,
)
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE, Gait, swing_per_stroke
from worm_control.model.gaits.steps import LEAST_HOP, NOTICE, next_step, settle
from worm_control.model.signals import LONGEST_PATTERN, EstimateHeader, Order
from worm_control.model.storage import clip

_LEEWAY = 1.02
"""By which a link may be too fast before a step is cut short, as when a new pattern comes early."""
FASTEST_SEGMENT = 2.0
"""In the body's speeds, as in a plain gait. A faster one would crush a dead link ahead of it."""
_WAVE_STRETCH = 0.25
"""A wave changes the body's length by this share of all links' strokes, and by one more."""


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
    ordered, tailored = order.header, is_tailored(row)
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
    stroke = row[STROKE] * limits.swing / swing_per_stroke(kind)
    stopping_speed = limits.stopping_speed
    if not ordered.spacing:
        stretch, peak = stretch_and_peak(order.pattern, ordered.steps, ordered.rows)
        if stretch and not limits.may_land:
            return
        stopping_speed = table_speed(stopping_speed, limits.together_speed, stretch, peak)
        # Another stroke would take the links off their course, and into their bounds.
        stroke = ordered.stroke if ordered.stroke < _LEEWAY * stroke else stroke
    ordered.link_speed = _LEEWAY * wave_link_speed(conditions, body)
    ordered.ends, ordered.heading = 0, limits.heading
    ordered.stroke = stroke
    share, rate, acceleration = _proportions(order, kind)
    pace, merit.limit = quickest_pace(conditions)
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
        (limits.tailored_link_speed / (rate * ordered.stroke) if tailored else math.inf, SENSORS),
        (_closing_pace(order, limits.closing), CLAMPS),
        (stopping_speed / (share * ordered.stroke), STOPPING),
        (cap / (share * ordered.stroke), SPEED_CAP),
    ):
        if most < pace * (1.0 - 1e-9):
            pace, merit.limit = most, limit
    needed = max(to_beat / (share * ordered.stroke), CREEP * pace)
    if needed > pace or (ordered.flies and merit.limit == SPEED_CAP):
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
            pace, merit.limit = highest_pace(trial, conditions, body, learned, needed, pace), limit
    if ordered.flies:
        ordered.pace, merit.energy = pace, math.inf
        merit.speed = _hopping_speed(trial, order, conditions, body, learned)
        return
    work, fall = 0.0, CLAMPED_FALL * limits.braking / body_advance(trial) if body.clamps else 0.0
    for _ in range(ordered.steps):
        next_step(trial, order)
        if step_misfit(trial, conditions, body, learned, CREEP * pace, -fall):
            return  # it could not stop
        for k in range(2 if pace * share * ordered.stroke >= AT_CAP * cap else 0):
            phase = 0.25 + 0.5 * k
            pose_step(trial, conditions, phase, pace, 0.0)
            misfit(conditions, body, learned, HELD)
            work += 0.5 * power(conditions, body, learned) / pace
    ordered.pace, merit.speed = pace, pace * share * ordered.stroke
    merit.energy = work / (ordered.steps * share * ordered.stroke)


@kernel
def _hopping_speed(
    trial: Gait, order: Order, conditions: Conditions, body: Body, learned: EstimateHeader
) -> float:
    """Return the mean speed, where the body gains no more in each step than its anchors give."""
    pace, steps = order.header.pace, order.header.steps
    speed, distance, time = math.inf, 0.0, 0.0
    for k in range(2 * steps):  # the first period finds the speed with which the second begins
        next_step(trial, order)
        if k < steps:
            step_misfit(trial, conditions, body, learned, pace, 0.0)
            order.supports[k] = conditions.limits.support
        advance = sum(trial.advances) / body.segments
        way = 0.5 * (advance + sum(trial.last_advances) / body.segments)
        before, squared = speed, speed**2 + 2.0 * order.supports[k % steps] * way
        if squared < (LEAST_HOP * pace * advance) ** 2:
            return 0.0
        speed = min(math.sqrt(squared), pace * advance)
        if k >= steps:
            distance, time = distance + way, time + 2.0 * way / (before + speed + 1e-12)
    return distance / time


@kernel
def table_speed(wave_speed: float, together_speed: float, stretch: float, peak: float) -> float:
    """Return the speed from which a table can stop with a dead actuator.

    The other links must then give way, and have less room as far as they `stretch` all at once.
    """
    speed = wave_speed
    if together_speed < wave_speed:
        speed += stretch * (together_speed - wave_speed)
    return speed * min(FASTEST_SEGMENT / peak, 1.0)


@kernel
def stretch_and_peak(pattern: Floats, steps: int, segments: int) -> tuple[float, float]:
    """Return how much a table changes the body's length, and its greatest advance over the mean.

    The first is 0 for a wave, and 1 where all links go together.
    """
    links, length, shortest, longest, total, farthest = segments - 1, 0.0, 0.0, 0.0, 0.0, 0.0
    for k in range(steps):
        length += pattern[k] - pattern[links * steps + k]
        shortest, longest = min(shortest, length), max(longest, length)
    for k in range(steps * segments):
        total, farthest = total + pattern[k], max(farthest, pattern[k])
    of_a_wave = _WAVE_STRETCH * links + 1.0
    stretch = (longest - shortest - of_a_wave) / max(links - of_a_wave, 0.5)
    return min(max(stretch, 0.0), 1.0), farthest * steps * segments / total


@kernel
def quickest_pace(conditions: Conditions) -> tuple[float, int]:
    """Return the most steps a second of any gait, and what bounds them."""
    limits = conditions.limits
    if limits.closing > NOTICE * limits.shortest_step:
        return NOTICE / limits.closing, CLAMPS
    return 1.0 / limits.shortest_step, SENSORS


@kernel
def _closing_pace(order: Order, closing: float) -> float:
    """Return the most at which each clamp shuts fully, so that it can catch a sliding body."""
    steps = shortest = order.header.steps
    for row in range(order.header.rows if closing else 0):
        rest = 0
        for k in range(steps):
            rest += order.pattern[row * steps + k] == 0.0
        shortest = min(shortest, rest) if rest else shortest
    return 0.5 * (shortest - 1) / closing if closing else math.inf


@kernel
def _write_pattern(row: Floats, rest: int, moving: int, order: Order) -> None:
    ordered, ramp, spacing = order.header, row[RAMP], row[SPACING]
    ordered.steps, ordered.rows, ordered.spacing = rest + moving, 1, int(spacing)
    ordered.flies = False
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
