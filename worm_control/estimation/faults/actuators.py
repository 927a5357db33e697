"""Force drives that may be dead, from what the twin did not foresee.

A dead one would surprise the links around it in a way that the twin can work out. Evidence for it
is summed while the surprises look like that, and drains away while they do not.
"""

import math

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.faults.evidence import FORCE_ERROR, Evidence
from worm_control.estimation.observer import SURPRISE, Observer
from worm_control.estimation.twin import Twin
from worm_control.model.body import Body
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import fill

_PROOF = 10.0
"""The log-likelihood ratio at which an actuator is suspected."""
_MEMORY = 2.0
"""[s] in which that evidence fades."""
_TELLING = 0.9
"""In weights: the loss of a smaller force could as well be a change of the ground."""
_DEAD = 0.65
"""The share of its force that an actuator must have lost. A motor at speed loses less."""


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
        doubt = SURPRISE + (FORCE_ERROR + learned.model_doubt) * effort / masses[j]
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
def suspect_near(evidence: Evidence, estimate: Estimate, errors: Floats, lost: int) -> None:
    """A dead drive throws off the links on both sides of it. Suspect the likeliest of them."""
    best = -math.inf
    fill(estimate.drag_offsets, 0.0)
    for j in range(max(lost - 1, 0), min(lost + 2, len(errors))):
        near = 0.0
        for k in range(max(j - 1, 0), min(j + 2, len(errors))):
            near += abs(errors[k])
        score = (
            (near + abs(errors[j])) * (1.0 + evidence.dead[j]) / (1.0 + evidence.actuator_passes[j])
        )
        if score > best:
            best, estimate.header.suspect_actuator = score, j + 1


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
