"""`wait_for_drives`: ends once every drive has reported, so that none is ever commanded to NaN."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from worm_common.ros.node import LATCHED, NEWEST, WARN, Health, HealthNode
from worm_common.safety.interlock import JointError, by_name


class WaitForDrivesNode(HealthNode):
    """With `describe`, it first hands the controller manager a URDF made from that reading."""

    def __init__(
        self,
        joints: Sequence[str],
        describe: Callable[[dict[str, float]], str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__("wait_for_drives", **options)
        self._joints, self._describe, self._described = list(joints), describe, False
        self._description = self.create_publisher(String, "description", LATCHED)
        topic = self.create_subscription(JointState, "readings", self._read, NEWEST).topic_name
        self._waiting, self._problem = f"waiting for the drives on {topic}", ""
        self.create_steady_timer(5.0, lambda: self.get_logger().warning(self.health()[1]))
        self.create_steady_timer(0.05, self._end_when_heard)

    def health(self) -> Health:
        return WARN, self._waiting + self._problem

    def _read(self, message: JointState) -> None:
        try:
            positions = by_name(self._joints, message.name, message.position, "position")
        except JointError as error:
            self._problem = f": {error}"
            return
        if positions is None or self._described:
            return
        if self._describe is None:
            self.ending = True
        elif self._description.get_subscription_count():
            description = self._describe(dict(zip(self._joints, positions, strict=True)))
            self._description.publish(String(data=description))
            self._described = True

    def _end_when_heard(self) -> None:
        if self._described and self._description.wait_for_all_acked(Duration(seconds=0.05)):
            self.ending = True
