"""The decisions about safety that all three machines share, without ROS."""

import signal
from xml.etree.ElementTree import fromstring

import pytest

from jansen_leg import load_design
from jansen_leg.export import urdf as leg
from lift_planner import PAPER_BODY
from lift_planner.body import description as lifter
from worm_bringup import load_scenario
from worm_bringup.closed_loop import assembly
from worm_bringup.drives import ros2_control
from worm_bringup.drives.hardware_names import checked_hardware
from worm_common.errors import InputError
from worm_common.safety.drives import DrivenJoint, Drives
from worm_common.safety.interrupts import Interrupts
from worm_common.safety.memory import machine_folder, recall, remember
from worm_control.model.joints import JointMap
from worm_control.pose import description as worm_description

INT, TERM, HUP = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
INSTALLED = {"mock_components/GenericSystem", "dynamixel_hardware_interface/DynamixelHardware"}


@pytest.fixture(params=["worm", "leg", "lifter"])
def machine(request):
    if request.param == "leg":
        crank = DrivenJoint(leg.CRANK, 0.0, 15.0, 0.0)
        return leg.robot_description(load_design("default")), Drives((crank,))
    if request.param == "lifter":
        return lifter.robot_description(PAPER_BODY), lifter.drives(PAPER_BODY)
    scenario = load_scenario()
    drives = JointMap(scenario.robot).drives(assembly.body_of(scenario))
    return worm_description(scenario.robot), drives


def test_every_driven_joint_has_a_limit(machine):
    """ros2_controllers 4.39 to 4.41 crash on one without."""
    description, drives = machine
    for joint in drives.joints:
        limit = fromstring(description).find(f"joint[@name='{joint.name}']/limit")
        assert float(limit.get("velocity")) > 0.0 and limit.get("effort")


def test_the_controller_starts_from_the_measured_position(machine):
    """An ODrive's first command is 0, and it would jump there."""
    settings = ros2_control.controller_settings(machine[1])["/**/drive_controller"]
    key = "set_last_command_interface_value_as_state_on_activation"
    assert settings["ros__parameters"][key] is False


def test_no_interface_starts_as_nan(machine):
    description, drives = machine
    measured = {joint.name: 0.1 + index for index, joint in enumerate(drives.joints)}
    model = ros2_control.with_hardware(description, drives, "topic", "robot")
    joints = fromstring(ros2_control.starting_from(model, measured)).findall("ros2_control/joint")
    assert len(joints) == len(measured)
    for joint in joints:
        for interface in joint:
            expected = measured[joint.get("name")] if interface.get("name") == "position" else 0.0
            assert float(interface.findtext("param[@name='initial_value']")) == expected


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ("mokc", "Did you mean `mock`"),
        ("dynamixel_hardware_interface/DynamixelHardwar", "DynamixelHardware`"),
        ("", "The choices are none, sim"),
        ("topic", "needs the plugin joint_state_topic_hardware_interface"),
    ],
)
def test_hardware_that_cannot_load_is_refused_with_advice(given, advice):
    with pytest.raises(InputError, match=advice):
        checked_hardware(given, INSTALLED)


def test_our_words_for_hardware_take_any_letter_case():
    """`Mock` must not count as a real plugin, in the real robot's namespace."""
    assert checked_hardware("Mock", INSTALLED) == "mock"


@pytest.mark.parametrize(
    ("signals", "forced"),
    [
        ([(INT, 0)], False),
        ([(TERM, 0)], False),
        ([(INT, 0), (INT, 0.3)], False),
        ([(HUP, 0), (HUP, 5)], False),
        ([(HUP, 0), (INT, 5)], False),
        ([(INT, 0), (INT, 0.9), (INT, 1.5)], True),
        ([(TERM, 0), (TERM, 0.001)], False),  # `timeout` signals its child, and then the group
        ([(INT, 0), (TERM, 0.1)], False),
        ([(INT, 0), (TERM, 1.1)], True),
    ],
)
def test_only_a_deliberate_second_signal_forces_the_end(signals, forced):
    interrupts = Interrupts()
    for number, time in signals:
        interrupts.note(number, time)
    assert (interrupts.asked, interrupts.forced) == (True, forced)


def test_a_machine_that_could_not_keep_a_stop_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Set ROS_HOME"):
        machine_folder(tmp_path / "file", "/robot")


def test_a_file_that_a_power_cut_emptied_reads_as_nothing(tmp_path):
    remember(file := tmp_path / "a.json", {"x": 1.5})
    assert recall(file) == {"x": 1.5}
    file.write_bytes(b"")
    assert recall(file) is None
