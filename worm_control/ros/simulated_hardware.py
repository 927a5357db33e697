"""`worm_simulator` behind ros2_control, on wall time."""

import time
from typing import Any

from sensor_msgs.msg import JointState

from worm_common.drives import COMMANDS_TOPIC, STATES_TOPIC
from worm_common.ros.messages import seconds
from worm_common.safety import JointError, by_name
from worm_control.ros.simulated_robot import SimulatedRobot
from worm_control.simulator import accept_command
from worm_control.storage import fill


class HardwareSimulatorNode(SimulatedRobot):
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
