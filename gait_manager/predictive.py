"""Our manager: the fastest gait and pace whose predicted loads fit the limits."""

import math

from gait_manager.causes import NO_GRIP, Cause
from gait_manager.choice import choose, note_shortage
from gait_manager.horizon import look_ahead
from gait_manager.outlook import (
    LEAST_DRAG,
    WEIGHING_TIME,
    Predictive,
    highest_pace,
    least_drag,
    stroke_of,
    survey,
    true_drag,
)
from worm_common.compile import inlined, kernel
from worm_control.body import Body
from worm_control.gaits import Gait
from worm_control.signals import TICK, Estimate, Order
from worm_control.storage import clip, copy

_TOO_FAST_TO_CHANGE = 1.15


@inlined
def predict(
    manager: Predictive,
    body: Body,
    estimate: Estimate,
    gait: Gait,
    speed: float,
    order: Order,
    cause: Cause,
) -> None:
    header, ordered = manager.header, order.header
    header.watched += TICK
    survey(manager, body, estimate)
    head_drag = true_drag(estimate, 0)
    if estimate.header.learned >= 1.0 and head_drag < LEAST_DRAG and not cause.kind:
        cause.kind = NO_GRIP
    if not cause.kind:
        choose(manager, body, estimate, cause)
    row = header.chosen
    copy(manager.patterns[row], order.resting)
    ordered.stroke, ordered.direction = stroke_of(manager, body, estimate, row), 1
    ordered.at_period_end, ordered.pace_limit = False, math.inf
    _heed_errors(manager, body, estimate)
    highest = highest_pace(manager, body, estimate, row, least_drag(estimate))
    ordered.pace = highest  # any pace above 0 lets the trial gait start
    safe = look_ahead(manager, body, estimate, gait, order, highest)
    if safe == 0.0 and gait.header.steps == 0 and manager.speeds[row] > 0.0:
        manager.speeds[row] = 0.0  # it cannot start from this shape
        note_shortage(manager)
    if gait.header.pace > _TOO_FAST_TO_CHANGE * safe:
        _slow_down_first(manager, body, estimate, gait, order, safe)
    ready = header.watched > WEIGHING_TIME and manager.speeds[row] > 0.0
    advance = ordered.stroke * manager.moving_shares[row]
    if gait.header.steps:  # the first steps from a relaxed shape are shorter
        advance = max(sum(gait.advances) / len(gait.advances), 0.4 * advance)
    asked = speed / advance
    ordered.pace = min(header.caution * safe, asked) if ready else 0.0


@kernel
def _slow_down_first(
    manager: Predictive, body: Body, estimate: Estimate, gait: Gait, order: Order, safe: float
) -> None:
    """Order the present gait in place of the chosen one, if it bears the present pace better."""
    stay = manager.trial_order
    copy(gait.pattern, stay.resting)
    stay.header.stroke, stay.header.pace = gait.header.stroke, gait.header.pace
    if look_ahead(manager, body, estimate, gait, stay, gait.header.pace) > 1.05 * safe:
        copy(stay.resting, order.resting)
        order.header.stroke, order.header.fall = stay.header.stroke, stay.header.fall


@kernel
def _heed_errors(manager: Predictive, body: Body, estimate: Estimate) -> None:
    """Slow down while the worm strays from what was predicted, and speed up again slowly."""
    header, state = manager.header, estimate.header
    noise = 0.3 * body.position_noise * math.sqrt(body.segments)
    strayed = state.error > 0.6 * body.tube + noise or state.spike_peak > 0.92 * body.max_spike
    change = -0.06 * header.caution if strayed and state.learned >= 1.0 else 0.005
    header.caution = clip(header.caution + change, 0.3, 1.0)
