"""Our planner: the grip, the path of least peak, and its timing."""

import time
from typing import NamedTuple

import numpy as np

from lift_planner import spline
from lift_planner.body import PAPER_BODY, Body
from lift_planner.check import check_grip, check_path, check_trajectory
from lift_planner.errors import GaveUpError
from lift_planner.model import Lifter
from lift_planner.obstacles import explain_no_grip, require_balance, require_strength
from lift_planner.paths import Path, Route, least_peak
from lift_planner.plan import Plan
from lift_planner.postures import Grip, ranked_grips
from lift_planner.rows import Rows, balance_rows, joint_angles, wrist_rows
from lift_planner.task import MAX_DURATION, Pace, Start
from lift_planner.timing import timed
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

MAX_GAP = 0.01
"""[s] between waypoints."""
THOROUGH = 4
DEFAULT_PACE = Pace()


class StaticLift(NamedTuple):
    """The path of least peak, before it is checked or timed."""

    start: Start
    route: Route
    path: Path
    lower_bound: float

    def untimed_plan(self, began: float) -> Plan:
        """Return the checked plan, or raise `GaveUpError`. `began` is a `perf_counter` reading."""
        lifter, angles = self.route.lifter, self.path.angles()
        worst = check_path(lifter, angles, lifter.body.zmp_margin)
        foot_x = _checked_stance(lifter, self.start, angles)
        return Plan(lifter, angles, foot_x, worst, time.perf_counter() - began, self.lower_bound)


def plan_lift(
    payload: float, start: Start, body: Body = PAPER_BODY, pace: Pace = DEFAULT_PACE
) -> Plan:
    """Return the lift of `payload` [kg] that spares the frailest joint most, timed and checked.

    Raise `ImpossibleError` or `GaveUpError` if there is none, and `InputError` for bad input.
    """
    began = time.perf_counter()
    lifter = Lifter(body, payload)
    lift = static_lift(lifter, start, pace.max_strain)
    lift.untimed_plan(began)
    motion = _trajectory(lift.route, lift.path, pace)
    worst = check_trajectory(lifter, motion, pace.max_strain)
    foot_x = _checked_stance(lifter, start, motion.angles)
    seconds = time.perf_counter() - began
    return Plan(lifter, motion.angles, foot_x, worst, seconds, lift.lower_bound, motion)


def plan_move(lifter: Lifter, first: Floats, last: Floats, pace: Pace = DEFAULT_PACE) -> Trajectory:
    """Return a checked motion between two postures [rad], or raise `NoLiftError`."""
    for angles, place in ((first, "at the start"), (last, "at the end")):
        require_balance(lifter, angles, place, "Check the payload, or move the joints by hand.")
        require_strength(lifter, angles, place, pace.max_strain)
    route, ends = Route(lifter, None), lifter.statics([first, last]).ratios.max()
    good_enough = Grip(np.cumsum(first), max(ends, 0.5 * pace.max_strain), first, "")
    path = least_peak(route, [good_enough], np.cumsum(last))
    check_path(lifter, path.angles(), lifter.body.zmp_margin)
    motion = _trajectory(route, path, pace)
    check_trajectory(lifter, motion, pace.max_strain)
    return motion


def static_lift(lifter: Lifter, start: Start, max_strain: float = 1.0) -> StaticLift:
    """Return the best path found, or raise `ImpossibleError` if none can keep to `max_strain`."""
    posture = start.posture(lifter)
    standing = [lifter, Lifter(lifter.body, 0.0)] if start.balanced_grip else [lifter]
    first: Rows | Floats
    if posture is not None:
        x, z = lifter.points(posture)[-1]
        require_strength(lifter, posture, "at the start", max_strain)
        for each in standing:
            advice = f"This planner does not step: let it choose the grip at {x:.3f},{z:.3f}."
            require_balance(each, posture, "at the start", advice)
        route, first = Route(lifter, None), np.cumsum(posture)
    else:
        x, z = _load(start)
        directions = [np.pi / 2] if x is None else [0.0, np.pi / 2]
        at_load = wrist_rows(lifter, x or 0.0, z, directions).both_ways()
        first = Rows.joined([at_load, *map(balance_rows, standing[1:])])
        route = Route(lifter, first)
    require_balance(lifter, lifter.end, "at the end", "Choose another end posture.")
    grips = ranked_grips(lifter, first, z)
    if not grips or grips[0].bound > max_strain:  # search harder before calling it impossible
        grips = ranked_grips(lifter, first, z, THOROUGH)
    if not grips:
        explain_no_grip(standing, x, z)
    require_strength(lifter, grips[0].hardest, grips[0].place, max_strain)
    path = least_peak(route, grips, np.cumsum(lifter.end))
    if path.peak < grips[0].bound - 1e-3:  # so the bound had missed a better posture
        grips = ranked_grips(lifter, first, z, THOROUGH) or grips
    return StaticLift(start, route, path, min(grips[0].bound, path.peak))


def _trajectory(route: Route, path: Path, pace: Pace) -> Trajectory:
    lifter = route.lifter
    if path.peak >= pace.max_strain:
        ratios = lifter.statics(path.angles()).ratios
        joint = lifter.body.joints[ratios.max(axis=0).argmax()]
        raise GaveUpError(
            f"its best path loads {joint} to {path.peak:.1%} of its limit even at rest. "
            "Lighten the load or raise the strain allowed.",
            joint,
        )
    control, duration = timed(route, path, pace)
    if not duration <= MAX_DURATION:
        slow = f"the limits leave so little room that the motion takes over {MAX_DURATION:g} s."
        raise GaveUpError(f"{slow} Lighten the load or reduce the margin.", "balance")
    # Every knot is a waypoint, so the cubics between waypoints are the spline itself.
    samples = max(int(duration / MAX_GAP / spline.span_count(len(control))) + 1, 4)
    tilts, spins, _ = spline.sample(control, samples)
    times = np.linspace(0.0, duration, len(tilts))
    return Trajectory(times, joint_angles(tilts), joint_angles(spins) / duration)


def _load(start: Start) -> tuple[float | None, float]:
    return start.load_at or (None, start.load_height or 0.0)


def _checked_stance(lifter: Lifter, start: Start, angles: Floats) -> Floats:
    """Return the ankle's x at each waypoint. Where the stance is free, the load starts at 0."""
    if start.angles_deg is None:
        check_grip(lifter, angles[0], *_load(start))
    if start.balanced_grip:
        check_path(Lifter(lifter.body, 0.0), angles[:1], lifter.body.zmp_margin)
    ahead = 0.0 if start.load_height is None else lifter.points(angles[0])[-1, 0]
    return np.zeros(len(angles)) - ahead
