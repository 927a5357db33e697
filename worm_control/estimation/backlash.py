"""The spikes' backlash, from the jolts with which they catch their segments.

A pressed segment that the twin has at rest can gain speed only by being caught. That speed and
the load give the height of its fall.
"""

from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.faults.cells import bears_load
from worm_control.estimation.faults.evidence import FORCE_ERROR
from worm_control.estimation.faults.spikes import UNSTATED_PLAY, giving_way
from worm_control.estimation.observer import SURPRISE, Observer
from worm_control.estimation.twin import Twin
from worm_control.model.body import Body, backlash_of_free_fall
from worm_control.model.forces import weight_on_spike
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import scalars, zeros

_LEAST_LOAD = 0.5 * GRAVITY
"""[m/s^2] Under less, friction may take most of a fall."""
_LONGEST_CATCH = 6.0
"""Samples. A cell that has borne for longer was slipping: in a fall it bears nothing."""
_KEPT, _PROOF = 0.9, 1.2
"""Each landing keeps this share of the count of catches. At so many they are no accident."""
_UNSEEN, _MOST = 2.2, UNSTATED_PLAY
"""The samples miss part of a catch, so the backlash is this many times what they say. And the
most rest lengths that count as backlash."""


@dataclass
class CatchState:
    count: float = 0.0
    fall: float = 0.0  # [m], summed over those


class Catches(NamedTuple):
    state: CatchState
    speeds: Floats  # that each spike has so far taken out of a fall
    bearing: Floats  # samples in a row in which each cell has shown a load
    loads: Floats  # [m/s^2], the most since each segment landed; 0 while it moves


def new_catches(body: Body) -> Catches:
    return Catches(scalars(CatchState()), *(zeros(body.segments) for _ in range(3)))


@kernel
def learn_backlash(
    catches: Catches, observer: Observer, twin: Twin, body: Body, estimate: Estimate, elapsed: float
) -> None:
    state, learned, speeds, loads = catches.state, estimate.header, catches.speeds, catches.loads
    for i in range(len(speeds)):
        gained = load = 0.0
        if twin.reserves[i] > 0.0 and observer.before.speeds[i] == 0.0:
            mass = estimate.masses[i]
            load = (twin.presses[i] + weight_on_spike(body, estimate, i)) / mass
            gained = -giving_way(observer.surprises, i)
            if body.has_spike_force:
                gained = min(gained, 1.5 * (estimate.spike_forces[i] / mass - load) * elapsed)
            effort = max(abs(twin.forces[max(i - 1, 0)]), abs(twin.forces[min(i, len(speeds) - 2)]))
            doubt = SURPRISE + (FORCE_ERROR + 0.5 * learned.model_doubt) * effort / mass
            noise = (2.0 if body.has_spike_force or speeds[i] else 5.0) * body.velocity_noise
            gained = gained if gained > doubt * elapsed + noise else 0.0
            if catches.bearing[i] > _LONGEST_CATCH and not speeds[i]:
                gained = 0.0
        bears = body.has_spike_force and bears_load(body, estimate, i)
        catches.bearing[i] = catches.bearing[i] + 1.0 if bears else 0.0
        if gained and loads[i] > _LEAST_LOAD:
            speeds[i] += gained
        elif speeds[i]:
            state.count, state.fall = (
                state.count + 1.0,
                state.fall + 0.5 * speeds[i] ** 2 / loads[i],
            )
            speeds[i] = 0.0
            if state.count > _PROOF:
                seen = _UNSEEN * backlash_of_free_fall(state.fall / state.count, body.rest_length)
                learned.backlash = max(min(seen, _MOST * body.rest_length), learned.backlash)
        if load > _LEAST_LOAD >= loads[i]:
            state.count, state.fall = _KEPT * state.count, _KEPT * state.fall
        loads[i] = max(loads[i], load) if load or speeds[i] else 0.0
