"""`worm_simulator` on its own clock."""

import functools
import math
import time
from typing import Annotated, Any

from rosgraph_msgs.msg import Clock
from trajectory_msgs.msg import JointTrajectory

from worm_common.ros.messages import stamp
from worm_common.ros.node import OK, WARN, Health
from worm_common.ros.parameters import setting
from worm_common.safety.interlock import JointError, by_name
from worm_common.settings.records import Range
from worm_control.ros.gains import gain_parameters
from worm_control.ros.simulator.robot import SimulatedRobot, World
from worm_control.sim.simulator import accept_command

Gain = Annotated[float, Range(0.0, 1e18)]
_CLOCK_PERIOD = 0.02
"""[s] of simulated time between two messages on /clock."""
_MOST_CATCHING_UP = 0.2
"""[s] of wall time. A simulator that has fallen further behind skips the rest."""
_SLOW_SHARE = 0.9
"""Of real time, under which it warns."""


class SimulatorNode(SimulatedRobot):
    """Takes what joint_trajectory_controller takes, and publishes /clock."""

    def __init__(
        self, world: World, lockstep_wait: float = 0.0, speed: float = 1.0, **options: Any
    ) -> None:
        """Wait `lockstep_wait` [s] for each sample's answer. `speed` 1 is real time."""
        super().__init__(world, "joint_states", **options)
        self._lockstep_wait, self._interval = lockstep_wait, self.simulator.body.period / speed
        self._in_step = self._answered = False
        self._due = self._sampled_at = time.monotonic()
        self._rate_mark, self._rate = (self._due, 0.0), 1.0
        self._clock_out = self.create_publisher(Clock, "/clock", 1)
        for name, gain in gain_parameters(self.joints, self.simulator.command).items():
            apply = functools.partial(self._set_gain, name)
            self.live_parameter(name, Gain, setting(self, name, gain, Gain), apply=apply)
        self.create_subscription(JointTrajectory, "commands", self._take_command, 1)
        self.create_steady_timer(max(self._interval, self.simulator.body.period), self._tick)
        self.create_steady_timer(2.0, self._measure_rate)

    def health(self) -> Health:
        state = "holding" if self.simulator.state.holding else "driven"
        if self._rate < _SLOW_SHARE:
            return WARN, f"{state}; /clock runs at {self._rate:.2f} of real time"
        return OK, state

    def figures(self) -> dict[str, float | str]:
        return super().figures() | {"real-time factor": round(self._rate, 2)}

    def _measure_rate(self) -> None:
        (wall, simulated), self._rate_mark = self._rate_mark, (time.monotonic(), self.clock.time)
        self._rate = (self._rate_mark[1] - simulated) / (self._rate_mark[0] - wall)

    def _set_gain(self, name: str, gain: float) -> None:
        joint, term = name.removeprefix("gains.").rsplit(".", 1)
        command, j = self.simulator.command, self.joints.names.index(joint)
        gains = command.p_gains if term == "p" else command.d_gains
        gains[j] = gain * self.joints.scales[j] ** 2

    def _take_command(self, message: JointTrajectory) -> None:
        late = self._lockstep_wait and not self._in_step  # it answers a sample that was given up on
        self._in_step, self._answered = self._lockstep_wait > 0.0, True
        if message.points and not late:
            self._aim(message.joint_names, message.points[0])
        if self._in_step:
            self._tick()

    def _aim(self, names: list[str], point: Any) -> None:
        joints, command, links = self.joints, self.simulator.command, len(self.joints.names)
        try:
            positions, *others = (
                by_name(joints.commanded, names, getattr(point, field), field)
                for field in ("positions", "velocities", "accelerations", "effort")
            )
        except JointError:
            return  # an unusable command does not feed the watchdog
        if positions:
            velocities, accelerations, efforts = (v or [0.0] * len(positions) for v in others)
            command.target.lengths[:] = joints.lengths(positions[:links])
            command.target.rates[:] = joints.rates(velocities[:links])
            command.target.accelerations[:] = joints.rates(accelerations[:links])
            command.forces[:] = joints.forces(efforts[:links])
            if joints.clamps:
                command.target.clamps[:] = joints.closures(positions[links : len(joints.driven)])
            command.steering[0] = joints.steering_angle(positions)
            accept_command(self.simulator)

    def _tick(self) -> None:
        now, period = time.monotonic(), self.simulator.body.period
        self._in_step = self._in_step and (
            self._answered or now - self._sampled_at < self._lockstep_wait
        )
        if now < self._due - 0.5 * self._interval or (self._in_step and not self._answered):
            return
        interval = self._interval if self._in_step else period
        self._due = max(self._due, now - _MOST_CATCHING_UP) + interval
        self._sampled_at, self._answered = now, False
        self.advance(period)
        if self.simulator.sensing.state.samples % math.ceil(_CLOCK_PERIOD / period) == 0:
            self._clock_out.publish(Clock(clock=stamp(self.clock.time)))
