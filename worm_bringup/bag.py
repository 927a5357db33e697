"""The topics of a recorded run, as the samples of each quantity."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from worm_common.errors import InputError
from worm_control.joints import JointMap
from worm_control.settings import Robot

TOPICS = "joint_states", "spike_states", "imu", "reference", "estimate", "gait_state", "gait"
SCENARIO_FILE = "scenario.yaml"
Series = dict[str, list[tuple[float, Any]]]
_READ = {"diagnostics", *TOPICS} - {"imu", "gait"}
_ERROR = 2


def read_bag(bag: Path, robot: Robot) -> tuple[Series, str]:
    """Return each quantity's samples, and the first error that a node reported in the run."""
    series: Series = defaultdict(list)
    reason, joints = "", JointMap(robot)
    for topic, message in _messages(bag):
        if topic == "diagnostics":
            reason = reason or (_error(message) if series["reference"] else "")
        elif topic == "reference":
            began = _seconds(message.header.stamp)
            series[topic] += [
                (began + _seconds(point.time_from_start), point.positions)
                for point in message.points
            ]
        elif topic == "joint_states":
            fields = {
                "lengths": (message.position, joints.lengths),
                "rates": (message.velocity, joints.rates),
                "forces": (message.effort, joints.forces),
            }
            _add_joints(series, message, joints.names, fields)
        elif topic == "spike_states":
            _add_joints(series, message, robot.spikes, {"spikes": (message.effort, list)})
        else:
            _add_record(series, topic, message)
    return series, reason


def _messages(bag: Path) -> Iterator[tuple[str, Any]]:
    from rosbags.highlevel import AnyReader, AnyReaderError
    from rosbags.rosbag2 import ReaderError
    from rosbags.typesys import Stores, get_typestore

    try:
        with AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            for connection, _, data in reader.messages():
                if (topic := connection.topic.rsplit("/", 1)[-1]) in _READ:
                    yield topic, reader.deserialize(data, connection.msgtype)
    except (AnyReaderError, ReaderError, FileNotFoundError) as error:
        raise InputError(f"{bag}: not a complete ROS 2 bag: {error}") from None


def _error(report: Any) -> str:
    ours = (status for status in report.status if status.name.startswith("/"))
    return next((status.message for status in ours if status.level == _ERROR), "")


def _add_joints(series: Series, message: Any, names: list[str], fields: dict[str, Any]) -> None:
    if not set(names) <= set(message.name):
        raise InputError(f"The bag lacks some of {', '.join(names)}: is this its scenario?")
    time, order = _seconds(message.header.stamp), [message.name.index(name) for name in names]
    for quantity, (values, convert) in fields.items():
        if len(values) and np.isfinite(values[order]).all():
            series[quantity].append((time, np.array(convert(values[order]))))


def _add_record(series: Series, topic: str, message: Any) -> None:
    time = _seconds(message.stamp)
    for item in message.new_parameters:
        value = item.value
        content = value.double_array_value if len(value.double_array_value) else value.double_value
        series[f"{topic}.{item.name}"].append((time, value.bool_value or content))


def _seconds(time: Any) -> float:
    return float(time.sec + 1e-9 * time.nanosec)
