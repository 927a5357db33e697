"""Whether a body can follow a route: steer a slow copy of it along, before the real one moves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel, uncompiled
from worm_control.laws.steering import heading_for
from worm_control.model.bends import LEAST_GEARING, tightest_radius, trail, usable_steering, wrapped
from worm_control.model.body import Body
from worm_control.model.route import (
    TOLERANCE,
    Points,
    Route,
    distances_along,
    locate,
    new_route,
    point_at,
)
from worm_control.model.storage import clip, vector

_FITS, _STRAYS, _FOLDS = range(3)
_PLANNED = 0.8
"""The share of the tolerance that the route itself may use up. The rest is for noise and lag."""
_STEP = 0.125
"""In rest lengths."""


class TightBend(NamedTuple):
    point: int
    problem: str


def tight_bend(
    points: Points, body: Body, bends: Sequence[float] = (), yaw: float = 0.0
) -> TightBend | None:
    """Return the first bend that is too tight, if any.

    The head starts at the first point and faces `yaw`, with a body that has these `bends`.
    """
    size = body.rest_length, body.segments
    route, stated = new_route(points, *size, True), new_route(points, *size, False)
    headings = yaw - np.cumsum([0.0, *(bends if len(bends) else [0.0] * (body.segments - 1))])
    lengths = vector([body.rest_length] * (body.segments - 1))
    cause = _rehearse(route, stated, body, vector(headings), lengths)
    if not cause:
        return None
    # It fails some way into the bend, which is the sharpest place that the body lies on.
    first, last = (
        uncompiled(point_at)(route, route.state.progress + links * body.rest_length)
        for links in (-body.segments, 1)
    )
    turns = np.abs(uncompiled(wrapped)(np.diff([yaw, *route.headings])))  # type: ignore[arg-type]
    sharpest = first + int(np.argmax(turns[first : last + 1]))
    index = int(np.abs(distances_along(points) - sharpest * route.state.spacing).argmin())
    place = f"[{points[index][0]:.4g}, {points[index][1]:.4g}]"
    problem = "fold the body" if cause == _FOLDS else "take the head off the route"
    bend = "the bend" if sharpest else "the turn from the way that the head faces"
    least = f"A radius of {uncompiled(tightest_radius)(body):.3g} m or more fits"
    return TightBend(index, f"{bend} at {place} is too tight, and would {problem}. {least}")


@kernel
def _rehearse(route: Route, stated: Route, body: Body, headings: Floats, lengths: Floats) -> int:
    east, north, step = route.east[0], route.north[0], _STEP * body.rest_length
    for _ in range(2 * len(route.east) + 2):
        locate(route, east, north)
        locate(stated, east, north)
        if abs(stated.state.offset) > _PLANNED * TOLERANCE * body.rest_length:
            return _STRAYS
        if route.state.progress >= route.state.length:
            return _FITS
        steering = wrapped(heading_for(route, body, 0.5 * step) - headings[1])
        steering = clip(steering, -usable_steering(body), usable_steering(body))
        course = trail(headings, lengths, lengths, step, steering)
        east, north = east + step * math.cos(course), north + step * math.sin(course)
        gearing = 1.0
        for j in range(len(lengths)):
            gearing *= math.cos(headings[j] - headings[j + 1])
        if gearing < LEAST_GEARING:
            return _FOLDS
    return _STRAYS
