"""A worm on clamps through ros2_control: it backs out, and whatever stops it closes the clamps."""

import os
import signal

import pytest

pytest.importorskip("launch_ros")

from geometry_msgs.msg import Twist, Vector3
from rig import Rig
from sensor_msgs.msg import JointState

from worm_bringup import load_scenario
from worm_common.safety.drives import STATES_TOPIC
from worm_common.settings.records import to_yaml

SHAFT = "course={length: null, friction: 0.3, sections: [{start: 0, slope_deg: 90}]}"
ON_FORCE_DRIVES = "robot.anchor=clamp", "robot.segments=4", "robot.worst_slope_deg=90"


@pytest.mark.parametrize(("source", "overrides"), [("pipe", ()), ("ramp", ON_FORCE_DRIVES)])
def test_it_backs_down_a_shaft_and_hangs_there_after_any_stop(tmp_path, source, overrides):
    (shaft := tmp_path / "shaft.yaml").write_text(
        to_yaml(load_scenario(source, [SHAFT, *overrides]))
    )
    with Rig(tmp_path, "robot_sim") as rig:
        states = rig.record(JointState, f"sim/{STATES_TOPIC}")
        teleop = rig.node.create_publisher(Twist, "cmd_vel", 1)
        rig.node.create_timer(0.1, lambda: teleop.publish(Twist(linear=Vector3(x=-1.0))))
        rig.launch("robot", scenario=shaft)
        rig.until_driven()

        def openings():
            return list(states[-1].position[3:])

        def kill(name, number=signal.SIGKILL):
            return lambda: os.kill(rig.pid(name), number)

        for stop in (
            lambda: rig.call("emergency_stop"),
            kill("worm_reference_generator"),
            kill("worm_adaptive_controller"),
            kill("ros2_control_node", signal.SIGSTOP),
        ):
            rig.insist("gait_manager/start")
            goal = rig.figure("distance [m]") - 0.05
            rig.until(lambda goal=goal: rig.figure("distance [m]") < goal and max(openings()) == 1)
            stop()
            rig.wait(2.0)
            assert openings() == [0] * 4
            assert rig.figure("fastest segment [m/s]") < 1e-3
            assert rig.figures["limits passed"] == ""
            if "emergency" in rig.health["adaptive_controller"]:
                assert rig.call("reset").success


def test_the_pipe_is_crawled_there_and_back(tmp_path):
    with Rig(tmp_path) as rig:
        rig.launch("sim", scenario="pipe", real_time_factor=10)
        rig.until(lambda: rig.figure("distance [m]") > 1.5, patience=240)
        rig.until(lambda: rig.figures["status"] != "running", patience=240)
        assert rig.figures["status"] == "finished"
        assert rig.figure("distance [m]") == pytest.approx(0, abs=0.1)
