"""A route as evenly spaced points, and where on it the head is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.storage import clip, scalars, vector

Points = Sequence[Sequence[float]]

TOLERANCE, GOAL_TOLERANCE = 0.5, 1.0
"""Rest lengths within which the head is to stay of its route, and to end of its goal."""
_POINTS_PER_LINK = 8
_SEARCH = 2 * _POINTS_PER_LINK
"""Points ahead among which the nearest is sought: enough to cut a corner, and not a loop."""
_ROUNDING = 1.5
"""Rest lengths over which a corner is rounded."""
_SWING = 3.0
"""Rest lengths over which the steering may catch up with a change of curvature."""
_STRAIGHT = math.radians(2.0)
"""A body that lies across less of a turn than this is between two bends."""


@dataclass
class RouteState:
    spacing: float = 0.0
    length: float = math.inf
    curvature: float = 0.0  # [1/m] to keep, to the left, where there are no points
    progress: float = 0.0  # [m] along it
    offset: float = 0.0  # [m] to the left of it


class Route(NamedTuple):
    """With no points it is an endless arc."""

    state: RouteState
    east: Floats
    north: Floats
    headings: Floats
    curvatures: Floats  # [1/m], the sharpest within a body's length either way
    curvature_changes: Floats  # [1/m^2], the quickest there
    sweeps: Floats  # [rad] of the whole bend that each point is in


def no_route() -> Route:
    return Route(scalars(RouteState()), *(vector(()) for _ in range(6)))  # type: ignore[call-arg]


def distances_along(points: Points) -> Floats:
    steps = np.diff(np.asarray(points, dtype=float), axis=0)
    return np.concatenate([[0.0], np.cumsum(np.hypot(*steps.T))])


def new_route(points: Points | None, rest_length: float, segments: int, rounded: bool) -> Route:
    """`points` are [east, north] in metres. A route to steer by has its corners `rounded`."""
    if points is None:
        return no_route()
    from scipy.ndimage import maximum_filter1d

    along = distances_along(points)
    steps = max(math.ceil(_POINTS_PER_LINK * along[-1] / rest_length), 2)
    places, spacing = np.linspace(0.0, along[-1], steps + 1, retstep=True)
    east, north = (np.interp(places, along, values) for values in np.transpose(points))
    if rounded:
        east, north = _rounded(east), _rounded(north)
    headings = np.unwrap(np.arctan2(np.gradient(north), np.gradient(east)))
    curvatures, swing = np.gradient(headings, spacing), round(_SWING * _POINTS_PER_LINK)
    earlier = np.concatenate([np.zeros(swing), curvatures])[: len(curvatures)]
    changes = (curvatures - earlier) / (_SWING * rest_length)
    near = 2 * segments * _POINTS_PER_LINK + 1
    worst = (vector(maximum_filter1d(np.abs(values), near)) for values in (curvatures, changes))
    sweeps = vector(_sweeps(headings, segments * _POINTS_PER_LINK // 2))
    state = scalars(RouteState(float(spacing), float(along[-1])))
    return Route(state, vector(east), vector(north), vector(headings), *worst, sweeps)  # type: ignore[call-arg]


def _sweeps(headings: Floats, half_body: int) -> Floats:
    """Bends are told apart as the body feels them, so that a polygon's sides do not part them."""
    padded = np.pad(headings, half_body, "edge")
    turns = padded[2 * half_body :] - padded[: -2 * half_body]
    sides = np.sign(turns) * (np.abs(turns) > _STRAIGHT)
    edges = np.concatenate([[0], np.flatnonzero(np.diff(sides)) + 1, [len(sides)]])
    return np.repeat(np.abs(headings[edges[1:] - 1] - headings[edges[:-1]]), np.diff(edges))


def _rounded(values: Floats) -> Floats:
    """An average alone would shrink every arc, so what a second one takes is put back."""
    once = _averaged(values)
    return 2.0 * once - _averaged(once)


def _averaged(values: Floats) -> Floats:
    """Return a moving average that keeps both ends in place."""
    half = round(0.5 * _ROUNDING * _POINTS_PER_LINK)
    padded = np.pad(values, half, "reflect", reflect_type="odd")
    return np.convolve(padded, np.full(2 * half + 1, 1.0 / (2 * half + 1)), "valid")


@kernel
def point_at(route: Route, distance: float) -> int:
    return int(clip(distance / route.state.spacing + 0.5, 0.0, len(route.east) - 1.0))


@kernel
def locate(route: Route, east: float, north: float) -> None:
    """Update `progress` and `offset`. Past either end the route goes straight on."""
    state = route.state
    first = max(point_at(route, state.progress) - 1, 0)
    nearest, least = first, math.inf
    for k in range(first, min(first + _SEARCH, len(route.east))):
        square = (route.east[k] - east) ** 2 + (route.north[k] - north) ** 2
        if square < least:
            nearest, least = k, square
    east, north = east - route.east[nearest], north - route.north[nearest]
    cosine, sine = math.cos(route.headings[nearest]), math.sin(route.headings[nearest])
    along, state.offset = east * cosine + north * sine, north * cosine - east * sine
    if 0 < nearest < len(route.east) - 1 and abs(along) > state.spacing:  # off a corner
        along, state.offset = 0.0, math.copysign(math.sqrt(least), state.offset)
    state.progress = nearest * state.spacing + along


@kernel
def heading_at(route: Route, distance: float) -> float:
    place = clip(distance / route.state.spacing, 0.0, len(route.east) - 1.0)
    k = min(int(place), len(route.east) - 2)
    return route.headings[k] + (place - k) * (route.headings[k + 1] - route.headings[k])
