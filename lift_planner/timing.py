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
ROUNDS = ((3, 1.0), (6, 5.0), (12, 25.0), (12, 125.0))
"""Samples a span, and the price of a broken row. A low price converges best, so it comes first."""
GRIP_FIRMNESS = 300.0
"""Letting go of the load would save much time, and so must cost more than any other breach."""
MIN_DURATION = 0.1
EASE = 1.05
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
    best = Motion(path.control, problem.least_duration(path.control))
    if best.duration < MIN_DURATION:
        return best._replace(duration=max(pace.min_duration, MIN_DURATION))
    control = spline.resampled(path.control, POINTS)
    for samples, penalty in ROUNDS:
        control, promised = problem.quickest(control, samples, penalty)
        duration = problem.least_duration(control)
        if duration < best.duration:
            best = Motion(control, duration)
        if duration < EASE * promised:
            break
    even = best._replace(duration=max(EASE * best.duration, pace.min_duration, MIN_DURATION))
    if len(even.control) != POINTS or not np.isfinite(even.duration):
        return even
    control = problem.gentlest(even, max(samples, 5), max(penalty, 5.0))
    eased = Motion(control, max(even.duration, problem.least_duration(control)))
    return min(even, eased, key=problem.strain) if eased.duration < 1.02 * even.duration else even


class _Timing:
    """The solver's problems for one route, whose least static peak is `peak`."""

    def __init__(self, route: Route, peak: float, pace: Pace) -> None:
        self._route, self._peak = route, peak
        self._ceiling = min(peak * (1.0 + pace.slack) + 1e-4, pace.max_strain)
        max_ratio = max(pace.max_strain * (1.0 - SPARE), (pace.max_strain + peak) / 2.0)
        self._rows = MotionRows(route.lifter, max_ratio)

    def quickest(self, guess: Floats, samples: int, penalty: float) -> Motion:
        """Minimise the logarithm of the duration."""
        lifter = self._route.lifter
        by_speed = self._rows.speed_shares(spline.sample(guess, samples)[1]).max()
        leisurely = 2.0 * max(by_speed, 2.0 * np.sqrt(lifter.height / GRAVITY))
        control, found = self._solve(guess, np.log(leisurely), samples, penalty)
        return Motion(control, float(np.exp(found)))

    def gentlest(self, guess: Motion, samples: int, penalty: float) -> Floats:
        """Minimise the largest torque, inertia included, in the same duration."""
        return self._solve(guess.control, 1.0, samples, penalty, guess.duration)[0]

    def least_duration(self, control: Floats) -> float:
        """Return the time in which a spline just meets its limits: inertia goes as 1 / time^2."""
        path = self._route.judge(control)
        if not (path.valid and path.peak <= self._ceiling):
            return np.inf
        tilts, spins, spin_ups = spline.sample(control, DENSE)
        resting, moving = self._rows.split(tilts, spins, spin_ups)
        by_inertia = np.sqrt(max((moving / (np.maximum(-resting, 0.0) + HOLDS)).max(), 0.0))
        return float(max(by_inertia, self._rows.speed_shares(spins).max()) * (1.0 + SPARE))

    def strain(self, motion: Motion) -> float:
        resting, moving = self._rows.split(*spline.sample(motion.control, DENSE))
        return float((resting + moving / motion.duration**2)[:, self._rows.torque_rows].max())

    def _solve(
        self,
        guess: Floats,
        first: float,
        samples: int,
        penalty: float,
        duration: float | None = None,
    ) -> tuple[Floats, float]:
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
        x, _ = minimise(
            groups,
            np.append(guess, first)[None],
            route.free(points),
            1e-6 * spline.bending(points, joints),
            barrier=(1e-3, 1e-5),
            iterations=60,
            damping=1.0,
            penalty=penalty,
        )
        return x[0, :-1].reshape(points, joints), float(x[0, -1])
