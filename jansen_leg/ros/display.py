"""What rviz shows of a design: the angles of its URDF, and its paths."""

import math
from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from jansen_leg.design import Design, stride_fractions
from jansen_leg.export.urdf import BASE, CRANK, in_space, joint_angles, sides
from jansen_leg.plane import by_time, extent
from worm_common.ros.messages import joint_state, marker, point
from worm_common.ros.node import LATCHED

_PATH_POINTS = 200


class Display:
    def __init__(self, node: Node, design: Design) -> None:
        self._states = node.create_publisher(JointState, "linkage_states", 1)
        self._foot_path = node.create_publisher(Path, "foot_path", LATCHED)
        self._markers = node.create_publisher(MarkerArray, "markers", LATCHED)
        self.show_design(design)

    def show_design(self, design: Design) -> None:
        self._design, foot = design, design.path(_PATH_POINTS).tolist()
        path = Path(poses=[PoseStamped() for _ in foot])
        path.header.frame_id = BASE
        for pose, at in zip(path.poses, foot, strict=True):
            pose.header.frame_id, pose.pose.position = BASE, point(*in_space(at))
        self._foot_path.publish(path)
        width = extent(design.path()) / 150.0
        lines = [("foot", foot, width, (0.8, 0.1, 0.1, 1), -width)]
        if design.target is not None:
            target = by_time(design.target, stride_fractions(_PATH_POINTS)).tolist()
            lines.append(("target", target, 3.0 * width, (0.3, 0.75, 0.3, 1), width))
        markers = [
            marker(
                BASE,
                name,
                Marker.LINE_STRIP,
                size,
                rgba,
                [in_space(at, y) for at in [*line, line[0]]],
            )
            for name, line, size, rgba, y in lines
        ]
        self._markers.publish(MarkerArray(markers=markers))

    def show_cranks(self, time: float, measured: Sequence[float]) -> None:
        """With one angle for two legs, the left crank is half a turn on, on the same shaft."""
        design = self._design
        angles: dict[str, float] = {}
        for side, crank in zip(sides(design), [*measured, measured[0] + math.pi], strict=False):
            joints = design.linkage.positions(crank, design.placement)[:, 0]
            own = {CRANK: crank} | joint_angles(design, joints)
            angles |= {name + side: angle for name, angle in own.items()}
        self._states.publish(joint_state(time, list(angles), angles.values()))
