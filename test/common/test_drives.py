"""The description of a robot for ros2_control, and the first check of its drives."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from worm_bringup import load_scenario
from worm_bringup.closed_loop import assembly
from worm_bringup.drives import ros2_control
from worm_bringup.drives.plugin_parameters import read_plugin_parameters
from worm_common.errors import InputError
from worm_control.laws.drive_check import DriveCheck
from worm_control.model.joints import JointMap
from worm_control.model.settings import Joint, Robot
from worm_control.model.storage import scalar_values
from worm_control.pose import description, ground_points
from worm_control.sim.sensors import draw_noise, sense
from worm_control.sim.simulator import accept_command, drive
from worm_control.sim.world import Course

GEARED = Robot(3, joints=(Joint("front", -1, 50.0, 1.0), Joint("rear")))
LEVEL = "robot.segments=4", "course.friction=0.3", "course.sections=[{start: 0, slope_deg: 0}]"


def test_a_transmission_keeps_power_and_maps_back():
    joints = JointMap(GEARED)
    assert joints.positions([1.1, 1.1]) == pytest.approx([-5, 1.1])
    assert joints.lengths(joints.positions([0.7, 1.2])) == pytest.approx([0.7, 1.2])
    power = np.multiply(joints.efforts([10, 10]), joints.velocities([0.3, 0.3]))
    assert power == pytest.approx([-3, -3])
    assert np.ravel(joints.ranges()) == pytest.approx([-20, 20, 0.6, 1.4])


def test_the_drives_time_out_in_any_namespace_and_commands_flow_at_rest():
    scenario = load_scenario()
    drives = JointMap(scenario.robot).drives(assembly.body_of(scenario))
    controller = ros2_control.controller_settings(drives)["/**/drive_controller"]["ros__parameters"]
    assert controller["cmd_timeout"] == 0.1
    assert controller["gains"]["link_9"]["u_clamp_max"] == 40
    model = fromstring(
        ros2_control.with_hardware(description(scenario.robot), drives, "topic", "a")
    )
    parameters = {item.get("name"): item.text for item in model.iterfind(".//hardware/param")}
    assert parameters["trigger_joint_command_threshold"] == "-1"
    assert parameters["joint_states_topic"] == "/a/hardware/joint_states"


def test_a_plugins_parameters_stay_text(tmp_path):
    drives, path = JointMap(GEARED).drives(assembly.body_of(load_scenario())), tmp_path / "p.yaml"
    path.write_text("port: '</param><x a=\"1\"/> & # no'\njoints: {front: {id: 010}}")
    model = fromstring(
        ros2_control.with_hardware(description(GEARED), drives, "a/B", "", str(path))
    )
    assert model.findtext(".//hardware/param") == '</param><x a="1"/> & # no'
    assert model.findtext(".//ros2_control/joint/param") == "010"
    assert model.find("joint/mimic").attrib == {
        "joint": "front",
        "multiplier": "-0.02",
        "offset": "1",
    }


def test_a_plugins_file_may_have_lists_and_capitals(tmp_path):
    (path := tmp_path / "p.yaml").write_text("baudRate: 1e6\nids: [1, 2]\nJoints:\n\trear: {id: 2}")
    assert read_plugin_parameters(path, ["rear"]) == (
        {"baudRate": "1e6", "ids": "1,2"},
        {"rear": {"id": "2"}},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("joints: {middle: {id: 1}}", "no joint `middle`"),
        ("joints: {rear: 1}", "rear: expected `name: value`"),
        ("gain: 0,5", "Write 0.5, or"),
        ("", "no keys"),
        ("port:", "port: expected a value"),
        ("bus: {port: a}", "bus: expected a value"),
    ],
)
def test_a_plugins_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_plugin_parameters(path, ["rear"])


def test_the_ramps_top_is_where_its_slopes_put_it():
    assert ground_points(Course(), np.array([-2.0, 75.0])) == pytest.approx(
        np.array([[-np.sqrt(3), -1], [12.5 + 25 * np.sqrt(3), 25 + 12.5 * np.sqrt(3)]])
    )


@pytest.mark.parametrize(
    ("source", "overrides", "polarity", "last_finding"),
    [
        ("ramp", LEVEL, 1, "link_3: ok"),
        ("desk", (), 1, "link_5: ok"),
        ("ramp", LEVEL, -1, "link_1: FAILED: it shortens"),
        ("ramp", (*LEVEL, "faults=[{time: 0, actuator: 1}]"), 1, "link_1: FAILED: it only goes"),
    ],
)
def test_the_drive_check_finds_a_reversed_or_dead_drive_at_low_force(
    source, overrides, polarity, last_finding
):
    scenario = load_scenario(source, overrides)
    body = assembly.body_of(scenario)
    simulator = assembly.build_simulator(scenario, body)
    check = DriveCheck(body, JointMap(scenario.robot).names)
    draw_noise(simulator.sensing, np.random.default_rng(0))
    while check.passed and check.link < body.segments - 1:
        sense(simulator.sensing, simulator.chain, simulator.reading)
        check.step(simulator.reading.header.time, list(simulator.reading.lengths))
        simulator.command.target.lengths[:] = check.command.target.lengths
        simulator.command.forces[:] = [polarity * force for force in check.command.forces]
        accept_command(simulator)
        drive(simulator, body.period)
    assert check.findings[-1].startswith(last_finding)
    assert simulator.chain.state.peak_actuator < 0.4 * body.max_force
    assert simulator.chain.state.peak_swing < body.max_swing


def test_a_control_node_is_told_nothing_of_the_truth():
    secrets = (
        "plant.damping=9",
        "faults=[{time: 1, spike: 2}]",
        "sensors.spike_bias=0.1",
        *LEVEL[1:],
    )
    scenario = load_scenario("ramp", secrets)
    known = assembly.without_truth(scenario)
    assert known == assembly.without_truth(load_scenario())
    assert scalar_values(assembly.body_of(known)) == scalar_values(assembly.body_of(scenario))
