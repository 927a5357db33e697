"""`worm_odometry`: the estimate as odometry, transforms and markers."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import TransformStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray
from worm_bringup.msg import Estimate

from worm_common.ros.messages import joint_state, point, quaternion, stamp
from worm_common.ros.node import OK, WARN, Health, HealthNode
from worm_common.ros.parameters import launch_folder
from worm_control.estimation.inclinometer import HEAD
from worm_control.estimation.odometer import Odometer
from worm_control.estimation.travel import Travel
from worm_control.model.body import Body
from worm_control.model.joints import JointMap
from worm_control.model.rotations import NO_TURN, Quaternion, attitude, inverse, multiply, rotate
from worm_control.model.settings import Robot
from worm_control.model.signals import new_estimate
from worm_control.pose import Track, bend_names, swivel_names
from worm_control.ros.frames import MAP, frame_prefix, with_prefix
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
        self._odometer = Odometer(launch_folder(self) / "odometry.json", bool(robot.steering))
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
        head.time = message.measured_at
        if not head.time or head.time == self._travel.time:
            return  # the controller has had no sound reading since the last
        frames, bends = self._in_plane(source) if self._robot.steering else self._in_line(source)
        joints = self._joints
        names = joints.commanded + bend_names(self._robot) + swivel_names(self._robot)
        steering = joints.steering_positions(estimate.bends[0])
        positions = [*joints.positions(estimate.lengths), *openings, *steering, *bends]
        self._shapes.publish(joint_state(head.time, names, positions))
        self._transforms.publish(TFMessage(transforms=frames))
        self._travel.follow(estimate)
        self._odometry.publish(self._odometry_at(frames[0]))
        if self._markers.get_subscription_count():
            markers = load_markers(self._robot, estimate, openings)
            self._markers.publish(with_prefix(markers, self._prefix))

    def _in_line(self, source: float) -> tuple[list[TransformStamped], list[float]]:
        """Return the frames, the head's first, and the bends of a worm that cannot steer."""
        estimate, head = self._estimate, self._estimate.header
        counted = head.head_position, head.head_x, head.head_z
        head.head_position, head.head_x, head.head_z = self._odometer.place(source, counted)
        places = np.insert(self._track.place(estimate), 1, 0.0, axis=1)
        chords = places[:-1] - places[1:]
        slope = math.atan2(estimate.slope_sines[0], estimate.slope_cosines[0])
        frames = [
            self._transform("odom", HEAD, places[0], attitude(slope, 0.0, 0.0)),
            self._transform("odom", "body_centre", places.mean(axis=0), NO_TURN),
        ]
        return frames, list(-np.diff([slope, *np.arctan2(chords[:, 2], chords[:, 0])]))

    def _in_plane(self, source: float) -> tuple[list[TransformStamped], list[float]]:
        """The same for one that steers. It lies flat on the map, as the ground does."""
        estimate, head = self._estimate, self._estimate.header
        counted = head.head_position, head.head_z, head.head_x, head.head_y, head.yaw
        head.head_position, z, x, y, yaw = self._odometer.place(source, counted)
        turn = attitude(math.asin(estimate.slope_sines[0]), head.bank, yaw)
        links = np.array(estimate.lengths) * np.exp(-1j * np.cumsum(estimate.bends))
        behind = np.cumsum(links).sum() / self._robot.segments
        centre = np.subtract((x, y, z), rotate(turn, (behind.real, behind.imag, 0.0)))
        onto_map = multiply(attitude(0.0, 0.0, head.map_yaw), inverse(turn))
        origin = np.subtract((head.east, head.north, 0.0), rotate(onto_map, (x, y, z)))
        frames = [
            self._transform("odom", HEAD, (x, y, z), turn),
            self._transform("odom", "body_centre", centre, NO_TURN),
            self._transform(MAP, "odom", origin, onto_map),
        ]
        return frames, [0.0] * len(links) + list(estimate.bends)

    def _odometry_at(self, head: TransformStamped) -> Odometry:
        message = Odometry(header=head.header, child_frame_id=head.child_frame_id)
        pose, twist, place, travel = message.pose, message.twist, head.transform, self._travel
        pose.pose.position = point(place.translation.x, place.translation.y, place.translation.z)
        pose.pose.orientation = place.rotation
        pose.covariance = np.diag(travel.pose_variances()).ravel()
        twist.twist.linear.x, twist.twist.angular.y = travel.speed, travel.pitch_rate
        twist.twist.angular.z = float(travel.yaw_rate)
        twist.covariance = np.diag(travel.twist_variances()).ravel()
        return message

    def _transform(self, parent: str, frame: str, place: Any, turn: Quaternion) -> TransformStamped:
        message = TransformStamped(child_frame_id=self._prefix + frame)
        message.header.stamp = stamp(self._estimate.header.time)
        message.header.frame_id = self._prefix + parent
        message.transform.translation = Vector3(**dict(zip("xyz", map(float, place), strict=True)))
        message.transform.rotation = quaternion(turn)
        return message
