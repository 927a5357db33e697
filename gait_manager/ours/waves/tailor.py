"""When to tailor a wave, and the search over its schedule and pace.

All segments of a plain wave do the same, so its pace is that of its hardest instant: where the
head or the tail has the most to move. A tailored wave goes gently there, and harder elsewhere.
"""

import math
import time
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from gait_manager.ours.conditions import Conditions, look_ahead
from gait_manager.ours.instant import SPEED_CAP, STOPPING
from gait_manager.ours.search import Search
from gait_manager.ours.waves.program import Measures, Schedule, take_measures, wave_program
from gait_manager.ours.waves.rate import quickest_pace
from gait_manager.ours.waves.solver import maximise
from gait_manager.ours.waves.step_fit import wave_link_speed
from worm_common.arrays import Floats
from worm_common.compiling.decorators import uncompiled
from worm_control.model.body import Body
from worm_control.model.signals import LONGEST_PATTERN, MOST_TAILORED, EstimateHeader, Order

_STALE, _SETTLED, _LOOK_EVERY = 0.12, 0.06, 4
"""A wave is tailored anew once a measure has changed by the first share, and has then kept within
the second for so many ticks. In the first second the filter's doubt still changes them all."""
_PACE_FACTOR, _WORTH = 1.15, 1.02
"""From one trial to the next, and the gain for which the search goes on that way."""
_ITERATIONS = 30
"""Of the solver in one tick. A node takes fewer if its time is up."""
_DIGITS = 4
"""That an advance keeps, so that a run does not depend on how a computer rounds its sums."""


class Wave(NamedTuple):
    speed: float
    pace: float
    schedule: Schedule
    advances: Floats | None = None  # in strokes, in each step, of each segment


class Tailor:
    def __init__(self) -> None:
        self._tailored_for: Measures | None = None
        self._last_seen: Measures | None = None
        self._ticks = 0
        self._work: Generator[None, None, Wave] | None = None

    def go_on(
        self, search: Search, conditions: Conditions, body: Body, learned: EstimateHeader
    ) -> None:
        """Do one tick's work, and offer a finished wave to the `search`."""
        self._ticks += 1
        if not self._work and self._ticks % _LOOK_EVERY == 0:
            self._work = self._begin(search, conditions, body, learned)
        if not self._work:
            return
        try:
            for _ in range(_ITERATIONS):
                next(self._work)
                if time.monotonic() > search.state.deadline:
                    return
        except StopIteration as end:
            self._work = None
            if end.value.advances is not None:
                _write(end.value, search.tailored)
                search.state.offered = True

    def _begin(
        self, search: Search, conditions: Conditions, body: Body, learned: EstimateHeader
    ) -> Generator[None, None, Wave] | None:
        merit, order = search.chosen
        ordered, limits = order.header, conditions.limits
        if ordered.ends or merit.pulsed or not merit.speed or merit.limit in (STOPPING, SPEED_CAP):
            return None
        if ordered.steps * body.segments > MOST_TAILORED or search.state.owed:
            return None
        uncompiled(look_ahead)(conditions, body, body.segments)  # it takes that long to set in
        link_speed = min(uncompiled(wave_link_speed)(conditions, body), limits.tailored_link_speed)
        measures = take_measures(conditions, body, learned, link_speed, search.state.caution)
        before, self._last_seen = self._last_seen, measures
        if not _agree(measures, before, _SETTLED) or _agree(measures, self._tailored_for, _STALE):
            return None
        self._tailored_for = measures
        rest = list(order.pattern[: ordered.steps]).count(0.0)
        schedule = Schedule(int(ordered.steps), rest, int(ordered.spacing))
        start = Wave(float(merit.speed), float(ordered.pace), schedule)
        quickest = uncompiled(quickest_pace)(conditions, body)[0]
        return _fastest(measures, start, quickest, float(limits.stopping_speed))


def _agree(new: Measures, old: Measures | None, share: float) -> bool:
    if not old:
        return False
    # A small drag matters only as far as it changes what is left of an actuator's force.
    if np.abs(new.drags - old.drags).sum() > share * (np.abs(old.drags).sum() + 0.25 * old.force):
        return False
    names = "masses", "holds", "stroke", "link_speed", "force"
    pairs = ((np.sum(getattr(new, name)), np.sum(getattr(old, name))) for name in names)
    return all(math.isclose(a, b, rel_tol=share) for a, b in pairs)


def _fastest(
    measures: Measures, start: Wave, quickest: float, enough: float
) -> Generator[None, None, Wave]:
    """Climb from the gait in use. Each kind of move is repeated for as long as it gains."""
    best, tried = start, set[tuple[Schedule, float]]()
    moves = [(0, 0, _PACE_FACTOR), (1, 0, 1.0), (0, -1, 1.0), (0, 0, 1.0), (-1, 0, 1.0)]
    moves += [(0, 0, 1.0 / _PACE_FACTOR), (1, 1, 1.0)]
    gained = True
    while gained:
        gained = False
        for longer, more_rest, factor in moves:
            while best.speed < enough:
                steps, rest, spacing = best.schedule
                schedule = Schedule(steps + longer * spacing, rest + more_rest, spacing)
                pace = min(best.pace * factor, quickest)
                if (key := (schedule, round(pace / start.pace, 3))) in tried:
                    break
                tried.add(key)
                wave = yield from _solve(measures, schedule, pace, _WORTH * best.speed)
                if not wave:
                    break
                best, gained = wave, True
    return best


def _solve(
    measures: Measures, schedule: Schedule, pace: float, to_beat: float
) -> Generator[None, None, Wave | None]:
    longest = min(LONGEST_PATTERN, MOST_TAILORED // len(measures.masses))
    if not schedule.spacing + measures.clamps < schedule.rest < schedule.steps <= longest:
        return None
    program, scale = wave_program(measures, schedule, pace), pace * measures.stroke
    if not program:
        return None
    found = yield from maximise(program.gains, program.rows, to_beat / scale)
    if found is None or scale * program.gains @ found < to_beat:
        return None
    advances = program.advances[..., :-1] @ found.round(_DIGITS)
    return Wave(scale * float(advances.mean()), pace, schedule, advances)


def _write(wave: Wave, order: Order) -> None:
    assert wave.advances is not None
    header, (steps, count) = order.header, wave.advances.shape
    header.steps, header.spacing, header.rows = steps, wave.schedule.spacing, count
    pattern = np.zeros((count, steps))
    pattern[np.arange(count), wave.schedule.places(count)] = wave.advances
    order.pattern[: pattern.size] = pattern.ravel().tolist()
