"""The far side of `hardware:=topic`, as a model for a microcontroller's program.

It takes set-points, reports positions, and holds still by itself when the set-points stop.
The joints here are simulated. On a robot, `_move` is where the motors are written and read.
"""

import math
import time
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from worm_common.errors import InputError
from worm_common.ros.messages import NANO, joint_state
from worm_common.ros.node import OK, WARN, Health, HealthNode
from worm_common.safety.drives import COMMAND_TIMEOUT, COMMANDS_TOPIC, STATES_TOPIC
from worm_common.safety.interlock import JointError, by_name

_DISTRUST = 3.0 * COMMAND_TIMEOUT
"""[s] ignored after a silence: a thawed controller manager plays old set-points to its time-out."""
_RESUME_WITHIN = 0.0005
"""[s] at full speed. A hold ends only for a set-point this near, as those of a start are."""


class ServoNode(HealthNode):
    """Position servos with a first-order `lag` [s], speed limits and a watchdog.

    The watchdog holds each joint, but sends those named in `clamps` to 0, which closes them.
    """

    def __init__(
        self,
        joints: Sequence[str],
        initial_positions: Sequence[float],
        max_speeds: Sequence[float],
        lag: float = 0.02,
        rate: float = 100.0,
        clamps: Sequence[str] = (),
        **options: Any,
    ) -> None:
        if not 0 < len(joints) == len(initial_positions) == len(max_speeds):
            raise InputError("Give joints, initial_positions and max_speeds, one value a joint.")
        if unknown := set(clamps) - set(joints):
            raise InputError(f"clamps: `{min(unknown)}` is not one of the joints.")
        super().__init__("servo", **options)
        self._joints, self._max_speeds, self._lag = list(joints), max_speeds, lag
        self._positions = list(initial_positions)
        self._closed = {self._joints.index(clamp): 0.0 for clamp in clamps}
        self._targets: list[float] | None = None
        self._commanded_at = self._moved_at = time.monotonic()
        self._heard_at, self._trusted_from = math.inf, 0.0
        self._states = self.create_publisher(JointState, STATES_TOPIC, 1)
        self.create_subscription(JointState, COMMANDS_TOPIC, self._take_from_manager, 1)
        self.create_subscription(JointTrajectory, "commands", self._take_from_node, 1)
        self.create_steady_timer(1.0 / rate, self._move)

    def health(self) -> Health:
        return (WARN, "no commands: holding") if self._targets is None else (OK, "following")

    def _take_from_manager(self, command: JointState) -> None:
        now = time.monotonic()
        if now - self._heard_at > COMMAND_TIMEOUT:
            self._trusted_from = now + _DISTRUST
        self._heard_at = now
        if now >= self._trusted_from:
            self._aim(command.name, command.position)

    def _take_from_node(self, command: JointTrajectory) -> None:
        """A preview has no ros2_control between its node and this one."""
        if command.points:
            self._aim(command.joint_names, command.points[-1].positions)

    def _aim(self, names: Sequence[str], positions: Sequence[float]) -> None:
        try:
            targets = by_name(self._joints, names, positions, "position")
        except JointError:
            return  # an unusable command does not feed the watchdog
        if targets and (self._targets or self._is_near(targets)):
            self._targets, self._commanded_at = targets, time.monotonic()

    def _is_near(self, targets: Sequence[float]) -> bool:
        joints = zip(targets, self._positions, self._max_speeds, strict=True)
        return all(abs(target - now) <= speed * _RESUME_WITHIN for target, now, speed in joints)

    def _move(self) -> None:
        now = time.monotonic()
        step, self._moved_at = min(now - self._moved_at, COMMAND_TIMEOUT), now
        if now - self._commanded_at > COMMAND_TIMEOUT:
            self._targets = None
        share = -math.expm1(-step / self._lag) if self._lag > 0.0 else 1.0
        speeds = [0.0] * len(self._joints)
        for index, target in enumerate(self._targets) if self._targets else self._closed.items():
            limit = self._max_speeds[index]
            speeds[index] = min(
                max(share * (target - self._positions[index]) / step, -limit), limit
            )
            self._positions[index] += speeds[index] * step
        stamp = self.get_clock().now().nanoseconds / NANO
        self._states.publish(joint_state(stamp, self._joints, self._positions, speeds))
