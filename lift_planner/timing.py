"""A rest-to-rest motion near a path, within the dynamic limits.

Shape and duration are optimised together: a path that was shaped for statics alone is ten times
slower.
"""

from typing import NamedTuple

import numpy as np

from lift_planner import spline
from lift_planner.interior import Blocks, Evaluate, Linearised, minimise
from lift_planner.model import GRAVITY
from lift_planner.motion_rows import MotionRows, lasting
from lift_planner.paths import DENSE, Path, Route
from lift_planner.postures import HOLDS
from lift_planner.rows import ratio_rows
from lift_planner.task import Pace
from worm_common.arrays import Floats

POINTS = 23
ROUNDS = (
    (3, 1, True),
    (6, 5, False),
    (12, 25, False),
    (6, 5, True),
    (6, 25, False),
    (12, 125, False),
)
"""Samples a span, the price of a broken row, and whether to begin again from the static path.

A low price converges best, but can let the motion slide into a valley where the rules fail.
"""
GRIP_FIRMNESS = 300.0
"""Letting go of the load would save much time, and so must cost more than any other breach."""
MIN_DURATION = 0.1
EASE = 1.06
"""The quickest lift takes some joint to its limit. This much more time takes off about a third."""
PAD = 6e-3
"""Rows are tightened by this much, over the samples in a span, for what happens between samples."""
SPARE = 2e-3
"""The share of each limit that stays unused, for rounding and for waypoints' differences."""


class Motion(NamedTuple):
    """Control points in tilts, and the time [s] in which to play them."""

    control: Floats
    duration: float


def timed(route: Route, path: Path, pace: Pace) -> Motion:
    """Return a motion near a valid `path`: the quickest, then eased to the least strain."""
    problem = _Timing(route, path.peak, pace)
    shortest = max(pace.min_duration, MIN_DURATION)
    best = problem.safe(Motion(path.control, 0.0))
    first = spline.resampled(path.control, POINTS)
    control, promised = first, np.inf
    for samples, penalty, afresh in ROUNDS if best.duration > MIN_DURATION else ():
        before = promised
        (control, promised), settled = problem.quickest(
            first if afresh else control, samples, penalty
        )
        best = min(best, problem.safe(Motion(control, 0.0)), key=lambda motion: motion.duration)
        settled = settled or abs(promised / before - 1.0) < 0.03
        # What little a coarse grid misses between its samples, the easing mends on a finer one.
        if (
            settled
            and problem.holds(control, 0.01)
            and problem.least_duration(control) < 1.1 * promised
        ):
            target = Motion(control, max(EASE * promised, shortest))
            eased = problem.safe(problem.gentlest(target, max(samples, 5), max(penalty, 5.0)))
            if eased.duration < 1.02 * target.duration:
                return eased
            if best.duration < 1.1 * promised:
                break
    return best._replace(duration=max(EASE * best.duration, shortest))


class _Timing:
    """The solver's problems for one route, whose least static peak is `peak`."""

    def __init__(self, route: Route, peak: float, pace: Pace) -> None:
        self._route, self._peak = route, peak
        self._ceiling = min(peak * (1.0 + pace.slack) + 1e-4, pace.max_strain)
        max_ratio = max(pace.max_strain * (1.0 - SPARE), (pace.max_strain + peak) / 2.0)
        self._rows = MotionRows(route.lifter, max_ratio)

    def quickest(self, guess: Floats, samples: int, penalty: float) -> tuple[Motion, bool]:
        """Minimise the logarithm of the duration, and say whether that converged."""
        lifter = self._route.lifter
        by_speed = self._rows.speed_shares(spline.sample(guess, samples)[1]).max()
        leisurely = 2.0 * max(by_speed, 2.0 * np.sqrt(lifter.height / GRAVITY))
        control, found, settled = self._solve(guess, np.log(leisurely), samples, penalty)
        return Motion(control, float(np.exp(found))), settled

    def gentlest(self, guess: Motion, samples: int, penalty: float) -> Motion:
        """Minimise the largest torque, inertia included, in the same duration."""
        control, *_ = self._solve(guess.control, 1.0, samples, penalty, guess.duration)
        return Motion(control, guess.duration)

    def safe(self, motion: Motion) -> Motion:
        """Return the motion slowed to its limits, with an infinite duration if none will do."""
        least = self.least_duration(motion.control) if self.holds(motion.control) else np.inf
        return motion._replace(duration=max(motion.duration, least))

    def holds(self, control: Floats, excess: float = 0.0) -> bool:
        """Say whether a spline meets the static rules, to within `excess`."""
        path = self._route.judge(control)
        return path.breach < HOLDS + excess and path.peak <= self._ceiling * (1.0 + excess)

    def least_duration(self, control: Floats) -> float:
        """Return the time in which a spline just meets its limits: inertia goes as 1 / time^2."""
        tilts, spins, spin_ups = spline.sample(control, DENSE)
        resting, moving = self._rows.split(tilts, spins, spin_ups)
        by_inertia = np.sqrt(max((moving / (np.maximum(-resting, 0.0) + HOLDS)).max(), 0.0))
        return float(max(by_inertia, self._rows.speed_shares(spins).max()) * (1.0 + SPARE))

    def _solve(
        self,
        guess: Floats,
        first: float,
        samples: int,
        penalty: float,
        duration: float | None = None,
    ) -> tuple[Floats, float, bool]:
        route, (points, joints) = self._route, guess.shape
        which, weights = spline.basis(points, samples)
        pad = PAD / samples * spline.freedom(points, samples)
        room = min(PAD / samples, (1.0 - self._peak / self._ceiling) / 2.0)
        statics = ratio_rows(route.lifter).shifted(self._ceiling * (room - 1.0))
        statics = statics.scaled(1.0 / max(self._ceiling, 0.05))
        statics &= route.padded_rules(points, samples, PAD / samples)

        def padded(inputs: Floats) -> Linearised:
            rows = self._rows.forces(inputs)
            return rows._replace(values=rows.values + pad)

        forces: Evaluate = padded
        speeds: Evaluate = self._rows.speeds
        if duration is not None:
            forces = lasting(duration, forces, self._rows.torque_rows)
            speeds = lasting(duration, speeds)
        # A spline is no faster than the steps between its control points.
        pairs = np.arange(points - 1)[:, None] + np.arange(2)
        steps = np.tile([[[-1.0, 1.0]]], (points - 1, 1, 1)) * spline.span_count(points)
        groups = [
            Blocks(*spline.solver_inputs(which, weights[:, :1], points, joints), statics),
            Blocks(*spline.solver_inputs(which, weights, points, joints), forces),
            Blocks(*spline.solver_inputs(pairs, steps, points, joints), speeds),
            *route.control_blocks(points, GRIP_FIRMNESS),
        ]
        x, _, settled = minimise(
            groups,
            np.append(guess, first)[None],
            route.free(points),
            1e-6 * spline.bending(points, joints),
            barrier=(1e-3, 1e-5),
            iterations=60,
            damping=1.0,
            penalty=penalty,
        )
        return x[0, :-1].reshape(points, joints), float(x[0, -1]), bool(settled[0])
