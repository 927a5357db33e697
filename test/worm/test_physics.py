"""The model against closed forms and the balances of momentum and energy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from worm_control.model.body import describe
from worm_control.model.settings import GRAVITY, Course, Fault, Plant, Robot, Section, Sensors
from worm_control.model.signals import new_command
from worm_control.sim.physics import move, new_chain


def chain_on(slope_deg, friction=0.0, faults=(), speed=0.0, **robot):
    robot = Robot(**{"segments": 3} | robot)
    course = Course(friction=friction, sections=(Section(0, slope_deg),))
    chain = new_chain(robot, course, Plant(), faults)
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
