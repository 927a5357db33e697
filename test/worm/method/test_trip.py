"""A crawl over a distance, and the end of a run, without ROS."""

import math

import pytest

from gait_manager.runs import Runs
from gait_manager.trip import Trip
from worm_bringup import load_scenario
from worm_bringup.closed_loop import assembly
from worm_control.model.signals import TICK, new_estimate

SCENARIO = load_scenario("desk")
REST = SCENARIO.robot.rest_length


@pytest.mark.parametrize("distance", [0.01, 1.0, -0.3])
def test_a_trip_arrives_slowly_and_keeps_under_both_caps(distance):
    estimate = new_estimate(SCENARIO.robot)
    estimate.header.active, estimate.header.head_position = True, 7.0
    trip, speeds = Trip(distance, 0.2, estimate, REST), []
    assert abs(trip.speed(0.001)) == 0.001
    while not trip.arrived:
        speeds.append(trip.speed(math.inf))
        estimate.header.time += TICK
        estimate.header.head_position += speeds[-1] * TICK
        trip.follow(estimate)
    assert max(map(abs, speeds)) <= 0.2 and abs(speeds[-1]) < 0.5 * REST
    assert trip.distance == pytest.approx(distance, abs=0.03 * REST)
    assert trip.duration < abs(distance) / 0.2 + 2.0


def test_neither_a_stretch_nor_a_new_controllers_zero_counts_as_distance():
    estimate = new_estimate(SCENARIO.robot)
    estimate.header.active, estimate.header.head_position = True, -7.0
    trip = Trip(1.0, 0.0, estimate, REST)
    estimate.lengths[0] += 0.012  # the head alone goes forward, a sixth of the body
    estimate.header.head_position += 0.012
    trip.follow(estimate)
    estimate.header.active, estimate.header.head_position = False, 0.0
    trip.follow(estimate)
    assert trip.distance == pytest.approx(0.002) and not trip.arrived


def test_a_run_on_servos_ends_soon_after_its_stop():
    """Their rates come from noisy positions, and so never look still."""
    body = assembly.body_of(SCENARIO)
    manager, gait = assembly.build_manager(SCENARIO, body), assembly.build_gait(SCENARIO, body)
    runs = Runs(manager, new_estimate(SCENARIO.robot), gait)
    state = runs.estimate.header
    state.time, state.active, state.settled = 1.0, True, False
    runs.start()
    runs.stopping = True
    while runs.run:
        state.time += TICK
        runs.update(runs.run)
    assert state.time < 1.5
