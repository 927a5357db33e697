"""Our manager: the fastest gait and pace whose predicted loads fit the limits.

It rates each candidate gait in steady motion on the hardest ground under the body. Then it plans
the chosen gait's next steps from the present shape, as far as it takes to stop, and sets a pace
from which it can slow down in time for each of them.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.candidates import candidates, spread_out
from gait_manager.causes import NO_GRIP, Cause
from gait_manager.loads import ALL_BRAKING, PLANNED_BRAKING, Forecast, limit_step, new_forecast
from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.feedforward import STIFFNESS
from worm_control.gaits import Gait, copy_gait, new_gait, next_step, settle, swing_per_stroke
from worm_control.settings import GRAVITY
from worm_control.signals import TICK, Estimate, Order, new_order
from worm_control.storage import clip, copy, scalars, table, vector, zeros

_WEIGHING_TIME = 0.1
_LEAST_DRAG = 0.008  # in g: with less, a crawl cannot be told from a slide
_PROBING_DRAG, _PROBING_FRICTION = 0.06, 0.6  # the least and the most, until friction is known
_RATINGS_PER_TICK = 3
_LONGEST_HORIZON = 40
_SWITCHING_GAIN = 1.05
_UNRATED = -1.0


@dataclass
class PredictiveHeader:
    max_stroke: float
    chosen: int = 0
    next_rated: int = 0
    unrated: int = 0  # how many ratings are out of date
    rated_drag: float = math.inf
    rated_braking: float = math.inf
    rated_failures: float = 0.0
    rated_mass: float = 0.0
    watched: float = 0.0
    caution: float = 1.0


class Predictive(NamedTuple):
    header: PredictiveHeader
    patterns: Floats
    moving_shares: Floats
    wavelengths: Floats
    stroke_shares: Floats
    speeds: Floats  # each candidate's rating
    sines: Floats  # the ground that the loads are planned for
    cosines: Floats
    gentlest: Cause
    forecast: Forecast
    trial: Gait
    trial_order: Order


def new_predictive(body: Body, kind: int, max_stroke: float) -> Predictive:
    count = body.segments
    gaits = candidates(body, kind, min(body.max_swing, swing_per_stroke(kind) * max_stroke))
    patterns = table(len(gaits), count)
    for row, (waves, resting, _) in enumerate(gaits):
        for index in spread_out(count, waves, resting):
            patterns[row][index] = 1.0
    return Predictive(
        header=scalars(PredictiveHeader(max_stroke)),
        patterns=patterns,
        moving_shares=vector(1.0 - resting / count for _, resting, _ in gaits),
        wavelengths=vector(count / waves for waves, _, _ in gaits),
        stroke_shares=vector(share for _, _, share in gaits),
        speeds=vector([_UNRATED] * len(gaits)),
        sines=zeros(count),
        cosines=zeros(count),
        gentlest=scalars(Cause()),
        forecast=new_forecast(body),
        trial=new_gait(body, kind),
        trial_order=new_order(body),
    )


@kernel
def predict(
    manager: Predictive,
    body: Body,
    estimate: Estimate,
    gait: Gait,
    speed: float,
    order: Order,
    cause: Cause,
) -> None:
    header, ordered = manager.header, order.header
    header.watched += TICK
    _survey(manager, body, estimate)
    head_drag = _true_drag(estimate, 0)
    if estimate.header.learned >= 1.0 and head_drag < _LEAST_DRAG and not cause.kind:
        cause.kind = NO_GRIP
    if not cause.kind:
        _choose(manager, body, estimate, cause)
    row = header.chosen
    copy(manager.patterns[row], order.resting)
    ordered.stroke, ordered.direction = _stroke(manager, body, estimate, row), 1
    ordered.at_period_end, ordered.pace_limit = False, math.inf
    _heed_errors(manager, body, estimate)
    highest = _highest_pace(manager, body, estimate, row, _least_drag(estimate))
    ordered.pace = highest  # any pace above 0 lets the trial gait start
    safe = _look_ahead(manager, body, estimate, gait, order, highest)
    if safe == 0.0 and gait.header.steps == 0 and manager.speeds[row] > 0.0:
        manager.speeds[row] = 0.0  # it cannot start from this shape
        _note_shortage(manager)
    ready = header.watched > _WEIGHING_TIME and manager.speeds[row] > 0.0
    advance = ordered.stroke * manager.moving_shares[row]
    if gait.header.steps:  # the first steps from a relaxed shape are shorter
        advance = max(sum(gait.advances) / len(gait.advances), 0.4 * advance)
    asked = speed / advance
    ordered.pace = min(header.caution * safe, asked) if ready else 0.0


@kernel
def _true_drag(estimate: Estimate, i: int) -> float:
    """Return a segment's drag in g, as learned. With no IMU, friction stands for the slope too."""
    return estimate.slope_sines[i] + estimate.header.friction * estimate.slope_cosines[i]


@kernel
def _braking_drag(estimate: Estimate, i: int) -> float:
    if estimate.header.learned < 1.0:
        return max(estimate.slope_sines[i], _PROBING_DRAG)
    return _true_drag(estimate, i)


@kernel
def _least_drag(estimate: Estimate) -> float:
    least = math.inf
    for i in range(len(estimate.masses)):
        least = min(least, _braking_drag(estimate, i))
    return max(least, _LEAST_DRAG)


@kernel
def _survey(manager: Predictive, body: Body, estimate: Estimate) -> None:
    """Set the slopes and the friction that loads are planned for."""
    friction, ground = max(estimate.header.friction, 0.0), manager.forecast.ground
    sine, cosine = math.sin(body.worst_slope), math.cos(body.worst_slope)
    for i in range(len(manager.sines)):
        manager.sines[i] = estimate.slope_sines[i] if body.has_imu else sine
        manager.cosines[i] = estimate.slope_cosines[i] if body.has_imu else cosine
    if not body.has_imu and not body.position_drive:
        friction = max(friction - sine, 0.0) / max(cosine, 0.1)
    ground.friction = friction
    steeper = sine + friction * cosine - manager.sines[0] - friction * manager.cosines[0]
    ground.surprise = 1.5 * body.mass * GRAVITY * max(steeper, 0.0)


@kernel
def _choose(manager: Predictive, body: Body, estimate: Estimate, cause: Cause) -> None:
    """Rate a few candidates whose ground has changed, and take the fastest."""
    header, speeds, friction = manager.header, manager.speeds, manager.forecast.ground.friction
    hardest, drag, failures, mass = 0, -math.inf, 0.0, 0.0
    for i in range(len(manager.sines)):
        if manager.sines[i] + friction * manager.cosines[i] > drag:
            hardest, drag = i, manager.sines[i] + friction * manager.cosines[i]
        failures += estimate.failed_spikes[i] * (i + 1)
        mass += estimate.masses[i]
    braking = _least_drag(estimate)
    if estimate.header.learned < 1.0:
        drag, braking = manager.sines[hardest], -1.0
    if (
        abs(drag - header.rated_drag) > 0.01 + 0.02 * abs(drag)
        or abs(braking - header.rated_braking) > 0.2 * abs(braking)
        or abs(mass - header.rated_mass) > 0.02 * mass
        or failures != header.rated_failures
    ):
        if abs(drag - header.rated_drag) > 0.1 or failures != header.rated_failures:
            for row in range(len(speeds)):
                speeds[row] = _UNRATED
            header.next_rated = 0
        header.rated_drag, header.rated_braking = drag, braking
        header.rated_mass, header.rated_failures, header.unrated = mass, failures, len(speeds)
        manager.gentlest.kind = 0
        _rate(manager, body, estimate, header.chosen, hardest)
    for _ in range(min(header.unrated, _RATINGS_PER_TICK)):
        _rate(manager, body, estimate, header.next_rated, hardest)
        header.next_rated, header.unrated = (
            (header.next_rated + 1) % len(speeds),
            header.unrated - 1,
        )
    best = header.chosen
    for row in range(len(speeds)):
        if speeds[row] > speeds[best]:
            best = row
    if speeds[best] > _SWITCHING_GAIN * speeds[header.chosen] and speeds[best] > 0.0:
        header.chosen = best
    if header.unrated == 0 and speeds[best] <= 0.0 and header.watched > _WEIGHING_TIME:
        gentlest = manager.gentlest
        cause.kind, cause.needed, cause.allowed = gentlest.kind, gentlest.needed, gentlest.allowed
        cause.slope = math.atan2(manager.sines[hardest], manager.cosines[hardest])
        cause.friction = friction
        for i in range(len(estimate.failed_spikes)):
            if estimate.failed_spikes[i]:
                cause.part = i


@kernel
def _rate(manager: Predictive, body: Body, estimate: Estimate, row: int, hardest: int) -> None:
    """Rate a candidate by its steady speed and, until friction is known, by how much it bears."""
    forecast, order, masses = manager.forecast, manager.trial_order, estimate.masses
    least, probing = _least_drag(estimate), estimate.header.learned < 1.0
    copy(manager.patterns[row], order.resting)
    order.header.stroke = _stroke(manager, body, estimate, row)
    limits, friction, speed = forecast.limits, forecast.ground.friction, 0.0
    for trial in range(4 if probing else 1):
        if probing:
            forecast.ground.friction = max(_PROBING_FRICTION * (1.0 - trial / 3.0), friction)
        forecast.ground.braking = 0.0
        for i in range(len(masses)):
            _set_ground(manager, masses[i], i, hardest)
            forecast.ground.braking += masses[i] * GRAVITY * least
        pace = _highest_pace(manager, body, estimate, row, least)
        settle(manager.trial, order)
        shortage, needed, allowed = 0, 0.0, 1.0
        for _ in range(math.ceil(manager.wavelengths[row])):
            next_step(manager.trial, order)
            limit_step(forecast, body, estimate, manager.trial, pace)
            pace = limits.pace
            if limits.needed * allowed > needed * limits.allowed:
                shortage, needed, allowed = limits.shortage, limits.needed, limits.allowed
        speed = pace * order.header.stroke * manager.moving_shares[row] * 0.01**trial
        if speed > 0.0:
            break
    forecast.ground.friction, manager.speeds[row] = friction, speed
    if speed == 0.0:
        limits.shortage, limits.needed, limits.allowed = shortage, needed, allowed
        _note_shortage(manager)


@kernel
def _note_shortage(manager: Predictive) -> None:
    limits, gentlest = manager.forecast.limits, manager.gentlest
    nearer = limits.needed * gentlest.allowed < gentlest.needed * limits.allowed
    if limits.shortage and (nearer or not gentlest.kind):
        gentlest.kind, gentlest.needed, gentlest.allowed = (
            limits.shortage,
            limits.needed,
            limits.allowed,
        )


@kernel
def _set_ground(manager: Predictive, mass: float, i: int, like: int) -> None:
    """Put segment `i` on the ground that segment `like` is on now."""
    forecast = manager.forecast
    forecast.normals[i] = mass * GRAVITY * manager.cosines[like]
    forecast.drags[i] = (
        mass * GRAVITY * manager.sines[like] + forecast.ground.friction * forecast.normals[i]
    )


@kernel
def _stroke(manager: Predictive, body: Body, estimate: Estimate, row: int) -> float:
    """Return the stroke that leaves room for the tracking error within a link's range."""
    sag = GRAVITY * body.prompt_lag**2 / STIFFNESS  # under an unforeseen load of 1 g
    unforeseen = 0.15 if estimate.header.learned >= 1.0 else 1.0
    margin = 0.015 * body.rest_length + 2.0 * body.position_noise + unforeseen * sag
    swing = max(body.max_swing - margin, 0.4 * body.max_swing)
    longest = min(swing / swing_per_stroke(manager.trial.header.kind), manager.header.max_stroke)
    return longest * manager.stroke_shares[row]


@kernel
def _highest_pace(
    manager: Predictive, body: Body, estimate: Estimate, row: int, drag: float
) -> float:
    """Return the bound on the pace from everything but the forces."""
    stroke = _stroke(manager, body, estimate, row)
    pace = 1.0 / max(
        18.0 * body.period,
        7.5 * body.loop_lag,
        3.0 * body.drive_lag if body.position_drive else 0.0,
    )
    link_speed = max(
        0.9 * body.max_link_speed - 4.5 * body.velocity_noise, 0.2 * body.max_link_speed
    )
    pace = min(pace, link_speed / (2.0 * stroke * swing_per_stroke(manager.trial.header.kind)))
    # Be able to stop before much of the body is over the edge of a descent.
    reach = 0.2 * (body.segments - 1) * body.rest_length
    pace = min(
        pace, math.sqrt(1.5 * GRAVITY * drag * reach) / (stroke * manager.moving_shares[row])
    )
    if estimate.header.learned < 1.0:
        pace = min(pace, math.sqrt(0.5 * GRAVITY * max(drag, 0.2) / stroke))
    return pace


@kernel
def _heed_errors(manager: Predictive, body: Body, estimate: Estimate) -> None:
    """Slow down while the worm strays from what was predicted, and speed up again slowly."""
    header, state = manager.header, estimate.header
    noise = 0.3 * body.position_noise * math.sqrt(body.segments)
    strayed = state.error > 0.6 * body.tube + noise or state.spike_peak > 0.92 * body.max_spike
    change = -0.06 * header.caution if strayed and state.learned >= 1.0 else 0.005
    header.caution = clip(header.caution + change, 0.3, 1.0)


@kernel
def _look_ahead(
    manager: Predictive, body: Body, estimate: Estimate, gait: Gait, order: Order, highest: float
) -> float:
    """Return the highest pace that leaves time to slow down, and set the bounds on its change."""
    trial, forecast, masses = manager.trial, manager.forecast, estimate.masses
    limits, ground, pace = forecast.limits, forecast.ground, gait.header.pace
    copy_gait(gait, trial)
    if gait.header.steps == 0:
        next_step(trial, order)
    unalterable = gait.header.phase + 2.0 * TICK * pace  # steps that pass before an order acts
    first_wave = manager.wavelengths[manager.header.chosen] + 1.0 if pace == 0.0 else 0.0
    safe, budget, travel = highest, 0.0, 0.0
    near_limit, push, fall = math.inf, math.inf, math.inf
    for step in range(_LONGEST_HORIZON):
        passed, mass = int(travel / body.rest_length), 0.0
        ground.braking = 0.0
        for i in range(len(masses)):
            here, next_up = max(i - passed, 0), max(i - passed - 1, 0)
            _set_ground(
                manager,
                masses[i],
                i,
                here if manager.sines[here] > manager.sines[next_up] else next_up,
            )
            ground.braking += masses[i] * GRAVITY * _braking_drag(estimate, here)
            mass += masses[i]
        ground.braking = max(ground.braking, _LEAST_DRAG * GRAVITY * mass)
        limit_step(forecast, body, estimate, trial, 2.0 * highest)
        safe = min(safe, math.sqrt(limits.pace**2 + budget))
        if step <= unalterable + 1.0:
            near_limit = min(near_limit, limits.pace)
            push = min(push, limits.push, 0.6 * GRAVITY * mass / limits.momentum)
            uneven = min(
                limits.slowing * pace * pace, (ALL_BRAKING - PLANNED_BRAKING) * ground.braking
            )
            fall = min(fall, (ALL_BRAKING * ground.braking - uneven) / limits.momentum)
        elif budget >= safe * safe and step > first_wave:
            break
        if limits.pace == 0.0 and step <= max(unalterable + 1.0, first_wave):
            safe = 0.0
        usable = clip(step + 1.0 - unalterable, 0.0, 1.0)
        budget += 2.0 * usable * PLANNED_BRAKING * ground.braking / limits.momentum
        if safe == 0.0 and gait.header.steps == 0:
            break
        travel += limits.momentum / mass
        next_step(trial, order)
    else:
        safe = min(safe, math.sqrt(budget))
    # The forces that speeding up may use shrink as the pace nears its limit.
    headroom = max(near_limit - pace, 0.0)
    order.header.rise = push * headroom / max(near_limit + 2.0 * TICK * push, 1e-12)
    order.header.fall = fall
    return safe
