"""The closed loop without ROS, between two decisions of the gait manager."""

from dataclasses import dataclass
from typing import NamedTuple

from worm_common.compile import inlined, kernel
from worm_control.controller import Controller, control_built_in
from worm_control.gaits import Gait, advance_gait
from worm_control.plugins import ControlFunction, GaitFunction
from worm_control.referee import Referee, judge
from worm_control.reference import (
    Reference,
    append,
    end_time,
    motion_at,
    needed_until,
    new_reference,
)
from worm_control.signals import Motion, Order, new_motion, new_order
from worm_control.simulator import Simulator, accept_command, drive, sense
from worm_control.storage import scalars
from worm_control.trace import Trace, frames_per_sample, record

CONTINUOUS_RATE = 200.0
"""[Hz] at which the paper's gain and reference are updated when its law counts as continuous."""


@dataclass
class LoopHeader:
    lead: float
    frames: int  # in a sample: slow sensors must not thin out the trace


class Loop(NamedTuple):
    header: LoopHeader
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
    header = scalars(LoopHeader(lead, frames_per_sample(body.period)))
    return Loop(
        header, simulator, controller, gait, new_order(body), reference, motion, referee, trace
    )


@inlined
def run_samples(
    loop: Loop, count: int, gait_function: GaitFunction, control: ControlFunction
) -> None:
    """Run for `count` samples, or until the referee ends the run."""
    simulator, reference, body = loop.simulator, loop.reference, loop.controller.body
    clock = simulator.chain.header
    for _ in range(count):
        sense(simulator)
        while end_time(reference) < needed_until(body, clock.time) + loop.header.lead - 1e-9:
            gait_function(loop.gait, loop.order, body.period, loop.motion)
            append(reference, loop.motion)
        control(loop.controller, simulator.reading, reference, simulator.command)
        accept_command(simulator)
        for _ in range(loop.header.frames):
            drive(simulator, body.period / loop.header.frames)
            motion_at(reference, clock.time, loop.motion)
            judge(loop.referee, simulator.chain, loop.motion.lengths)
            record(
                loop.trace,
                simulator.chain,
                loop.motion.lengths,
                loop.controller.estimator.estimate.header,
                loop.gait,
            )
            if loop.referee.verdict:
                return


@kernel
def run_built_in(loop: Loop, count: int) -> None:
    run_samples(loop, count, advance_gait, control_built_in)
