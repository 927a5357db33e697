"""Where to grip and where to let go, and a lower bound on the peak of any lift between them."""

import itertools
from typing import NamedTuple

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.planning.constraints.statics import (
    Constraints,
    joint_angles,
    ratio_constraints,
    wrist_constraints,
)
from lift_planner.planning.route import HOLDS, Route
from lift_planner.planning.search.postures import STARTS, Postures, PostureSearch
from lift_planner.task.task import MAX_STATIC_OVER_TRUE
from worm_common.arrays import Floats

HEIGHTS = 8
PAIRED = 5
"""So many of the best grips are tried with so many of the best ways to let go."""
DISTINCT = 0.05
"""[rad] by which two postures differ in some link, to count as two."""
SIDE_STARTS = 8
"""For each further grip that spares a link its horizontal. It only widens the choice."""


class Ends(NamedTuple):
    """Poses to start and end in, and a peak at rest that no lift from near them can beat.

    That `bound` is the peak of the joint angles `hardest`. `place` says where a lift meets them.
    `own` is the peak of the two poses themselves.
    """

    first: Floats
    last: Floats
    bound: float
    hardest: Floats
    place: str
    own: float

    @property
    def true_bound(self) -> float:
        """A bound on the true peak. Inertia may ease any posture but the two at rest."""
        return max(self.own, self.bound / MAX_STATIC_OVER_TRUE)


class _Gate(NamedTuple):
    """Something that a lift must pass, and the best posture in which to pass it."""

    peak: float
    pose: Floats
    place: str


def ranked_ends(
    route: Route,
    first: Floats | None,
    last: Floats | None,
    heights: tuple[float, float],
    breadth: int = 1,
) -> list[Ends]:
    """Return the distinct best ends, best first. A pose of None is free within the route.

    A lift must pass its ends, every height between their `heights` [m], and the horizontal for
    each link that starts beyond it. The best single posture at each bounds the peak.
    `breadth` multiplies the number of starts.
    """
    lifter, ratios = route.lifter, ratio_constraints(route.lifter)
    search = PostureSearch(route, ratios)
    levels = np.linspace(*heights, HEIGHTS + 2)[1:-1]
    sides, places = ([], []) if last is None else _horizontals(lifter, last)
    places = [f"in the best posture with the load at {z:.3g} m" for z in levels] + places
    constraints = [wrist_constraints(lifter, 1j * z, [np.pi / 2]) for z in levels] + sides
    free = [
        gate for gate, pose in ((route.grip, first), (route.place, last)) if gate and pose is None
    ]
    starts = [breadth * max(lifter.count - 1, 4)] * len(constraints) + [breadth * STARTS] * len(
        free
    )
    found = search.through([*(constraint.both_ways() for constraint in constraints), *free], starts)
    lasts, firsts = (
        found.pop() if pose is None else Postures(pose[None], ratios.at(pose[None]).max(axis=1))
        for pose in (last, first)
    )
    # A gate where the search found nothing proves nothing.
    gates = [
        _Gate(np.nan_to_num(best.values[0], posinf=0.0), best.poses[0], place)
        for best, place in zip(found, places, strict=True)
    ]
    common = max(gates[:HEIGHTS], key=_peak)
    costly = [
        (side, gate)
        for side, gate in zip(sides, gates[HEIGHTS:], strict=True)
        if gate.peak > max(common.peak, firsts.values[0], lasts.values[0])
    ]
    grips = [firsts]
    if route.grip is not None and costly:  # a worse grip may spare a link its horizontal
        grips += search.through(
            [route.grip & side for side, _ in costly], [SIDE_STARTS] * len(costly)
        )
    ends = []
    for pair in _pairs(route, search, distinct(grips), distinct([lasts])):
        names = ("in the best grip", "at the end" if last is not None else "to put the load down")
        own = [_Gate(ratios.at(p).max(), p, name) for p, name in zip(pair, names, strict=True)]
        crossings = [gate for side, gate in costly if side.at(pair[0])[0] > HOLDS]
        gate = max([*own, common, *crossings], key=_peak)
        hardest, resting = joint_angles(gate.pose), float(max(own, key=_peak).peak)
        ends.append(Ends(pair[0], pair[1], float(gate.peak), hardest, gate.place, resting))
    return sorted(ends, key=lambda each: each.bound)


def _pairs(
    route: Route, search: PostureSearch, firsts: list[Floats], lasts: list[Floats]
) -> list[Floats]:
    """Return arrays of a first and a last pose that have one stance, the likeliest first."""
    if route.place is None:
        pairs = [np.array([one, [*other[:-1], one[-1]]]) for one in firsts for other in lasts]
        if route.stance is not None or not route.space.blocks or not pairs:
            return pairs
        place = Constraints.of(-lasts[0][:-1], linear=np.eye(route.lifter.count)).both_ways()
    else:
        pairs = [np.array(pair) for pair in itertools.product(firsts[:PAIRED], lasts[:PAIRED])]
        pairs.sort(key=lambda pair: np.abs(pair[1] - pair[0]).sum())
        if route.stance is not None or not pairs:
            return pairs
        place = route.place
    assert route.grip is not None
    shared = distinct([search.from_one_stance(np.array(pairs), [route.grip, place])])
    for pair in shared if route.place is None else ():
        pair[1, :-1] = lasts[0][:-1]
    return shared


def distinct(found: list[Postures]) -> list[Floats]:
    kept: list[Floats] = []
    candidates = [pair for postures in found for pair in zip(*postures, strict=True)]
    for pose, value in sorted(candidates, key=lambda pair: pair[1]):
        if np.isfinite(value) and all(np.abs(pose - other).max() > DISTINCT for other in kept):
            kept.append(pose)
    return kept


def _peak(gate: _Gate) -> float:
    return gate.peak


def _horizontals(lifter: Lifter, last: Floats) -> tuple[list[Constraints], list[str]]:
    """Return a constraint and a name for each way that a link can lie level.

    The constraint holds on the side of the pose `last`.
    """
    constraints, places = [], []
    for link, (low, high) in enumerate(np.cumsum([lifter.lower, lifter.upper], 1).T):
        for half_turns in range(int(low // np.pi) + 1, int(np.ceil(high / np.pi))):
            level = np.pi * half_turns
            if side := np.sign(level - last[link]):
                constraints.append(
                    Constraints.of(-side * level, linear=side * np.eye(lifter.count)[[link]])
                )
                joint = lifter.body.joints[link]
                places.append(f"in the best posture with the link after {joint} level")
    return constraints, places
