"""A few capsules that wrap a link's hulls, as seen from the side."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from lift_planner.body.parts import Shape

MOST = 2
"""Capsules on one link. Each one more fits closer, and slows every plan."""
WORTH = 0.25
"""Two stay apart only if one round both would take this much more room."""
TURNS = np.exp(1j * np.pi * np.arange(36) / 36)
PLUMPNESS = np.array([1.0, 1.05, 1.12, 1.25, 1.4])
"""A capsule a little wider than its part can be much shorter."""


class Piece(NamedTuple):
    """Points along + i across [m] on a link, that lie from `inner` to `outer` off the middle."""

    name: str
    points: np.ndarray
    inner: float
    outer: float


class _Wrap(NamedTuple):
    piece: Piece
    start: complex
    end: complex
    radius: float
    room: float


def outline(pieces: list[Piece], slack: float) -> tuple[Shape, ...]:
    """Return capsules that hold every piece. Their sides are wider by `slack` [m]."""
    wraps = dict(enumerate(map(_wrap, pieces)))
    merged: dict[tuple[int, int], _Wrap] = {}
    while len(wraps) > 1:
        pairs = list(itertools.combinations(wraps, 2))
        merged |= {p: _merge(wraps[p[0]], wraps[p[1]]) for p in pairs if p not in merged}
        # Each is judged against the larger, so that small parts join big ones first.
        growth = {p: merged[p].room - max(wraps[p[0]].room, wraps[p[1]].room) for p in pairs}
        pair = min(pairs, key=growth.__getitem__)
        apart = wraps[pair[0]].room + wraps[pair[1]].room
        if len(wraps) <= MOST and merged[pair].room > (1.0 + WORTH) * apart:
            break
        wraps[max(wraps) + 1] = merged[pair]
        del wraps[pair[0]], wraps[pair[1]]
    return tuple(
        Shape(
            piece.name,
            (round(start.real, 4), round(start.imag, 4)),
            (round(end.real, 4), round(end.imag, 4)),
            round(radius + 1e-4, 4),
            (round(max(piece.inner - slack, 0.0), 4), round(piece.outer + slack, 4)),
        )
        for piece, start, end, radius, _ in wraps.values()
    )


def _merge(one: _Wrap, other: _Wrap) -> _Wrap:
    a, b = one.piece, other.piece
    name, points = a.name if one.room >= other.room else b.name, np.append(a.points, b.points)
    return _wrap(Piece(name, points, min(a.inner, b.inner), max(a.outer, b.outer)))


def _wrap(piece: Piece) -> _Wrap:
    """Return the capsule of least area, of those in a few directions and widths."""
    points = piece.points
    if len(points) > 3:
        points = points[ConvexHull(np.c_[points.real, points.imag], qhull_options="QJ").vertices]
    seen = points / TURNS[:, None]
    middle = (seen.imag.max(axis=1) + seen.imag.min(axis=1)) / 2.0
    radius = PLUMPNESS[:, None] * np.ptp(seen.imag, axis=1) / 2.0
    cap = np.sqrt(np.maximum(radius[..., None] ** 2 - (seen.imag - middle[:, None]) ** 2, 0.0))
    low, high = (seen.real + cap).min(axis=-1), (seen.real - cap).max(axis=-1)
    low, high = np.minimum(low, (low + high) / 2.0), np.maximum(high, (low + high) / 2.0)
    area = np.pi * radius**2 + 2.0 * radius * (high - low)
    best = np.unravel_index(area.argmin(), area.shape)
    start, end = (complex((x[best] + 1j * middle[best[1]]) * TURNS[best[1]]) for x in (low, high))
    room = float(area[best]) * (piece.outer - piece.inner)
    return _Wrap(piece._replace(points=points), start, end, float(radius[best]), room)
