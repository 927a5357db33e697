"""Entry point of the lifter's node."""

import os
from pathlib import Path

from rclpy.node import Node

from lift_planner.body import find_body
from lift_planner.player import Following
from lift_planner.ros.node import NAME, LiftNode
from lift_planner.ros.preview import PreviewNode
from worm_bringup.builtin import CONFIG
from worm_common.ros.node import run_node, setting, settings


def lift_planner() -> None:
    def build(parameters: Node) -> Node:
        body = find_body(setting(parameters, "body", "paper"), CONFIG / "lift")
        if setting(parameters, "preview", False):
            return PreviewNode(body)
        usual = Path(os.environ.get("ROS_HOME") or "~/.ros", "worm_bringup")
        memory = Path(setting(parameters, "memory", str(usual))).expanduser()
        return LiftNode(body, settings(parameters, Following), memory)

    run_node(NAME, build)
