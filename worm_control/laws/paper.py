"""The paper's lambda-tracking (eq. 4): a gain that grows outside a tube and decays inside it."""

import math
from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.estimator import Estimator
from worm_control.model.settings import Robot, Tracking
from worm_control.model.signals import Command
from worm_control.model.storage import clip, scalars

_HOPELESS_GAIN = 10.0
"""The gain is past all use when it asks for this many force limits at the tube's edge."""


@dataclass
class AdaptiveGain:
    value: float
    tube: float
    gamma: float
    sigma: float
    dwell: float
    unit: float  # the length that counts as 1 in the law
    kappa: float = 1.0
    max_force: float = math.inf
    highest: float = math.inf
    time_inside: float = 0.0


def new_gain(robot: Robot, tracking: Tracking, max_force: float) -> AdaptiveGain:
    """Return the paper's law for this robot, with its forces clipped at `max_force`."""
    law = dict(vars(tracking.scaled_to(robot)))
    value = law.pop("initial_gain")
    highest = _HOPELESS_GAIN * min(max_force, 100.0 * robot.max_actuator_force) / law["tube"]
    bounds = {"max_force": max_force, "highest": max(highest, 2.0 * value)}
    return scalars(AdaptiveGain(value, unit=robot.rest_length, **law, **bounds))


@kernel
def adapt(gain: AdaptiveGain, error_norm: float, elapsed: float) -> None:
    excess = (error_norm - gain.tube) / gain.unit
    if excess >= 0.0:
        gain.time_inside = 0.0
        growth = excess * excess if excess >= 1.0 else math.sqrt(excess)
        gain.value = min(gain.value + elapsed * gain.gamma * growth, gain.highest)
    else:
        gain.time_inside += elapsed
        if gain.time_inside >= gain.dwell:
            gain.value = max(gain.value * (1.0 - elapsed * gain.sigma), 0.0)


@kernel
def track(
    gain: AdaptiveGain, estimator: Estimator, elapsed: float, command: Command, forces: Floats
) -> None:
    """u = k (e + kappa de/dt). That loop needs kilohertz, so the drive closes it with our k."""
    adapt(gain, estimator.state.error_norm, elapsed)
    for j in range(len(forces)):
        command.p_gains[j], command.d_gains[j] = gain.value, gain.value * gain.kappa
        force = gain.value * (estimator.length_errors[j] + gain.kappa * estimator.rate_errors[j])
        forces[j] = clip(force, -gain.max_force, gain.max_force)
