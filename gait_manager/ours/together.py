"""How fast the gait with all links together can go."""

import math

from gait_manager.ours.candidates import ENDS, FLIES, SPEED, STROKE
from gait_manager.ours.conditions import Conditions
from gait_manager.ours.instant import (
    ACTUATOR,
    COASTS,
    FITS,
    HELD,
    LINK_SPEED,
    MAY_COAST,
    SENSORS,
    SPEED_CAP,
    STOPPING,
    misfit,
    power,
)
from gait_manager.ours.rating import HALVINGS, Rating
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import GaitState
from worm_control.model.gaits.stroke import begin_stroke, run_stroke
from worm_control.model.signals import EstimateHeader, OrderHeader
from worm_control.model.storage import flag

_PUSHING, _TURNING = range(2)
_STEPS, _MOST_STROKES, _STEADY = 24, 8, 1.03
"""A trial has so many steps a stroke. It ends once a stroke is no more than this much faster."""
_CAP_ROUNDS = 4
_FINE_STEPS, _NEAR_CAP = 96, 0.9
"""Coarse steps lose up to 5% at a quick reversal. So near a cap, the gait in use gets fine ones."""
_USUAL_GEARING = 2.5
"""A longer body lands less exactly, and rings more in proportion."""
_LEAST_SPEED = 0.8
"""A slow link's push fades over longer than a lag, so it rings by no more than the rest of this."""


@kernel
def rate_together(
    rating: Rating,
    row: Floats,
    trial: GaitState,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    cap: float,
    to_beat: float,
) -> None:
    """Rate one candidate at up to the speed `cap`. It gets 0 if it cannot reach `to_beat`."""
    merit, ordered, limits = rating.merit, rating.order.header, conditions.limits
    merit.speed, merit.pulsed = 0.0, False
    ordered.ends, ordered.heading = int(row[ENDS]), limits.heading
    ordered.stroke, ordered.coasting = 2.0 * row[STROKE] * limits.swing, limits.coasting
    ordered.flies, ordered.spacing, ordered.rows = row[FLIES] > 0.0, 1, 1
    if ordered.flies and body.clamps and not limits.may_fly:
        return
    gearing = _gearing(body, ordered.ends)
    # The far end moves twice as fast as the body. No actuator gives it more than this.
    hardest = 2.0 * body.max_force / body.lightest
    if not body.position_drive:  # on servos that limit is for a wave's jolts
        hardest = min(hardest, limits.acceleration)
    hardest /= 2.0 * gearing
    fastest, merit.limit = math.sqrt(hardest * ordered.stroke), ACTUATOR
    for most, limit in (
        (0.5 * ordered.stroke / limits.shortest_step, SENSORS),
        (_link_speed(conditions, body, ordered.ends, gearing), LINK_SPEED),
        (min(limits.stopping_speed, limits.together_speed) / gearing, STOPPING),
    ):
        if most < fastest:
            fastest, merit.limit = most, limit
    ordered.link_speed = row[SPEED] * fastest
    if limits.pulse or not limits.may_land or gearing * ordered.link_speed <= to_beat:
        return
    _pose(ordered, conditions, body, 1.0, 0.0, 1.0, 0.0)
    momentum = 0.0
    for i in range(body.segments):
        momentum += conditions.masses[i] * conditions.speeds[i]
    ordered.front_heavy = momentum / (sum(conditions.masses) * gearing) - 1.0
    hardest = min(hardest, ordered.link_speed / limits.shortest_step)
    if _misfit(ordered, conditions, body, learned, _PUSHING, 0.0):
        return
    ordered.turn, turn_limit = _hardest(ordered, conditions, body, learned, _TURNING, hardest)
    ordered.push, limit = _hardest(ordered, conditions, body, learned, _PUSHING, ordered.turn)
    if ordered.push == 0.0:
        return
    ordered.turn = min(ordered.turn, ordered.push + limits.landing / gearing)
    ordered.pace = 1.0
    speed, period, peak = _steady(trial, ordered, gearing, _STEPS)
    if (limit or turn_limit) and (row[SPEED] < 1.0 or speed < 0.8 * gearing * ordered.link_speed):
        merit.limit = limit or turn_limit
    for _ in range(_CAP_ROUNDS if speed > cap else 0):
        ordered.link_speed, merit.limit = peak * cap / speed, SPEED_CAP
        speed, period, peak = _steady(trial, ordered, gearing, _STEPS)
    ordered.pace, merit.speed = 1.0 / period, speed
    merit.energy = _work(ordered, conditions, body, learned, peak) / (speed * period)


@kernel
def hold_to_cap(
    ordered: OrderHeader, trial: GaitState, body: Body, rated: float, cap: float
) -> None:
    """Slow an order whose true speed is over the user's `cap`, though it was `rated` under it."""
    if rated > _NEAR_CAP * cap:
        speed, _, peak = _steady(trial, ordered, _gearing(body, ordered.ends), _FINE_STEPS)
        if speed > cap:
            ordered.link_speed = peak * cap / speed


@kernel
def _gearing(body: Body, ends: int) -> float:
    return 0.5 * (body.segments + 1 - 2 * ends)


@kernel
def _link_speed(conditions: Conditions, body: Body, ends: int, gearing: float) -> float:
    """Leave room for the links to ring when the greatest push that they can give ends."""
    limits = conditions.limits
    inertia = sum(conditions.masses) * gearing * limits.link_speed / limits.shortest_step
    anchors = min(ends * max(conditions.holds), limits.whole_reaction)
    push = min(inertia + abs(sum(conditions.drags)), anchors, limits.force_share * body.max_force)
    springing = limits.springing * max(gearing / _USUAL_GEARING, 1.0)
    return max(limits.link_speed - springing * push, _LEAST_SPEED * limits.link_speed)


@kernel
def _steady(
    trial: GaitState, ordered: OrderHeader, gearing: float, steps: int
) -> tuple[float, float, float]:
    """Run strokes from rest. Return the last one's mean speed, time and peak speed of the links."""
    trial.link_speed = trial.body_speed = speed = time = peak = 0.0
    trial.released = False
    step = (ordered.stroke / ordered.link_speed + ordered.link_speed / ordered.turn) / steps
    for _ in range(_MOST_STROKES):
        begin_stroke(trial, ordered.stroke, gearing)
        time, trial.pause, before = trial.pause, 0.0, speed
        distance = peak = 0.0
        while trial.remaining > 0.0 and time < steps**2 * step:
            body_speed, duration = trial.body_speed, run_stroke(trial, ordered, step)
            distance += 0.5 * (body_speed + trial.body_speed) * duration
            time, peak = time + duration, max(peak, trial.link_speed)
        speed = distance / time
        if speed < _STEADY * before or not (ordered.flies and trial.body_speed):
            break
    return speed, time, peak


@kernel
def _hardest(
    ordered: OrderHeader,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    part: int,
    high: float,
) -> tuple[float, int]:
    """Return the links' greatest acceleration in one part of the stroke, and what limits it."""
    low, limit = 0.0, _misfit(ordered, conditions, body, learned, part, high)
    if not limit:
        return high, FITS
    for _ in range(HALVINGS + 2):
        middle = 0.5 * (low + high)
        found = _misfit(ordered, conditions, body, learned, part, middle)
        if found:
            high, limit = middle, found
        else:
            low = middle
    return low, limit


@kernel
def _misfit(
    ordered: OrderHeader,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    part: int,
    acceleration: float,
) -> int:
    haste, speed = conditions.limits.haste, ordered.link_speed
    acceleration *= haste**2
    # How far through the stroke, in halves of it from its middle, the links are at full speed.
    cruise = max(1.0 - speed**2 / (acceleration * ordered.stroke + 1e-300), 0.0)
    if part == _PUSHING:
        instants = (-1.0, 0.0, 1.0), (-cruise, speed, 1.0), (1.0, speed, 0.0)
    else:
        instants = (1.0, 0.0, -1.0), (cruise, speed, -1.0), (cruise, -speed, -1.0)
    for index in range(2 * len(instants)):
        (place, rate, sign), side = instants[index // 2], 1.0 if index % 2 else -1.0
        _pose(ordered, conditions, body, side, place, rate, sign * acceleration)
        contact = HELD
        if part == _TURNING and ordered.flies:
            contact = COASTS if rate < 0.0 or body.clamps else MAY_COAST
        limit = misfit(conditions, body, learned, contact)
        if limit:
            return limit
    return FITS


@kernel
def _pose(
    ordered: OrderHeader,
    conditions: Conditions,
    body: Body,
    side: float,
    place: float,
    rate: float,
    acceleration: float,
) -> None:
    """Set up an instant of the stroke that extends (`side` 1) or contracts (-1) the links."""
    count, ends = body.segments, ordered.ends
    holds = not (ordered.flies and (rate < 0.0 or (body.clamps and acceleration < 0.0)))
    for i in range(count):
        links_ahead = min(max(i - ends + 1, 0), count + 1 - 2 * ends)
        gearing = count + 1 - 2 * ends - links_ahead if side > 0.0 else links_ahead
        conditions.speeds[i], conditions.accelerations[i] = (
            gearing * rate + 1e-12,
            gearing * acceleration,
        )
        conditions.anchors[i] = flag(gearing == 0 and holds)
        if i < count - 1:
            moves = ends - 1 <= i < count - ends
            swing = 0.5 * side * place * ordered.stroke if moves else 0.0
            conditions.lengths[i] = body.rest_length + swing


@kernel
def _work(
    ordered: OrderHeader, conditions: Conditions, body: Body, learned: EstimateHeader, peak: float
) -> float:
    """Return the actuators' work in one stroke, from its middle and both halves of a reversal."""
    work, reversing = 0.0, min(0.5 * peak**2 / ordered.turn, 0.5 * ordered.stroke)
    for side in 1.0, -1.0:
        for place, rate, acceleration, distance in (
            (-0.5, peak, 0.0, 0.5 * ordered.stroke - reversing),
            (0.5, peak, 0.0, 0.5 * ordered.stroke - reversing),
            (1.0, 0.7 * peak, -ordered.turn, reversing),
            (-1.0, 0.7 * peak, ordered.push, reversing),
        ):
            _pose(ordered, conditions, body, side, place, rate, acceleration)
            misfit(conditions, body, learned, MAY_COAST)
            work += 0.5 * power(conditions, body, learned) * distance / rate
    return work
