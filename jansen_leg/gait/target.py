"""The ankle path that a linkage is fitted to, and what makes one usable."""

import dataclasses
from typing import Any

import numpy as np

from jansen_leg.gait.human import HumanLeg
from jansen_leg.plane import Points, as_pairs, extent
from worm_common.errors import InputError

MIN_POINTS, MAX_POINTS = 8, 200_000
SIZES = (0.02, 3.0)
"""[m] across, from a toy's stride to a sprinter's. A path outside this is in other units."""
_THINNEST = 0.002


@dataclasses.dataclass(frozen=True, eq=False)
class Gait:
    """One stride of the ankle [m] about the hip, at even times, as x + iy or (x, y) rows."""

    path: Points
    leg: HumanLeg | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", check_target(self.path))


def check_target(points: Any) -> Points:
    """Return a path without its repeated closing point, or raise why it cannot be a stride."""
    path = np.asarray(points)
    if path.ndim == 2 and path.shape[1] == 2:
        path = path @ [1, 1j]
    if path.ndim != 1:
        raise InputError(f"a path is rows of (x, y), but this has the shape {path.shape}.")
    path = path.astype(np.complex128)
    if not np.isfinite(path).all():
        raise InputError(f"point {np.argmin(np.isfinite(path)) + 1} has a missing value.")
    if len(path) > 1 and abs(path[-1] - path[0]) <= 1e-9 * extent(path):
        path = path[:-1]
    if not MIN_POINTS <= len(path) <= MAX_POINTS:
        amount = "too few" if len(path) < MIN_POINTS else "too many"
        raise InputError(f"{amount} points: {len(path)}. A path has {MIN_POINTS} to {MAX_POINTS}.")
    across, along = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(as_pairs(path).T))))
    if across <= _THINNEST * along:
        raise InputError("the points lie on a straight line, but an ankle path is a loop.")
    size = extent(path)
    if not SIZES[0] <= size <= SIZES[1]:
        raise InputError(
            f"the path is {size:.3g} m across, not {SIZES[0]:g} to {SIZES[1]:g} m. Check its units."
        )
    gap = abs(path[-1] - path[0])
    if gap > max(0.15 * size, 3.0 * np.abs(np.diff(path)).max()):
        raise InputError(f"less than one stride: the path ends {gap:.3g} m from where it starts.")
    return path
