"""A worm that steers, as launched. This needs the package built by colcon, and ros2_control."""

import json
import math

import pytest

pytest.importorskip("launch_ros")

from geometry_msgs.msg import PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry, Path
from rig import Rig
from std_msgs.msg import Bool
from worm.routes import along, drawn, steering_scenario

from worm_bringup import load_scenario
from worm_common.ros.messages import point, quaternion
from worm_common.ros.node import LATCHED
from worm_common.settings.records import to_yaml
from worm_control.model.rotations import attitude

LONG = 240


def saved(folder, scenario, radius):
    """Return a file with a quarter turn to the left."""
    route = drawn([(0.5 * radius, 0.0), (0.5 * math.pi * radius, 0.5 * math.pi)], 0.1 * radius)
    (path := folder / "turn.yaml").write_text(to_yaml(along(scenario, route)))
    return path


def pose(frame, x, y, yaw=0.0):
    message = PoseStamped()
    message.header.frame_id, message.pose.position = frame, point(x, y, 0.0)
    message.pose.orientation = quaternion(attitude(0.0, 0.0, yaw))
    return message


def head(rig):
    return rig.figure("east [m]"), rig.figure("north [m]")


def test_it_follows_its_route_then_cmd_vel_a_goal_and_a_path_across_a_slope(tmp_path):
    scenario = steering_scenario("slalom", 10.0, ["sensors.imu=true"])
    with Rig(tmp_path) as rig:
        odometry, reached = rig.record(Odometry, "odom"), rig.record(Bool, "goal_reached", LATCHED)
        goals, paths, twists = (
            rig.node.create_publisher(kind, topic, 1)
            for kind, topic in [(PoseStamped, "goal_pose"), (Path, "path"), (Twist, "cmd_vel")]
        )

        def arrives_at(east, north):
            count = len(reached)
            rig.until(lambda: len(reached) > count and reached[-1].data, LONG)
            rig.until(lambda: math.dist(head(rig), (east, north)) < 0.1)

        launch = rig.launch("sim", scenario=saved(tmp_path, scenario, 0.4))
        rig.until(lambda: rig.figures.get("finished") == "True", LONG)
        assert rig.figure("off the route [m]") < 0.05
        place = odometry[-1].pose.pose.position
        tilt = math.radians(10.0)
        truth = 0.6 * math.cos(tilt), 0.4, 0.6 * math.sin(tilt)
        assert (place.x, place.y, place.z) == pytest.approx(truth, abs=0.05)

        start, right = head(rig), Twist(linear=Vector3(x=0.1), angular=Vector3(z=-0.25))
        rig.until(lambda: twists.publish(right) or rig.wait(0.1) or head(rig)[0] > 0.9, LONG)
        assert odometry[-1].twist.twist.angular.z < 0.0
        assert math.dist(head(rig), (start[0] + 0.4, start[1])) == pytest.approx(0.4, abs=0.05)
        rig.reports("gait_manager", "cmd_vel is silent")

        goals.publish(pose("elsewhere", 2.0, 1.0))
        rig.reports("worm_pilot", "goal_pose is refused: its frame `elsewhere`")
        goals.publish(pose("odom", 2.0 * math.cos(tilt), 0.6))
        arrives_at(2.0, 0.6)

        path = Path(poses=[pose("map", x, y) for x, y in [(2.0, 0.6), (2.4, 0.6), (2.8, 0.8)]])
        paths.publish(path)
        arrives_at(2.8, 0.8)
        assert rig.figures["limits passed"] == ""
        assert rig.interrupt(launch) == 0
    assert "Traceback" not in rig.log


def test_force_drives_steer_through_ros2_control_and_the_bag_tells_of_it(tmp_path, worm):
    scenario = steering_scenario("ramp", 0.0, ["robot.segments=4", "sensors.rate=100"])
    with Rig(tmp_path, "robot_sim") as rig:
        file, record = saved(tmp_path, scenario, 4.0), tmp_path / "run"
        launch = rig.launch("robot", scenario=file, record=record)
        rig.until_driven()
        rig.insist("gait_manager/start")
        rig.until(lambda: rig.figures.get("finished") == "True", LONG)
        assert rig.figure("off the route [m]") < 0.5
        assert rig.interrupt(launch) == 0
    report = json.loads(worm("report", record, "--json", "--out", tmp_path / "out").stdout)
    assert report["status"] == "finished"
    assert report["goal_error_m"] == pytest.approx(rig.figure("from the goal [m]"), abs=0.1)
    assert (tmp_path / "out" / "route.png").exists()


def test_a_sixth_dynamixel_steers_by_odometry(tmp_path):
    scenario = load_scenario("slalom", ["robot.steering.joint={name: neck, sign: -1}"])
    with Rig(tmp_path, "robot_sim") as rig:
        file = saved(tmp_path, scenario, 0.4)
        rig.launch("robot", scenario=file, hardware="dynamixel", port="sim")
        rig.until_driven()
        rig.insist("gait_manager/start")
        rig.reports("gait_manager", "at its goal")
        rig.until(lambda: rig.figure("from the goal [m]", 1.0) < 0.1)
        assert rig.figure("off the route [m]") < 0.05
