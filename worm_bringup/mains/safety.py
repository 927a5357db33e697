"""Entry points of the two small nodes that every machine's launch adds."""

import functools

from rclpy.node import Node

from worm_bringup.drives.ros2_control import starting_from
from worm_common.ros.drives.wait_for_drives import WaitForDrivesNode
from worm_common.ros.emergency import SafetyNode
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import setting
from worm_common.ros.process import run_node


def safety() -> None:
    run_node("worm_safety", lambda _: SafetyNode())


def wait_for_drives() -> None:
    def build(parameters: Node) -> HealthNode:
        description = setting(parameters, "description", "")
        describe = functools.partial(starting_from, description) if description else None
        return WaitForDrivesNode(setting(parameters, "joints", (), tuple[str, ...]), describe)

    run_node("wait_for_drives", build)
