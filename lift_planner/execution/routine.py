"""All that a robot does for one lift: put down what it holds, reach, grip, lift and let go."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.model import Lifter
from lift_planner.errors import ImpossibleError, NoLiftError
from lift_planner.planning.optimal import plan_lift, plan_move
from lift_planner.planning.plan import Plan
from lift_planner.planning.problem import box_for, crouch
from lift_planner.planning.route import HOLDS
from lift_planner.task.scene import Block
from lift_planner.task.task import Pace, Start, Task
from lift_planner.task.workspace import Workspace
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

PAUSE_STEP = 0.02  # [s]
NO_MOVE_TIME = 0.1  # [s] of a stage that has nowhere to go
SAME_POSTURE = 1e-3  # [rad]
GRIP_TIME = 0.5  # [s]
LEFT_BOX = "an earlier box"
_ADVICE = "If you have taken the earlier boxes away, call release."
MOVE_SLACK = 0.3
"""Between grips the static peak matters little, so it may rise this much for a direct move."""


class Held(NamedTuple):
    """A load [kg] in the hand, the posture [rad] in which it was taken up, and its box [m]."""

    payload: float
    grip: Floats
    box: tuple[float, float] | None = None

    def left_at(self, body: Body, posture: Floats, stance: float) -> tuple[Block, ...]:
        """Return the box, if it has a size, as it stands when it is let go in this posture."""
        centre = complex(*Lifter(body, 0.0).points(posture)[-1]) + stance
        return () if self.box is None else (Block(LEFT_BOX, centre, complex(*self.box) / 2.0),)


class Situation(NamedTuple):
    """The measured `posture` [rad], the load in hand, and the boxes that were let go.

    In a preview the load `vanishes` once it is put back, so that it never bars the next one.
    """

    posture: Floats
    held: Held | None = None
    left: tuple[Block, ...] = ()
    vanishes: bool = False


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


class Mover(NamedTuple):
    """What all of a routine's motions share. The ankle is at x = `stance` [m] in the task's scene.

    The robot rests for `grip_time` [s] while its gripper opens or closes.
    """

    body: Body
    pace: Pace
    task: Task
    stance: float = 0.0
    grip_time: float = GRIP_TIME

    def lift(self, now: Situation, payload: float, load_at: tuple[float, float]) -> Routine:
        """Plan from `now` to the end of a lift, or raise `NoLiftError`."""
        stages, now = self._put_down(now)
        box = box_for(self.body, self.task, [load_at[1]])
        waiting = (Block("the box", complex(*load_at), box.half),) if box else ()
        others = apart_from(now.left, waiting)
        lift = self._lift_among(others, payload, load_at)
        try:
            reach = self._move(now.posture, lift.angles[0], None, waiting + others)
        except NoLiftError:
            if not box or load_at[1] <= box.half.imag:
                raise
            # The best grip may have its knees under the box, where they cannot get from standing.
            (x, z), half = load_at, box.half
            under = Block.between("its stand", (x - half.real, x + half.real), (-z, z - half.imag))
            lift = self._lift_among((*others, under), payload, load_at)
            reach = self._move(now.posture, lift.angles[0], None, waiting + others)
        assert lift.trajectory is not None
        empty, grip = Lifter(self.body, 0.0), lift.angles[0]
        taken = Held(lift.lifter.payload, grip, lift.task.box)
        stages.append(Stage("reaching", empty, reach, None))
        stages.append(Stage("gripping", lift.lifter, _pause(grip, self.grip_time), taken))
        stages.append(Stage("lifting", lift.lifter, lift.trajectory, taken))
        if self.task.place_at is not None:
            stages.append(Stage("releasing", empty, _pause(lift.angles[-1], self.grip_time), None))
        return Routine(stages, lift)

    def park(self, now: Situation, posture: Floats, exactly: bool = False) -> Routine:
        """Plan to put the load back where it was taken up, and to go on to `posture` [rad].

        Unless it must be that `exactly`, a crouch will do where a box now stands in the way.
        """
        stages, now = self._put_down(now)
        if not exactly and self._obstacle(posture, now.left):
            space = Workspace.around(self.body, None, self.task.scene.blocks(), now.left)
            low = crouch(Lifter(self.body, 0.0), self.pace, space, self.stance)
            posture = posture if low is None else low
        motion = self._move(now.posture, posture, None, now.left)
        return Routine([*stages, Stage("parking", Lifter(self.body, 0.0), motion, None)], None)

    def best_stance(self, payload: float, load_at: tuple[float, float]) -> Plan:
        start = Start(load_at, balanced_grip=True, free_stance=True)
        return plan_lift(payload, start, self.body, self.pace, self.task)

    def _lift_among(
        self, loose: tuple[Block, ...], payload: float, load_at: tuple[float, float]
    ) -> Plan:
        start = Start(load_at, balanced_grip=True, stance=self.stance)
        try:
            return plan_lift(payload, start, self.body, self.pace, self.task, loose)
        except NoLiftError as error:
            advice = f" {_ADVICE}" if any(block.name == LEFT_BOX for block in loose) else ""
            raise type(error)(error.reason + advice, error.limited_by) from None

    def _put_down(self, now: Situation) -> tuple[list[Stage], Situation]:
        """Return the stages that empty the hand, and how things are after them."""
        empty, held = Lifter(self.body, 0.0), now.held
        posture = np.clip(now.posture, empty.lower, empty.upper)
        if held is None:
            return [], now._replace(posture=posture)
        laden, back = (
            Lifter(self.body, held.payload),
            self._move(posture, held.grip, held, now.left),
        )
        stages = [
            Stage("lowering", laden, back, held),
            Stage("releasing", empty, _pause(held.grip, self.grip_time), None),
        ]
        put_back = () if now.vanishes else held.left_at(self.body, held.grip, self.stance)
        return stages, Situation(held.grip, None, now.left + put_back)

    def _obstacle(self, posture: Floats, loose: tuple[Block, ...]) -> str:
        """Return what meets in this posture with empty hands, or an empty string."""
        if not self.task.collisions:
            return ""
        space = Workspace.around(self.body, None, self.task.scene.blocks(), loose)
        pairs = zip(space.pairs, space.gaps(posture[None], self.stance)[0], strict=True)
        return next((p.name for p, gap in pairs if gap < 0.0 and isinstance(p.second, Block)), "")

    def _move(
        self, first: Floats, last: Floats, held: Held | None, loose: tuple[Block, ...]
    ) -> Trajectory:
        if np.abs(last - first).max() < SAME_POSTURE:
            return _pause(last, NO_MOVE_TIME)
        if obstacle := self._obstacle(last, loose):
            raise ImpossibleError(f"{obstacle} would meet on arrival. {_ADVICE}", "collision")
        body, lifter = self.body, Lifter(self.body, held.payload if held else 0.0)
        # A robot that was halted may stand past its margin, and must still be able to leave.
        clearance = float(lifter.clearance(lifter.statics(first).zmp))
        if 0.0 < clearance < body.zmp_margin - HOLDS * body.foot:
            lifter = Lifter(replace(body, margin=clearance / 2.0), lifter.payload)
        space = Workspace(body)
        if self.task.collisions:
            heights = lifter.points([first, last])[:, -1, 1].tolist()
            box = box_for(body, replace(self.task, box=held.box), heights) if held else None
            space = Workspace.around(body, box, self.task.scene.blocks(), loose)
        brisk = replace(self.pace, slack=max(self.pace.slack, MOVE_SLACK))
        return plan_move(lifter, first, last, brisk, space, self.stance)


def apart_from(left: tuple[Block, ...], load: Sequence[Block]) -> tuple[Block, ...]:
    """A box that was left where a new load waits is that load, or has made way for it."""
    return tuple(old for old in left if not any(map(old.overlaps, load)))


def _pause(posture: Floats, duration: float) -> Trajectory:
    times = np.linspace(0.0, duration, int(duration / PAUSE_STEP) + 2)
    return Trajectory(
        times, np.tile(posture, (len(times), 1)), np.zeros((len(times), len(posture)))
    )
