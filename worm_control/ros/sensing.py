"""The spike forces, and the head's tilt and pose, matched by stamp to each joint state."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState

from worm_common.ros.messages import seconds
from worm_common.ros.parameters import setting
from worm_common.safety.interlock import JointError, by_name
from worm_control.estimation.inclinometer import HEAD, ImuSample, Inclinometer, Mounting
from worm_control.model.body import Body
from worm_control.model.rotations import Vector, yaw_of
from worm_control.model.signals import Reading
from worm_control.ros.frames import frame_prefix

_STALE_AFTER = 0.25
_UNSEEN_FOR = 2.0
"""[s] for which odometry may stand in for a pose sensor, as while the head is hidden."""
_STATIC_TRANSFORMS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def imu_sample(imu: Imu) -> ImuSample:
    """Leave out what is marked as not measured, and what a driver has simply not filled in."""
    q, force, rate = imu.orientation, imu.linear_acceleration, imu.angular_velocity
    orientation, variance = (q.x, q.y, q.z, q.w), imu.orientation_covariance[0]
    acceleration = force.x, force.y, force.z
    accelerates = imu.linear_acceleration_covariance[0] >= 0.0 and any(acceleration)
    # A new message reads as exactly level. Only a variance, and no better source, makes that true.
    blank = not any(orientation[:3]) and (accelerates or not variance or not q.w)
    return ImuSample(
        seconds(imu.header.stamp),
        imu.header.frame_id,
        None if variance < 0.0 or blank else orientation,
        acceleration if accelerates else None,
        (rate.x, rate.y, rate.z) if imu.angular_velocity_covariance[0] >= 0.0 else None,
    )


class Sensing:
    def __init__(
        self, node: Node, body: Body, spikes: list[str], on_news: Callable[[], None]
    ) -> None:
        self._spikes, self._period = spikes, body.period
        self._recent: dict[str, deque[tuple[float, Any]]] = {}
        self._mounting = Mounting(setting(node, "imu_rpy_deg", None, Vector))
        self._inclinometer = Inclinometer(self._mounting)
        self._node, self._prefix, self._hears_transforms = node, frame_prefix(node), False

        def listen(topic: str, kind: type) -> None:
            def keep(message: Any) -> None:
                self._recent[topic].append((seconds(message.header.stamp), message))
                on_news()

            self._recent[topic] = deque(maxlen=4)
            node.create_subscription(kind, topic, keep, qos_profile_sensor_data)

        if body.has_spike_force:
            listen("spike_states", JointState)
        if body.has_imu:
            listen("imu", Imu)
        self._steers, self._has_pose = bool(body.steers), bool(body.has_pose)
        self._fix = -math.inf, 0.0, 0.0, 0.0
        if body.has_pose:
            node.create_subscription(PoseStamped, "pose", self._keep_fix, qos_profile_sensor_data)

    def has_reached(self, time: float) -> bool:
        since = time - 0.5 * self._period
        return all(recent and recent[-1][0] > since for recent in self._recent.values())

    def complete(self, reading: Reading, travel: float) -> None:
        """Add the values nearest in time to `reading`, or raise why there are none.

        `travel` [m] is how far the head has gone.
        """
        header = reading.header
        if self._has_pose:
            if abs(header.time - self._fix[0]) > _UNSEEN_FOR:
                advice = "with no such sensor, set sensors.pose: false"
                raise JointError(f"pose is stale or missing ({advice})")
            header.fix_time, header.fix_east, header.fix_north, header.fix_yaw = self._fix
        for topic, recent in self._recent.items():
            gaps = [abs(time - reading.header.time) for time, _ in recent]
            if min(gaps, default=math.inf) > _STALE_AFTER:
                key = "imu" if topic == "imu" else "spike_force"
                raise JointError(
                    f"{topic} is stale or missing (with no such sensor, set sensors.{key}: false)"
                )
            message = recent[gaps.index(min(gaps))][1]
            if topic == "imu":
                frame = message.header.frame_id = message.header.frame_id.removeprefix(self._prefix)
                if not self._hears_transforms and frame not in ("", HEAD):
                    self._listen_to_transforms()
                reading.header.slope = self._inclinometer.slope(imu_sample(message), travel)
                if self._steers:
                    header.bank, header.yaw = self._inclinometer.bank, self._inclinometer.yaw
            elif (forces := by_name(self._spikes, message.name, message.effort, "effort")) is None:
                raise JointError("spike_states has no force in `effort`")
            else:
                reading.spike_forces[:] = forces

    def _keep_fix(self, message: PoseStamped) -> None:
        """A tracker that has lost its marker sends NaN, or no unit quaternion."""
        place, q = message.pose.position, message.pose.orientation
        if math.isfinite(place.x + place.y) and 0.9 < math.hypot(q.x, q.y, q.z, q.w) < 1.1:
            self._fix = (
                seconds(message.header.stamp),
                place.x,
                place.y,
                yaw_of((q.x, q.y, q.z, q.w)),
            )

    def _listen_to_transforms(self) -> None:
        from tf2_msgs.msg import TFMessage  # which rclpy's wheels lack, and most robots never need

        self._node.create_subscription(TFMessage, "/tf_static", self._mount, _STATIC_TRANSFORMS)
        self._hears_transforms = True

    def _mount(self, message: Any) -> None:
        for fixed in message.transforms:
            q = fixed.transform.rotation
            frames = fixed.header.frame_id, fixed.child_frame_id
            parent, child = (frame.removeprefix(self._prefix) for frame in frames)
            self._mounting.add(parent, child, (q.x, q.y, q.z, q.w))
