"""The base of a node that commands drives: one interlock and one check of the joint states."""

import time
from collections.abc import Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from worm_common.errors import InfeasibleError
from worm_common.ros import emergency
from worm_common.ros.messages import seconds
from worm_common.ros.node import ERROR, LATCHED, NEWEST, OK, WARN, Health, HealthNode
from worm_common.safety.drives import COMMAND_TIMEOUT, PROBLEM_TOPIC
from worm_common.safety.interlock import Interlock, JointError, JointReader, JointSample, State

SETTLING_TIME = 0.5
"""[s] for which the readings must be sound before a start."""
RESET_DELAY = 0.25
"""[s] that a reset waits: for `worm_safety` to store the same stop, and to hear a held button."""
_GONE_AFTER = 20.0
"""Times `stale_after` of silence, after which there are no drives left to park."""
_BEATS_A_SECOND = round(1.0 / emergency.HEARTBEAT_PERIOD)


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
        self._reader = JointReader(joints, ranges, max_gap=COMMAND_TIMEOUT)
        self._joints = set(joints)
        self._stale_after = stale_after
        self._heard_at: float | None = None
        self._sequence = -1
        self._problem, self._problem_at = "", -SETTLING_TIME
        self._drive_problem = ""
        self.create_subscription(String, PROBLEM_TOPIC, self._hear_drives, LATCHED)
        self.create_subscription(JointState, "joint_states", self._read, NEWEST)
        self.create_steady_timer(stale_after / 2, self._check_age)
        self._created_at, self._stops = time.monotonic(), 0
        self._latch = emergency.stop_latch(self)
        if self._latch.is_set():
            self.interlock.emergency_stop()
        emergency.take_emergency_stops(self, self._emergency_stop)
        self.create_service(Trigger, "reset", self._reset, callback_group=ReentrantCallbackGroup())
        self._state_topic = self.create_publisher(String, emergency.STATE, LATCHED)
        self._heartbeat = self.create_publisher(Empty, emergency.HEARTBEAT, NEWEST)
        self._last_state: State | None = None
        self._beats = 0
        self.create_steady_timer(emergency.HEARTBEAT_PERIOD, self._announce)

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
        if self._drive_problem:
            return self._drive_problem
        if time.monotonic() - self._problem_at < SETTLING_TIME:
            return self._problem
        return "waiting for joint_states" if self._heard_at is None else ""

    def arm(self, to_park: bool = False) -> None:
        """Start the interlock, or raise why the machine must not move."""
        self._notice_stop()
        if self.ending and not to_park:
            raise InfeasibleError("Cannot start: the node is ending.")
        if not self.interlock.emergency and (problem := self.reading_problem()):
            raise InfeasibleError(f"Cannot start: {problem}.")
        self.interlock.start()

    def drives_are_gone(self) -> bool:
        silence = time.monotonic() - (self._heard_at or self._created_at)
        return silence > _GONE_AFTER * self._stale_after

    def state(self) -> State:
        if self.interlock.emergency:
            return State.EMERGENCY_STOP
        if self.interlock.fault:
            return State.FAULT
        if self.ending:
            return State.PARKING
        if self.interlock.running:
            return State.RUNNING
        return State.WAITING if self.reading_problem() else State.READY

    def health(self) -> Health:
        if self.interlock.fault:
            # The drives' own word comes later than its symptoms, and explains them.
            cause = "" if self.interlock.emergency else self._drive_problem
            return ERROR, cause or self.interlock.fault
        if problem := self.reading_problem():
            return WARN, problem
        return OK, "running" if self.interlock.running else "waiting for start"

    def figures(self) -> dict[str, float | str]:
        return {"reordered joint states dropped": self._reader.reordered}

    def _read(self, message: JointState, info: dict[str, Any]) -> None:
        names = message.name
        if self._joints.isdisjoint(names):
            return
        self._notice_stop()
        now = time.monotonic()
        self._check_age()  # a frozen process wakes to a queue of old readings
        self._heard_at = now
        try:
            self._check_source(info.get("publication_sequence_number"))
            sample = self._reader.read(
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

    def _hear_drives(self, problem: String) -> None:
        self._drive_problem = problem.data
        if problem.data and self.interlock.running:
            self.halt(problem.data)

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

    def _announce(self) -> None:
        self._notice_stop()
        self._heartbeat.publish(Empty())
        self._beats += 1
        # Once a second in any case, to have the last word after `worm_safety` has said `down`.
        if (state := self.state()) != self._last_state or not self._beats % _BEATS_A_SECOND:
            self._last_state = state
            self._state_topic.publish(String(data=state.value))

    def _notice_stop(self) -> None:
        """Take up a stop that only `worm_safety` has heard."""
        if not self.interlock.emergency and self._latch.is_set():
            self.interlock.emergency_stop()
            self.hold()

    def _emergency_stop(self) -> None:
        self._stops += 1
        self.interlock.emergency_stop()
        self.hold()
        self._latch.set()

    async def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._notice_stop()
        try:
            if self.interlock.emergency:
                await self._release_stop()
        except OSError as error:
            response.message = f"The stored stop cannot be removed: {error}."
            return response
        response.success = not self.interlock.emergency
        released = "Released. Nothing moves until the next start."
        response.message = released if response.success else "The stop is still being given."
        return response

    async def _release_stop(self) -> None:
        stops = self._stops
        await self.pause(RESET_DELAY)
        if self._stops == stops:
            self._latch.clear()
            self.interlock.reset()
            await self.pause(emergency.HEARTBEAT_PERIOD)  # until the other nodes know it too
