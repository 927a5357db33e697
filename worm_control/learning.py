"""Masses and friction, from each segment's balance of forces over one sample:

    links + spike = m (a + g sin(slope) + mu g cos(slope))      while it moves
    links + spike = m g sin(slope)                              while its spike is loaded

Measured accelerations are noisy, so the fit correlates with the planned ones instead.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.deviation import Deviation
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate, Reading
from worm_control.storage import clip, scalars, vector, zeros

MEMORY = 30.0
"""[s] over which old evidence on the masses fades."""
LEARNING_TIME = 0.3
_TRUST_IN_DESCRIPTION = 1.0  # [m^2/s^3], as the sums below
_TRUST_IN_WEIGHING = 20.0


@dataclass
class LearnerHeader:
    moving_time: float = 0.0
    travel: float = 0.0


class Learner(NamedTuple):
    header: LearnerHeader
    stated_masses: Floats
    forces: Floats  # the links' and the spike's on each segment, over the last sample
    supports: Floats  # the same where a segment surely rested, and NaN elsewhere
    felt_sines: Floats  # the slope that those forces imply where a segment should move, or NaN
    last_speeds: Floats
    last_anchors: Floats
    force_sums: Floats
    acceleration_sums: Floats
    friction_sums: Floats


def new_learner(masses: tuple[float, ...]) -> Learner:
    sums = (zeros(len(masses)) for _ in range(8))
    return Learner(scalars(LearnerHeader()), vector(masses), *sums)


@kernel
def learn(
    learner: Learner,
    body: Body,
    reading: Reading,
    deviation: Deviation,
    estimate: Estimate,
    elapsed: float,
    trusted: bool,
) -> None:
    """Take in one sample. Without `trusted`, only keep up with the motion."""
    friction, masses = estimate.header.friction, estimate.masses
    fastest = residual = normal = 0.0
    for speed in deviation.wanted_speeds:
        fastest = max(fastest, speed)
    keep = 1.0 - elapsed / MEMORY
    for i in range(len(masses)):
        wanted, spike = deviation.wanted_speeds[i], reading.spike_forces[i]
        speed = wanted + deviation.speed_errors[i]
        acceleration = (speed - learner.last_speeds[i]) / elapsed
        rested = deviation.anchors[i] and learner.last_anchors[i]
        learner.last_speeds[i], learner.last_anchors[i] = speed, deviation.anchors[i]
        learner.supports[i] = learner.felt_sines[i] = math.nan
        if not trusted:
            continue
        slope, grip = GRAVITY * estimate.slope_sines[i], GRAVITY * estimate.slope_cosines[i]
        force, weight = learner.forces[i], 0.0
        if wanted > 0.0 and not deviation.anchors[i]:
            rubbing = 0.0 if spike > 0.0 else friction * grip
            learner.felt_sines[i] = (force / masses[i] - acceleration - rubbing) / GRAVITY
        if rested and spike > 0.1 * GRAVITY * masses[i]:
            learner.supports[i] = force
            if abs(force - masses[i] * slope) < 0.6 * masses[i] * abs(slope):
                weight, acceleration, grip = _TRUST_IN_WEIGHING * slope, 0.0, 0.0
        elif wanted > 0.1 * fastest and spike == 0.0:
            share = wanted / fastest
            residual += share * (force - masses[i] * (acceleration + slope + friction * grip))
            normal += share * masses[i] * max(grip, 0.1 * GRAVITY)
            if estimate.header.learned >= 1.0 and wanted > 3.0 * body.velocity_noise:
                weight = deviation.wanted_accelerations[i]  # drag cannot tell mass from friction
        if weight != 0.0:
            weight *= elapsed
            learner.force_sums[i] = keep * learner.force_sums[i] + weight * force
            inertia = weight * (acceleration + slope)
            learner.acceleration_sums[i] = keep * learner.acceleration_sums[i] + inertia
            learner.friction_sums[i] = keep * learner.friction_sums[i] + weight * grip
            evidence = learner.acceleration_sums[i] + friction * learner.friction_sums[i]
            stated = learner.stated_masses[i]
            misfit = learner.force_sums[i] - stated * evidence
            mass = stated + misfit / (max(evidence, 0.0) + _TRUST_IN_DESCRIPTION)
            masses[i] = clip(mass, 0.4 * stated, 2.5 * stated)
    if normal > 0.0:
        # While a segment sticks, this integrates the feedback until it breaks loose.
        _correct_friction(learner.header, body, estimate, residual / normal, fastest, elapsed)


@kernel
def learn_from_spikes(
    learner: Learner, body: Body, deviation: Deviation, estimate: Estimate, elapsed: float
) -> None:
    """Learn friction from the whole body's balance, where no actuator's force is known."""
    fastest = residual = normal = 0.0
    for i in range(len(estimate.masses)):
        acceleration = deviation.wanted_accelerations[i] + GRAVITY * estimate.slope_sines[i]
        residual += estimate.spike_forces[i] - estimate.masses[i] * acceleration
        fastest = max(fastest, deviation.wanted_speeds[i])
        if not deviation.anchors[i]:
            normal += estimate.masses[i] * GRAVITY * max(estimate.slope_cosines[i], 0.1)
    if fastest > 0.0:
        error = residual / normal - estimate.header.friction
        _correct_friction(learner.header, body, estimate, error, fastest, elapsed)


@kernel
def _correct_friction(
    header: LearnerHeader,
    body: Body,
    estimate: Estimate,
    error: float,
    speed: float,
    elapsed: float,
) -> None:
    header.travel += speed * elapsed
    if header.travel > 0.05 * body.max_swing:
        header.moving_time += elapsed
    settling = clip(0.4 * header.moving_time, 8.0 * body.loop_lag, 1.5)
    estimate.header.friction += error * min(elapsed / settling, 0.2)
    progress = min(header.moving_time / LEARNING_TIME, header.travel / (0.5 * body.max_swing))
    estimate.header.learned = min(progress, 1.0)
