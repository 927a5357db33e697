"""What a turn and a goal ask of the gait, as tighter limits for a planner that thinks straight.

In a bend the controller shortens the strokes behind the head, whose speed is still the plan's.
"""

import math

from gait_manager.ours.conditions import FORCE_SHARE, Conditions
from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.model.bends import SIDE_SHARE, SWERVING_SHARE
from worm_control.model.body import Body
from worm_control.model.forces import loop_lag
from worm_control.model.reference import LEAD
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import TICK, Estimate

_HOP = 2.0
"""The head rests for half of the time, so it goes twice as fast as the body."""
_OVERSHOOT = 0.3
"""Rest lengths past the goal at which the head plans to stand, so as not to creep up to it."""


@kernel
def allow_for_turning(conditions: Conditions, body: Body, estimate: Estimate) -> None:
    limits, learned = conditions.limits, estimate.header
    # A push from the tail loses a cosine at each bend, and moves segments that are geared down.
    leverage = estimate.gearings[-1] * body.segments / sum(estimate.gearings)
    for i in range(body.segments):
        conditions.holds[i] *= leverage if conditions.holds[i] > 0.0 else 1.0
    sine = learned.curvature_ahead * (body.rest_length + limits.swing)
    for bend in estimate.bends:
        sine = max(sine, abs(math.sin(bend)))
    spare = max(SIDE_SHARE * body.max_side_force - side_weight(estimate), 0.0)
    passive = learned.stiffness * limits.swing
    force = (1.0 - SWERVING_SHARE) * spare / (limits.haste * min(sine, 1.0) + 1e-9) - passive
    limits.turn_force = max(min(force, leverage * FORCE_SHARE * body.max_force), 0.0)
    limits.tension = min(limits.tension, limits.turn_force)
    swerving = max(conditions.masses) * (learned.curvature_ahead + 1e-9)
    swinging = body.rest_length * learned.curvature_change + 1e-9
    fastest = min(math.sqrt(SWERVING_SHARE * spare / swerving), body.max_steering_rate / swinging)
    limits.turn_speed = fastest / _HOP
    limits.stopping_speed = min(limits.stopping_speed, limits.turn_speed)
    wait = limits.braking * (LEAD + TICK + loop_lag(body, learned))
    room = max(learned.way_left + _OVERSHOOT * body.rest_length, 0.0) / _HOP
    limits.goal_speed = math.sqrt(wait**2 + 2.0 * limits.braking * room) - wait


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
