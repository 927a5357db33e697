"""`worm_simulator`: the body and its drives, on its own clock or behind ros2_control."""

import math
import time
from typing import Any

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, JointState
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from worm_common.drives import COMMANDS_TOPIC, STATES_TOPIC
from worm_common.ros.messages import floats, joint_state, seconds, stamp
from worm_common.ros.node import LATCHED, OK, WARN, Health, HealthNode
from worm_common.safety import JointError, by_name
from worm_control.joints import JointMap
from worm_control.physics import mean_distance
from worm_control.ros.gains import gain_parameters
from worm_control.ros.markers import course_markers
from worm_control.settings import Course, Robot
from worm_control.simulator import NOISE_ROWS, Simulator, accept_command, draw_noise, drive, sense
from worm_control.storage import fill
from worm_control.trace import frames_per_sample


class _SimulatedRobot(HealthNode):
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
        self._joint_state, self._spike_state = (
            joint_state(0, self.joints.names),
            joint_state(0, robot.spikes),
        )
        self._imu = Imu()
        self._imu.header.frame_id = "base_link"
        self._imu.angular_velocity_covariance[0] = self._imu.linear_acceleration_covariance[
            0
        ] = -1.0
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
            "finished": str(self._ended_at < math.inf),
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
            half = -0.5 * float(reading.header.slope)
            self._imu.orientation.y, self._imu.orientation.w = math.sin(half), math.cos(half)
            self._imus.publish(self._imu)
        state.position = floats(self.joints.positions(reading.lengths))
        if not body.position_drive:
            before, self._impulses = self._impulses, list(self.simulator.chain.actuator_impulses)
            forces = ((b - a) / duration for a, b in zip(before, self._impulses, strict=True))
            state.velocity = floats(self.joints.velocities(reading.rates))
            state.effort = floats(self.joints.efforts(forces))
        self._joint_states.publish(state)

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
            self._ended_at = now
            self.get_logger().info(
                ", ".join(f"{key} {value}" for key, value in self.figures().items())
            )
            if self._stop.service_is_ready():
                self._stop.call_async(Trigger.Request())


class SimulatorNode(_SimulatedRobot):
    """Takes what joint_trajectory_controller takes, and publishes /clock."""

    def __init__(
        self, *robot: Any, patience: float = 0.0, speed: float = 1.0, **options: Any
    ) -> None:
        """With `patience` [s], wait that long for each sample's answer. `speed` 1 is real time."""
        super().__init__(*robot, states_topic="joint_states", **options)
        self._patience, self._interval = patience, self.simulator.body.period / speed
        self._in_step = self._answered = False
        self._due = self._sampled_at = time.monotonic()
        self._rate_mark, self._rate = (self._due, 0.0), 1.0
        self._clock_out = self.create_publisher(Clock, "/clock", 1)
        self.add_on_set_parameters_callback(self._set_gains)
        self.set_parameters_atomically([
            self.get_parameter_or(name, Parameter(name, value=gain))
            for name, gain in gain_parameters(self.joints, self.simulator.command).items()
        ])  # fmt: skip
        self.create_subscription(JointTrajectory, "commands", self._take_command, 1)
        self.create_steady_timer(max(self._interval, 1e-3), self._tick)
        self.create_steady_timer(2.0, self._measure_rate)

    def health(self) -> Health:
        if self._rate < 0.9:
            return WARN, f"/clock runs at {self._rate:.2f} of real time"
        return OK, "holding" if self.simulator.header.holding else "driven"

    def figures(self) -> dict[str, float | str]:
        return super().figures() | {"real-time factor": round(self._rate, 2)}

    def _measure_rate(self) -> None:
        (wall, simulated), self._rate_mark = self._rate_mark, (time.monotonic(), self.clock.time)
        self._rate = (self._rate_mark[1] - simulated) / (self._rate_mark[0] - wall)

    def _set_gains(self, parameters: list[Parameter]) -> SetParametersResult:
        command = self.simulator.command
        values = {p.name: p.value for p in parameters if p.name.startswith("gains.")}
        if not all(isinstance(v, int | float) and 0 <= v < math.inf for v in values.values()):
            return SetParametersResult(successful=False, reason="A gain is a number, 0 or more.")
        for j, name in enumerate(self.joints.names):
            for term, gains in ("p", command.p_gains), ("d", command.d_gains):
                if (gain := values.get(f"gains.{name}.{term}")) is not None:
                    gains[j] = gain * self.joints.scales[j] ** 2
        return SetParametersResult(successful=True)

    def _take_command(self, message: JointTrajectory) -> None:
        self._in_step, self._answered = self._patience > 0.0, True
        if message.points:
            self._aim(message.joint_names, message.points[-1])
        if self._in_step:
            self._tick()

    def _aim(self, names: list[str], point: Any) -> None:
        joints, command, still = self.joints, self.simulator.command, [0.0] * len(self.joints.names)
        try:
            positions, *others = (
                by_name(joints.names, names, getattr(point, field), field)
                for field in ("positions", "velocities", "accelerations", "effort")
            )
        except JointError:
            return  # an unusable command does not feed the watchdog
        if positions:
            velocities, accelerations, efforts = (values or still for values in others)
            command.target.lengths[:] = joints.lengths(positions)
            command.target.rates[:] = joints.rates(velocities)
            command.target.accelerations[:] = joints.rates(accelerations)
            command.forces[:] = joints.forces(efforts)
            accept_command(self.simulator)

    def _tick(self) -> None:
        now, period = time.monotonic(), self.simulator.body.period
        self._in_step = self._in_step and (
            self._answered or now - self._sampled_at < self._patience
        )
        if now < self._due - 0.5 * self._interval or (self._in_step and not self._answered):
            return
        interval = self._interval if self._in_step else period
        self._due, self._sampled_at, self._answered = (
            max(self._due, now - 0.2) + interval,
            now,
            False,
        )
        self.advance(period)
        if self.simulator.header.samples % math.ceil(0.02 / period) == 0:
            self._clock_out.publish(Clock(clock=stamp(self.clock.time)))


class HardwareSimulatorNode(_SimulatedRobot):
    """The far side of the topic hardware plugin: each command is answered with the next sample."""

    def __init__(self, *robot: Any, **options: Any) -> None:
        super().__init__(*robot, states_topic=STATES_TOPIC, **options)
        self._epoch = time.time()
        self.create_subscription(JointState, COMMANDS_TOPIC, self._take_command, 5)
        self.create_steady_timer(4.0 * self.simulator.body.period, self._run_unattended)

    def _take_command(self, message: JointState) -> None:
        body, command = self.simulator.body, self.simulator.command
        try:
            if body.position_drive:
                values = by_name(self.joints.names, message.name, message.position, "position")
            else:
                values = by_name(self.joints.names, message.name, message.effort, "effort")
        except JointError:
            values = None
        if values:
            if body.position_drive:
                command.target.lengths[:] = self.joints.lengths(values)
            else:
                command.forces[:] = self.joints.forces(values)
                fill(command.p_gains, 0.0)  # the force already includes the feedback
                fill(command.d_gains, 0.0)
            accept_command(self.simulator)
        self._run_until(seconds(message.header.stamp) + body.period)

    def _run_unattended(self) -> None:
        """Without commands, time goes on, and the drives fall back on their own damped hold."""
        body, command = self.simulator.body, self.simulator.command
        while self._epoch + self.clock.time < time.time() - 8.0 * body.period:
            if self.simulator.header.holding:
                fill(command.p_gains, body.p_gain)
                fill(command.d_gains, body.d_gain)
            self._run_until(self._epoch + self.clock.time + body.period)

    def _run_until(self, end: float) -> None:
        period, behind = self.simulator.body.period, end - self._epoch - self.clock.time
        if time.time() - self._epoch - self.clock.time > 1.0:  # this process was frozen
            self._epoch = time.time() - self.clock.time
        elif behind > 0.1 * period:
            self.advance(behind, self._epoch)
