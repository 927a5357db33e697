"""What a turn and a goal ask of the gait, as tighter limits for a planner that thinks straight.

In a bend the controller shortens the strokes behind the head, whose speed is still the plan's.
"""

import math
from dataclasses import dataclass

from gait_manager.ours.conditions import FORCE_SHARE, Conditions
from gait_manager.ours.instant import SENSORS, STOPPING
from gait_manager.ours.rating import Rating
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.bends import LEAST_GEARING, SIDE_SHARE, SWERVING_SHARE
from worm_control.model.body import Body
from worm_control.model.forces import loop_lag
from worm_control.model.reference import LEAD
from worm_control.model.route import TOLERANCE
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import TICK, Estimate
from worm_control.model.storage import clip

_HOP = 2.5
"""In a fast gait the head rests for half of the time, and peaks at so many times the mean speed."""
_CORRECTING = 0.2
"""The share of a skid's force that is kept for the steering's corrections, at any speed."""
_NEARLY_STRAIGHT = 0.05
"""The sine of a bend past which a flight between clamps, timed for a straight body, lands badly."""
_SHORT = 0.1
"""Rest lengths before the goal at which the head plans to stand: it cannot back up."""
_STEADY_SWEEP, _STEADY_CUTTING = math.radians(270.0), 0.001
"""In a turn this long, the tail keeps within this share of the radius that rigid links give it."""
_MEMORY = 1.0
"""Body lengths of travel over which the links' stretch is averaged: a few periods of any gait."""
_SLIGHT_BEND = 0.02
"""[rad] of a turn under which noise tells more than the bends do."""


@dataclass
class Turning:
    shift: float = 0.0  # [m] of the middle of the stroke
    travel: float = 0.0  # the estimate's values at the last tick
    turned: float = 0.0
    swept: float = 0.0
    weight: float = 0.0  # fading sums of the links' turns, and of those times their stretch
    stretch: float = 0.0


@kernel
def shift_stroke(turning: Turning, conditions: Conditions, body: Body, estimate: Estimate) -> None:
    """Keep the links at their rest length on average over their turning, and not over the time.

    A wave's links are long while they travel, so the tail would cut a bend as that of a longer
    body does, and fold in a tight one. The ground between the head's track and the tail's is just
    what the links sweep, l^2 / 2 a radian. A shift costs stroke, so in a passing bend the tail has
    the same tolerance as the head.
    """
    learned, limits, links = estimate.header, conditions.limits, body.segments - 1
    turn = learned.turned - turning.turned
    extra = (learned.swept - turning.swept) / body.rest_length - 0.5 * body.rest_length * turn
    way = abs(learned.head_position - turning.travel) / (body.segments * body.rest_length)
    turning.travel, turning.turned = learned.head_position, learned.turned
    turning.swept, kept = learned.swept, math.exp(-way / _MEMORY)
    turning.weight = kept * turning.weight + turn
    turning.stretch = kept * turning.stretch + extra - turning.shift * turn
    stretch = turning.stretch / (abs(turning.weight) + _SLIGHT_BEND * links)
    radius = 1.0 / (learned.curvature_ahead + 1e-9)
    tail_radius = math.sqrt(max(radius**2 - links * body.rest_length**2, 0.0))
    cutting = clip(tail_radius - LEAST_GEARING * radius, 0.0, TOLERANCE * body.rest_length)
    cutting = _STEADY_CUTTING * tail_radius if learned.sweep > _STEADY_SWEEP else cutting
    harmless = cutting * tail_radius / (links * body.rest_length)
    most = 0.5 * limits.swing
    turning.shift = clip(clip(stretch, -harmless, harmless) - stretch, -most, most)
    limits.swing -= abs(turning.shift)


@kernel
def allow_for_turning(conditions: Conditions, body: Body, estimate: Estimate, speed: float) -> None:
    """`speed` [m/s] is that of the gait in use."""
    limits, learned = conditions.limits, estimate.header
    # A push from the tail loses a cosine at each bend, and moves segments that are geared down.
    leverage = sum(estimate.gearings) / (body.segments * estimate.gearings[-1])
    heaviest = max(conditions.masses)
    for i in range(body.segments):
        extra = (leverage - 1.0) * max(conditions.drags[i], 0.0)
        conditions.masses[i] *= leverage
        conditions.present_drags[i] += extra
        conditions.pushes[i] += extra
    sine = learned.curvature_ahead * (body.rest_length + limits.swing)
    for bend in estimate.bends:
        sine = max(sine, abs(math.sin(bend)))
    limits.may_fly = limits.may_fly and sine < _NEARLY_STRAIGHT
    spare = max(SIDE_SHARE * body.max_side_force - side_weight(estimate), 0.0)
    passive = learned.stiffness * limits.swing
    swerving = heaviest * (learned.curvature_ahead + 1e-9)
    spare_for_links = spare - clip(
        swerving * (_HOP * speed) ** 2, _CORRECTING * spare, SWERVING_SHARE * spare
    )
    limits.turn_force = max(spare_for_links / (min(sine, 1.0) + 1e-9) - passive, 0.0)
    limits.tension = min(limits.tension, limits.turn_force)
    swinging = body.rest_length * learned.curvature_change + 1e-9
    fastest = min(math.sqrt(SWERVING_SHARE * spare / swerving), body.max_steering_rate / swinging)
    limits.turn_speed = fastest / _HOP
    limits.stopping_speed = min(limits.stopping_speed, limits.turn_speed)


@kernel
def goal_share(chosen: Rating, conditions: Conditions, body: Body, estimate: Estimate) -> float:
    """Return the share of this gait's speed from which the head still stops at its goal."""
    ordered, speed, way_left = chosen.order.header, chosen.merit.speed, estimate.header.way_left
    if way_left == math.inf:
        return 1.0
    moving_links = body.segments + 1 - 2 * ordered.ends
    head_speed = (
        moving_links * ordered.link_speed if ordered.ends else ordered.pace * ordered.stroke
    )
    braking = conditions.limits.braking * head_speed / speed
    if ordered.ends:
        braking = min(2.0 * conditions.limits.braking, moving_links * ordered.turn)
    wait = braking * (LEAD + TICK + loop_lag(body, estimate.header))
    room = max(way_left - _SHORT * body.rest_length, 0.0)
    return (math.sqrt(wait**2 + 2.0 * braking * room) - wait) / head_speed


@kernel
def turn_binds(conditions: Conditions, body: Body, limit: int) -> bool:
    """Say whether a limit that the search has met is one that the turn lowered."""
    limits = conditions.limits
    by_force = (
        limit == SENSORS and limits.tension == limits.turn_force < FORCE_SHARE * body.max_force
    )
    return by_force or (limit == STOPPING and limits.stopping_speed == limits.turn_speed < math.inf)


@kernel
def side_weight(estimate: Estimate) -> float:
    """Return the most force [N] with which the slope may pull a segment sideways in a turn."""
    most = 0.0
    for i in range(len(estimate.masses)):
        steepness = math.sqrt(max(1.0 - estimate.slope_cosines[i] ** 2, 0.0))
        if not estimate.header.curvature_ahead:
            steepness = math.sqrt(max(steepness**2 - estimate.slope_sines[i] ** 2, 0.0))
        most = max(most, estimate.masses[i] * GRAVITY * steepness)
    return most


@kernel
def straight_shape(body: Body, estimate: Estimate, shape: Floats) -> None:
    """Write the lengths from which a gait must begin, for the links to begin where they are."""
    for j in range(len(shape)):
        swing = estimate.lengths[j] - body.rest_length
        shape[j] = estimate.lengths[j] + swing * (1.0 / estimate.gearings[j + 1] - 1.0)
