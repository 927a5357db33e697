"""The search for the schedule and pace of the fastest tailored wave."""

import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

from gait_manager.ours.rating import WORTH_A_STOP
from gait_manager.ours.waves.program import Measures, stands, wave_program
from gait_manager.ours.waves.schedule import Schedule
from gait_manager.ours.waves.solver import maximise
from worm_common.arrays import Floats
from worm_control.model.signals import LONGEST_PATTERN, MOST_TAILORED

_WORTH = 1.02
"""The gain for which the search goes on."""
_PROMISING = 0.88
"""A first try with this share of the speed in hand may still pass it at a better pace."""
_PACE_FACTOR = 1.2
_SHORTER, _MISSES = 0.78, 2
"""From one wavelength that is tried to the next, until so many in a row have not gained."""
_HOPE, _USUAL_STRIDE = 1.25, 0.7
"""A first try aims at so many times the speed in hand, with this share of the longest stride."""
_STRETCH = 1.15
"""By which a period may grow to take finer steps."""
_USUAL_STEPS, _FINEST_SPACING = 22, 3
"""Finer steps gain next to nothing, and cost with their cube."""
_DIGITS = 4
"""That an advance keeps, so that a run does not depend on how a computer rounds its sums."""


class Wave(NamedTuple):
    speed: float
    pace: float
    schedule: Schedule
    advances: Floats | None = None  # in strokes, in each step, of each segment


_NONE = Wave(0.0, 0.0, Schedule(0, 0, 0))


class Climb:
    """Each of its generators pauses after each iteration of the solver."""

    def __init__(self, measures: Measures, quickest: float, enough: float) -> None:
        """`quickest` bounds the pace, and `enough` the speed."""
        self._measures, self._quickest, self._enough = measures, quickest, enough
        self._segments = len(measures.masses)
        self._longest = min(LONGEST_PATTERN, MOST_TAILORED // self._segments)
        self._tried = set[tuple[Schedule, float]]()

    def fastest(self, speed: float, known: Wave | None) -> Generator[None, None, Wave | None]:
        """Try to beat `speed`: with the spacing of the `known` wave, and then with a stop."""
        best, kept = None, known.schedule.spacing if known else 0
        if known:
            start = (yield from self._solve(known.schedule, known.pace, speed)) or known
            wave = yield from self._climb(start, self._first_tries(speed, kept, True), speed)
            best = wave if wave.speed > speed else None
        goal = WORTH_A_STOP * (best.speed if best else speed)
        if goal < self._enough:
            wave = yield from self._climb(_NONE, self._first_tries(goal, kept, False), goal)
            best = wave if wave.speed > goal else best
        return best

    def _climb(
        self, best: Wave, tries: Iterator[tuple[Schedule, float]], goal: float
    ) -> Generator[None, None, Wave]:
        misses = 0
        for schedule, pace in tries:
            if best.speed >= self._enough or misses == _MISSES:
                break
            wave = yield from self._solve(schedule, pace, _WORTH * best.speed or _PROMISING * goal)
            best, misses = wave or best, 0 if wave else misses + 1
        return (yield from self._refine(best))

    def _first_tries(self, goal: float, kept: int, keeps: bool) -> Iterator[tuple[Schedule, float]]:
        """Yield for ever shorter waves the least rest that stands, at a likely pace.

        Their spacing is the `kept` one, or else as fine as is useful.
        """
        measures, wavelength = self._measures, min(self._segments, self._longest)
        while wavelength > 1:
            if coarse := self._least_rest(wavelength, 2, 0.0):
                top = coarse.gearing(self._segments) * measures.link_speed
                stride = _USUAL_STRIDE * measures.stroke * (coarse.steps - coarse.rest) / 2
                pace = wavelength * min(top, _HOPE * goal, self._enough) / stride
                room = min(_USUAL_STEPS, self._longest) // wavelength
                finest = max(min(int(_STRETCH * self._quickest / pace), room, _FINEST_SPACING), 1)
                spacing = kept if keeps else finest
                if (keeps or spacing != kept) and spacing <= max(room, 1):
                    pace = min(spacing * pace, self._quickest)
                    schedule = self._least_rest(wavelength, spacing, pace)
                    if schedule and self._may_reach(schedule, _WORTH * goal):
                        yield schedule, pace
            wavelength = math.floor(_SHORTER * wavelength)

    def _least_rest(self, wavelength: int, spacing: int, pace: float) -> Schedule | None:
        steps = spacing * wavelength
        schedules = (Schedule(steps, rest, spacing) for rest in range(spacing + 1, steps))
        return next((each for each in schedules if stands(self._measures, each, pace)), None)

    def _may_reach(self, schedule: Schedule, speed: float) -> bool:
        return schedule.gearing(self._segments) * self._measures.link_speed > speed

    def _refine(self, best: Wave) -> Generator[None, None, Wave]:
        """Repeat each kind of change for as long as it gains."""
        changes = [(0, 0, _PACE_FACTOR), (0, 0, 1.0 / _PACE_FACTOR), (1, 0, 1.0), (0, -1, 1.0)]
        changes += [(-1, 0, 1.0), (0, 1, _PACE_FACTOR), (1, 1, 1.0)]
        gained = best.speed > 0.0
        while gained:
            gained = False
            for longer, more_rest, factor in changes:
                while best.speed < self._enough:
                    steps, rest, spacing = best.schedule
                    schedule = Schedule(steps + longer * spacing, rest + more_rest, spacing)
                    pace = min(best.pace * factor, self._quickest)
                    wave = yield from self._solve(schedule, pace, _WORTH * best.speed)
                    if not wave:
                        break
                    best, gained = wave, True
        return best

    def _solve(
        self, schedule: Schedule, pace: float, to_beat: float
    ) -> Generator[None, None, Wave | None]:
        measures, key = self._measures, (schedule, round(math.log(pace), 2))
        if key in self._tried or not schedule.rest < schedule.steps <= self._longest:
            return None
        self._tried.add(key)
        if not (stands(measures, schedule, pace) and self._may_reach(schedule, to_beat)):
            return None
        program, scale = wave_program(measures, schedule, pace), pace * measures.stroke
        found = yield from maximise(program.gains, program.rows, to_beat / scale)
        if found is None or scale * program.gains @ found < to_beat:
            return None
        advances = program.advances[..., :-1] @ found.round(_DIGITS)
        return Wave(scale * float(advances.mean()), pace, schedule, advances)
