"""The rest-to-rest motion near a path whose true peak is least, in a time that suits its body."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lift_planner.planning.constraints.statics import (
    Constraints,
    balance_constraints,
    joint_angles,
    ratio_constraints,
)
from lift_planner.planning.route import Path, Route
from lift_planner.planning.timing.limits import (
    MAX_STRETCH,
    MIN_DURATION,
    PAD,
    Timing,
    usual_duration,
)
from lift_planner.planning.timing.servos import SLIPPING, TIPPING, paced_for_servos
from lift_planner.planning.timing.support import (
    creeping,
    leaning_constraints,
    leaning_ends,
    sags_clear,
)
from lift_planner.solver.spline import Spline, evenly
from lift_planner.task.task import MAX_STATIC_OVER_TRUE, Pace

GENTLE_POINTS, GENTLE_SAMPLES, GENTLE_ROUNDS = 18, 4, 3
GENTLE: dict[str, Any] = {"smoothing": (3e-8, 3), "barrier": (1e-4, 1e-5)}
"""Squared jerk has a price beside the peak. With less, lifts dart about and set servos ringing."""
HOPELESS = 2.5e-3
"""A breach this deep is no slip between samples: the way is too narrow."""
ACCELERATION_NEEDED = 10.0
"""Times way / duration^2: a straight, least-jerk move needs 5.8, and bends need more."""
STEADIER = (0.22, 0.3)
"""Shares of the foot that the heavier load's ZMP aims to keep from each end, if it would tip."""
STEADIER_WEIGHT = 0.002
"""That aim is missed at many samples at once, whose sum must not outbid a true limit."""
SPEED_USED = 0.8
"""Slow joints get the time in which an even pace takes this share of their speed."""
ITERATIONS, FEWER_ITERATIONS, TIME_TO_LINGER = 66, 28, 0.65
"""The last iterations gain a hundredth or two. A solve goes without them if it begins where another
has ended, or after so much effort [s]."""
FIRMNESS = 10.0
"""Aims can pull the box off its place, so missing it costs this much more in a further try."""
LENGTHENING = 1.5
"""The most by which a further try takes longer than the last."""
SQUEEZE = 0.65
"""A way that is too narrow for the whole of each clearance is tried with this share of it."""
POLISH: dict[str, Any] = {
    "smoothing": (3e-10, 3),
    "barrier": (1e-5, 1e-8),
    "iterations": 120,
    "peak_pad": 1e-4,
}
"""Jerk is nearly free here, so the servos' response is what keeps a polished lift calm."""
HEADROOM, POLISH_HEADROOM = 0.1, 0.005
"""A solve's peak begins this far over its guess's: for inertia, which a polish knows already."""


def gentlest(route: Route, path: Path, pace: Pace, persist: bool = True) -> Path:
    """Return the timed path near `path` whose true peak is least. It may not be valid.

    If servos would spoil it or slow it, and it is to `persist`, it is planned again with more care:
    first for how the robot leans on the support, and then with the ZMP further and further in.
    """
    best, body = _gentlest(route, path, pace), route.lifter.body
    if not (persist and best.hazard):
        return best
    leaning = leaning_ends(route, best.control)
    if leaning and best.hazard != TIPPING:
        best = _better(_gentlest(route, best, pace, leaning), best)
    for margin in STEADIER:
        if best.hazard in (TIPPING, SLIPPING):
            aim = balance_constraints(route.misjudged[-1][0], margin * body.foot)
            aim = aim.scaled(STEADIER_WEIGHT)
            best = _better(_gentlest(route, best, pace, leaning, [aim]), best)
    return best


def polished(route: Route, path: Path, pace: Pace) -> Path | None:
    """Return a sound path whose true peak is nearer to that of holding the load, if one is found.

    It takes all the time allowed, and leaves the grip more slowly. There the box may be planned as
    near to the body as the check allows, since the sag must still open that gap to its clearance.
    """
    if sags_clear(route, path.control):
        route = replace(route, gaps=route.gaps.snug())
    timing, spline = Timing(route, path.peak, gentle=True), path.spline
    longest = pace.min_duration or MAX_STRETCH * usual_duration(route.lifter.height)
    duration = max(path.duration, longest)
    found, *_ = timing.solve(
        spline,
        path.control,
        path.peak + POLISH_HEADROOM,
        spline.grid(GENTLE_SAMPLES),
        _at_rest(route, path, pace),
        duration,
        creeping(route, spline, path.control, duration),
        **POLISH,
    )
    found = _played(route, timing, timing.safe(found, duration))
    better = found.valid and not found.hazard and found.peak < path.peak
    return found if better and found.duration <= duration else None


def _better(again: Path, before: Path) -> Path:
    worse = not again.valid or again.dawdles or (again.mishap and not before.mishap)
    return before if worse else again


def _at_rest(route: Route, path: Path, pace: Pace) -> Constraints:
    """Return the constraints on the static shares: near the true peak, and under the user's cap."""
    ratios = ratio_constraints(route.lifter)
    strongest = max(pace.max_strain - PAD, (pace.max_strain + path.peak) / 2.0)
    return ratios.scaled(1.0 / MAX_STATIC_OVER_TRUE).minimised() & ratios.shifted(-strongest)


def _played(route: Route, timing: Timing, path: Path) -> Path:
    return timing.with_true_peak(paced_for_servos(route, path)) if path.duration < np.inf else path


def _gentlest(
    route: Route,
    path: Path,
    pace: Pace,
    leaning: Sequence[int] = (),
    aims: Sequence[Constraints] = (),
) -> Path:
    """A `path` that is timed already is the guess as it is."""
    spline = Spline(max(GENTLE_POINTS, path.spline.points), route.degree)
    afresh = np.isinf(path.duration) or path.dawdles
    control = evenly(path.poses(), spline.points) if afresh else path.control
    if np.isfinite(path.duration):
        path = route.judge(path.spline, path.control)  # for its peak at rest
    timing, times = Timing(route, path.peak, gentle=True), spline.grid(GENTLE_SAMPLES)
    wanted = max(pace.min_duration or usual_duration(route.lifter.height), MIN_DURATION)
    wrist = route.lifter.points(joint_angles(control))[:, -1]
    way = np.linalg.norm(np.diff(wrist, axis=0), axis=1).sum()
    by_load = np.sqrt(ACCELERATION_NEEDED * way / route.limits.load_acceleration)
    by_speed = timing.time_for_speeds(spline, evenly(path.poses(), spline.points)) / SPEED_USED
    duration = max(wanted, by_load, by_speed)
    statics = Constraints.joined([_at_rest(route, path, pace), *aims])
    best = timing.safe(path, duration)._replace(dawdles=True)
    lingers = afresh and route.effort.seconds < TIME_TO_LINGER
    for attempt in range(GENTLE_ROUNDS):
        found, promised, _ = timing.solve(
            spline,
            control,
            path.peak + HEADROOM,
            times,
            statics,
            duration,
            [
                *creeping(route, spline, control, duration),
                *leaning_constraints(route, spline, leaning, control if attempt else None),
            ],
            iterations=ITERATIONS,
            enough=ITERATIONS if lingers and not attempt else FEWER_ITERATIONS,
            firmness=FIRMNESS if leaning or attempt else 1.0,
            room=SQUEEZE if attempt == GENTLE_ROUNDS - 1 and not best.valid else 1.0,
            **GENTLE,
        )
        found = timing.safe(found, duration)
        best = min(
            found, best, key=lambda each: (not each.valid, each.dawdles, each.duration, each.breach)
        )
        stuck = found.breach > HOPELESS and (attempt > 0 or promised > pace.max_strain)
        if found.duration <= MAX_STRETCH * duration or (stuck and not path.valid):
            break
        if stuck:  # the way is wide enough, so haste has pushed it aside
            duration *= LENGTHENING
            continue
        if found.valid and found.duration > MAX_STRETCH * duration:  # there is too little time
            duration = min(found.duration, LENGTHENING * duration)
        around = found.faults[:, None] + np.array([-1.0, 0.0, 1.0]) / (3.0 * len(times))
        control, times = found.control, np.union1d(times, np.clip(around, 0.0, 1.0))
    return _played(route, timing, best)
