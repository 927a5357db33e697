"""`gait_manager`: answers each estimate with a gait. It owns `start`, `stop` and `cmd_vel`."""

import math
import time
from typing import Any

from geometry_msgs.msg import Twist
from rcl_interfaces.msg import ParameterEvent

from gait_manager.runs import Runs
from worm_common.errors import InfeasibleError
from worm_common.ros.node import ERROR, OK, WARN, Health, HealthNode
from worm_control.ros.records import RecordWriter, read_record

_SILENCE = 0.5


class GaitManagerNode(HealthNode):
    def __init__(
        self, runs: Runs, autostart: bool = False, patience: float = 0.0, **options: Any
    ) -> None:
        super().__init__("gait_manager", **options)
        self._runs, self._autostart, self._silence = runs, autostart, _SILENCE + patience
        self._writer = RecordWriter(runs.order, run=0.0)
        self._gait_state: ParameterEvent | None = None
        self._heard_at = {"estimate": -math.inf, "gait_state": -math.inf}
        self._problem = ""
        self._gaits = self.create_publisher(ParameterEvent, "gait", 1)
        self.create_subscription(ParameterEvent, "gait_state", self._keep_gait_state, 1)
        self.create_subscription(ParameterEvent, "estimate", self._decide, 1)
        self.create_subscription(Twist, "cmd_vel", self._set_speed, 1)
        self.create_trigger("~/start", self._start)
        self.create_trigger("~/stop", self._stop)

    def health(self) -> Health:
        runs = self._runs
        if runs.fault:
            return ERROR, runs.fault
        if obstacle := self._obstacle():
            return WARN, obstacle
        if failed := [f"spike {i}" for i, flag in enumerate(runs.estimate.failed_spikes) if flag]:
            return WARN, f"{', '.join(failed)} failed"
        return OK, ("stopping" if runs.stopping else "running") if runs.run else "waiting for start"

    def figures(self) -> dict[str, float | str]:
        gait = self._runs.gait
        return {
            "resting segments": int(sum(gait.pattern)),
            "steps a second": round(gait.header.pace, 3),
            "stroke [m]": round(gait.header.stroke, 4),
        }

    def _obstacle(self) -> str:
        for topic, heard_at in self._heard_at.items():
            if time.monotonic() - heard_at > self._silence:
                return f"waiting for {topic}"
        return self._problem

    def _keep_gait_state(self, message: ParameterEvent) -> None:
        self._gait_state, self._heard_at["gait_state"] = message, time.monotonic()

    def _decide(self, message: ParameterEvent) -> None:
        runs = self._runs
        self._problem = read_record(message, runs.estimate)["problem"]
        self._heard_at["estimate"] = time.monotonic()
        if self._gait_state is None:
            return
        runs.update(read_record(self._gait_state, runs.gait)["run"])
        if self._autostart and runs.estimate.header.active:
            self._autostart = False
        elif self._autostart and not runs.run and not self._obstacle():
            runs.start()
        self._gaits.publish(self._writer.write(runs.order.header.time, run=runs.run))

    def _set_speed(self, message: Twist) -> None:
        """Spikes allow no reverse, so a negative speed, like NaN, means none."""
        self._runs.speed = message.linear.x if message.linear.x > 0.0 else 0.0

    def _start(self) -> str:
        if obstacle := self._obstacle():
            raise InfeasibleError(f"Cannot start: {obstacle}.")
        self._runs.start()
        return "Started."

    def _stop(self) -> str:
        self._runs.stopping, self._autostart = True, False
        return "Coming to rest."
