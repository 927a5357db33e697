"""Gaits with a pattern for each segment: their solver, their program, and what they gain."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from worm.random_worms import random_scenario
from worm.steady_worms import steady_scenario

from gait_manager.ours.waves.ground_watch import GroundWatch
from gait_manager.ours.waves.lead_in import lead_in
from gait_manager.ours.waves.linear import Linear
from gait_manager.ours.waves.measures import Measures, stands
from gait_manager.ours.waves.program import gait_program
from gait_manager.ours.waves.rate import FASTEST_SEGMENT, stretch_and_peak, table_speed
from gait_manager.ours.waves.schedule import Relay, Train, gearing
from gait_manager.ours.waves.solver import maximise
from worm_bringup import load_scenario, simulate
from worm_bringup.closed_loop.simulation import Run
from worm_control import Fault
from worm_control.model.signals import TICK


def finished(iterations):
    while True:
        try:
            next(iterations)
        except StopIteration as end:
            return end.value


def measures(segments, drag=1.0, hold=1e3, force=1e3, link_speed=np.inf):
    each, none = np.ones(segments), dict.fromkeys(Measures._fields, 0.0)
    free = "segment_speed", "acceleration", "reach", "whole_reaction", "whole_pull"
    return Measures(**none | dict.fromkeys(free, np.inf))._replace(
        masses=each,
        drags=drag * each,
        holds=hold * each,
        pushes=drag * each,
        slides=0 * each,
        stroke=1.0,
        link_speed=link_speed,
        top_link_speed=link_speed,
        force=force,
    )


def fastest(robot, schedule, pace):
    rests = schedule.rests(len(robot.masses))
    gains, ranges, equations, advances = gait_program(robot, rests, pace, schedule.hops)
    return advances.at(finished(maximise(gains, ranges, equations, 0.0)))


def rows_of(slopes, constants):
    columns = np.broadcast_to(np.arange(slopes.shape[1]), slopes.shape)
    return Linear(columns, slopes) + constants


@given(st.integers(0, 10**6), st.integers(4, 30))
def test_the_solver_comes_within_a_percent_of_highs(seed, unknowns):
    random = np.random.default_rng(seed)
    slopes, inside = random.normal(size=(4 * unknowns, unknowns)), random.uniform(1, 2, unknowns)
    constants = random.uniform(0.2, 0.8, len(slopes)) - slopes @ inside
    ties, gains = random.normal(size=(2, unknowns)), random.uniform(0.5, 1, unknowns) / unknowns
    bounds = np.vstack([slopes, -slopes]), np.concatenate([1 - constants, constants])
    best = -linprog(-gains, *bounds, ties, ties @ inside, bounds=(None, None)).fun
    program = gains, [rows_of(slopes, constants)], [rows_of(ties, -ties @ inside)]
    found = finished(maximise(*program, 0.0))
    assert gains @ found == pytest.approx(best, rel=0.011)
    assert np.abs(slopes @ found + constants - 0.5).max() <= 0.501
    assert ties @ found == pytest.approx(ties @ inside, abs=1e-3)
    assert finished(maximise(*program, 1.02 * best)) is None


@pytest.mark.parametrize(("segments", "steps"), [(6, 5), (10, 7), (12, 12)])
def test_a_slow_wave_strides_as_far_as_its_links_reach(segments, steps):
    """A segment that moves for n steps has n links ahead of it to fill before its next anchor."""
    advances = fastest(measures(segments), Train(steps, 2, 1), pace=0.01)
    assert advances.sum(axis=0) == pytest.approx(steps - 2, rel=0.011)
    assert np.ptp(np.cumsum(-np.diff(advances), axis=0), axis=0).max() <= 1.002


@pytest.mark.parametrize("segments", [4, 7, 10])
def test_on_slow_links_a_relay_nears_the_speed_of_all_links_together(segments):
    """That is (N - 1) / 2 link speeds, but for the steps in which both ends rest."""
    relay, link_speed = Relay(steps=40, travel=0, holders=1, overlap=0), 0.01
    speed = fastest(measures(segments, link_speed=link_speed), relay, pace=1.0).mean()
    assert speed <= gearing(relay.rests(segments)) * link_speed * 1.002
    assert 0.85 < speed / (link_speed * (segments - 1) / 2) < 1


def test_where_one_spike_is_too_weak_to_stand_on_a_hop_still_leaves_it_within_its_limit():
    """Momentum carries the body through the steps in which one anchor holds alone."""
    robot, wave, pace = measures(8, hold=6.0), Train(16, 4, 2, hops=True), 12.0
    assert not stands(robot, wave.rests(8), pace)
    advances = fastest(robot, wave, pace)
    holding = (advances == 0) & (np.roll(advances, 1, axis=0) == 0)
    inertia = (advances - np.roll(advances, 1, axis=0)).sum(axis=1) * pace**2
    reactions = inertia + (~holding).sum(axis=1)
    assert np.all(reactions <= 6.0 * holding.sum(axis=1) + 0.05)
    assert inertia.min() < -0.9


@given(st.integers(0, 10**6))
def test_a_lead_in_takes_any_shape_into_its_gait_within_the_range(seed):
    robot, pace = measures(6, link_speed=1.0), 2.0
    table = fastest(robot, Train(12, 3, 2), pace)
    shape = np.random.default_rng(seed).uniform(-0.45, 0.45, 5)
    first, advances = finished(lead_in(robot, table, pace, False, shape))
    steps = np.vstack([advances, np.tile(np.roll(table, -first, axis=0), (3, 1))])
    assert np.abs(shape + np.cumsum(-np.diff(steps), axis=0)).max() < 0.51
    assert advances.min() >= 0 and advances[-1] == pytest.approx(table[first - 1], abs=2e-3)


def test_a_table_is_slowed_until_its_fastest_segment_is_that_of_a_plain_gait():
    lone = np.eye(8).ravel()  # each in turn moves at eight times the body's speed
    assert 8 * table_speed(3.0, 3.0, *stretch_and_peak(lone, 8, 8)) == pytest.approx(
        3.0 * FASTEST_SEGMENT
    )


@pytest.mark.parametrize(("hold", "force"), [(8.0, 1e3), (1e3, 3.5)])
def test_no_wave_is_proposed_that_one_anchor_or_one_link_could_not_stop_in(hold, force):
    weak = measures(10, hold=hold, force=force)
    assert not stands(weak, Train(9, 2, 1).rests(10), pace=1.0)
    assert stands(weak, Train(4, 2, 1).rests(10), pace=1.0)


def test_one_clamp_may_open_while_the_next_closes():
    """Each holds as far as it has closed, so a hand-over takes one closing time and not two."""
    hanging = measures(6, hold=5.5)._replace(
        closing=0.1, pushes=np.full(6, 7.5), slides=-np.ones(6)
    )
    assert stands(hanging, Train(6, 3, 1).rests(6), pace=10.0)
    assert not stands(hanging, Train(6, 3, 1).rests(6), pace=12.0)


def test_a_stop_must_gain_more_on_ground_that_has_changed_than_on_ground_that_lasts():
    def margin(*drags):
        watch = GroundWatch()
        for drag in np.repeat(drags, round(10 / TICK)):
            watch.tick()
            watch.see(measures(5, drag=drag, force=10.0))
        return watch.stop_margin(lost_time=1.0)

    assert margin(1.0) == pytest.approx(1.1)
    assert margin(1.0, 1.0) == pytest.approx(1.05)
    assert margin(1.0, 2.0) == pytest.approx(1.2)


def distances_with_and_without_tailoring(scenario, first_sample, samples):
    for tailors in True, False:
        run = Run(scenario)
        if not tailors:
            run.manager.tailor = None
            run.manager.leads_in = run.manager.planner.state.leads_in = False
        run.advance(first_sample)
        before = run.distance()
        run.advance(samples)
        assert run.result().limits_passed == []
        yield run.distance() - before


def test_on_60_degrees_tailoring_gains_a_tenth_from_rest_with_all_its_stops(compiled):
    steep = "course.sections=[{start: 0, slope_deg: 60}]", "course.length=150"
    tailored, plain = distances_with_and_without_tailoring(load_scenario("ramp", steep), 0, 6000)
    assert tailored > 1.1 * plain


@pytest.mark.parametrize("seed", [707, 713, 769])
def test_a_table_beats_every_plain_gait_by_a_quarter(compiled, seed):
    tailored, plain = distances_with_and_without_tailoring(steady_scenario(seed), 1500, 1500)
    assert tailored > 1.25 * plain


@pytest.mark.parametrize("seed", [2_500_315, 2_500_716, 2_501_011, 2_600_048, 2_600_590])
def test_poor_parts_follow_a_lead_in_and_its_table_within_their_limits(compiled, seed):
    result = simulate(random_scenario(seed)[0])
    assert (result.status, result.limits_passed) == ("finished", [])


@pytest.mark.parametrize("link", [2, 7, 12])
def test_sound_servos_give_way_so_that_a_dead_one_is_not_torn(compiled, link):
    scenario = steady_scenario(714)  # 20 segments on the level, which coast far
    result = simulate(dataclasses.replace(scenario, faults=(Fault(7.0, actuator=link),)))
    assert result.reason == f"actuator {link} has failed"
    assert result.peak_strain <= 1.6 * scenario.robot.max_strain
