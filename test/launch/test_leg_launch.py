"""leg.launch.py on real processes. It needs the package built by colcon, and ros2_control."""

import contextlib
import os
import re
import signal

import numpy as np
import pytest

pytest.importorskip("launch_ros")

from rig import Rig
from sensor_msgs.msg import JointState

from jansen_leg import load_design
from worm_bringup.builtin import design_source
from worm_common.ros.messages import seconds


class Leg(Rig):
    def __init__(self, folder, namespace, motor, arguments):
        super().__init__(folder, namespace)
        self.readings = self.record(JointState, motor)
        self.process = self.launch("leg", **arguments)

    @property
    def angle(self):
        return self.readings[-1].position[0]

    def travel(self, duration):
        """Return how far the crank turns in the next `duration` seconds."""
        first = len(self.readings) - 1
        self.wait(duration)
        return np.ptp([reading.position[0] for reading in self.readings[first:]])

    def start(self):
        self.until_driven()
        self.until(lambda: self.readings)
        self.insist("leg_kinematics/start")

    def stop(self):
        self.reports("leg_kinematics", "running")
        assert self.call("leg_kinematics/stop").success
        self.reports("leg_kinematics", "waiting for start")


@pytest.fixture
def launch_leg(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(within="leg_sim", motor="linkage_states", **arguments):
            return stack.enter_context(Leg(tmp_path, within, motor, arguments))

        yield start


def test_the_preview_turns_by_itself_through_a_fit_and_ends_quietly(launch_leg):
    leg = launch_leg("shop", design="report", namespace="shop")
    leg.until(lambda: leg.readings and abs(leg.angle) > 3.0)
    topics = dict(leg.node.get_publisher_names_and_types_by_node("leg_kinematics", "/shop"))
    assert [name for name in topics if "Trajectory" in topics[name][0]] == [
        "/shop/preview/commands"
    ]
    first = len(leg.readings)
    answer = leg.call("leg_kinematics/fit")
    assert answer.success and float(re.search(r"Error ([\d.]+) mm", answer.message)[1]) < 2.0
    times = [seconds(reading.header.stamp) for reading in leg.readings[first:]]
    assert len(times) > 0.8 * 100.0 * np.ptp(times)
    assert leg.travel(3.0) > 1.0
    assert leg.interrupt(leg.process) == 0
    assert not re.search("Traceback|has died|Warning", leg.log)


@pytest.mark.parametrize("hardware", ["mock", "sim"])
def test_ros2_control_moves_the_crank_only_between_start_and_stop(launch_leg, hardware):
    leg = launch_leg(hardware=hardware, cadence=90)
    leg.until(lambda: leg.readings)
    assert leg.travel(1.5) == 0.0
    leg.start()
    leg.wait(3.5)
    assert leg.travel(4.0) == pytest.approx(6 * np.pi, rel=0.05), leg.health
    leg.stop()
    assert leg.travel(1.0) < 1e-3


def test_ros2_control_drives_two_cranks_half_a_stride_apart(launch_leg):
    leg = launch_leg(hardware="sim", drive="two-motors", acceleration=120)
    leg.start()
    leg.until(lambda: abs(leg.angle) > 3 * np.pi)
    leg.stop()
    angles = dict(zip(leg.readings[-1].name, leg.readings[-1].position, strict=True))
    fraction_at = load_design(design_source("example")).crank.fraction_at
    apart = fraction_at(angles["crank_left"]) - fraction_at(angles["crank"])
    assert apart % 1.0 == pytest.approx(0.5, abs=0.005)


def test_a_real_motor_is_refused_a_design_for_a_leg_that_no_one_measured(launch_leg):
    leg = launch_leg("leg", hardware="topic")
    assert leg.process.wait(60) != 0
    assert "--thigh and --shank" in leg.log and "started" not in leg.log


@pytest.mark.parametrize(
    ("victim", "cause"),
    [
        ("worm_leg_kinematics", "stale"),
        ("ros2_control_node", "stale"),
        ("worm_servo", "not following"),
    ],
)
def test_a_frozen_process_is_named_as_the_cause(launch_leg, victim, cause):
    leg = launch_leg(hardware="sim", acceleration=120)
    leg.start()
    leg.wait(1.0)
    os.kill(leg.pid(victim), signal.SIGSTOP)
    leg.wait(1.0)
    os.kill(leg.pid(victim), signal.SIGCONT)
    leg.reports("leg_kinematics", cause)


def test_a_real_motor_moves_for_its_own_start_and_not_for_a_preview(launch_leg):
    leg = launch_leg("leg", "hardware/joint_states", hardware="topic", wearer="[0.43,0.43]")
    leg.reports("wait_for_drives", "waiting for the drives")
    leg.start_node("servo:servo", joints="[crank]", initial_positions=[1.0], max_speeds=[15.0])
    leg.until(lambda: leg.readings)
    leg.wait(1.0)
    assert leg.angle == 1.0, "a motor that comes up late must stay where it is"
    leg.start()
    assert leg.travel(2.0) > 1.0
    leg.stop()
    leg.launch("leg", namespace="leg")
    leg.reports("leg_kinematics", "running")
    assert leg.travel(2.0) < 1e-3


def test_a_bad_argument_starts_nothing(launch_leg):
    leg = launch_leg(cadence=230)
    assert leg.process.wait(60) != 0
    assert "over max_speed" in leg.log and "started" not in leg.log
