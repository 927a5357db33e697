"""When to tailor a gait.

All segments of a plain wave do the same, so its pace is that of its hardest instant: where the
head or the tail has the most to move. A tailored wave goes gently there, and harder elsewhere. It
can take over on the move. A table may be any gait in steps, but begins from rest.
"""

import math
import time
from collections.abc import Iterator

import numpy as np

from gait_manager.ours.conditions import Conditions, look_ahead
from gait_manager.ours.instant import SPEED_CAP
from gait_manager.ours.search import Search
from gait_manager.ours.waves.ground_watch import GroundWatch, agree
from gait_manager.ours.waves.lead_in import lead_in
from gait_manager.ours.waves.measures import Measures, take_measures
from gait_manager.ours.waves.rate import quickest_pace
from gait_manager.ours.waves.relays import Relays
from gait_manager.ours.waves.schedule import Train, places
from gait_manager.ours.waves.step_fit import wave_link_speed
from gait_manager.ours.waves.trains import Trains
from gait_manager.ours.waves.trials import Found, Trials
from worm_common.arrays import Floats
from worm_common.compiling.decorators import uncompiled
from worm_control.model.body import Body
from worm_control.model.gaits.state import Gait
from worm_control.model.gaits.steps import LEAST_HOP
from worm_control.model.signals import TICK, EstimateHeader, Order

_STALE, _STALE_TABLE = 0.12, 0.04
"""A wave is tailored anew once a measure has changed by this share. Tables are searched seldom."""
_SECOND_LOOK = 20
"""Ticks after which a wave is tailored once more. At an edge, the drags are first overrated."""
_SETTLED, _LOOK_EVERY = 0.06, 4
"""The measures must first keep within this share for so many ticks. In the first second the
filter's doubt still changes them all."""
_NEARLY = 0.97
"""A gait with this share of the speed from which the worm can stop is fast enough."""
LONGEST_BODY = 24
"""Segments. On more, the ends matter too little to repay the computing."""
_TABLE_DRAG, _TABLE_FORCE = 1.04, 0.97
"""Factors for a table. One that the estimate's noise unfits costs a stop."""
_HOP_STROKE = 0.96
"""Where a body may hop, a force drive's link strays further, as its spike lands early or late."""
_SMOOTH_COMMANDS = 0.3
"""In a servo's lags. With commands further apart, a table would land in jerks on its spikes."""
_STOP_PERIODS = 0.5
"""What a stop and the lead-in after it lose, besides the time of braking."""
_NEAR_STALL, _LONGEST_STALL = 1.05, 0.2
"""A hop has stalled once it has been within this factor of its least pace for so long [s]."""
_ITERATIONS = 30
"""Of the solver in one tick. A node takes fewer if its time is up."""

Work = Iterator[None]


class Tailor:
    def __init__(self, search: Search, conditions: Conditions, body: Body, reach: float) -> None:
        """`reach` [m] is the swing within which an unplanned stop must end, or else infinite."""
        self._search, self._conditions, self._body, self._reach = search, conditions, body, reach
        self._ground = GroundWatch()
        self._last_seen: Measures | None = None
        self._wave_for: Measures | None = None
        self._table_for: Measures | None = None
        self._ticks, self._caution, self._leading_for = 0, 0.0, -1
        self._look_at = math.inf
        self._may_hop, self._stalled_for = True, 0.0
        self._tailoring: Work | None = None
        self._leading: Work | None = None

    def go_on(self, learned: EstimateHeader, gait: Gait) -> None:
        """Do one tick's work, and offer a finished gait to the search."""
        self._ticks, self._leading = self._ticks + 1, None
        self._ground.tick()
        self._watch_hops(gait)
        if not self._tailoring and self._ticks % _LOOK_EVERY == 0:
            self._tailoring = self._tailor(learned)
        self._tailoring = self._worked_on(self._tailoring)

    def lead_in(self, learned: EstimateHeader, gait: Gait, order: Order) -> None:
        """Do one tick's work on the start of the chosen gait."""
        if not self._leading or self._leading_for != self._search.state.choices:
            self._leading_for = int(self._search.state.choices)
            shape = np.array(order.shape if order.header.reshapes else gait.lengths)
            turned = 1 if order.header.reshapes else gait.state.heading
            stretches = shape[:: turned * self._conditions.limits.heading] - self._body.rest_length
            self._leading = _start(self._search, self._measure(learned), stretches, order)
        self._leading = self._worked_on(self._leading)

    def _watch_hops(self, gait: Gait) -> None:
        """Give up hopping once the body lacks the momentum: its anchors would be dragged back."""
        state = gait.state
        stalls = state.hops and state.pace < _NEAR_STALL * LEAST_HOP * state.target_pace
        self._stalled_for = self._stalled_for + TICK if stalls else 0.0
        if self._stalled_for > _LONGEST_STALL:
            self._may_hop, self._table_for = False, None
            _withdraw(self._search)

    def _worked_on(self, work: Work | None) -> Work | None:
        """Return the work, unless it is done."""
        for iteration, _ in enumerate(work or (), 1):
            if iteration == _ITERATIONS or time.monotonic() > self._search.state.deadline:
                return work
        return None

    def _measure(self, learned: EstimateHeader, reserve: float = 1.0) -> Measures:
        conditions, body = self._conditions, self._body
        uncompiled(look_ahead)(conditions, body, body.segments)  # it takes that long to set in
        link_speed = uncompiled(wave_link_speed)(conditions, body)
        link_speed = min(link_speed, conditions.limits.tailored_link_speed)
        caution = max(float(self._search.state.caution), reserve)
        return take_measures(conditions, body, learned, link_speed, caution, self._reach)

    def _trials(self, measures: Measures, together_speed: float) -> Trials:
        quickest, limits = uncompiled(quickest_pace)(self._conditions)[0], self._conditions.limits
        return Trials(measures, quickest, float(limits.stopping_speed), together_speed)

    def _tailor(self, learned: EstimateHeader) -> Work:
        state, (merit, order) = self._search.state, self._search.chosen
        ordered, limits, speed = order.header, self._conditions.limits, float(merit.speed)
        if merit.pulsed or merit.limit == SPEED_CAP or state.owed or not speed:
            return
        measures = self._measure(learned)
        before, self._last_seen = self._last_seen, measures
        self._ground.see(measures)
        period = (2.0 if ordered.ends else ordered.steps) / ordered.pace
        lost_time = _STOP_PERIODS * period + speed / limits.braking
        state.stop_margin = self._ground.stop_margin(lost_time)
        if speed >= _NEARLY * limits.stopping_speed or not agree(measures, before, _SETTLED):
            return
        if state.caution != self._caution:
            self._caution, self._wave_for, self._table_for = float(state.caution), None, None
        stale = not agree(measures, self._wave_for, _STALE)
        if ordered.spacing and not ordered.ends and (stale or self._ticks >= self._look_at):
            self._look_at = self._ticks + _SECOND_LOOK if stale else math.inf
            self._wave_for, rest = measures, list(order.pattern[: ordered.steps]).count(0.0)
            train = Train(int(ordered.steps), rest, int(ordered.spacing))
            trains = Trains(self._trials(measures, math.inf))
            found = yield from trains.like(Found(speed, float(ordered.pace), train))
            if found.advances is not None:
                _offer(found, train.spacing, measures.stroke, self._search)
        elif self._ground.is_ripe() and not agree(measures, self._table_for, _STALE_TABLE):
            self._table_for = measures
            self._ground.note_search()
            yield from self._find_table(learned, speed)

    def _find_table(self, learned: EstimateHeader, speed: float) -> Work:
        limits, body = self._conditions.limits, self._body
        lands_hard = limits.whole_reaction < math.inf
        if body.steers:  # a turn changes the stroke, which a table cannot
            return
        if lands_hard and body.period > _SMOOTH_COMMANDS * body.drive_lag:
            return
        measures = self._measure(learned, _TABLE_DRAG)
        late = learned.force_lag > body.period  # its links would overshoot as it lands
        stiff = measures.stiffness * measures.stroke > measures.force  # it could not stop in a hop
        kick = 0.0 if body.position_drive else measures.force * body.period / body.lightest
        lands_hard |= kick > body.max_link_speed  # were it a sample early
        may_hop = self._may_hop and not (lands_hard or body.clamps or late or stiff)
        stroke = measures.stroke * (_HOP_STROKE if may_hop and not body.position_drive else 1.0)
        measures = measures._replace(force=_TABLE_FORCE * measures.force, stroke=stroke)
        trials = self._trials(measures, float(limits.together_speed))
        best = yield from Trains(trials).finest(speed, may_hop)
        if limits.may_land and best.speed < trials.enough:
            relay = yield from Relays(trials, may_hop).fastest(max(speed, best.speed))
            best = relay if relay.speed > best.speed else best
        if best.speed > speed:
            _offer(best, 0, measures.stroke, self._search)


def _start(search: Search, measures: Measures, stretches: Floats, order: Order) -> Work:
    """Write the chosen gait's lead-in into the `order`. Withdraw a hopping one that has none."""
    ordered, pattern = search.chosen.order.header, search.chosen.order.pattern
    steps, rows, count = int(ordered.steps), int(ordered.rows), len(measures.masses)
    patterns = np.reshape(pattern[: steps * rows], (rows, steps))
    table = patterns[np.arange(count) % rows, places(steps, int(ordered.spacing), count)]
    measures = measures._replace(stroke=float(ordered.stroke))
    shape = stretches / measures.stroke
    found = yield from lead_in(measures, table, float(ordered.pace), bool(ordered.flies), shape)
    order.header.lead_steps, search.state.led_in = 0, search.state.choices
    if found:
        first, advances = found
        order.header.entry, order.header.lead_steps = -first % steps, len(advances)
        order.lead_in[: advances.size] = advances[::-1].T.ravel().tolist()
    elif ordered.flies:
        _withdraw(search)


def _withdraw(search: Search) -> None:
    """A tailored gait with one row is rated as no gait at all."""
    for header in search.chosen.order.header, search.tailored.header:
        header.rows = 1 if header.flies and not header.ends else header.rows


def _offer(found: Found, spacing: int, stroke: float, search: Search) -> None:
    assert found.advances is not None
    header, (steps, count) = search.tailored.header, found.advances.shape
    header.steps, header.spacing, header.rows = steps, spacing, count
    header.flies, header.stroke = found.schedule.hops, stroke
    pattern = np.zeros((count, steps))
    pattern[np.arange(count), places(steps, spacing, count)] = found.advances
    search.tailored.pattern[: pattern.size] = pattern.ravel().tolist()
    search.state.offered = True
