"""The emergency stop, the state and the parameters that every machine's node inherits."""

import math

import pytest

pytest.importorskip("rclpy")

from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rig import Rig
from std_msgs.msg import Bool

from worm_common.errors import InfeasibleError
from worm_common.ros.emergency import SafetyNode
from worm_common.ros.guarded import GuardedNode
from worm_common.ros.node import LATCHED
from worm_common.settings.records import Positive


class Machine(GuardedNode):
    def __init__(self, rig, **options):
        super().__init__("machine", ["a"], [(-math.inf, math.inf)], 1e6, **rig.place, **options)
        self.holds = 0
        rig.executor.add_node(self)

    def hold(self):
        self.holds += 1

    def reading_problem(self):
        return ""

    def die(self):
        self.executor.remove_node(self)
        self.destroy_node()


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path, "left") as rig:
        yield rig


def refuses_to_start(machine):
    with pytest.raises(InfeasibleError, match="latched"):
        machine.arm()
    return True


def test_a_stop_outlives_its_node_and_so_does_a_reset(rig):
    machine, state = Machine(rig), rig.watch_state()
    rig.until(lambda: state() == "ready")
    machine.arm()
    rig.until(lambda: state() == "running")
    assert rig.call("emergency_stop").success and machine.holds
    machine.die()
    machine = Machine(rig)
    assert refuses_to_start(machine)
    assert rig.call("reset").success and not machine.interlock.running
    machine.die()
    Machine(rig).arm()


def test_a_stop_counts_while_the_node_is_down(rig):
    rig.executor.add_node(SafetyNode(**rig.place))
    state = rig.watch_state()
    rig.until(lambda: state() == "down")
    assert rig.call("emergency_stop").success
    rig.until(lambda: state() == "emergency_stop")
    assert refuses_to_start(Machine(rig))
    assert rig.call("reset").success
    rig.until(lambda: state() == "ready")


def test_another_machines_stop_is_its_own(rig, tmp_path):
    Machine(rig)
    assert rig.call("emergency_stop").success
    for namespace in "left", "right":  # each rig has another domain
        with Rig(tmp_path, namespace) as other:
            Machine(other).arm()


@pytest.mark.parametrize("quality", [1, qos_profile_sensor_data, LATCHED])
def test_true_on_the_topic_latches_and_false_releases_nothing(rig, quality):
    machine, button = Machine(rig), rig.node.create_publisher(Bool, "emergency_stop", quality)
    rig.until(lambda: button.publish(Bool(data=True)) or rig.wait(0.05) or machine.holds)
    button.publish(Bool(data=False))
    rig.wait(0.3)
    assert refuses_to_start(machine)


def test_a_button_that_was_pressed_before_the_node_began_counts(rig):
    rig.node.create_publisher(Bool, "emergency_stop", LATCHED).publish(Bool(data=True))
    machine = Machine(rig)
    rig.until(lambda: machine.holds)
    assert refuses_to_start(machine)


def test_a_reset_is_refused_while_the_button_is_held(rig):
    machine, button = Machine(rig), rig.node.create_publisher(Bool, "emergency_stop", 1)
    rig.node.create_timer(0.02, lambda: button.publish(Bool(data=True)))
    rig.until(lambda: machine.holds)
    rig.call("reset")
    rig.wait(0.1)
    assert refuses_to_start(machine)


def test_a_respawned_node_keeps_what_was_set_on_the_last(rig, tmp_path):
    """Or a slowed leg would start at its launch's cadence, and a lift be for the wrong load."""
    given = [Parameter("launch_memory", value=str(tmp_path)), Parameter("gain", value=5)]
    applied = []
    for change in 2, 3:
        machine = Machine(rig, parameter_overrides=given)
        machine.live_parameter("gain", Positive, apply=applied.append)
        machine.set_live("gain", change)
        machine.die()
    assert applied == [5, 2, 2, 3]


def test_a_parameter_is_applied_or_refused_and_never_ignored(rig):
    applied = []
    machine = Machine(rig)
    machine.live_parameter("gain", Positive, 1.0, apply=applied.append)
    assert not rig.set_parameter("machine", "gain", 2)
    assert machine.get_parameter("gain").type_ == Parameter.Type.DOUBLE
    assert "must be from" in rig.set_parameter("machine", "gain", -1)
    assert "out of range" in rig.set_parameter("machine", "gain", -1.0)
    assert "can change now: gain" in rig.set_parameter("machine", "gian", 3.0)
    assert "would be ignored" in rig.set_parameter("machine", "use_sim_time", True)
    assert not rig.set_parameter("machine", "use_sim_time", False), "as `ros2 param load` does"
    assert applied == [1.0, 2.0]
