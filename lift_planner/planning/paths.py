"""The path of least peak at rest: a spline from a grip to an end posture, with no time yet."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from lift_planner.planning.ends import Ends
from lift_planner.planning.route import Path, Route
from lift_planner.planning.rows import pose_of, ratio_rows
from lift_planner.planning.spline import Spline, evenly
from worm_common.arrays import Floats

POINTS, SAMPLES = 11, 4
CLOSE_ENOUGH = 1.004
"""The search ends when the peak is within this factor of the lower bound."""
TRIES_PER_LINK = 6
TRIES_AMONG_OBSTACLES, PATIENCE, GOOD_ENOUGH = 6, 3, 1.05
"""Obstacles make tries dear and the bound loose, so with a valid path so many will do."""
ROUGH_EXCESS = 1.2
"""A rough path that overloads a joint by more than this is past refining."""
EFFORT = 400
"""A try costs as pairs times links. With a valid path, tries go on only up to this much."""
MENDS = 3
AMONG_OBSTACLES = {"smoothing": (1e-8, 3), "iterations": 40}
"""With no price on jerk, a path leaps through an obstacle between two samples."""


def least_peak(route: Route, candidates: list[Ends]) -> Path:
    """Return the best path between any of the `candidates`. It may not be valid."""
    if not len(route.gaps):
        return _in_the_open(route, candidates)
    bounds = [ends.bound for ends in candidates]
    return among_obstacles(route, candidates, bounds, lambda path: _finer(route, path))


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
            known = best and best.valid and abs(path.peak - best.peak) < 1e-4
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
    route: Route, candidates: list[Ends], bounds: list[float], refine: Callable[[Path], Path]
) -> Path:
    """Return the best that `refine` makes of rough ways, between ends whose peaks have `bounds`."""
    from lift_planner.planning.roadmap import rough_way

    random, best = np.random.default_rng(0), None
    patience = int(np.clip(EFFORT // (len(route.gaps) * route.lifter.count), 1, PATIENCE))
    traps: list[Floats] = []
    queue = sorted(range(len(candidates)), key=bounds.__getitem__)
    for tries in range(TRIES_AMONG_OBSTACLES):
        if best and best.valid and best.peak < route.limits.max_strain:
            queue = [index for index in queue if GOOD_ENOUGH * bounds[index] < best.peak]
            if not queue or tries >= patience:
                break
        if not queue:
            break
        index = queue.pop(0)
        path = _rough(route, rough_way(route, candidates[index], random, traps))
        if _promises(path, best) and path.peak < ROUGH_EXCESS * route.limits.max_strain:
            path = min(refine(path), path, key=lambda each: each.breach * (not each.valid))
        best = min(path, best or path, key=_rank)
        if not path.valid:  # another guess may pass on the right side
            queue.insert(1, index)
            traps += list(path.spline.sample(path.control, path.faults)[0])
    assert best is not None
    return best


def _promises(path: Path, best: Path | None) -> bool:
    return path.breach < 0.03 and not (best and best.valid and path.peak >= 1.1 * best.peak)


def _meets(path: Path, bound: float, factor: float = CLOSE_ENOUGH) -> bool:
    return path.valid and path.peak <= factor * bound + 2e-4 and not bound < 1.0 < path.peak


def _rank(path: Path) -> tuple[float, float]:
    return 0.0 if path.valid else path.breach, path.peak


def _rough(route: Route, corners: Floats) -> Path:
    spline = Spline(POINTS, route.degree)
    return _solve(
        route, spline, evenly(corners, POINTS), spline.grid(SAMPLES), 2e-3, 3e-3, roughly=True
    )


def _finer(route: Route, path: Path) -> Path:
    """Solve with twice the points, and again with a sample wherever a rule fails between two."""
    spline = Spline(2 * POINTS, route.degree)
    control, times = evenly(path.poses(8), spline.points), spline.grid(SAMPLES + 1)
    for _ in range(MENDS):
        path = _solve(route, spline, control, times, 1e-3, 3e-4)
        if path.valid or path.breach > 0.02 or not len(path.faults):
            break
        control, times = path.control, np.union1d(times, path.faults)
    return path


def _solve(
    route: Route,
    spline: Spline,
    guess: Floats,
    times: Floats,
    pad: float,
    barrier: float,
    **options: Any,
) -> Path:
    ratios = ratio_rows(route.lifter)
    highest = ratios.at(guess).max() + 0.5
    options |= {"barrier": (barrier, 1e-6)} | (AMONG_OBSTACLES if len(route.gaps) else {})
    return route.solve(spline, guess, highest, times, ratios.minimised(), pad, **options)[0]
