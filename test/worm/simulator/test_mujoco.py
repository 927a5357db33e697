"""MuJoCo against closed forms and against our engine, with which it shares no equation."""

import math
import sys

import numpy as np
import pytest

from worm_bringup import Scenario, Simulation
from worm_common.errors import InputError
from worm_control import Course, Fault, Robot, Section, Sensors
from worm_control.model.body import describe
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import new_command
from worm_control.sim.mujoco_engine import MujocoEngine
from worm_control.sim.physics import move, new_chain

pytest.importorskip("mujoco")
FRAME = 0.005


def ground(slope, friction=0.0):
    return Course(length=None, friction=friction, sections=(Section(0.0, slope),))


def pushed(robot, course, seconds, forces=0.0, faults=(), clamps=1.0, ours=False, speed=0.0):
    """Return the chain after steady forces, or forces that are a function of time."""
    chain = new_chain(robot, course, faults)
    chain.speeds[:] = [speed] * robot.segments
    engine = move if ours else MujocoEngine(robot, course, chain)
    command, links = new_command(describe(robot, Sensors())), robot.segments - 1
    command.p_gains[:] = command.d_gains[:] = [0.0] * links
    for time in np.arange(round(seconds / FRAME)) * FRAME:
        command.forces[:] = (
            np.zeros(links) + (forces(time) if callable(forces) else forces)
        ).tolist()
        closures = clamps(time) if callable(clamps) else clamps
        command.target.clamps[:] = (np.zeros(links + 1) + closures).tolist()
        engine(chain, command, robot.max_actuator_force, 0.0, FRAME)
    return chain


def pair(**keys):
    return Robot(segments=2, **{"stiffness": 0.0, "damping": 0.0} | keys)


def test_spikes_hold_the_weight_and_the_referee_sees_rest():
    chain = pushed(Robot(segments=3, mass=(1.0, 2.0, 3.0)), ground(30), 1.0)
    assert chain.spike_impulses == pytest.approx(GRAVITY / 2 * np.array([1, 2, 3]), rel=1e-3)
    assert list(chain.speeds) == [0.0] * 3
    assert chain.positions == pytest.approx([0, -1, -2], abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "slope", "resistance"),
    [
        ({}, -30, 0.2 * GRAVITY * math.cos(math.pi / 6)),
        ({"preload": 4.0, "tether_drag": 2.0, "stiffness": 1e3, "damping": 20.0}, -90, 0.8 + 1.0),
        ({"bristle_friction": 0.5, "preload": 1.0}, 60, 0.5 * (GRAVITY / 2 + 1.0)),
        ({"anchor": "clamp", "max_spike_force": 3.0}, 90, 3.0),
        ({"anchor": "clamp", "max_spike_force": 3.0}, -90, 3.0),
    ],
)
def test_a_body_slides_by_its_weight_less_what_resists(keys, slope, resistance):
    speed = np.mean(pushed(pair(**keys), ground(slope, 0.2), 1.0).speeds)
    weight = GRAVITY * math.sin(math.radians(slope))
    assert speed == pytest.approx(-weight + math.copysign(resistance, weight), rel=1e-3)


def test_a_link_rings_as_a_damped_spring():
    chain = pushed(pair(stiffness=100.0, damping=2.0), ground(0), 0.1, forces=-10.0)
    ringing = math.sqrt(99.0)
    left = math.exp(-0.1) * (math.cos(0.1 * ringing) + math.sin(0.1 * ringing) / ringing)
    assert chain.positions[0] == pytest.approx(0.1 * (1 - left), rel=0.01)
    assert chain.state.work == pytest.approx(10.0 * chain.positions[0], rel=0.01)


@pytest.mark.parametrize(
    ("keys", "force", "speed"),
    [
        ({}, 500.0, 90 * 0.1),
        ({"force_lag": 0.05}, 10.0, 10 * (0.1 - 0.05 * (1 - math.exp(-2)))),
        ({"no_load_speed": 4.5}, 90.0, 4.5 * (1 - math.exp(-2))),
        ({"link_friction": 4.0}, 10.0, 6 * 0.1),
        ({"link_friction": 4.0}, 3.9, 0.0),
    ],
)
def test_an_actuator_drives_the_head_as_its_data_say(keys, force, speed):
    assert pushed(pair(**keys), ground(0), 0.1, -force).speeds[0] == pytest.approx(speed, rel=0.01)


def test_a_spike_catches_a_fall_through_its_backlash_within_its_stroke():
    weight = GRAVITY * 5.0
    robot = pair(mass=5.0, backlash=0.01, max_spike_force=2 * weight)
    thrown = [pushed(robot, ground(90), t, speed=1.0) for t in np.arange(0.16, 0.24, 0.01)]
    fall = 0.5 / GRAVITY - min(chain.positions[0] for chain in thrown)
    assert fall == pytest.approx(0.01, rel=0.04)
    assert thrown[-1].state.peak_spike == pytest.approx(2 * weight, rel=0.06)


@pytest.mark.parametrize(
    ("keys", "faults"),
    [
        ({"mass": (1.0, 2.5, 0.7, 1.0)}, ()),
        ({"bristle_friction": 1.5, "preload": 3.0}, ()),
        ({"bristle_friction": 1.5, "backlash": 0.01}, ()),
        ({"backlash": 0.005}, ()),
        ({"anchor": "clamp", "max_spike_force": 25.0, "tether_drag": 3.0}, ()),
        ({"force_lag": 0.02, "no_load_speed": 1.5, "link_friction": 2.0}, ()),
        ({}, (Fault(0.5, spike=1), Fault(1.0, actuator=3))),
    ],
)
def test_both_engines_move_alike_under_the_same_forces(keys, faults):
    robot = Robot(segments=4, stiffness=40.0, **keys)
    course = Course(None, 0.1, sections=(Section(0, 10), Section(0.3, 25, 0.4), Section(0.6, -5)))

    def forces(time):
        return 20.0 * np.sin(6.0 * time - np.arange(3) * 1.6)

    def clamps(time):
        return np.sin(6.0 * time - np.arange(4) * 1.6) > 0.0

    ours, theirs = (pushed(robot, course, 2.0, forces, faults, clamps, o) for o in (True, False))
    assert np.ptp(ours.slopes) > 0 or keys.get("anchor")
    # A spike that has caught a fall stays bent in ours, and springs back in MuJoCo.
    slack = 2.0 if robot.backlash else 1.0
    assert theirs.positions == pytest.approx(ours.positions, abs=0.02 * slack**2)
    assert theirs.spike_impulses == pytest.approx(ours.spike_impulses, rel=0.05, abs=0.2 * slack)
    assert theirs.state.work == pytest.approx(ours.state.work, rel=0.02)
    if not robot.backlash:  # a catch's peak is the spring's own, and has its closed form above
        assert theirs.state.peak_spike == pytest.approx(ours.state.peak_spike, rel=0.15)


@pytest.mark.parametrize(
    ("source", "overrides"),
    [("desk", ["course.length=0.3"]), ("paper-2", ["course.length=1"])],
    ids=["servos", "continuous law"],
)
def test_a_closed_loop_takes_the_same_time_in_both(run, source, overrides):
    ours, theirs = (run(*overrides, f"physics={p}", source=source) for p in ("builtin", "mujoco"))
    assert theirs.distance_m >= ours.scenario.course.length
    for figure in "time_s", "energy_j", "peak_actuator_n", "peak_strain":
        assert getattr(theirs, figure) == pytest.approx(getattr(ours, figure), rel=0.05)


def test_the_ramp_holds_in_mujoco(run):
    theirs = run("physics=mujoco")
    assert (theirs.status, theirs.limits_passed) == ("finished", [])
    assert theirs.time_s == pytest.approx(run().time_s, rel=0.1)


def test_without_mujoco_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    with pytest.raises(InputError, match="pip install mujoco"):
        Simulation(Scenario(physics="mujoco"))
