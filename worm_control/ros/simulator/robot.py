"""The base of both simulator nodes: the body, its sensors' topics, and the finish line."""

import math
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import Imu, JointState
from visualization_msgs.msg import MarkerArray

from worm_common.ros.messages import floats, joint_state, point, quaternion, stamp
from worm_common.ros.node import LATCHED, HealthNode
from worm_common.ros.parameters import setting
from worm_control.estimation.inclinometer import HEAD
from worm_control.model.joints import JointMap
from worm_control.model.rotations import attitude
from worm_control.model.settings import GRAVITY, Robot
from worm_control.ros.frames import MAP, frame_prefix, with_prefix
from worm_control.ros.simulator.course import course_markers
from worm_control.ros.simulator.referee import Judging
from worm_control.sim.loop import DriveFunction
from worm_control.sim.referee import Referee
from worm_control.sim.sensors import NOISE_ROWS, draw_noise, sense
from worm_control.sim.simulator import Simulator
from worm_control.sim.trace import frames_per_sample
from worm_control.sim.world import Course

_IDEAL = 1e-12
"""A variance: 0 would mean that it is unknown."""


class World(NamedTuple):
    robot: Robot  # as stated
    limits: Robot | None  # the true robot, if its limits are judged
    course: Course
    simulator: Simulator
    move: DriveFunction
    referee: Referee
    seed: int


class SimulatedRobot(HealthNode):
    """The run begins with the first command that moves the worm."""

    def __init__(self, world: World, states_topic: str, **options: Any) -> None:
        super().__init__("worm_simulator", **options)
        robot, simulator, self._move = world.robot, world.simulator, world.move
        self.simulator, self.joints, self.clock = simulator, JointMap(robot), simulator.chain.state
        self._judging = Judging(self, world.referee, simulator.chain, world.limits)
        self._random = np.random.default_rng(world.seed)
        self._impulses = list(simulator.chain.actuator_impulses)
        self._joint_state = joint_state(0, self.joints.commanded)
        self._spike_state = joint_state(0, robot.spikes)
        self._imu = Imu()
        self._imu.header.frame_id = frame_prefix(self) + HEAD
        self._imu.angular_velocity_covariance[0] = -1.0  # which means: not measured
        self._imu_orients = setting(self, "imu_orientation", True)
        self._imu.orientation_covariance[0] = _IDEAL if self._imu_orients else -1.0
        self._imu.linear_acceleration_covariance[0] = -1.0 if self._imu_orients else _IDEAL
        self._head_speed = 0.0
        self._joint_states = self.create_publisher(JointState, states_topic, 5)
        self._spike_states = self.create_publisher(JointState, "spike_states", 5)
        self._imus = self.create_publisher(Imu, "imu", 5)
        self._pose, self._fixed_at = PoseStamped(), simulator.reading.header.fix_time
        self._pose.header.frame_id = frame_prefix(self) + MAP
        if simulator.body.has_pose:
            self._poses = self.create_publisher(PoseStamped, "pose", 5)
        tilt = float(simulator.sensing.state.slope_bias) if simulator.body.has_imu else 0.0
        course = with_prefix(course_markers(robot, world.course, tilt), frame_prefix(self))
        self.create_publisher(MarkerArray, "course", LATCHED).publish(course)

    def figures(self) -> dict[str, float | str]:
        chain = self.simulator.chain
        return {
            "time [s]": round(self.clock.time, 3),
            **self._judging.figures(),
            "head distance [m]": round(chain.positions[0], 4),
            "fastest segment [m/s]": round(max(map(abs, chain.speeds)), 4),
        }

    def advance(self, duration: float, epoch: float = 0.0) -> None:
        """Move, and publish a sample stamped `epoch` later than the simulator's own time."""
        simulator, frames = self.simulator, frames_per_sample(duration)
        drives, sensing = simulator.state, simulator.sensing
        was_driven = not drives.holding and sensing.state.samples
        for _ in range(frames):
            self._move(simulator, duration / frames)
        if was_driven and drives.holding:
            self.get_logger().info("No commands: the drives hold.")
        if sensing.state.samples % NOISE_ROWS == 0:
            draw_noise(sensing, self._random)
        sense(sensing, simulator.chain, simulator.reading)
        self._publish_pose(epoch)
        self._publish(stamp(epoch + self.clock.time), duration)
        moved = self.clock.peak_swing > 0.01 * simulator.body.max_swing
        if moved and not (drives.holding or self._judging.begun):
            self._judging.begin()
        if self._judging.watch():
            figures = (f"{key} {value}" for key, value in self.figures().items() if value != "")
            self.get_logger().info(", ".join(figures))

    def _publish_pose(self, epoch: float) -> None:
        seen = self.simulator.reading.header
        if seen.fix_time != self._fixed_at:
            self._fixed_at, self._pose.header.stamp = seen.fix_time, stamp(epoch + seen.fix_time)
            self._pose.pose.position = point(seen.fix_east, seen.fix_north, 0.0)
            self._pose.pose.orientation = quaternion(attitude(0.0, 0.0, seen.fix_yaw))
            self._poses.publish(self._pose)

    def _publish(self, now: Any, duration: float) -> None:
        body, reading, state = self.simulator.body, self.simulator.reading, self._joint_state
        self._spike_state.header.stamp = self._imu.header.stamp = state.header.stamp = now
        if body.has_spike_force:
            self._spike_state.effort = floats(reading.spike_forces)
            self._spike_states.publish(self._spike_state)
        if body.has_imu:
            self._fill_imu(reading.header.slope, reading.header.bank, reading.header.yaw, duration)
            self._imus.publish(self._imu)
        openings = self.joints.openings(self.simulator.chain.closures)
        steering = self.joints.steering_positions(reading.header.steering)
        state.position = floats(self.joints.positions(reading.lengths) + openings + steering)
        if not body.position_drive:
            before, self._impulses = self._impulses, list(self.simulator.chain.actuator_impulses)
            forces = ((b - a) / duration for a, b in zip(before, self._impulses, strict=True))
            still = [0.0] * len(openings + steering)
            state.velocity = floats(self.joints.velocities(reading.rates) + still)
            state.effort = floats(self.joints.efforts(forces) + openings + [0.0] * len(steering))
        self._joint_states.publish(state)

    def _fill_imu(self, slope: float, bank: float, yaw: float, duration: float) -> None:
        if self._imu_orients:
            self._imu.orientation = quaternion(attitude(slope, bank, yaw))
        else:
            before, self._head_speed = self._head_speed, float(self.simulator.chain.speeds[0])
            force = self._imu.linear_acceleration
            force.x = GRAVITY * math.sin(slope) + (self._head_speed - before) / duration
            force.y = GRAVITY * math.sin(bank)
            force.z = GRAVITY * math.sqrt(max(math.cos(slope) ** 2 - math.sin(bank) ** 2, 0.0))
