"""The worm as emulated servos move it: each link is a rack, and its pinion is on a DC motor."""

import math
from collections.abc import Sequence

from worm_common.dynamixel.xl330 import NO_LOAD_SPEED, STALL_TORQUE
from worm_control.model.body import Body
from worm_control.model.joints import JointMap
from worm_control.model.signals import new_command
from worm_control.model.storage import fill
from worm_control.sim.physics import Chain, Engine, mean_distance
from worm_control.sim.plane import steering_figures

_HAS_MOVED = 0.01
"""The share of a link's range from which the scenario's faults are timed."""


class Racks:
    """torque = stall torque * (duty - speed / no-load speed), which the controller is not told."""

    def __init__(
        self, joints: JointMap, body: Body, length: float, chain: Chain, engine: Engine
    ) -> None:
        """The run is timed from the first motion until the worm has come `length` [m]."""
        self._length, self._run_time = length, 0.0
        self._joints, self._chain, self._engine = joints, chain, engine
        self._motors, self._max_swing = new_command(body), body.max_swing
        fill(self._motors.p_gains, 0.0)
        self.move([None] * len(joints.sensed), 1e-6)  # compiles, before any driver waits
        mean_distance(chain)
        chain.state.faults_from = math.inf

    def angles(self) -> list[float]:
        x = self._chain.positions
        links = self._joints.positions(float(x[j] - x[j + 1]) for j in range(len(x) - 1))
        return links + self._joints.steering_positions(float(self._chain.plane.state.steering))

    def move(self, duties: Sequence[float | None], duration: float) -> None:
        motors, state = self._motors, self._chain.state
        for j, (duty, scale) in enumerate(zip(duties, self._joints.scales, strict=False)):
            motors.d_gains[j] = 0.0 if duty is None else STALL_TORQUE / NO_LOAD_SPEED * scale**2
            motors.target.rates[j] = (duty or 0.0) * NO_LOAD_SPEED / scale
        if self._joints.steering:  # which bears no load
            rate = self._joints.steering_rate((duties[-1] or 0.0) * NO_LOAD_SPEED)
            self._chain.plane.state.steering_rate = rate
        self._engine(self._chain, motors, math.inf, 0.0, duration)
        if state.peak_swing > _HAS_MOVED * self._max_swing:
            state.faults_from = min(state.faults_from, state.time)
            if mean_distance(self._chain) < self._length:
                self._run_time = state.time - state.faults_from

    def figures(self) -> dict[str, float]:
        state = self._chain.state
        return steering_figures(self._chain.plane) | {
            "run time [s]": self._run_time,
            "distance [m]": mean_distance(self._chain),
            "peak spike [N]": state.peak_spike,
            "peak actuator [N]": state.peak_actuator,
            "peak strain": state.peak_swing / state.rest_length,
        }
