"""What a turn and a goal ask of the gait, as tighter limits for a planner that thinks straight.

In a bend the controller shortens the strokes behind the head, whose speed is still the plan's.
"""

import math
from dataclasses import dataclass

from gait_manager.ours.conditions import FORCE_SHARE, Conditions
from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.model.bends import SIDE_SHARE, SWERVING_SHARE
from worm_control.model.body import Body
from worm_control.model.forces import loop_lag
from worm_control.model.reference import LEAD
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import TICK, Estimate
from worm_control.model.storage import clip

_HOP = 2.0
"""The head rests for half of the time, so it goes twice as fast as the body."""
_OVERSHOOT = 0.3
"""Rest lengths past the goal at which the head plans to stand, so as not to creep up to it."""
_CUTTING = 0.001
"""The share of its radius by which the tail may leave the track that rigid links would give it."""
_MEMORY = 1.0
"""Body lengths of travel over which the links' stretch is averaged: a few periods of any gait."""
_SLIGHT_BEND = 0.002
"""Rest lengths of shortcut, a link, under which noise tells more than the bends do."""


@dataclass
class Turning:
    shift: float = 0.0  # [m] of the middle of the stroke
    travel: float = 0.0  # the estimate's values at the last tick
    shortcut: float = 0.0
    extra_shortcut: float = 0.0
    weight: float = 0.0  # fading sums of the shortcut, and of it times the links' stretch
    stretch: float = 0.0


@kernel
def shift_stroke(turning: Turning, conditions: Conditions, body: Body, estimate: Estimate) -> None:
    """Keep the links at their rest length on average over the way, and not over the time.

    A wave's links are long while they travel, so the tail would cut a bend as that of a longer
    body does, and fold in a tight one. The shortcut grows with the square of a link's length.
    """
    learned, limits, links = estimate.header, conditions.limits, body.segments - 1
    cut = learned.shortcut - turning.shortcut
    extra = 0.5 * body.rest_length * (learned.extra_shortcut - turning.extra_shortcut)
    way = abs(learned.head_position - turning.travel) / (body.segments * body.rest_length)
    turning.travel, turning.shortcut = learned.head_position, learned.shortcut
    turning.extra_shortcut, kept = learned.extra_shortcut, math.exp(-way / _MEMORY)
    turning.weight = kept * turning.weight + cut
    turning.stretch = kept * turning.stretch + extra - turning.shift * cut
    stretch = turning.stretch / (abs(turning.weight) + _SLIGHT_BEND * links * body.rest_length)
    tail_radius_squared = 1.0 / (learned.curvature_ahead**2 + 1e-18) - links * body.rest_length**2
    harmless = _CUTTING * max(tail_radius_squared, 0.0) / (links * body.rest_length)
    most = 0.5 * limits.swing
    turning.shift = clip(clip(stretch, -harmless, harmless) - stretch, -most, most)
    limits.swing -= abs(turning.shift)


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
