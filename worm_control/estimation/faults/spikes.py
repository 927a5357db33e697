"""Spikes that give way or slip under force drives, from what the twin did not foresee."""

import math

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.faults.cells import NO_GRIP, bears_load, lower_grip
from worm_control.estimation.faults.evidence import FORCE_ERROR, Evidence
from worm_control.estimation.observer import SURPRISE, Observer
from worm_control.estimation.twin import Twin
from worm_control.model.body import SPIKE_GIVE, Body
from worm_control.model.forces import normal_force, quiet_time, weight_on_spike
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, spike_in_doubt
from worm_control.model.storage import fill

UNSTATED_PLAY = 1.5 * SPIKE_GIVE
"""Rest lengths that a sound spike may give way, beyond its stated backlash."""
_UNANSWERED = 1.5
"""When the only anchor gives way, the whole body seems to go downhill, and the law presses no more.
With no cell to ask, a slip of so many plays then makes a suspect."""


@kernel
def watch_spikes(
    evidence: Evidence,
    observer: Observer,
    twin: Twin,
    body: Body,
    estimate: Estimate,
    testing: bool,
    elapsed: float,
) -> None:
    """Find a pressed segment that gives way, and learn from it how much its spike holds.

    A segment that was only late in landing gives way too, but not once it has landed. While
    spikes are `testing`, those that have passed are left alone, or the tests might never end.
    """
    learned, speeds, slips = estimate.header, evidence.slip_speeds, evidence.slips
    noise = 4.0 * body.velocity_noise
    blur = 2.0 * (noise + SURPRISE * elapsed) * quiet_time(body)
    play = learned.backlash + UNSTATED_PLAY * body.rest_length + blur
    for i in range(len(speeds)):
        mass, measured = estimate.masses[i], abs(estimate.spike_forces[i])
        load = twin.presses[i] + weight_on_spike(body, estimate, i)
        side, load = (
            math.copysign(1.0, load) if body.clamps else 1.0,
            abs(load) if body.clamps else load,
        )
        leaving = abs(twin.speeds[i]) * (1.0 - twin.closures[i]) if body.clamps else twin.speeds[i]
        if leaving > speeds[i] + noise or (testing and evidence.spike_passes[i]):
            speeds[i] = slips[i] = 0.0
        if slips[i] > _UNANSWERED * play and not (body.has_spike_force or body.clamps):
            estimate.loose_spikes[i], slips[i] = 1.0, 0.0
            fill(estimate.drag_offsets, 0.0)
        if twin.reserves[i] == 0.0 or observer.jolts[i] or load <= 0.0:
            # The twin's bristles slide too, but not without force on their cells.
            idle = body.has_spike_force and not (body.clamps or bears_load(body, estimate, i))
            idle = idle and twin.speeds[i] < -noise and not observer.jolts[i]
            slips[i] += max(speeds[i] - noise, -twin.speeds[i] if idle else 0.0) * elapsed
            if idle and slips[i] > 2.0 * play:
                estimate.loose_spikes[i], slips[i] = 1.0, 0.0
            continue
        missing = side * giving_way(observer.surprises, i) * mass / elapsed
        sliding, held = side * giving_way(observer.misfits, i) - noise, load - missing
        if body.has_spike_force:
            sliding = max(sliding, -side * twin.speeds[i] - noise)
            held, missing = measured, min(missing, load - measured)
            sliding = sliding if held < 0.5 * load else -noise
        doubt = SURPRISE * mass + (FORCE_ERROR + learned.model_doubt) * load
        speeds[i] = max(speeds[i] + (missing - doubt) / mass * elapsed, 0.0)
        slips[i] = max(slips[i] + max(speeds[i] - noise, sliding, -0.25 * noise) * elapsed, 0.0)
        if missing <= doubt and sliding <= 0.0:
            if load > 3.0 * doubt and held > 0.7 * load:
                speeds[i] *= 0.5
            continue
        evidence.held[i] += 0.5 * (held / load - evidence.held[i])
        # A light load may be only a misplaced edge of a slope.
        if slips[i] > (2.0 * play if body.has_spike_force and load < GRAVITY * mass else play):
            normal, held = normal_force(body, estimate, i), evidence.held[i] * load
            loose = held < NO_GRIP * max(mass * GRAVITY, load)
            if not body.has_spike_force:  # `held` is rough: one spike fails, and many slip
                since = abs(learned.head_position - evidence.state.gave_way_at)
                loose = loose or since > body.segments * body.rest_length
            if loose:
                estimate.loose_spikes[i], evidence.state.gave_way_at = 1.0, learned.head_position
            elif not (body.clamps or body.has_spike_force or spike_in_doubt(estimate) >= 0):
                lower_grip(evidence, estimate, held / normal)
            slips[i] = 0.0
            fill(estimate.drag_offsets, 0.0)  # they took the slip for a change of the ground


@kernel
def clear_link(evidence: Evidence, estimate: Estimate, errors: Floats, link: int) -> None:
    """The link's actuator is sound. So doubt its less tested spike, or the one further astray."""
    evidence.actuator_passes[link] += 1.0
    front = evidence.spike_passes[link], -abs(giving_way(errors, link))
    rear = evidence.spike_passes[link + 1], -abs(giving_way(errors, link + 1))
    estimate.loose_spikes[link if front < rear else link + 1] = 1.0


@kernel
def giving_way(link_values: Floats, segment: int) -> float:
    """Return how far these link rates say that a segment goes backward among its neighbours."""
    if segment == 0:
        return -link_values[0]
    if segment == len(link_values):
        return link_values[segment - 1]
    return 0.5 * (link_values[segment - 1] - link_values[segment])
