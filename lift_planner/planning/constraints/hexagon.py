"""The signed distance from a point to the hexagon that three half edges span about 0.

A capsule's line and a rectangle are each a centre plus shares, from -1 to 1, of one or two half
edges. So the gap between two of them is such a distance, and inside it is how deep they overlap.
Points and directions are complex, and the three edges lie along the first axis.
"""

from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats

NEXT, PREVIOUS = [1, 2, 0], [2, 0, 1]


class Nearest(NamedTuple):
    """The `distance`, the `way` in which it grows, and the nearest point along each edge."""

    distance: Floats
    way: np.ndarray
    reach: Floats


def distance(point: np.ndarray, units: np.ndarray, sizes: Floats) -> Floats:
    """Return it for half edges of these `sizes`, along the directions `units`."""
    beside, outside, *_ = _facing_sides(point, units, sizes)
    deepest = outside.max(axis=0)
    return np.where(deepest > 0.0, np.sqrt((beside**2 + outside**2).min(axis=0)), deepest)


def nearest(point: np.ndarray, units: np.ndarray, sizes: Floats) -> Nearest:
    beside, outside, along, facing, after, before = _facing_sides(point, units, sizes)
    deepest = outside.max(axis=0)
    apart = deepest > 0.0
    side = np.where(apart, beside**2 + outside**2, -outside).argmin(axis=0)
    chosen = side == np.arange(3).reshape(3, *[1] * side.ndim)
    ways = units * (apart * beside + 1j * facing * np.where(apart, outside, 1.0))
    way = np.take_along_axis(ways, side[None], axis=0)[0]
    length = np.abs(way)
    reach = chosen * along + sizes * ((chosen * after)[PREVIOUS] + (chosen * before)[NEXT])
    return Nearest(np.where(apart, length, deepest), way / length, reach)


def _facing_sides(point: np.ndarray, units: np.ndarray, sizes: Floats) -> tuple[Floats, ...]:
    """Return how the point lies beside, outside and along each of the three sides that face it.

    Then which way each faces, and at which end of the next and of the previous edge it lies.
    """
    seen, turn = units.conj() * point, units.conj() * units[NEXT]
    facing, order = np.copysign(1.0, seen.imag), np.copysign(1.0, turn.imag)
    after, before = facing * order, -facing * order[PREVIOUS]
    seen -= after * sizes[NEXT] * turn + before * sizes[PREVIOUS] * turn[PREVIOUS].conj()
    along = np.clip(seen.real, -sizes, sizes)
    return seen.real - along, facing * seen.imag, along, facing, after, before
