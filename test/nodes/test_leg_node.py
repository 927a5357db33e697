import contextlib
import dataclasses
import math

import pytest

pytest.importorskip("rclpy")

from nav_msgs.msg import Path
from rclpy.parameter import Parameter
from rig import Rig
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from worm_bringup.action import FitLeg

from jansen_leg import load_design, save_design
from jansen_leg.player import PlayOptions
from jansen_leg.ros.node import LegNode
from worm_bringup.builtin import design_source
from worm_bringup.mains.leg import accept_fit_parameters, fit_command
from worm_common.ros.messages import joint_state
from worm_common.ros.node import LATCHED

DESIGN = load_design(design_source("example"))
TICK = 0.05


class Bench(Rig):
    """The node beside a motor that reports in lockstep, so that a slow computer changes nothing."""

    def __init__(self, folder, command=fit_command, preview=False, drive="one-leg"):
        super().__init__(folder, "leg")
        design = dataclasses.replace(DESIGN, drive=drive)
        self.leg = LegNode(design, PlayOptions(), command, preview, stale_after=1e6, **self.place)
        accept_fit_parameters(self.leg)
        self.executor.add_node(self.leg)
        self.time, self.angle = 1.0, 2.0
        self.left = 2.5
        self.motor = self.node.create_publisher(JointState, "joint_states", 1)
        self.commands = self.record(JointTrajectory, "commands")
        self.states = self.record(JointState, "linkage_states")
        self.paths = self.record(Path, "foot_path", LATCHED)
        self.until(lambda: self.paths and self.motor.get_subscription_count())
        self.until(self.leg.commands.get_subscription_count)

    def turn(self, duration, blocked=False):
        for _ in range(round(duration / TICK)):
            self.time += TICK
            sent, shown = len(self.commands), len(self.states)
            self.motor.publish(
                joint_state(self.time, ["crank_left", "crank"], [self.left, self.angle])
            )
            self.until(lambda shown=shown: len(self.states) > shown)
            if self.leg.interlock.running:
                self.until(lambda sent=sent: len(self.commands) > sent)
                self.angle = self.angle if blocked else self.commands[-1].points[0].positions[0]
                self.left = self.commands[-1].points[0].positions[-1]


@pytest.fixture
def bench(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(Bench(tmp_path, **options))


def test_the_crank_moves_only_between_start_and_stop(bench):
    rig = bench()
    assert "waiting for joint_states" in rig.call("leg_kinematics/start").message
    rig.turn(0.3)
    assert not rig.commands
    assert {"crank", "link_d", "plate_efg", "hip", "knee"} <= set(rig.states[-1].name)

    assert rig.call("leg_kinematics/start").success
    rig.turn(TICK)
    assert rig.angle == pytest.approx(2.0, abs=0.01)
    rig.turn(2.1)
    before = rig.angle
    rig.turn(2.0)
    assert rig.angle - before == pytest.approx(DESIGN.crank.direction * math.tau)

    assert not rig.leg.set_parameters([Parameter("cadence", value=500)])[0].successful
    cadence = rig.node.create_publisher(Float64, "cadence", 1)
    rig.until(cadence.get_subscription_count)
    cadence.publish(Float64(data=30.0))
    rig.until(lambda: rig.leg.get_parameter("cadence").value == 30.0)
    assert rig.call("leg_kinematics/stop").success
    rig.turn(1.0)
    assert not rig.leg.interlock.running and not rig.leg.interlock.fault


def test_two_motors_walk_half_a_stride_apart_and_halt_together(bench):
    rig = bench(drive="two-motors")
    rig.turn(TICK)
    rig.call("leg_kinematics/start")
    rig.turn(TICK)
    assert list(rig.commands[-1].joint_names) == ["crank", "crank_left"]
    assert (rig.angle, rig.left) == pytest.approx((2.0, 2.5), abs=0.01)
    rig.turn(3.2)
    right, left = map(DESIGN.crank.fraction_at, (rig.angle, rig.left))
    assert (left - right) % 1.0 == pytest.approx(0.5, abs=1e-4)
    assert {"knee", "knee_left", "link_k_left"} <= set(rig.states[-1].name)
    rig.turn(0.8, blocked=True)
    assert list(rig.commands[-1].points[0].positions) == [rig.angle, rig.left]
    assert not rig.leg.interlock.running


def test_a_blocked_crank_and_an_emergency_stop_both_latch(bench):
    rig = bench()
    rig.turn(TICK)
    rig.call("leg_kinematics/start")
    rig.turn(1.0, blocked=True)
    assert "not following" in rig.leg.health()[1]
    rig.turn(0.2)
    assert not rig.leg.interlock.running
    assert rig.commands[-1].points[0].positions[0] == rig.angle, "the set-point must not pull on"

    assert rig.call("leg_kinematics/start").success
    rig.turn(0.5)
    rig.call("emergency_stop")
    assert "Call `reset`" in rig.call("leg_kinematics/start").message
    rig.call("reset")
    rig.turn(0.2)
    assert not rig.leg.interlock.running


def test_the_first_signal_brakes_the_crank_before_the_node_may_end(bench):
    rig = bench()
    rig.turn(TICK)
    rig.call("leg_kinematics/start")
    rig.turn(2.5)
    rig.leg.ending, angles = True, [rig.angle]
    assert "ending" in rig.call("leg_kinematics/start").message
    while not rig.leg.park():
        rig.turn(TICK)
        angles.append(rig.angle)
    # From 60 steps a minute, at 120 a second, it takes 0.5 s and an eighth of a stride.
    assert 0.5 <= TICK * len(angles) <= 0.9
    assert abs(angles[-1] - angles[0]) > 0.2 and angles[-1] == angles[-3]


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
    rig = bench(command=lambda *_: slow_fit, preview=True)
    client = rig.node.create_client(Trigger, "leg_kinematics/fit")
    rig.until(client.service_is_ready)
    answer = client.call_async(Trigger.Request())
    rig.turn(1.0)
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
    (tmp_path / "new.json").write_text("mine")
    assert "is not replaced" in rig.call("leg_kinematics/fit").message
    assert rig.leg.set_parameters([Parameter("stride", value="mean")])[0].successful
    assert "--stride=mean" in fit_command(rig.leg, {})


def test_a_fit_as_a_goal_reports_can_be_cancelled_and_gives_its_design(bench, tmp_path):
    result, go, output = tmp_path / "design.json", tmp_path / "go", tmp_path / "new.json"
    save_design(DESIGN, result, {"rms_mm": 1.5, "min_transmission_deg": 31})
    script = 'echo 40% >&2; until [ -e "$0" ]; do sleep 0.05; done; cat "$1"'
    rig = bench(command=lambda *_: ["sh", "-c", script, str(go), str(result)])
    for end in "CANCELED", "SUCCEEDED":
        assert not output.exists()
        goal = rig.pursue(FitLeg, "leg_kinematics/fit", output=str(output))
        rig.until(lambda news=goal.feedback: news and news[-1].progress == 0.4)
        assert not rig.set_parameter("leg_kinematics", "output", str(tmp_path / "other.json"))
        goal.cancel() if end == "CANCELED" else go.touch()
        fitted = goal.end(end)
    assert fitted.rms_mm == 1.5 and load_design(output).linkage == DESIGN.linkage
    assert dict(zip(fitted.dimension_names, fitted.dimensions, strict=True)) == pytest.approx(
        DESIGN.linkage.dimensions
    )


def test_a_goals_options_go_before_the_parameters_and_are_only_the_fits(bench, tmp_path):
    rig = bench(preview=True)
    assert not rig.set_parameter("leg_kinematics", "side", "left")
    command = fit_command(rig.leg, {"side": "right", "timed": "true", "bounds": "c=0.1:0.2"})
    assert {"--side=right", "--timed", "--bound=c=0.1:0.2"} <= set(command)
    for option, words in ("out=here", "no `out`"), ("timed", "NAME=VALUE"), ("box=-1", "box"):
        goal = rig.pursue(FitLeg, "leg_kinematics/fit", options=[option])
        assert words in goal.end("ABORTED").message
    described = rig.describe_parameters("leg_kinematics")
    assert [name for name in described if not described[name].description] == ["use_sim_time"]
