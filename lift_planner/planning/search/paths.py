"""The path of least peak at rest: a spline from a grip to an end posture, with no time yet."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lift_planner.errors import GaveUpError, ImpossibleError
from lift_planner.planning.constraints.statics import pose_of, ratio_constraints
from lift_planner.planning.route import Path, Route
from lift_planner.planning.search.ends import Ends
from lift_planner.solver.spline import Spline, evenly
from worm_common.arrays import Floats

POINTS, NARROW_POINTS, SAMPLES = 11, 26, 4
CLOSE_ENOUGH = 1.004
"""The search ends when the peak is within this factor of the lower bound."""
TRIES_PER_LINK = 6
WAYS, GOOD_ENOUGH = 2, 1.05
"""So many ways round obstacles are tried for a sound path. This near to its bound, it will do."""
OTHER_ENDS, EASIER = 2, 0.95
"""So many ends are searched for a way whose strain is under this share of the best path's."""
TIME_TO_SEARCH, TIME_TO_REFINE = 0.9, 1.1
"""[s] of effort after which no easier way is sought, and none that is found is refined."""
NEARLY_CLEAR = 0.01
"""The breach up to which a rough path is worth refining."""
PROMISING_BREACH, PROMISING_PEAK = 0.03, 1.1
"""In the open, a rough path is solved again if it is under the first, and under the second times
the best peak so far."""
MENDS, MENDABLE_BREACH = 3, 0.02
"""So often a path with no deeper breach than this is solved again, with samples at its faults."""
MAX_SLOWER = 1.04
"""An easier way may take this many times as long."""
AMONG_OBSTACLES: dict[str, Any] = {"smoothing": (1e-8, 3), "iterations": 40}
"""With no price on jerk, a path leaps through an obstacle between two samples."""
FINER = {"smoothing": (1e-7, 3)}
"""More points can leap more nimbly."""
Refine = Callable[[Path, bool], Path]
"""Makes a finished path of a rough one. Only if told to persist does it try more than once."""
SAME_PEAK = 1e-4
"""Two solves whose peaks are this near have found one optimum."""
ROUGH_PAD, FINE_PAD = 2e-3, 1e-3
"""The rules are tightened by this for what happens between samples."""
ROUGH_BARRIER, FINE_BARRIER = (3e-3, 1e-6), (3e-4, 1e-6)
"""First and last. A finer solve begins near its optimum, from which a high one would push it."""
HEADROOM = 0.5
"""A solve's peak begins this far over its guess's, so that the first steps are free."""


def least_peak(route: Route, candidates: list[Ends]) -> Path:
    """Return the best path between any of the `candidates`. It may not be valid."""
    if not len(route.gaps):
        return _in_the_open(route, candidates)

    def refine(path: Path, persist: bool) -> Path:
        return min(_finer(route, path), path, key=_rank)

    return among_obstacles(route, candidates, [ends.bound for ends in candidates], refine)


def _in_the_open(route: Route, candidates: list[Ends]) -> Path:
    """Try each pair of ends that could still beat the best path: straight, and then by detours."""
    random, lifter = np.random.default_rng(0), route.lifter
    best, tries, max_tries = None, 0, TRIES_PER_LINK * max(lifter.count - 3, 2)
    for detour in range(max_tries):
        for ends in candidates[: 2 if detour else max_tries // 2]:
            if tries >= max_tries or (best and _meets(best, ends.bound)):
                break
            drawn = random.uniform(lifter.lower, lifter.upper, (2, lifter.count))
            first, via = pose_of(drawn, ends.first[-1])
            # A rough guess drags a free grip into another valley, so most tries hold it still.
            roaming = detour % 2 == 1 and route.grip is not None
            corners = [first if roaming else ends.first, *([via] if detour else []), ends.last]
            rough = route if roaming else replace(route, grip=None, place=None)
            path = _rough(rough, np.array(corners))
            known = best and best.valid and abs(path.peak - best.peak) < SAME_PEAK
            wanting = ends.bound < 1.0 < path.peak or not _meets(path, ends.bound)
            found = (
                [path, _finer(route, path)]
                if _promises(path, best) and wanting and not known
                else [path]
            )
            best, tries = min([*found, best or path], key=_rank), tries + 1
    assert best is not None
    return best


def among_obstacles(
    route: Route, candidates: list[Ends], bounds: list[float], refine: Refine
) -> Path:
    """Return the best that `refine` makes of ways between ends whose peaks have these `bounds`."""
    from lift_planner.planning.search.ways import easier_way, find_way  # scipy's graphs load slowly

    random, best, order = np.random.default_rng(0), None, np.argsort(bounds, kind="stable")
    for _ in range(WAYS):
        try:
            way = find_way(route, [candidates[index] for index in order], random)
        except ImpossibleError:
            if best is None or not best.valid:
                raise
            break  # the path in hand shows that this wall has a door
        if way is None:
            break
        best = min(path := _refined(route, way, refine), best or path, key=_rank)
        if _sound(route, best):
            break
    if best is None:
        raise GaveUpError(
            "it found neither a way round the body and the scene, nor what bars every way. "
            "Make room, lighten the load, or use a smaller box.",
            "collision",
        )
    if route.stance is None and route.space.blocks:  # its search has tried two stances already
        return best
    for index in order[:OTHER_ENDS][::-1]:
        wanting = _sound(route, best) and best.peak > GOOD_ENOUGH * bounds[index]
        if wanting and route.effort.seconds < TIME_TO_SEARCH:
            most = EASIER * float(route.strains.at(best.poses(4)).max())
            way = easier_way(route, candidates[index], most, random)
            if way is not None and route.effort.seconds < TIME_TO_REFINE:
                path = _refined(route, way, refine, persist=False)
                return (
                    min(path, best, key=_rank)
                    if path.duration <= MAX_SLOWER * best.duration
                    else best
                )
    return best


def _refined(route: Route, way: Floats, refine: Refine, persist: bool = True) -> Path:
    """A rough solve slides a way furthest, but with its few points it can lose a narrow one."""
    slid = _rough(route, way)
    found = [refine(slid, persist)] if slid.breach < NEARLY_CLEAR and slid.peak < 1.0 else []
    if not (found and (_sound(route, found[0]) or not persist)):
        spline = Spline(NARROW_POINTS, route.degree)
        found.append(refine(route.judge(spline, evenly(way, spline.points)), persist))
    return min(found, key=_rank)


def _sound(route: Route, path: Path) -> bool:
    return path.valid and not (path.dawdles or path.hazard) and path.peak < route.limits.max_strain


def _promises(path: Path, best: Path | None) -> bool:
    return path.breach < PROMISING_BREACH and not (
        best and best.valid and path.peak >= PROMISING_PEAK * best.peak
    )


def _meets(path: Path, bound: float, factor: float = CLOSE_ENOUGH) -> bool:
    return (
        path.valid and path.peak <= factor * bound + 2.0 * SAME_PEAK and not bound < 1.0 < path.peak
    )


def _rank(path: Path) -> tuple[float, bool, bool, bool, float]:
    return (
        0.0 if path.valid else path.breach,
        bool(path.mishap),
        path.dawdles,
        bool(path.hazard),
        path.peak,
    )


def _rough(route: Route, corners: Floats) -> Path:
    spline = Spline(POINTS, route.degree)
    return _solve(
        route,
        spline,
        evenly(corners, POINTS),
        spline.grid(SAMPLES),
        ROUGH_PAD,
        ROUGH_BARRIER,
        roughly=True,
    )


def _finer(route: Route, path: Path) -> Path:
    """Solve with twice the points, and again with a sample wherever a rule fails between two."""
    spline = Spline(2 * POINTS, route.degree)
    control, times = evenly(path.poses(), spline.points), spline.grid(SAMPLES + 1)
    for _ in range(MENDS):
        path = _solve(
            route,
            spline,
            control,
            times,
            FINE_PAD,
            FINE_BARRIER,
            **(FINER if len(route.gaps) else {}),
        )
        if path.valid or path.breach > MENDABLE_BREACH or not len(path.faults):
            break
        control, times = path.control, np.union1d(times, path.faults)
    return path


def _solve(
    route: Route,
    spline: Spline,
    guess: Floats,
    times: Floats,
    pad: float,
    barrier: tuple[float, float],
    **options: Any,
) -> Path:
    ratios = ratio_constraints(route.lifter)
    highest = ratios.at(guess).max() + HEADROOM
    options = (AMONG_OBSTACLES if len(route.gaps) else {}) | options | {"barrier": barrier}
    return route.solve(spline, guess, highest, times, ratios.minimised(), pad, **options)[0]
