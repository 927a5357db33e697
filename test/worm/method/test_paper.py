"""The paper's method against its own figures, and against an independent reproduction."""

import math

import numpy as np
import pytest

from gait_manager.paper.measure import weigh
from gait_manager.ranking import TABLE_1, best_gaits, rank_gaits
from gait_manager.settings import StepGait
from worm_control.laws.paper import AdaptiveGain, adapt
from worm_control.model.settings import Robot, Tracking
from worm_control.model.storage import scalars


@pytest.mark.parametrize(
    ("error", "inside_for", "rate"),
    [(3.05, 0, 500 * 9), (0.3, 0, 500 * 0.5), (0.01, 1, 0), (0.01, 2, -0.2 * 100)],
)
def test_the_gain_follows_the_four_cases_of_eq_4(error, inside_for, rate):
    gain = scalars(AdaptiveGain(100.0, 0.05, 500.0, 0.2, 2.0, 1.0, time_inside=inside_for))
    adapt(gain, error, 1e-3)
    assert gain.value == pytest.approx(100 + 1e-3 * rate)


def test_the_opening_example_crawls_and_its_error_enters_the_tube(run):
    result = run(source="paper-0", trace=True)
    assert result.distance_m > 5
    assert np.median(result.trace.error_norms()[-2000:]) < 0.05


def test_example_1(run):
    result = run(source="paper-1")
    figures = result.head_distance_m, result.peak_spike_n, result.peak_actuator_n
    assert figures == pytest.approx((18.0, 98.3, 90.3), rel=0.01)
    assert (result.status, result.limits_passed) == ("finished", [])
    assert 650 < result.peak_gain < 800


def test_example_2_shifts_up_one_gait_a_period(run):
    changes = run(source="paper-2").gait_changes
    assert [change.resting for change in changes] == [8, 7, 6, 5, 4, 3, 2, 1]
    assert changes[-1].time_s == pytest.approx(40, rel=0.05)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("paper-3", (183.5, 139, 127)),
        ("paper-4", (176.9, 134, 89.1)),
        ("paper-5", (171.8, 129, 89.1)),
    ],
)
def test_examples_3_to_5(run, compiled, name, expected):
    result = run(source=name)
    figures = result.time_s, result.peak_spike_n, result.peak_actuator_n
    assert figures == pytest.approx(expected, rel=0.01)
    assert (result.status, "spike" in result.limits_passed) == ("over_limit", True)


def test_its_constants_scale_so_that_a_small_robot_moves_alike(run):
    time = math.sqrt(0.09)
    robot = f"robot={{mass: 0.1, rest_length: 0.09, stiffness: {1 / 0.09}, damping: {0.5 / time}}}"
    result = run(robot, f"duration={40 * time}", source="paper-1")
    assert (result.head_distance_m, result.peak_spike_n) == pytest.approx(
        (18.05 * 0.09, 9.83), rel=0.01
    )


@pytest.mark.parametrize(
    ("source", "override", "cause"),
    [
        ("paper-5", "course.sections=[{start: 0, slope_deg: 0}]", "no f_max"),
        ("paper-1", "robot.mass=50", "heavy"),
        ("paper-1", "course.sections=[{start: 0, slope_deg: -5}]", "sliding"),
    ],
)
def test_it_stops_with_the_cause(run, source, override, cause):
    result = run(override, source=source)
    assert (result.status, cause in result.reason) == ("stopped", True)


def test_table_1_is_within_5_percent_of_the_best_blocks_and_spread_sets_beat_it():
    ranked = rank_gaits(Robot())
    scores = {(gait.resting, gait.direction): gait.score for gait in ranked}
    for gait in TABLE_1:
        best = min(g.score for g in ranked if g.adjacent and len(g.resting) == len(gait.resting))
        assert scores[gait.resting, gait.direction] <= 1.05 * best
        assert best > 1.5 or len(gait.resting) in (1, 9)


@pytest.mark.parametrize("gait", [StepGait((1,), "r"), StepGait((0, 2), "l")])
def test_the_rankings_quick_model_has_the_simulators_loads_and_gain(run, gait):
    robot = "robot={segments: 4, mass: [0.3, 0.2, 0.1, 0.2], rest_length: 0.5, stiffness: 6}"
    period = math.sqrt(math.tau * 0.2 * 4 * (4 - len(gait.resting)) / (0.5 * 9.806))
    chosen = f"gait={{resting: {list(gait.resting)}, direction: {gait.direction}, frequency: null}}"
    result = run(robot, chosen, f"duration={6 * period}", source="paper-1", trace=True)
    trace, costs = result.trace, []
    for rows in trace["time"] <= 3 * period, trace["time"] > 3 * period:
        loads = sum(np.abs(trace[name][rows]).max(axis=0).sum() for name in ("spike", "actuator"))
        costs.append(0.5 * trace["gain"][rows].max() + 4 * loads)
    assert weigh(result.scenario.robot, Tracking(), [gait])[0] == pytest.approx(costs, rel=0.03)


def test_another_robot_takes_its_gaits_from_the_ranking(run, compiled):
    result = run("method=paper", "robot.segments=5", "course.length=10")
    assert result.distance_m >= 10
    assert list(result.scenario.transition.gaits) == best_gaits(Robot(5), Tracking(), [1, 2, 4])
