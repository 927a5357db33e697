"""The controller's own copy of the worm, moved by the model that it has learned."""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import motor_force, passive_tension, spike_grip
from worm_control.model.signals import Estimate
from worm_control.model.storage import clip, copy, fill, vector, zeros

_STEPS_PER_DECAY, _STEPS_PER_RADIAN = 10.0, 4.0
"""So many steps keep a link's damping and ringing right to a few percent."""


class Twin(NamedTuple):
    lengths: Floats
    speeds: Floats
    forces: Floats  # of the actuators, behind their lag
    closures: Floats  # of the clamps
    play: Floats  # [m] that each segment can still fall back before its spike grips
    presses: Floats  # [N] with which the links held each resting segment back, in the last move
    reserves: Floats  # [N] more that would have set it moving, or 0 if it moved


class Contacts(NamedTuple):
    """The forces that move each segment forward and backward, apart from its spike or clamp."""

    forward: Floats
    backward: Floats


def new_twin(body: Body) -> Twin:
    count, lengths = body.segments, vector([body.rest_length] * (body.segments - 1))
    closures = vector([float(body.clamps)] * count)
    return Twin(
        lengths, zeros(count), zeros(count - 1), closures, *(zeros(count) for _ in range(3))
    )  # type: ignore[call-arg]


@kernel
def copy_twin(source: Twin, target: Twin) -> None:
    copy(source.lengths, target.lengths)
    copy(source.speeds, target.speeds)
    copy(source.forces, target.forces)
    copy(source.closures, target.closures)
    copy(source.play, target.play)


@kernel
def move_twin(
    twin: Twin,
    body: Body,
    estimate: Estimate,
    contacts: Contacts,
    forces: Floats,
    clamps: Floats,
    duration: float,
) -> None:
    """Go on for `duration` under these commands."""
    learned, masses, failed = estimate.header, estimate.masses, estimate.loose_spikes
    lengths, v, links = twin.lengths, twin.speeds, len(twin.lengths)
    rate = _STEPS_PER_DECAY * learned.damping / body.lightest
    rate = max(rate, _STEPS_PER_RADIAN * math.sqrt(learned.stiffness / body.lightest))
    steps = max(1, math.ceil(duration * rate))
    step = duration / steps
    kept = math.exp(-step / learned.force_lag) if learned.force_lag > 0.0 else 0.0
    kept_on_average = (1.0 - kept) * learned.force_lag / step
    fill(twin.presses, 0.0)
    for _ in range(steps):
        ahead = moved_ahead = 0.0
        for i in range(links + 1):
            behind, cosine = 0.0, 1.0
            if i < links:
                cosine = estimate.bend_cosines[i]
                rate = v[i] * cosine - v[i + 1]
                behind = passive_tension(body, learned, lengths[i] + 0.5 * step * rate, rate)
                force = forces[i] + kept_on_average * (twin.forces[i] - forces[i])
                twin.forces[i] = forces[i] + kept * (twin.forces[i] - forces[i])
                if body.no_load_speed < math.inf and force * rate < 0.0:
                    force = clip(force, -motor_force(body, rate), motor_force(body, rate))
                if i + 1 != learned.suspect_actuator:
                    behind += force
            forward, backward = contacts.forward[i], contacts.backward[i]
            if body.clamps:
                travel, closure = step / body.clamp_time, twin.closures[i]
                twin.closures[i] = clip(clamps[i], closure - travel, closure + travel)
                grip = 0.0 if failed[i] else twin.closures[i] * body.max_spike
                forward, backward = forward + grip, backward + grip
            elif not failed[i] and twin.play[i] <= 0.0:
                backward = max(backward, spike_grip(body, estimate, i))
            push, ahead = ahead - behind * cosine + masses[i] * v[i] / step, behind
            if push > forward:
                speed, twin.reserves[i] = (push - forward) * step / masses[i], 0.0
            elif push < -backward:
                speed, twin.reserves[i] = (push + backward) * step / masses[i], 0.0
            else:
                speed, twin.reserves[i] = 0.0, min(forward - push, backward + push)
                twin.presses[i] -= push / steps
            moved = 0.5 * step * (v[i] + speed)
            if speed == 0.0 < v[i]:  # it lands before the step is over, or odometry would gain
                moved /= 1.0 + (forward - push) * step / (masses[i] * v[i])
            if learned.backlash > 0.0:
                twin.play[i] = clip(twin.play[i] + moved, 0.0, learned.backlash)
            if i:
                lengths[i - 1] += moved_ahead - moved
            v[i], moved_ahead = speed, moved * cosine
