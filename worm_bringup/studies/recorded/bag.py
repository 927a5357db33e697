"""The topics of a recorded run, as the samples of each quantity."""

import pkgutil
from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from worm_common.errors import InputError
from worm_common.extras import import_extra
from worm_control.model.joints import JointMap
from worm_control.model.settings import Robot

TOPICS = (
    *("joint_states", "spike_states", "imu", "reference", "estimate", "gait_state", "gait"),
    *("cmd_vel", "cmd_vel_stamped", "odom", "tf", "tf_static", "robot_description", "state"),
    *("pose", "route", "planned_path"),
)
Series = dict[str, list[tuple[float, Any]]]
_OTHER_JOINTS = "joint states on any other topic, which may be the spikes'"
# The types are ours to name: one that the bag names would be a stranger's choice of import.
_READ = {
    _OTHER_JOINTS: "sensor_msgs.msg:JointState",
    "diagnostics": "diagnostic_msgs.msg:DiagnosticArray",
    "joint_states": "sensor_msgs.msg:JointState",
    "spike_states": "sensor_msgs.msg:JointState",
    "reference": "trajectory_msgs.msg:JointTrajectory",
    "estimate": "worm_bringup.msg:Estimate",
    "gait_state": "worm_bringup.msg:GaitState",
}
_NAMED_VALUES = "rcl_interfaces/msg/ParameterEvent"
"""The type of `estimate` and `gait_state` in bags of release 0.1."""
_ERROR = 2, b"\x02"  # rclpy gives a level as a byte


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
                (began + _seconds(point.time_from_start), point.positions[: len(joints.names)])
                for point in message.points
            ]
        elif topic == "joint_states":
            fields = {
                "lengths": (message.position, joints.lengths),
                "rates": (message.velocity, joints.rates),
                "forces": (message.effort, joints.forces),
            }
            _add_joints(series, message, joints.names, fields)
        elif topic == _OTHER_JOINTS and robot.spikes[0] not in message.name:
            continue
        elif topic in ("spike_states", _OTHER_JOINTS):
            _add_joints(series, message, robot.spikes, {"spikes": (message.effort, list)})
        else:
            _add_record(series, topic, message)
    return series, reason


def _messages(bag: Path) -> Iterator[tuple[str, Any]]:
    if bag.is_dir() and not (bag / "metadata.yaml").is_file():
        advice = f"If the recorder was cut off, run: ros2 bag reindex {bag}"
        raise InputError(f"{bag}: not a complete ROS 2 bag: it has no metadata.yaml. {advice}")
    # rosdep can give rosbags only through pip, which Ubuntu refuses; ROS has its own reader.
    has_ros = find_spec("rosbag2_py") and find_spec("worm_bringup.msg")
    read = _read_with_ros if has_ros else _read_with_rosbags
    try:
        yield from read(bag)
    except InputError:
        raise
    except Exception as error:  # each storage format has errors of its own
        raise InputError(f"{bag}: not a complete ROS 2 bag: {error}") from None


def _read_with_rosbags(bag: Path) -> Iterator[tuple[str, Any]]:
    highlevel = import_extra("rosbags.highlevel", "Reading a bag without ROS")
    from rosbags.typesys import Stores, get_typestore

    with highlevel.AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
        for connection, _, data in reader.messages():
            if topic := _role(connection.topic, connection.msgtype):
                yield topic, reader.deserialize(data, connection.msgtype)


def _read_with_ros(bag: Path) -> Iterator[tuple[str, Any]]:
    from rclpy.serialization import deserialize_message
    from rosbag2_py import ConverterOptions, SequentialReader, StorageOptions

    reader = SequentialReader()
    reader.open(StorageOptions(uri=str(bag)), ConverterOptions("", ""))
    kinds = {topic.name: topic.type for topic in reader.get_all_topics_and_types()}
    while reader.has_next():
        name, data, _ = reader.read_next()
        if topic := _role(name, kinds[name]):
            old = kinds[name] == _NAMED_VALUES
            kind = "rcl_interfaces.msg:ParameterEvent" if old else _READ[topic]
            yield topic, deserialize_message(data, pkgutil.resolve_name(kind))


def _role(topic: str, kind: str) -> str:
    """Return the key of `_READ` for a topic, or an empty string to skip it."""
    if (name := topic.rsplit("/", 1)[-1]) in _READ:
        return name
    return _OTHER_JOINTS if kind == "sensor_msgs/msg/JointState" else ""


def _error(report: Any) -> str:
    ours = (status for status in report.status if status.name.startswith("/"))
    return next((status.message for status in ours if status.level in _ERROR), "")


def _add_joints(series: Series, message: Any, names: list[str], fields: dict[str, Any]) -> None:
    if not set(names) <= set(message.name):
        raise InputError(f"The bag lacks some of {', '.join(names)}: is this its scenario?")
    time, order = _seconds(message.header.stamp), [message.name.index(name) for name in names]
    for quantity, (values, convert) in fields.items():
        if len(values) and np.isfinite(ordered := np.take(values, order)).all():
            series[quantity].append((time, np.array(convert(ordered))))


def _add_record(series: Series, topic: str, message: Any) -> None:
    if hasattr(message, "new_parameters"):
        time, values = _seconds(message.stamp), _named_values(message)
    else:
        names = getattr(message, "get_fields_and_field_types", lambda: vars(message))()
        time, values = _seconds(message.header.stamp), {n: getattr(message, n) for n in names}
    for name, value in values.items():
        series[f"{topic}.{name}"].append((time, value))


def _named_values(message: Any) -> dict[str, Any]:
    values = {}
    for item in message.new_parameters:
        value = item.value
        number = value.bool_value or value.integer_value or value.double_value
        values[item.name] = value.double_array_value if len(value.double_array_value) else number
    return values


def _seconds(time: Any) -> float:
    return float(time.sec + 1e-9 * time.nanosec)
