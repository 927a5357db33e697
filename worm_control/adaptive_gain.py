"""The paper's lambda-tracking (eq. 4): a gain that grows outside a tube and decays inside it."""

import math
from dataclasses import dataclass

from worm_common.compile import kernel


@dataclass
class AdaptiveGain:
    value: float
    tube: float
    gamma: float
    sigma: float
    dwell: float
    unit: float  # the length that counts as 1 in the law
    lowest: float = 0.0
    highest: float = math.inf
    time_inside: float = 0.0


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
            gain.value = max(gain.value * (1.0 - elapsed * gain.sigma), gain.lowest)
