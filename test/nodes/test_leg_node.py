# ruff: noqa: E402
import math
import time

import pytest

rclpy = pytest.importorskip("rclpy")

from nav_msgs.msg import Path
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from jansen_leg import load_design, save_design
from jansen_leg.player import PlayOptions
from jansen_leg.ros.node import LegNode
from worm_bringup.cli.leg import design_source
from worm_bringup.mains.leg import fit_command
from worm_common.ros.messages import joint_state, seconds
from worm_common.ros.node import LATCHED

DESIGN = load_design(design_source("example"))
TICK, PATIENCE = 0.05, 120.0


class Bench:
    """The node beside a motor that reports in lockstep, so that a slow computer changes nothing."""

    def __init__(self, context, command=fit_command, preview=False):
        place = {"context": context, "namespace": "leg_test"}
        self.leg = LegNode(DESIGN, PlayOptions(), command, preview, stale_after=1e6, **place)
        self.probe = rclpy.create_node("probe", **place)
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.leg)
        self.executor.add_node(self.probe)
        self.time, self.angle = 1.0, 2.0
        self.commands, self.states, self.paths = [], [], []
        self.motor = self.probe.create_publisher(JointState, "joint_states", 1)
        self.probe.create_subscription(JointTrajectory, "commands", self.commands.append, 10)
        self.probe.create_subscription(JointState, "linkage_states", self.states.append, 10)
        self.probe.create_subscription(Path, "foot_path", self.paths.append, LATCHED)
        self.until(lambda: self.paths and self.motor.get_subscription_count())
        self.until(self.leg.commands.get_subscription_count)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self.executor.spin_once(timeout_sec=0.02)

    def run(self, duration, blocked=False):
        for _ in range(round(duration / TICK)):
            self.time += TICK
            sent = len(self.commands)
            self.motor.publish(joint_state(self.time, ["crank"], [self.angle]))
            self.until(
                lambda: self.states and seconds(self.states[-1].header.stamp) > self.time - 1e-6
            )
            if self.leg.interlock.running:
                self.until(lambda sent=sent: len(self.commands) > sent)
                self.angle = self.angle if blocked else self.commands[-1].points[0].positions[0]

    def request(self, service):
        client = self.probe.create_client(Trigger, service)
        self.until(client.service_is_ready)
        return client.call_async(Trigger.Request())

    def call(self, service):
        answer = self.request(service)
        self.until(answer.done)
        return answer.result()


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    context, benches = rclpy.Context(), []
    rclpy.init(context=context)

    def build(**options):
        benches.append(Bench(context, **options))
        return benches[-1]

    yield build
    for built in benches:
        built.leg.destroy_node()
        built.probe.destroy_node()
    rclpy.shutdown(context=context)


def test_the_crank_moves_only_between_start_and_stop(bench):
    rig = bench()
    assert "waiting for joint_states" in rig.call("leg_kinematics/start").message
    rig.run(0.3)
    assert not rig.commands
    assert {"crank", "link_d", "plate_efg", "hip", "knee"} <= set(rig.states[-1].name)

    assert rig.call("leg_kinematics/start").success
    rig.run(TICK)
    assert rig.angle == pytest.approx(2.0, abs=0.01)
    rig.run(2.1)
    before = rig.angle
    rig.run(2.0)
    assert rig.angle - before == pytest.approx(DESIGN.crank.direction * math.tau)

    assert not rig.leg.set_parameters([Parameter("cadence", value=500)])[0].successful
    cadence = rig.probe.create_publisher(Float64, "cadence", 1)
    rig.until(cadence.get_subscription_count)
    cadence.publish(Float64(data=30.0))
    rig.until(lambda: rig.leg.get_parameter("cadence").value == 30.0)
    assert rig.call("leg_kinematics/stop").success
    rig.run(1.0)
    assert not rig.leg.interlock.running and not rig.leg.interlock.fault


def test_a_blocked_crank_and_an_emergency_stop_both_latch(bench):
    rig = bench()
    rig.run(TICK)
    rig.call("leg_kinematics/start")
    rig.run(1.0, blocked=True)
    assert "not following" in rig.leg.health()[1]
    rig.run(0.2)
    assert not rig.leg.interlock.running
    assert rig.commands[-1].points[0].positions[0] == rig.angle, "the set-point must not pull on"

    assert rig.call("leg_kinematics/start").success
    rig.run(0.5)
    rig.call("emergency_stop")
    assert "Call `reset`" in rig.call("leg_kinematics/start").message
    rig.call("reset")
    rig.run(0.2)
    assert not rig.leg.interlock.running


def test_the_preview_turns_while_a_fit_runs_and_then_shows_it(bench, tmp_path):
    result, go = tmp_path / "design.json", tmp_path / "go"
    save_design(load_design("default"), result, {"rms_mm": 1.5, "min_transmission_deg": 8.6})
    slow_fit = [
        "sh",
        "-c",
        'until [ -e "$0" ]; do sleep 0.05; done; cat "$1"',
        str(go),
        str(result),
    ]
    rig = bench(command=lambda _: slow_fit, preview=True)
    answer = rig.request("leg_kinematics/fit")
    rig.run(1.0)
    assert abs(rig.angle - 2.0) > 0.3 and not answer.done()
    assert "already running" in rig.call("leg_kinematics/fit").message
    go.touch()
    rig.until(lambda: answer.done() and len(rig.paths) == 2)
    assert answer.result().success and "1.50 mm" in answer.result().message
    assert rig.paths[-1].poses[0].pose.position.z == pytest.approx(-0.917569, abs=1e-6)


def test_a_fit_that_cannot_be_done_answers_with_the_reason(bench, tmp_path):
    rig = bench()
    assert "Set `output`" in rig.call("leg_kinematics/fit").message
    given = {"output": str(tmp_path / "new.json"), "gait": "absent.trc", "thigh": 1, "shank": 0.4}
    rig.leg.set_parameters([Parameter(key, value=value) for key, value in given.items()])
    answer = rig.call("leg_kinematics/fit")
    assert not answer.success and "absent.trc: cannot read" in answer.message
