"""ROBOTIS' driver on emulated servos, and a user's own block. A benchmark has more."""

from xml.etree.ElementTree import fromstring, tostring

import pytest

pytest.importorskip("launch_ros")

from faults.dynamixel import FAULTS, SCENARIO, BusInjector, crawl
from rig import Rig
from std_msgs.msg import String

from worm_bringup import simulate
from worm_bringup.closed_loop.assembly import for_hardware
from worm_bringup.drives import ros2_control
from worm_bringup.drives.hardware_names import installed_plugins
from worm_common.ros.node import LATCHED

needs_driver = pytest.mark.skipif(
    ros2_control.PLUGINS["dynamixel"] not in installed_plugins(), reason="needs ROBOTIS' driver"
)


@needs_driver
def test_the_worm_crawls_on_emulated_servos_as_fast_as_in_simulation(tmp_path):
    expected = simulate(for_hardware(SCENARIO)).time_s
    assert crawl(tmp_path)["run time [s]"] == pytest.approx(expected, rel=0.25)


@needs_driver
def test_each_fault_on_the_bus_halts_the_worm_and_is_named(tmp_path):
    with BusInjector(tmp_path) as rig:
        rig.power_up()
        for fault in FAULTS:
            trial = rig.trial(fault, "link_3", phase=0.3)
            assert trial.passed, (fault, trial)


@needs_driver
def test_the_crank_turns_on_one_servo_until_it_overloads(tmp_path):
    with Rig(tmp_path, "leg_sim") as rig:
        rig.launch("leg", hardware="dynamixel", port="sim")
        rig.reports("servo_watch", "every servo is sound")
        rig.insist("leg_kinematics/start")
        rig.until(lambda: abs(rig.figure("turns")) > 3.0)
        rig.set_parameter("servo_bus", "overloaded", "crank")
        rig.reports("leg_kinematics", "crank (servo 1): shut down by an overload")
        assert "overload" in rig.call("leg_kinematics/start").message


@pytest.mark.parametrize(
    ("machine", "node", "arguments"),
    [
        ("robot", "adaptive_controller", {"scenario": "xl330"}),
        ("leg", "leg_kinematics", {"wearer": "none"}),
        ("lift", "lift_planner", {}),
    ],
)
def test_each_machine_runs_on_a_block_of_the_users(tmp_path, machine, node, arguments):
    """The block is that of `hardware:=mock`, with a part that only a user's can have."""
    with Rig(tmp_path, f"{machine}_sim") as rig:
        models = rig.record(String, "robot_description", LATCHED)
        rig.launch(machine, hardware="mock", **arguments)
        rig.until(lambda: models)
    block = fromstring(models[0].data).find("ros2_control")
    block.set("name", "mine")
    block.append(fromstring('<gpio name="lamp"><state_interface name="lit"/></gpio>'))
    (file := tmp_path / "block.xml").write_bytes(tostring(block))
    with Rig(tmp_path, machine) as rig:
        state = rig.watch_state()
        rig.launch(machine, hardware=file, **arguments)
        rig.until_driven()
        rig.until(lambda: state() == "ready" and node in rig.health)
        assert "Successful 'activate' of hardware 'mine'" in rig.log


def test_a_driver_that_does_not_load_fails_the_launch(tmp_path):
    """The mock is a system, and so does not load as an actuator."""
    (file := tmp_path / "block.xml").write_text(
        """<ros2_control name="mine" type="actuator">
          <hardware><plugin>mock_components/GenericSystem</plugin></hardware>
          <joint name="crank">
            <command_interface name="position"/><state_interface name="position"/>
          </joint>
        </ros2_control>"""
    )
    with Rig(tmp_path, "leg") as rig:
        assert rig.until_ended(rig.launch("leg", hardware=file, wearer="none")) == 1
        assert "The driver did not load" in rig.log
