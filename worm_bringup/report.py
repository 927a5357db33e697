"""A recorded run as a `Result`, so that it gets the figures and plots of a simulated one."""

import math
from pathlib import Path

import numpy as np

from worm_bringup.assembly import sensors_of
from worm_bringup.bag import SCENARIO_FILE, TOPICS, Series, read_bag
from worm_bringup.result import SETTLING_TIME, GaitChange, Result
from worm_bringup.scenario import Scenario, load_scenario
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_control.model.settings import GRAVITY
from worm_control.sim.trace import Recording


def report(folder: Path, scenario_source: str | None = None) -> Result:
    """Read a bag, or the folder that `record:=` made. Distances are odometry."""
    bag = folder / "bag" if (folder / "bag").is_dir() else folder
    if not bag.exists():
        raise InputError(f"{folder}: no such recording.")
    beside = [
        path
        for path in (bag.parent / SCENARIO_FILE, bag.parent.parent / SCENARIO_FILE)
        if path.is_file()
    ]
    if not (scenario_source or beside):
        raise InputError(f"{folder}: no {SCENARIO_FILE} lies beside the bag. Give --scenario.")
    scenario = load_scenario(scenario_source or beside[0])
    series, reason = read_bag(bag, scenario.robot)
    active = [time for time, is_active in series["estimate.active"] if is_active]
    if not active or not series["reference"] or not series["lengths"]:
        raise InputError(f"{bag}: the worm never ran. The bag needs {', '.join(TOPICS)}.")
    times = np.array(
        [time for time, _ in series["lengths"] if series["reference"][0][0] <= time <= active[-1]]
    )
    return _result(scenario, _recording(scenario, series, times), reason)


def _recording(scenario: Scenario, series: Series, times: Floats) -> Recording:
    sensors = sensors_of(scenario)

    def at(*names: str, shift: float = 0.0) -> Floats:
        """Interpolate the first of these quantities that was recorded."""
        samples = next(series[name] for name in names if series[name])
        known = np.array([time for time, _ in samples])
        values = np.array([np.atleast_1d(value) for _, value in samples], float)
        return np.column_stack([np.interp(times + shift, known, column) for column in values.T])

    def behind_head(links: Floats) -> Floats:
        return np.cumsum(np.pad(links, ((0, 0), (1, 0))), axis=1)

    # The body's centre moves evenly, so unlike the head it can be interpolated between estimates.
    centre = at("estimate.head_position") - behind_head(at("estimate.lengths")).mean(
        axis=1, keepdims=True
    )
    shape = behind_head(at("lengths"))
    positions = centre + shape.mean(axis=1, keepdims=True) - shape
    rates = at("rates") if series["rates"] else np.gradient(at("lengths"), times, axis=0)
    speeds = behind_head(rates).max(axis=1, keepdims=True) - behind_head(rates)
    columns = [
        times[:, None] - times[0],
        at("estimate.gain"),
        at("gait_state.pace") / scenario.robot.segments,
        at("gait_state.pattern").sum(axis=1, keepdims=True).round(),
        positions
        - (positions[0].mean() + 0.5 * (scenario.robot.segments - 1) * scenario.robot.rest_length),
        speeds,
        at("spikes", "estimate.spike_forces"),
        np.degrees(np.arctan2(at("estimate.slope_sines"), at("estimate.slope_cosines"))),
        at("forces", "estimate.actuator_forces"),
        at("reference", shift=-sensors.delay_samples / sensors.rate),
    ]
    return Recording(np.hstack(columns), scenario.robot.segments)


def _result(scenario: Scenario, whole: Recording, reason: str) -> Result:
    robot, goal = scenario.robot, scenario.course.length or math.inf
    distances = whole["x"].mean(axis=1) - whole["x"][0].mean()
    arrived = distances.max() >= 0.995 * goal  # odometry may fall short
    finished = arrived or (math.isinf(goal) and not reason)
    rows = int(np.argmax(distances >= goal)) + 1 if distances.max() >= goal else len(distances)
    trace = Recording(whole.rows[:rows], robot.segments)
    time, distance, rates = trace["time"], float(distances[rows - 1]), -np.diff(trace["v"], axis=1)
    errors = trace.error_norms()[time >= min(SETTLING_TIME, time[-1])]
    power = np.maximum(-trace["actuator"] * rates, 0.0).sum(axis=1)
    work = float(np.sum(power[1:] * np.diff(time)))
    resting = trace["resting"]
    changes = np.flatnonzero((np.diff(resting) != 0) & (resting[:-1] > 0) & (time[1:] > 0.5)) + 1
    return Result(
        scenario=scenario,
        status="finished" if finished else "stopped",
        reason="" if finished else reason or f"the recording ends after {distance:.3g} m",
        time_s=float(time[-1]),
        distance_m=distance,
        head_distance_m=float(trace["x"][-1, 0] - trace["x"][0, 0]),
        peak_spike_n=float(trace["spike"].max()),
        peak_actuator_n=float(np.abs(trace["actuator"]).max()),
        peak_error_m=float(errors.max()),
        rms_error_m=float(np.sqrt(np.mean(errors**2))),
        peak_strain=float(np.abs(-np.diff(trace["x"], axis=1) / robot.rest_length - 1.0).max()),
        peak_link_speed=float(np.abs(rates).max()),
        peak_gain=float(trace["gain"].max()),
        cost_of_transport=work / (sum(robot.masses) * GRAVITY * distance) if distance > 0 else None,
        gait_changes=[
            GaitChange(float(time[i]), int(resting[i])) for i in changes if i + 1 not in changes
        ],
        trace=trace,
    )
