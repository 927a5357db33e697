"""sim.launch.py and robot.launch.py. They need the package built by colcon, and ros2_control."""

import json
import math
import os
import signal

import pytest

pytest.importorskip("launch_ros")

from geometry_msgs.msg import Quaternion, TransformStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rig import Rig
from sensor_msgs.msg import Imu, JointState
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from worm_bringup import load_scenario, simulate
from worm_bringup.closed_loop import assembly
from worm_common.ros.node import LATCHED
from worm_common.safety.drives import COMMANDS_TOPIC
from worm_common.settings.records import to_yaml
from worm_control.model.rotations import inverse, rotate

GAIT = """
import numpy as np
print("LOADED")
def ripple(robot):
    def lengths(phase, reading):
        depth = 0.2 * min(phase, 1) * (reading.header.slope > 0.4)
        return 1 + depth * np.sin(2 * np.pi * (phase - np.arange(1, 10) / 10))
    return lengths
def steady(robot):
    return lambda estimate: 0.5
"""


def power_desk_servos(rig):
    joints = [f"link_{j}" for j in range(1, 6)]
    rig.start_node("servo:servo", joints=joints, initial_positions=[0.08] * 5, max_speeds=[0.1] * 5)


def finish(rig):
    rig.until(lambda: rig.figures.get("finished") == "True", patience=240)
    assert rig.figure("peak spike [N]") <= 100
    assert rig.figure("peak strain") <= 0.4
    return rig.figure("run time [s]")


def test_the_simulation_climbs_the_ramp_as_worm_sim_does_and_ends_quietly(tmp_path, worm):
    with Rig(tmp_path, "left") as rig:
        odometry, transforms = rig.record(Odometry, "odom"), rig.record(TFMessage, "tf")
        course = rig.record(MarkerArray, "course", LATCHED)
        launch = rig.launch("sim", namespace="left", record=tmp_path / "run")
        time = finish(rig)
        assert rig.interrupt(launch) == 0
    assert time == pytest.approx(simulate(load_scenario()).time_s, rel=0.1)
    # It goes on until it has braked, so it ends somewhere on the last slope, past the end.
    head = odometry[-1].pose.pose.position
    assert head.z > 45.5
    turn = course[0].markers[0].pose.orientation
    x, _, z = rotate(inverse((turn.x, turn.y, turn.z, turn.w)), (head.x, head.y, head.z))
    assert z == pytest.approx(34.15 + (x - 34.15) / 3**0.5, abs=0.15), "on the ground as drawn"
    assert {"base_link", "segment_9"} < {t.child_frame_id for m in transforms for t in m.transforms}
    assert "Traceback" not in rig.log
    assert "has died" not in rig.log
    report = json.loads(worm("report", tmp_path / "run", "--json").stdout)
    assert (report["status"], report["time_s"]) == ("finished", pytest.approx(time, abs=1))
    assert report["peak_spike_n"] == pytest.approx(rig.figure("peak spike [N]"), rel=0.1)


def test_example_1_goes_as_far_as_in_worm_sim(tmp_path):
    with Rig(tmp_path) as rig:
        rig.launch("sim", scenario="paper-1", real_time_factor=5)
        rig.until(lambda: "finished True" in rig.log, patience=240)
    head = float(rig.log.split("head distance [m] ")[1].split(",")[0])
    assert head == pytest.approx(simulate(load_scenario("paper-1")).head_distance_m, rel=0.05)


def test_the_ramp_through_ros2_control(tmp_path):
    expected = simulate(assembly.for_hardware(load_scenario())).time_s
    with Rig(tmp_path, "robot_sim") as rig:
        rig.launch("robot")
        rig.until_driven()
        rig.wait(2)
        assert rig.figure("distance [m]") < 0.01
        rig.insist("gait_manager/start")
        assert finish(rig) <= 1.2 * expected


def test_the_desk_robot_crawls_and_halts_when_its_drives_fall_silent(tmp_path):
    with Rig(tmp_path, "robot_sim") as rig:
        rig.launch("robot", scenario="desk")
        rig.until_driven()
        rig.insist("gait_manager/start")
        rig.until(lambda: rig.figure("distance [m]") > 0.3)
        assert rig.figure("peak strain") < 0.3
        os.kill(rig.pid("worm_simulator"), signal.SIGSTOP)
        rig.reports("adaptive_controller", "stand still")


@pytest.mark.parametrize("powered_first", [True, False])
def test_the_drive_check_passes_on_the_example_far_side(tmp_path, powered_first):
    with Rig(tmp_path, "robot") as rig:
        if powered_first:
            power_desk_servos(rig)
        rig.launch("robot", scenario="desk", hardware="topic", check=True)
        if not powered_first:
            rig.until(lambda: "waiting for the drives" in rig.log)
            power_desk_servos(rig)
        rig.until_driven()
        rig.insist("drive_check/start")
        rig.until(lambda: "All drives passed" in rig.log)
        assert rig.log.count(": ok, 0.058") == 5


def mean_speed(rig, duration, each=lambda: None):
    marks = []
    for wait in 0.0, duration:
        end = rig.figure("time [s]") + wait
        rig.until(lambda end=end: each() or rig.wait(0.05) or rig.figure("time [s]") > end)
        marks.append((rig.figure("distance [m]"), rig.figure("time [s]")))
    return (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])


def test_cmd_vel_stays_under_the_cap_and_expires_even_for_a_new_manager(tmp_path):
    (slow := tmp_path / "slow.yaml").write_text(
        to_yaml(load_scenario("desk", ["pacing.max_speed=0.01", "duration=1000"]))
    )
    with Rig(tmp_path, "robot_sim") as rig:
        teleop = rig.node.create_publisher(Twist, "cmd_vel", qos_profile_sensor_data)

        def press():
            teleop.publish(Twist(linear=Vector3(x=0.5)))

        rig.launch("robot", scenario=slow)
        rig.until_driven()
        rig.insist("gait_manager/start")
        mean_speed(rig, 2, press)
        assert mean_speed(rig, 10, press) == pytest.approx(0.01, rel=0.1)
        assert "cap of 0.01" in rig.health["gait_manager"]
        rig.reports("gait_manager", "cmd_vel is silent")
        rig.wait(0.5)
        assert mean_speed(rig, 1) < 1e-4
        assert not rig.set_parameter("gait_manager", "max_speed", 0.005)

        os.kill(rig.pid("worm_gait_manager"), signal.SIGKILL)
        rig.reports("gait_manager", "waiting for start")
        rig.reports("adaptive_controller", "waiting for start")
        assert "at rest: cmd_vel is silent" in rig.call("gait_manager/start").message
        assert mean_speed(rig, 2) < 1e-4
        mean_speed(rig, 2, press)
        assert mean_speed(rig, 10, press) == pytest.approx(0.005, rel=0.15)


def test_odom_goes_on_through_the_death_of_either_node(tmp_path):
    with Rig(tmp_path, "robot_sim") as rig:
        odometry = rig.record(Odometry, "odom")
        rig.launch("robot", scenario="desk")
        rig.until_driven()
        for victims in ["adaptive_controller"], ["odometry"], ["adaptive_controller", "odometry"]:
            rig.insist("gait_manager/start")
            assert mean_speed(rig, 1) > 0.01
            rig.call("gait_manager/stop")
            rig.reports("adaptive_controller", "waiting for start")
            before = odometry[-1].pose.pose.position.x
            for victim in victims:
                os.kill(rig.pid(f"worm_{victim}"), signal.SIGKILL)
            rig.wait(0.5)
            odometry.clear()
            rig.until(lambda: len(odometry) > 10)
            after = [message.pose.pose.position.x for message in odometry]
            assert before > 0.03 and after == pytest.approx([before] * len(after), abs=2e-3)


def test_the_ramp_is_climbed_on_an_accelerometer_alone(tmp_path):
    with Rig(tmp_path) as rig:
        for name in "simulator", "reference_generator", "adaptive_controller", "gait_manager":
            rig.start_node(f"worm:{name}", lockstep=True, autostart=True, imu_orientation=False)
        assert finish(rig) <= 1.2 * simulate(load_scenario()).time_s


@pytest.mark.parametrize("mounting", ["transform", "argument"])
def test_an_imu_gives_the_slope_only_once_it_measures_and_its_mounting_is_known(tmp_path, mounting):
    (scenario := tmp_path / "robot.yaml").write_text(
        to_yaml(load_scenario("desk", ["sensors.spike_force=false", "sensors.imu=true"]))
    )
    imu = Imu(orientation_covariance=[-1.0] + [0.0] * 8)
    imu.header.frame_id = "imu_link"
    with Rig(tmp_path, "robot") as rig:
        sender, odometry = rig.node.create_publisher(Imu, "imu", 1), rig.record(Odometry, "odom")

        def send():
            imu.header.stamp = rig.node.get_clock().now().to_msg()
            sender.publish(imu)

        rig.node.create_timer(0.01, send)
        power_desk_servos(rig)
        given = {"imu_rpy_deg": "[0, 0, 180]"} if mounting == "argument" else {}
        rig.launch("robot", scenario=scenario, hardware="topic", **given)
        if mounting == "transform":
            rig.until(lambda: "`imu_link` is unknown" in rig.call("gait_manager/start").message)
            backward = TransformStamped(child_frame_id="imu_link")
            backward.header.frame_id = "base_link"
            backward.transform.rotation = Quaternion(z=1.0, w=0.0)
            transforms = rig.node.create_publisher(TFMessage, "tf_static", LATCHED)
            transforms.publish(TFMessage(transforms=[backward]))
        rig.until(lambda: "neither an orientation" in rig.call("gait_manager/start").message)
        assert not odometry
        imu.linear_acceleration = Vector3(x=-9.81 * math.sin(0.4), z=9.81 * math.cos(0.4))
        rig.until(lambda: odometry)
        assert odometry[-1].pose.pose.orientation.y == pytest.approx(math.sin(-0.2), abs=1e-3)
        rig.insist("gait_manager/start")


def test_the_nodes_crawl_in_mujoco_and_a_weak_spike_is_over_its_limit(tmp_path):
    pytest.importorskip("mujoco")
    keys = "physics=mujoco", "course.length=2", "robot.segments=5", "plant.max_spike_force=10"
    (weak := tmp_path / "weak.yaml").write_text(to_yaml(load_scenario("ramp", keys)))
    with Rig(tmp_path) as rig:
        rig.launch("sim", scenario=weak)
        rig.until(lambda: rig.figures.get("status", "running") != "running", patience=240)
    assert (rig.figures["status"], rig.figures["limits passed"]) == ("over_limit", "spike")


def test_a_run_that_is_out_of_time_has_not_finished(tmp_path):
    (short := tmp_path / "short.yaml").write_text("duration: 1")
    with Rig(tmp_path) as rig:
        rig.launch("sim", scenario=short)
        rig.until(lambda: rig.figures.get("status") == "timed_out")
        assert rig.figures["finished"] == "False"


def test_a_scenarios_code_runs_only_if_the_launch_names_it(tmp_path):
    """This gait moves only once its reading shows the slope."""
    (tmp_path / "mine.py").write_text(GAIT)
    (scenario := tmp_path / "mine.yaml").write_text(
        "{parts: {gait: 'mine:ripple', manager: 'mine:steady'}}"
    )
    with Rig(tmp_path) as rig:
        assert rig.until_ended(rig.launch("sim", scenario=scenario)) != 0
        assert "plugin:=mine.py" in rig.log and "LOADED" not in rig.log
        rig.launch("sim", scenario=scenario, plugin=tmp_path / "mine.py")
        rig.until(lambda: rig.figure("distance [m]") > 0.1)


def test_mock_hardware_is_wired_through(tmp_path):
    with Rig(tmp_path, "robot_sim") as rig:
        states = rig.record(JointState, "joint_states")
        rig.launch("robot", hardware="mock")
        rig.until_driven()
        rig.insist("gait_manager/start")
        rig.until(lambda: states and max(map(abs, states[-1].effort)) > 1)
        assert list(states[-1].position) == [1] * 9


def test_the_launch_ends_if_the_spawner_of_its_controllers_dies(tmp_path):
    with Rig(tmp_path, "robot") as rig:
        launch = rig.launch("robot", hardware="mock")
        rig.until(lambda: "[spawner-" in rig.log)
        os.kill(rig.pid("spawner"), signal.SIGKILL)
        assert rig.until_ended(launch) == 1
        assert "The controllers did not start" in rig.log


def test_the_simulation_beside_a_robot_sends_it_nothing(tmp_path):
    """The robot's own commands must flow all the while, though it rests."""
    with Rig(tmp_path, "robot") as rig:
        commands = rig.record(JointState, COMMANDS_TOPIC)
        power_desk_servos(rig)
        rig.launch("robot", scenario="desk", hardware="topic")
        rig.until_driven()
        rig.launch("sim", scenario="desk")
        speeds = rig.node.create_publisher(Twist, "/cmd_vel", 1)
        rig.until(
            lambda: (
                speeds.publish(Twist(linear=Vector3(x=0.05)))
                or rig.wait(0.2)
                or rig.figure("distance [m]") > 0.1
            )
        )
        assert {value for command in commands[-500:] for value in command.position} == {0.08}
