"""Failed actuators, and spikes that fail or slip, from what the twin did not foresee.

Each fault would surprise the links around it in a way that the twin can work out. Evidence for it
is summed while the surprises look like that, and drains away while they do not.
"""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel, uncompiled
from worm_control.estimation.observer import SURPRISE, Observer
from worm_control.estimation.twin import Twin
from worm_control.model.body import SPIKE_GIVE, Body
from worm_control.model.forces import normal_force, quiet_time, weight_on_spike
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import fill, flag, zeros

_PROOF = 10.0
"""The log-likelihood ratio at which an actuator is suspected."""
_MEMORY = 2.0
"""[s] in which that evidence fades."""
_TELLING = 0.9
"""In weights: the loss of a smaller force could as well be a change of the ground."""
_DEAD = 0.65
"""The share of its force that an actuator must have lost. A motor at speed loses less."""
_FORCE_ERROR = 0.1
"""The share of a force that the twin may have wrong, beyond the learner's doubt."""
_UNSTATED_PLAY = 1.5 * SPIKE_GIVE
"""Rest lengths that a sound spike may give way, beyond its stated backlash."""
_SLIDING = 0.04
"""The share of a fall through a rest length, as a speed, from which anchors count as sliding."""
_IDLE_LAGS = 5.0
"""Servo lags for which a sound spike may leave its load to a segment that should be moving."""
_SHARED_IDLING = 0.2
"""How much it counts to leave the load to the one other anchor, which a sound spike may do."""
_RETRY, _PROBATION, _BLIND_PROBATION = 1.0, 4.0, 1.1
"""A spike that gave way is tried again after so many rest lengths, on other ground. It has failed
if it gives way again within so many body lengths: fewer if no cell tells it from noise."""
_GHOST_TIME = 0.007
"""[s] A sign of sliding may be a late landing. A longer sample takes more, and clearer ones."""
_NO_GRIP = 0.25
"""In weights: a spike that gives way under less than this, beyond friction, has failed."""


class Evidence(NamedTuple):
    sure_forces: Floats  # each actuator's force if its lag were as long as it may be
    dead: Floats  # the log-likelihood ratio of each actuator
    slip_speeds: Floats
    slips: Floats  # [m]
    held: Floats  # the share of its load that each spike has borne while giving way
    gave_way_at: Floats  # [m] of the head's travel at which each last did so
    idle_times: Floats
    loaded: Floats  # flags, at the last reading
    grips: Floats  # the most that each cell has lately shown, in normal forces
    ghosts: Floats  # one value: how often the cells have lately shown the anchors to slide


def new_evidence(body: Body) -> Evidence:
    evidence = Evidence(*map(zeros, [body.segments - 1] * 2 + [body.segments] * 7 + [1]))
    uncompiled(fill)(evidence.gave_way_at, -math.inf)
    return evidence


@kernel
def watch_actuators(
    evidence: Evidence,
    observer: Observer,
    twin: Twin,
    body: Body,
    estimate: Estimate,
    elapsed: float,
) -> None:
    """Suspect the link that moves as it would with no actuator."""
    learned, masses, links = estimate.header, estimate.masses, len(twin.lengths)
    following = 1.0 - math.exp(-elapsed / (3.0 * learned.lag_doubt + 1e-6))
    worst, best_fit, proven = 0, 0.0, False
    for j in range(links):
        force = twin.forces[j]
        evidence.sure_forces[j] += following * (force - evidence.sure_forces[j])
        sure = evidence.sure_forces[j]
        lost = math.copysign(min(abs(force), abs(sure)), force) if force * sure > 0.0 else 0.0
        front = _response(twin, observer, masses, j, lost * elapsed, elapsed)
        rear = _response(twin, observer, masses, j + 1, -lost * elapsed, elapsed)
        match = size = effort = 0.0
        for k in range(max(j - 1, 0), min(j + 2, links)):
            expected = front - rear if k == j else (-front if k < j else rear)
            absorbed = _absorbed(twin, estimate, k) - _absorbed(twin, estimate, k + 1)
            match += expected * (observer.surprises[k] - absorbed * elapsed)
            size += expected**2
            effort = max(effort, abs(twin.forces[k]))
        doubt = SURPRISE + (_FORCE_ERROR + learned.model_doubt) * effort / masses[j]
        doubt += 2.0 * learned.link_friction / masses[j]
        variance = 2.0 * (doubt * elapsed) ** 2 + 2.0 * body.velocity_noise**2
        variance += max(observer.jolts[max(j - 2, 0) : j + 4]) ** 2
        for i in range(max(j - 1, 0), min(j + 3, links + 1)):  # a spike that gives way misleads
            adrift = estimate.loose_spikes[i] * GRAVITY * elapsed
            variance += (adrift + evidence.slip_speeds[i] * (evidence.slips[i] > 0.0)) ** 2
        evidence.dead[j] *= 1.0 - elapsed / _MEMORY
        if abs(lost) > _TELLING * GRAVITY * min(masses[j], masses[j + 1]):
            gain = min((match - _DEAD * size) / variance, 0.55 * _PROOF)  # no one sample proves it
            evidence.dead[j] = max(evidence.dead[j] + gain, 0.0)
            # A neighbour's loss can look alike. The link whose own explains most is the suspect.
            if evidence.dead[j] > 0.0 and match - 0.5 * size > best_fit:
                worst, best_fit = j, match - 0.5 * size
        proven = proven or evidence.dead[j] > _PROOF
    if proven and best_fit:
        learned.suspect_actuator = worst + 1
        fill(evidence.dead, 0.0)
        fill(estimate.drag_offsets, 0.0)


@kernel
def _response(
    twin: Twin, observer: Observer, masses: Floats, segment: int, impulse: float, elapsed: float
) -> float:
    """Return how a further impulse would have changed a segment's speed."""
    speed = twin.speeds[segment] - observer.corrections[segment]
    if speed == 0.0:
        return max(impulse - twin.reserves[segment] * elapsed, 0.0) / masses[segment]
    return max(impulse / masses[segment], -speed) if speed > 0.0 else impulse / masses[segment]


@kernel
def _absorbed(twin: Twin, estimate: Estimate, segment: int) -> float:
    """Return the braking [m/s^2] that the twin has put down to the ground, perhaps wrongly."""
    moves = twin.reserves[segment] == 0.0
    return estimate.drag_offsets[segment] / estimate.masses[segment] if moves else 0.0


@kernel
def watch_spikes(
    evidence: Evidence,
    observer: Observer,
    twin: Twin,
    body: Body,
    estimate: Estimate,
    elapsed: float,
) -> None:
    """Find a pressed segment that gives way, and learn from it how much its spike holds.

    A segment that was only late in landing gives way too, but not once it has landed.
    """
    learned, speeds, slips = estimate.header, evidence.slip_speeds, evidence.slips
    noise = 4.0 * body.velocity_noise
    blur = 2.0 * (noise + SURPRISE * elapsed) * quiet_time(body)
    play = body.backlash + _UNSTATED_PLAY * body.rest_length + blur
    for i in range(len(speeds)):
        mass, measured = estimate.masses[i], abs(estimate.spike_forces[i])
        if body.has_spike_force and _bears_load(body, estimate, i):
            estimate.loose_spikes[i] = estimate.failed_spikes[i] = 0.0
            evidence.gave_way_at[i] = -math.inf
        since = abs(learned.head_position - evidence.gave_way_at[i]) / body.rest_length
        if since > _RETRY and abs(twin.speeds[i]) > noise and not estimate.failed_spikes[i]:
            estimate.loose_spikes[i] = 0.0
        load = twin.presses[i] + weight_on_spike(body, estimate, i)
        side, load = (
            math.copysign(1.0, load) if body.clamps else 1.0,
            abs(load) if body.clamps else load,
        )
        leaving = abs(twin.speeds[i]) * (1.0 - twin.closures[i]) if body.clamps else twin.speeds[i]
        if leaving > speeds[i] + noise:
            speeds[i] = slips[i] = 0.0
        if twin.reserves[i] == 0.0 or observer.jolts[i] or load <= 0.0:
            # The twin's bristles slide too, but not without force on their cells.
            idle = body.has_spike_force and not (body.clamps or _bears_load(body, estimate, i))
            idle = idle and twin.speeds[i] < -noise and not observer.jolts[i]
            slips[i] += max(speeds[i] - noise, -twin.speeds[i] if idle else 0.0) * elapsed
            if idle and slips[i] > 2.0 * play:
                _loosen(evidence, body, estimate, i)
            continue
        missing = side * _giving_way(observer.surprises, i) * mass / elapsed
        sliding, held = side * _giving_way(observer.misfits, i) - noise, load - missing
        if body.has_spike_force:
            sliding = max(sliding, -side * twin.speeds[i] - noise)
            held, missing = measured, min(missing, load - measured)
            sliding = sliding if held < 0.5 * load else -noise
        doubt = SURPRISE * mass + (_FORCE_ERROR + learned.model_doubt) * load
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
            failed = held < _NO_GRIP * max(mass * GRAVITY, load)
            if not body.has_spike_force:  # `held` is rough: one spike fails, and many slip
                failed = failed or max(estimate.loose_spikes) == 0.0
            if failed:
                _loosen(evidence, body, estimate, i)
            elif not (body.clamps or body.has_spike_force):  # cells show slipping more surely
                _lower_grip(evidence, estimate, held / normal)
            slips[i] = 0.0
            fill(estimate.drag_offsets, 0.0)  # they took the slip for a change of the ground


@kernel
def _loosen(evidence: Evidence, body: Body, estimate: Estimate, spike: int) -> None:
    here, evidence.slips[spike] = estimate.header.head_position, 0.0
    if not estimate.loose_spikes[spike]:
        since = abs(here - evidence.gave_way_at[spike]) / (body.segments * body.rest_length)
        again = since < (_PROBATION if body.has_spike_force else _BLIND_PROBATION)
        estimate.loose_spikes[spike], estimate.failed_spikes[spike] = 1.0, flag(again)
        evidence.gave_way_at[spike] = here


@kernel
def read_cells(
    evidence: Evidence, observer: Observer, twin: Twin, body: Body, estimate: Estimate
) -> None:
    """Hold the load cells against the twin's contacts.

    A cell that stays loaded under a segment which the twin has in full motion shows that the
    whole body is slower than the twin, and so that the anchors slide.
    """
    v, before, ghost, grips = twin.speeds, observer.before.speeds, 0.0, evidence.grips
    for i in range(len(v)):
        load, measured = (
            twin.presses[i] + weight_on_spike(body, estimate, i),
            estimate.spike_forces[i],
        )
        rested = v[i] == before[i] == 0.0 or observer.unloaded[i] > 0.0
        observer.unloaded[i] = flag(rested and measured < 0.3 * load - 3.0 * body.spike_noise)
        bears = _bears_load(body, estimate, i)
        if bears and evidence.loaded[i]:
            ghost = max(ghost, before[i] if v[i] > 0.0 else 0.0)
        evidence.loaded[i] = flag(bears)
        grip = measured / max(normal_force(body, estimate, i), 1e-12)
        grips[i] = max(grip, grips[i] * (1.0 - body.period / _MEMORY))
    noise = 3.0 * body.velocity_noise * math.sqrt(body.segments) + 2.0 * GRAVITY * body.period
    evidence.ghosts[0] *= 1.0 - body.period / _MEMORY
    slowness = max(body.period / _GHOST_TIME, 1.0)
    sliding = _SLIDING * slowness * math.sqrt(GRAVITY * body.rest_length)
    if ghost > sliding + noise and not body.backlash:
        evidence.ghosts[0] += 1.0
        for i in range(len(v)):
            if v[i] == before[i] == 0.0 and evidence.loaded[i] and evidence.ghosts[0] >= slowness:
                _lower_grip(evidence, estimate, 0.0)
            v[i] -= ghost


@kernel
def _lower_grip(evidence: Evidence, estimate: Estimate, grip: float) -> None:
    """A bristle has slipped at `grip`. None grips less than a load cell has lately shown."""
    learned = estimate.header
    learned.bristle_friction = min(learned.bristle_friction, max(grip, max(evidence.grips)))


@kernel
def watch_idle_spikes(
    evidence: Evidence, twin: Twin, body: Body, estimate: Estimate, elapsed: float
) -> None:
    """Where no force is known: find a spike that stays idle in its turns, while others hold."""
    resting = carried = shared = 0.0
    for i in range(len(twin.speeds)):
        resting += twin.speeds[i] == 0.0
        shared += _bears_load(body, estimate, i) and body.backlash == 0.0
        if twin.speeds[i] != 0.0 and _bears_load(body, estimate, i):
            carried += abs(estimate.spike_forces[i])  # by one that was meant to move
    for i in range(len(twin.speeds)):
        if _bears_load(body, estimate, i):
            estimate.loose_spikes[i] = estimate.failed_spikes[i] = evidence.idle_times[i] = 0.0
        elif twin.speeds[i] == 0.0 and (carried or (shared and resting <= 2.0)):
            evidence.idle_times[i] += (1.0 if carried else _SHARED_IDLING) * elapsed / resting
            if evidence.idle_times[i] > _IDLE_LAGS * body.drive_lag:
                estimate.loose_spikes[i] = estimate.failed_spikes[i] = 1.0


@kernel
def _bears_load(body: Body, estimate: Estimate, segment: int) -> bool:
    least = _NO_GRIP * GRAVITY * estimate.masses[segment] + 5.0 * body.spike_noise
    return abs(estimate.spike_forces[segment]) > least


@kernel
def _giving_way(link_values: Floats, segment: int) -> float:
    """Return how far these link rates say that a segment goes backward among its neighbours."""
    if segment == 0:
        return -link_values[0]
    if segment == len(link_values):
        return link_values[segment - 1]
    return 0.5 * (link_values[segment - 1] - link_values[segment])
