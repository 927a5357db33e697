"""`adaptive_controller`: answers each joint state with a command, and reports its estimate."""

import time
from collections import deque
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory
from worm_bringup.msg import Estimate, Reading, Route

from worm_common.errors import InfeasibleError
from worm_common.ros.guarded import GuardedNode
from worm_common.ros.messages import NANO, seconds
from worm_common.ros.node import ERROR, Health
from worm_common.safety.drives import COMMAND_TIMEOUT
from worm_common.safety.interlock import JointError, JointSample
from worm_control.controller import PAPERS, Controller, stand_by
from worm_control.estimation.estimator import restart_peaks
from worm_control.model.joints import FAULT_STRAIN, JointMap
from worm_control.model.reference import (
    LEAD,
    START_WINDOW,
    append,
    end_time,
    needed_until,
    new_reference,
)
from worm_control.model.route import distances_along, new_route
from worm_control.model.settings import LONGEST_ROUTE, Robot
from worm_control.model.signals import TICK, new_command, new_motion, new_reading
from worm_control.plugins import ControlFunction
from worm_control.ros.commands import CommandWriter
from worm_control.ros.gains import GainSender
from worm_control.ros.parking import StopRequest
from worm_control.ros.records import write_record
from worm_control.ros.sensing import Sensing

_STEP_TIME = 0.0008
"""[s] that computing and sending a command takes."""
_LATENCIES_KEPT = 20_000
_CLAIMED_SPEED = 0.1
"""[1/s] of a link's swing. A reading with such a rate cannot also stand still."""
_REPEATS_FOR = 0.8 * COMMAND_TIMEOUT
"""[s] of equal readings that count as a fault, just before the drives' own time-out would."""


class ControllerNode(GuardedNode):
    """Drives the worm from the start of a new reference to its end, or to the first fault."""

    def __init__(
        self,
        robot: Robot,
        controller: Controller,
        control: ControlFunction,
        drives_node: str = "worm_simulator",
        lockstep_wait: float = 0.0,
        **options: Any,
    ) -> None:
        """With `lockstep_wait` [s], keep in lockstep: wait for inputs, and answer every sample."""
        joints, body = JointMap(robot), controller.body
        stale_after = 2.0 * lockstep_wait or COMMAND_TIMEOUT
        ranges = joints.ranges(FAULT_STRAIN)
        super().__init__("adaptive_controller", joints.sensed, ranges, stale_after, **options)
        self._controller, self._control = controller, control
        self._map, self._lockstep_wait = joints, lockstep_wait
        self._estimate = controller.estimator.estimate
        self._reading, self._command = new_reading(body), new_command(body)
        self._reference, self._point = new_reference(body), new_motion(body)
        self._last_sample: JointSample | None = None
        self._read_at, self._unanswered, self._owes_hold = 0.0, False, False
        self._reported_at = self._changed_at = self._more_due_until = 0.0
        self._aim_at_change = list(self._reading.lengths)
        self._latencies: deque[float] = deque(maxlen=_LATENCIES_KEPT)
        self._worst_latency = 0.0
        self._readings = self.create_publisher(Reading, "reading", 1)
        self._source = time.time()  # tells this process's count of distance from the last one's
        self._stop_request = StopRequest(self)
        self._estimates = self.create_publisher(Estimate, "estimate", 1)
        self._sensing = Sensing(self, body, robot.spikes, self._retry)
        self._gains = GainSender(self, drives_node, joints, self._command)
        self._outgoing = CommandWriter(joints, bool(body.position_drive))
        self.create_subscription(JointTrajectory, "reference", self._extend_reference, 20)
        if body.steers:
            new_route([(0.0, 0.0), (1.0, 0.0)], 1.0, 2, True)  # which loads its library in time
            self.create_subscription(Route, "route", self._take_route, 10)
        if lockstep_wait:
            self.create_steady_timer(lockstep_wait / 4, self._retry)

    def step(self, sample: JointSample) -> None:
        body, reading = self._controller.body, self._reading
        if sample.velocities is None and not body.position_drive:
            raise JointError("a force drive needs velocities in the joint states")
        if self._is_repeated(sample):
            return
        self._last_sample, self._read_at, self._unanswered = sample, self._heard_at or 0.0, True
        reading.header.time = sample.time
        reading.header.steering = self._map.steering_angle(sample.positions)
        links = body.segments - 1
        reading.lengths[:] = self._map.lengths(sample.positions[:links])
        if sample.velocities and reading.header.has_rates:
            reading.rates[:] = self._map.rates(sample.velocities[:links])
        self._answer()

    def hold(self) -> None:
        self._owes_hold = self._owes_hold or bool(self._estimate.header.active)
        self._estimate.header.active = False
        # A hold at an old reading would be a jump. With none that is fresh, the drives time out.
        if self._owes_hold and self._last_sample and self._is_fresh():
            self._owes_hold = False
            self.commands.publish(self._outgoing.hold(self._last_sample.positions))
        # After a freeze the next readings may be old too, and only stamps in wall time show that.
        self._owes_hold &= bool(self._controller.body.latency)

    def park(self) -> bool:
        if self.interlock.running:
            self._stop_request.send_once()
        return not self.interlock.running

    def health(self) -> Health:
        if self._estimate.header.failed_actuator:
            return ERROR, f"actuator {self._estimate.header.failed_actuator} has failed"
        return super().health()

    def figures(self) -> dict[str, float | str]:
        figures = super().figures()
        if self._latencies:
            median, high = np.percentile(np.fromiter(self._latencies, float), [50, 99])
            for name, value in ("median", median), ("p99", high), ("worst", self._worst_latency):
                figures[f"latency {name} [ms]"] = round(1e3 * value, 2)
        return figures

    def _take_route(self, message: Route) -> None:
        body, points = self._controller.body, list(zip(message.east, message.north, strict=False))
        length = distances_along(points)[-1] if points else body.rest_length
        if not 0.0 < length <= LONGEST_ROUTE * body.rest_length or np.isnan(message.curvature):
            self.get_logger().warning("route is ignored: it is NaN, one point, or too long.")
            return
        route = new_route(points or None, body.rest_length, body.segments, True)
        route.state.curvature = message.curvature
        self._controller = self._controller._replace(route=route)

    def _extend_reference(self, message: JointTrajectory) -> None:
        state, began_at = self._reference.state, seconds(message.header.stamp)
        self._more_due_until = time.monotonic() + self._lockstep_wait * bool(message.points)
        if not message.points or message.joint_names != self._map.driven:
            self._retry()
            return
        index = round(seconds(message.points[0].time_from_start) / state.period)
        if index == 0 and abs(self._reading.header.time - began_at) < START_WINDOW:
            try:
                self.arm()
            except InfeasibleError:
                return  # the estimate tells the manager why
            state.start, state.count = began_at, 0
        if self.interlock.running and (began_at, index) == (state.start, state.count):
            links = len(self._map.names)
            for point in message.points:
                self._point.lengths[:] = point.positions[:links]
                self._point.rates[:] = point.velocities[:links]
                self._point.accelerations[:] = point.accelerations[:links]
                if self._map.clamps:
                    self._point.clamps[:] = self._map.closures(point.positions[links:])
                append(self._reference, self._point)
            self._retry()

    def _retry(self) -> None:
        if self._unanswered:
            try:
                self._answer()
            except JointError as error:
                self.refuse(str(error))

    def _answer(self) -> None:
        now, body = self._reading.header.time, self._controller.body
        covered = end_time(self._reference) >= needed_until(body, now) - 1e-6
        at_rest = not any(self._point.rates) and not any(self._map.openings(self._point.clamps))
        # In lockstep a worm at rest waits too, or its run would end while the manager plans.
        is_over = at_rest and time.monotonic() >= self._more_due_until
        complete = self._sensing.has_reached(now) and (
            covered or is_over or not self.interlock.running
        )
        if not complete and time.monotonic() - self._read_at < self._lockstep_wait:
            return
        self._unanswered = False
        try:
            self._sensing.complete(self._reading, float(self._estimate.header.head_position))
        except JointError as error:
            self.refuse(str(error))
            self._send_estimate(now)  # so that `start` can name the sensor
            return
        if self.interlock.running and not covered and not at_rest:
            self.halt("the reference ran out: is reference_generator running?")
        elif self.interlock.running and now - end_time(self._reference) > START_WINDOW:
            self.interlock.stop()
        if self.interlock.running:
            self._drive()
        else:
            self.hold()
            stand_by(self._controller, self._reading)
            if self._lockstep_wait:
                self.commands.publish(JointTrajectory())
        if self._readings.get_subscription_count():
            self._readings.publish(write_record(Reading, self._reading, now))
        self._send_estimate(now)

    def _send_estimate(self, now: float) -> None:
        if abs(now - self._reported_at) > TICK - 0.5 * self._controller.body.period:
            self._reported_at = now
            problem = "the emergency stop is latched" if self.interlock.emergency else ""
            problem = problem or self.reading_problem()
            openings = self._map.openings(self._controller.estimator.wanted.clamps)
            extras = {"problem": problem, "source": self._source, "openings": openings}
            extras["measured_at"] = self._estimate.header.time
            self._estimates.publish(write_record(Estimate, self._estimate, now, **extras))
            restart_peaks(self._estimate)
            self._gains.update()

    def _drive(self) -> None:
        body, header = self._controller.body, self._reading.header
        if body.latency:  # then the stamps are wall time, and the drives have a cycle to catch
            missed = (self._age() + _STEP_TIME) // body.period + 1 - body.latency
            header.lateness = min(max(missed, 0.0) * body.period, 0.5 * LEAD)
        self._control(self._controller, self._reading, self._reference, self._command)
        message = self._outgoing.write(self._command, self._controller.state.law == PAPERS)
        if not self._is_fresh():
            raise JointError("joint_states are stale: this node was held up")
        self.commands.publish(message)
        if body.latency:
            self._latencies.append(self._age())
            self._worst_latency = max(self._worst_latency, self._latencies[-1])

    def _is_fresh(self) -> bool:
        if self._controller.body.latency:
            return self._age() < COMMAND_TIMEOUT
        return time.monotonic() - self._read_at < (1.5 * self._lockstep_wait or COMMAND_TIMEOUT)

    def _age(self) -> float:
        return self.get_clock().now().nanoseconds / NANO - self._reading.header.time

    def _is_repeated(self, sample: JointSample) -> bool:
        """A bridge repeats its last reading under new stamps when the drives fall silent."""
        body, last = self._controller.body, self._last_sample
        aim = self._controller.estimator.wanted.lengths
        if self._lockstep_wait or not (self.interlock.running and last and last[1:] == sample[1:]):
            self._changed_at, self._aim_at_change = sample.time, list(aim)
            return False
        rates = self._map.rates(sample.velocities[: len(aim)]) if sample.velocities else []
        claims_motion = any(abs(rate) > _CLAIMED_SPEED * body.max_swing for rate in rates)
        moved = max(abs(a - b) for a, b in zip(aim, self._aim_at_change, strict=True))
        if sample.time - self._changed_at > _REPEATS_FOR and (claims_motion or moved > body.tube):
            raise JointError("joint_states are stale: the values stand still while driven")
        return claims_motion
