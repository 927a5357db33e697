"""The gaits that our manager settles on, on steady ground, from its top speed down."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass

from gait_manager.best_known.crawler import crawler_of
from worm_bringup.closed_loop.result import Result, link_powers
from worm_bringup.closed_loop.simulation import Run
from worm_bringup.scenario import Parts, Scenario
from worm_bringup.studies.yardstick import best_known_speed
from worm_control.model.settings import GRAVITY

_SHARES = 0.8, 0.6, 0.4, 0.2
"""Of the top speed, as caps."""
_START, _PERIODS = 6.0, 3
"""[s] in which the worm gets up to speed, and the periods that are measured after them."""


@dataclass(frozen=True)
class Pace:
    """One steady gait. With no `max_speed` it is the fastest."""

    max_speed: float | None
    gait: str
    period_s: float
    speed_m_s: float
    mean_power_w: float
    cost_of_transport: float
    limited_by: str | None
    limits_passed: list[str]


@dataclass(frozen=True)
class SteadyGaits:
    slope_deg: float
    friction: float
    best_known_speed: float | None
    drag_n: float  # of the whole body: no gait takes less power than this times its speed
    paces: list[Pace]
    fastest: Result  # whose `reason` says why, if there are no paces


def steady_gaits(scenario: Scenario, progress: Callable[[float, float], None]) -> SteadyGaits:
    """Run our method on the ground of the course's first section."""
    robot, section = scenario.truth, scenario.course.sections[0]
    course = dataclasses.replace(scenario.course, length=None, sections=(section,), and_back=False)
    steady = dataclasses.replace(
        scenario, method="wave", parts=Parts(), gait=None, faults=(), course=course
    )
    swing = robot.max_strain * robot.rest_length
    period = max(4.0 * swing / (robot.max_link_speed or math.inf), 1.0)
    fastest, top = _measure(steady, None, 2.0 * period)
    paces = [top]
    for share in _SHARES if top else ():
        assert top
        progress(len(paces), len(_SHARES) + 1)
        paces.append(_measure(steady, share * top.speed_m_s, top.period_s / share)[1])
    friction = course.friction if section.friction is None else section.friction
    return SteadyGaits(
        section.slope_deg,
        friction,
        best_known_speed(steady, 1.0),
        sum(crawler_of(robot, section.slope_deg, friction).drags),
        [pace for pace in paces if pace],
        fastest,
    )


def _measure(scenario: Scenario, cap: float | None, period: float) -> tuple[Result, Pace | None]:
    pacing = dataclasses.replace(scenario.pacing, max_speed=cap, objective="speed")
    duration = _START + (_PERIODS + 1) * period
    run = Run(dataclasses.replace(scenario, pacing=pacing, duration=duration), trace=True)
    run.advance(math.ceil(duration * scenario.sensors.rate) + 1)
    result, state = run.result(), run.loop.gait.state
    trace = result.trace
    assert trace
    frequency = float(trace["frequency"][trace["time"] >= _START + period].sum())
    if result.status == "stopped" or not frequency:
        return result, None
    frequency /= (trace["time"] >= _START + period).sum()
    whole_periods = max(math.floor(_PERIODS * period * frequency), 1) / frequency
    rows = trace["time"] >= duration - whole_periods
    speed, power = float(trace["v"][rows].mean()), float(link_powers(trace)[rows].sum(1).mean())
    gait = f"a wave of {state.period_steps} steps, {state.resting} landing or resting"
    return result, Pace(
        cap,
        f"all links together, {state.ends} at each end" if state.ends else gait,
        float(1.0 / frequency),
        speed,
        power,
        power / (speed * sum(scenario.truth.masses) * GRAVITY),
        result.limited_by,
        result.limits_passed,
    )
