"""The order in which a launch ends: the machine parks, and only then do its drives go.

A driver cuts the torque when it exits, and a terminal or `timeout` signals a whole process group at
once. So the drives' processes have their own sessions, and get SIGTERM from here when it is safe.
"""

import contextlib
import math
import os
import signal
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import launch.logging
from launch.action import Action
from launch.actions import OpaqueFunction
from launch.event_handlers import OnProcessExit, OnProcessStart, OnShutdown
from launch.events import Shutdown
from launch.launch_context import LaunchContext
from launch.utilities import AsyncSafeSignalManager
from launch_ros.actions import Node

from worm_common.safety.interrupts import Interrupts

BRAKING_LIMIT = 30.0
"""[s] after which a node that has not ended counts as frozen."""
_KILL_AFTER = 5.0
"""[s] from SIGTERM to SIGKILL."""
_NEVER = "1e9"
_POLL = 0.05
_ON_DEATH_OF_LAUNCH = "setpriv --pdeathsig"
_SHIELDED = "setsid env --block-signal=INT,PIPE"
"""Launch sends SIGINT to each of its processes, and their output is a pipe to it."""


class Role(Enum):
    PARKS = auto()  # it ends by itself, once the machine is parked
    HOLDS = auto()  # the joints have no torque without it
    STAYS = auto()  # it is of use for as long as they have


class Ending:
    """While `unparked()` is true the drives hold, whatever else has ended, until it is forced."""

    def __init__(self, simulated: bool) -> None:
        # If the launch is killed outright, the machine still parks, and real drives go on holding.
        outliving = f"{_SHIELDED} {_ON_DEATH_OF_LAUNCH} TERM" if simulated else _SHIELDED
        self._prefixes = dict.fromkeys(Role, outliving) | {Role.PARKS: f"{_ON_DEATH_OF_LAUNCH} INT"}
        self.unparked: Callable[[], bool] = lambda: False
        self._roles: dict[Action, Role] = {}
        self._alive: dict[int, Role] = {}
        self._terminated: dict[int, float] = {}
        self._interrupts = Interrupts()
        self._began_at = math.inf
        self._drives_lost = self._warned = False
        self._log = launch.logging.get_logger("launch")

    def action(self) -> Action:
        """Return the action that must come before every process."""
        return OpaqueFunction(function=self._install)

    def process(self, role: Role, make: Callable[..., Node], prefix: str = "") -> Node:
        """Return the process that `make` builds from further arguments for `Node`."""
        node = make(prefix=f"{self._prefixes[role]} {prefix}", sigterm_timeout=_NEVER)
        self._roles[node] = role
        return node

    def _install(self, context: LaunchContext) -> None:
        def shut_down() -> None:
            if not context.is_shutdown:  # launch itself answers only Ctrl-C
                context.emit_event_sync(Shutdown(reason="interrupted"))

        def soon() -> None:
            if loop := context.asyncio_loop:
                loop.call_soon_threadsafe(shut_down)

        # Launch's own answer to SIGTERM is to abandon its processes, and it has no public switch.
        signals = AsyncSafeSignalManager._AsyncSafeSignalManager__current
        signals.handle(signal.SIGTERM, None)
        self._interrupts.listen(signal.SIGINT, signal.SIGTERM, then=soon)
        context.register_event_handler(OnProcessStart(on_start=self._started))
        context.register_event_handler(OnProcessExit(on_exit=self._exited))
        context.register_event_handler(OnShutdown(on_shutdown=self._begin))

    def _started(self, event: Any, _: LaunchContext) -> None:
        if event.action in self._roles:
            self._alive[event.pid] = self._roles[event.action]

    def _exited(self, event: Any, _: LaunchContext) -> None:
        self._drives_lost |= self._alive.pop(event.pid, None) is Role.HOLDS

    def _begin(self, _: Any, context: LaunchContext) -> None:
        if math.isinf(self._began_at):
            self._began_at = time.monotonic()
            self._log.info("The drives hold until the machine has parked.")
            self._poll(context)

    def _poll(self, context: LaunchContext) -> None:
        if self._terminated or self._may_release():
            for pid in self._alive:
                self._terminate(pid)
        context.asyncio_loop.call_later(_POLL, self._poll, context)

    def _may_release(self) -> bool:
        parking = Role.PARKS in self._alive.values()
        if self._interrupts.forced or self._drives_lost:
            return True
        if not self.unparked():
            return not parking or time.monotonic() - self._began_at > BRAKING_LIMIT
        if not parking and not self._warned:
            self._warned = True
            self._log.error(
                "The machine is not parked, and its node is gone. The drives hold."
                " Support it, then press Ctrl-C again to cut the torque."
            )
        return False

    def _terminate(self, pid: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if pid not in self._terminated:
                self._terminated[pid] = time.monotonic()
                os.kill(pid, signal.SIGTERM)
            elif time.monotonic() - self._terminated[pid] > _KILL_AFTER:
                os.kill(pid, signal.SIGKILL)
