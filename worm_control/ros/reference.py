"""`reference_generator`: turns the ordered gait into link motion, a little ahead of the clock."""

import time
from typing import Any

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from worm_bringup.msg import Gait, GaitState
from worm_bringup.msg import Reading as ReadingMessage

from worm_common.ros.messages import seconds, stamp, trajectory_point
from worm_common.ros.node import ERROR, NEWEST, OK, WARN, Health, HealthNode
from worm_common.safety.interlock import JointError, by_name
from worm_control.model.generator import GAIT_LIFETIME, Generator
from worm_control.model.joints import JointMap
from worm_control.model.signals import Motion, Reading
from worm_control.ros.parking import StopRequest
from worm_control.ros.records import read_record, write_record

_BATCH = 0.02
"""[s] of reference in one message."""
_IDLE_REPORT = 0.1
_SILENCE = 0.5
"""[s] without joint states, after which there are no drives left to park."""
_JUMP = 1.0
"""[s] between two stamps, across which a run never catches up."""


class ReferenceNode(HealthNode):
    """`reference` is stamped with the time its run began, and holds lengths [m] and openings."""

    def __init__(
        self,
        generator: Generator,
        joints: JointMap,
        lockstep_wait: float = 0.0,
        reading: Reading | None = None,
        **options: Any,
    ) -> None:
        """In lockstep, wait `lockstep_wait` seconds of wall time for a gait before it expires.

        `reading` is kept up to date, for a gait that reads the sensors.
        """
        super().__init__("reference_generator", **options)
        self._generator, self._joints, self._lockstep_wait = generator, joints, lockstep_wait
        self._sample: JointState | None = None
        self._time = self._reported_at = self._ordered_at = 0.0
        self._had_run = False
        self._heard_at, self._stop_request = 0.0, StopRequest(self)
        self._references = self.create_publisher(JointTrajectory, "reference", 20)
        self._states = self.create_publisher(GaitState, "gait_state", 1)
        self.create_subscription(Gait, "gait", self._take_order, 1)
        self.create_subscription(JointState, "joint_states", self._tick, NEWEST)
        if reading:
            self.create_subscription(
                ReadingMessage, "reading", lambda m: read_record(m, reading), 1
            )
        if lockstep_wait:
            self.create_steady_timer(lockstep_wait / 4, self._extend)

    def health(self) -> Health:
        if self._generator.expired:
            return ERROR, f"no gait for {GAIT_LIFETIME:g} s: stopped until the next start"
        if self._sample is None:
            return WARN, "waiting for joint_states"
        return OK, "running" if self._generator.run else "waiting for start"

    def park(self) -> bool:
        if self._generator.run:
            self._stop_request.send_once()
        drives_are_gone = time.monotonic() - self._heard_at > _SILENCE + self._lockstep_wait
        return not self._generator.run or drives_are_gone

    def _take_order(self, message: Gait) -> None:
        read_record(message, self._generator.order)
        self._ordered_at = time.monotonic()
        if self._sample is None:
            return
        try:
            positions = by_name(
                self._joints.names, self._sample.name, self._sample.position, "position"
            )
        except JointError:
            return  # the controller reports it
        if positions:
            self._generator.follow(message.run, self._time, self._joints.lengths(positions))
            self._extend()

    def _tick(self, message: JointState) -> None:
        if self._joints.names[0] not in message.name:
            return
        now = seconds(message.header.stamp)
        if abs(now - self._time) > _JUMP:
            self._generator.run = 0.0
        self._sample, self._time, self._heard_at = message, now, time.monotonic()
        self._extend()
        if abs(now - self._reported_at) > _IDLE_REPORT:
            self._report_state()

    def _extend(self) -> None:
        generator = self._generator
        if self._lockstep_wait and self._had_run and not generator.run:
            self._references.publish(JointTrajectory())  # so that the controller waits no longer
        self._had_run = bool(generator.run)
        waiting = (
            time.monotonic() - self._ordered_at < self._lockstep_wait and not generator.expired
        )
        if not generator.is_due(self._time) or (waiting and generator.order_is_stale(self._time)):
            return
        points = [
            self._point(offset, motion) for offset, motion in generator.extend(self._time, _BATCH)
        ]
        message = JointTrajectory(joint_names=self._joints.driven, points=points)
        message.header.stamp = stamp(generator.began_at)
        self._references.publish(message)
        self._report_state()

    def _point(self, offset: float, motion: Motion) -> JointTrajectoryPoint:
        openings = self._joints.openings(motion.clamps)
        still = [0.0] * len(openings)
        rates, accelerations = [*motion.rates, *still], [*motion.accelerations, *still]
        return trajectory_point([*motion.lengths, *openings], rates, accelerations, time=offset)

    def _report_state(self) -> None:
        self._reported_at = self._time
        run = 0.0 if self._generator.expired else self._generator.run
        self._states.publish(write_record(GaitState, self._generator.gait, self._time, run=run))
