"""The lifter's node on the real rclpy, in lockstep with its drives for a slow computer."""

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped
from lift.made_up_robot import humanoid
from lift.probe import Probe
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory
from worm_bringup.action import Lift

from lift_planner import JointMap, Lifter, Trajectory, import_urdf, load_body
from lift_planner.execution.hand import Hand
from lift_planner.execution.player import Following
from lift_planner.execution.routine import Held
from lift_planner.ros.node import LiftNode
from lift_planner.ros.preview import PreviewNode
from worm_bringup.builtin import CONFIG
from worm_common.ros.messages import joint_state, point, seconds
from worm_common.ros.node import LATCHED

BODY = load_body(CONFIG / "lift" / "desk.yaml")
EMPTY = Lifter(BODY, 0)
TASK = [Parameter("payload", value=0.1), Parameter("load_at", value=[0.1, 0.02])]
TICK = 0.08


def motion_of(message):
    times = [seconds(message.header.stamp) + seconds(at.time_from_start) for at in message.points]
    angles, speeds = zip(*((at.positions, at.velocities) for at in message.points), strict=True)
    return Trajectory(np.array(times), np.array(angles), np.array(speeds))


class Drives:
    """Joints that follow the last command, and report in reverse order."""

    def __init__(self, probe, body=BODY, task=TASK):
        self.probe, self.time, self.joints = probe, 1.0, JointMap(body)
        self.angles = self.joints.positions(np.radians(body.rest_posture_deg))
        self.node = LiftNode(
            body, Following(), stale_after=1e6, parameter_overrides=task, **probe.place
        )
        probe.executor.add_node(self.node)
        self.commands = probe.record(JointTrajectory, "commands")
        self.loads = probe.record(JointState, "joint_loads")
        self.states = probe.node.create_publisher(JointState, "joint_states", 1)
        probe.until(lambda: self.states.get_subscription_count() == 2)
        probe.until(lambda: self.node.count_subscribers("joint_loads"))
        probe.until(self.node.commands.get_subscription_count)
        self.run(TICK)

    def run(self, duration, blocked=False):
        for _ in range(round(duration / TICK)):
            self.time += TICK
            if self.commands and len(self.commands[-1].points) > 1 and not blocked:
                self.angles = motion_of(self.commands[-1]).at(self.time)[0]
            sent, shown = len(self.commands), len(self.loads)
            self.states.publish(joint_state(self.time, self.joints.names[::-1], self.angles[::-1]))
            self.probe.until(lambda shown=shown: len(self.loads) > shown)
            if self.node.player and not self.node.player.stopping:
                self.probe.until(lambda sent=sent: len(self.commands) > sent)


@pytest.fixture
def probe(tmp_path):
    with Probe(tmp_path, "lift_test") as probe:
        yield probe


def test_a_plan_waits_for_start_and_then_lifts(probe):
    drives = Drives(probe)
    whole = probe.record(JointTrajectory, "lift_planner/trajectory", LATCHED)
    gripping = probe.record(Bool, "gripping", LATCHED)
    answer = probe.request("lift_planner/plan")
    drives.run(TICK)  # the node reads its joints while it plans
    probe.until(lambda: answer.done() and whole)
    assert answer.result().success and "Call start" in answer.result().message
    drives.run(3 * TICK)
    assert not drives.commands

    assert probe.call("lift_planner/start").success
    assert "Busy" in probe.call("lift_planner/plan").message
    drives.run(motion_of(whole[0]).duration + 0.5)
    assert EMPTY.points(drives.angles)[-1, 1] == pytest.approx(0.44, abs=0.01)
    assert [message.data for message in gripping] == [True]
    wrist = EMPTY.points(probe.motion()[1][:, ::-1])[:, -1]
    assert np.linalg.norm(wrist - [0.1, 0.02], axis=1).min() < 1e-3
    assert all(np.allclose(command.points[-1].velocities, 0.0) for command in drives.commands)


def test_a_goal_lifts_its_own_load_and_starts_no_later_plan(probe):
    drives = Drives(probe)
    goal = probe.pursue(Lift, "lift_planner/lift", payload=0.05, load_at=[0.12, 0.04])
    probe.until(lambda: drives.node.player or goal.done())
    probe.until(lambda: goal.done() or drives.run(TICK) or probe.wait(0.05))
    result = goal.end("SUCCEEDED")
    assert result.holding and 0.0 < result.peak_share < 1.0 and "0.05 kg" in result.message
    assert {"planning", "reaching", "lifting"} <= {news.stage for news in goal.feedback}
    assert goal.feedback[-1].progress > 0.8
    wrist = EMPTY.points(probe.motion()[1][:, ::-1])[:, -1]
    assert np.linalg.norm(wrist - [0.12, 0.04], axis=1).min() < 1e-3
    assert not drives.node.interlock.running


def test_a_goal_can_be_cancelled_while_it_is_planned_and_while_it_runs(probe):
    drives = Drives(probe)
    assert "payload" in probe.pursue(Lift, "lift_planner/lift", payload=-2.0).end("ABORTED").message
    goal = probe.pursue(Lift, "lift_planner/lift")
    goal.cancel()
    goal.end("CANCELED")
    assert probe.pursue(Lift, "lift_planner/lift", plan_only=True).end("SUCCEEDED").duration > 1.0
    assert not drives.commands

    goal = probe.pursue(Lift, "lift_planner/lift")
    probe.until(lambda: drives.commands)
    drives.run(5 * TICK)
    goal.cancel()
    probe.until(lambda: drives.node.player.stopping)
    probe.until(lambda: goal.done() or drives.run(TICK))
    assert not goal.end("CANCELED").holding
    assert np.allclose(drives.commands[-1].points[-1].velocities, 0.0)
    described = probe.describe_parameters("lift_planner")
    assert [name for name in described if not described[name].description] == ["use_sim_time"]


def test_an_imported_robot_stands_where_it_is_told_and_puts_its_load_on_a_table(probe, tmp_path):
    (tmp_path / "robot.urdf").write_text(humanoid(lean=0.3))
    (tmp_path / "scene.yaml").write_text("tables: [{x: [2.1, 2.6], top: 0.7, thickness: 0.03}]")
    body = import_urdf(tmp_path / "robot.urdf")
    task = {"payload": 3, "load_at": [2.0, 0.3], "place_at": [2.15, 0.8], "box": [0.2, 0.2]}
    task |= {"scene": str(tmp_path / "scene.yaml"), "min_duration": 2.5}
    drives = Drives(probe, body, [Parameter(name, value=value) for name, value in task.items()])
    gripping = probe.record(Bool, "gripping", LATCHED)
    stance = float(probe.call("lift_planner/choose_stance").message.split()[4])
    assert not probe.set_parameter("lift_planner", "stance", stance)

    drives.angles[drives.joints.names.index("r_knee")] -= 0.2
    drives.run(TICK)
    assert "knee is 5.7 degrees from any posture" in probe.call("lift_planner/plan").message
    drives.angles[drives.joints.names.index("r_knee")] += 0.2
    drives.run(TICK)
    assert probe.call("lift_planner/start").success and probe.call("lift_planner/plan").success
    while drives.node.player:
        drives.run(TICK)
    probe.until(lambda: [message.data for message in gripping] == [True, False])
    assert drives.commands[-1].joint_names == drives.joints.names
    hand = Lifter(body, 0).points(drives.joints.angles(drives.angles))[-1]
    assert hand == pytest.approx([2.15 - stance, 0.8], abs=1e-3)


def test_a_new_node_knows_the_load_that_the_last_one_held(probe, tmp_path):
    file = tmp_path / "worm_bringup" / probe.namespace / "hand.yaml"
    Hand(BODY.joints, file).take(Held(0.1, EMPTY.end))
    gripping = probe.record(Bool, "gripping", LATCHED)
    Drives(probe)
    assert "0.1 kg in hand" in probe.call("lift_planner/start").message
    assert probe.call("lift_planner/release").success
    probe.until(lambda: gripping and not gripping[-1].data)
    assert Hand(BODY.joints, file).held is None


def test_parking_brakes_and_puts_the_load_back_before_the_node_may_end(probe):
    drives = Drives(probe)
    gripping = probe.record(Bool, "gripping", LATCHED)
    assert probe.call("lift_planner/start").success and probe.call("lift_planner/plan").success
    while EMPTY.points(drives.angles)[-1, 1] < 0.1 or not gripping:
        drives.run(TICK)
    drives.node.ending = True
    assert "ending" in probe.call("lift_planner/plan").message
    probe.until(lambda: drives.node.park() or drives.run(TICK))
    assert [message.data for message in gripping] == [True, False]
    assert EMPTY.points(drives.angles)[-1] == pytest.approx([0.1, 0.02], abs=1e-3)


def test_a_robot_that_was_never_started_does_not_move_to_park(probe):
    drives = Drives(probe)
    drives.node.ending = True
    assert drives.node.park() and not drives.commands


def test_a_stopped_robot_keeps_its_torque_and_parks_only_for_a_start(probe):
    drives = Drives(probe)
    assert probe.call("lift_planner/start").success and probe.call("lift_planner/plan").success
    drives.run(4 * TICK)
    probe.call("emergency_stop")
    probe.until(lambda: len(drives.commands[-1].points) == 1)
    drives.node.ending, sent = True, len(drives.commands)
    for service in "emergency_stop", "reset":
        assert probe.call(service).success
        for _ in range(3):
            assert not drives.node.park()
            drives.run(TICK)
    assert len(drives.commands) == sent
    assert probe.call("lift_planner/start").message == "Parking."
    probe.until(lambda: drives.node.park() or drives.run(TICK))
    assert EMPTY.points(drives.angles)[-1] == pytest.approx([0.1, 0.02], abs=1e-3)


def test_a_blocked_joint_halts_it_and_an_emergency_latches(probe):
    drives = Drives(probe)
    assert probe.call("lift_planner/start").success
    assert "Running" in probe.call("lift_planner/plan").message
    drives.run(0.4)
    drives.run(0.5, blocked=True)
    probe.until(lambda: "off its path" in probe.says and len(drives.commands[-1].points) == 1)
    assert drives.commands[-1].points[0].positions == pytest.approx(drives.angles)

    assert probe.call("emergency_stop").success
    assert "latched" in probe.call("lift_planner/start").message
    assert probe.call("reset").success
    assert probe.call("lift_planner/start").success
    drives.run(3 * TICK)
    assert len(drives.commands[-1].points) == 1  # the old plan is gone


def test_bad_requests_are_refused_and_send_nothing(probe):
    drives = Drives(probe)
    assert probe.call("lift_planner/start").success
    for name, value, words in [
        ("max_torques", [9, 9], "expected 4 values"),
        ("max_torques", [9, 9, 9, 0], "max_torques[3]"),
        ("load_at", [0.1, -1.0], "load_at[1]"),
        ("box", [0.1], "box: expected 2 values"),
        ("scene", "missing.yaml", "missing.yaml"),
        ("park_posture_deg", [90], "expected 4 angles"),
        ("max_lag_deg", 10.0, "would be ignored"),
    ]:
        assert words in probe.set_parameter("lift_planner", name, value)
    drives.node.set_parameters([Parameter("max_torques", value=[0.001, 0.001, 0.001, 0.001])])
    assert "Impossible" in probe.call("lift_planner/plan").message

    drives.node.set_parameters([Parameter("max_torques", value=[2, 2, 1, 1])])
    assert probe.call("lift_planner/stop").success
    answer = probe.request("lift_planner/plan")
    probe.until(lambda: answer.done() or drives.node.health()[1] == "planning")
    assert probe.call("lift_planner/stop").success
    probe.until(answer.done)
    assert "The next plan will run" in probe.call("lift_planner/start").message
    assert not drives.commands


def test_a_click_lifts_in_the_preview_which_can_command_nothing(probe):
    node = PreviewNode(BODY, parameter_overrides=TASK[:1], **probe.place)
    probe.executor.add_node(node)
    gripping = probe.record(Bool, "gripping", LATCHED)
    clicks = probe.node.create_publisher(PointStamped, "clicked_point", 1)
    probe.until(clicks.get_subscription_count)
    clicks.publish(PointStamped(point=point(0.12, 0.01, -0.001)))
    probe.until(lambda: gripping and not node.player)
    assert list(node.get_parameter("load_at").value) == [0.12, 0.034]  # a box on the floor
    probe.until(lambda: EMPTY.points(probe.states[-1].position)[-1, 1] > 0.43)
    assert probe.node.count_publishers("commands") == 0
