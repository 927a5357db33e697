"""How far a foot path is from its target. Both are closed polylines."""

import numpy as np

from jansen_leg.fitting.nearest import nearest
from jansen_leg.plane import Points, by_length
from worm_common.arrays import Floats

SHAPE_SAMPLES = 400
_AREA_STRIPS = 4000


def rms(errors: Points | Floats) -> float:
    return float(np.sqrt(np.mean(np.abs(errors) ** 2)))


def shape_rms(foot: Points, target: Points) -> float:
    """Return the RMS distance of each path from the other. One way would miss a thin tail."""
    gaps = []
    for path, other in ((foot, target), (target, foot)):
        samples = by_length(path, SHAPE_SAMPLES)[None]
        gaps.append(samples - nearest(samples, other[None].copy())[1])
    return rms(np.concatenate(gaps))


def area_percent(foot: Points, target: Points) -> float:
    """Return the area inside just one of the paths, as a share of the target's."""
    width = np.ptp(np.append(foot.real, target.real)) / _AREA_STRIPS
    foot_cuts, target_cuts = strip_cuts(foot, width), strip_cuts(target, width)
    between = odd_area(np.concatenate((foot_cuts, target_cuts)), width)
    return 100.0 * between / odd_area(target_cuts, width)


# Taller than any path, in strip widths, so that one sort orders cuts by strip and then by height.
_STRIP_HEIGHT = 2.0**26


def strip_cuts(path: Points, width: float) -> Floats:
    """Return where a closed path cuts the vertical lines `width` apart, for `odd_area`."""
    starts = path * (1.0 / width)
    ends = np.concatenate((starts[1:], starts[:1]))
    first = np.ceil(np.minimum(starts.real, ends.real))
    counts = (np.ceil(np.maximum(starts.real, ends.real)) - first).astype(np.int64)
    edges = np.repeat(np.arange(len(path)), counts)
    lines = (first + counts - np.cumsum(counts))[edges] + np.arange(len(edges))
    start, step = starts[edges], (ends - starts)[edges]
    return lines * _STRIP_HEIGHT + start.imag + (lines - start.real) * step.imag / step.real


def odd_area(cuts: Floats, width: float) -> float:
    """Return the area that lies inside an odd number of the loops that made `cuts`."""
    ordered = np.sort(cuts)
    return float(np.sum(ordered[1::2] - ordered[::2]) * width * width)
