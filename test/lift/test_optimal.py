"""The fastest lifts, with no collisions: known figures, unseen bodies, and plans that must fail."""

import functools

import numpy as np
import pytest
from lift.random_bodies import random_body, random_task
from scipy import ndimage

from lift_planner import (
    PAPER_BODY,
    START_A,
    GaveUpError,
    ImpossibleError,
    Lifter,
    NoLiftError,
    Pace,
    Start,
    Task,
    check_trajectory,
)
from lift_planner.planning import capacity, optimal

LOW = Start(load_at=(0.4, 0.197))
THIN = Task(collisions=False)
find_capacity = functools.partial(capacity.find_capacity, task=THIN)


def plan_lift(payload, start, body=PAPER_BODY, **pace):
    return optimal.plan_lift(payload, start, body, Pace(fastest=True, **pace), THIN)


cached_lift = functools.cache(plan_lift)


def assert_safe_by_differences(plan):
    """Judge the printed waypoints alone, with derivatives from their neighbours."""
    lifter, summary = plan.lifter, plan.summary()
    angles, gaps = np.radians(summary["path_deg"]), np.diff(summary["time_s"])[:, None]
    assert 0.0 < gaps.min() <= gaps.max() <= 0.01
    slopes = np.pad(np.diff(angles, axis=0) / gaps, ((1, 1), (0, 0)))
    gaps = np.pad(gaps, ((1, 1), (0, 0)))
    u, v, a, b = slopes[:-1], slopes[1:], gaps[:-1], gaps[1:]
    loads = lifter.dynamics(angles, (b * u + a * v) / (a + b), 2 * (v - u) / (a + b))
    assert loads.ratios.max() <= 1.0
    assert lifter.clearance(loads.zmp).min() >= lifter.body.zmp_margin - lifter.body.foot / 260
    assert loads.floor_force.min() >= 0.2 * lifter.weight
    assert (np.abs(slopes) <= lifter.max_speeds).all()
    assert angles[-1] == pytest.approx(lifter.end, abs=1e-9)
    assert plan.lower_bound <= plan.peak + 1e-3


@pytest.mark.parametrize(
    ("payload", "start", "peak", "duration"),
    [
        (20, LOW, 0.341, 0.86),
        (45, LOW, 0.544, 1.09),
        (20, Start(load_at=(0.201, 0.14)), 0.305, 1.20),
        (20, Start(load_height=0.197), 0.295, 1.11),
        (45, Start(load_height=0.197), 0.387, 1.12),
    ],
)
def test_the_best_known_peaks_and_durations(payload, start, peak, duration):
    plan = cached_lift(payload, start)
    assert plan.peak <= 1.03 * peak
    assert plan.lower_bound == pytest.approx(peak, abs=1e-3)
    assert plan.trajectory.duration <= 1.3 * duration
    assert_safe_by_differences(plan)
    load = plan.lifter.points(plan.angles[0])[-1] + [plan.foot_x[0], 0.0]
    assert load == pytest.approx(start.load_at or (0.0, start.load_height), abs=1e-3)


@pytest.mark.parametrize(
    ("payload", "load"),
    [(59.6, (0.245, 0.733)), (83.1, (0.155, 0.286))],  # the best grip is in a narrow valley
)
def test_the_search_is_not_dragged_off_the_best_grip(payload, load):
    plan = plan_lift(payload, Start(load_at=load))
    assert plan.peak <= 1.015 * plan.lower_bound


@pytest.mark.parametrize(
    ("payload", "load"),
    [
        (2, (-0.382, 1.367)),
        (45.7, (0.483, 0.558)),
        (67.2, (-0.067, 1.573)),
        (107, (-0.141, 1.195)),
        (26.6, (-0.076, 1.441)),
        (46.5, (-0.181, 1.791)),
    ],
)
def test_a_grip_on_the_edge_of_balance_still_lifts_quickly(payload, load):
    plan = plan_lift(payload, Start(load_at=load))
    assert plan.trajectory.duration < 2.2
    assert_safe_by_differences(plan)


@pytest.mark.parametrize("seed", range(1004, 1012))
def test_unseen_bodies_lift_safely_or_have_a_true_reason(seed):
    random = np.random.default_rng(seed)
    body = random_body(random, links=3 + seed % 4)
    payload, posture = random_task(random, body)
    x, z = Lifter(body, payload).points(posture)[-1]
    starts = [Start(load_at=(x, z)), Start(load_height=z), Start(angles_deg=np.degrees(posture))]
    try:
        assert_safe_by_differences(plan_lift(payload, starts[seed % 3], body))
    except ImpossibleError as error:
        assert error.limited_by in body.joints
        assert plan_lift(payload, starts[seed % 3], _all_strong(body)).peak < 1.0


def _all_strong(body):
    for link in body.links:
        body = body.with_link(link.joint, max_torque=10 * link.max_torque)
    return body


@pytest.mark.parametrize("seed", range(4))
def test_no_path_on_a_fine_grid_beats_the_plan(seed):
    random = np.random.default_rng(seed)
    body = _all_strong(random_body(random, links=3))
    payload, posture = random_task(random, body)
    lifter = Lifter(body, payload)
    height = lifter.points(posture)[-1, 1]
    axes = np.linspace(lifter.lower, lifter.upper, 70).T
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    loads, heights = lifter.statics(grid), lifter.points(grid)[..., 1]
    allowed = (heights.min(axis=-1) >= 0) & (lifter.clearance(loads.zmp) >= body.zmp_margin)
    plan = plan_lift(payload, Start(load_height=height), body)

    regions, _ = ndimage.label(allowed & (loads.ratios.max(axis=-1) <= plan.peak / 1.03))
    erect = regions[tuple(np.abs(axes - lifter.end[:, None]).argmin(axis=1))]
    assert erect
    assert heights[regions == erect][:, -1].min() > height


def test_the_papers_start_is_kept_and_is_itself_the_peak():
    plan = plan_lift(20, Start(angles_deg=START_A))
    assert np.degrees(plan.angles[0]) == pytest.approx(START_A)
    assert plan.peak == pytest.approx(0.561, abs=1e-3)
    assert_safe_by_differences(plan)


def test_speed_trades_against_strain():
    quick = cached_lift(20, LOW)
    capped = plan_lift(20, LOW, max_strain=0.45)
    slow = plan_lift(20, LOW, min_duration=3)
    loose = plan_lift(20, LOW, slack=0.5)
    strains = [plan.worst["torque_share"].value for plan in (quick, capped, slow)]
    assert 0.75 > strains[0] > 0.45 >= strains[1] > strains[2]
    assert slow.trajectory.duration == pytest.approx(3.0)
    assert loose.trajectory.duration < quick.trajectory.duration < capped.trajectory.duration
    assert loose.peak <= 1.51 * quick.lower_bound


def test_limits_hold_between_waypoints_and_the_worst_is_reported():
    plan = cached_lift(45, LOW)
    times = np.linspace(0.0, plan.trajectory.duration, 50_001)
    loads = plan.lifter.dynamics(*plan.trajectory.at(times))
    assert loads.ratios.max() == pytest.approx(plan.worst["torque_share"].value, abs=1e-3)
    clearance = plan.lifter.clearance(loads.zmp).min()
    assert clearance == pytest.approx(plan.worst["zmp_clearance_m"].value, abs=1e-4)
    assert clearance > 0.0198


def test_the_check_sees_a_fault_that_lies_only_between_waypoints():
    plan = plan_lift(20, LOW, min_duration=3)
    speeds = plan.trajectory.speeds.copy()
    speeds[100, 2] += 0.5  # every waypoint is still in place, and under the speed limit
    with pytest.raises(GaveUpError, match=r"at 0\.9\d+ s: torque_share \(ankle\).*longer duration"):
        check_trajectory(plan.lifter, plan.trajectory._replace(speeds=speeds))


@pytest.mark.parametrize("factor", [0.7, np.nan])
def test_a_solver_that_breaks_a_limit_yields_no_plan(monkeypatch, factor):
    honest = optimal.quickest

    def faulty(*arguments):
        motion = honest(*arguments)
        if np.isnan(factor):
            return motion._replace(control=motion.control * factor)
        return motion._replace(duration=motion.duration * factor)

    monkeypatch.setattr(optimal, "quickest", faulty)
    with pytest.raises(GaveUpError, match="fails the check"):
        plan_lift(20, LOW)


@pytest.mark.parametrize(
    ("payload", "start", "part", "words"),
    [
        (200, Start(load_height=0.2), "elbow", r"elbow needs 634.\d N m .* Lighten"),
        (20, Start(load_height=2.5), "reach", r"0.551 m out of reach"),
        (20, Start(load_at=(3.0, 0.2)), "reach", r"1.36 m out of reach"),
        (20, Start(load_at=(1.2, 0.2)), "balance", r"off balance even in the steadiest grip"),
        (45, Start(angles_deg=START_A), "balance", r"ZMP is at 0.2239 m.*0.400,0.197"),
    ],
)
def test_an_impossible_lift_names_the_cause_and_what_to_relax(payload, start, part, words):
    with pytest.raises(ImpossibleError, match=words) as caught:
        plan_lift(payload, start)
    assert caught.value.limited_by == part


def test_each_plan_takes_its_own_limits():
    weak = PAPER_BODY.with_link("Waist", max_torque=250)
    plan = plan_lift(20, LOW, weak)
    waist_torque = np.abs(plan.lifter.statics(plan.angles).torques[:, 2]).max()
    assert waist_torque < 0.95 * cached_lift(20, LOW).peak * 550
    with pytest.raises(ImpossibleError, match="strain allowed"):
        plan_lift(20, LOW, max_strain=0.3)


def test_a_load_that_is_already_up_needs_no_motion():
    plan = plan_lift(20, Start(angles_deg=(90, 0, 0, 0, 0)))
    assert np.ptp(plan.angles, axis=0).max() < 0.01


def test_capacity_is_the_best_known_and_can_be_lifted():
    start = Start(load_height=0.197)
    found = find_capacity(start)
    assert found.payload == pytest.approx(123.6, rel=2e-3)
    assert 0.99 < found.plan.peak <= 1.0
    assert found.limited_by == found.plan.frailest_joint
    assert_safe_by_differences(plan_lift(0.99 * found.payload, start))
    with pytest.raises(NoLiftError):
        plan_lift(1.01 * found.payload, start)


def test_capacity_can_be_set_by_balance_or_by_the_cap():
    found = find_capacity(Start(angles_deg=START_A))
    zmp = Lifter(PAPER_BODY, found.payload).statics(np.radians(START_A)).zmp
    assert (found.limited_by, zmp) == ("balance", pytest.approx(0.18, abs=1e-4))
    assert find_capacity(LOW, up_to=10)[1:] == ("up_to",)
