"""Routes that the worm can turn: to a goal, and onto a given path.

A pose is a place, as east + 1j * north, and a heading. The ways between two poses are those of
L. E. Dubins (1957): two arcs with a straight or a third arc between them.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from worm_common.compiling.decorators import uncompiled
from worm_common.errors import InfeasibleError, InputError
from worm_control.laws.rehearsal import tight_bend
from worm_control.model.bends import tightest_radius
from worm_control.model.body import Body
from worm_control.model.route import TOLERANCE, Points, distances_along, new_route
from worm_control.model.settings import LONGEST_ROUTE

_EASE = 1.2
"""The radius of a planned arc over the tightest, which would be slow and leave no room to steer."""
_ARC_STEP = math.radians(6.0)
_HAIR = 1e-6
"""[rad] short of a full turn that count as none."""
_ALONGSIDE = math.radians(60.0)
"""A head within this of a path's heading, and near it, joins the path where it is."""


class Pose(NamedTuple):
    place: complex
    heading: float


def to_goal(head: Pose, goal: Pose, body: Body, bends: Sequence[float] = ()) -> Points:
    """Return the shortest route that a body with these `bends` can follow, or raise why not."""
    _check([head.place, goal.place], body)
    for way in _ways(head, goal, _radius(body)):
        if len(way) < 2:
            raise InfeasibleError("the head is there already")
        if not tight_bend(_points(way), body, bends, head.heading):
            return _points(way)
    raise InfeasibleError("no way to that pose is wide enough for the body as it lies")


def onto_path(
    head: Pose, path: Sequence[complex], body: Body, bends: Sequence[float] = ()
) -> Points:
    """Return the path from where the head is on it, or else with a way that leads onto it."""
    if len(set(path)) < 2:
        raise InputError("give at least two different points")
    _check([head.place, *path], body)
    size, radius = body.rest_length, _radius(body)
    route = new_route(_points(path), size, body.segments, True)
    places, headings = np.array(route.east) + 1j * np.array(route.north), np.array(route.headings)
    agrees = np.cos(headings - head.heading) > math.cos(_ALONGSIDE)
    gaps = np.where(agrees, np.abs(places - head.place), math.inf)
    # Where the path passes here twice, take the first time.
    near = int(np.argmax(gaps <= gaps.min() + 0.25 * TOLERANCE * size))
    alongside = gaps[near] < radius and (near > 0 or gaps[near] < TOLERANCE * size)
    along, spacing = distances_along(_points(path)), route.state.spacing

    def rest_from(index: int) -> list[complex]:
        return [places[index], *np.array(path)[along > (index + 0.5) * spacing]]

    first = min(near, len(places) - 2) if alongside else 0
    if bend := tight_bend(_points(rest_from(first)), body, (), headings[first]):
        raise InfeasibleError(bend.problem)
    join = min(first + round(2.0 * radius / spacing), len(places) - 1) if alongside else 0
    ways = _ways(head, Pose(places[join], headings[join]), radius)
    choices = [[*way[:-1], *rest_from(join)] for way in ways]
    if gaps[near] < 0.5 * TOLERANCE * size:
        choices.insert(0, rest_from(first))
    for choice in choices:
        if len(choice) > 1 and not tight_bend(_points(choice), body, bends, head.heading):
            return _points(choice)
    raise InfeasibleError("no way onto that path is wide enough for the body as it lies")


def _ways(start: Pose, end: Pose, radius: float) -> list[list[complex]]:
    """Return the points of each way, the shortest first."""
    ways = []
    for arcs in _arcs(start, end, radius):
        way, heading = [start.place], start.heading
        for centre, side, final in arcs:
            turn = max((side * (final - heading) + _HAIR) % math.tau - _HAIR, 0.0)
            angles = heading + side * np.linspace(0.0, turn, math.ceil(turn / _ARC_STEP) + 1)
            way += (centre - 1j * side * radius * np.exp(1j * angles)).tolist()
            heading = final
        apart = np.abs(np.diff(way, prepend=math.inf)) > _HAIR * radius
        ways.append(np.array(way)[apart].tolist())
    return sorted(ways, key=lambda way: np.abs(np.diff(way)).sum())


def _arcs(start: Pose, end: Pose, radius: float) -> Iterator[list[tuple[complex, int, float]]]:
    """Yield each way as its arcs' centres, sides (1 is left) and last headings."""
    for side, last_side in (1, 1), (1, -1), (-1, 1), (-1, -1):
        first = start.place + 1j * side * radius * cmath.exp(1j * start.heading)
        last = end.place + 1j * last_side * radius * cmath.exp(1j * end.heading)
        gap, bearing = cmath.polar(last - first)
        final = last, last_side, end.heading
        if side == last_side:
            yield [(first, side, bearing if gap > _HAIR * radius else end.heading), final]
        elif gap >= 2.0 * radius:
            yield [(first, side, bearing + side * math.asin(2.0 * radius / gap)), final]
        if side == last_side and gap < 4.0 * radius:
            out = bearing + side * math.acos(0.25 * gap / radius)
            middle = first + cmath.rect(2.0 * radius, out)
            back = cmath.phase(last - middle) - 0.5 * side * math.pi
            yield [(first, side, out + 0.5 * side * math.pi), (middle, -side, back), final]


def _radius(body: Body) -> float:
    return _EASE * float(uncompiled(tightest_radius)(body))


def _points(places: Sequence[complex]) -> Points:
    return [(float(place.real), float(place.imag)) for place in places]


def _check(places: Sequence[complex], body: Body) -> None:
    if not np.isfinite(places).all():
        raise InputError("a coordinate is NaN or infinite")
    length, longest = np.abs(np.diff(places)).sum(), LONGEST_ROUTE * body.rest_length
    if length > longest:
        raise InputError(f"the way is {length:.6g} m long, and this robot's may be {longest:g} m")
