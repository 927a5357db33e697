"""Points and closed paths in the leg's plane, as complex numbers: x forward, y up."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worm_common.arrays import Floats

Points = NDArray[np.complex128]


def dot(first: Any, second: Any) -> Any:
    return first.real * second.real + first.imag * second.imag


def cross(first: Any, second: Any) -> Any:
    return first.real * second.imag - first.imag * second.real


def as_pairs(points: Points) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


@functools.lru_cache(maxsize=16)
def even_turn(count: int) -> Points:
    """Return `count` unit vectors evenly round the circle. The array is shared: do not edit it."""
    return np.exp(2j * np.pi * np.arange(count) / count)


def extent(path: Points) -> float:
    """Return the diagonal of the bounding box."""
    return float(np.hypot(np.ptp(path.real), np.ptp(path.imag)))


def by_time(path: Points, fractions: Floats) -> Points:
    """Return the points at `fractions` of the period of a path that is evenly spaced in time."""
    closed: Points = np.append(path, path[0])
    return np.interp(fractions % 1.0 * len(path), np.arange(len(closed), dtype=float), closed)


def by_length(path: Points, count: int) -> Points:
    """Return `count` points evenly spaced along a closed path."""
    closed = np.append(path, path[0])
    travelled = np.append(0.0, np.cumsum(np.abs(np.diff(closed))))
    return np.interp(np.arange(count) / count * travelled[-1], travelled, closed)
