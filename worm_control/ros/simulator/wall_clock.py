"""`worm_simulator` behind ros2_control, on wall time."""

import time
from typing import Any

from sensor_msgs.msg import JointState

from worm_common.ros.messages import seconds
from worm_common.safety.drives import COMMAND_TIMEOUT, COMMANDS_TOPIC, STATES_TOPIC
from worm_common.safety.interlock import JointError, by_name
from worm_control.model.storage import fill
from worm_control.ros.simulator.robot import SimulatedRobot, World
from worm_control.sim.simulator import accept_command

_FORCE_TIMEOUT = 0.025
_RESUME_AFTER = 0.4
"""[s] of commands that are ignored after a silence: a thawed manager's first ones are old."""


class HardwareSimulatorNode(SimulatedRobot):
    """The far side of the topic hardware plugin: each command is answered with the next sample."""

    def __init__(self, world: World, **options: Any) -> None:
        super().__init__(world, STATES_TOPIC, **options)
        body = self.simulator.body
        if not body.position_drive:  # a force that nothing corrects soon strains its link
            self.simulator.state.timeout = max(_FORCE_TIMEOUT, 3.0 * body.period)
        self._epoch = time.time()
        self._heard_at = self._resume_at = 0.0
        self.create_subscription(JointState, COMMANDS_TOPIC, self._take_command, 5)
        self.create_steady_timer(4.0 * self.simulator.body.period, self._run_unattended)

    def _take_command(self, message: JointState) -> None:
        body, command = self.simulator.body, self.simulator.command
        try:
            if body.position_drive:
                values = by_name(self.joints.commanded, message.name, message.position, "position")
            else:
                values = by_name(self.joints.commanded, message.name, message.effort, "effort")
        except JointError:
            values = None
        sent_at = seconds(message.header.stamp)
        if sent_at - self._heard_at > COMMAND_TIMEOUT:
            self._resume_at = sent_at + _RESUME_AFTER
        self._heard_at = sent_at
        if values and sent_at > self._resume_at:
            links = len(self.joints.names)
            if self.joints.clamps:
                command.target.clamps[:] = self.joints.closures(
                    values[links : len(self.joints.driven)]
                )
            if body.position_drive:
                command.target.lengths[:] = self.joints.lengths(values[:links])
                command.steering[0] = self.joints.steering_angle(values)
            else:
                command.forces[:] = self.joints.forces(values[:links])
                fill(command.p_gains, 0.0)  # the force already includes the feedback
                fill(command.d_gains, 0.0)
                if self.joints.steering:
                    command.steering[0] = self._steered_by(values[-1])
            accept_command(self.simulator)
        self._run_until(sent_at + body.period)

    def _steered_by(self, effort: float) -> float:
        """Return the aim with which the servo turns as a geared motor would under this effort."""
        drive, state = self.joints.steering_drive(), self.simulator.chain.plane.state
        rate = self.joints.steering_rate(drive.max_speed * effort / drive.max_effort)
        return state.steering + rate * state.steering_lag

    def _run_unattended(self) -> None:
        """Without commands, time goes on, and the drives fall back on their own damped hold."""
        body = self.simulator.body
        while self._epoch + self.clock.time < time.time() - 8.0 * body.period:
            self._run_until(self._epoch + self.clock.time + body.period)

    def _run_until(self, end: float) -> None:
        period, behind = self.simulator.body.period, end - self._epoch - self.clock.time
        if time.time() - self._epoch - self.clock.time > 1.0:  # this process was frozen
            self._epoch = time.time() - self.clock.time
        elif behind > 0.1 * period:
            self.advance(behind, self._epoch)
        if self.simulator.state.holding:
            fill(self.simulator.command.p_gains, self.simulator.body.p_gain)
            fill(self.simulator.command.d_gains, self.simulator.body.d_gain)
