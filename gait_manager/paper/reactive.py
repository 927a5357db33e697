"""The paper's manager: after each period, set the frequency by that period's loads (eq. 8 to 13).

It always orders what it would if the period ended now. The gait takes that up at the period's end.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.causes import ACTUATORS, NO_SLOPE, SET_POINTS, SPIKES, Cause, note_faults
from gait_manager.manager import Manager
from gait_manager.settings import FixedGait, StepGait, Transition
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel, precompile
from worm_control.model.body import Body
from worm_control.model.gaits.state import Gait
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, Order
from worm_control.model.storage import copy, scalars, table, vector, zeros

_LEAST_FACTOR = 0.5  # eq. 8 can go negative
_STALLED = 0.02  # of f_max


@dataclass
class ReactiveState:
    stroke: float
    fixed: bool
    fixed_frequency: float  # or 0 for f_max
    spike_set_point: float
    actuator_set_point: float
    spike_gain: float
    actuator_gain: float
    spike_weight: float
    actuator_weight: float
    period: int = -1
    period_start: float = 0.0
    spike_peak: float = 0.0


class Reactive(NamedTuple):
    state: ReactiveState
    patterns: Floats  # fastest first
    counts: Floats
    directions: Floats
    start_impulses: Floats


class PaperManager(Manager):
    """Shifts among `gaits`, or keeps to one `FixedGait`."""

    def __init__(
        self,
        body: Body,
        speed: float,
        gaits: Sequence[StepGait],
        transition: Transition,
        stroke: float,
    ) -> None:
        super().__init__(body, speed)
        self._reactive = new_reactive(body, gaits, transition, stroke)
        self._react: Callable[..., None] | None = None

    def choose(self, estimate: Estimate, gait: Gait, order: Order) -> None:
        arguments = self._reactive, self.body, estimate, gait, float(self.speed), order, self.cause
        self._react = self._react or precompile(react, *arguments)
        self._react(*arguments)


def new_reactive(
    body: Body, gaits: Sequence[StepGait], transition: Transition, stroke: float
) -> Reactive:
    gaits = sorted(gaits, key=lambda gait: len(gait.resting))
    patterns = table(len(gaits), body.segments)
    for row, gait in enumerate(gaits):
        patterns[row][:] = [float(i not in gait.resting) for i in range(body.segments)]
    spike_gain, actuator_gain = transition.spike_gain, transition.actuator_gain
    state = ReactiveState(
        stroke=stroke,
        fixed=isinstance(gaits[0], FixedGait),
        fixed_frequency=getattr(gaits[0], "frequency", None) or 0.0,
        spike_set_point=transition.safety * body.max_spike,
        actuator_set_point=transition.safety * body.max_force,
        spike_gain=2.0 / body.max_spike if spike_gain is None else spike_gain,
        actuator_gain=1.8 / body.max_force if actuator_gain is None else actuator_gain,
        spike_weight=transition.spike_weight,
        actuator_weight=transition.actuator_weight,
    )
    counts = vector(len(gait.resting) for gait in gaits)
    directions = vector(1 if gait.direction == "l" else -1 for gait in gaits)
    return Reactive(scalars(state), patterns, counts, directions, zeros(body.segments - 1))


@kernel
def max_frequency(segments: int, resting: float, stroke: float, slope_sine: float) -> float:
    """Return f_max (eq. 10), past which gravity no longer keeps the resting segments at rest."""
    swung = 2.0 * math.pi * stroke * segments * (segments - resting)
    return math.sqrt(GRAVITY * max(slope_sine, 0.0) / swung)


@kernel
def react(
    manager: Reactive,
    body: Body,
    estimate: Estimate,
    gait: Gait,
    speed: float,
    order: Order,
    cause: Cause,
) -> None:
    if note_faults(estimate, cause):
        order.header.pace = 0.0
        return
    state, counts, count = manager.state, manager.counts, len(gait.advances)
    sine, stroke, slowest = estimate.slope_sines[0], state.stroke, len(counts) - 1
    if gait.state.steps == 0 or gait.state.target_pace == 0.0:  # as after a part's test
        row = slowest
        frequency = state.fixed_frequency or max_frequency(count, counts[row], stroke, sine)
    else:
        row, frequency = _row_in_use(manager, gait), gait.state.target_pace / count
        if not state.fixed:
            row, frequency = _shift(
                manager, row, frequency * _factor(manager, estimate, gait), sine
            )
    highest = max_frequency(count, counts[slowest], stroke, sine)
    weight = body.mass * GRAVITY * sine
    if weight > min(body.max_spike, body.max_force):
        cause.kind = SPIKES if body.max_spike < body.max_force else ACTUATORS
        cause.needed, cause.allowed = weight, min(body.max_spike, body.max_force)
    elif frequency == 0.0 or (highest == 0.0 and not state.fixed):
        cause.kind = NO_SLOPE
    elif frequency < _STALLED * highest and not state.fixed:
        cause.kind = SET_POINTS
    ordered = order.header
    for i in range(count):
        order.pattern[i] = manager.patterns[row][i]
    ordered.steps = count
    ordered.pace = 0.0 if cause.kind else count * frequency
    ordered.stroke, ordered.at_period_end = stroke, True
    ordered.direction = int(manager.directions[row])
    ordered.pace_limit = max(speed, 0.0) * count / (stroke * (count - counts[row]))
    ordered.rise = ordered.fall = 0.5 * GRAVITY * max(sine, 0.1) / stroke


@kernel
def _row_in_use(manager: Reactive, gait: Gait) -> int:
    for row in range(len(manager.counts)):
        if manager.counts[row] == gait.state.resting:
            return row
    return len(manager.counts) - 1


@kernel
def _factor(manager: Reactive, estimate: Estimate, gait: Gait) -> float:
    state, time = manager.state, estimate.header.time
    if gait.state.periods != state.period:
        state.period, state.period_start, state.spike_peak = gait.state.periods, time, 0.0
        copy(estimate.actuator_impulses, manager.start_impulses)
        return 1.0
    state.spike_peak = max(state.spike_peak, estimate.header.spike_peak)
    impulse = 0.0
    for j in range(len(manager.start_impulses)):
        impulse = max(impulse, estimate.actuator_impulses[j] - manager.start_impulses[j])
    mean_force = impulse / max(time - state.period_start, 1e-9)
    spikes = 1.0 + state.spike_gain * (state.spike_set_point - state.spike_peak)
    actuators = 1.0 + state.actuator_gain * (state.actuator_set_point - mean_force)
    weighted = state.spike_weight * spikes + state.actuator_weight * actuators
    return max(weighted / (state.spike_weight + state.actuator_weight), _LEAST_FACTOR)


@kernel
def _shift(manager: Reactive, row: int, frequency: float, sine: float) -> tuple[int, float]:
    """Return the next period's gait and frequency. A shift keeps the speed."""
    counts, stroke, count = manager.counts, manager.state.stroke, len(manager.patterns[0])
    highest, moving = max_frequency(count, counts[row], stroke, sine), count - counts[row]
    if frequency >= highest:
        faster = max(row - 1, 0)
        return faster, highest * moving / (count - counts[faster])
    if row + 1 < len(counts):
        slower = frequency * moving / (count - counts[row + 1])
        if slower < max_frequency(count, counts[row + 1], stroke, sine):
            return row + 1, slower
    return row, frequency
