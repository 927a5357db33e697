"""The drives' own joint units, and the drives as ros2_control sees them."""

from collections.abc import Iterable

from worm_common.drives import DrivenJoint, Drives
from worm_control.model.body import Body
from worm_control.model.settings import Robot

FAULT_STRAIN = 1.6
"""A fault may strain a link to this many times its range."""


class JointMap:
    """position = sign * ratio * (length - offset). A positive ROS effort raises the position.

    A clamp's joint is its opening, from 0 to 1, so that a command of zero closes it.
    """

    def __init__(self, robot: Robot) -> None:
        self.names = [joint.name for joint in robot.links]
        self.clamps = robot.clamps
        self.driven = self.names + self.clamps
        self.scales = [joint.sign * joint.ratio for joint in robot.links]
        self._offsets = [joint.offset for joint in robot.links]
        self._robot = robot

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

    def ranges(self, times: float = 1.0) -> list[tuple[float, float]]:
        """Return each joint's lowest and highest position at `times` the robot's strain."""
        robot, count = self._robot, len(self.names)
        swing = times * robot.max_strain * robot.rest_length
        ends = (self.positions([robot.rest_length + side * swing] * count) for side in (-1, 1))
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
        return Drives(joints, "position" if body.position_drive else "effort", 1.0 / body.period)
