"""`worm_pilot`: turns a goal or a path into a route that the body can follow.

It is a node of its own because that takes longer than a control step may.
"""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry, Path
from worm_bringup.msg import Estimate, Route

from worm_common.errors import InfeasibleError, InputError, WormError
from worm_common.ros.messages import floats, point, quaternion
from worm_common.ros.node import LATCHED, NEWEST, OK, WARN, Health, HealthNode
from worm_control.estimation.inclinometer import HEAD
from worm_control.laws.paths import Pose, onto_path, to_goal
from worm_control.model.body import Body
from worm_control.model.rotations import attitude, yaw_of
from worm_control.model.route import Points, distances_along
from worm_control.ros.frames import MAP, frame_prefix


class PilotNode(HealthNode):
    """A refused order leaves the last route in force. `route` is the scenario's, to show."""

    def __init__(self, body: Body, route: Points | None = None, **options: Any) -> None:
        super().__init__("worm_pilot", **options)
        self._body, self._prefix, self._refusal = body, frame_prefix(self), ""
        self._estimate: Estimate | None = None
        self._odometry: Odometry | None = None
        self._routes = self.create_publisher(Route, "route", 10)
        self._shown = self.create_publisher(Path, "planned_path", LATCHED)
        self.create_subscription(Estimate, "estimate", self._keep_estimate, 1)
        self.create_subscription(Odometry, "odom", self._keep_odometry, NEWEST)
        self.create_subscription(PoseStamped, "goal_pose", self._take_goal, 1)
        self.create_subscription(Path, "path", self._take_path, 1)
        self.create_subscription(Route, "route", self._forget_on_an_arc, 10)
        self._show(route or [])

    def health(self) -> Health:
        if self._refusal or self._estimate is None:
            return WARN, self._refusal or "waiting for estimate"
        way_left = self._estimate.way_left
        return OK, f"{max(way_left, 0.0):.3g} m to go" if way_left < math.inf else "no route"

    def _keep_estimate(self, message: Estimate) -> None:
        self._estimate = message

    def _keep_odometry(self, message: Odometry) -> None:
        self._odometry = message

    def _take_goal(self, goal: PoseStamped) -> None:
        def plan(head: Pose, bends: list[float]) -> Points:
            pose = _planar(goal.pose)
            if not math.isfinite(pose.heading):
                raise InputError("the orientation is NaN")
            place = self._onto_map(goal.header.frame_id, head)
            return to_goal(head, place(pose), self._body, bends)

        self._order("goal_pose", plan)

    def _take_path(self, path: Path) -> None:
        def plan(head: Pose, bends: list[float]) -> Points:
            frames = [path.header.frame_id, *(pose.header.frame_id for pose in path.poses[:1])]
            place = self._onto_map(next(filter(None, frames), ""), head)
            places = [place(_planar(pose.pose)).place for pose in path.poses]
            return onto_path(head, places, self._body, bends)

        self._order("path", plan)

    def _order(self, topic: str, plan: Callable[[Pose, list[float]], Points]) -> None:
        try:
            if not (now := self._estimate):
                raise InfeasibleError("no estimate has come yet")
            points = plan(Pose(complex(now.east, now.north), now.map_yaw), list(now.bends))
        except WormError as error:
            self._refusal = f"{topic} is refused: {error}"
            self.get_logger().warning(f"{self._refusal}.")
            return
        self._refusal, (east, north) = "", np.transpose(points)
        self._routes.publish(Route(east=floats(east), north=floats(north)))
        self._show(points)
        advice = "" if now.active else " To go, call gait_manager/start."
        self.get_logger().info(f"A new route of {distances_along(points)[-1]:.3g} m.{advice}")

    def _onto_map(self, frame: str, head: Pose) -> Callable[[Pose], Pose]:
        """`odom` is seen from above, on ground that is taken to go on as it is under the head."""
        name, rise = frame.lstrip("/").removeprefix(self._prefix) or MAP, 0j
        if name == "odom" and self._odometry and self._estimate:
            origin, now = _planar(self._odometry.pose.pose), self._estimate
            rise = complex(now.slope_sines[0], math.sin(now.bank))
        elif name in (MAP, HEAD):
            origin = head if name == MAP else Pose(0j, 0.0)
        else:
            raise InputError(f"its frame `{frame}` is not {MAP}, odom or {HEAD}")
        cosine = math.sqrt(max(1.0 - abs(rise) ** 2, 1e-6))

        def place(pose: Pose) -> Pose:
            way = (pose.place - origin.place) * cmath.exp(-1j * origin.heading)
            way += rise * (way * rise.conjugate()).real / (cosine * (1.0 + cosine))
            turn = pose.heading - origin.heading
            return Pose(head.place + way * cmath.exp(1j * head.heading), head.heading + turn)

        return place

    def _forget_on_an_arc(self, route: Route) -> None:
        if not route.east:
            self._show([])

    def _show(self, points: Points) -> None:
        path = Path()
        path.header.frame_id = self._prefix + MAP
        for index, (east, north) in enumerate(points):
            pose, ahead = PoseStamped(header=path.header), min(index + 1, len(points) - 1)
            heading = cmath.phase(complex(*points[ahead]) - complex(*points[ahead - 1]))
            pose.pose.position = point(east, north, 0.0)
            pose.pose.orientation = quaternion(attitude(0.0, 0.0, heading))
            path.poses.append(pose)
        self._shown.publish(path)


def _planar(pose: Any) -> Pose:
    q = pose.orientation
    return Pose(complex(pose.position.x, pose.position.y), yaw_of((q.x, q.y, q.z, q.w)))
