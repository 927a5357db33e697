"""The `~/fit` service. The fit runs in a process of its own, so the node's loop never waits."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from worm_common.errors import InfeasibleError, WormError
from worm_common.ros.node import HealthNode

_NICENESS = 10


class FitService:
    """`command` gives a command that prints a design file; `finish` takes that file and answers."""

    def __init__(
        self, node: HealthNode, command: Callable[[], Sequence[str]], finish: Callable[[Path], str]
    ) -> None:
        self._command, self._finish = command, finish
        self._process: subprocess.Popen[bytes] | None = None
        self._ended = Future()
        node.create_service(Trigger, "~/fit", self._answer, callback_group=ReentrantCallbackGroup())
        node.create_steady_timer(0.1, self._poll)

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    async def _answer(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = await self._fit(), True
        except (WormError, OSError) as error:
            response.message = str(error)
        return response

    async def _fit(self) -> str:
        if self._process is not None:
            raise InfeasibleError("A fit is already running.")
        with tempfile.NamedTemporaryFile() as design, tempfile.TemporaryFile() as errors:
            # In a session of its own, Ctrl-C reaches only the node, which then ends the fit.
            process = self._process = subprocess.Popen(
                self._command(), stdout=design, stderr=errors, start_new_session=True
            )
            os.sched_setscheduler(process.pid, os.SCHED_OTHER, os.sched_param(0))
            os.setpriority(os.PRIO_PROCESS, process.pid, max(os.nice(0), _NICENESS))
            self._ended = Future()
            await self._ended
            self._process = None
            if process.returncode:
                errors.seek(0)
                lines = errors.read().decode(errors="replace").splitlines()
                raise InfeasibleError(lines[-1] if lines else "The fit's process was killed.")
            return self._finish(Path(design.name))

    def _poll(self) -> None:
        if self._process and self._process.poll() is not None and not self._ended.done():
            self._ended.set_result(None)
