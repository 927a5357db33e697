"""Stopping on servos when one of them may be dead, without tearing or crushing its link.

The two parts of the body coast on at different speeds. Were the sound servos to stop at once, the
dead link would take all of the difference. So they ease off, and give way as far as it runs out.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.estimator import Estimator
from worm_control.estimation.faults.actuator_test import HALT_LAGS
from worm_control.model.body import Body
from worm_control.model.storage import clip, copy, scalars, zeros

_EASING_LAGS = 3.0
"""In which the sound servos lose their speed, but for a share of 1/e."""
_FREE, _GIVING_LAGS = 0.5, 1.5
"""Beyond this share of its range, they take up the suspect's run-out in so many lags."""
_SETTLING_LAGS = 2.5
"""In which a run-out ceases to count."""


@dataclass
class HaltState:
    time: float = 0.0  # [s] since it began, or 0
    settled: float = 0.0  # [m] of the suspect's swing, to which no more way is given


class Halt(NamedTuple):
    state: HaltState
    lengths: Floats  # at which the servos are to be
    first_rates: Floats


def new_halt(body: Body) -> Halt:
    return Halt(scalars(HaltState()), zeros(body.segments - 1), zeros(body.segments - 1))


@kernel
def halt_servos(halt: Halt, estimator: Estimator, body: Body, aims: Floats) -> None:
    state, lengths, estimate = halt.state, halt.lengths, estimator.estimate
    dead, lag, links = estimate.header.suspect_actuator - 1, estimate.header.drive_lag, len(aims)
    if not state.time:
        state.settled = estimate.lengths[dead] - body.rest_length
        copy(estimator.wanted.rates, halt.first_rates)
        for j in range(links):
            lengths[j] = aims[j] - (lag + body.transport_lag) * halt.first_rates[j]
    state.time += body.period
    lengths[dead] += estimator.actuator_test.shift
    # Clamps close at once, and the servos must then be still.
    fading = 0.0 if body.clamps else clip(2.0 - 2.0 * state.time / (HALT_LAGS * lag), 0.0, 1.0)
    kept = fading * math.exp(-state.time / (_EASING_LAGS * lag))
    swing = estimate.lengths[dead] - body.rest_length
    free = _FREE * body.max_swing
    run_out = swing - clip(swing, min(-free, state.settled), max(free, state.settled))
    if run_out:  # on spikes it may never come back, and to give way for ever would fling the head
        state.settled = swing - run_out * math.exp(-body.period / (_SETTLING_LAGS * lag))
    side, reach = math.copysign(1.0, run_out), 1e-12
    for j in range(links):
        reach += _leverage(j, dead, links) * _room(body, lengths[j], side)
    for j in range(links):
        rate = fading * run_out / (_GIVING_LAGS * lag) * _room(body, lengths[j], side) / reach
        rate = clip(rate + kept * halt.first_rates[j], -body.max_link_speed, body.max_link_speed)
        shorter, longer = _room(body, lengths[j], -1.0), _room(body, lengths[j], 1.0)
        rate = 0.0 if j == dead else clip(rate, -shorter / lag, longer / lag)
        lengths[j] += rate * body.period
        aims[j] = lengths[j] + lag * rate


@kernel
def _leverage(link: int, dead: int, links: int) -> float:
    """Return how much of a link's move reaches the dead one, while the body is afloat."""
    if link < dead:
        return (link + 1) / (dead + 1)
    return (links - link) / (links - dead) if link > dead else 0.0


@kernel
def _room(body: Body, length: float, side: float) -> float:
    return max(body.max_swing - side * (length - body.rest_length), 0.0)
