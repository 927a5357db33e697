"""The search for the schedule and pace of the fastest relay."""

import functools
from collections.abc import Callable, Iterator

from gait_manager.ours.waves.measures import stands
from gait_manager.ours.waves.schedule import Relay, gearing
from gait_manager.ours.waves.trials import (
    HOPE,
    NOTHING,
    USUAL_STRIDE,
    Change,
    Searching,
    Trials,
    Try,
)

_TRAVELS = 0.0, 0.3, 0.6
"""Shares of the period in which the hold travels, in the first tries."""
_PERIOD_FACTOR, _TRAVEL_STEP = 1.17, 0.12
"""By which a change alters the period, and that share."""
_FEWEST_STEPS = 6
"""Each of two holds needs a step to land, one to hold and one to leave."""
_MOST_COASTING = 0.2
"""The share of a period by which a hold may end before the next begins."""


class Relays:
    def __init__(self, trials: Trials, may_hop: bool) -> None:
        self._trials = trials
        self._may_hop = may_hop
        changed: Callable[..., Try | None] = self._changed
        self._changes: list[Change] = [
            functools.partial(changed, **{name: amount})
            for name, amounts in (
                ("slower", (_PERIOD_FACTOR, 1.0 / _PERIOD_FACTOR)),
                ("gap", (1, -1)),
                ("overlap", (-1, 1)),
                ("travel", (_TRAVEL_STEP, -_TRAVEL_STEP)),
                ("holders", (1, -1)),
            )
            for amount in amounts
        ]

    def fastest(self, goal: float) -> Searching:
        return (
            yield from self._trials.climb(NOTHING, self._first_tries(goal), self._changes, goal)
        )

    def _first_tries(self, goal: float) -> Iterator[Try]:
        """Yield for each share of travel the fewest holders that stand, at a likely pace."""
        measures, count = self._trials.measures, self._trials.segments
        steps = self._trials.longest
        for travel in _TRAVELS:
            for holders in range(1, count - 1 if travel else count // 2 + 1):
                coarse = Relay(steps, round(travel * steps), holders, int(measures.closing > 0))
                rests = coarse.rests(count)
                if stands(measures, rests, 0.0):
                    strokes = count - holders if travel else count + 1 - 2 * holders
                    stride = USUAL_STRIDE * measures.stroke * strokes
                    speed = min(gearing(rests) * measures.link_speed, HOPE * goal)
                    period = stride / min(speed, self._trials.enough)
                    if first := self._fitted(period, travel, holders, 0, 0):
                        hop = self._changed(*first, gap=1) if self._may_hop else None
                        yield hop or first
                    break

    def _changed(
        self,
        relay: Relay,
        pace: float,
        slower: float = 1.0,
        travel: float = 0.0,
        holders: int = 0,
        overlap: int = 0,
        gap: int = 0,
    ) -> Try | None:
        return self._fitted(
            slower * relay.steps / pace,
            max(relay.travel / relay.steps + travel, 0.0),
            relay.holders + holders,
            relay.overlap + overlap,
            relay.gap + gap,
        )

    def _fitted(
        self, period: float, travel: float, holders: int, overlap: int, gap: int
    ) -> tuple[Relay, float] | None:
        """Return the relay in the finest steps, with more overlap if it does not stand without."""
        measures, count = self._trials.measures, self._trials.segments
        steps = max(min(round(period * self._trials.quickest), self._trials.longest), _FEWEST_STEPS)
        pace = min(steps / period, self._trials.quickest)
        relay = Relay(steps, round(travel * steps), holders, overlap, gap)
        if not (0 < holders <= (count - 2 if relay.travel else count // 2) and travel < 1.0):
            return None
        if self._may_hop and relay.hops:
            bare = relay._replace(overlap=max(overlap, 0), gap=0)
            brief = max(gap - overlap, -overlap) <= max(_MOST_COASTING * steps, 1)
            ok = stands(measures, bare.rests(count), pace)
            return (relay, pace) if brief and ok else None
        for more in range(steps // 3):
            longer = relay._replace(overlap=overlap + more)
            if not longer.hops and stands(measures, longer.rests(count), pace):
                return longer, pace
        return None
