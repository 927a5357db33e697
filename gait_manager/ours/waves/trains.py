"""The search for the schedule and pace of the fastest tailored wave."""

import functools
import math
from collections.abc import Iterator

from gait_manager.ours.waves.measures import stands
from gait_manager.ours.waves.schedule import Train, gearing
from gait_manager.ours.waves.trials import (
    HOPE,
    NOTHING,
    USUAL_STRIDE,
    WORTH,
    Found,
    Searching,
    Trials,
    Try,
)

_PACE_FACTOR = 1.2
_CHANGES = (
    (0, 0, _PACE_FACTOR),
    (0, 0, 1.0 / _PACE_FACTOR),
    (1, 0, 1.0),
    (0, -1, 1.0),
    (-1, 0, 1.0),
    (0, 1, _PACE_FACTOR),
    (1, 1, 1.0),
)
"""Segments more in a wavelength, steps more in a rest, and a factor on the pace."""
_WORTH_A_HOP = 1.05
"""A gait that hops is more easily upset, so it must be so many times faster."""
_SHORTER = 0.78
"""From one wavelength that is tried to the next."""
_STRETCH = 1.15
"""By which a period may grow to take finer steps."""
_FINEST_SPACING = 6
"""Finer steps gain too little to repay the computing."""


class Trains:
    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._changes = [functools.partial(self._changed, *change) for change in _CHANGES]

    def like(self, known: Found) -> Searching:
        """Try to beat the `known` wave with its own spacing, which takes no stop."""
        start = yield from self._trials.solve((known.schedule, known.pace), known.speed)
        tries = self._first_tries(known.speed, known.schedule.spacing)
        start = start if start.speed else known
        return (yield from self._trials.climb(start, tries, self._changes, known.speed))

    def finest(self, goal: float, may_hop: bool) -> Searching:
        """Return the fastest wave in any spacing, if one comes near the `goal` [m/s]."""
        best = yield from self._trials.climb(
            NOTHING, self._first_tries(goal, 0), self._changes, goal
        )
        if may_hop and best.speed:
            hopping = best._replace(schedule=best.schedule._replace(hops=True))
            leap = functools.partial(self._changed, 0, -max(best.schedule.spacing // 2, 1), 1.0)
            far = functools.partial(self._changed, 0, -best.schedule.spacing, 1.0)
            found = yield from self._trials.climb(hopping, [], [far, leap, *self._changes], goal)
            best = found if found.speed > _WORTH_A_HOP * best.speed else best
        return best

    def _first_tries(self, goal: float, kept: int) -> Iterator[Try]:
        """Yield for ever shorter waves the least rest that stands, at a likely pace.

        Their spacing is the `kept` one, or else as fine as is useful.
        """
        measures, segments = self._trials.measures, self._trials.segments
        wavelength = min(segments, self._trials.longest)
        while wavelength > 1:
            if coarse := self._least_rest(wavelength, 2, 0.0):
                top = gearing(coarse.rests(segments)) * measures.link_speed
                stride = USUAL_STRIDE * measures.stroke * (coarse.steps - coarse.rest) / 2
                pace = wavelength * min(top, HOPE * goal, self._trials.enough) / stride
                room = self._trials.longest // wavelength
                finest = min(int(_STRETCH * self._trials.quickest / pace), room, _FINEST_SPACING)
                spacing = kept or max(finest, 1)
                if spacing <= max(room, 1):
                    pace = min(spacing * pace, self._trials.quickest)
                    train = self._least_rest(wavelength, spacing, pace)
                    if train and self._trials.may_reach(train.rests(segments), WORTH * goal):
                        yield train, pace
            wavelength = math.floor(_SHORTER * wavelength)

    def _least_rest(self, wavelength: int, spacing: int, pace: float) -> Train | None:
        steps, measures = spacing * wavelength, self._trials.measures
        segments = self._trials.segments
        trains = (Train(steps, rest, spacing) for rest in range(spacing + 1, steps))
        return next((each for each in trains if stands(measures, each.rests(segments), pace)), None)

    def _changed(
        self, longer: int, more_rest: int, factor: float, train: Train, pace: float
    ) -> Try | None:
        other = train._replace(
            steps=train.steps + longer * train.spacing, rest=train.rest + more_rest
        )
        fits = 1 < other.rest < other.steps <= self._trials.longest
        return (other, min(pace * factor, self._trials.quickest)) if fits else None
