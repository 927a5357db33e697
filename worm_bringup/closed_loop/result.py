"""The outcome of a run, simulated or recorded."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from worm_bringup.scenario import Scenario
from worm_bringup.studies.yardstick import best_known_speed
from worm_common.arrays import Floats
from worm_control.model.settings import GRAVITY
from worm_control.sim.referee import Peaks, limits_passed, outcome
from worm_control.sim.trace import Recording
from worm_control.sim.world import Course

_EXACT = Peaks(0.0, 0.0, 0.0, 0.0)
_WHERE_KNOWN = "peak_side_force_n", "peak_steering_deg", "route_error_m", "goal_error_m"


@dataclass(frozen=True)
class GaitChange:
    time_s: float
    resting: int


@dataclass(frozen=True)
class Result:
    """`status` is finished, over_limit, stopped or timed_out. All but the first have a `reason`."""

    scenario: Scenario
    status: str
    reason: str
    limits_passed: list[str]
    time_s: float
    distance_m: float
    head_distance_m: float
    peak_spike_n: float
    peak_actuator_n: float
    peak_strain: float
    peak_link_speed: float
    peak_error_m: float | None
    rms_error_m: float | None
    tube_m: float
    peak_gain: float
    energy_j: float
    mean_power_w: float
    peak_link_power_w: list[float]
    cost_of_transport: float | None
    gait_changes: list[GaitChange]
    trace: Recording | None
    limited_by: str | None = None
    odometry_error_m: float | None = None
    failed_spikes: tuple[int, ...] = ()
    seconds: float = 0.0
    peak_side_force_n: float | None = None  # on a worm that steers
    peak_steering_deg: float | None = None
    route_error_m: float | None = None  # the head's furthest from its route
    goal_error_m: float | None = None
    film: Floats | None = None  # MuJoCo's joints in three dimensions, a row each `FILM_PERIOD`

    @property
    def speed_m_s(self) -> float:
        return self.distance_m / self.time_s if self.time_s else 0.0

    @functools.cached_property
    def best_known_speed(self) -> float | None:
        """[m/s] over the course, or over the distance covered if it has no end."""
        return best_known_speed(self.scenario, self.scenario.course.length or self.distance_m)

    @property
    def share_of_best(self) -> float | None:
        return self.best_known_speed and self.speed_m_s / self.best_known_speed

    def figures(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        values = {
            key: value
            for key, value in vars(self).items()
            if key not in ("scenario", "trace", "film")
        }
        for name in "speed_m_s", "best_known_speed", "share_of_best":
            values[name] = getattr(self, name)
        values["gait_changes"] = [dataclasses.asdict(change) for change in self.gait_changes]
        if math.isnan(self.energy_j):  # a log without forces
            values["peak_link_power_w"] = None
        values |= {k: None for k, v in values.items() if isinstance(v, float) and math.isnan(v)}
        if not self.reason:
            del values["reason"]
        return {k: v for k, v in values.items() if v is not None or k not in _WHERE_KNOWN}


def judged(
    scenario: Scenario,
    verdict: int,
    cause: str,
    peaks: Peaks,
    errors: tuple[float, float] | None,
    *,
    time_s: float,
    distance_m: float,
    energy_j: float,
    doubts: Peaks = _EXACT,
    **others: Any,
) -> Result:
    """Put the referee's verdict on a run's measurements. `errors` are the peak and the RMS.

    `doubts` are how much of each peak may be a sensor's fault, and so passes no limit.
    """
    certain = Peaks(*(peak - doubt for peak, doubt in zip(peaks, doubts, strict=True)))
    passed = limits_passed(certain, scenario.truth) if scenario.judge_limits else []
    goal = scenario.course.way
    progress = f"{distance_m:.3g} m{f' of {goal:g} m' if goal else ''} in {time_s:.4g} s"
    weight = sum(scenario.truth.masses) * GRAVITY
    return Result(
        scenario,
        *outcome(verdict, passed, cause, progress),
        limits_passed=passed,
        time_s=time_s,
        distance_m=distance_m,
        peak_spike_n=peaks.spike,
        peak_actuator_n=peaks.actuator,
        peak_strain=peaks.strain,
        peak_link_speed=peaks.link_speed,
        peak_error_m=errors and float(errors[0]),
        rms_error_m=errors and float(errors[1]),
        tube_m=scenario.tube,
        energy_j=energy_j,
        mean_power_w=energy_j / time_s if time_s else 0.0,
        cost_of_transport=energy_j / (weight * distance_m) if distance_m > 1e-9 else None,
        **others,
    )


def progress_along(course: Course, trace: Recording) -> Floats:
    """Return the distance [m] covered at each row. A way back that the course asks for adds."""
    if course.route:
        return trace["x"][:, 0] - trace["x"][0, 0]
    distances = trace["x"].mean(axis=1) - trace["x"][0].mean()
    if not (course.and_back and course.length):
        return distances
    turned = np.maximum.accumulate(distances) >= course.length
    return np.where(turned, 2.0 * course.length - distances, distances)


def link_powers(trace: Recording) -> Floats:
    """Return the power [W] that each actuator puts in at each row. None is won back."""
    return np.maximum(-trace["actuator"] * trace.link_rates(), 0.0)
