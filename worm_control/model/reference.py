"""The reference: the gait's motion, sampled a little ahead of the clock.

Running ahead lets the controller lead its forces by the loop's delay, and ride out a late message.
Gaits are for a straight worm. In a bend each link's stroke is geared down, as its segment is.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel, uncompiled
from worm_control.model.body import Body
from worm_control.model.signals import Estimate, Motion
from worm_control.model.storage import clip, copy, fill, scalars, table, zeros

LEAD = 0.06
"""[s] by which the reference runs ahead of what the controller needs."""
START_WINDOW = 0.5
"""[s] within which a node may join a run. So one that returns from a crash never does."""
_ROUND_OFF = 1e-6
"""In samples."""
_MENDING = 1.0
"""Ranges of a segment's travel in which it takes up a change of its link's gearing."""


@dataclass
class ReferenceState:
    period: float
    rest_length: float
    bent: bool = False
    start: float = 0.0  # the time of the first sample
    count: int = 0


class Reference(NamedTuple):
    """A ring of evenly spaced samples."""

    state: ReferenceState
    lengths: Floats
    rates: Floats
    accelerations: Floats
    clamps: Floats
    gearings: Floats  # of each link
    offsets: Floats  # [m] of a change of those that it has yet to take up


def new_reference(body: Body) -> Reference:
    ahead = 4.0 * LEAD + uncompiled(actuator_lag)(body)
    rows = math.ceil(ahead / body.period) + body.delay + body.latency + 8
    links = (table(rows, body.segments - 1) for _ in range(3))
    state = scalars(ReferenceState(body.period, body.rest_length))
    gearing = zeros(body.segments - 1), zeros(body.segments - 1)
    return Reference(state, *links, table(rows, body.segments), *gearing)  # type: ignore[call-arg]


@kernel
def actuator_lag(body: Body) -> float:
    return body.drive_lag if body.position_drive else body.force_lag


@kernel
def needed_until(body: Body, time: float) -> float:
    """Return when the command that answers a reading at `time` has had its effect."""
    return time + (body.latency + 1) * body.period + actuator_lag(body)


@kernel
def end_time(reference: Reference) -> float:
    state = reference.state
    return state.start + (state.count - 1) * state.period


@kernel
def append(reference: Reference, motion: Motion) -> None:
    row = reference.state.count % len(reference.lengths)
    copy(motion.lengths, reference.lengths[row])
    copy(motion.rates, reference.rates[row])
    copy(motion.accelerations, reference.accelerations[row])
    copy(motion.clamps, reference.clamps[row])
    reference.state.count += 1


@kernel
def motion_at(reference: Reference, time: float, motion: Motion) -> None:
    """Interpolate. Outside the samples that are kept, the nearest one stands."""
    state, rows = reference.state, len(reference.lengths)
    place = (time - state.start) / state.period
    place = clip(place, max(state.count - rows, 0.0), state.count - 1.0)
    index = int(place + _ROUND_OFF)
    share = place - index if place - index > _ROUND_OFF else 0.0  # or a rest would have a direction
    before, after = index % rows, min(index + 1, state.count - 1) % rows
    _mix(reference.lengths[before], reference.lengths[after], share, motion.lengths)
    _mix(reference.rates[before], reference.rates[after], share, motion.rates)
    _mix(
        reference.accelerations[before], reference.accelerations[after], share, motion.accelerations
    )
    copy(reference.clamps[before], motion.clamps)
    for j in range(len(motion.lengths) if state.bent else 0):
        gearing, swing = reference.gearings[j], motion.lengths[j] - state.rest_length
        motion.lengths[j] = state.rest_length + gearing * swing + reference.offsets[j]
        motion.rates[j] *= gearing
        motion.accelerations[j] *= gearing


@kernel
def gear(
    reference: Reference,
    body: Body,
    estimate: Estimate,
    now: Motion,
    speeds: Floats,
    elapsed: float,
) -> None:
    """Take the segments' new gearings, without a move of any that is at rest in `speeds`.

    Stiff servos share a load only while the anchors' distances are exact. So each link keeps its
    length, and a moving segment hands its offset to the link behind, and so on to the tail.
    """
    gearings, offsets, handed = estimate.gearings, reference.offsets, 0.0
    if not reference.state.bent:
        reference.state.bent = True
        fill(reference.gearings, 1.0)
        fill(offsets, 0.0)
    for j in range(len(offsets)):
        stretch = now.lengths[j] - body.rest_length
        swing = (stretch - offsets[j]) / reference.gearings[j]
        offset = stretch - gearings[j + 1] * swing + handed * estimate.bend_cosines[j]
        handed = offset * min(abs(speeds[j + 1]) * elapsed / (_MENDING * body.max_swing), 1.0)
        reference.gearings[j], offsets[j] = gearings[j + 1], offset - handed


@kernel
def _mix(before: Floats, after: Floats, share: float, mixed: Floats) -> None:
    for j in range(len(mixed)):
        mixed[j] = before[j] + share * (after[j] - before[j])
