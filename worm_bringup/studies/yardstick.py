"""The best known speed over a whole course."""

import math
from collections import defaultdict

from gait_manager.best_known import best_known_for
from gait_manager.best_known.crawler import Crawler, crawler_of
from worm_bringup.scenario import Scenario

MAX_SIZE = 400
"""Of the segments squared, times the different grounds. That is about two seconds of computing."""


def best_known_speed(scenario: Scenario, length: float) -> float | None:
    """Return the mean speed of the true robot if it took each section at its best steady speed.

    None on a route, if some section has no steady gait, or if the job is past `MAX_SIZE`.
    """
    robot, course = scenario.truth, scenario.course
    if course.route or robot.segments**2 > MAX_SIZE:
        return None
    # The body meets a section with its middle, which starts behind the head.
    middle = 0.5 * (robot.segments - 1) * robot.rest_length
    lag = middle if course.slope_change == "per_segment" else 0.0
    starts = [0.0, *(section.start + lag for section in course.sections[1:]), math.inf]
    lengths: dict[Crawler, float] = defaultdict(float)
    for section, start, end in zip(course.sections, starts, starts[1:], strict=False):
        friction = course.friction if section.friction is None else section.friction
        for heading in (1, -1) if course.and_back else (1,):
            if start < length:
                crawler = crawler_of(robot, section.slope_deg, friction, heading)
                lengths[crawler] += min(end, length) - start
    if not 0 < len(lengths) * robot.segments**2 <= MAX_SIZE:
        return None
    time = 0.0
    for crawler, part in lengths.items():
        if not (best := best_known_for(crawler)):
            return None
        time += part / best.speed
    return sum(lengths.values()) / time
