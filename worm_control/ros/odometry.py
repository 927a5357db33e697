"""`worm_odometry`: the estimate as odometry, transforms and markers."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from worm_bringup.msg import Estimate

from worm_common.ros.messages import joint_state, point, stamp
from worm_common.ros.node import OK, WARN, Health, HealthNode
from worm_common.ros.parameters import launch_folder
from worm_control.estimation.odometer import Odometer
from worm_control.estimation.travel import Travel
from worm_control.model.body import Body
from worm_control.model.joints import JointMap
from worm_control.model.settings import Robot
from worm_control.model.signals import new_estimate
from worm_control.pose import Track, bend_names
from worm_control.ros.frames import frame_prefix, with_prefix
from worm_control.ros.markers import load_markers
from worm_control.ros.records import read_record

SHAPE_TOPIC = "shape"
"""The links, the clamps and the bends, for robot_state_publisher."""


class OdometryNode(HealthNode):
    """`base_link` is the head, which goes in hops. `body_centre` moves evenly, for a camera."""

    def __init__(self, robot: Robot, body: Body, **options: Any) -> None:
        super().__init__("worm_odometry", **options)
        self._robot, self._joints, self._track = robot, JointMap(robot), Track(robot)
        self._estimate = new_estimate(robot)
        self._odometer = Odometer(launch_folder(self) / "odometry.json")
        self._travel, self._prefix = Travel(body), frame_prefix(self)
        self._odometry = self.create_publisher(Odometry, "odom", 10)
        self._transforms = self.create_publisher(TFMessage, "/tf", 10)
        self._shapes = self.create_publisher(JointState, SHAPE_TOPIC, 1)
        self._markers = self.create_publisher(MarkerArray, "markers", 1)
        self.create_subscription(Estimate, "estimate", self._show, 1)

    def health(self) -> Health:
        return (OK, "running") if self._travel.time else (WARN, "waiting for estimate")

    def _show(self, message: Estimate) -> None:
        estimate = self._estimate
        read_record(message, estimate)
        head, source, openings = estimate.header, message.source, message.openings
        if not head.time or head.time == self._travel.time:
            return  # the controller has had no sound reading since the last
        counted = head.head_position, head.head_x, head.head_z
        head.head_position, head.head_x, head.head_z = self._odometer.place(source, counted)
        now, places = head.time, self._track.place(estimate)
        chords = places[:-1] - places[1:]
        head_slope = math.atan2(estimate.slope_sines[0], estimate.slope_cosines[0])
        slopes = np.concatenate([[head_slope], np.arctan2(chords[:, 1], chords[:, 0])])
        positions = [*self._joints.positions(estimate.lengths), *openings, *-np.diff(slopes)]
        self._shapes.publish(
            joint_state(now, self._joints.driven + bend_names(self._robot), positions)
        )
        pitch = Quaternion(y=math.sin(-0.5 * head_slope), w=math.cos(-0.5 * head_slope))
        centre = places.mean(axis=0)
        frames = [
            self._transform(now, "base_link", places[0], pitch),
            self._transform(now, "body_centre", centre, Quaternion()),
        ]
        self._transforms.publish(TFMessage(transforms=frames))
        self._travel.follow(estimate)
        self._odometry.publish(self._odometry_at(frames[0]))
        if self._markers.get_subscription_count():
            markers = load_markers(self._robot, estimate, openings)
            self._markers.publish(with_prefix(markers, self._prefix))

    def _odometry_at(self, head: TransformStamped) -> Odometry:
        message = Odometry(header=head.header, child_frame_id=head.child_frame_id)
        pose, twist, place, travel = message.pose, message.twist, head.transform, self._travel
        pose.pose.position = point(place.translation.x, 0.0, place.translation.z)
        pose.pose.orientation = place.rotation
        pose.covariance = np.diag(travel.pose_variances()).ravel()
        twist.twist.linear.x, twist.twist.angular.y = travel.speed, travel.pitch_rate
        twist.covariance = np.diag(travel.twist_variances()).ravel()
        return message

    def _transform(self, time: float, frame: str, place: Any, turn: Quaternion) -> TransformStamped:
        message = TransformStamped(child_frame_id=self._prefix + frame)
        message.header.stamp, message.header.frame_id = stamp(time), self._prefix + "odom"
        message.transform.translation = Vector3(x=float(place[0]), z=float(place[1]))
        message.transform.rotation = turn
        return message
