"""A run whose drives a caller may take over from the controller, and hand back."""

import copy
import functools
import math
from collections.abc import Callable

from worm_bringup.closed_loop import assembly
from worm_bringup.closed_loop.simulation import Run
from worm_bringup.scenario import Scenario
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel, precompile, uncompiled
from worm_control.controller import Controller, stand_by
from worm_control.model.gaits.state import Gait, stand
from worm_control.model.reference import Reference, append
from worm_control.model.signals import Command, Motion, Order, Reading, new_motion
from worm_control.plugins import command_drives
from worm_control.sim.loop import Loop, run_samples
from worm_control.sim.sensors import NOISE_ROWS, draw_noise, sense
from worm_control.sim.simulator import drive


class TakeoverRun(Run):
    """While the caller has the drives, the estimator, the law and the manager are all idle."""

    def __init__(self, scenario: Scenario, trace: bool) -> None:
        super().__init__(scenario, trace)
        simulator = self.loop.simulator
        self._taken, self._run_controlled = False, self._run_samples
        self._sense = precompile(sense, simulator.sensing, simulator.chain, simulator.reading)

    def next_reading(self) -> Reading:
        """Return the reading that the next sample will begin with."""
        simulator = self.loop.simulator
        if self.samples % NOISE_ROWS == 0:
            draw_noise(simulator.sensing, copy.deepcopy(self._random))
        self._sense(simulator.sensing, simulator.chain, simulator.reading)
        simulator.sensing.state.samples -= 1
        return simulator.reading

    def take_over(self, links: Floats, clamps: Floats, steering: Floats) -> None:
        """Hold this command, with no feedback, until the next or `release`."""
        simulator, referee = self.loop.simulator, self.loop.referee
        command = simulator.command
        if not self._taken:
            self._taken, self._run_samples = True, self._run_by_hand
            command.p_gains[:] = command.d_gains[:] = [0.0] * len(links)
            referee.stop_time = referee.settling_time = math.inf
            self.manager.restart()
        command_drives(self.scenario.robot, simulator.reading, links, command)
        command.target.clamps[: len(clamps)] = clamps.clip(0.0, 1.0).tolist()
        command.steering[: len(steering)] = steering.tolist()

    def release(self) -> None:
        """Let the controller start from the shape that the worm is in, as it does on a robot."""
        if not self._taken:
            return
        self._taken, self._run_samples = False, self._run_controlled
        loop, body, reading = self.loop, self.manager.body, self.next_reading()
        command, links = loop.simulator.command, body.segments - 1
        command.p_gains[:], command.d_gains[:] = [body.p_gain] * links, [body.d_gain] * links
        uncompiled(stand_by)(loop.controller, reading)  # it is rare, and slow to compile
        stand(loop.gait, reading.lengths)
        loop.order.header.pace = 0.0
        loop.reference.state.start, loop.reference.state.count = reading.header.time, 0
        append(loop.reference, new_motion(body)._replace(lengths=reading.lengths))
        loop.referee.settling_time = reading.header.time + assembly.SETTLING_TIME

    def _decide(self) -> None:
        if not self._taken:
            super()._decide()

    @functools.cached_property
    def _run_by_hand(self) -> Callable[[Loop, int], None]:
        if self._move is drive:
            return precompile(_run_open_loop, self.loop, 0)
        run = uncompiled(run_samples)
        return functools.partial(run, advance=_stand_still, control=_keep_command, move=self._move)


@kernel
def _stand_still(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
    gait.state.pace = 0.0


@kernel
def _keep_command(_: Controller, reading: Reading, reference: Reference, command: Command) -> None:
    """The caller has written it."""


@kernel
def _run_open_loop(loop: Loop, count: int) -> None:
    run_samples(loop, count, _stand_still, _keep_command, drive)
