"""The drives' command as a message. Its joints are the links, any clamps, and any steering."""

from collections.abc import Sequence

from trajectory_msgs.msg import JointTrajectory

from worm_common.ros.messages import floats, trajectory_point
from worm_common.safety.drives import COMMAND_TIMEOUT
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
        self._still = self._closed + [0.0] * len(joints.steering)
        times = (0.0, *_CLOSING_TIMES) if servos and joints.clamps else (0.0,)
        points = [trajectory_point((), time=time) for time in times]
        self._message = JointTrajectory(joint_names=joints.commanded, points=points)

    def write(self, command: Command, accelerations: bool = False) -> JointTrajectory:
        joints, target = self._joints, command.target
        openings = joints.openings(target.clamps)
        steering, still = joints.steering_positions(command.steering[0]), self._still
        point = self._aim(joints.positions(target.lengths), openings, steering).points[0]
        if not self._servos:
            point.velocities = floats(joints.velocities(target.rates) + still)
            point.effort = floats(joints.efforts(command.forces) + openings + [0.0] * len(steering))
        if accelerations:
            point.accelerations = floats(joints.velocities(target.accelerations) + still)
        return self._message

    def hold(self, positions: Sequence[float]) -> JointTrajectory:
        """Return the command to stay at the sensed `positions`, with every clamp closed."""
        links = len(self._joints.names)
        point = self._aim(positions[:links], self._closed, positions[links:]).points[0]
        if not self._servos:
            point.velocities = point.effort = floats([0.0] * len(self._joints.commanded))
            point.accelerations = floats(())
        return self._message

    def _aim(
        self, positions: Sequence[float], openings: Sequence[float], steering: Sequence[float]
    ) -> JointTrajectory:
        for index, point in enumerate(self._message.points):
            point.positions = floats(
                [*positions, *(openings if index < 2 else self._closed), *steering]
            )
        return self._message
