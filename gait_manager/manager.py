"""Which gait, and how fast: one interface to the paper's manager and ours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.causes import ACTUATOR_FAILED, NONE, OVERLOADED, Cause
from gait_manager.outlook import Predictive, new_predictive
from gait_manager.predictive import predict
from gait_manager.reactive import Reactive, new_reactive, react
from gait_manager.settings import Pacing, StepGait, Transition
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.gaits import Gait, swing_per_stroke
from worm_control.signals import Estimate, Order
from worm_control.storage import scalars


@dataclass
class ManagerHeader:
    predictive: bool
    speed: float  # [m/s] that the user asks for


class Manager(NamedTuple):
    header: ManagerHeader
    body: Body
    cause: Cause
    predictive: Predictive
    reactive: Reactive


def new_manager(
    body: Body, kind: int, pacing: Pacing, transition: Transition, gaits: Sequence[StepGait] = ()
) -> Manager:
    """Return the paper's manager if given its `gaits`, and ours otherwise."""
    max_stroke = pacing.max_stroke or math.inf
    stroke = min(body.max_swing / swing_per_stroke(kind), max_stroke)
    speed = math.inf if pacing.max_speed is None else pacing.max_speed
    return Manager(
        header=scalars(ManagerHeader(not gaits, speed)),
        body=body,
        cause=scalars(Cause()),
        predictive=new_predictive(body, kind, max_stroke),
        reactive=new_reactive(body, gaits or [StepGait()], transition, stroke),
    )


def restart(manager: Manager) -> None:
    """Forget why the worm stopped, and rate the gaits afresh."""
    manager.cause.kind, manager.cause.part = NONE, -1
    manager.predictive.header.rated_drag, manager.predictive.header.watched = math.inf, 0.0


@kernel
def decide(manager: Manager, estimate: Estimate, gait: Gait, order: Order) -> None:
    """Write the order. Once there is a `cause`, it is to stop."""
    cause, state, speed = manager.cause, estimate.header, manager.header.speed
    manager.body.loop_lag = manager.body.prompt_lag + state.lateness
    if cause.kind == NONE:
        cause.slope = math.atan2(estimate.slope_sines[0], estimate.slope_cosines[0])
        cause.kind = OVERLOADED if state.overloaded else NONE
    if state.failed_actuator:
        cause.kind, cause.part = ACTUATOR_FAILED, state.failed_actuator
    if manager.header.predictive:
        predict(manager.predictive, manager.body, estimate, gait, speed, order, cause)
    elif cause.kind == NONE:
        react(manager.reactive, manager.body, estimate, gait, speed, order, cause)
    order.header.time = state.time
    if cause.kind != NONE:
        order.header.pace = 0.0
