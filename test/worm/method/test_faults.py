"""A failed part at speed: how soon the worm brakes, and that its tests spare sound parts."""

import dataclasses

import pytest
from worm.random_worms import random_scenario

from worm_bringup import load_scenario, simulate
from worm_bringup.closed_loop.simulation import Run
from worm_common.compiling.decorators import uncompiled
from worm_control.laws.braking import brake

DEAD_LINKS = {
    "at speed": [2_700_047, 2_700_135, 2_700_164, 2_700_399],
    "in pulses": [500017, 500090, 500168, 500303, 500324, 1600092],
    "creeping off between pulses": [4_002_707],
    "drawn back by its spring": [2_000_333, 2_000_652],
    "taken for one loose spike after another": [4_001_347],
}
FAILED_SPIKES = {
    "beside a sound actuator that is suspected": [4_000_987, 4_001_444, 4_002_583, 3_101_095],
    "making its neighbours seem loose": [4_002_033, 4_002_039, 3_200_197],
}


def seeds_of(cases):
    return [pytest.param(seed, id=f"{case} {seed}") for case in cases for seed in cases[case]]


@pytest.mark.parametrize("seed", seeds_of(FAILED_SPIKES))
def test_a_failed_spike_alone_is_named_and_no_link_runs_out(compiled, seed):
    scenario, _ = random_scenario(seed, "spike")
    result = simulate(dataclasses.replace(scenario, duration=15.0))
    assert result.failed_spikes == (scenario.faults[0].spike,)
    assert result.peak_strain <= 1.6 * scenario.robot.max_strain


@pytest.mark.parametrize("seed", seeds_of(DEAD_LINKS))
def test_a_dead_link_is_named_and_braked_for_before_it_has_run_out(compiled, seed):
    scenario, _ = random_scenario(seed, "actuator")
    result = simulate(scenario)
    assert result.reason == f"actuator {scenario.faults[0].actuator} has failed"
    assert result.peak_strain <= 1.6 * scenario.robot.max_strain


@pytest.mark.parametrize("ranges", [-2.0, 2.0, 20.0])
def test_braking_draws_a_link_back_though_its_spring_was_overrated(ranges):
    scenario = load_scenario("ramp", ["robot.stiffness=50", "robot.max_actuator_force=10000"])
    controller = Run(scenario).loop.controller
    body, estimate, twin = controller.body, controller.estimator.estimate, controller.work.twin
    learned, stretch = estimate.header, ranges * body.max_swing
    learned.stiffness, learned.model_doubt, learned.lateness = 80.0, 0.0, 0.02
    learned.suspect_actuator = 1
    twin.lengths[-1] = body.rest_length + stretch
    uncompiled(brake)(controller.brakes, twin, body, estimate, controller.work.forces)
    assert (controller.work.forces[-1] + 50 * stretch) * stretch > 0


def test_the_test_of_a_weak_bristle_does_not_make_it_slip():
    weak = "robot.bristle_friction=0.4", "course.friction=0.15", "robot.max_spike_force=400"
    level = "course.sections=[{start: 0, slope_deg: 0}]"
    run = Run(load_scenario("ramp", [*weak, level, "pacing.max_speed=0.3"]), trace=True)
    run.advance(400)
    estimator = run.loop.controller.estimator
    estimator.estimate.loose_spikes[2] = 1.0
    run.advance(1000)
    result = run.result()
    assert (estimator.evidence.spike_passes[2], result.failed_spikes) == (1, ())
    assert result.trace["v"][400:, 2].min() > -0.01


@pytest.mark.parametrize("seed", [6_000_479, 6_001_395])
def test_an_edge_that_was_taken_for_a_fault_is_not_forgotten_in_its_test(compiled, seed):
    assert simulate(random_scenario(seed)[0]).status == "finished"
