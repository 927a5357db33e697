"""The ground's drag where no link's force is known: from the load cells and the momentum."""

import math

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.parameters import Learner, learn_friction
from worm_control.model.body import Body
from worm_control.model.forces import normal_force
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate


@kernel
def weigh_ground(
    learner: Learner, body: Body, estimate: Estimate, speeds: Floats, gained: float, elapsed: float
) -> None:
    """`gained` is the body's momentum since the last reading."""
    weight = rubbing = resting = way = 0.0
    for i in range(len(speeds)):
        weight += estimate.masses[i] * GRAVITY * estimate.slope_sines[i]
        way, normal = speeds[i], normal_force(body, estimate, i)
        if body.clamps and not way:  # its cell bears only what friction leaves, or else nothing
            way = -estimate.spike_forces[i]
            if abs(way) <= 4.0 * body.spike_noise:
                return
        rubbing += math.copysign(normal, way) if way else 0.0
        resting += 0.0 if way else normal
    if not rubbing:
        return
    tether = math.copysign(body.tether_drag, way) if way else 0.0  # it drags as the tail moves
    load = sum(estimate.spike_forces) - weight - tether
    if not body.has_imu:
        # What passes the stated friction is a slope, which pulls on the resting segments too. Put
        # down to the moving ones alone, it would seem the greater the fewer of them move.
        load += min(body.expected_friction, estimate.header.friction) * resting
        rubbing += resting
    learn_friction(learner, body, estimate, load * elapsed - gained, rubbing * elapsed, elapsed)
