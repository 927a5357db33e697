"""Entry point of the lifter's node."""

from rclpy.node import Node

from lift_planner.body.body import find_body
from lift_planner.execution.player import Following
from lift_planner.ros.node import NAME, LiftNode
from lift_planner.ros.preview import PreviewNode
from worm_bringup.builtin import LIFT_BODIES, LIFT_SCENES
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import setting, settings
from worm_common.ros.process import run_node


def lift_planner() -> None:
    def build(parameters: Node) -> HealthNode:
        body = find_body(setting(parameters, "body", "paper"), LIFT_BODIES)
        scenes = LIFT_SCENES
        if setting(parameters, "preview", False):
            return PreviewNode(body, scenes=scenes)
        return LiftNode(body, settings(parameters, Following), scenes=scenes)

    run_node(NAME, build)
