"""What the worm's runs take as plain Python, and what compiling takes, to weigh the two.

The times are from the computer of docs/benchmarks.md. Only their ratio counts, and roughly: a job
that was underrated is remembered at its true cost. Nothing here may import a kernel.
"""

import math
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager

from worm_bringup.scenario import Scenario
from worm_common.compiling.payback import compiling_if_repaid
from worm_common.settings.user_code import is_users
from worm_control.model.settings import GRAVITY

_LOOP = {"worm_control.sim.loop.run_built_in": 40.0}
_CONTROLLER = {"worm_control.controller.control_built_in": 35.0}
"""Around a user's code or MuJoCo the loop stays Python, and this is the most of what it calls."""
_PLANNER = {"gait_manager.ours.planner.plan": 18.0}
_OUR_SAMPLE, _PAPERS_SAMPLE = 5e-5, 2e-5
"""[s] for each segment."""
_LEAST_RATE = 200.0
"""[Hz] at which the physics runs, however slow the sensors are."""
_PLANNING = 1e-4
"""[s] for each simulated second, times the segments cubed."""
_PAPERS_PACE = 0.15
"""The speed of the paper's gait, as a share of ours."""


def compiling_for(
    scenarios: Iterable[Scenario], repeats: float = 1.0
) -> AbstractContextManager[None]:
    """Compile if that repays `repeats` runs of each scenario, which may use all cores."""
    kernels: dict[str, float] = {}
    times = [0.0]
    for scenario in scenarios:
        in_python = is_users(scenario.gait_part) or is_users(scenario.law_part)
        kernels |= _CONTROLLER if in_python or scenario.physics == "mujoco" else _LOOP
        kernels |= _PLANNER if scenario.manager_name == "predictive" else {}
        times.append(_run_time(scenario))
    cores = os.cpu_count() or 1
    return compiling_if_repaid(kernels, max(repeats * sum(times) / cores, *times))


def _run_time(scenario: Scenario) -> float:
    robot = scenario.robot
    speed = min(math.sqrt(GRAVITY * robot.rest_length), 1.5 * (robot.max_link_speed or math.inf))
    speed *= 1.0 if scenario.gait_name == "wave" else _PAPERS_PACE
    speed = min(speed, scenario.pacing.max_speed or math.inf)
    way = (scenario.course.way or math.inf) * (2.0 if scenario.course.and_back else 1.0)
    sample = _PAPERS_SAMPLE if scenario.law_name == "paper" else _OUR_SAMPLE
    each_second = sample * robot.segments * max(scenario.sensors.rate, _LEAST_RATE)
    if scenario.manager_name == "predictive":
        each_second += _PLANNING * robot.segments**3
    return each_second * min(way / speed, scenario.duration)
