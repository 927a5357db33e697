"""The worm's nodes as separate processes on the real rclpy, in lockstep."""

import math
import signal

import pytest

pytest.importorskip("rclpy")

from rig import PATIENCE, Rig
from rosgraph_msgs.msg import Clock
from worm_bringup.action import Crawl

from worm_bringup import load_scenario
from worm_common.ros.messages import seconds
from worm_common.settings.records import to_yaml

NODES = "simulator", "reference_generator", "adaptive_controller", "gait_manager"
SMALL_WORM = """
robot: {segments: 5, mass: 2, max_actuator_force: 150, max_spike_force: 150}
sensors: {rate: 50}
course: {length: null, sections: [{start: 0, slope_deg: 20}]}
"""


class Worm(Rig):
    def start_all(self, **parameters):
        options = {
            "lockstep": True,
            "lockstep_wait": PATIENCE / 30,
            "real_time_factor": 20,
        } | parameters
        self.nodes = {name: self.start_node(f"worm:{name}", **options) for name in NODES}
        self.clock = self.record(Clock, "/clock", 1)

    def go_on(self, duration):
        """Let simulated time pass, and return the distance and the time at a report after that."""
        self.until(lambda: self.clock)
        end = seconds(self.clock[-1].clock) + duration
        self.until(lambda: self.figure("time [s]") >= end)
        return self.figure("distance [m]"), self.figure("time [s]")

    def travel(self, duration):
        first, _ = self.go_on(0.0)
        return self.go_on(duration)[0] - first

    def start(self):
        self.insist("gait_manager/start")
        self.reports("adaptive_controller", "running")


def test_example_1_over_ros_goes_as_far_as_the_paper_says(tmp_path):
    with Worm(tmp_path) as worm:
        # 50 Hz keeps this short on a slow computer. test/launch runs it at 200 Hz.
        (tmp_path / "example.yaml").write_text(
            to_yaml(load_scenario("paper-1", ["sensors.rate=50"]))
        )
        worm.start_all(scenario=tmp_path / "example.yaml", autostart=True)
        worm.until(lambda: "finished True" in worm.log, patience=4 * PATIENCE)
        head = float(worm.log.split("head distance [m] ")[1].split(",")[0])
    assert head == pytest.approx(18.05, rel=0.05)


@pytest.fixture(scope="module")
def worm(tmp_path_factory):
    """One worm for the tests below, which run in order. It lives in a namespace."""
    folder = tmp_path_factory.mktemp("worm")
    (folder / "small.yaml").write_text(SMALL_WORM)
    with Worm(folder, "left") as rig:
        rig.start_all(scenario=folder / "small.yaml", real_time_factor=1)
        rig.reports("gait_manager", "waiting for start")
        yield rig


def test_nothing_moves_until_start(worm):
    assert worm.go_on(1.0)[0] < 1e-3


def test_a_standing_cap_sets_the_speed(worm):
    assert not worm.set_parameter("gait_manager", "max_speed", 0.8)
    worm.start()
    first, began = worm.go_on(4.0)
    last, ended = worm.go_on(2.0)
    assert (last - first) / (ended - began) == pytest.approx(0.8, rel=0.05)


def test_stop_brings_it_to_rest_and_a_restart_does_not_jump(worm):
    assert worm.call("gait_manager/stop").success
    worm.reports("adaptive_controller", "waiting for start")
    assert worm.travel(0.5) < 1e-3
    worm.start()
    assert worm.travel(2.0) > 0.5
    assert worm.figure("peak strain") < 0.4
    assert worm.figure("peak spike [N]") < 150
    assert not worm.errors


def test_every_parameter_is_described(worm):
    for name in "worm_simulator", *NODES[1:]:
        described = worm.describe_parameters(name)
        del described["use_sim_time"]
        assert not [key for key, descriptor in described.items() if not descriptor.description]
        assert described["scenario"].read_only
    assert described["max_speed"].floating_point_range and not described["max_speed"].read_only
    assert worm.set_parameter("gait_manager", "scenario", "desk")


def test_a_goal_takes_over_a_run_and_can_be_cancelled(worm):
    goal = worm.pursue(Crawl, "gait_manager/crawl", distance=100.0, max_speed=0.5)
    worm.until(lambda: goal.feedback and goal.feedback[-1].distance > 0.5)
    assert "Busy" in worm.pursue(Crawl, "gait_manager/crawl", distance=1.0).end("ABORTED").message
    goal.cancel()
    assert 0.5 < goal.end("CANCELED").distance < 100.0
    assert worm.travel(0.5) < 1e-3


def test_a_goal_crawls_its_distance_from_rest_to_rest(worm):
    before, _ = worm.go_on(0.0)
    goal = worm.pursue(Crawl, "gait_manager/crawl", distance=1.5)
    result = goal.end("SUCCEEDED")
    assert worm.go_on(0.5)[0] - before == pytest.approx(result.distance, rel=0.03)
    assert 1.5 <= result.distance + 0.01 < 1.65
    assert goal.feedback[0].remaining > 1.0 > goal.feedback[-1].remaining


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"distance": -1.0}, "takes clamps"),
        ({}, "distance: give"),
        ({"distance": math.nan}, "finite"),
        ({"distance": 1.0, "max_speed": -1.0}, "max_speed"),
    ],
)
def test_a_bad_goal_says_why_and_moves_nothing(worm, fields, words):
    assert words in worm.pursue(Crawl, "gait_manager/crawl", **fields).end("ABORTED").message
    assert worm.travel(0.1) < 1e-3


def test_an_emergency_stop_latches_until_reset(worm):
    goal = worm.pursue(Crawl, "gait_manager/crawl", distance=100.0)
    worm.until(lambda: goal.feedback and goal.feedback[-1].distance > 0.5)
    assert worm.call("emergency_stop").success
    assert "emergency stop" in goal.end("ABORTED").message
    worm.reports("gait_manager", "adaptive_controller has stopped")
    worm.go_on(1.0)
    assert worm.travel(0.5) < 1e-3
    assert "emergency stop" in worm.call("gait_manager/start").message
    assert worm.call("reset").success
    assert worm.travel(0.5) < 1e-3
    worm.start()
    assert worm.travel(2.0) > 0.5


@pytest.mark.parametrize("name", NODES[1:])
def test_a_frozen_node_stops_the_worm_and_its_return_starts_nothing(worm, name):
    worm.nodes[name].send_signal(signal.SIGSTOP)
    worm.go_on(2.0)
    assert worm.travel(0.5) < 1e-3
    worm.nodes[name].send_signal(signal.SIGCONT)
    assert worm.travel(2.5) < 1e-3
    worm.start()
    assert worm.travel(2.0) > 0.5
    assert worm.figure("peak spike [N]") < 150


def test_in_lockstep_a_worm_at_rest_waits_for_a_slow_manager(worm):
    """Or the run would end whenever the first plan took 0.5 s of simulated time."""
    assert not worm.set_parameter("gait_manager", "max_speed", 0)
    worm.reports("gait_manager", "max_speed is 0")
    worm.until(lambda: worm.travel(0.5) < 1e-3)
    worm.nodes["gait_manager"].send_signal(signal.SIGSTOP)
    before = seconds(worm.clock[-1].clock)
    worm.wait(PATIENCE / 30 * 0.35)  # the reference generator waits for half of lockstep_wait
    after = seconds(worm.clock[-1].clock)
    worm.nodes["gait_manager"].send_signal(signal.SIGCONT)
    assert after - before < 0.5
    assert worm.call("gait_manager/stop").success
    assert not worm.set_parameter("gait_manager", "max_speed", 0.8)
    worm.start()
    assert worm.travel(2.0) > 0.5


def test_a_killed_controller_leaves_the_drives_holding(worm):
    worm.nodes.pop("adaptive_controller").kill()
    worm.reports("worm_simulator", "holding")
    worm.go_on(1.5)
    assert worm.travel(0.5) < 1e-3


def test_sigint_and_sigterm_end_every_node_quietly(worm):
    signals = signal.SIGINT, signal.SIGTERM, signal.SIGINT
    assert list(map(worm.interrupt, worm.nodes.values(), signals)) == [0, 0, 0]
    assert "Traceback" not in worm.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_node_that_is_still_starting(tmp_path, number):
    """A first start compiles for a minute. This one never gets that far."""
    (tmp_path / "slow.py").write_text("import time\nprint('starting')\ntime.sleep(1e6)\n")
    (tmp_path / "slow.yaml").write_text("parts: {gait: 'slow:gait'}")
    with Rig(tmp_path) as rig:
        files = {"scenario": tmp_path / "slow.yaml", "plugin": tmp_path / "slow.py"}
        node = rig.start_node("worm:reference_generator", **files)
        rig.until(lambda: "starting" in rig.log)
        assert rig.interrupt(node, number) == 0
        assert "Traceback" not in rig.log


def test_a_bad_scenario_is_one_line_and_exit_2(tmp_path):
    (tmp_path / "bad.yaml").write_text("robot: {mas: 2}")
    with Rig(tmp_path) as rig:
        assert rig.start_node("worm:gait_manager", scenario=tmp_path / "bad.yaml").wait() == 2
        assert "robot.mas: unknown key" in rig.log
        assert "Traceback" not in rig.log
