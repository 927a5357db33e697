"""leg.launch.py on real processes. It needs the package built by colcon, and ros2_control."""

import os
import re
import signal
import subprocess
import time

import numpy as np
import pytest

pytest.importorskip("launch_ros")

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

PATIENCE = 40.0


class Launch:
    def __init__(self, context, log, *arguments, namespace="leg_sim", motor="linkage_states"):
        self.log, self.others = log, []
        command = ["ros2", "launch", "worm_bringup", "leg.launch.py", "rviz:=false", *arguments]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=subprocess.STDOUT, start_new_session=True
            )
        self.probe = rclpy.create_node("probe", namespace=namespace, context=context)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.probe)
        self.readings, self.health = [], ""
        self.probe.create_subscription(JointState, motor, self._read, 100)
        self.probe.create_subscription(DiagnosticArray, "/diagnostics", self._diagnose, 100)

    def _read(self, message):
        stamp = message.header.stamp
        self.readings.append((stamp.sec + 1e-9 * stamp.nanosec, message.position[0]))

    def _diagnose(self, report):
        for status in report.status:
            if status.name.endswith("leg_kinematics"):
                self.health = status.message

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"{self.health}\n{self.log.read_text()}"
            self.executor.spin_once(timeout_sec=0.02)

    def travel(self, duration):
        """Return how far the crank turns in the next `duration` seconds."""
        first, end = len(self.readings) - 1, time.monotonic() + duration
        self.until(lambda: time.monotonic() > end)
        return np.ptp([angle for _, angle in self.readings[first:]])

    def call(self, service):
        client = self.probe.create_client(Trigger, service)
        self.until(client.service_is_ready)
        answer = client.call_async(Trigger.Request())
        self.until(answer.done)
        self.probe.destroy_client(client)
        return answer.result()

    def start(self):
        self.until(lambda: re.search("activated.*drive_controller", self.log.read_text()))
        self.until(lambda: self.readings and self.call("leg_kinematics/start").success)

    def pid(self, executable):
        return int(
            re.search(
                rf"{executable}-\d+\]: process started with pid \[(\d+)", self.log.read_text()
            )[1]
        )

    def close(self):
        for process in (self.process, *self.others):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
                os.killpg(process.pid, signal.SIGCONT)
                process.wait(30)


@pytest.fixture
def start_launch(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    context, launches = rclpy.Context(), []
    rclpy.init(context=context)

    def start(*arguments, **options):
        launches.append(Launch(context, tmp_path / f"{len(launches)}.log", *arguments, **options))
        return launches[-1]

    yield start
    for running in launches:
        running.close()
        running.probe.destroy_node()
    rclpy.shutdown(context=context)


def test_the_preview_turns_by_itself_through_a_fit_and_ends_quietly(start_launch):
    leg = start_launch("design:=report", "namespace:=shop", namespace="shop")
    leg.until(lambda: leg.readings and abs(leg.readings[-1][1]) > 3.0)
    topics = {
        name
        for name, _ in leg.probe.get_publisher_names_and_types_by_node("leg_kinematics", "/shop")
    }
    assert {name for name in topics if "command" in name or "trajectory" in name} == {
        "/shop/preview/commands"
    }
    first = len(leg.readings)
    answer = leg.call("leg_kinematics/fit")
    assert answer.success and float(re.search(r"Error ([\d.]+) mm", answer.message)[1]) < 2.0
    times = np.array(leg.readings[first:])[:, 0]
    assert len(times) > 0.8 * 100.0 * np.ptp(times)
    assert leg.travel(3.0) > 1.0
    leg.close()
    assert not re.search("Traceback|has died|Warning", leg.log.read_text())


@pytest.mark.parametrize("hardware", ["mock", "sim"])
def test_ros2_control_moves_the_crank_only_between_start_and_stop(start_launch, hardware):
    leg = start_launch(f"hardware:={hardware}", "cadence:=90")
    leg.until(lambda: leg.readings)
    assert leg.travel(1.5) == 0.0
    leg.start()
    leg.travel(3.5)
    assert leg.travel(4.0) == pytest.approx(6 * np.pi, rel=0.05), leg.health
    assert leg.call("leg_kinematics/stop").success
    leg.until(lambda: leg.health == "waiting for start")
    assert leg.travel(1.0) < 1e-3


@pytest.mark.parametrize(
    ("frozen", "cause"),
    [
        ("worm_leg_kinematics", "stale"),
        ("ros2_control_node", "stale"),
        ("worm_servo", "not following"),
    ],
)
def test_a_frozen_process_stops_the_crank_for_good(start_launch, frozen, cause):
    leg = start_launch("hardware:=sim", motor="sim/hardware/joint_states")
    leg.start()
    assert leg.travel(3.0) > 3.0
    os.kill(leg.pid(frozen), signal.SIGSTOP)
    leg.travel(0.2)
    assert leg.travel(1.0) < 0.01
    os.kill(leg.pid(frozen), signal.SIGCONT)
    assert leg.travel(0.5) < 0.15, "at most the way to the set-point that was under way"
    assert leg.travel(1.5) < 1e-3
    assert cause in leg.health
    leg.start()
    assert leg.travel(2.0) > 1.0


def test_a_preview_in_the_same_namespace_does_not_move_a_real_motor(start_launch):
    leg = start_launch("hardware:=topic", namespace="leg", motor="hardware/joint_states")
    motor = "__ns:=/leg -p joints:=[crank] -p initial_positions:=[1.0] -p max_speeds:=[15.0]"
    far_side = ["ros2", "run", "worm_bringup", "worm_servo", "--ros-args", "-r", *motor.split()]
    leg.until(lambda: "drive_controller" in leg.log.read_text())
    leg.others.append(subprocess.Popen(far_side, start_new_session=True))
    leg.until(lambda: leg.readings)
    leg.travel(1.0)
    assert leg.readings[-1][1] == 1.0, "a motor that comes up late must stay where it is"
    leg.start()
    assert leg.travel(2.0) > 1.0
    leg.call("leg_kinematics/stop")
    leg.until(lambda: leg.health == "waiting for start")
    start_launch("namespace:=leg", namespace="leg")
    leg.until(lambda: leg.health == "running")
    assert leg.travel(2.0) < 1e-3


def test_a_bad_argument_starts_nothing(start_launch):
    leg = start_launch("cadence:=230")
    assert leg.process.wait(PATIENCE) != 0
    assert "over max_speed" in leg.log.read_text() and "started" not in leg.log.read_text()
