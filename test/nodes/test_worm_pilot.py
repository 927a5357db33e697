"""What `worm_pilot` makes of goals and paths, and who then steers."""

import math

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav_msgs.msg import Path
from rig import Rig
from worm_bringup.msg import Estimate, Route

from gait_manager.ros.commands import SpeedCommands
from gait_manager.ros.steering import SteeringOrders
from gait_manager.speed_limit import Abilities, Clocks
from worm_common.ros.messages import point
from worm_common.ros.node import HealthNode
from worm_control import Robot, Sensors, Steering
from worm_control.model.body import describe
from worm_control.model.signals import new_estimate
from worm_control.ros.pilot import PilotNode
from worm_control.ros.records import write_record

ROBOT, NOW = Robot(segments=3, steering=Steering()), Clocks(0.0, 0.0)


def pose(frame, x, y):
    message = PoseStamped()
    message.header.frame_id, message.pose.position = frame, point(x, y, 0.0)
    return message


def sender(rig, kind, topic, listeners=1):
    publisher = rig.node.create_publisher(kind, topic, 1)
    rig.until(lambda: publisher.get_subscription_count() >= listeners)
    return publisher


def test_a_goal_is_placed_on_the_map_and_a_bad_path_is_refused_with_its_cause(tmp_path):
    with Rig(tmp_path) as rig:
        rig.executor.add_node(pilot := PilotNode(describe(ROBOT, Sensors()), **rig.place))
        routes, estimate = rig.record(Route, "route"), new_estimate(ROBOT)
        estimate.header.east, estimate.header.map_yaw = 5.0, 0.5 * math.pi
        extras = {"problem": "", "measured_at": 1.0, "source": 0.0, "openings": []}
        sender(rig, Estimate, "estimate").publish(write_record(Estimate, estimate, 1.0, **extras))
        rig.until(lambda: pilot.health()[1] == "no route")
        goals = sender(rig, PoseStamped, "goal_pose")
        rig.until(lambda: goals.publish(pose("base_link", 3.0, 0.0)) or rig.wait(0.3) or routes)
        assert (routes[0].east[-1], routes[0].north[-1]) == pytest.approx((5.0, 3.0))
        path = Path(poses=[pose("map", 5.0, 0.0), pose("map", math.nan, 1.0)])
        sender(rig, Path, "path").publish(path)
        rig.until(lambda: pilot.health()[1] == "path is refused: a coordinate is NaN or infinite")


def test_cmd_vel_orders_an_arc_until_a_route_takes_over(tmp_path):
    with Rig(tmp_path) as rig:
        rig.executor.add_node(node := HealthNode("tested", **rig.place))
        commands = SpeedCommands(node, 0.2, lambda: NOW, lambda: True, Abilities(False, True, 1.0))
        orders, routes = SteeringOrders(node, commands), rig.record(Route, "route")
        twist = Twist(linear=Vector3(x=0.5), angular=Vector3(z=-0.25))
        sender(rig, Twist, "cmd_vel").publish(twist)
        rig.until(lambda: orders.update(NOW, False) or rig.wait(0.1) or routes)
        assert (routes[0].curvature, commands.limit.speed(NOW)) == (-0.5, 0.2)
        sender(rig, Route, "route", 2).publish(Route(east=[0.0, 1.0], north=[0.0, 0.0]))
        rig.until(lambda: not commands.limit.commanded)
