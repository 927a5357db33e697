"""Terms of the cost with their slopes, and the probe by which most are measured."""

import numpy as np

from jansen_leg.linkage.kinematics import Geometries
from jansen_leg.linkage.statics import virtual_work
from jansen_leg.plane import Points, dot
from worm_common.arrays import Floats, Ints

Terms = tuple[Floats, Floats]
"""Values[candidate, term] and their slopes[candidate, variable, term]."""


def joined(terms: list[Terms], width: int) -> Terms:
    """Put terms side by side. Slopes with under `width` rows do not depend on the rest."""
    values = np.hstack([value for value, _ in terms])
    slopes, first = np.zeros((len(values), width, values.shape[1])), 0
    for _, part in terms:
        slopes[:, : part.shape[1], first : first + part.shape[2]] = part
        first += part.shape[2]
    return values, slopes


def probe(
    geometries: Geometries,
    turns: Points,
    joints: Ints | int,
    directions: Points,
    origins: Points | complex = 0j,
) -> Terms:
    """Return how far joints are from `origins` along `directions`, whose lengths are weights."""
    shape = len(geometries), turns.shape[-1]
    positions, slopes = virtual_work(
        geometries, *(_filled(part, shape) for part in (turns, joints, directions))
    )
    return dot(positions - origins, directions), slopes


def _filled(values: np.ndarray | int, shape: tuple[int, int]) -> np.ndarray:
    return np.ascontiguousarray(values) if np.shape(values) == shape else np.full(shape, values)
