"""Solving one schedule after another, each at most once."""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gait_manager.ours.waves.measures import Measures, stands
from gait_manager.ours.waves.program import gait_program
from gait_manager.ours.waves.rate import stretch_and_peak, table_speed
from gait_manager.ours.waves.schedule import Schedule, Train, gearing
from gait_manager.ours.waves.solver import maximise
from worm_common.arrays import Bools, Floats
from worm_common.compiling.decorators import uncompiled
from worm_control.model.signals import LONGEST_PATTERN, MOST_TAILORED

WORTH = 1.01
"""The gain for which a search goes on."""
HOPE, USUAL_STRIDE = 1.25, 0.7
"""A first try aims at so many times the speed in hand, with this share of the longest stride."""
_PROMISING = 0.6
"""A first try with this share of the speed in hand may still pass it at a better pace."""
_MISSES = 2
"""First tries in a row that have not gained, after which the rest are left."""
DIGITS = 4
"""That an advance keeps, so that a run does not depend on how a computer rounds its sums."""


class Found(NamedTuple):
    speed: float
    pace: float
    schedule: Any
    advances: Floats | None = None  # in strokes, in each step, of each segment


NOTHING = Found(0.0, 0.0, Train(0, 0, 0))
Try = tuple[Schedule, float]
"""A schedule and its pace."""
Change = Callable[[Any, float], Try | None]
Searching = Generator[None, None, Found]
"""It pauses after each iteration of the solver."""


class Trials:
    def __init__(self, measures: Measures, quickest: float, enough: float, together: float) -> None:
        """`quickest` bounds the pace, `enough` the speed, and `together` that of a full stretch."""
        self.measures, self.quickest, self.segments = measures, quickest, len(measures.masses)
        self.enough, self._together = enough, together
        self.longest = min(LONGEST_PATTERN, MOST_TAILORED // self.segments)
        self._tried = set[Try]()

    def climb(
        self, best: Found, tries: Iterable[Try], changes: Sequence[Change], goal: float
    ) -> Searching:
        """Take the best of the first `tries`, and repeat each change for as long as it gains."""
        misses = 0
        for first in tries:
            if best.speed >= self.enough or misses == _MISSES:
                break
            found = yield from self.solve(first, WORTH * best.speed or _PROMISING * goal)
            best, misses = (found, 0) if found.speed else (best, misses + 1)
        gained = best.speed > 0.0
        while gained:
            gained = False
            for change in changes:
                while best.speed < self.enough and (other := change(best.schedule, best.pace)):
                    found = yield from self.solve(other, WORTH * best.speed)
                    if not found.speed:
                        break
                    best, gained = found, True
        return best

    def solve(self, attempt: Try, to_beat: float) -> Searching:
        (schedule, pace), measures = attempt, self.measures
        key = schedule, round(math.log(pace), 2)
        if key in self._tried:
            return NOTHING
        self._tried.add(key)
        rests, scale = schedule.rests(self.segments), pace * measures.stroke
        if not (
            self.may_reach(rests, to_beat) and (schedule.hops or stands(measures, rests, pace))
        ):
            return NOTHING
        gains, ranges, equations, advances = gait_program(measures, rests, pace, schedule.hops)
        found = yield from maximise(gains, ranges, equations, to_beat / scale)
        if found is None:
            return NOTHING
        pattern = _with_equal_strides(advances.at(found.round(DIGITS)))
        speed = scale * float(pattern.mean())
        if self._together < math.inf:
            table = uncompiled(stretch_and_peak)(pattern.T.ravel(), *pattern.shape)
            speed = min(speed, uncompiled(table_speed)(self.enough, self._together, *table))
        return Found(speed, pace, schedule, pattern) if speed >= to_beat else NOTHING

    def may_reach(self, rests: Bools, speed: float) -> bool:
        return bool(rests.any()) and gearing(rests) * self.measures.link_speed > speed


def _with_equal_strides(advances: Floats) -> Floats:
    """The least difference would add up, period by period, until a link met its bound."""
    strides = advances.sum(axis=0)
    return advances * (np.mean(strides) / strides)
