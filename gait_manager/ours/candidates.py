"""The gaits that our manager chooses from, as rows of a table."""

import itertools
import math
from collections.abc import Iterator

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel, uncompiled
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE
from worm_control.model.signals import LONGEST_PATTERN
from worm_control.model.storage import table

ENDS, REST, RAMP, CRUISE, STROKE, SPEED, FLIES, SPACING = range(8)
"""The columns. With `ENDS` holding segments at each end, all links go together at a share `SPEED`
of their fastest. Otherwise a segment rests, speeds up, cruises and slows down, for so many steps,
and keeps each speed of a `RAMP` for `SPACING` of them. `STROKE` is a share of the longest.
The last row has no `SPACING`, and stands for the wave that was last tailored."""
_COUNTS = 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24
_RAMPS = 1, 2, 3, 4, 5, 6, 7, 8, 10
_SPEEDS = 1.0, 0.88, 0.76, 0.64, 0.52, 0.42, 0.33, 0.25
_SPACED = {
    2: ((3, 4, 5, 7, 10), tuple(itertools.product((1, 2, 3), (1, 2, 4)))),
    3: ((4, 5, 7, 10), ((1, 2), (1, 5), (1, 7), (2, 3))),
}
"""For each spacing, the rests and the pairs of ramp and cruise that random robots chose."""


def candidates(body: Body, kind: int) -> Floats:
    count, rows = body.segments, list[tuple[float, ...]]()
    strokes = [1.0, 0.7, 0.4]
    # A stiff spring can take more of the force than a long stroke is worth.
    while (
        body.stiffness * body.max_swing * strokes[-1] > 0.1 * body.max_force and len(strokes) < 20
    ):
        strokes.append(0.5 * strokes[-1])
    strokes = strokes[:1] + strokes[1:][-5:]
    longest = min(count + 3, LONGEST_PATTERN)
    ramps = _RAMPS if kind == WAVE else (1,)
    for rest, ramp, cruise in itertools.product(_COUNTS, ramps, _COUNTS):
        moving = uncompiled(moving_steps)(ramp, cruise, 1)
        # Long rests are for heavy loads, and those need few segments in motion.
        useful = moving < count and (rest <= 4 or cruise <= 5)
        if useful and least_rest(body, 1) <= rest <= longest - moving:
            rows += [(0, rest, ramp, cruise, stroke, 1.0, 0, 1) for stroke in strokes]
    if kind == WAVE:
        for ends in (ends for ends in _COUNTS if 2 * ends <= count):
            choices = itertools.product(strokes, _SPEEDS, (1, 0) if body.clamps else (1,))
            rows += [(ends, 0, 0, 0, *choice, 1) for choice in choices]
        rows += [(0, *row, stroke, 1.0, 0, s) for *row, s in _spaced(body) for stroke in strokes]
    rows.sort(key=lambda row: -row[STROKE])  # a good one first spares rating most of the others
    rows.append((0, 0, 0, 0, 1.0, 1.0, 0, 0))
    rated = table(len(rows), len(rows[0]))
    for index, row in enumerate(rows):
        rated[index][:] = [float(value) for value in row]
    return rated


def least_rest(body: Body, spacing: int) -> int:
    """Return the steps of rest with which a clamp has closed before the one ahead opens."""
    return spacing + 2 if body.clamps else 1


@kernel
def is_tailored(row: Floats) -> bool:
    return row[SPACING] == 0.0


@kernel
def moving_steps(ramp: float, cruise: float, spacing: float) -> int:
    return int(2 * spacing * (ramp - 1) + cruise)


def _spaced(body: Body) -> Iterator[tuple[int, int, int, int]]:
    """Yield waves in finer steps: rest, ramp, cruise and spacing.

    In the gentlest, one segment moves at a time. The others pay where a hand-over need not take
    as long as a move: on slow links, and between clamps.
    """
    yield min(2 * body.segments, LONGEST_PATTERN) - 1, 1, 1, 2
    if body.clamps or body.max_link_speed < math.inf:
        for spacing, (rests, moves) in _SPACED.items():
            longest = min(spacing * body.segments + 2, LONGEST_PATTERN)
            for rest, (ramp, cruise) in itertools.product(rests, moves):
                moving = uncompiled(moving_steps)(ramp, cruise, spacing)
                if least_rest(body, spacing) <= rest <= longest - moving:
                    yield rest, ramp, cruise, spacing
