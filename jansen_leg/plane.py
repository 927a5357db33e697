"""Points and closed paths in the leg's plane, as complex numbers: x forward, y up."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jansen_leg.lanes import choose, every, of_row
from worm_common.arrays import Floats
from worm_common.compile import compiled, inlined

Points = NDArray[np.complex128]


def dot(first: Any, second: Any) -> Any:
    return first.real * second.real + first.imag * second.imag


def cross(first: Any, second: Any) -> Any:
    return first.real * second.imag - first.imag * second.real


kernel_dot, kernel_cross = inlined(dot), inlined(cross)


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


@compiled
def fill_squared_sines(starts: Points, corners: Points, ends: Points, sines: Floats) -> None:
    for at in every(len(sines)):
        first, second = starts[at] - corners[at], ends[at] - corners[at]
        area = kernel_cross(first, second)
        sines[at] = area * area / (kernel_dot(first, first) * kernel_dot(second, second))


def nearest(points: Points, paths: Points) -> tuple[Floats, Points]:
    """For each row of `points`, find the nearest places on that row's closed path.

    Returns the places, as a vertex number with a fraction, and the points there.
    """
    edges = np.roll(paths, -1, axis=1) - paths
    places, squares = np.zeros(points.shape), np.full(points.shape, np.inf)
    _search_edges(points.real.copy(), points.imag.copy(), paths, edges, places, squares)
    vertices = np.minimum(places.astype(np.int64), paths.shape[1] - 1)
    flat = vertices + paths.shape[1] * np.arange(len(paths))[:, None]
    return places, paths.take(flat) + (places - vertices) * edges.take(flat)


@compiled
def _search_edges(
    x: Floats, y: Floats, paths: Points, edges: Points, places: Floats, squares: Floats
) -> None:
    for row in every(len(paths)):
        for vertex in range(paths.shape[1]):
            start, edge = of_row(paths[:, vertex], row), of_row(edges[:, vertex], row)
            inverse = 1.0 / (kernel_dot(edge, edge) + 1e-300)
            for column in every(x.shape[1]):
                dx, dy = x[row, column] - start.real, y[row, column] - start.imag
                share = (dx * edge.real + dy * edge.imag) * inverse
                share = choose(share > 0.0, share, 0.0)
                share = choose(share < 1.0, share, 1.0)
                dx, dy = dx - share * edge.real, dy - share * edge.imag
                square, least, place = dx * dx + dy * dy, squares[row, column], places[row, column]
                places[row, column] = choose(square < least, vertex + share, place)
                squares[row, column] = choose(square < least, square, least)
