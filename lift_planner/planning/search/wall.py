"""What shows that no motion joins two ends, though each of them can be held.

A *wall* is a smooth function of the posture that is negative in every first pose and positive in
every last one, so any motion must cross its zero. It is fitted between the camps of a flood, and
then searched for a *door*: a posture on it within all limits, or an end on its wrong side. A door
shows the flood where to go on. Without one there is no motion.
"""

import numpy as np

from lift_planner.planning.constraints.statics import Constraints
from lift_planner.planning.reasons import explain_wall
from lift_planner.planning.route import Route
from lift_planner.planning.search.ends import distinct
from lift_planner.planning.search.flood import FIRST, ISLAND, LAST, Flood
from lift_planner.planning.search.postures import PostureSearch, far_apart
from worm_common.arrays import Floats

DOOR_STARTS, END_STARTS, THOROUGH = 16, 4, 6
"""A wall counts as closed only if it also is with so many times the starts."""
CLEARLY = 0.5
"""The share of its margin that every posture keeps from a wall that parts them well."""
SMOOTHNESS = 0.05
"""The price of a wall's weights. It keeps the wall midway between the camps."""
NEAR_SHARE = 0.1
"""Of the flood's postures: those nearest to the wall, which are hints for its doors."""
FIT_STEPS, FIT_DAMPING = 30, 0.6
"""Whole steps of Newton's method can cycle between two sets of nearest postures."""


def open_doors(route: Route, flood: Flood, stances: tuple[float, float]) -> None:
    """Give the flood the doors in its wall, or raise `ImpossibleError` if there is none.

    A free stance may be anywhere between the two `stances`.
    """
    wall, rules = _wall(flood), route.rules()
    for limit, way in zip(stances, (-1.0, 1.0), strict=True):
        if np.isfinite(limit):
            rules &= Constraints.of(-way * limit, np.zeros((1, route.lifter.count)), stance=way)
    gates = {ISLAND: wall.both_ways()}
    for camp, constraints, side in (FIRST, route.grip, -1.0), (LAST, route.place, 1.0):
        if constraints is not None:
            gates[camp] = constraints & wall.scaled(side)
    sides = wall.at(flood.poses)[:, 0]
    near = flood.poses[np.argsort(np.abs(sides))[: int(NEAR_SHARE * len(sides)) + 1]]
    for breadth, where in (1, flood.route), (THOROUGH, route):
        starts = [breadth * (DOOR_STARTS if camp == ISLAND else END_STARTS) for camp in gates]
        search = PostureSearch(where, route.strains.sufficing(), rules, seed=len(sides) + breadth)
        found = search.through([*gates.values()], starts, [far_apart(near, starts[0])])
        doors = [distinct([each.within(1.0)]) for each in found]
        if any(doors):
            for camp, poses in zip(gates, doors, strict=True):
                flood.add(np.reshape(poses, (-1, near.shape[1])), camp)
            return
    if (sides[flood.camps == FIRST] < 0.0).all() and (sides[flood.camps == LAST] > 0.0).all():
        explain_wall(route, found[0])


def _wall(flood: Flood) -> Constraints:
    """Return the wall that parts the camps most widely. Each island goes wholly to one side."""
    tilts, groups = flood.poses[:, :-1], flood.groups
    features = np.column_stack([np.cos(tilts), np.sin(tilts), tilts, np.ones(len(tilts))])
    sides, settled = np.where(flood.camps == FIRST, -1.0, 1.0), flood.camps != ISLAND
    weights = _widest(features[settled], sides[settled])
    if not settled.all():
        leaning = np.bincount(groups, np.einsum("pi,i->p", features, weights))
        # Islands are often pieces of one, so they first go together, to the side that most are on.
        most = np.sign(leaning[groups][~settled].sum())
        for side in most, -most, np.sign(leaning[groups]):
            sides = np.where(settled, sides, side)
            weights = _widest(features, sides)
            if (sides * np.einsum("pi,i->p", features, weights) > CLEARLY).all():
                break
    weights /= np.linalg.norm(weights[:-1])
    cos, sin, linear = weights[:-1].reshape(3, 1, -1)
    return Constraints.of(weights[-1], cos - 1j * sin, linear)


def _widest(features: Floats, sides: Floats) -> Floats:
    """Return a support vector machine's weights, by Newton's method on the squared hinge."""
    weights, price = np.zeros(features.shape[1]), SMOOTHNESS * np.eye(features.shape[1])
    for _ in range(FIT_STEPS):
        near = sides * np.einsum("pi,i->p", features, weights) < 1.0
        rows = features[near]
        weights += FIT_DAMPING * (
            np.linalg.solve(rows.T @ rows + price, sides[near] @ rows) - weights
        )
    return weights
