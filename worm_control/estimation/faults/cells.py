"""What the load cells say of the spikes: which bear, which stay idle, and whether all slide."""

import math

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.faults.evidence import Evidence
from worm_control.estimation.observer import Observer
from worm_control.estimation.twin import Twin
from worm_control.model.body import Body
from worm_control.model.forces import normal_force, resistances, weight_on_spike
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import flag

NO_GRIP = 0.25
"""In weights: a spike that gives way under less than this, beyond friction, holds nothing."""
CELL_SAMPLES = 30.0
"""Over so many a cell's mean has an eighth of its noise."""
_LEAST_RISE = 0.05
"""In weights: a smaller rise of that mean could be drift."""
_IDLE_TRAVEL, _PATIENCE_AFTER_A_TEST = 1.5, 4.0
"""Rest lengths for which the body may pass a resting spike that bears nothing, and the factor on
that for each test that the spike has passed."""
_IDLE_LAGS = 5.0
"""Servo lags for which a sound spike may leave its load to a segment that should be moving."""
_MEMORY = 2.0
"""[s] in which a grip, and a sign of sliding, fade."""
_SLIDING = 0.04
"""The share of a fall through a rest length, as a speed, from which anchors count as sliding."""
_FALL_SPEEDS = 4.0
"""A pressed segment that falls through its backlash misleads by up to so many free falls."""
_GHOST_TIME = 0.007
"""[s] A sign of sliding may be a late landing. A longer sample takes more, and clearer ones."""


@kernel
def watch_cells(
    evidence: Evidence, body: Body, estimate: Estimate, planned: Floats, elapsed: float
) -> None:
    """Clear each spike whose cell rises, and suspect one that stays idle in its turns to hold.

    `planned` are the segments' speeds under the reference. A rise needs no exact zero.
    """
    means, leasts, idleness = evidence.mean_loads, evidence.least_loads, evidence.idleness
    resting = travel = 0.0
    carried = False  # by a segment that was meant to move, which only a servo never rests
    for i in range(len(means)):
        resting += planned[i] == 0.0
        travel += abs(planned[i]) * elapsed / len(means)
        carried |= body.position_drive and planned[i] != 0.0 and bears_load(body, estimate, i)
    idle = travel / (_IDLE_TRAVEL * body.rest_length)
    idle += elapsed / (_IDLE_LAGS * body.drive_lag * resting) if carried and resting else 0.0
    for i in range(len(means)):
        means[i] += (estimate.spike_forces[i] - means[i]) / CELL_SAMPLES
        load = abs(means[i]) if body.clamps else means[i]
        if load < leasts[i]:
            leasts[i] = load
        if load - leasts[i] > least_rise(body, estimate, i) or bears_load(body, estimate, i):
            evidence.spike_passes[i] += estimate.loose_spikes[i]
            leasts[i] = load
            estimate.loose_spikes[i] = estimate.failed_spikes[i] = idleness[i] = 0.0
        elif planned[i] == 0.0:
            idleness[i] += idle / _PATIENCE_AFTER_A_TEST ** evidence.spike_passes[i]
            if idleness[i] > 1.0:
                drag, idleness[i] = body.segments * resistances(body, estimate, i)[0], 0.0
                if cell_would_show(body, estimate, i, 0.5 * drag):
                    estimate.loose_spikes[i] = 1.0


@kernel
def least_rise(body: Body, estimate: Estimate, segment: int) -> float:
    return _LEAST_RISE * GRAVITY * estimate.masses[segment] + body.spike_noise


@kernel
def cell_would_show(body: Body, estimate: Estimate, segment: int, load: float) -> bool:
    return body.has_spike_force and load > 2.0 * least_rise(body, estimate, segment)


@kernel
def bears_load(body: Body, estimate: Estimate, segment: int) -> bool:
    least = NO_GRIP * GRAVITY * estimate.masses[segment] + 5.0 * body.spike_noise
    force = estimate.spike_forces[segment]
    return (abs(force) if body.clamps else force) > least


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
        bears = bears_load(body, estimate, i)
        if bears and evidence.loaded[i]:
            ghost = max(ghost, before[i] if v[i] > 0.0 else 0.0)
        evidence.loaded[i] = flag(bears)
        grip = measured / max(normal_force(body, estimate, i), 1e-12)
        grips[i] = max(grip, grips[i] * (1.0 - body.period / _MEMORY))
    noise = 3.0 * body.velocity_noise * math.sqrt(body.segments) + 2.0 * GRAVITY * body.period
    evidence.state.ghosts *= 1.0 - body.period / _MEMORY
    slowness = max(body.period / _GHOST_TIME, 1.0)
    sliding = _SLIDING * slowness * math.sqrt(GRAVITY * body.rest_length)
    noise += _FALL_SPEEDS * math.sqrt(GRAVITY * estimate.header.backlash)
    if ghost > sliding + noise:
        evidence.state.ghosts += 1.0
        for i in range(len(v)):
            if (
                v[i] == before[i] == 0.0
                and evidence.loaded[i]
                and evidence.state.ghosts >= slowness
            ):
                lower_grip(evidence, estimate, 0.0)
            v[i] -= ghost


@kernel
def lower_grip(evidence: Evidence, estimate: Estimate, grip: float) -> None:
    """A bristle has slipped at `grip`. None grips less than a load cell has lately shown."""
    learned = estimate.header
    learned.bristle_friction = min(learned.bristle_friction, max(grip, max(evidence.grips)))
