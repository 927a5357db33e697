"""Our planner: the grip, the path of least peak, and its timing."""

import contextlib
import time
from dataclasses import replace

import numpy as np

from lift_planner.body.body import PAPER_BODY, Body
from lift_planner.body.model import Lifter
from lift_planner.errors import GaveUpError
from lift_planner.planning.check import (
    Worst,
    check_gaps,
    check_path,
    check_reach,
    check_trajectory,
)
from lift_planner.planning.constraints.statics import joint_angles, pose_of
from lift_planner.planning.plan import Plan
from lift_planner.planning.problem import End, Problem, lift_problem, move_problem
from lift_planner.planning.reasons import (
    explain_no_ends,
    explain_no_path,
    require_balance,
    require_strength,
    steadiest_grip,
)
from lift_planner.planning.route import Path, Route
from lift_planner.planning.search.ends import Ends, ranked_ends
from lift_planner.planning.search.paths import among_obstacles, least_peak
from lift_planner.planning.timing.fastest import quickest
from lift_planner.planning.timing.gentle import gentlest, polished
from lift_planner.task.scene import Block
from lift_planner.task.task import MAX_DURATION, Limits, Pace, Start, Task
from lift_planner.task.workspace import Workspace
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

MAX_GAP = 0.01
"""[s] between waypoints."""
THOROUGH = 4
STRAINED, NEARLY_BEST, TIME_TO_POLISH = 0.5, 1.03, 0.8
"""The last hundredth is sought if the true peak is over the first, within the second factor of
what the ends alone need, and the effort so far is under the third [s]."""
DEFAULT_PACE, DEFAULT_TASK = Pace(), Task()


def plan_lift(
    payload: float,
    start: Start,
    body: Body = PAPER_BODY,
    pace: Pace = DEFAULT_PACE,
    task: Task = DEFAULT_TASK,
    loose: tuple[Block, ...] = (),
) -> Plan:
    """Return the lift of `payload` [kg] that spares the frailest joint most, timed and checked.

    `loose` are other boxes that stand about. The arms pass on both sides of them.
    Raise `ImpossibleError` or `GaveUpError` if there is none, and `InputError` for bad input.
    """
    began = time.perf_counter()
    problem = lift_problem(Lifter(body, payload), start, pace, task, loose)
    ends = feasible_ends(problem)
    path, motion, worst = _timed(problem, ends, pace)
    return _plan(problem, ends, path, worst, began, task, motion, pace.fastest)


def plan_untimed(lifter: Lifter, start: Start, pace: Pace, task: Task) -> Plan:
    """Return the checked path of least peak at rest, which a slow enough lift can follow."""
    began = time.perf_counter()
    problem = lift_problem(lifter, start, pace, task)
    ends = feasible_ends(problem)
    path = least_peak(problem.route, ends)
    return _plan(problem, ends, path, _check_at_rest(problem, path), began, task)


def plan_move(
    lifter: Lifter, first: Floats, last: Floats, pace: Pace, space: Workspace, stance: float
) -> Trajectory:
    """Return a checked motion between two postures [rad], or raise `NoLiftError`."""
    for angles, place in ((first, "at the start"), (last, "at the end")):
        advice = "Check the payload, or move the joints by hand."
        require_balance(lifter, lifter.body.zmp_margin, angles, place, advice)
        require_strength(lifter, angles, place, pace.max_strain)
    problem = move_problem(lifter, End(first), End(last), pace, space, stance)
    problem = problem._replace(route=replace(problem.route, must_move=True))
    good_enough = max(lifter.statics([first, last]).ratios.max(), 0.5 * pace.max_strain)
    poses = pose_of(np.array([first, last]), stance / lifter.height)
    return _timed(problem, [Ends(poses[0], poses[1], good_enough, first, "", good_enough)], pace)[1]


def feasible_ends(problem: Problem) -> list[Ends]:
    """Return the best ways to start and end, or raise `ImpossibleError` if none can be lifted."""
    route, first, last = problem
    lifter, strain = route.lifter, route.limits.max_strain

    def ranked(poses: list[Floats | None], breadth: int) -> list[Ends]:
        heights = first.height(lifter), last.height(lifter)
        return ranked_ends(route, poses[0], poses[1], heights, breadth)

    poses = problem.poses()
    ends = ranked(poses, 1)
    if not ends or ends[0].bound > strain:  # search harder before calling it impossible
        ends = ranked(poses, THOROUGH)
    if not ends:  # on the edge of balance, a search for balance alone may still find one
        laden = [(lifter, route.limits.margin + route.spare), *route.misjudged]
        for index, end in enumerate((first, last)):
            if end.spot is not None:
                poses[index] = steadiest_grip(route, end.spot, [*laden, *end.holders])
        ends = ranked(poses, 1) or explain_no_ends(route)
    require_strength(lifter, ends[0].hardest, ends[0].place, strain)
    return ends


def _timed(
    problem: Problem, ends: list[Ends], pace: Pace
) -> tuple[Path, Trajectory, dict[str, Worst]]:
    route, lifter = problem.route, problem.route.lifter
    if len(route.gaps) and not pace.fastest:
        bounds = [each.true_bound for each in ends]
        path = among_obstacles(
            route, ends, bounds, lambda rough, persist: gentlest(route, rough, pace, persist)
        )
    else:
        path = least_peak(route, ends)
    if not (path.valid and path.peak < pace.max_strain) and route.grip and not len(route.gaps):
        explain_no_path(route, ends, path)
    if not path.valid:
        _check_at_rest(problem, path)  # which says what is wrong with it
        raise GaveUpError(
            "its best try leaves too little room for the servos' sag. Make room, lighten the "
            "load, or use a smaller box.",
            "collision",
        )
    if path.peak >= pace.max_strain:
        joint = lifter.body.joints[lifter.statics(path.angles()).ratios.max(axis=0).argmax()]
        raise GaveUpError(
            f"its best path loads {joint} to {path.peak:.1%} of its limit even at rest. "
            "Lighten the load or raise the strain allowed.",
            joint,
        )
    if np.isinf(path.duration):
        path = (quickest if pace.fastest else gentlest)(route, path, pace)
    if path.mishap:
        raise path.mishap
    if not pace.fastest and _repays_polish(route, ends, path):
        with contextlib.suppress(GaveUpError):  # the path as it is will do then
            if finer := polished(route, path, pace):
                return _checked(problem, finer)
    return _checked(problem, path)


def _repays_polish(route: Route, ends: list[Ends], path: Path) -> bool:
    least = min(each.own for each in ends)
    return STRAINED < path.peak < NEARLY_BEST * least and route.effort.seconds < TIME_TO_POLISH


def _checked(problem: Problem, path: Path) -> tuple[Path, Trajectory, dict[str, Worst]]:
    """Return a timed path, its waypoints and the check's findings, or raise `GaveUpError`."""
    route, lifter = problem.route, problem.route.lifter
    duration = path.duration
    if not duration <= MAX_DURATION:
        slow = f"the limits leave so little room that the motion takes over {MAX_DURATION:g} s."
        raise GaveUpError(f"{slow} Lighten the load or reduce the margin.", "balance")
    # Every knot is a waypoint, so that no cubic between two waypoints straddles one.
    times = path.spline.grid(max(int(duration / MAX_GAP / path.spline.spans) + 1, 4))
    poses, spins, _ = path.spline.sample(path.control, times)
    motion = Trajectory(times * duration, joint_angles(poses), joint_angles(spins) / duration)
    worst = check_trajectory(lifter, motion, limits=route.limits)
    return path, motion, worst | _check_room(problem, path, motion.angles, motion.times)


def _plan(
    problem: Problem,
    ends: list[Ends],
    path: Path,
    worst: dict[str, Worst],
    began: float,
    task: Task,
    motion: Trajectory | None = None,
    fastest: bool = False,
) -> Plan:
    lifter, box = problem.route.lifter, problem.route.space.box
    angles = path.angles() if motion is None else motion.angles
    foot_x = np.full(len(angles), path.control[0, -1] * lifter.height)
    if lifter.body.robot is not None:
        from lift_planner.planning.held_joints import check_held_joints  # scipy loads slowly

        heavier = problem.route.misjudged[-1][0] if problem.route.misjudged else lifter
        worst = worst | check_held_joints(heavier, angles, motion)
    if box is not None:
        task = Task(task.place_at, (2.0 * box.half.real, 2.0 * box.half.imag), task.scene)
    # A plan under its bound shows that the search for the bound had missed a better posture.
    bound = min(ends[0].bound, worst["static_torque_share"].value)
    if motion is not None and not fastest:
        bound = min(*(each.true_bound for each in ends), worst["torque_share"].value)
    seconds = time.perf_counter() - began
    return Plan(lifter, angles, foot_x, worst, seconds, bound, motion, task, fastest)


def _check_at_rest(problem: Problem, path: Path) -> dict[str, Worst]:
    angles = path.angles()
    room = _check_room(problem, path, angles, np.arange(float(len(angles))))
    return check_path(problem.route.lifter, angles, problem.route.limits) | room


def _check_room(problem: Problem, path: Path, angles: Floats, places: Floats) -> dict[str, Worst]:
    """Check the gaps along the way, and that each end is where it should be, and balanced."""
    lifter = problem.route.lifter
    stance = float(path.control[0, -1]) * lifter.height
    worst = check_gaps(problem.route.space, lifter, angles, places, stance)
    for end, posture in ((problem.first, angles[0]), (problem.last, angles[-1])):
        if end.spot is not None:
            check_reach(lifter, posture, end.spot - stance)
        for holder, margin in end.holders:
            check_path(holder, posture[None], Limits(margin))
    return worst
