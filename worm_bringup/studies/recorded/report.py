"""A recorded run as a `Result`, so that it gets the figures and plots of a simulated one."""

import math
from pathlib import Path

import numpy as np

from worm_bringup.closed_loop.assembly import body_of, build_referee, sensors_of
from worm_bringup.closed_loop.result import GaitChange, Result, judged, link_powers, progress_along
from worm_bringup.scenario import Scenario
from worm_bringup.studies.identify.motion import noise_of
from worm_bringup.studies.recorded.bag import TOPICS, Series, read_bag
from worm_bringup.studies.recorded.log import (
    Log,
    is_table,
    read_log,
    recording_in,
    samples_of,
    scenario_of,
)
from worm_bringup.studies.recorded.log_trace import log_trace
from worm_bringup.studies.recorded.peaks import peak_forces
from worm_bringup.studies.recorded.steered import arrival, in_plane, steering_figures
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_control.sim.referee import AT_REST, FINISHED, Peaks
from worm_control.sim.trace import Recording

_ARRIVED = 0.995
"""The share of the course that counts as all of it, since odometry may fall short."""
_NOISE_PEAK = 5.0
"""Standard deviations that noise reaches about once in a million samples."""
_ROUND_OFF = 1e-6
"""Of a force that a drive reports in single precision."""


def report(folder: Path, scenario_source: str | None = None) -> Result:
    """Read a CSV log, a bag, or a folder from `record:=` or `worm sim`. Distances are odometry."""
    scenario, bag = scenario_of(folder, scenario_source), recording_in(folder)
    return _of_log(read_log(bag, scenario), scenario) if is_table(bag) else _of_bag(bag, scenario)


def _of_log(log: Log, scenario: Scenario) -> Result:
    whole, samples, doubts = log_trace(log, scenario), dict(log.samples), _log_doubts(log, scenario)
    if log.spikes is not None:  # the trace is without the cells' biases
        times, cells = samples["spike"]
        samples["spike"] = times, cells - (log.spikes - whole["spike"])[0]
    forces = peak_forces(samples, scenario.robot, doubts.spike)
    return _result(scenario, whole, "", _peaks(scenario, whole, *forces), doubts)


def _of_bag(bag: Path, scenario: Scenario) -> Result:
    """The run ends when the controller lets go. Its peaks go on, since a halt may be the worst."""
    series, reason = read_bag(bag, scenario.robot)
    active = [time for time, is_active in series["estimate.active"] if is_active]
    if not active or not series["reference"] or not series["lengths"]:
        raise InputError(f"{bag}: the worm never ran. The bag needs {', '.join(TOPICS)}.")
    began, robot = series["reference"][0][0], scenario.robot
    times = np.array([time for time, _ in series["lengths"] if time >= began])
    whole, doubts = _recording(scenario, series, times), _doubts(scenario, bool(series["rates"]))
    sensed = samples_of(series, {"spike": "spikes", "actuator": "forces"}, began)
    spike, actuator = peak_forces(sensed, robot, doubts.spike)
    # A force drive's commands tell the spikes' loads. Of a servo's, only the plan is known.
    if "spike" not in sensed and robot.drive == "force":
        spike = max(float(peak) for _, peak in series["estimate.spike_peak"])
    run = Recording(whole.rows[times <= active[-1]], robot.segments)
    return _result(scenario, run, reason, _peaks(scenario, whole, spike, actuator), doubts)


def _peaks(scenario: Scenario, whole: Recording, spike: float, actuator: float) -> Peaks:
    strains = -np.diff(whole["x"], axis=1) / scenario.robot.rest_length - 1.0
    strain, link_speed = (float(np.abs(values).max()) for values in (strains, whole.link_rates()))
    return Peaks(spike, actuator, strain, link_speed)


def _recording(scenario: Scenario, series: Series, times: Floats) -> Recording:
    sensors = sensors_of(scenario)

    def at(*names: str, shift: float = 0.0) -> Floats:
        """Interpolate the first of these quantities that was recorded."""
        samples = next(series[name] for name in names if series[name])
        known = np.array([time for time, _ in samples])
        values = np.array([np.atleast_1d(value) for _, value in samples], float)
        return np.column_stack([np.interp(times + shift, known, column) for column in values.T])

    def latest(name: str, default: float) -> Floats:
        """Hold a whole number of the gait from each sample to the next."""
        known, values = np.array(series[f"gait_state.{name}"] or [(0.0, default)], float).T
        return values[np.maximum(np.searchsorted(known, times, "right") - 1, 0), None]

    def behind_head(links: Floats) -> Floats:
        return np.cumsum(np.pad(links, ((0, 0), (1, 0))), axis=1)

    # The body's centre moves evenly, so unlike the head it can be interpolated between estimates.
    centre = at("estimate.head_position") - behind_head(at("estimate.lengths")).mean(
        axis=1, keepdims=True
    )
    shape = behind_head(at("lengths"))
    positions = centre + shape.mean(axis=1, keepdims=True) - shape
    window = _rate_window(scenario)
    differenced = (at("lengths", shift=window) - at("lengths", shift=-window)) / (2.0 * window)
    heading = latest("heading", 1)
    lags = heading * behind_head(at("rates") if series["rates"] else differenced)
    speeds = heading * (lags.max(axis=1, keepdims=True) - lags)  # the slowest segment is at rest
    if not series["gait_state.period_steps"]:
        # Release 0.1.0 recorded who rests, and not how many.
        series["gait_state.resting"] = [(t, sum(who)) for t, who in series["gait_state.pattern"]]
    steps = np.where(latest("ends", 0), 2, latest("period_steps", scenario.robot.segments))
    columns = [
        times[:, None] - times[0],
        at("estimate.gain"),
        at("gait_state.pace") / steps,
        latest("resting", 0),
        positions
        - (positions[0].mean() + 0.5 * (scenario.robot.segments - 1) * scenario.robot.rest_length),
        speeds,
        at("spikes", "estimate.spike_forces"),
        np.degrees(np.arctan2(at("estimate.slope_sines"), at("estimate.slope_cosines"))),
        at("forces", "estimate.actuator_forces"),
        at("reference", shift=-sensors.delay_samples / sensors.rate),
    ]
    trace = Recording(np.hstack(columns), scenario.robot.segments)
    return in_plane(trace, at, scenario.robot.rest_length) if scenario.robot.steering else trace


def _result(
    scenario: Scenario, whole: Recording, reason: str, peaks: Peaks, doubts: Peaks
) -> Result:
    robot, referee = scenario.robot, build_referee(scenario, body_of(scenario))
    progress = progress_along(scenario.course, whole)
    goal = referee.length * (2.0 if referee.and_back else 1.0)
    finished = progress.max() >= _ARRIVED * goal or (math.isinf(goal) and not reason)
    rows = int(np.argmax(progress >= goal)) + 1 if progress.max() >= goal else len(progress)
    if scenario.course.route and whole.steers:
        row = arrival(scenario, whole)
        finished, rows = row is not None, len(progress) if row is None else row + 1
    trace = Recording(whole.rows[:rows], robot.segments)
    time, distance = trace["time"], float(progress[rows - 1])
    errors = trace.error_norms()[time >= referee.settling_time]
    powers = link_powers(trace)
    resting = trace["resting"]
    changes = np.flatnonzero((np.diff(resting) != 0) & (resting[:-1] > 0) & (time[1:] > 0.5)) + 1
    return judged(
        scenario,
        FINISHED if finished else AT_REST,
        reason or f"the recording ends after {distance:.3g} m",
        peaks,
        (errors.max(), np.sqrt(np.mean(errors**2))) if np.isfinite(errors).any() else None,
        doubts=doubts,
        time_s=float(time[-1]),
        distance_m=distance,
        energy_j=float(powers[1:].sum(axis=1) @ np.diff(time)),
        head_distance_m=float(trace["x"][-1, 0] - trace["x"][0, 0]),
        peak_link_power_w=powers.max(axis=0).tolist(),
        peak_gain=float(trace["gain"].max()),
        gait_changes=[GaitChange(float(time[i]), int(resting[i])) for i in changes],
        trace=trace,
        **steering_figures(scenario, trace),
    )


def _doubts(scenario: Scenario, has_rates: bool) -> Peaks:
    """Return by how much the stated noise and bias may raise each recorded peak."""
    body, sensors = body_of(scenario), sensors_of(scenario)
    differenced = math.sqrt(2.0) * body.position_noise / (2.0 * _rate_window(scenario))
    return Peaks(
        spike=_NOISE_PEAK * body.spike_noise + abs(sensors.spike_bias) * body.max_spike,
        actuator=_ROUND_OFF * body.max_force,
        strain=_NOISE_PEAK * body.position_noise / body.rest_length,
        link_speed=_NOISE_PEAK * (body.velocity_noise if has_rates else differenced),
    )


def _rate_window(scenario: Scenario) -> float:
    """Return [s] either way over which lengths give a rate. No servo changes speed much quicker."""
    return max(scenario.robot.drive_lag, 1.0 / scenario.sensors.rate)


def _log_doubts(log: Log, scenario: Scenario) -> Peaks:
    """A log's forces may be measured ones, with a noise that no key states."""
    doubts = _doubts(scenario, has_rates=False)
    if log.forces is None:
        return doubts
    return doubts._replace(actuator=doubts.actuator + _NOISE_PEAK * noise_of(log.forces))
