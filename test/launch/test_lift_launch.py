"""lift.launch.py on real processes. It needs the package built by colcon, and ros2_control."""

import contextlib
import os
import re
import signal
import time
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("launch_ros")

from lift.probe import Probe
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from lift_planner import PAPER_BODY, Lifter
from worm_common.ros.messages import seconds
from worm_common.ros.node import LATCHED

LADEN = Lifter(PAPER_BODY, 20)
FAR_SIDE = "sim/hardware/joint_states"


class Launched(Probe):
    def __init__(self, folder, arguments, namespace, states):
        super().__init__(folder, namespace, states)
        self.process = self.launch("lift", **dict(word.split(":=") for word in arguments))
        self.gripping = self.record(Bool, "gripping", LATCHED)

    def ready(self):
        self.until_driven()
        self.reports("lift_planner", "waiting for start")

    def lift(self):
        self.insist("lift_planner/start")
        answer = self.call("lift_planner/plan")
        assert answer.success, answer.message

    def wait(self, duration):
        """Wait, and catch up with the joint states, which a busy computer leaves in the queue."""
        end, count = time.time() + duration, 0
        super().wait(duration)
        while count < len(self.states) and seconds(self.states[-1].header.stamp) < end:
            count = len(self.states)
            for _ in range(10):
                self.executor.spin_once(timeout_sec=0.01)

    def travel(self, duration):
        """Return how far [rad] any joint turns in the next `duration` seconds."""
        first = len(self.states) - 1
        self.wait(duration)
        return np.ptp(self.motion(first)[1], axis=0).max()

    def lifted(self):
        return self.gripping and LADEN.points(self.states[-1].position)[-1, 1] > 1.947


@pytest.fixture
def launched(tmp_path):
    with contextlib.ExitStack() as running:
        yield lambda *arguments, namespace="lift_sim", states="joint_states": running.enter_context(
            Launched(tmp_path, arguments, namespace, states)
        )


def test_the_preview_lifts_in_a_namespace_without_a_stall_and_ends_quietly(launched):
    robot = launched("payload:=45", "namespace:=shop", namespace="shop")
    answer = robot.call("lift_planner/plan")
    assert answer.success and answer.message.startswith("45 kg")
    robot.until(robot.lifted)
    assert np.diff(robot.motion()[0]).max() < 0.25
    threads = Path(f"/proc/{robot.pid('worm_lift_planner')}/task")
    [worker] = " ".join(path.read_text() for path in threads.glob("*/children")).split()
    assert robot.interrupt(robot.process) == 0
    assert not Path("/proc", worker).exists()
    assert not re.search("Traceback|ERROR", robot.log)


def test_two_lifts_run_through_the_controller_and_only_after_start(launched):
    robot = launched("hardware:=sim", "min_duration:=1.5", states=FAR_SIDE)
    robot.ready()
    assert "Call start" in robot.call("lift_planner/plan").message
    assert robot.travel(0.5) < 1e-6
    assert robot.call("lift_planner/start").success
    robot.until(robot.lifted)
    robot.until(lambda: robot.says == "waiting for a plan")
    robot.lift()
    robot.until(lambda: len(robot.gripping) == 3 and robot.lifted())
    wrist = LADEN.points(robot.motion()[1])[:, -1]
    assert np.linalg.norm(wrist - np.array([0.2, 0.1]) * 1.949, axis=1).min() < 1e-3


def test_the_controller_accepts_the_whole_published_trajectory(launched):
    robot = launched("hardware:=mock", "fastest:=true")
    whole = robot.record(JointTrajectory, "lift_planner/trajectory", LATCHED)
    forward = robot.node.create_publisher(JointTrajectory, "drive_controller/joint_trajectory", 1)
    robot.ready()
    assert robot.call("lift_planner/plan").success
    robot.until(lambda: whole and forward.get_subscription_count())
    # A controller that is holding can lose one message to a race with its own time-out.
    robot.until(lambda: forward.publish(whole[0]) or robot.travel(0.3) > 1e-6)
    robot.wait(whole[0].points[-1].time_from_start.sec + 1.5)
    heights = LADEN.points(robot.motion()[1])[:, -1, 1]
    assert (heights.min(), heights[-1]) == pytest.approx((0.1949, 1.949), abs=0.02)


def test_a_stop_rests_on_the_path_and_the_next_plan_starts_from_there(launched):
    robot = launched("hardware:=sim", "min_duration:=2", states=FAR_SIDE)
    robot.ready()
    robot.lift()
    robot.until(lambda: robot.gripping)
    robot.wait(1.0)
    assert robot.call("lift_planner/stop").success
    robot.wait(1.0)
    assert robot.travel(0.5) < 1e-3 and not robot.lifted()
    assert LADEN.clearance(LADEN.statics(robot.states[-1].position).zmp) > 0.019
    robot.lift()
    robot.until(lambda: len(robot.gripping) == 3 and robot.lifted())


@pytest.mark.parametrize(
    ("victim", "cause"),
    [("worm_lift_planner", "frozen"), ("ros2_control_node", "stale"), ("worm_servo", "off its")],
)
def test_a_frozen_process_is_named_as_the_cause(launched, victim, cause):
    robot = launched("hardware:=sim", "min_duration:=1.5")
    robot.ready()
    robot.lift()
    robot.wait(0.6)
    os.kill(robot.pid(victim), signal.SIGSTOP)
    robot.wait(1.2)
    os.kill(robot.pid(victim), signal.SIGCONT)
    robot.reports("lift_planner", cause)
