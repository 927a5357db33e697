"""What the controller's node makes of bad readings, and the example far side's watchdog."""

import math

import pytest

pytest.importorskip("rclpy")

from rclpy.parameter import Parameter
from rig import Rig
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from worm_bringup import load_scenario
from worm_bringup.closed_loop import assembly
from worm_common.ros.drives.servo import ServoNode
from worm_common.ros.messages import joint_state, stamp, trajectory_point
from worm_common.ros.node import HealthNode
from worm_common.safety.drives import COMMANDS_TOPIC, STATES_TOPIC
from worm_control.controller import control_built_in
from worm_control.ros.controller import ControllerNode

JOINTS = "[{name: front, sign: -1, ratio: 10, offset: 1}, {name: rear}]"
NAMES, REST, STILL = ["front", "rear"], [0, 1], [0, 0]
PERIOD = 0.005


class Bench:
    """A running controller for a robot of joints only, fed whole numbers by hand."""

    def __init__(self, rig):
        overrides = "robot.segments=3", f"robot.joints={JOINTS}"
        scenario = assembly.without_sensors(load_scenario("ramp", overrides))
        controller = assembly.build_controller(scenario, assembly.body_of(scenario))
        self.rig, self.time = rig, 10.0
        self.node = ControllerNode(
            scenario.robot, controller, control_built_in, lockstep_wait=100.0, **rig.place
        )
        rig.executor.add_node(self.node)
        self.commands = rig.record(JointTrajectory, "commands")
        self.states = rig.node.create_publisher(JointState, "joint_states", 1)
        references = rig.node.create_publisher(JointTrajectory, "reference", 1)
        rig.until(
            lambda: self.states.get_subscription_count() and references.get_subscription_count()
        )
        rig.until(self.node.commands.get_subscription_count)
        self.answer()  # one reading at a time, or a late answer would pass for the next
        points = [trajectory_point([1, 1], STILL, STILL, time=k * PERIOD) for k in range(40)]
        reference = JointTrajectory(joint_names=NAMES, points=points)
        reference.header.stamp = stamp(self.time)
        references.publish(reference)
        rig.until(lambda: self.node.interlock.running)

    def send(self, names=NAMES, positions=REST, velocities=STILL, step=PERIOD):
        self.time += step
        self.states.publish(joint_state(self.time, names, positions, velocities))

    def answer(self, **reading):
        count = len(self.commands)
        self.send(**reading)
        self.rig.until(lambda: len(self.commands) > count)
        return self.commands[-1]


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig


def test_joints_are_matched_by_name_and_commanded_in_their_own_units(rig):
    bench = Bench(rig)
    command = bench.answer(
        names=["other", "rear", "front"], positions=[7, 1, 0], velocities=[7, 0, 0]
    )
    assert (command.joint_names, list(command.points[0].positions)) == (NAMES, REST)
    assert list(command.points[0].effort) == pytest.approx([0, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        ({"positions": [0, math.nan]}, "position of rear is NaN"),
        ({"velocities": [math.inf, 0]}, "velocity of front"),
        ({"velocities": []}, "needs velocities"),
        ({"names": ["front"], "positions": [0], "velocities": [0]}, "rear missing"),
        ({"positions": [-7, 1]}, "front is out of range"),
        ({"step": -5.0}, "time jumped by -5"),
        ({"step": 5.0}, "time jumped by +5"),
    ],
)
def test_a_bad_reading_halts_with_its_cause_and_holds_with_no_force(rig, reading, cause):
    bench = Bench(rig)
    bench.answer()
    hold = bench.answer(**reading).points[0]
    assert (list(hold.positions), list(hold.effort)) == (REST, [0, 0])
    rig.reports("adaptive_controller", cause)
    assert not bench.answer().points  # a sound reading does not start it again


def test_a_node_that_wakes_from_a_freeze_holds_at_none_of_the_readings_that_waited(rig):
    """The drives have long stopped elsewhere, and would jump back."""
    bench = Bench(rig)
    bench.answer()
    bench.node._heard_at -= 1000.0
    bench.node._read_at -= 1000.0
    assert not bench.answer().points and not bench.answer().points
    rig.reports("adaptive_controller", "stale")


def test_an_overtaken_reading_is_dropped(rig):
    bench = Bench(rig)
    bench.answer()
    bench.send(positions=[3, 1], step=-2 * PERIOD)
    rig.until(lambda: rig.figure("reordered joint states dropped") == 1)
    assert list(bench.answer(step=3 * PERIOD).points[0].effort) == pytest.approx([0, 0], abs=1e-9)


def test_a_second_source_of_the_same_joints_halts(rig):
    bench = Bench(rig)
    bench.answer()
    bench.states = rig.node.create_publisher(JointState, "joint_states", 1)
    rig.until(lambda: rig.errors or bench.send() or rig.wait(0.1))
    assert "a second source" in rig.errors[0][1]


def test_a_node_on_simulated_time_says_that_it_waits_for_the_clock(rig):
    rig.executor.add_node(
        HealthNode(
            "waiter", parameter_overrides=[Parameter("use_sim_time", value=True)], **rig.place
        )
    )
    rig.until(lambda: "waiter" in rig.health)
    assert "waiting for /clock" in rig.health["waiter"]


def test_the_example_servo_follows_commands_and_holds_when_they_stop(rig):
    rig.executor.add_node(ServoNode(["a"], [0.0], [0.5], rate=20.0, **rig.place))
    states = rig.record(JointState, STATES_TOPIC, 1)
    commands = rig.node.create_publisher(JointState, COMMANDS_TOPIC, 1)

    def command(*targets):
        for target in targets:
            commands.publish(joint_state(0, ["a"], [target]))
            rig.wait(0.01)

    rig.until(lambda: states)
    rig.until(lambda: command(states[-1].position[0], 100) or states[-1].position[0] > 0.2)
    rig.wait(1.0)
    held = states[-1].position[0]
    command(held, *[held + 0.002] * 60)  # as from a sender that was frozen
    assert max(state.velocity[0] for state in states) == 0.5
    assert states[-1].position[0] == held < 1.0
