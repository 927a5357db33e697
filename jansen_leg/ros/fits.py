"""`~/fit`, as an action and as a service. The fit has its own process, so the node never waits."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger
from worm_bringup.action import FitLeg

from jansen_leg.design import Design
from jansen_leg.design_file import load_design, save_design
from worm_common.errors import InfeasibleError, InputError, WormError
from worm_common.output.results import claim, staged
from worm_common.ros.actions import Goal, offer_action
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import setting

_NICENESS = 10
_POLL = 0.1
_PROGRESS = re.compile(r"^(\d+)%$", re.MULTILINE)
Command = Callable[[dict[str, str]], Sequence[str]]
"""Gives a command that prints a design file, from options that go before the parameters."""


class _Fitted(NamedTuple):
    message: str
    design: Design
    figures: dict[str, Any]


class Fits:
    """`take_up` gets each new design. A driven linkage has none, so its fits must be saved."""

    def __init__(
        self, node: HealthNode, command: Command, take_up: Callable[[Design], None] | None
    ) -> None:
        self._node, self._command, self._take_up = node, command, take_up
        self._process: subprocess.Popen[bytes] | None = None
        node.create_service(Trigger, "~/fit", self._answer, callback_group=ReentrantCallbackGroup())
        offer_action(node, FitLeg, "~/fit", self._pursue)

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    async def _answer(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            fitted = await self._fit({}, "", lambda _: self._node.pause(_POLL))
            response.message, response.success = fitted.message, True
        except (WormError, OSError) as error:
            response.message = str(error)
        return response

    async def _pursue(self, goal: Goal) -> str:
        request, result, began_at = goal.request, goal.result, time.monotonic()

        async def wait(progress: float) -> None:
            await goal.report(progress=progress, elapsed=time.monotonic() - began_at)
            if goal.cancelled:
                raise InfeasibleError("Cancelled. Nothing has changed.")

        given = dict(map(_option, request.options))
        given |= {key: value for key in ("gait", "method") if (value := getattr(request, key))}
        message, design, figures = await self._fit(given, request.output, wait)
        result.rms_mm = float(figures["rms_mm"])
        result.min_transmission_deg = float(figures["min_transmission_deg"])
        result.dimension_names = list(design.linkage.dimensions)
        result.dimensions = list(map(float, design.linkage.dimensions.values()))
        result.design = json.dumps(figures)
        return message

    async def _fit(
        self, given: dict[str, str], output: str, wait: Callable[[float], Awaitable[None]]
    ) -> _Fitted:
        if self._process is not None:
            raise InfeasibleError("A fit is already running.")
        if output := output or setting(self._node, "output", ""):
            claim(Path(output).parent, [Path(output).name])
        elif self._take_up is None:
            raise InputError("A fit cannot change a real linkage. Set `output` to a file for it.")
        with tempfile.NamedTemporaryFile() as file:
            await self._run(self._command(given), file, wait)
            design, figures = load_design(file.name), json.loads(Path(file.name).read_bytes())
        message = (
            f"Error {figures['rms_mm']:.2f} mm RMS,"
            f" least transmission angle {figures['min_transmission_deg']:.1f} deg."
        )
        if output:
            name = Path(output).name
            with staged(Path(output).parent, f"{self._node.get_name()} {name}") as folder:
                save_design(design, folder / name, figures)
            message += f" Saved as {output}."
        if self._take_up:
            self._take_up(design)
        return _Fitted(message, design, figures)

    async def _run(
        self, command: Sequence[str], output: Any, wait: Callable[[float], Awaitable[None]]
    ) -> None:
        with tempfile.NamedTemporaryFile() as errors:
            # In a session of its own, Ctrl-C reaches only the node, which then ends the fit.
            process = self._process = subprocess.Popen(
                command, stdout=output, stderr=errors, start_new_session=True
            )
            log = Path(errors.name)
            try:
                os.sched_setscheduler(process.pid, os.SCHED_OTHER, os.sched_param(0))
                os.setpriority(os.PRIO_PROCESS, process.pid, max(os.nice(0), _NICENESS))
                while process.poll() is None:
                    percents = _PROGRESS.findall(log.read_text(errors="replace"))
                    await wait(max(map(int, percents), default=0) / 100.0)
            finally:
                process.kill()  # to wait for its end would hold the crank's loop up
                self._process = None
            if process.returncode:
                lines = _PROGRESS.sub("", log.read_text(errors="replace")).strip().splitlines()
                raise InfeasibleError(lines[-1] if lines else "The fit's process was killed.")


def _option(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"options: write `{text[:40]}` as NAME=VALUE, such as side=left.")
    return key.strip().lstrip("-").replace("-", "_").lower(), value.strip()
