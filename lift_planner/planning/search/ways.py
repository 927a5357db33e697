"""A first guess at a motion among obstacles: about the easiest way that a flood finds."""

from dataclasses import replace

import numpy as np

from lift_planner.planning.constraints.statics import Constraints
from lift_planner.planning.reasons import require_reserve
from lift_planner.planning.route import Route
from lift_planner.planning.search.ends import Ends, distinct
from lift_planner.planning.search.flood import FIRST, LAST, Flood
from lift_planner.planning.search.postures import STARTS, Postures, PostureSearch
from lift_planner.planning.search.wall import open_doors
from worm_common.arrays import Floats

RISE, LEAST_RISE = 0.08, 0.03
"""The ceiling on strain rises by this share each round, so the first way is an easy one."""
ROUNDS_AT_BEST_STANCE, NOT_QUITE = 4, 0.1
"""A free stance then moves back as far as its ends allow, but for this share of the way."""
WALLS, ROUNDS_A_WALL, SHORT_SEARCH = 16, 2, 7


def easier_way(route: Route, ends: Ends, most: float, random: np.random.Generator) -> Floats | None:
    """Return poses between these `ends`, if a short search finds a way under `most` strain."""
    flood = Flood(replace(route, stance=float(ends.first[-1])), random)
    flood.add(ends.first[None], FIRST)
    flood.add(ends.last[None], LAST)
    ceiling = max(most, (1.0 + RISE / 2.0) * route.strains.at(flood.poses).max())
    ways = (flood.spread(min(ceiling, 1.0)) for _ in range(SHORT_SEARCH))
    return next((way for way in ways if way is not None), None)


def find_way(route: Route, candidates: list[Ends], random: np.random.Generator) -> Floats | None:
    """Return poses from end to end, or None. Raise `ImpossibleError` if a wall parts the ends."""
    best = candidates[0]
    roots = _first_roots(route, candidates)
    tide = _Tide(route, roots, best.bound / route.limits.max_strain, random)
    stances = -np.inf, np.inf
    if route.stance is None:
        if (way := tide.rise(ROUNDS_AT_BEST_STANCE)) is not None:
            return way
        if np.isfinite(farthest := (stances := _stances(route, roots))[0]):
            stance = farthest + NOT_QUITE * (roots[FIRST][0, -1] - farthest)
            roots = [each.within(1.0).poses for each in _ends_at(route, best, stance)]
            if all(map(len, roots)):
                tide = _Tide(route, roots, tide.ceiling, random)
    while tide.ceiling < 1.0:
        if (way := tide.rise(1)) is not None:
            return way
    for _ in range(WALLS):
        if (way := tide.rise(ROUNDS_A_WALL)) is not None:
            return way
        open_doors(route, tide.flood, stances)
    return None


class _Tide:
    """A flood under a rising ceiling. It takes in each of its ends once the ceiling is over it."""

    def __init__(
        self, route: Route, roots: list[Floats], ceiling: float, random: np.random.Generator
    ) -> None:
        self.flood = Flood(replace(route, stance=float(roots[FIRST][0, -1])), random)
        self._strains = [route.strains.at(poses).max(axis=1) for poses in roots]
        self._roots, self.ceiling = roots, max(ceiling, *map(np.min, self._strains))

    def rise(self, rounds: int) -> Floats | None:
        for _ in range(rounds):
            higher = self.ceiling + max(RISE * self.ceiling, LEAST_RISE)
            self.ceiling = max(min(higher, 1.0), self.ceiling)
            for camp, strains in enumerate(self._strains):
                self.flood.add(self._roots[camp][strains <= self.ceiling], camp)
                strains[strains <= self.ceiling] = np.inf
            if (way := self.flood.spread(self.ceiling)) is not None:
                return way
        return None


def _first_roots(route: Route, candidates: list[Ends]) -> list[Floats]:
    """Return first and last poses at one stance. The easiest may leave too little in reserve."""
    best = candidates[0]
    pairs = np.array([each[:2] for each in candidates if each.first[-1] == best.first[-1]])
    ends = [Postures(poses, route.strains.at(poses).max(axis=1)) for poses in pairs.swapaxes(0, 1)]
    if max(each.values.min() for each in ends) > 1.0:
        places = "in the best grip", "to put the load down"
        for found, known, place in zip(
            _ends_at(route, best, route.stance), ends, places, strict=True
        ):
            least = min(found, known, key=_least)
            require_reserve(route, least.poses[least.values.argmin()], place)
        again = _ends_at(route, best, best.first[-1])
        ends = [min(pair, key=_least) for pair in zip(ends, again, strict=True)]
    return [np.array(distinct([each])) for each in ends]


def _least(postures: Postures) -> float:
    return float(postures.values.min())


def _ends_at(route: Route, fixed: Ends, stance: float | None) -> list[Postures]:
    """Return first and last poses within the limits, or else nearest. A stance of None is free."""
    search, found = PostureSearch(replace(route, stance=stance), route.strains.sufficing()), []
    for camp, gate in (FIRST, route.grip), (LAST, route.place):
        pose = (fixed.first, fixed.last)[camp][None].copy()
        pose[:, -1] = pose[:, -1] if stance is None else stance
        if gate is None:
            found.append(Postures(pose, route.strains.at(pose).max(axis=1)))
        else:
            found += search.through([gate], [STARTS // 2], [pose])
    return found


def _stances(route: Route, roots: list[Floats]) -> tuple[float, float]:
    """Return the least and the greatest stance for both ends. What no search finds is infinite."""
    hints = [poses for poses, gate in zip(roots, (route.grip, route.place), strict=True) if gate]
    gates = [gate for gate in (route.grip, route.place) if gate is not None]
    limits = []
    for way in 1.0, -1.0:
        cost = Constraints.of(0.0, np.zeros((1, route.lifter.count)), stance=way)
        search = PostureSearch(route, cost, strongest=1.0)
        found = search.through(gates, [STARTS // 2] * len(gates), hints)
        # A search that does not even reach the stance that is known has failed.
        least = [each.values[0] for each in found if each.values[0] <= way * roots[FIRST][0, -1]]
        limits.append(way * float(max(least, default=-np.inf)))
    return limits[0], limits[1]
