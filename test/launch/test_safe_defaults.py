"""The stop, the order of power-up and the end of a launch, on each machine's real processes."""

import contextlib
import math
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("launch_ros")

from rig import Rig
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from lift_planner import PAPER_BODY, Lifter
from lift_planner.body.description import drives
from worm_bringup import load_scenario
from worm_bringup.closed_loop import assembly
from worm_common.ros.messages import seconds
from worm_common.ros.node import LATCHED
from worm_common.safety.drives import COMMANDS_TOPIC, STATES_TOPIC, DrivenJoint
from worm_common.settings.records import to_yaml

LOAD_AT = np.array([0.2, 0.1]) * 1.949
EMPTY = Lifter(PAPER_BODY, 0)


class Machine(Rig):
    """A launch with `hardware:=topic`, and example servos that are apart from it, as real ones."""

    def __init__(self, folder):
        super().__init__(folder, self.file)
        self.state = self.watch_state()
        self.readings = self.record(JointState, STATES_TOPIC, 1000)
        self.commands = self.record(JointState, COMMANDS_TOPIC, 1000)

    def bring_up(self):
        self.process = self.launch(self.file, hardware="topic", **dict(self.arguments))

    def power(self):
        self.start_node(
            "servo:servo",
            joints=[joint.name for joint in self.joints],
            initial_positions=[joint.initial for joint in self.joints],
            max_speeds=[joint.max_speed for joint in self.joints],
            priority=45,
        )

    def ready(self):
        self.power()
        self.bring_up()
        self.until_driven()
        self.until(lambda: not self.is_alive("spawner"))  # which Ctrl-C would end with a traceback
        self.until(lambda: self.state() == "ready")
        return self

    def set_going(self):
        self.insist(f"{self.starter}/start")
        self.until(lambda: self.travel(0.3) > 0.005)

    def travel(self, duration):
        first = len(self.readings) - 1
        self.wait(duration)
        return np.ptp([state.position for state in self.readings[first:]], axis=0).max()

    def is_alive(self, executable):
        return Path("/proc", str(self.pid(executable))).exists()

    def last_commands(self, duration):
        end = seconds(self.commands[-1].header.stamp)
        recent = (sent for sent in self.commands if seconds(sent.header.stamp) > end - duration)
        return np.array([sent.position for sent in recent])


class Worm(Machine):
    file, starter, guard = "robot", "gait_manager", "worm_adaptive_controller"
    joints = tuple(DrivenJoint(f"link_{j}", 0.08, 0.1, 0.0) for j in range(1, 6))

    def __init__(self, folder):
        super().__init__(folder)
        scenario = folder / "joints_only.yaml"
        scenario.write_text(to_yaml(assembly.without_sensors(load_scenario("desk"))))
        self.arguments = {"scenario": scenario}


class Leg(Machine):
    file, starter, guard = "leg", "leg_kinematics", "worm_leg_kinematics"
    joints = (DrivenJoint("crank", 1.0, 15.0, 0.0),)
    arguments = (("acceleration", 120), ("wearer", "none"))


class Lift(Machine):
    file, starter, guard = "lift", "lift_planner", "worm_lift_planner"
    joints = drives(PAPER_BODY).joints
    arguments = (("min_duration", 1.5),)

    def set_going(self):
        self.gripping = self.record(Bool, "gripping", LATCHED)
        self.insist("lift_planner/start")
        assert self.call("lift_planner/plan").success
        self.until(lambda: self.gripping and self.hand()[1] > 0.5)

    def hand(self):
        return EMPTY.points(np.array(self.readings[-1].position))[-1]

    def has_parked(self):
        return not self.gripping[-1].data and np.allclose(self.hand(), LOAD_AT, atol=2e-3)


@pytest.fixture
def make(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda kind: stack.enter_context(kind(tmp_path))


every_machine = pytest.mark.parametrize("kind", [Worm, Leg, Lift])


@every_machine
def test_a_stop_counts_while_a_node_is_down_and_outlives_every_process(make, kind):
    rig = make(kind).ready()
    rig.set_going()
    os.kill(rig.pid(rig.guard), signal.SIGKILL)
    assert rig.call("emergency_stop").success
    rig.health.clear()
    rig.reports(rig.guard.removeprefix("worm_"), "emergency stop")
    assert "latched" in rig.call(f"{rig.starter}/start").message

    rig.kill(rig.process)
    rig.wait(1.0)
    rig.health.clear()
    rig.bring_up()
    rig.until(lambda: rig.log.count("activated") >= 4)
    rig.reports(rig.guard.removeprefix("worm_"), "emergency stop")
    assert "latched" in rig.call(f"{rig.starter}/start").message
    assert rig.state() == "emergency_stop"
    assert rig.call("reset").success
    assert rig.travel(1.0) < 1e-6
    for service in "emergency_stop", "reset", f"{rig.starter}/start", f"{rig.starter}/stop":
        assert rig.call(service).success, "a script makes no pause between them"
    rig.set_going()
    assert "read-only" in rig.set_parameter(rig.starter, "priority", 1)


@every_machine
def test_drives_that_are_powered_late_get_no_nan_and_stay_where_they_are(make, kind):
    rig = make(kind)
    rig.bring_up()
    rig.reports("wait_for_drives", f"waiting for the drives on /{rig.file}/{STATES_TOPIC}")
    rig.until(lambda: rig.state() == "waiting")
    assert not rig.commands
    rig.power()
    rig.until_driven()
    rig.until(lambda: rig.state() == "ready" and len(rig.commands) > 50)
    assert rig.last_commands(math.inf) - [joint.initial for joint in rig.joints] == pytest.approx(0)
    rig.set_going()


@pytest.mark.parametrize("cause", ["SIGINT", "SIGTERM", "SIGHUP", "robot_state_publisher"])
@every_machine
def test_the_machine_parks_before_its_drivers_go(make, kind, cause):
    rig = make(kind).ready()
    rig.set_going()
    rig.wait(0.3)
    if cause == "robot_state_publisher":
        os.kill(rig.pid(cause), signal.SIGKILL)
    else:
        rig.ctrl_c(rig.process, signal.Signals[cause])
    assert rig.until_ended(rig.process) == (cause == "robot_state_publisher")
    rig.wait(0.2)
    assert np.ptp(rig.last_commands(0.15), axis=0).max() < 1e-6, "at rest when the torque goes"
    assert all(node.startswith("controller_manager") for node, _ in rig.errors), rig.errors
    assert "Traceback" not in rig.log
    assert re.search(r"ros2_control_node-\d+\]: process has finished cleanly", rig.log)
    assert kind is not Lift or rig.has_parked()


def test_a_lifter_keeps_its_torque_if_the_launchs_whole_group_is_killed(make):
    rig = make(Lift).ready()
    rig.set_going()
    drivers = [rig.pid("ros2_control_node"), rig.pid("worm_safety")]
    try:
        rig.ctrl_c(rig.process, signal.SIGKILL)
        rig.wait(2.0)
        sent = len(rig.commands)
        assert rig.travel(0.5) < 1e-6 and len(rig.commands) > sent
    finally:
        for pid in drivers:
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("trouble", ["emergency stop", "dead node"])
def test_a_lifter_that_cannot_park_keeps_its_torque_until_a_second_ctrl_c(make, trouble):
    rig = make(Lift).ready()
    rig.set_going()
    if trouble == "dead node":
        os.kill(rig.pid(rig.guard), signal.SIGKILL)
    else:
        assert rig.call("emergency_stop").success
    rig.ctrl_c(rig.process)
    rig.until(lambda: "Ctrl-C again" in rig.log)
    rig.wait(11.0)  # launch would have escalated to SIGKILL by now
    assert rig.is_alive("ros2_control_node") and rig.travel(0.5) < 1e-6
    rig.ctrl_c(rig.process)
    assert rig.until_ended(rig.process) == 0


def test_a_respawned_lifter_still_sets_its_load_down(make):
    rig = make(Lift).ready()
    rig.set_going()
    os.kill(rig.pid(rig.guard), signal.SIGKILL)
    rig.until(lambda: rig.state() == "down")
    rig.until(lambda: rig.state() == "ready")
    rig.process.send_signal(signal.SIGINT)
    assert rig.until_ended(rig.process) == 0
    rig.until(rig.has_parked)


@pytest.mark.parametrize("file", ["robot", "leg", "lift"])
@pytest.mark.parametrize("hardware", ["topik", "mock_components/GenericSistem"])
def test_misspelt_hardware_starts_nothing(tmp_path, file, hardware):
    with Rig(tmp_path) as rig:
        assert rig.until_ended(rig.launch(file, hardware=hardware)) != 0
        assert "Did you mean" in rig.log and "process started" not in rig.log
