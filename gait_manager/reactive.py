"""The paper's manager: after each period, set the frequency by that period's loads (eq. 8 to 13).

It always orders what it would if the period ended now. The gait takes that up at the period's end.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.causes import ACTUATORS, NO_SLOPE, SET_POINTS, SPIKES, Cause
from gait_manager.settings import FixedGait, StepGait, Transition
from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.gaits import Gait
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate, Order
from worm_control.storage import copy, scalars, table, vector, zeros

_LEAST_FACTOR = 0.5  # eq. 8 can go negative
_STALLED = 0.02  # of f_max


@dataclass
class ReactiveHeader:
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
    header: ReactiveHeader
    patterns: Floats  # fastest first
    counts: Floats
    directions: Floats
    start_impulses: Floats


def new_reactive(
    body: Body, gaits: Sequence[StepGait], transition: Transition, stroke: float
) -> Reactive:
    """Shift among `gaits`, or keep to one `FixedGait`."""
    gaits = sorted(gaits, key=lambda gait: len(gait.resting))
    patterns = table(len(gaits), body.segments)
    for row, gait in enumerate(gaits):
        for index in gait.resting:
            patterns[row][index] = 1.0
    spike_gain, actuator_gain = transition.spike_gain, transition.actuator_gain
    header = ReactiveHeader(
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
    return Reactive(scalars(header), patterns, counts, directions, zeros(body.segments - 1))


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
    header, counts, count = manager.header, manager.counts, len(gait.pattern)
    sine, stroke, slowest = estimate.slope_sines[0], header.stroke, len(counts) - 1
    if gait.header.steps == 0:
        row = slowest
        frequency = header.fixed_frequency or max_frequency(count, counts[row], stroke, sine)
    else:
        row, frequency = _row_in_use(manager, gait), gait.header.target_pace / count
        if not header.fixed:
            row, frequency = _shift(
                manager, row, frequency * _factor(manager, estimate, gait), sine
            )
    highest = max_frequency(count, counts[slowest], stroke, sine)
    weight = body.mass * GRAVITY * sine
    if weight > min(body.max_spike, body.max_force):
        cause.kind = SPIKES if body.max_spike < body.max_force else ACTUATORS
        cause.needed, cause.allowed = weight, min(body.max_spike, body.max_force)
    elif frequency == 0.0 or (highest == 0.0 and not header.fixed):
        cause.kind = NO_SLOPE
    elif frequency < _STALLED * highest and not header.fixed:
        cause.kind = SET_POINTS
    ordered = order.header
    copy(manager.patterns[row], order.resting)
    ordered.pace, ordered.stroke, ordered.at_period_end = count * frequency, stroke, True
    ordered.direction = int(manager.directions[row])
    ordered.pace_limit = speed * count / (stroke * (count - counts[row]))
    ordered.rise = ordered.fall = 0.5 * GRAVITY * max(sine, 0.1) / stroke


@kernel
def _row_in_use(manager: Reactive, gait: Gait) -> int:
    resting = 0.0
    for flag in gait.pattern:
        resting += flag
    for row in range(len(manager.counts)):
        if manager.counts[row] == resting:
            return row
    return len(manager.counts) - 1


@kernel
def _factor(manager: Reactive, estimate: Estimate, gait: Gait) -> float:
    header, time = manager.header, estimate.header.time
    if gait.header.periods != header.period:
        header.period, header.period_start, header.spike_peak = gait.header.periods, time, 0.0
        copy(estimate.actuator_impulses, manager.start_impulses)
        return 1.0
    header.spike_peak = max(header.spike_peak, estimate.header.spike_peak)
    impulse = 0.0
    for j in range(len(manager.start_impulses)):
        impulse = max(impulse, estimate.actuator_impulses[j] - manager.start_impulses[j])
    mean_force = impulse / max(time - header.period_start, 1e-9)
    spikes = 1.0 + header.spike_gain * (header.spike_set_point - header.spike_peak)
    actuators = 1.0 + header.actuator_gain * (header.actuator_set_point - mean_force)
    weighted = header.spike_weight * spikes + header.actuator_weight * actuators
    return max(weighted / (header.spike_weight + header.actuator_weight), _LEAST_FACTOR)


@kernel
def _shift(manager: Reactive, row: int, frequency: float, sine: float) -> tuple[int, float]:
    """Return the next period's gait and frequency. A shift keeps the speed."""
    counts, stroke, count = manager.counts, manager.header.stroke, len(manager.patterns[0])
    highest, moving = max_frequency(count, counts[row], stroke, sine), count - counts[row]
    if frequency >= highest:
        faster = max(row - 1, 0)
        return faster, highest * moving / (count - counts[faster])
    if row + 1 < len(counts):
        slower = frequency * moving / (count - counts[row + 1])
        if slower < max_frequency(count, counts[row + 1], stroke, sine):
            return row + 1, slower
    return row, frequency
