"""What the load cells have shown of the servos' jolts, which no rating foresees exactly.

A jolt is brief and returns with each period, so the plan must remember it for much longer.
"""

from dataclasses import dataclass

from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.signals import TICK, EstimateHeader

_TOO_NEAR, _AIM = 0.84, 0.76
"""Shares of a spike's limit: a peak that calls for a gentler gait, and the peak to aim for."""
_ANSWER = 0.4
"""[s] in which a gentler gait sets in. Peaks meanwhile are still the old one's."""
_LEAST_SHARE, _RECOVERY = 0.65, 0.005
"""The share that the spikes always keep, and what they regain in a second."""


@dataclass
class SpikePeaks:
    share: float = 1.0  # of the spikes' strength that gaits may plan on
    waits: float = 0.0  # [s]


@kernel
def heed_peaks(state: SpikePeaks, body: Body, learned: EstimateHeader) -> None:
    peak = (learned.spike_peak - 2.0 * body.spike_noise) / body.max_spike
    state.share, state.waits = min(state.share + _RECOVERY * TICK, 1.0), state.waits - TICK
    if peak > _TOO_NEAR and state.waits <= 0.0:
        state.share, state.waits = max(state.share * _AIM / peak, _LEAST_SHARE), _ANSWER
