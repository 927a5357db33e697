"""The lifter with no drives: it shows its own plans, and has no way to command anything."""

from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from lift_planner.body.body import Body
from lift_planner.execution.player import Following
from lift_planner.execution.routine import Situation
from lift_planner.ros.node import LiftNode
from lift_planner.ros.worker import Ready
from lift_planner.trajectory import Trajectory
from worm_common.ros.messages import NANO, joint_state
from worm_common.safety.interlock import JointSample

RATE = 50.0


class PreviewNode(LiftNode):
    """Publishes the joint states of a robot that follows exactly. A plan needs no start."""

    def __init__(self, body: Body, **options: Any) -> None:
        super().__init__(body, Following(), watch=False, **options)
        self.destroy_publisher(self.commands)
        self._angles = np.radians(body.rest_posture_deg)
        self._states = self.create_publisher(JointState, "joint_states", 1)
        self.create_steady_timer(1.0 / RATE, self._advance)
        self._advance()
        self.arm()

    def reading_problem(self) -> str:
        return ""

    def command(self, message: JointTrajectory) -> None:
        """Send nothing."""

    def at_rest(self) -> Situation:
        """No box is real here, so only one that has just been placed stays in the way."""
        now = super().at_rest()
        return now._replace(left=() if now.held else now.left[-1:], vanishes=True)

    def accept(self, ready: Ready) -> bool:
        self.arm()
        return super().accept(ready)

    def _advance(self) -> None:
        now, speeds = self.get_clock().now().nanoseconds / NANO, 0.0 * self._angles
        if self.player:
            self._angles, speeds, _ = self.player.state(now)
        own = self.joints.motion(Trajectory(np.array([now]), self._angles[None], speeds[None]))
        positions, velocities = own.angles[0].tolist(), own.speeds[0].tolist()
        self._states.publish(joint_state(now, self.joints.names, positions, velocities))
        self.step(JointSample(now, positions, velocities, None))
