"""A recorded run as a `Result`, so that it gets the figures and plots of a simulated one."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from worm_bringup.assembly import sensors_of
from worm_bringup.result import SETTLING_TIME, GaitChange, Result
from worm_bringup.scenario import Scenario, load_scenario
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_control.joints import JointMap
from worm_control.settings import GRAVITY
from worm_control.trace import Recording

TOPICS = "joint_states", "spike_states", "imu", "reference", "estimate", "gait_state", "gait"
SCENARIO_FILE = "scenario.yaml"
Series = dict[str, list[tuple[float, Any]]]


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
    series, reason = _read(bag, scenario)
    active = [time for time, is_active in series["estimate.active"] if is_active]
    if not active or not series["reference"] or not series["lengths"]:
        raise InputError(f"{bag}: the worm never ran. The bag needs {', '.join(TOPICS)}.")
    times = np.array(
        [time for time, _ in series["lengths"] if series["reference"][0][0] <= time <= active[-1]]
    )
    return _result(scenario, _recording(scenario, series, times), reason)


def _read(bag: Path, scenario: Scenario) -> tuple[Series, str]:
    """Return each quantity's samples, and the first error in the diagnostics."""
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.rosbag2 import ReaderError
    from rosbags.typesys import Stores, get_typestore

    series: Series = defaultdict(list)
    reason, joints = "", JointMap(scenario.robot)
    try:
        with AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            for connection, _, data in reader.messages():
                topic = connection.topic.rsplit("/", 1)[-1]
                if topic == "diagnostics" and series["reference"] and not reason:
                    report: Any = reader.deserialize(data, connection.msgtype)
                    reason = next(
                        (
                            status.message
                            for status in report.status
                            if status.level == 2 and status.name.startswith("/")
                        ),
                        "",
                    )
                elif topic in (
                    "joint_states",
                    "spike_states",
                    "reference",
                    "estimate",
                    "gait_state",
                ):
                    _add(
                        series,
                        topic,
                        reader.deserialize(data, connection.msgtype),
                        scenario,
                        joints,
                    )
    except (AnyReaderError, ReaderError, FileNotFoundError) as error:
        raise InputError(f"{bag}: not a complete ROS 2 bag: {error}") from None
    return series, reason


def _add(series: Series, topic: str, message: Any, scenario: Scenario, joints: JointMap) -> None:
    time = _seconds(message.stamp if topic in ("estimate", "gait_state") else message.header.stamp)
    if topic == "reference":
        series[topic] += [(time + _seconds(p.time_from_start), p.positions) for p in message.points]
    elif topic in ("estimate", "gait_state"):
        for item in message.new_parameters:
            value = item.value
            content = (
                value.double_array_value if len(value.double_array_value) else value.double_value
            )
            series[f"{topic}.{item.name}"].append((time, value.bool_value or content))
    else:
        wanted = joints.names if topic == "joint_states" else scenario.robot.spikes
        if not set(wanted) <= set(message.name):
            raise InputError(f"The bag's {topic} lack {', '.join(wanted)}: is this its scenario?")
        order = [message.name.index(name) for name in wanted]
        fields: list[tuple[str, Any, Any]] = [("spikes", message.effort, list)]
        if topic == "joint_states":
            fields = [
                ("lengths", message.position, joints.lengths),
                ("rates", message.velocity, joints.rates),
                ("forces", message.effort, joints.forces),
            ]
        for name, values, convert in fields:
            if len(values) and np.isfinite(values[order]).all():
                series[name].append((time, np.array(convert(values[order]))))


def _seconds(time: Any) -> float:
    return float(time.sec + 1e-9 * time.nanosec)


def _recording(scenario: Scenario, series: Series, times: Floats) -> Recording:
    sensors = sensors_of(scenario)

    def at(*names: str, shift: float = 0.0) -> Floats:
        """Interpolate the first of these quantities that was recorded."""
        samples = next(series[name] for name in names if series[name])
        known, values = (
            np.array([t for t, _ in samples]),
            np.array([np.atleast_1d(v) for _, v in samples], float),
        )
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
    finished = distances.max() >= 0.995 * goal or (
        math.isinf(goal) and not reason
    )  # odometry may fall short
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
