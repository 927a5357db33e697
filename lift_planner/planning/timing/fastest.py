"""The quickest rest-to-rest motion near a path, eased until no joint is at its limit."""

from typing import Any

import numpy as np

from lift_planner.body.model import GRAVITY
from lift_planner.planning.constraints.statics import ratio_constraints
from lift_planner.planning.route import Path, Route
from lift_planner.planning.timing.limits import MIN_DURATION, PAD, Timing
from lift_planner.solver.spline import Spline, evenly
from lift_planner.task.task import Pace
from worm_common.arrays import Floats

QUICK_POINTS = 23
QUICK_ROUNDS = (
    (3, 1, True),
    (6, 5, False),
    (12, 25, False),
    (6, 5, True),
    (6, 25, False),
    (12, 125, False),
)
"""Samples a span, the price of a breach, and whether to begin again from the static path.

A low price converges best, but can let the motion slide into a valley where the rules fail.
"""
QUICK: dict[str, Any] = {"firmness": 300.0, "smoothing": (1e-6, 2), "barrier": (1e-3, 1e-5)}
"""Letting go of the load would save much time, and so must cost more than any other breach."""
EASE = 1.06
"""The quickest lift takes some joint to its limit. This much more time takes off about a third."""
STALLED, NEARLY_VALID, AS_PROMISED = 0.03, 0.01, 1.1
"""A round is eased if its time has changed by under the first share, its breaches are under the
second, and keeping every limit takes under the third times what the solver promised."""
EASING_SAMPLES, EASING_PRICE, ON_TIME = 5, 5.0, 1.02
"""The easing must leave no breach, so it has at least these samples and this price. It has
succeeded if it takes under the third times the time that it was given."""
LEAST_SCALE = 0.05
"""Shares are scaled by their ceiling, but by no less than this, to keep the solve well posed."""


def quickest(route: Route, path: Path, pace: Pace) -> Path:
    """Return a motion near a valid `path`: the quickest, then eased to the least strain."""
    lifter, spline = route.lifter, Spline(QUICK_POINTS, route.degree)
    problem, shortest = Timing(route, path.peak), max(pace.min_duration, MIN_DURATION)
    ceiling = min(path.peak * (1.0 + pace.slack) + 1e-4, pace.max_strain)

    def solve(
        guess: Floats, last: float, samples: int, penalty: float, duration: float | None = None
    ) -> tuple[Path, float, bool]:
        room = min(PAD / samples, (1.0 - path.peak / ceiling) / 2.0)
        statics = (
            ratio_constraints(lifter)
            .shifted(ceiling * (room - 1.0))
            .scaled(1 / max(ceiling, LEAST_SCALE))
        )
        times = np.union1d(spline.grid(samples), faults)
        return problem.solve(
            spline, guess, last, times, statics, duration, penalty=penalty, **QUICK
        )

    def safe(found: Path, duration: float = 0.0) -> Path:
        return problem.safe(found, duration if found.peak <= ceiling else np.inf)

    best, promised, faults = safe(path), np.inf, np.zeros(0)
    control = first = evenly(path.poses(), spline.points)
    for samples, penalty, afresh in QUICK_ROUNDS if best.duration > MIN_DURATION else ():
        guess, before = first if afresh else control, promised
        by_speed = problem.time_for_speeds(spline, guess)
        leisurely = 2.0 * max(by_speed, 2.0 * np.sqrt(lifter.height / GRAVITY))
        found, logarithm, settled = solve(guess, np.log(leisurely), samples, penalty)
        control, promised = found.control, float(np.exp(logarithm))
        faults = found.faults if len(route.gaps) else faults
        best = min(best, safe(found), key=lambda motion: motion.duration)
        if promised < MIN_DURATION / 100.0:  # the load is in its place already
            break
        # What little a coarse grid misses between its samples, the easing mends on a finer one.
        if (
            (settled or abs(promised / before - 1.0) < STALLED)
            and found.breach < NEARLY_VALID
            and found.peak <= (1.0 + NEARLY_VALID) * ceiling
            and problem.least_duration(found) < AS_PROMISED * promised
        ):
            target = max(EASE * promised, shortest)
            finer = max(samples, EASING_SAMPLES), max(penalty, EASING_PRICE)
            eased = safe(solve(control, 1.0, *finer, target)[0], target)
            if eased.duration < ON_TIME * target:
                return eased
            if best.duration < AS_PROMISED * promised:
                break
    return best._replace(duration=max(EASE * best.duration, shortest))
