"""A flat part's shape: every point within a radius of a convex polygon."""

import functools
from typing import NamedTuple

import numpy as np

from jansen_leg.plane import Points, cross, dot

_PER_CORNER = 9


class Outline(NamedTuple):
    """`points` are the polygon's corners in order, either way round. Two make a bar."""

    points: Points
    radius: float

    def corners(self) -> list[tuple[complex, complex, float]]:
        """Return each rounded corner, anticlockwise: its centre, its first radius and its angle."""
        points = self.points
        if cross(points, np.roll(points, -1)).sum() < 0.0:
            points = points[::-1]
        outward = -1j * np.exp(1j * np.angle(np.roll(points, -1) - points))
        return [
            (point, self.radius * before, abs(float(np.angle(after / before))))
            for point, before, after in zip(points, np.roll(outward, 1), outward, strict=True)
        ]

    def edge(self) -> Points:
        """Return the outline as a polygon, anticlockwise."""
        shares = np.linspace(0.0, 1.0, _PER_CORNER)
        return np.hstack(
            [at + arm * np.exp(1j * turn * shares) for at, arm, turn in self.corners()]
        )

    def moments(self) -> tuple[float, complex, float]:
        """Return the area, its centre, and its polar second moment about that centre."""
        return _moments(tuple(self.points), self.radius)


@functools.lru_cache(256)  # sizing asks again and again, and changes few parts in a round
def _moments(points: tuple[complex, ...], radius: float) -> tuple[float, complex, float]:
    start = Outline(np.array(points), radius).edge()
    end = np.roll(start, -1)
    areas = cross(start, end) / 2.0
    centre = complex(np.sum(areas * (start + end)) / (3.0 * areas.sum()))
    second = np.sum(areas * (dot(start, start) + dot(start, end) + dot(end, end))) / 6.0
    return float(areas.sum()), centre, float(second - areas.sum() * abs(centre) ** 2)


def distances(points: Points, polygons: Points) -> np.ndarray:
    """Return how far each point is from polygons[corner, ...], which is 0 inside them."""
    edges, offsets = np.roll(polygons, -1, axis=0) - polygons, points - polygons
    shares = np.clip(dot(offsets, edges) / (dot(edges, edges) + 1e-300), 0.0, 1.0)
    sides = cross(edges, offsets)
    inside = ((sides > 0.0).all(axis=0) | (sides < 0.0).all(axis=0)) & (len(polygons) > 2)
    return np.where(inside, 0.0, np.abs(offsets - shares * edges).min(axis=0))
