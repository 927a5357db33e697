"""Our control law: inverse dynamics, with feedback on each segment's own error.

Feedback on links alone is soft where it matters, since a group of moving segments hangs on one
link. Here a segment's error asks for an acceleration, and the inverse dynamics finds the forces.
"""

from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.deviation import Deviation
from worm_control.dynamics import (
    find_anchors,
    inverse_dynamics,
    segment_motion,
    share_load,
    spike_limit,
)
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate, Motion, new_motion
from worm_control.storage import clip, zeros

STIFFNESS, DAMPING = 0.04, 0.3
"""Feedback accelerations per error, times the loop's lag squared, and times the lag."""
SPIKE_GUARD = 0.93
"""No command asks a spike for more than this share of its limit."""


class Workspace(NamedTuple):
    ahead: Motion  # the reference in the middle of the time for which the command holds
    speeds: Floats
    accelerations: Floats
    anchors: Floats
    drags: Floats
    shares: Floats
    demands: Floats
    tensions: Floats


def new_workspace(body: Body) -> Workspace:
    sizes = [body.segments] * 6 + [body.segments - 1]
    return Workspace(new_motion(body), *map(zeros, sizes))


@kernel
def passive_tension(body: Body, length: float, rate: float) -> float:
    return body.stiffness * (length - body.rest_length) + body.damping * rate


@kernel
def plan_forces(
    work: Workspace,
    body: Body,
    deviation: Deviation,
    estimate: Estimate,
    gain: float,
    forces: Floats,
) -> None:
    """Write the actuator forces that follow `work.ahead` and undo the errors, `gain` times."""
    ahead, masses, demands = work.ahead, estimate.masses, work.demands
    segment_motion(ahead.rates, ahead.accelerations, work.speeds, work.accelerations)
    anchor_count = find_anchors(work.speeds, estimate.failed_spikes, work.anchors)
    stiffness = gain * STIFFNESS / body.loop_lag**2
    damping = min(gain, 1.0) * DAMPING / body.loop_lag
    friction, reaction, moving_mass, mass = estimate.header.friction, 0.0, 0.0, 0.0
    for i in range(len(masses)):
        drag = GRAVITY * (estimate.slope_sines[i] + friction * estimate.slope_cosines[i])
        acceleration = work.accelerations[i]
        if not work.anchors[i]:
            acceleration -= stiffness * deviation.position_errors[i]
            acceleration -= damping * deviation.speed_errors[i]
            moving_mass += masses[i]
        work.drags[i], demands[i] = masses[i] * drag, masses[i] * (drag + acceleration)
        reaction += demands[i]
        mass += masses[i]
    share_load(work.drags, work.anchors, anchor_count, work.shares)
    most = _most_reaction(work, body, estimate) if anchor_count else 0.0
    if reaction < 0.0 or anchor_count == 0:  # the ground cannot pull back: let the body coast
        for i in range(len(masses)):
            demands[i] -= masses[i] * reaction / mass
    elif reaction > most and moving_mass > 0.0:  # fall behind rather than break a spike
        for i in range(len(masses)):
            if not work.anchors[i]:
                demands[i] -= masses[i] * (reaction - most) / moving_mass
    reaction = inverse_dynamics(demands, work.shares, work.tensions)
    for j in range(len(forces)):
        passive = passive_tension(
            body, ahead.lengths[j] + deviation.length_errors[j], ahead.rates[j]
        )
        forces[j] = work.tensions[j] - passive
    if not body.has_spike_force:
        for i in range(len(masses)):
            held = friction * masses[i] * GRAVITY * estimate.slope_cosines[i]
            estimate.spike_forces[i] = max(work.shares[i] * reaction - held, 0.0)


@kernel
def guard_spikes(
    body: Body, estimate: Estimate, speeds: Floats, tensions: Floats, forces: Floats
) -> None:
    """Trim `forces` where they would press a segment onto its spike too hard.

    `tensions` are the links' with these forces, and are trimmed with them.
    """
    links, lag = len(forces), 2.0 * body.loop_lag + body.period
    for _ in range(4):
        trimmed = False
        for i in range(links + 1):
            mass = estimate.masses[i]
            load = mass * GRAVITY * estimate.slope_sines[i]
            load += (tensions[i] if i < links else 0.0) - (tensions[i - 1] if i else 0.0)
            excess = load - SPIKE_GUARD * body.max_spike
            if excess > 0.0 and speeds[i] * mass < load * lag and not estimate.failed_spikes[i]:
                trimmed = True
                cut = excess if i == 0 or i == links else 0.5 * excess
                if i < links:
                    _shift(body, i, -cut, tensions, forces)
                if i:
                    _shift(body, i - 1, cut, tensions, forces)
        if not trimmed:
            return


@kernel
def _shift(body: Body, link: int, change: float, tensions: Floats, forces: Floats) -> None:
    force = clip(forces[link] + change, -body.max_force, body.max_force)
    tensions[link] += force - forces[link]
    forces[link] = force


@kernel
def _most_reaction(work: Workspace, body: Body, estimate: Estimate) -> float:
    most = 1e300
    for i in range(len(work.shares)):
        if work.anchors[i]:
            normal = estimate.masses[i] * GRAVITY * estimate.slope_cosines[i]
            held = SPIKE_GUARD * spike_limit(body, normal) + estimate.header.friction * normal
            most = min(most, held / work.shares[i])
    return most
