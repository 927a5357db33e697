"""The base of a node that commands drives: one interlock and one check of the joint states."""

import time
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from worm_common.drives import COMMAND_TIMEOUT
from worm_common.errors import InfeasibleError
from worm_common.ros.messages import seconds
from worm_common.ros.node import ERROR, NEWEST, OK, WARN, Health, HealthNode
from worm_common.safety import Interlock, JointError, JointSample, JointWatch

SETTLING_TIME = 0.5
"""[s] for which the readings must be sound before a start."""


class GuardedNode(HealthNode):
    """Calls `step` for each sound joint state, and `hold` at once when it halts.

    Subclasses publish on `commands` only in answer to a joint state. So stale states or a dead
    process end the stream, and the drives' own time-out holds the joints.
    """

    def __init__(
        self,
        name: str,
        joints: Sequence[str],
        ranges: Sequence[tuple[float, float]],
        stale_after: float = COMMAND_TIMEOUT,
        **options: Any,
    ) -> None:
        """`stale_after` [s] is wall time. Raise it only where a simulator waits for this node."""
        super().__init__(name, **options)
        self.interlock = Interlock()
        self.commands = self.create_publisher(JointTrajectory, "commands", 1)
        self._watch = JointWatch(joints, ranges, max_gap=COMMAND_TIMEOUT)
        self._joints = set(joints)
        self._stale_after = stale_after
        self._heard_at: float | None = None
        self._sequence = -1
        self._problem, self._problem_at = "", -SETTLING_TIME
        self.create_subscription(JointState, "joint_states", self._read, NEWEST)
        self.create_steady_timer(stale_after / 2, self._check_age)
        self.create_trigger("emergency_stop", self._emergency_stop)
        self.create_trigger("reset", self._reset)

    def step(self, sample: JointSample) -> None:
        """Act on one reading. It comes whether or not the interlock is running."""
        raise NotImplementedError

    def hold(self) -> None:
        """Drop the motion in progress and hold the joints where they are."""
        raise NotImplementedError

    def halt(self, cause: str) -> None:
        """Stop at once, until the next start."""
        self.interlock.halt(cause)
        self.hold()

    def refuse(self, problem: str) -> None:
        """Halt for a bad reading, and allow no start until the readings have been sound a while."""
        self._problem, self._problem_at = problem, time.monotonic()
        if self.interlock.running:
            self.halt(problem)

    def reading_problem(self) -> str:
        """Return why the joint states cannot be trusted now, or an empty string."""
        if time.monotonic() - self._problem_at < SETTLING_TIME:
            return self._problem
        return "waiting for joint_states" if self._heard_at is None else ""

    def arm(self) -> None:
        """Start the interlock, or raise why the machine must not move."""
        if problem := self.reading_problem():
            raise InfeasibleError(f"Cannot start: {problem}.")
        self.interlock.start()

    def health(self) -> Health:
        if self.interlock.fault:
            return ERROR, self.interlock.fault
        if problem := self.reading_problem():
            return WARN, problem
        return OK, "running" if self.interlock.running else "waiting for start"

    def figures(self) -> dict[str, float | str]:
        return {"reordered joint states dropped": self._watch.reordered}

    def _read(self, message: JointState, info: dict[str, Any]) -> None:
        names = message.name
        if self._joints.isdisjoint(names):
            return
        self._check_age()  # a frozen process wakes to a queue of old readings
        self._heard_at = time.monotonic()
        try:
            self._check_source(info.get("publication_sequence_number"))
            sample = self._watch.read(
                seconds(message.header.stamp),
                names,
                message.position,
                message.velocity,
                message.effort,
            )
            if sample is not None:
                self.step(sample)
        except JointError as error:
            self.refuse(str(error))

    def _check_source(self, sequence: int | None) -> None:
        if sequence is None:  # this middleware does not number its messages
            second = self.count_publishers("joint_states") > 1
        else:
            second, self._sequence = sequence <= self._sequence, sequence
        if second:
            raise JointError("a second source publishes the same joints on joint_states")

    def _check_age(self) -> None:
        if self._heard_at is not None and time.monotonic() - self._heard_at > self._stale_after:
            self.refuse(f"joint_states are stale: none for over {self._stale_after:g} s")

    def _emergency_stop(self) -> str:
        self.interlock.emergency_stop()
        self.hold()
        return "Stopped. Call `reset`, then start again."

    def _reset(self) -> str:
        self.interlock.reset()
        return "Released. Nothing moves until the next start."
