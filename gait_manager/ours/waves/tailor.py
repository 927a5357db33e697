"""When to tailor a wave.

All segments of a plain wave do the same, so its pace is that of its hardest instant: where the
head or the tail has the most to move. A tailored wave goes gently there, and harder elsewhere.
"""

import math
import time
from collections.abc import Generator

import numpy as np

from gait_manager.ours.conditions import Conditions, look_ahead
from gait_manager.ours.instant import SPEED_CAP
from gait_manager.ours.search import Search
from gait_manager.ours.waves.climb import Climb, Wave
from gait_manager.ours.waves.program import Measures, take_measures
from gait_manager.ours.waves.rate import quickest_pace
from gait_manager.ours.waves.schedule import Schedule
from gait_manager.ours.waves.step_fit import wave_link_speed
from worm_common.compiling.decorators import uncompiled
from worm_common.safety.drives import COMMAND_TIMEOUT
from worm_control.model.body import Body
from worm_control.model.signals import EstimateHeader, Order

_STALE, _SETTLED, _LOOK_EVERY = 0.12, 0.06, 4
"""A wave is tailored anew once a measure has changed by the first share, and has then kept within
the second for so many ticks. In the first second the filter's doubt still changes them all."""
_NEARLY = 0.97
"""A gait with this share of the speed from which the worm can stop is fast enough."""
LONGEST_BODY = 24
"""Segments. On more, the ends matter too little to repay the computing."""
_ITERATIONS = 30
"""Of the solver in one tick. A node takes fewer if its time is up."""


class Tailor:
    def __init__(self, room: float) -> None:
        """`room` [m] is what a link leaves free for an unplanned stop, or else infinite."""
        # A force drive keeps its last command until it times out, and with that its acceleration.
        self._acceleration = 2.0 * room / COMMAND_TIMEOUT**2
        self._tailored_for: Measures | None = None
        self._last_seen: Measures | None = None
        self._ticks, self._caution = 0, 0.0
        self._work: Generator[None, None, Wave | None] | None = None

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
            if end.value:
                _write(end.value, search.tailored)
                search.state.offered = True

    def _begin(
        self, search: Search, conditions: Conditions, body: Body, learned: EstimateHeader
    ) -> Generator[None, None, Wave | None] | None:
        merit, order = search.chosen
        ordered, limits = order.header, conditions.limits
        if merit.pulsed or merit.limit == SPEED_CAP or search.state.owed:
            return None
        if not 0.0 < merit.speed < _NEARLY * limits.stopping_speed:
            return None
        uncompiled(look_ahead)(conditions, body, body.segments)  # it takes that long to set in
        link_speed = min(uncompiled(wave_link_speed)(conditions, body), limits.tailored_link_speed)
        caution = float(search.state.caution)
        measures = take_measures(conditions, body, learned, link_speed, caution)
        measures = measures._replace(acceleration=min(measures.acceleration, self._acceleration))
        before, self._last_seen = self._last_seen, measures
        fresh = _agree(measures, self._tailored_for, _STALE) and caution == self._caution
        if fresh or not _agree(measures, before, _SETTLED):
            return None
        self._tailored_for, self._caution = measures, caution
        speed, known = float(merit.speed), None
        if not ordered.ends:
            rest = list(order.pattern[: ordered.steps]).count(0.0)
            schedule = Schedule(int(ordered.steps), rest, int(ordered.spacing))
            known = Wave(speed, float(ordered.pace), schedule)
        quickest = uncompiled(quickest_pace)(conditions)[0]
        climb = Climb(measures, quickest, float(limits.stopping_speed))
        return climb.fastest(speed, known)


def _agree(new: Measures, old: Measures | None, share: float) -> bool:
    if not old:
        return False
    # A small drag matters only as far as it changes what is left of an actuator's force.
    if np.abs(new.drags - old.drags).sum() > share * (np.abs(old.drags).sum() + 0.25 * old.force):
        return False
    names = "masses", "holds", "stroke", "link_speed", "force"
    pairs = ((np.sum(getattr(new, name)), np.sum(getattr(old, name))) for name in names)
    return all(math.isclose(a, b, rel_tol=share) for a, b in pairs)


def _write(wave: Wave, order: Order) -> None:
    assert wave.advances is not None
    header, (steps, count) = order.header, wave.advances.shape
    header.steps, header.spacing, header.rows = steps, wave.schedule.spacing, count
    pattern = np.zeros((count, steps))
    pattern[np.arange(count), wave.schedule.places(count)] = wave.advances
    order.pattern[: pattern.size] = pattern.ravel().tolist()
