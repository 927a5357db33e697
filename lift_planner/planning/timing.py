"""A rest-to-rest motion near a path, within the dynamic limits: the gentlest, or the quickest.

Shape and time are optimised together: a path that was shaped for statics alone is ten times
slower.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lift_planner.body.body import PAPER_BODY
from lift_planner.body.model import GRAVITY
from lift_planner.planning.interior import Blocks, Evaluate, Linearised
from lift_planner.planning.motion_rows import MotionRows, lasting
from lift_planner.planning.route import DENSE, HOLDS, Path, Route
from lift_planner.planning.rows import Rows, balance_rows, joint_angles, ratio_rows
from lift_planner.planning.servos import paced_for_servos
from lift_planner.planning.spline import Spline, evenly
from lift_planner.planning.support import creeping, leaning_ends, leaning_rows
from lift_planner.planning.task import AT_REST, Pace
from worm_common.arrays import Floats

GENTLE_DURATION, MAX_STRETCH = 4.8, 1.04
"""[s] on the paper's body. It goes as the root of the height, which keeps inertia's share.

A lift that just misses a limit is slowed by up to the second, and else planned anew for longer.
"""
GENTLE_POINTS, GENTLE_SAMPLES, GENTLE_ROUNDS = 18, 4, 3
GENTLE: dict[str, Any] = {"smoothing": (3e-8, 3), "barrier": (1e-4, 1e-5)}
"""Squared jerk has a price beside the peak. With less, lifts dart about and set servos ringing."""
HOPELESS = 2.5e-3
"""A breach this deep is no slip between samples: the way is too narrow."""
ACCELERATION_NEEDED = 10.0
"""Times way / duration^2: a straight, least-jerk move needs 5.8, and bends need more."""
RINGING, LEAST_RINGING = 3.0, 1.8
"""Servos are springs, so the robot sways. The ZMP's rows count inertia so many times.

The solver aims for the first, and a lift is slowed if it misses the second.
"""
AIM_WEIGHT = 0.15
"""Those rows are this cheap to break, so that a lack of time never pushes a path into something."""
STEADIER = (0.22, 0.3)
"""Shares of the foot that the heavier load's ZMP aims to keep from each end, in those tries."""
SPEED_USED = 0.8
"""Slow joints get the time in which an even pace takes this share of their speed."""
QUICK_POINTS = 23
QUICK_ROUNDS = (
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
QUICK: dict[str, Any] = {"firmness": 300.0, "smoothing": (1e-6, 2), "barrier": (1e-3, 1e-5)}
"""Letting go of the load would save much time, and so must cost more than any other breach."""
MIN_DURATION = 0.1
EASE = 1.06
"""The quickest lift takes some joint to its limit. This much more time takes off about a third."""
PAD = 6e-3
"""Rows are tightened by this much, over the samples in a span, for what happens between samples."""
SPARE = 2e-3
"""The share of each limit that stays unused, for rounding and for waypoints' differences."""


def usual_duration(height: float) -> float:
    return GENTLE_DURATION * (height / PAPER_BODY.height) ** 0.5


def gentlest(route: Route, path: Path, pace: Pace) -> Path:
    """Return the timed path near `path` whose true peak is least. It may not be valid.

    If servos would spoil it, it is planned again with more care: first for how the robot leans on
    the support, and then with the ZMP further and further in.
    """
    best, body = _gentlest(route, path, pace), route.lifter.body
    if best.mishap and (leaning := leaning_ends(route, best.control)):
        best = _better(_gentlest(route, path, pace, leaning), best)
    for margin in STEADIER:
        if best.mishap and best.mishap.limited_by == "balance":
            rows = balance_rows(route.misjudged[-1][0], margin * body.foot).scaled(AIM_WEIGHT)
            best = _better(
                _gentlest(route, path, pace, leaning_ends(route, best.control), [rows]), best
            )
    return best


def _better(again: Path, before: Path) -> Path:
    return again if again.valid and not again.dawdles else before


def _gentlest(
    route: Route, path: Path, pace: Pace, leaning: Sequence[int] = (), aims: Sequence[Rows] = ()
) -> Path:
    problem = _Timing(route, path.peak, gentle=True)
    spline = Spline(max(GENTLE_POINTS, path.spline.points), route.degree)
    control, times = evenly(path.poses(8), spline.points), spline.grid(GENTLE_SAMPLES)
    wanted = max(pace.min_duration or usual_duration(route.lifter.height), MIN_DURATION)
    wrist = route.lifter.points(joint_angles(control))[:, -1]
    way = np.linalg.norm(np.diff(wrist, axis=0), axis=1).sum()
    by_load = np.sqrt(ACCELERATION_NEEDED * way / route.limits.load_acceleration)
    duration = max(wanted, by_load, problem.time_for_speeds(spline, control) / SPEED_USED)
    ratios, best = ratio_rows(route.lifter), problem.safe(path, duration)._replace(dawdles=True)
    strongest = max(pace.max_strain - PAD, (pace.max_strain + path.peak) / 2.0)
    statics = ratios.scaled(1.0 / AT_REST).minimised() & ratios.shifted(-strongest)
    statics = Rows.joined([statics, *aims])
    for _ in range(GENTLE_ROUNDS):
        found, *_ = problem.solve(
            spline,
            control,
            path.peak + 0.1,
            times,
            statics,
            30.0,
            duration,
            [*creeping(route, spline, control, duration), *leaning_rows(route, spline, leaning)],
            **GENTLE,
        )
        found = problem.safe(found, duration)
        best = min(
            found, best, key=lambda each: (not each.valid, each.dawdles, each.duration, each.breach)
        )
        if found.duration <= MAX_STRETCH * duration or (found.breach > HOPELESS and not path.valid):
            break
        if found.breach > HOPELESS:  # the way is wide enough, so haste has pushed it aside
            duration *= 1.5
            continue
        if found.valid and found.duration > MAX_STRETCH * duration:  # there is too little time
            duration = min(found.duration, 1.5 * duration)
        around = found.faults[:, None] + np.array([-1.0, 0.0, 1.0]) / (3.0 * len(times))
        control, times = found.control, np.union1d(times, np.clip(around, 0.0, 1.0))
    return problem.with_true_peak(paced_for_servos(route, best) if best.duration < np.inf else best)


def quickest(route: Route, path: Path, pace: Pace) -> Path:
    """Return a motion near a valid `path`: the quickest, then eased to the least strain."""
    lifter, spline = route.lifter, Spline(QUICK_POINTS, route.degree)
    problem, shortest = _Timing(route, path.peak), max(pace.min_duration, MIN_DURATION)
    ceiling = min(path.peak * (1.0 + pace.slack) + 1e-4, pace.max_strain)

    def solve(
        guess: Floats, last: float, samples: int, penalty: float, duration: float | None = None
    ) -> tuple[Path, float, bool]:
        room = min(PAD / samples, (1.0 - path.peak / ceiling) / 2.0)
        statics = ratio_rows(lifter).shifted(ceiling * (room - 1.0)).scaled(1 / max(ceiling, 0.05))
        times = np.union1d(spline.grid(samples), faults)
        return problem.solve(spline, guess, last, times, statics, penalty, duration, **QUICK)

    def safe(found: Path, duration: float = 0.0) -> Path:
        return problem.safe(found, duration if found.peak <= ceiling else np.inf)

    best, promised, faults = safe(path), np.inf, np.zeros(0)
    control = first = evenly(path.poses(8), spline.points)
    for samples, penalty, afresh in QUICK_ROUNDS if best.duration > MIN_DURATION else ():
        guess, before = first if afresh else control, promised
        by_speed = problem.time_for_speeds(spline, guess)
        leisurely = 2.0 * max(by_speed, 2.0 * np.sqrt(lifter.height / GRAVITY))
        found, logarithm, settled = solve(guess, np.log(leisurely), samples, penalty)
        control, promised = found.control, float(np.exp(logarithm))
        faults = found.faults if len(route.gaps) else faults
        best = min(best, safe(found), key=lambda motion: motion.duration)
        # What little a coarse grid misses between its samples, the easing mends on a finer one.
        if (
            (settled or abs(promised / before - 1.0) < 0.03)
            and found.breach < 0.01
            and found.peak <= 1.01 * ceiling
            and problem.least_duration(found) < 1.1 * promised
        ):
            target = max(EASE * promised, shortest)
            eased = safe(solve(control, 1.0, max(samples, 5), max(penalty, 5.0), target)[0], target)
            if eased.duration < 1.02 * target:
                return eased
            if best.duration < 1.1 * promised:
                break
    return best._replace(duration=max(EASE * best.duration, shortest))


class _Timing:
    """The dynamic limits on one route, whose least peak at rest is `peak`."""

    def __init__(self, route: Route, peak: float, gentle: bool = False) -> None:
        limits, kept = route.limits, 1.0 - SPARE
        strain = max(limits.max_strain * kept, (limits.max_strain + peak) / 2.0)
        self._route = route
        limits = limits._replace(max_strain=strain)
        self._rows = MotionRows(route.lifter, limits, LEAST_RINGING if gentle else 1.0)
        self._aims = MotionRows(route.lifter, limits, RINGING, AIM_WEIGHT) if gentle else self._rows

    def safe(self, path: Path, duration: float) -> Path:
        """Return the path in `duration` or slowed to its limits, for ever if it is not valid."""
        sound = path.valid and path.peak < self._route.limits.max_strain
        return path._replace(duration=max(duration, self.least_duration(path)) if sound else np.inf)

    def with_true_peak(self, path: Path) -> Path:
        if not np.isfinite(path.duration):
            return path
        motion = joint_angles(path.spline.sample(path.control, path.spline.grid(8)))
        loads = self._route.lifter.dynamics(
            *motion / path.duration ** np.arange(3.0)[:, None, None]
        )
        return path._replace(peak=float(loads.ratios.max()))

    def least_duration(self, path: Path) -> float:
        """Return the time in which a path just meets its limits: inertia goes as 1 / time^2."""
        poses, spins, spin_ups = path.spline.sample(path.control, path.spline.grid(DENSE))
        resting, moving = self._rows.split(poses, spins, spin_ups)
        by_inertia = np.sqrt(max((moving / (np.maximum(-resting, 0.0) + HOLDS)).max(), 0.0))
        return float(max(by_inertia, self._rows.speed_shares(spins).max()) * (1.0 + SPARE))

    def time_for_speeds(self, spline: Spline, control: Floats) -> float:
        return float(self._rows.speed_shares(spline.sample(control, spline.grid(3))[1]).max())

    def solve(
        self,
        spline: Spline,
        guess: Floats,
        last: float,
        times: Floats,
        statics: Rows,
        penalty: float,
        duration: float | None = None,
        others: Sequence[Blocks] = (),
        **options: Any,
    ) -> tuple[Path, float, bool]:
        """Minimise the true peak in `duration` [s], or without one the duration's logarithm."""
        joints, pad = self._route.lifter.count, PAD * spline.spans / (len(times) - 1)
        pads = pad * spline.freedom(times) * self._aims.scales
        if duration is not None:  # these rows are then the cost, and no limit
            pads[:, self._rows.torque_rows] = 0.0

        def padded(inputs: Floats) -> Linearised:
            rows = self._aims.forces(inputs)
            return rows._replace(values=rows.values + pads)

        forces: Evaluate = padded
        speeds: Evaluate = self._rows.speeds
        if duration is not None:
            share = self._route.limits.max_strain
            forces = lasting(duration, forces, self._rows.torque_rows, share)
            speeds = lasting(duration, speeds)
        # A spline is no faster than the steps between its control points.
        pairs = np.arange(spline.points - 1)[:, None] + np.arange(2)
        steps = np.tile([[[-1.0, 1.0]]], (spline.points - 1, 1, 1)) * spline.spans
        moving = [
            *others,
            Blocks(*spline.inputs(*spline.basis(times), joints), forces),
            Blocks(*spline.inputs(pairs, steps, joints), speeds),
        ]
        options |= {"iterations": 60, "damping": 1.0, "penalty": penalty}
        return self._route.solve(spline, guess, last, times, statics, pad, moving, **options)
