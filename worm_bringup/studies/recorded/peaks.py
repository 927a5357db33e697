"""The peak forces of a recording. They come from its own samples: resampling would round them."""

import math

import numpy as np

from worm_bringup.studies.recorded.log import Samples
from worm_common.arrays import Floats
from worm_control.model.settings import Robot

_SHIFTS = range(-3, 4)
"""Samples by which the cells may report later than the drives."""


def peak_forces(samples: Samples, robot: Robot, unloaded: float) -> tuple[float, float]:
    """Return the peaks [N] of the anchors and of the actuators, or NaN where there is no sample.

    A cell with no load reads up to `unloaded` [N].
    """
    spike, actuator = (
        float(np.abs(samples[name][1]).max()) if name in samples else math.nan
        for name in ("spike", "actuator")
    )
    if math.isfinite(spike + actuator) and not robot.clamps:  # which take up a load gradually
        spike = max(spike, _hardest_landing(samples, unloaded))
    return spike, actuator


def _hardest_landing(samples: Samples, unloaded: float) -> float:
    """Return the most that a spike bore in the sample in which it landed.

    A cell gives that sample's mean, though the spike bore its whole load for only the last part.
    That load is the next sample's, plus what the drives pulled more. Masses and springs cancel.
    """
    (times, cells), (force_times, forces) = samples["spike"], samples["actuator"]
    loaded = cells > unloaded
    holds = loaded[:-1] & loaded[1:]
    lands = holds & ~np.vstack([loaded[:1], loaded[:-2]])
    if not (holds & ~lands).any():
        return 0.0
    pulls = np.diff(np.pad(forces, ((0, 0), (1, 1))), axis=1)
    midways, period = 0.5 * (force_times[:-1] + force_times[1:]), np.median(np.diff(times))

    def from_next_sample(shift: int) -> Floats:
        nearest = pulls[np.searchsorted(midways, times - shift * period)]
        return cells[1:] - np.diff(nearest, axis=0)

    def misfit(loads: Floats) -> float:
        return float(np.abs(loads - cells[:-1])[holds & ~lands].mean())

    return float(min(map(from_next_sample, _SHIFTS), key=misfit)[lands].max(initial=0.0))
