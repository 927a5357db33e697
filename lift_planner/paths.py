"""The path of least peak: a spline of tilts from a grip to an end posture, with no time yet."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lift_planner import spline
from lift_planner.interior import Blocks, minimise
from lift_planner.model import Lifter
from lift_planner.postures import HOLDS, Grip
from lift_planner.rows import Rows, balance_rows, floor_rows, joint_angles, range_rows, ratio_rows
from worm_common.arrays import Bools, Floats

POINTS, SAMPLES = 11, 4
DENSE = 48
"""Samples a span at which a solution is judged."""
CLOSE_ENOUGH = 1.004
"""The search ends when the peak is within this factor of the lower bound."""
TRIES_PER_LINK = 6


@dataclass(frozen=True)
class Route:
    """A motion to find. It starts within the rows `grip`, or else where its first guess does."""

    lifter: Lifter
    grip: Rows | None

    def rules(self) -> Rows:
        return balance_rows(self.lifter) & floor_rows(self.lifter)

    def padded_rules(self, points: int, samples: int, pad: float) -> Rows:
        """Return the rules at each sample, tightened by `pad` for what happens between samples.

        The ends may lie on a limit, so the pad fades as the spline nears them.
        """
        return self.rules().shifted(pad * spline.freedom(points, samples))

    def control_blocks(self, points: int, firmness: float = 1.0) -> list[Blocks]:
        """Return the rows on control points. A spline stays within its control points' ranges.

        `firmness` raises the price of missing the load, or of reaching it from out of range.
        """

        def blocks(which: range, rows: Rows) -> Blocks:
            weights = np.ones((len(which), 1, 1))
            inputs = spline.solver_inputs(
                np.array(which)[:, None], weights, points, self.lifter.count
            )
            return Blocks(*inputs, rows)

        ranges = range_rows(self.lifter)
        inner = blocks(range(1, points - 1), ranges)
        if self.grip is None:
            return [inner]
        return [inner, blocks(range(1), self.grip.scaled(firmness) & ranges.scaled(firmness**0.5))]

    def free(self, points: int) -> Bools:
        """Return which of the solver's variables may move."""
        free = np.ones((points, self.lifter.count), dtype=bool)
        free[0], free[-1] = self.grip is not None, False
        return np.append(free, True)

    def judge(self, control: Floats) -> "Path":
        """Return a spline with its peak and its worst breach of a static rule."""
        rows = (ratio_rows(self.lifter) & self.rules()).at(spline.sample(control, DENSE)[0])
        ratios, rules = np.hsplit(rows, [2 * self.lifter.count])
        breaches = [rules.max(), range_rows(self.lifter).at(control).max()]
        if self.grip is not None:
            breaches.append(self.grip.at(control[0]).max())
        return Path(control, float(ratios.max()), float(max(breaches)))


class Path(NamedTuple):
    """Control points (points, links) in tilts, their peak, and their largest row."""

    control: Floats
    peak: float
    breach: float

    @property
    def valid(self) -> bool:
        return self.breach < HOLDS

    def angles(self) -> Floats:
        """Return closely spaced joint angles along the path."""
        return joint_angles(spline.sample(self.control, DENSE)[0])


def least_peak(route: Route, grips: list[Grip], end: Floats) -> Path:
    """Return the best path from any of the `grips` to the tilts `end`. It may not be valid.

    Each grip that could still beat the best path is tried straight, and then by detours.
    """
    random = np.random.default_rng(0)
    best, tries = Path(np.array([grips[0].tilts, end]), np.inf, np.inf), 0
    max_tries = TRIES_PER_LINK * max(len(end) - 3, 2)
    for detour in range(max_tries):
        for grip in grips[: 2 if detour else max_tries // 2]:
            if tries >= max_tries or _meets(best, grip.bound):
                break
            first, via = np.cumsum(
                random.uniform(route.lifter.lower, route.lifter.upper, (2, len(end))), axis=1
            )
            # A rough guess drags a free grip into another valley, so most tries hold it still.
            roaming = detour % 2 == 1 and route.grip is not None
            corners = [first if roaming else grip.tilts, *([via] if detour else []), end]
            rough = route if roaming else replace(route, grip=None)
            path = _solve(rough, spline.through(corners, POINTS), SAMPLES, pad=2e-3, barrier=3e-3)
            promising = path.breach < 0.02 and (path.peak < 1.1 * best.peak or not best.valid)
            known = best.valid and abs(path.peak - best.peak) < 1e-4
            best, tries = min(best, path, key=_rank), tries + 1
            if (
                promising
                and not known
                and (grip.bound < 1.0 < path.peak or not _meets(path, grip.bound))
            ):
                finer = spline.resampled(path.control, 2 * POINTS)
                path = _solve(route, finer, SAMPLES + 1, pad=1e-3, barrier=3e-4)
                best = min(best, path, key=_rank)
    return best


def _meets(path: Path, bound: float) -> bool:
    return path.valid and path.peak <= CLOSE_ENOUGH * bound + 2e-4


def _rank(path: Path) -> tuple[float, float]:
    return 0.0 if path.valid else path.breach, path.peak


def _solve(route: Route, guess: Floats, samples: int, pad: float, barrier: float) -> Path:
    points, joints = guess.shape
    ratios = ratio_rows(route.lifter)
    which, weights = spline.basis(points, samples)
    rows = ratios.minimised() & route.padded_rules(points, samples, pad)
    along = Blocks(*spline.solver_inputs(which, weights[:, :1], points, joints), rows)
    x, *_ = minimise(
        [along, *route.control_blocks(points)],
        np.append(guess, ratios.at(guess).max() + 0.5)[None],
        route.free(points),
        2e-6 * spline.bending(points, joints),
        barrier=(barrier, 1e-6),
    )
    return route.judge(x[0, :-1].reshape(points, joints))
