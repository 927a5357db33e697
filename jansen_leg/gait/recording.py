"""A leg's motion in three dimensions, as every kind of gait file gives it."""

from typing import NamedTuple

import numpy as np

from jansen_leg.gait.human import HumanLeg
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.table import MAX_FRAMES

USUAL_STEP = 0.01
"""[s] between the frames of a file that has no clock."""
_LONGEST_BRIDGED_GAP = 0.1
"""[s]. A spline across it stays within a few mm of a walking ankle."""


class Recording(NamedTuple):
    """Tracks are [frame, axis] in m, evenly spaced in time. The last axis is up. NaN is a gap.

    `ankle` and `knee` are from the hip, and `hip` is in the lab. If `pelvis_width` is given,
    that "hip" is the front of the pelvis. `one_cycle` says that the last frame is the first again.
    """

    source: str
    ankle: Floats
    knee: Floats | None = None
    hip: Floats | None = None
    pelvis_width: float = 0.0
    leg: HumanLeg | None = None
    one_cycle: bool = False


def even_times(times: Floats) -> Floats:
    """Return evenly spaced times that cover a rising clock: one for each row, if that will do."""
    even = np.linspace(times[0], times[-1], len(times))
    if np.abs(times - even).max() < 0.5 * (even[1] - even[0]):
        return times
    count = np.ptp(times) / np.median(np.diff(times))
    if count > MAX_FRAMES:
        raise InputError(f"the clock spans over {MAX_FRAMES} frames, which is the limit.")
    return np.linspace(times[0], times[-1], round(count) + 1)


def resample(times: Floats, track: Floats, wanted: Floats) -> Floats:
    """Return a track at the `wanted` times [s]. Brief gaps are bridged, and others are NaN."""
    seen = np.isfinite(track).all(axis=1)
    if seen.all() and wanted is times:
        return track
    if seen.sum() < 2:
        return np.full((len(wanted), track.shape[1]), np.nan)
    from scipy.interpolate import CubicSpline

    known = times[seen]
    after = np.clip(np.searchsorted(known, wanted), 1, len(known) - 1)
    missing = known[after] - known[after - 1] - np.median(np.diff(times))
    on_a_row = np.minimum(known[after] - wanted, wanted - known[after - 1]) < 1e-9
    usable = on_a_row | (missing < 1.001 * _LONGEST_BRIDGED_GAP)
    values = CubicSpline(known, track[seen], extrapolate=False)(wanted)
    return np.where(usable[:, None], values, np.nan)
