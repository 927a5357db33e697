"""What spikes, bristles and clamps bear where the controller's model of the load is rough."""

import dataclasses
import math

import pytest
from worm.random_worms import random_scenario

from gait_manager.ours.limits.spike_peaks import SpikePeaks, heed_peaks
from worm_bringup import load_scenario, simulate
from worm_bringup.closed_loop.simulation import Run
from worm_common.compiling.decorators import uncompiled
from worm_control import Section
from worm_control.model.signals import TICK

HEAVY_SERVOS = (
    "robot={segments: 10, mass: 0.2, rest_length: 0.12, stiffness: 10, damping: 1, drive: position,"
    " max_actuator_force: 25, max_spike_force: 12, max_link_speed: 0.3, expected_friction: 0.3}",
    "course.friction=0.3",
    "course.sections=[{start: 0, slope_deg: 30}]",
)


def assert_within_limits(scenario):
    result = simulate(scenario)
    assert (result.status, result.reason) == ("finished", "")


@pytest.mark.parametrize("seed", [3_001_008, 3_002_489, 3_100_255])
def test_load_cells_keep_the_spikes_of_heavy_servos_sharing(compiled, seed):
    assert_within_limits(random_scenario(seed)[0])


@pytest.mark.parametrize("seed", [7_000_144, 7_000_146, 7_000_176])
def test_servos_with_no_sensor_share_a_slope_that_they_cannot_see(compiled, seed):
    assert_within_limits(random_scenario(seed, None, ["servos", "no IMU", "no spike sensor"])[0])


@pytest.mark.parametrize("backlash", [0.0, 0.0005])
def test_servos_with_no_imu_weigh_a_slope_rightly_however_few_segments_move(compiled, backlash):
    run = Run(
        load_scenario("ramp", [*HEAVY_SERVOS, "sensors.imu=false", f"robot.backlash={backlash}"])
    )
    run.advance(1000)
    drag = math.sin(math.radians(30)) + 0.3 * math.cos(math.radians(30))
    assert run.loop.controller.estimator.estimate.header.friction == pytest.approx(drag, abs=0.06)


def test_a_jolt_on_a_spike_is_remembered_for_many_periods():
    controller = Run(load_scenario("ramp", HEAVY_SERVOS)).loop.controller
    peaks, body, learned = SpikePeaks(), controller.body, controller.estimator.estimate.header
    for tick in range(round(10.0 / TICK)):
        learned.spike_peak = (0.97 if tick < 3 else 0.7) * body.max_spike
        uncompiled(heed_peaks)(peaks, body, learned)
    assert 0.8 < peaks.share < 0.85


@pytest.mark.parametrize("seed", [7_300_005, 7_300_011, 7_300_032])
def test_bristles_keep_their_grip_on_a_steep_bump_with_no_imu(compiled, seed):
    assert_within_limits(random_scenario(seed, None, ["bristles", "no IMU", "bump"])[0])


def clamps_over_an_edge(seed, effects, before, after):
    scenario, _ = random_scenario(seed, None, effects)
    sections = Section(0.0, before), Section(scenario.course.sections[1].start, after)
    return dataclasses.replace(
        scenario,
        robot=dataclasses.replace(scenario.robot, anchor="clamp", clamp_time=0.05),
        course=dataclasses.replace(scenario.course, sections=sections),
    )


@pytest.mark.parametrize(
    "edge", [(39, ["servos"], 0, -45), (135, ["servos"], 0, -30), (52, [], -10, -60)]
)
def test_a_flight_between_clamps_that_meets_a_descent_is_caught(compiled, edge):
    assert_within_limits(clamps_over_an_edge(*edge))


def test_a_servo_that_closed_clamps_hold_back_is_not_named_as_failed(compiled):
    result = simulate(clamps_over_an_edge(289, ["servos"], -10, -30))
    assert "has failed" not in result.reason


@pytest.mark.parametrize("seed", [20, 59])
def test_it_stops_before_a_descent_that_poor_sensors_leave_in_doubt(compiled, seed):
    scenario, _ = random_scenario(seed)
    first, second = scenario.course.sections[:2]
    course = dataclasses.replace(
        scenario.course, sections=(first, Section(0.6 * second.start, -20))
    )
    result = simulate(dataclasses.replace(scenario, course=course))
    assert result.reason.endswith("so crawling would end in sliding")
    assert "no spike to hold it" not in result.reason
    assert result.peak_strain <= 1.6 * scenario.robot.max_strain
