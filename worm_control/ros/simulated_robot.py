"""The base of both simulator nodes: the body, its sensors' topics, and the finish line."""

import math
from typing import Any

import numpy as np
from sensor_msgs.msg import Imu, JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from worm_common.ros.messages import floats, joint_state, stamp
from worm_common.ros.node import LATCHED, HealthNode, setting
from worm_control.inclinometer import GRAVITY, HEAD
from worm_control.joints import JointMap
from worm_control.physics import mean_distance
from worm_control.ros.markers import course_markers
from worm_control.settings import Course, Robot
from worm_control.simulator import NOISE_ROWS, Simulator, draw_noise, drive, sense
from worm_control.trace import frames_per_sample

_IDEAL = 1e-12
"""A variance: 0 would mean that it is unknown."""


class SimulatedRobot(HealthNode):
    """The run, and the times of its faults, count from the first command that moves the worm."""

    def __init__(
        self,
        robot: Robot,
        course: Course,
        duration: float,
        simulator: Simulator,
        seed: int,
        *,
        states_topic: str,
        **options: Any,
    ) -> None:
        super().__init__("worm_simulator", **options)
        self.simulator, self.joints, self.clock = simulator, JointMap(robot), simulator.chain.header
        self._length, self._duration = course.length or math.inf, duration
        self._random = np.random.default_rng(seed)
        self._began_at = self._ended_at = math.inf
        self._impulses = list(simulator.chain.actuator_impulses)
        self._joint_state = joint_state(0, self.joints.names)
        self._spike_state = joint_state(0, robot.spikes)
        self._imu = Imu()
        self._imu.header.frame_id = HEAD
        self._imu.angular_velocity_covariance[0] = -1.0  # which means: not measured
        self._imu_orients = setting(self, "imu_orientation", True)
        self._imu.orientation_covariance[0] = _IDEAL if self._imu_orients else -1.0
        self._imu.linear_acceleration_covariance[0] = -1.0 if self._imu_orients else _IDEAL
        self._head_speed, self._status = 0.0, "running"
        self._joint_states = self.create_publisher(JointState, states_topic, 5)
        self._spike_states = self.create_publisher(JointState, "spike_states", 5)
        self._imus = self.create_publisher(Imu, "imu", 5)
        self._stop = self.create_client(Trigger, "gait_manager/stop")
        self.create_publisher(MarkerArray, "course", LATCHED).publish(course_markers(robot, course))
        self.clock.faults_from = math.inf

    def figures(self) -> dict[str, float | str]:
        clock = self.clock
        return {
            "time [s]": round(clock.time, 3),
            "run time [s]": round(max(min(clock.time, self._ended_at) - self._began_at, 0.0), 3),
            "status": self._status,
            "finished": str(self._status == "finished"),
            "distance [m]": round(mean_distance(self.simulator.chain), 4),
            "head distance [m]": round(self.simulator.chain.positions[0], 4),
            "fastest segment [m/s]": round(max(map(abs, self.simulator.chain.speeds)), 4),
            "peak spike [N]": round(clock.peak_spike, 3),
            "peak actuator [N]": round(clock.peak_actuator, 3),
            "peak strain": round(clock.peak_swing / clock.rest_length, 4),
        }

    def advance(self, duration: float, epoch: float = 0.0) -> None:
        """Move, and publish a sample stamped `epoch` later than the simulator's own time."""
        simulator, frames = self.simulator, frames_per_sample(duration)
        was_driven = not simulator.header.holding and simulator.header.samples
        for _ in range(frames):
            drive(simulator, duration / frames)
        if was_driven and simulator.header.holding:
            self.get_logger().info("No commands: the drives hold.")
        if simulator.header.samples % NOISE_ROWS == 0:
            draw_noise(simulator, self._random)
        sense(simulator)
        self._publish(stamp(epoch + self.clock.time), duration)
        self._judge()

    def _publish(self, now: Any, duration: float) -> None:
        body, reading, state = self.simulator.body, self.simulator.reading, self._joint_state
        self._spike_state.header.stamp = self._imu.header.stamp = state.header.stamp = now
        if body.has_spike_force:
            self._spike_state.effort = floats(reading.spike_forces)
            self._spike_states.publish(self._spike_state)
        if body.has_imu:
            self._fill_imu(float(reading.header.slope), duration)
            self._imus.publish(self._imu)
        state.position = floats(self.joints.positions(reading.lengths))
        if not body.position_drive:
            before, self._impulses = self._impulses, list(self.simulator.chain.actuator_impulses)
            forces = ((b - a) / duration for a, b in zip(before, self._impulses, strict=True))
            state.velocity = floats(self.joints.velocities(reading.rates))
            state.effort = floats(self.joints.efforts(forces))
        self._joint_states.publish(state)

    def _fill_imu(self, slope: float, duration: float) -> None:
        if self._imu_orients:
            turn = self._imu.orientation
            turn.y, turn.w = math.sin(-0.5 * slope), math.cos(-0.5 * slope)
        else:
            before, self._head_speed = self._head_speed, float(self.simulator.chain.speeds[0])
            force = self._imu.linear_acceleration
            force.x = GRAVITY * math.sin(slope) + (self._head_speed - before) / duration
            force.z = GRAVITY * math.cos(slope)

    def _judge(self) -> None:
        chain, now = self.simulator.chain, self.clock.time
        if math.isinf(self._began_at):
            if (
                not self.simulator.header.holding
                and self.clock.peak_swing > 0.01 * self.simulator.body.max_swing
            ):
                self._began_at = self.clock.faults_from = now
        elif math.isinf(self._ended_at) and (
            mean_distance(chain) >= self._length or now - self._began_at >= self._duration
        ):
            arrived = mean_distance(chain) >= self._length or math.isinf(self._length)
            self._ended_at, self._status = now, "finished" if arrived else "timed_out"
            self.get_logger().info(
                ", ".join(f"{key} {value}" for key, value in self.figures().items())
            )
            if self._stop.service_is_ready():
                self._stop.call_async(Trigger.Request())
