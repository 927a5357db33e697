"""The drives' own joint units, and the drives as ros2_control sees them."""

import math
from collections.abc import Iterable, Sequence

from worm_common.safety.drives import DrivenJoint, Drives
from worm_control.model.body import Body
from worm_control.model.settings import Robot, Steering

FAULT_STRAIN = 1.6
"""A fault may strain a link to this many times its range."""
_STEERING_PLAY = math.radians(10.0)
"""By which the steering may read past its range before that counts as a fault."""
_STEERING_ARM = 0.1
"""Rest lengths from the steering's axis at which the skid's force may act, unless it is stated."""


class JointMap:
    """position = sign * ratio * (length - offset). A positive ROS effort raises the position.

    A clamp's joint is its opening, from 0 to 1, so that a command of zero closes it.
    The gait moves the joints `driven`. A steering joint comes after them.
    """

    def __init__(self, robot: Robot) -> None:
        self.names = [joint.name for joint in robot.links]
        self.clamps = robot.clamps
        self.driven = self.names + self.clamps
        self.scales = [joint.sign * joint.ratio for joint in robot.links]
        self._offsets = [joint.offset for joint in robot.links]
        self._robot, self._steering = robot, (robot.steering or Steering()).joint
        self._steering_scale = self._steering.sign * self._steering.ratio
        self.steering = [self._steering.name] if robot.steering else []
        self.commanded, self.sensed = self.driven + self.steering, self.names + self.steering

    def positions(self, lengths: Iterable[float]) -> list[float]:
        return [s * (x - o) for x, s, o in zip(lengths, self.scales, self._offsets, strict=True)]

    def lengths(self, positions: Iterable[float]) -> list[float]:
        return [x / s + o for x, s, o in zip(positions, self.scales, self._offsets, strict=True)]

    def velocities(self, rates: Iterable[float]) -> list[float]:
        return [rate * scale for rate, scale in zip(rates, self.scales, strict=True)]

    def rates(self, velocities: Iterable[float]) -> list[float]:
        return [velocity / scale for velocity, scale in zip(velocities, self.scales, strict=True)]

    def efforts(self, forces: Iterable[float]) -> list[float]:
        return [-force / scale for force, scale in zip(forces, self.scales, strict=True)]

    def forces(self, efforts: Iterable[float]) -> list[float]:
        return [-effort * scale for effort, scale in zip(efforts, self.scales, strict=True)]

    def openings(self, closures: Iterable[float]) -> list[float]:
        return [1.0 - closure for closure in closures] if self.clamps else []

    def closures(self, openings: Iterable[float]) -> list[float]:
        return [float(opening < 0.5) for opening in openings]

    def steering_positions(self, angle: float) -> list[float]:
        return [self._steering_scale * (angle - self._steering.offset) for _ in self.steering]

    def steering_angle(self, positions: Sequence[float]) -> float:
        """`positions` end with the steering joint's, if there is one."""
        return (
            positions[-1] / self._steering_scale + self._steering.offset if self.steering else 0.0
        )

    def steering_rate(self, velocity: float) -> float:
        return velocity / self._steering_scale

    def steering_drive(self) -> DrivenJoint:
        """As an effort joint it is a geared motor, whose loop has the robot's `drive_lag`."""
        robot, steering, ratio = (
            self._robot,
            self._robot.steering or Steering(),
            self._steering.ratio,
        )
        torque = steering.max_torque or _STEERING_ARM * robot.rest_length * robot.max_side_force
        speed, effort = math.radians(steering.max_rate_deg) * ratio, torque / ratio
        straight = -self._steering_scale * self._steering.offset
        gain = effort / (speed * robot.drive_lag)
        return DrivenJoint(self._steering.name, straight, speed, effort, gain)

    def ranges(self, times: float = 1.0) -> list[tuple[float, float]]:
        """Return the lowest and highest position of each `sensed` joint, at `times` the strain."""
        robot, count = self._robot, len(self.names)
        swing = times * robot.max_strain * robot.rest_length
        angle = math.radians((robot.steering or Steering()).max_angle_deg) + _STEERING_PLAY
        ends = (
            self.positions([robot.rest_length + side * swing] * count)
            + self.steering_positions(side * angle)
            for side in (-1, 1)
        )
        return [(min(pair), max(pair)) for pair in zip(*ends, strict=True)]

    def drives(self, body: Body) -> Drives:
        initial = self.positions([body.rest_length] * len(self.names))
        speed = min(body.max_link_speed, 100.0 * body.rest_length)
        joints = tuple(
            DrivenJoint(
                name,
                position,
                max_speed=speed * abs(scale),
                max_effort=body.max_force / abs(scale),
                p_gain=body.p_gain / scale**2,
                d_gain=body.d_gain / scale**2,
                max_feedback=body.max_drive_feedback / abs(scale),
            )
            for name, position, scale in zip(self.names, initial, self.scales, strict=True)
        )
        joints += tuple(DrivenJoint(name, 0.0, 1.0 / body.clamp_time, 1.0) for name in self.clamps)
        joints += tuple(self.steering_drive() for _ in self.steering)
        return Drives(joints, "position" if body.position_drive else "effort", 1.0 / body.period)
