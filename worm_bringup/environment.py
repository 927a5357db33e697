"""The worm as a Gymnasium environment. Importing this registers it as `Worm-v0`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from worm_bringup.closed_loop.stepping import Simulation
from worm_bringup.scenario import Scenario
from worm_common.extras import import_extra
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Reading

gymnasium = import_extra("gymnasium", "The worm's environment")

_WIDEST = 10.0
"""Observations are of order 1 within the robot's limits, and are clipped to this."""
_SEEDS = 2**31


class WormEnv(gymnasium.Env):  # type: ignore[name-defined]
    """`Simulation` with scaled, flat vectors. Passing a limit ends the episode."""

    def __init__(self, scenario: Scenario | str = "ramp", step_time: float = 0.02) -> None:
        self.simulation = Simulation(scenario, step_time)
        self._robot = robot = self.simulation.scenario.robot
        self._swing = robot.max_strain * robot.rest_length
        seen = self._flatten(self.simulation.reset()[0])
        self.observation_space = gymnasium.spaces.Box(-_WIDEST, _WIDEST, seen.shape)
        drives = robot.segments - 1 + len(robot.clamps) + bool(robot.steering)
        self.action_space = gymnasium.spaces.Box(-1, 1, (drives,))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        reading, info = self.simulation.reset(self.np_random.integers(_SEEDS))
        return self._flatten(reading), info

    def step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        robot, values = self._robot, np.array(action, dtype=float, ndmin=1)
        links, others = values[: robot.segments - 1], values[robot.segments - 1 :]
        clamps, steering = others[: len(robot.clamps)], others[len(robot.clamps) :]
        if robot.steering:
            steering *= np.radians(robot.steering.max_angle_deg)
        if robot.drive == "position":
            links[:] = robot.rest_length + self._swing * links
        else:
            links *= robot.max_actuator_force
        clamps[:] = clamps > 0.0
        reading, gain, terminated, truncated, info = self.simulation.step(values)
        broken = bool(info["limits_passed"])
        reward = min(gain, 0.0) if broken else gain
        return self._flatten(reading), reward, terminated or broken, truncated, info

    def _flatten(self, reading: Reading) -> np.ndarray:
        """Only what this robot senses is there."""
        robot, sensors = self._robot, self.simulation.scenario.sensors
        parts = [(reading.lengths - robot.rest_length) / self._swing]
        if reading.header.has_rates:
            parts.append(reading.rates / (robot.max_link_speed or (GRAVITY * self._swing) ** 0.5))
        if sensors.spike_force:
            parts.append(reading.spike_forces / robot.max_spike_force)
        if sensors.imu:
            parts.append(np.array([reading.header.slope]))
        if robot.steering:
            parts.append(np.array([reading.header.steering]))
            parts.append(np.array([reading.header.bank, reading.header.yaw] if sensors.imu else []))
        return np.concatenate(parts).clip(-_WIDEST, _WIDEST).astype(np.float32)


gymnasium.register("Worm-v0", entry_point=WormEnv)
