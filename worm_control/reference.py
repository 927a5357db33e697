"""The reference: the gait's motion, sampled a little ahead of the clock.

Running ahead lets the controller lead its forces by the loop's delay, and ride out a late message.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.signals import Motion
from worm_control.storage import clip, copy, scalars, table

LEAD = 0.06
"""[s] by which the reference runs ahead of what the controller needs."""
START_WINDOW = 0.5
"""[s] within which a node may join a run. So one that returns from a crash never does."""


@dataclass
class ReferenceHeader:
    period: float
    start: float = 0.0  # the time of the first sample
    count: int = 0


class Reference(NamedTuple):
    """A ring of evenly spaced samples."""

    header: ReferenceHeader
    lengths: Floats
    rates: Floats
    accelerations: Floats


def new_reference(body: Body) -> Reference:
    rows = math.ceil(4.0 * LEAD / body.period) + body.delay + body.latency + 8
    columns = body.segments - 1
    header = scalars(ReferenceHeader(body.period))
    return Reference(header, table(rows, columns), table(rows, columns), table(rows, columns))


@kernel
def needed_until(body: Body, time: float) -> float:
    """Return when the command that answers a reading at `time` ends."""
    return time + (body.latency + 1) * body.period


@kernel
def end_time(reference: Reference) -> float:
    header = reference.header
    return header.start + (header.count - 1) * header.period


@kernel
def append(reference: Reference, motion: Motion) -> None:
    row = reference.header.count % len(reference.lengths)
    copy(motion.lengths, reference.lengths[row])
    copy(motion.rates, reference.rates[row])
    copy(motion.accelerations, reference.accelerations[row])
    reference.header.count += 1


@kernel
def motion_at(reference: Reference, time: float, motion: Motion) -> None:
    """Interpolate. Outside the samples that are kept, the nearest one stands."""
    header, rows = reference.header, len(reference.lengths)
    place = (time - header.start) / header.period
    place = clip(place, max(header.count - rows, 0.0), header.count - 1.0)
    index = int(place + 1e-6)
    share = place - index
    before, after = index % rows, min(index + 1, header.count - 1) % rows
    _mix(reference.lengths[before], reference.lengths[after], share, motion.lengths)
    _mix(reference.rates[before], reference.rates[after], share, motion.rates)
    _mix(
        reference.accelerations[before], reference.accelerations[after], share, motion.accelerations
    )


@kernel
def _mix(before: Floats, after: Floats, share: float, mixed: Floats) -> None:
    for j in range(len(mixed)):
        mixed[j] = before[j] + share * (after[j] - before[j])
