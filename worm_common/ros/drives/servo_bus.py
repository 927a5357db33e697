"""`servo_bus`: emulated Dynamixel servos on a pseudo-terminal, with faults to rehearse."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from worm_common.dynamixel import xl330
from worm_common.dynamixel.bus import Bus, Terminal
from worm_common.errors import InputError
from worm_common.ros.node import OK, Health, HealthNode


class ServoBusNode(HealthNode):
    """Set `unplugged` or `overloaded` to a joint's name. `unplugged` `none` plugs it in again."""

    def __init__(self, bus: Bus, joints: Sequence[str], port: Path, **options: Any) -> None:
        super().__init__("servo_bus", **options)
        self._bus, self._servos = bus, dict(zip(joints, bus.servos.values(), strict=True))
        self._terminal = Terminal(bus, port)
        self.live_parameter("unplugged", str, "none", self._check_joint, self._unplug)
        self.live_parameter("overloaded", str, "none", self._check_joint, self._overload)

    def destroy_node(self) -> None:
        self._terminal.close()
        super().destroy_node()

    def health(self) -> Health:
        return OK, "emulated servos"

    def figures(self) -> dict[str, float | str]:
        with self._terminal.lock:
            figures, servos = self._bus.mechanism.figures(), self._servos.values()
            return {
                **{name: round(value, 4) for name, value in figures.items()},
                "last motion [Unix s]": round(time.time() - self._bus.time + self._bus.moved_at, 2),
                "servos with torque": sum(servo["Torque Enable"] for servo in servos),
                "tripped watchdogs": sum(s["Bus Watchdog"] == xl330.TRIPPED for s in servos),
            }

    def _check_joint(self, joint: str) -> None:
        if joint != "none" and joint not in self._servos:
            raise InputError(f"No joint `{joint}`. Give {', '.join(self._servos)} or none.")

    def _unplug(self, joint: str) -> None:
        with self._terminal.lock:
            for name, servo in self._servos.items():
                servo.plug(name != joint)

    def _overload(self, joint: str) -> None:
        with self._terminal.lock:
            if joint in self._servos:
                self._servos[joint].fail(xl330.OVERLOAD)
