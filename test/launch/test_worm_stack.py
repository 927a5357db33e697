"""The worm among other ROS programs: a shared tf tree, other topics, a filter, and the bag."""

import json

import pytest
import yaml

pytest.importorskip("launch_ros")

from ament_index_python import get_packages_with_prefixes
from nav_msgs.msg import Odometry
from rig import Rig
from tf2_msgs.msg import TFMessage


def test_two_worms_share_one_tf_tree(tmp_path):
    with Rig(tmp_path) as rig:
        transforms = rig.record(TFMessage, "/tf")
        rig.launch("sim", scenario="desk", namespace="left", frame_prefix="left")
        rig.launch("robot", scenario="desk", hardware="mock", frame_prefix="right/")

        def parents():
            return {t.child_frame_id: t.header.frame_id for m in transforms for t in m.transforms}

        wanted = {
            f"{side}/{frame}" for side in ("left", "right") for frame in ("base_link", "segment_5")
        }
        rig.until(lambda: wanted <= set(parents()))
    assert all(child.split("/")[0] == parent.split("/")[0] for child, parent in parents().items())
    assert parents()["left/base_link"] == "left/odom"


def test_the_bag_holds_the_whole_run_with_sensors_on_other_topics(tmp_path, worm):
    (short := tmp_path / "short.yaml").write_text("course: {length: 5}\nrobot: {segments: 5}")
    topics = {"imu_topic": "/head/data", "spike_topic": "cells"}
    with Rig(tmp_path, "robot_sim") as rig:
        launch = rig.launch("robot", scenario=short, record=tmp_path / "run", **topics)
        rig.until_driven()
        rig.insist("gait_manager/start")
        rig.until(lambda: rig.figures.get("status") == "finished")
        rig.reports("adaptive_controller", "waiting for start")
        assert not rig.node.count_publishers("imu")
        rig.interrupt(launch)
    bag = yaml.safe_load((tmp_path / "run/bag/metadata.yaml").read_text())
    listed = bag["rosbag2_bagfile_information"]["topics_with_message_count"]
    names = {topic["topic_metadata"]["name"] for topic in listed if topic["message_count"]}
    own = "cells", "odom", "tf", "drive_controller/joint_trajectory"
    assert {"/head/data", *(f"/robot_sim/{name}" for name in own)} < names
    report = json.loads(worm("report", tmp_path / "run", "--json").stdout)
    assert report["status"] == "finished"
    assert report["time_s"] == pytest.approx(rig.figure("run time [s]"), rel=0.1)
    assert report["peak_spike_n"] == pytest.approx(rig.figure("peak spike [N]"), rel=0.15)


def test_a_bag_of_servos_claims_no_force_that_nothing_measured(tmp_path, worm):
    """The forces that the controller planned can be half of the true ones."""
    with Rig(tmp_path, "robot_sim") as rig:
        launch = rig.launch("robot", scenario="desk", record=tmp_path / "run")
        rig.until_driven()
        rig.insist("gait_manager/start")
        rig.until(lambda: rig.figure("distance [m]") > 0.2)
        rig.interrupt(launch)
    report = json.loads(worm("report", tmp_path / "run", "--json").stdout)
    assert (report["peak_spike_n"], report["peak_actuator_n"]) == (None, None)
    assert report["peak_strain"] == pytest.approx(rig.figure("peak strain"), rel=0.05)


def test_robot_localization_follows_the_twist_alone(tmp_path):
    if "robot_localization" not in get_packages_with_prefixes():
        pytest.skip("needs robot_localization")
    speeds_only = [False] * 6 + [True] * 3 + [False] * 6
    settings = {"odom0": "odom", "odom0_config": speeds_only, "publish_tf": False}
    (file := tmp_path / "ekf.yaml").write_text(
        yaml.safe_dump({"/**": {"ros__parameters": settings}})
    )
    with Rig(tmp_path, "robot_sim") as rig:
        filtered = rig.record(Odometry, "odometry/filtered")
        arguments = "--ros-args", "-r", "__ns:=/robot_sim", "--params-file", file
        rig.run("ros2", "run", "robot_localization", "ekf_node", *arguments)
        rig.launch("robot", scenario="desk")
        rig.until_driven()
        rig.until(lambda: filtered)
        rig.insist("gait_manager/start")
        rig.until(lambda: rig.figures.get("status", "running") != "running")
        rig.wait(3.0)
        assert filtered[-1].pose.pose.position.x == pytest.approx(
            rig.figure("distance [m]"), rel=0.05
        )
