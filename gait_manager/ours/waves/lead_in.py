"""The period that takes a body from rest, in whatever shape, into the steady motion of a table."""

import math
from collections.abc import Generator

import numpy as np

from gait_manager.ours.waves.measures import Measures
from gait_manager.ours.waves.program import Passage, gait_program
from gait_manager.ours.waves.schedule import anchors
from gait_manager.ours.waves.solver import maximise
from gait_manager.ours.waves.trials import DIGITS
from worm_common.arrays import Floats
from worm_control.model.signals import MOST_TAILORED

_TRIES = (
    (0.9, 0.0, 0.0),
    (0.9, 0.0, 0.05),
    (0.8, 0.5, 0.03),
    (0.6, 0.25, 0.02),
    (0.6, 0.75, 0.08),
    (0.35, 0.0, 0.0),
    (0.35, 0.5, 0.08),
)
"""In turn: a share of the table's pace, and shares of its period by which to begin later than
where its shape is nearest, and by which a gait that hops holds longer while it gathers speed."""
_FEWEST_STEPS = 16
"""In fewer, a body could not both gather speed and change its shape."""
_INSIDE = 0.499
"""In strokes: a bound that is just met would leave the program no room."""


def lead_in(
    measures: Measures, table: Floats, pace: float, hops: bool, shape: Floats
) -> Generator[None, None, tuple[int, Floats] | None]:
    """Return the step of the `table` to begin with, and the advances of the period from there.

    The `shape` is the links' stretch, in strokes as the table is.
    """
    lengths = np.cumsum(table[:, :-1] - table[:, 1:], axis=0)
    lengths = (lengths - 0.5 * (lengths.min(axis=0) + lengths.max(axis=0))).clip(-_INSIDE, _INSIDE)
    shape, steps, rests = shape.clip(-_INSIDE, _INSIDE), len(table), table == 0.0
    periods = min(math.ceil(_FEWEST_STEPS / steps), MOST_TAILORED // table.size)
    fastest = np.abs(np.diff(table)).max() * measures.stroke * pace
    measures = measures._replace(link_speed=max(measures.link_speed, fastest))
    holders = anchors(rests).sum(axis=1)
    misfits = np.roll(np.square(lengths - shape).sum(axis=1), 1)
    nearest = int(np.where(holders >= holders.mean(), misfits, np.inf).argmin())
    for share, later, longer in _TRIES if periods else ():
        first = (nearest + round(later * steps)) % steps
        own = held = np.tile(np.roll(rests, -first, axis=0), (periods, 1))
        for _ in range(math.ceil(longer * steps) if hops else 0):
            held = held | np.vstack([held[:1], held[:-1]])
        held = np.vstack([held[: -steps // 4], own[-steps // 4 :]])
        passage = Passage(shape, lengths[first - 1], table[first - 1], table.sum(axis=1).max())
        program = gait_program(measures, held, share * pace, hops, passage)
        found = yield from maximise(program.gains, program.ranges, program.equations, 0.0)
        if found is not None:
            return first, program.advances.at(found.round(DIGITS))
    return None
