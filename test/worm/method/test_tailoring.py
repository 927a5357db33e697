"""Waves with a pattern for each segment: their solver, their program, and what they gain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from gait_manager.ours.waves.program import Measures, stands, wave_program
from gait_manager.ours.waves.schedule import Schedule
from gait_manager.ours.waves.solver import maximise
from worm_bringup import load_scenario
from worm_bringup.closed_loop.simulation import Run


def solved(gains, rows, to_beat=0.0):
    iterations = maximise(gains, rows, to_beat)
    while True:
        try:
            next(iterations)
        except StopIteration as end:
            return end.value


def measures(segments, drag=1.0, hold=1e3, force=1e3, link_speed=np.inf):
    each = np.ones(segments)
    return Measures(
        masses=each,
        drags=drag * each,
        holds=hold * each,
        pushes=drag * each,
        slides=0 * each,
        closing=0.0,
        stroke=1.0,
        link_speed=link_speed,
        acceleration=np.inf,
        force=force,
        whole_reaction=np.inf,
        whole_pull=np.inf,
        stiffness=0.0,
        damping=0.0,
        force_per_speed=0.0,
    )


@given(st.integers(0, 10**6), st.integers(2, 30))
def test_the_solver_comes_within_a_percent_of_highs(seed, unknowns):
    random = np.random.default_rng(seed)
    slopes, inside = random.normal(size=(4 * unknowns, unknowns)), random.uniform(1, 2, unknowns)
    constants = random.uniform(0.2, 0.8, len(slopes)) - slopes @ inside
    gains = random.uniform(0.5, 1, unknowns) / unknowns
    bounds = np.concatenate([1 - constants, constants])
    best = -linprog(-gains, np.vstack([slopes, -slopes]), bounds, bounds=(None, None)).fun
    rows = np.column_stack([slopes, constants])
    found = solved(gains, rows)
    assert gains @ found == pytest.approx(best, rel=0.011)
    assert np.abs(slopes @ found + constants - 0.5).max() <= 0.501
    assert solved(gains, rows, to_beat=1.02 * best) is None


@pytest.mark.parametrize(("segments", "steps"), [(6, 5), (10, 7), (12, 12)])
def test_a_slow_wave_strides_as_far_as_its_links_reach(segments, steps):
    """A segment that moves for n steps has n links ahead of it to fill before its next anchor."""
    program = wave_program(measures(segments), Schedule(steps, 2, 1), pace=0.01)
    advances = program.advances[..., :-1] @ solved(program.gains, program.rows)
    assert advances.sum(axis=0) == pytest.approx(steps - 2, rel=0.011)
    assert np.ptp(np.cumsum(-np.diff(advances), axis=0), axis=0).max() <= 1.002


@pytest.mark.parametrize(("hold", "force"), [(8.0, 1e3), (1e3, 3.5)])
def test_no_wave_is_proposed_that_one_anchor_or_one_link_could_not_stop_in(hold, force):
    weak = measures(10, hold=hold, force=force)
    assert not stands(weak, Schedule(9, 2, 1), pace=1.0)
    assert stands(weak, Schedule(4, 2, 1), pace=1.0)


def test_one_clamp_may_open_while_the_next_closes():
    """Each holds as far as it has closed, so a hand-over takes one closing time and not two."""
    hanging = measures(6, hold=5.5)._replace(
        closing=0.1, pushes=np.full(6, 7.5), slides=-np.ones(6)
    )
    assert stands(hanging, Schedule(6, 3, 1), pace=10.0)
    assert not stands(hanging, Schedule(6, 3, 1), pace=12.0)


def test_on_60_degrees_a_tailored_wave_beats_every_plain_one_by_a_tenth(compiled):
    scenario = load_scenario("ramp", ["course.sections=[{start: 0, slope_deg: 60}]"])
    speeds = []
    for tailors in True, False:
        run = Run(scenario)
        run.manager.tailor = run.manager.tailor if tailors else None
        run.advance(1200)
        before = run.distance()
        run.advance(1200)
        speeds.append(run.distance() - before)
        assert run.result().limits_passed == []
    assert speeds[0] > 1.1 * speeds[1]
