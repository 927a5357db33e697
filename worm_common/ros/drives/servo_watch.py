"""`servo_watch`: tells the machine what is wrong with its Dynamixel servos."""

import time
from typing import Any

from control_msgs.msg import DynamicJointState
from std_msgs.msg import String

from worm_common.dynamixel.health import WAITING, ServoWatch
from worm_common.ros.node import ERROR, LATCHED, NEWEST, OK, WARN, Health, HealthNode
from worm_common.safety.drives import PROBLEM_TOPIC


class ServoWatchNode(HealthNode):
    """`joints` gives the joint of each name on `registers`."""

    def __init__(self, watch: ServoWatch, joints: dict[str, str], **options: Any) -> None:
        super().__init__("servo_watch", **options)
        self._watch, self._joints, self._problem = watch, joints, WAITING
        self._problems = self.create_publisher(String, PROBLEM_TOPIC, LATCHED)
        self._problems.publish(String(data=self._problem))
        self.create_subscription(DynamicJointState, "registers", self._hear, NEWEST)
        self.create_steady_timer(0.1, self._tell)

    def health(self) -> Health:
        if not self._problem:
            return OK, "every servo is sound"
        return WARN if self._problem == WAITING else ERROR, self._problem

    def _hear(self, message: DynamicJointState) -> None:
        report = {
            self._joints[name]: dict(zip(values.interface_names, values.values, strict=True))
            for name, values in zip(message.joint_names, message.interface_values, strict=True)
        }
        self._watch.hear(time.monotonic(), report)
        self._tell()

    def _tell(self) -> None:
        if (problem := self._watch.problem(time.monotonic())) != self._problem:
            self._problem = problem
            self._problems.publish(String(data=problem))
