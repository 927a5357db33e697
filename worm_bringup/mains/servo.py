"""Entry point of the example servos."""

from rclpy.node import Node

from worm_common.ros.drives.servo import ServoNode
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import setting
from worm_common.ros.process import run_node
from worm_common.settings.records import NonNegative, Positive


def servo() -> None:
    def build(parameters: Node) -> HealthNode:
        return ServoNode(
            setting(parameters, "joints", (), tuple[str, ...]),
            setting(parameters, "initial_positions", (), tuple[float, ...]),
            setting(parameters, "max_speeds", (), tuple[Positive, ...]),
            setting(parameters, "lag", 0.02, NonNegative),
            setting(parameters, "rate", 100.0, Positive),
            setting(parameters, "clamps", (), tuple[str, ...]),
        )

    run_node("servo", build)
