"""The parameter `frame_prefix`, with which several worms share one tf tree."""

from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from worm_common.ros.parameters import setting

MAP = "map"
"""The frame of routes and of the pose sensor. Its x and y lie in the ground, even on a slope."""


def frame_prefix(node: Node) -> str:
    """Return what goes before each frame's name, as robot_state_publisher takes it."""
    return str(setting(node, "frame_prefix", ""))


def with_prefix(markers: MarkerArray, prefix: str) -> MarkerArray:
    for marker in markers.markers:
        marker.header.frame_id = prefix + marker.header.frame_id
    return markers
