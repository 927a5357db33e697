"""The model against closed forms and the balances of momentum and energy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worm_control import Course, Fault, Robot, Section, Sensors
from worm_control.model.body import describe
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import new_command
from worm_control.sim.physics import move, new_chain


def chain_on(slope_deg, friction=0.0, faults=(), speed=0.0, **robot):
    robot = Robot(**{"segments": 3} | robot)
    course = Course(friction=friction, sections=(Section(0, slope_deg),))
    chain = new_chain(robot, course, faults)
    chain.speeds[:] = [speed] * robot.segments
    drives = new_command(describe(robot, Sensors()))
    drives.p_gains[:] = drives.d_gains[:] = [0.0] * (robot.segments - 1)
    return chain, drives


def advance(chain, drives, duration):
    move(chain, drives, math.inf, 0.0, duration)


def test_at_rest_each_spike_carries_its_segments_weight():
    chain, drives = chain_on(30, mass=(1, 2, 3))
    advance(chain, drives, 2.0)
    assert list(chain.speeds) == [0, 0, 0]
    assert list(chain.spike_impulses) == pytest.approx([m * GRAVITY for m in (1, 2, 3)])


@given(st.floats(-10, 60), st.floats(0.3, 1), st.floats(0.1, 2))
def test_a_coasting_worm_stops_where_weight_and_friction_say(slope_deg, friction, speed):
    chain, drives = chain_on(slope_deg, friction, speed=speed)
    slope = math.radians(slope_deg)
    braking = GRAVITY * (math.sin(slope) + friction * math.cos(slope))
    advance(chain, drives, speed / braking + 0.1)
    assert chain.positions[0] == pytest.approx(speed**2 / (2 * braking), abs=1e-5)
    assert chain.speeds[0] == 0


@pytest.mark.parametrize(
    ("slope_deg", "options", "friction"),
    [
        (-30, {"friction": 0.2}, 0.2),
        (30, {"friction": 0.2, "faults": tuple(Fault(0, spike=i) for i in range(3))}, 0.2),
        (30, {"friction": 0.1, "bristle_friction": 0.4}, 0.4),
    ],
    ids=["forward", "failed spikes", "bristles"],
)
def test_a_slide_downhill_has_coulombs_acceleration(slope_deg, options, friction):
    chain, drives = chain_on(slope_deg, **options)
    advance(chain, drives, 1.0)
    acceleration = GRAVITY * (0.5 - friction * math.sqrt(0.75))
    assert chain.positions[0] == pytest.approx(-math.copysign(0.5 * acceleration, slope_deg))


def test_a_link_rings_down_as_a_damped_oscillator():
    """Three masses adrift: in the mode where the ends move against each other, w^2 = c / m."""
    chain, drives = chain_on(0, speed=5.0, stiffness=40, damping=1)
    chain.positions[0], chain.positions[2] = 0.1, -2.1
    advance(chain, drives, 1.0)
    ringing = math.sqrt(40 - 0.25)
    expected = 0.1 * math.exp(-0.5) * (math.cos(ringing) + 0.5 / ringing * math.sin(ringing))
    assert chain.positions[0] - chain.positions[1] - 1 == pytest.approx(expected, rel=1e-3)


def test_a_failed_actuator_gives_no_force():
    chain, drives = chain_on(0, faults=(Fault(0, actuator=2),))
    drives.forces[:] = [3.0, 3.0]
    advance(chain, drives, 0.5)
    assert list(chain.actuator_impulses) == pytest.approx([1.5, 0])


def test_a_lagging_actuator_loses_one_lag_of_its_impulse():
    chain, drives = chain_on(0, force_lag=0.02)
    drives.forces[:] = [3.0, 3.0]
    advance(chain, drives, 0.5)
    assert list(chain.actuator_impulses) == pytest.approx([3.0 * 0.48] * 2, rel=0.002)


def test_a_motor_settles_where_its_line_meets_the_load():
    chain, drives = chain_on(30, segments=2, stiffness=0, damping=0, no_load_speed=0.5)
    drives.forces[:] = [-90.0]
    move(chain, drives, 90.0, 0.0, 0.2)
    assert chain.speeds[0] == pytest.approx(0.5 * (1 - 0.5 * GRAVITY / 90))


@pytest.mark.parametrize(("force", "acceleration"), [(3.5, 0.0), (6.0, 2.0)])
def test_friction_holds_a_link_until_the_force_passes_it(force, acceleration):
    chain, drives = chain_on(0, segments=2, stiffness=0, damping=0, link_friction=4)
    drives.forces[:] = [-force]
    advance(chain, drives, 0.5)
    assert chain.speeds[0] == pytest.approx(0.5 * acceleration, abs=0.01)


def test_a_spike_lets_a_segment_fall_through_its_backlash_and_then_catches_it_hard():
    chain, drives = chain_on(90, speed=1.0, backlash=0.01)
    advance(chain, drives, 0.5)
    assert chain.positions[0] == pytest.approx(0.5 / GRAVITY - 0.01, abs=3e-4)
    assert chain.state.peak_spike == pytest.approx(2 * GRAVITY, rel=0.03)


@pytest.mark.parametrize("slope_deg", [-90, 90])
def test_a_clamp_holds_both_ways_until_it_has_opened(slope_deg):
    chain, drives = chain_on(slope_deg, anchor="clamp", clamp_time=0.1)
    advance(chain, drives, 0.5)
    drives.target.clamps[:] = [0.0] * 3
    speeds = []
    for _ in range(40):
        advance(chain, drives, 0.005)
        speeds.append(chain.speeds[0])
    assert speeds[16] == 0
    assert speeds[-1] == pytest.approx(-math.copysign(0.105 * GRAVITY, slope_deg), rel=0.02)


def test_preload_a_tether_and_a_sections_own_friction_all_brake():
    robot = Robot(segments=2, preload=10, tether_drag=4, stiffness=1e4, damping=100)
    chain = new_chain(robot, Course(friction=0.1, sections=(Section(0, 0, friction=0.5),)))
    chain.speeds[:] = [5.0, 5.0]
    drives = new_command(describe(robot, Sensors()))
    drives.p_gains[:] = drives.d_gains[:] = [0.0]
    advance(chain, drives, 0.25)
    assert np.mean(chain.speeds) == pytest.approx(5 - 0.25 * (0.5 * (GRAVITY + 10) + 2))


@pytest.fixture(scope="module", params=["ramp", "paper-1"])
def trace(request, run):
    sections = "course.sections=[{start: 0, slope_deg: 30}, {start: 1.5, slope_deg: 45}]"
    return run("duration=6", sections, source=request.param, trace=True).trace


def test_spikes_only_push_and_segments_never_go_back(trace):
    assert trace["v"].min() == trace["spike"].min() == 0
    moving = (trace["v"][1:] > 0.1) & (trace["v"][:-1] > 0.1)
    assert not trace["spike"][1:][moving].any()


def test_each_row_of_the_trace_obeys_the_momentum_balance(trace):
    steps = np.diff(trace["time"])
    pull = trace["spike"] - GRAVITY * np.sin(np.radians(trace["slope"]))
    assert trace["time"][0] == 0
    assert steps.max() <= 0.005 + 1e-9
    assert np.diff(trace["v"].sum(axis=1)) == pytest.approx(pull[1:].sum(axis=1) * steps, abs=1e-3)


def test_the_actuators_work_becomes_height_speed_spring_and_heat(trace):
    lengths, steps = -np.diff(trace["x"], axis=1), np.diff(trace["time"])[:, None]
    stretches = np.diff(lengths, axis=0)
    work = -(trace["actuator"][1:] * stretches).sum()
    height = (np.diff(trace["x"], axis=0) * np.sin(np.radians(trace["slope"][1:]))).sum()
    stored = 0.5 * (trace["v"][-1] ** 2).sum() + 0.5 * 10 * ((lengths[-1] - 1) ** 2).sum()
    heat = 5 * (stretches**2 / steps).sum()
    assert work == pytest.approx(GRAVITY * height + stored + heat, rel=0.01)
