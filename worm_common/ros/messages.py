"""Numbers into messages. Every value becomes a Python float here: an int would abort a publish."""

from array import array
from collections.abc import Iterable, Sequence

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Quaternion, Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import ColorRGBA
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from visualization_msgs.msg import Marker

NANO = 1_000_000_000


def seconds(time: Time | Duration) -> float:
    return time.sec + time.nanosec / NANO


def stamp(time: float) -> Time:
    whole, nanoseconds = divmod(round(time * NANO), NANO)
    return Time(sec=whole, nanosec=nanoseconds)


def duration(time: float) -> Duration:
    whole, nanoseconds = divmod(round(time * NANO), NANO)
    return Duration(sec=whole, nanosec=nanoseconds)


def floats(values: Iterable[float]) -> array:
    """Return the form that a float64[] field takes without checking each item."""
    return array("d", values)


def joint_state(
    time: float,
    names: Sequence[str],
    positions: Iterable[float] = (),
    velocities: Iterable[float] = (),
    efforts: Iterable[float] = (),
) -> JointState:
    message = JointState(
        name=names, position=floats(positions), velocity=floats(velocities), effort=floats(efforts)
    )
    message.header.stamp = stamp(time)
    return message


def trajectory_point(
    positions: Iterable[float],
    velocities: Iterable[float] = (),
    accelerations: Iterable[float] = (),
    efforts: Iterable[float] = (),
    time: float = 0.0,
) -> JointTrajectoryPoint:
    return JointTrajectoryPoint(
        positions=floats(positions),
        velocities=floats(velocities),
        accelerations=floats(accelerations),
        effort=floats(efforts),
        time_from_start=duration(time),
    )


def drive_command(
    names: Sequence[str],
    positions: Iterable[float],
    velocities: Iterable[float] = (),
    efforts: Iterable[float] = (),
) -> JointTrajectory:
    """Return a set-point for now. joint_trajectory_controller times out if no other follows."""
    return JointTrajectory(
        joint_names=names, points=[trajectory_point(positions, velocities, efforts=efforts)]
    )


def point(x: float, y: float, z: float) -> Point:
    return Point(x=float(x), y=float(y), z=float(z))


def quaternion(xyzw: Iterable[float]) -> Quaternion:
    return Quaternion(**dict(zip("xyzw", map(float, xyzw), strict=True)))


def colour(rgba: Iterable[float]) -> ColorRGBA:
    return ColorRGBA(**dict(zip("rgba", map(float, rgba), strict=True)))


def marker(
    frame: str,
    name: str,
    kind: int,
    size: float,
    rgba: Iterable[float] = (1, 1, 1, 1),
    points: Iterable[Sequence[float]] = (),
    at: Sequence[float] = (0, 0, 0),
    text: str = "",
    index: int = 0,
) -> Marker:
    """Return a marker that follows `frame`. The same `name` and `index` replace it."""
    message = Marker(ns=name, id=index, type=kind, color=colour(rgba), text=text, frame_locked=True)
    message.header.frame_id = frame
    message.scale = Vector3(x=float(size), y=float(size), z=float(size))
    message.pose.position = point(*at)
    message.points = [point(*xyz) for xyz in points]
    return message


def load_colour(share: float) -> tuple[float, float, float, float]:
    """Return green for no load, through yellow, to red at the limit."""
    share = min(max(share, 0.0), 1.0)
    return min(2.0 * share, 1.0), min(2.0 - 2.0 * share, 1.0) * 0.8, 0.1, 1.0
