"""All that a robot does for one lift: put down what it holds, reach, grip and lift."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.model import Lifter
from lift_planner.planning.optimal import plan_lift, plan_move
from lift_planner.planning.plan import Plan
from lift_planner.planning.postures import HOLDS
from lift_planner.planning.task import Pace, Start
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

PAUSE_STEP = 0.02
SAME_POSTURE = 1e-3
MOVE_SLACK = 0.3
"""Between grips the static peak matters little, so it may rise this much for a direct move."""


class Held(NamedTuple):
    """A load [kg] in the hand, and the posture [rad] in which it was taken up."""

    payload: float
    grip: Floats


class Stage(NamedTuple):
    """One checked motion from rest to rest. `held` is what the gripper is closed on."""

    name: str
    lifter: Lifter
    motion: Trajectory
    held: Held | None


class Routine(NamedTuple):
    """Without a `lift`, it parks the robot."""

    stages: list[Stage]
    lift: Plan | None

    def trajectory(self) -> Trajectory:
        """Return the stages as one motion."""
        first, *rest = (stage.motion for stage in self.stages)
        begins = np.cumsum([stage.motion.duration for stage in self.stages])[:-1]
        return Trajectory(
            np.concatenate(
                [first.times, *(m.times[1:] + t for m, t in zip(rest, begins, strict=True))]
            ),
            np.concatenate([first.angles, *(motion.angles[1:] for motion in rest)]),
            np.concatenate([first.speeds, *(motion.speeds[1:] for motion in rest)]),
        )


def plan_routine(
    body: Body,
    posture: Floats,
    held: Held | None,
    payload: float,
    start: Start,
    pace: Pace,
    grip_time: float,
) -> Routine:
    """Plan from the measured `posture` [rad] to the end of a lift, or raise `NoLiftError`.

    The robot rests for `grip_time` [s] while its gripper opens or closes.
    """
    lift = plan_lift(payload, replace(start, balanced_grip=True), body, pace)
    assert lift.trajectory is not None
    empty, grip = Lifter(body, 0.0), lift.angles[0]
    brisk = _brisk(pace)
    stages, posture = _put_down(empty, posture, held, brisk, grip_time)
    taken = Held(lift.lifter.payload, grip)
    stages.append(Stage("reaching", empty, _move(empty, posture, grip, brisk), None))
    stages.append(Stage("gripping", lift.lifter, _pause(grip, grip_time), taken))
    stages.append(Stage("lifting", lift.lifter, lift.trajectory, taken))
    return Routine(stages, lift)


def plan_parking(
    body: Body, posture: Floats, held: Held | None, park: Floats, pace: Pace, grip_time: float
) -> Routine:
    """Plan to put the load back where it was taken up, and to go on to the posture `park` [rad]."""
    empty, brisk = Lifter(body, 0.0), _brisk(pace)
    stages, posture = _put_down(empty, posture, held, brisk, grip_time)
    stages.append(Stage("parking", empty, _move(empty, posture, park, brisk), None))
    return Routine(stages, None)


def _brisk(pace: Pace) -> Pace:
    return replace(pace, slack=max(pace.slack, MOVE_SLACK))


def _put_down(
    empty: Lifter, posture: Floats, held: Held | None, pace: Pace, grip_time: float
) -> tuple[list[Stage], Floats]:
    """Return the stages that empty the hand, and the posture after them."""
    posture = np.clip(posture, empty.lower, empty.upper)
    if held is None:
        return [], posture
    laden = Lifter(empty.body, held.payload)
    lowering = Stage("lowering", laden, _move(laden, posture, held.grip, pace), held)
    return [lowering, Stage("releasing", empty, _pause(held.grip, grip_time), None)], held.grip


def _move(lifter: Lifter, first: Floats, last: Floats, pace: Pace) -> Trajectory:
    if np.abs(last - first).max() < SAME_POSTURE:
        return _pause(last, 0.1)
    # A robot that was halted may stand past its margin, and must still be able to leave.
    clearance = float(lifter.clearance(lifter.statics(first).zmp))
    if 0.0 < clearance < lifter.body.zmp_margin - HOLDS * lifter.body.foot:
        lifter = Lifter(replace(lifter.body, margin=clearance / 2.0), lifter.payload)
    return plan_move(lifter, first, last, pace)


def _pause(posture: Floats, duration: float) -> Trajectory:
    times = np.linspace(0.0, duration, int(duration / PAUSE_STEP) + 2)
    return Trajectory(
        times, np.tile(posture, (len(times), 1)), np.zeros((len(times), len(posture)))
    )
