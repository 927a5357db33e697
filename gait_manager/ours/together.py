"""How fast the gait with all links together can go."""

import math

from gait_manager.ours.candidates import ENDS, SPEED, STROKE
from gait_manager.ours.conditions import Conditions
from gait_manager.ours.instant import (
    ACTUATOR,
    ALWAYS_HELD,
    COASTS,
    FITS,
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
from worm_common.compile import kernel
from worm_control.model.body import Body
from worm_control.model.signals import EstimateHeader, OrderHeader
from worm_control.model.storage import flag

_PUSHING, _TURNING = range(2)


@kernel
def rate_together(
    rating: Rating,
    row: Floats,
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
    gearing = 0.5 * (body.segments + 1 - 2 * ordered.ends)
    # The far end moves twice as fast as the body. No actuator gives it more than this.
    hardest = min(limits.acceleration, 2.0 * body.max_force / body.lightest) / (2.0 * gearing)
    fastest, merit.limit = math.sqrt(hardest * ordered.stroke), ACTUATOR
    for most, limit in (
        (0.5 * ordered.stroke / limits.shortest_step, SENSORS),
        (limits.link_speed, LINK_SPEED),
        (min(limits.stopping_speed, limits.together_speed) / gearing, STOPPING),
    ):
        if most < fastest:
            fastest, merit.limit = most, limit
    ordered.link_speed = row[SPEED] * fastest
    if limits.pulse or gearing * ordered.link_speed <= to_beat:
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
    # Stiff links land whenever the true ground says, and then push. Only a bristle gives way.
    if body.position_drive and (body.clamps or learned.bristle_friction == math.inf):
        ordered.turn = ordered.push
    speed, period, peak = _steady(ordered, body, gearing)
    if (limit or turn_limit) and (row[SPEED] < 1.0 or speed < 0.8 * gearing * ordered.link_speed):
        merit.limit = limit or turn_limit
    for _ in range(HALVINGS if speed > cap else 0):
        ordered.link_speed, merit.limit = peak * cap / speed, SPEED_CAP
        speed, period, peak = _steady(ordered, body, gearing)
    ordered.pace, merit.speed = 1.0 / period, speed
    merit.energy = _work(ordered, conditions, body, learned, peak) / (speed * period)


@kernel
def _steady(ordered: OrderHeader, body: Body, gearing: float) -> tuple[float, float, float]:
    """Return the mean speed, the time of a stroke, and the links' peak speed in it."""
    turn, push, stroke = ordered.turn, ordered.push, ordered.stroke
    # The links' speed when the other end lands, as a share of their peak.
    landing = max((gearing * turn - ordered.coasting) / (gearing * turn + ordered.coasting), 0.0)
    landing = 0.0 if body.clamps else landing
    reversing, pushing = 0.5 * (1.0 + landing**2) / turn, 0.5 * (1.0 - landing**2) / push
    peak = min(ordered.link_speed, math.sqrt(stroke / (reversing + pushing)))
    held = stroke - reversing * peak**2
    flight = peak * (1.0 + landing) / turn
    period = flight + peak * (1.0 - landing) / push + (held - pushing * peak**2) / peak
    period += 2.0 * body.clamp_time if body.clamps else 0.0
    return gearing * (held + 0.5 * peak * (1.0 + landing) * flight) / period, period, peak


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
        contact = ALWAYS_HELD
        if part == _TURNING and not body.clamps:
            contact = COASTS if rate < 0.0 else MAY_COAST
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
    for i in range(count):
        links_ahead = min(max(i - ends + 1, 0), count + 1 - 2 * ends)
        gearing = count + 1 - 2 * ends - links_ahead if side > 0.0 else links_ahead
        conditions.speeds[i], conditions.accelerations[i] = (
            gearing * rate + 1e-12,
            gearing * acceleration,
        )
        conditions.anchors[i] = flag(gearing == 0 and (rate >= 0.0 or body.clamps))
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
