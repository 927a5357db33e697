"""The manager's runs: one begins at `start`, and ends at rest or when a node drops out."""

from gait_manager.causes import NONE, explain
from gait_manager.manager import Manager
from worm_common.errors import InfeasibleError
from worm_control.model.gaits.state import Gait
from worm_control.model.reference import START_WINDOW
from worm_control.model.signals import Estimate, has_arrived, new_order

_SETTLING, _LONGEST_SETTLING = 0.3, 10.0


class Runs:
    """`run` is the time at which the present run was started, or 0. None resumes by itself."""

    def __init__(self, manager: Manager, estimate: Estimate, gait: Gait) -> None:
        self.manager, self.estimate, self.gait = manager, estimate, gait
        self.order = new_order(manager.body)
        self.run = 0.0
        self.speed = float(manager.speed)
        self.fault = ""
        self.stopping = False
        self._moved_at = self._paced_at = 0.0

    @property
    def arrived(self) -> bool:
        """At the end of its route the worm rests, and the run goes on for the next."""
        return has_arrived(self.manager.body, self.estimate)

    def start(self) -> None:
        if self.run:
            raise InfeasibleError("Still stopping." if self.stopping else "Already running.")
        self.run = self._moved_at = self._paced_at = float(self.estimate.header.time)
        self.fault, self.stopping = "", False
        self.manager.restart()

    def update(self, gait_run: float) -> None:
        """Write `order` from `estimate`, and from `gait`, which is in the run `gait_run`."""
        state, cause = self.estimate.header, self.manager.cause
        now, joined = state.time, state.active and gait_run == self.run
        self.order.header.time = now
        if not self.run or not joined:
            self.order.header.pace = 0.0
            if self.run and abs(now - self.run) > START_WINDOW:
                silent = "reference_generator" if state.active else "adaptive_controller"
                self.run = 0.0
                self.fault = self.fault or f"{silent} has stopped: see its diagnostics"
            return
        self.manager.speed = 0.0 if self.stopping or self.arrived else self.speed
        self.manager.choose(self.estimate, self.gait, self.order)
        if cause.kind != NONE:
            self.fault, self.stopping = explain(cause), True
        if self.gait.state.pace > 0.0 or not self.stopping:
            self._paced_at = self._moved_at = now
        elif not (state.settled or self.manager.body.position_drive):  # servos measure no speed
            self._moved_at = now
        if now - self._moved_at > _SETTLING or now - self._paced_at > _LONGEST_SETTLING:
            self.run = 0.0
