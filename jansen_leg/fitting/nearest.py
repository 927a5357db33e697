"""The nearest places on closed paths, for many points and paths at once."""

import numpy as np

from jansen_leg.linkage.loops import choose, every, kernel_dot, of_row
from jansen_leg.plane import Points
from worm_common.arrays import Floats
from worm_common.compiling.decorators import compiled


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
