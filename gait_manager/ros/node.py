"""`gait_manager`: answers each estimate with a gait, and takes the orders of its users."""

import math
import time
from typing import Any

from std_msgs.msg import String
from worm_bringup.msg import Estimate, Gait, GaitState

from gait_manager.ros.commands import SpeedCommands
from gait_manager.ros.crawl import CrawlAction
from gait_manager.ros.steering import SteeringOrders
from gait_manager.runs import Runs
from gait_manager.speed_limit import Abilities, Clocks
from worm_common.compiling.decorators import uncompiled
from worm_common.errors import InfeasibleError
from worm_common.ros.emergency import stop_latch
from worm_common.ros.node import ERROR, LATCHED, OK, WARN, Health, HealthNode
from worm_control.model.bends import tightest_radius
from worm_control.model.signals import TICK
from worm_control.ros.records import read_record, write_record

_SILENCE = 0.5
"""[s] without an input, after which its node counts as gone."""
_PLANNING_SHARE = 0.3
"""For rating gaits: of a tick, or in lockstep of the time that the reference waits for us."""


class GaitManagerNode(HealthNode):
    def __init__(
        self, runs: Runs, autostart: bool = False, lockstep_wait: float = 0.0, **options: Any
    ) -> None:
        super().__init__("gait_manager", **options)
        self._runs, self._autostart, self._silence = runs, autostart, _SILENCE + lockstep_wait
        runs.manager.time_allowed = _PLANNING_SHARE * max(TICK, 0.5 * lockstep_wait)
        self._gait_state: GaitState | None = None
        self._heard_at = {"estimate": -math.inf, "gait_state": -math.inf}
        self._problem, self._longest_plan = "", 0.0
        self._gaits = self.create_publisher(Gait, "gait", 1)
        self.create_subscription(GaitState, "gait_state", self._keep_gait_state, 1)
        self.create_subscription(Estimate, "estimate", self._decide, 1)
        self._latch = stop_latch(self)
        self._reasons = self.create_publisher(String, "stop_reason", LATCHED)
        self._told_reason: str | None = None
        body = runs.manager.body
        reverses, radius = bool(body.clamps and not body.steers), uncompiled(tightest_radius)(body)
        abilities = Abilities(reverses, bool(body.steers), float(radius))
        self._commands = SpeedCommands(
            self, runs.speed, self._now, lambda: bool(runs.run), abilities
        )
        self._steering = SteeringOrders(self, self._commands) if body.steers else None
        self._crawl = CrawlAction(
            self, runs, self._commands.limit, self._obstacle, self._silent_input
        )
        self.create_trigger("~/start", self._start)
        self.create_trigger("~/stop", self._stop)

    def health(self) -> Health:
        runs = self._runs
        if runs.fault:
            return ERROR, runs.fault
        if obstacle := self._obstacle():
            return WARN, obstacle
        limit, now = self._commands.limit, self._now()
        warnings = [f"spike {i} failed" for i, bad in enumerate(runs.estimate.failed_spikes) if bad]
        warnings += filter(None, [self._commands.unheard, limit.complaint(now)])
        doing = "stopping" if runs.stopping else "running"
        if standstill := not runs.stopping and self._standstill():
            doing += f", but {standstill}"
        doing = doing if runs.run else "waiting for start"
        return WARN if warnings else OK, "; ".join([doing, *warnings])

    def park(self) -> bool:
        self._stop()
        return not self._runs.run or bool(self._silent_input())

    def figures(self) -> dict[str, float | str]:
        gait = self._runs.gait.state
        return {
            "resting segments": int(gait.resting),
            "steps a second": round(gait.pace, 3),
            "stroke [m]": round(gait.stroke, 4),
            "longest plan in motion [ms]": round(1e3 * self._longest_plan, 1),
            "limited by": self._runs.manager.limited_by() or "",
        }

    def _now(self) -> Clocks:
        return Clocks(time.monotonic(), float(self._runs.estimate.header.time))

    def _standstill(self) -> str:
        return "at its goal" if self._runs.arrived else self._commands.limit.standstill(self._now())

    def _silent_input(self) -> str:
        for topic, heard_at in self._heard_at.items():
            if time.monotonic() - heard_at > self._silence:
                return f"waiting for {topic}"
        return ""

    def _obstacle(self) -> str:
        if self._latch.is_set():
            return "the emergency stop is latched"
        return "the node is ending" if self.ending else self._silent_input() or self._problem

    def _keep_gait_state(self, message: GaitState) -> None:
        self._gait_state, self._heard_at["gait_state"] = message, time.monotonic()

    def _decide(self, message: Estimate) -> None:
        runs = self._runs
        read_record(message, runs.estimate)
        self._problem, self._heard_at["estimate"] = message.problem, time.monotonic()
        if self._gait_state is None:
            return
        runs.speed = self._commands.limit.speed(self._now())
        if self._steering:
            self._steering.update(self._now(), runs.arrived)
        self._crawl.take_over()
        read_record(self._gait_state, runs.gait)
        runs.update(self._gait_state.run)
        if runs.gait.state.steps:
            took = time.monotonic() - self._heard_at["estimate"]
            self._longest_plan = max(self._longest_plan, took)
        if self._autostart and (runs.estimate.header.active or self._latch.is_set()):
            self._autostart = False
        elif self._autostart and not runs.run and not self._obstacle():
            runs.start()
        self._gaits.publish(write_record(Gait, runs.order, runs.order.header.time, run=runs.run))
        if runs.fault != self._told_reason:
            self._told_reason = runs.fault
            self._reasons.publish(String(data=runs.fault))

    def _start(self) -> str:
        if obstacle := self._obstacle():
            raise InfeasibleError(f"Cannot start: {obstacle}.")
        self._commands.look_for_unheard()
        self._runs.start()
        limit = self._commands.limit
        if not (standstill := self._standstill()):
            return "Started."
        if self._runs.arrived:
            return f"Armed, but {standstill}."
        advice = " Send commands, or stop and set follow_cmd_vel to false." if limit.cap else ""
        return f"Armed, but at rest: {self._commands.unheard or standstill}.{advice}"

    def _stop(self) -> str:
        self._runs.stopping, self._autostart = True, False
        return "Coming to rest."
