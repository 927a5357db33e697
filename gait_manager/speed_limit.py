"""How fast the worm may go: the scenario's cap, a standing cap, and the last `cmd_vel`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from worm_common.errors import InputError
from worm_common.safety.memory import recall, remember

COMMAND_LIFETIME = 0.5
"""[s] of silence after which a command counts as zero."""


class Abilities(NamedTuple):
    """What a robot can do besides going straight ahead."""

    reverses: bool = False
    steers: bool = False
    least_radius: float = 0.0  # [m] of a turn


class Clocks(NamedTuple):
    """[s]. A sender keeps wall time, and a simulator its own. A command expires by both."""

    wall: float
    robot: float


class SpeedLimit:
    """Until the first command the worm goes at its cap. From then on it needs fresh commands."""

    def __init__(
        self, scenario_cap: float, file: Path | None = None, abilities: Abilities | None = None
    ) -> None:
        """`file` tells the next process that commands have begun."""
        self._scenario_cap, self._file = scenario_cap, file
        self._abilities = abilities or Abilities()
        self.cap, self.commanded = scenario_cap, bool(recall(file))
        self._backward = False
        self._speed = self._turn_rate = 0.0
        self._heard_at = Clocks(-math.inf, -math.inf)
        self._complaint = ""

    def check_cap(self, cap: float) -> None:
        if cap > self._scenario_cap:
            limit = f"the scenario's pacing.max_speed, {self._scenario_cap:g} m/s"
            raise InputError(f"max_speed: {cap:g} m/s is over {limit}.")

    def set_cap(self, cap: float) -> None:
        self.check_cap(cap)
        self.cap = cap

    def check_backward(self, backward: bool) -> None:
        if backward and not self._abilities.reverses:
            raise InputError(
                "backward: this robot cannot go backward. That takes clamps, and no steering."
            )

    def set_backward(self, backward: bool) -> None:
        """Choose the way to go while there are no commands."""
        self.check_backward(backward)
        self._backward = backward

    def set_commanded(self, commanded: bool) -> None:
        if commanded != self.commanded:
            self.commanded, self._complaint = commanded, ""
            if self._file:
                remember(self._file, commanded)

    def command(self, linear: Sequence[float], angular: Sequence[float], now: Clocks) -> None:
        """Take a twist, and keep the part of it that this robot can follow."""
        self.set_commanded(True)
        self._heard_at, self._speed, self._turn_rate = now, linear[0], angular[2]
        problems = []
        if not all(map(math.isfinite, [*linear, *angular])):
            self._speed = self._turn_rate = 0.0
            self._complaint = "cmd_vel is NaN or infinite, so it counts as zero"
            return
        if self._speed < 0.0 and not self._abilities.reverses:
            self._speed = 0.0
            problems.append("cannot go backward, so linear.x counts as zero")
        if self._turn_rate and not self._abilities.steers:
            self._turn_rate = 0.0
            problems.append("cannot turn, so angular.z is ignored")
        elif abs(self._turn_rate) * self._abilities.least_radius > abs(self._speed):
            problems.append(f"turns no tighter than {self._abilities.least_radius:.3g} m")
        if any([*linear[1:], *angular[:2]]):
            problems.append("cannot follow linear.y, linear.z, angular.x or angular.y")
        self._complaint = f"cmd_vel: this robot {', and '.join(problems)}" if problems else ""

    def speed(self, now: Clocks) -> float:
        """Return the mean speed [m/s] to go at."""
        if not self.commanded:
            return -self.cap if self._backward else self.cap
        return 0.0 if self._is_silent(now) else min(max(self._speed, -self.cap), self.cap)

    def turn_rate(self, now: Clocks) -> float:
        return self._turn_rate if self.commanded and not self._is_silent(now) else 0.0

    def curvature(self, now: Clocks) -> float | None:
        """Return the arc [1/m] of a command to move. A worm that must go slower keeps to it."""
        return self._turn_rate / self._speed if self.commanded and self.speed(now) else None

    def complaint(self, now: Clocks) -> str:
        """Return how the last command is not followed, or an empty string."""
        if not self._complaint and self.commanded and 0.0 < abs(self.speed(now)) < abs(self._speed):
            return f"cmd_vel asks for {self._speed:g} m/s, and gets the cap of {self.cap:g}"
        return self._complaint

    def standstill(self, now: Clocks) -> str:
        """Return why a started worm does not move, or an empty string."""
        if not self.cap:
            return "max_speed is 0"
        if self.speed(now) or self.turn_rate(now):
            return ""
        return "cmd_vel is silent" if self._is_silent(now) else "cmd_vel is zero"

    def _is_silent(self, now: Clocks) -> bool:
        ages = (abs(time - then) for time, then in zip(now, self._heard_at, strict=True))
        return min(ages) > COMMAND_LIFETIME
