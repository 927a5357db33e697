"""The drives' command as a message. Its joints are the links, then any clamps."""

from collections.abc import Iterable, Sequence

from trajectory_msgs.msg import JointTrajectory

from worm_common.drives import COMMAND_TIMEOUT
from worm_common.ros.messages import floats, trajectory_point
from worm_control.model.joints import JointMap
from worm_control.model.signals import Command

_CLOSING_TIMES = COMMAND_TIMEOUT, COMMAND_TIMEOUT + 1e-3, 1e8
"""[s] until which a set-point stands, and from and until which the clamps are then closed."""


class CommandWriter:
    """Keeps one message and refills it.

    When commands stop, joint_trajectory_controller drops every effort, which closes a clamp. But it
    holds a position. So a servo command ends by closing the clamps, unless another replaces it.
    """

    def __init__(self, joints: JointMap, servos: bool) -> None:
        self._joints, self._servos, self._closed = joints, servos, [0.0] * len(joints.clamps)
        times = (0.0, *_CLOSING_TIMES) if servos and joints.clamps else (0.0,)
        points = [trajectory_point((), time=time) for time in times]
        self._message = JointTrajectory(joint_names=joints.driven, points=points)

    def write(self, command: Command, accelerations: bool = False) -> JointTrajectory:
        joints, target = self._joints, command.target
        openings = joints.openings(target.clamps)
        point = self._aim(joints.positions(target.lengths), openings).points[0]
        if not self._servos:
            point.velocities = floats(joints.velocities(target.rates) + self._closed)
            point.effort = floats(joints.efforts(command.forces) + openings)
        if accelerations:
            point.accelerations = floats(joints.velocities(target.accelerations) + self._closed)
        return self._message

    def hold(self, positions: Iterable[float]) -> JointTrajectory:
        """Return the command to stay at the links' `positions`, with every clamp closed."""
        point = self._aim(list(positions), self._closed).points[0]
        if not self._servos:
            point.velocities = point.effort = floats([0.0] * len(self._joints.driven))
            point.accelerations = floats(())
        return self._message

    def _aim(self, positions: list[float], openings: Sequence[float]) -> JointTrajectory:
        for index, point in enumerate(self._message.points):
            point.positions = floats([*positions, *(openings if index < 2 else self._closed)])
        return self._message
