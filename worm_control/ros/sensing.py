"""The spike forces and the head's slope, matched by stamp to each joint state."""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu, JointState

from worm_common.ros.messages import seconds
from worm_common.safety import JointError, by_name
from worm_control.body import Body
from worm_control.signals import Reading

_STALE_AFTER = 0.25


def slope_of(imu: Imu) -> float:
    """Return the slope [rad], which is the pitch negated: a positive pitch points down."""
    q = imu.orientation
    return -math.asin(min(max(2.0 * (q.w * q.y - q.z * q.x), -1.0), 1.0))


class Sensing:
    def __init__(
        self, node: Node, body: Body, spikes: list[str], on_news: Callable[[], None]
    ) -> None:
        self._spikes, self._period = spikes, body.period
        self._recent: dict[str, deque[tuple[float, Any]]] = {}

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

    def has_reached(self, time: float) -> bool:
        since = time - 0.5 * self._period
        return all(recent and recent[-1][0] > since for recent in self._recent.values())

    def complete(self, reading: Reading) -> None:
        """Add the values nearest in time to `reading`, or raise why there are none."""
        for topic, recent in self._recent.items():
            gaps = [abs(time - reading.header.time) for time, _ in recent]
            if min(gaps, default=math.inf) > _STALE_AFTER:
                key = "imu" if topic == "imu" else "spike_force"
                raise JointError(
                    f"{topic} is stale or missing (with no such sensor, set sensors.{key}: false)"
                )
            message = recent[gaps.index(min(gaps))][1]
            if topic == "imu":
                if not math.isfinite(slope := slope_of(message)):
                    raise JointError("the orientation on imu is NaN")
                reading.header.slope = slope
            elif (forces := by_name(self._spikes, message.name, message.effort, "effort")) is None:
                raise JointError("spike_states has no force in `effort`")
            else:
                reading.spike_forces[:] = [max(force, 0.0) for force in forces]
