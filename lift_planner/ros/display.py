"""What the lifter shows: each joint's load, the ZMP, the payload, the scene and the path."""

import textwrap
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from visualization_msgs.msg import Marker, MarkerArray

from lift_planner.body.body import Body
from lift_planner.body.description import FOOT
from lift_planner.body.model import Lifter, Loads
from lift_planner.planning.plan import Plan
from lift_planner.task.scene import Scene
from worm_common.arrays import Floats
from worm_common.ros.messages import joint_state, load_colour, marker, point
from worm_common.ros.node import LATCHED

_INK, _BLUE = (0.1, 0.1, 0.1, 1.0), (0.12, 0.44, 0.7, 1.0)
_LOAD, _FURNITURE = (0.79, 0.6, 0.36, 1.0), (0.55, 0.51, 0.45, 1.0)
DEPTH = 0.2
"""Markers lie this share of the height before the robot's middle, and the board as far behind."""


class Display:
    def __init__(self, node: Node, body: Body) -> None:
        self._lifter, self._joints, self._height = Lifter(body, 0.0), body.joints, body.height
        self._markers = node.create_publisher(MarkerArray, "markers", 1)
        self._scene = node.create_publisher(MarkerArray, "scene", LATCHED)
        self._loads = node.create_publisher(JointState, "joint_loads", 1)
        self._zmp = node.create_publisher(PointStamped, "zmp", 1)
        self._load_at: Sequence[float] | None = None
        self._box: tuple[float, float] | None = None
        height = self._height
        board = marker(FOOT, "board", Marker.CUBE, height, (0.88, 0.92, 0.97, 1.0))
        board.pose.position = point(0.0, DEPTH * height, 0.53 * height)
        board.scale.x, board.scale.y, board.scale.z = 1.2 * height, 1e-3 * height, 1.06 * height
        self._board, self._furniture, self._path = [board], list[Marker](), list[Marker]()

    def show_scene(self, scene: Scene, stance: float) -> None:
        self._furniture, self._path = [], []
        for index, (_, centre, half) in enumerate(scene.blocks()):
            low, top = max((centre - half).imag, 0.0), (centre + half).imag
            at = (centre.real - stance, 0.0, (low + top) / 2.0)
            block = marker(
                FOOT, "scene", Marker.CUBE, 2.0 * half.real, _FURNITURE, at=at, index=index
            )
            block.scale.y, block.scale.z = 2.0 * DEPTH * self._height, top - low
            self._furniture.append(block)
        self.show_caption("Choose Publish Point and click on the board.")

    def show_caption(self, caption: str) -> None:
        lines = textwrap.fill(caption, 64)
        text = self._text(FOOT, "caption", lines, (0.0, 0.0, 1.13 * self._height))
        scenery = [*self._board, *self._furniture, *self._path]
        self._scene.publish(MarkerArray(markers=[Marker(action=Marker.DELETEALL), *scenery, text]))

    def show_plan(self, plan: Plan, caption: str) -> None:
        """Show where the load waits, and the path that it will take."""
        wrist = plan.lifter.points(plan.angles[:: len(plan.angles) // 100 + 1])[:, -1]
        path = [(x, 0.0, z) for x, z in wrist]
        self._load_at, self._box = path[0], plan.task.box
        self._path = [marker(FOOT, "path", Marker.LINE_STRIP, 0.004 * self._height, _BLUE, path)]
        self.show_caption(caption)

    def show_loads(self, time: float, posture: Floats, loads: Loads, holding: bool) -> None:
        """Publish the model's torques and ZMP, as data and as markers."""
        torques = joint_state(time, self._joints, efforts=loads.torques)
        zmp = PointStamped(point=point(float(loads.zmp), 0.0, 0.0))
        zmp.header.stamp, zmp.header.frame_id = torques.header.stamp, FOOT
        self._loads.publish(torques)
        self._zmp.publish(zmp)
        if self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=self._load_markers(posture, loads, holding)))

    def _load_markers(self, posture: Floats, loads: Loads, holding: bool) -> list[Marker]:
        size = 0.05 * self._height
        markers, points = [], self._lifter.points(posture).tolist()
        for index, share in enumerate(loads.ratios.tolist()):
            colour, row = load_colour(share), (-9.0 * size, 0.0, (8.0 + index) * size)
            at = (points[index][0], -DEPTH * self._height, points[index][1])
            markers += [
                marker(FOOT, "joints", Marker.SPHERE, 0.5 * size, colour, at=at, index=index),
                self._text(FOOT, "shares", f"{self._joints[index]} {share:.0%}", row, index),
            ]
        under = np.array([float(loads.zmp), -size, -0.5 * size])
        markers += [
            marker(FOOT, "zmp", Marker.SPHERE, 0.5 * size, _BLUE, at=under.tolist()),
            self._text(FOOT, "zmp", "ZMP", (under - [1.3 * size, 0.0, 0.0]).tolist(), 1),
        ]
        if holding:
            self._load_at = (points[-1][0], 0.0, points[-1][1])
        if self._load_at is None:
            return markers
        kind = Marker.CUBE if self._box else Marker.SPHERE
        load = marker(FOOT, "load", kind, 1.5 * size, _LOAD, at=self._load_at)
        if self._box:
            load.scale.x, load.scale.y, load.scale.z = self._box[0], 3.0 * size, self._box[1]
        return [*markers, load]

    def _text(
        self, frame: str, name: str, text: str, at: Sequence[float], index: int = 0
    ) -> Marker:
        size = 0.032 * self._height
        return marker(
            frame, name, Marker.TEXT_VIEW_FACING, size, _INK, at=at, text=text, index=index
        )
