"""The search over schedules and periods: coarse programs pick a few, and fine ones decide."""

import math
from collections.abc import Iterator

from gait_manager.best_known.crawler import Crawler
from gait_manager.best_known.program import Gait, Program
from gait_manager.best_known.schedule import STEPS, Schedule

_WAVELENGTHS = 48, 32, 24, 16, 12, 8, 6, 4, 3, 2
_CLOSE = 0.9
"""A schedule with this share of the best coarse speed may still win with fine steps."""
_FINALISTS = 2
_WORTH = 1.01
"""The gain for which another program is solved."""
_BURDENED = 0.3
"""The `burden` past which longer holds may repay the time that they take."""
_COASTING_GAIN = 1.3
"""About the most that shorter holds gain."""
_PERIOD_FACTOR, _MOST_PERIODS = 1.4, 6


def fastest(crawler: Crawler) -> Gait | None:
    starts = list(_starts(crawler)) if crawler.force > 0.0 else []
    if not starts:
        return None
    coarse, found = _Search(crawler, STEPS // 2), list[Gait]()
    for start in starts:
        to_beat = _CLOSE * max((gait.speed for gait in found), default=0.0)
        found.append(coarse.climb(start, None, to_beat))
    found.sort(reverse=True)
    fine, best = _Search(crawler, STEPS), Gait(0.0, 0.0, starts[0])
    for place, gait in enumerate(found):
        if not best.speed or (place < _FINALISTS and gait.speed > _WORTH * best.speed):
            best = max(best, fine.climb(gait.schedule, gait.period, best.speed))
    return best if best.speed else None


def _starts(crawler: Crawler) -> Iterator[Schedule]:
    """Yield for each wavelength the schedule with the fewest holders that bear its loads."""
    count = crawler.segments
    lengths = {count, *(length for length in _WAVELENGTHS if length < 2.5 * count)}
    for wavelength in math.inf, *sorted(lengths, reverse=True):
        schedules = (
            Schedule(wavelength, n) for n in range(1, _most_holders(wavelength, count) + 1)
        )
        if start := next((each for each in schedules if each.stands(crawler)), None):
            yield start


def _most_holders(wavelength: float, segments: int) -> int:
    return segments // 2 if math.isinf(wavelength) else int(min(wavelength, segments)) - 1


class _Search:
    def __init__(self, crawler: Crawler, steps: int) -> None:
        self._crawler, self._overlap = crawler, STEPS // steps
        self._program = Program(crawler, steps, _likely_period(crawler, Schedule(math.inf, 1)))

    def climb(self, start: Schedule, period: float | None, to_beat: float) -> Gait:
        """Lengthen or shorten the holds for as long as that gains speed."""
        best = self._tuned(start, period, to_beat)
        moves = [("overlap", -self._overlap), ("overlap", self._overlap)]
        if self._overlap > 1:
            moves.insert(0, ("holders", 1))
        for field, step in moves:
            before = best
            while self._may_gain(best, step > 0, to_beat):
                other = best.schedule._replace(**{field: getattr(best.schedule, field) + step})
                most_holders = _most_holders(other.wavelength, self._crawler.segments)
                if other.holders > most_holders or abs(other.overlap) > STEPS // 3:
                    break
                ratio = other.stride(self._crawler) / best.schedule.stride(self._crawler)
                gait = self._tuned(other, best.period * ratio, max(to_beat, best.speed))
                if gait.speed <= best.speed:
                    break
                best = gait
            if field == "overlap" and best is not before:
                break
        return best

    def _may_gain(self, gait: Gait, by_holding_more: bool, to_beat: float) -> bool:
        if not gait.speed:
            return by_holding_more
        if by_holding_more:
            return gait.burden > _BURDENED and gait.speed * (1.0 + gait.burden) > to_beat
        return gait.speed * _COASTING_GAIN > to_beat

    def _tuned(self, schedule: Schedule, period: float | None, to_beat: float) -> Gait:
        """Return the schedule at its best period. Give up once it cannot reach `to_beat`."""
        crawler, stride = self._crawler, schedule.stride(self._crawler)
        gearing = schedule.gearing(crawler.segments)
        top = gearing and gearing * _top_link_speed(crawler)
        if period is None:
            period = _likely_period(crawler, schedule)
            period = min(period, 0.8 * stride / to_beat) if to_beat else period
        period = max(period, crawler.shortest_period)
        best, shorter, longer = Gait(0.0, period, schedule), None, None
        for _ in range(_MOST_PERIODS):
            if top <= _WORTH * max(to_beat, best.speed):
                break
            gait = self._program.solve(schedule, period)
            best = max(best, gait)
            if not gait.speed or (gait.growth <= 0.0 and period <= crawler.shortest_period):
                break
            shorter, longer = (gait, longer) if gait.growth > 0.0 else (shorter, gait)
            period, most = _next_period(shorter, longer, stride)
            period, top = max(period, crawler.shortest_period), min(top, most)
        return best


def _next_period(shorter: Gait | None, longer: Gait | None, stride: float) -> tuple[float, float]:
    """Return where the tangents of log(speed) over log(period) meet, and the speed there."""
    if not shorter:
        assert longer
        return longer.period / _PERIOD_FACTOR, longer.speed * _PERIOD_FACTOR**-longer.growth
    if not longer:  # at some longer period the range binds, and the speed falls as 1 / period
        far = max(stride / shorter.speed, 1.2 * shorter.period)
        longer = Gait(shorter.speed, far, shorter.schedule, -1.0)
    span, rise = math.log(longer.period / shorter.period), math.log(longer.speed / shorter.speed)
    ahead = (rise - longer.growth * span) / (shorter.growth - longer.growth)
    ahead = min(max(ahead, 0.2 * span), 0.9 * span)
    return shorter.period * math.exp(ahead), shorter.speed * math.exp(shorter.growth * ahead)


def _top_link_speed(crawler: Crawler) -> float:
    """Return a link's limit, or the speed at which damping and the motor's line leave no force."""
    losses = crawler.damping + crawler.force_per_speed
    most = crawler.force + crawler.stiffness * crawler.swing + max(crawler.drags) * crawler.segments
    return min(crawler.link_speed, most / losses if losses else math.inf)


def _likely_period(crawler: Crawler, schedule: Schedule) -> float:
    """Return the time of a full stride if the links' speed bounds it, or else the inertia."""
    stride, mass = schedule.stride(crawler), sum(crawler.masses) / crawler.segments
    losses = crawler.damping + crawler.force_per_speed
    link_speed = min(crawler.link_speed, crawler.force / losses if losses else math.inf)
    moving = stride / (2.0 * crawler.swing)
    inertial = math.sqrt(2.0 * moving * mass * stride / crawler.force)
    return max(4.0 * crawler.swing / link_speed, inertial) + 4.0 * crawler.clamp_time
