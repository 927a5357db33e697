"""The closed loop without ROS, between two decisions of the gait manager."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.compiling.decorators import inlined, kernel
from worm_control.controller import ControlFunction, Controller, control_built_in
from worm_control.model.gaits.gait import GaitFunction, advance_gait
from worm_control.model.gaits.state import Gait
from worm_control.model.reference import (
    Reference,
    append,
    end_time,
    motion_at,
    needed_until,
    new_reference,
)
from worm_control.model.signals import Motion, Order, new_motion, new_order
from worm_control.model.storage import scalars
from worm_control.sim.referee import Referee, judge, measure_error
from worm_control.sim.sensors import sense
from worm_control.sim.simulator import Simulator, accept_command, drive
from worm_control.sim.trace import Trace, frames_per_sample, record

CONTINUOUS_RATE = 200.0
"""[Hz] at which the paper's gain and reference are updated when its law counts as continuous."""
DriveFunction = Callable[[Simulator, float], None]


@dataclass
class LoopState:
    lead: float
    frames: int  # in a sample: slow sensors must not thin out the trace
    peak_gain: float = 0.0


class Loop(NamedTuple):
    state: LoopState
    simulator: Simulator
    controller: Controller
    gait: Gait
    order: Order
    reference: Reference
    motion: Motion
    referee: Referee
    trace: Trace


def new_loop(
    simulator: Simulator,
    controller: Controller,
    gait: Gait,
    referee: Referee,
    trace: Trace,
    lead: float,
) -> Loop:
    body = controller.body
    reference, motion = new_reference(body), new_motion(body)
    append(reference, motion)
    state = scalars(LoopState(lead, frames_per_sample(body.period)))
    return Loop(
        state, simulator, controller, gait, new_order(body), reference, motion, referee, trace
    )


@inlined
def run_samples(
    loop: Loop, count: int, advance: GaitFunction, control: ControlFunction, move: DriveFunction
) -> None:
    """Run for `count` samples, or until the referee ends the run."""
    simulator, reference, body = loop.simulator, loop.reference, loop.controller.body
    chain, estimated = simulator.chain, loop.controller.estimator.estimate.header
    for _ in range(count):
        sense(simulator.sensing, chain, simulator.reading)
        while end_time(reference) < needed_until(body, chain.state.time) + loop.state.lead - 1e-9:
            advance(loop.gait, loop.order, body.period, loop.motion)
            append(reference, loop.motion)
        control(loop.controller, simulator.reading, reference, simulator.command)
        accept_command(simulator)
        loop.state.peak_gain = max(loop.state.peak_gain, estimated.gain)
        for _ in range(loop.state.frames):
            move(simulator, body.period / loop.state.frames)
            motion_at(reference, chain.state.time, loop.motion)
            measure_error(loop.referee, chain, loop.motion.lengths)
            judge(loop.referee, chain)
            record(loop.trace, chain, loop.motion.lengths, estimated, loop.gait)
            if loop.referee.verdict:
                return


@kernel
def run_built_in(loop: Loop, count: int) -> None:
    run_samples(loop, count, advance_gait, control_built_in, drive)
