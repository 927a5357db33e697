"""The paper's planner: its six simulations, and its rules on other bodies."""

import itertools

import numpy as np
import pytest
from lift.random_bodies import random_body, random_task
from scipy.ndimage import gaussian_filter1d

from lift_planner import (
    PAPER_BODY,
    START_A,
    START_B,
    GaveUpError,
    ImpossibleError,
    Lifter,
    Start,
    Trajectory,
    check_trajectory,
    plan_rdk,
    verify_plan,
)
from worm_common.errors import InputError

ERECT, HANGING = (90, 0, 0, 0, 0), (90, 0, 0, -180, 0)


@pytest.mark.parametrize(
    ("start", "payload", "datum", "steps", "foot", "peak", "output", "end"),
    [
        (START_A, 20, "wrist", 468, 0.0, 0.561, 0.892, ERECT),
        (START_A, 45, "wrist", 580, 0.035, 0.830, 0.995, ERECT),
        (START_B, 20, "wrist", 450, -0.018, 0.406, 0.992, ERECT),
        (START_A, 20, "shoulder", 157, 0.0, 0.561, 0.892, HANGING),
        (START_B, 20, "shoulder", 198, -0.018, 0.423, 0.992, HANGING),
        (START_A, 45, "shoulder", 155, 0.035, 0.830, 0.995, HANGING),
    ],
)
def test_the_six_simulations(start, payload, datum, steps, foot, peak, output, end):
    plan = plan_rdk(payload, Start(angles_deg=start), datum=datum)
    assert (len(plan.angles) - 1, plan.frailest_joint) == (steps, "waist")
    found = (plan.foot_x[-1], plan.peak, plan.peak_output)
    assert found == pytest.approx((foot, peak, output), abs=5e-4)
    assert np.degrees(plan.angles[-1]) == pytest.approx(end)


def test_the_load_keeps_its_place_while_the_robot_steps():
    plan = plan_rdk(45, Start(angles_deg=START_A))
    stepping = np.flatnonzero(np.diff(plan.foot_x)).max() + 2
    load = plan.lifter.points(plan.angles[:stepping])[:, -1]
    assert load[:, 0] + plan.foot_x[:stepping] == pytest.approx(load[0, 0])
    assert np.abs(np.diff(load[:, 1])).max() <= 1e-3


def test_the_waist_fails_between_60_and_61_kg():
    assert plan_rdk(60, Start(angles_deg=START_A)).peak < 1.0
    with pytest.raises(ImpossibleError, match=r"waist needs 551.1 N m at the start"):
        plan_rdk(61, Start(angles_deg=START_A))


def test_a_plan_without_timing_is_not_replayed():
    with pytest.raises(InputError, match="no timing"):
        verify_plan(plan_rdk(20, Start(angles_deg=START_A), datum="shoulder"))


def test_a_dead_end_is_not_called_impossible():
    with pytest.raises(GaveUpError, match=r"wrist at 1.246 m of 1.949 m"):
        plan_rdk(12, Start(angles_deg=(65, 95, -120, -110, 15)))


def test_the_papers_path_played_in_three_seconds_tips_the_robot():
    plan = plan_rdk(20, Start(angles_deg=START_A))
    smooth = gaussian_filter1d(np.pad(plan.angles, ((40, 40), (0, 0)), "edge"), 8.0, axis=0)
    times = np.linspace(0.0, 3.0, len(smooth))
    motion = Trajectory(times, smooth, np.gradient(smooth, times, axis=0))
    assert plan.lifter.clearance(plan.lifter.dynamics(*motion.at(times)).zmp).min() < 0.0
    with pytest.raises(GaveUpError):
        check_trajectory(plan.lifter, motion)


def test_each_step_is_the_gentlest_rising_option_on_other_bodies():
    checked = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        body = random_body(random, links=3 + seed % 2)
        payload, start = random_task(random, body)
        try:
            plan = plan_rdk(payload / 4, Start(angles_deg=np.degrees(start)), body)
        except (GaveUpError, ImpossibleError):
            continue
        lifter, here = Lifter(body, payload / 4), plan.angles[-30:-1]
        turns = np.radians(list(itertools.product((-1, 0, 1), repeat=lifter.count)))
        options = here[:, None] + turns
        loads, heights = lifter.statics(options), lifter.points(options)[..., 1]
        kept = (
            (heights[..., -1] > lifter.points(here)[:, None, -1, 1] + 1e-9)
            & (np.minimum(options - lifter.lower, lifter.upper - options).min(axis=-1) >= 0)
            & (lifter.clearance(loads.zmp) >= 0)
        )
        least = np.where(kept, loads.outputs.max(axis=-1), np.inf).min(axis=1)
        assert lifter.statics(plan.angles[-29:]).outputs.max(axis=1) == pytest.approx(least)
        checked += 1
    assert checked >= 3


def test_too_many_links_and_unknown_data_are_refused():
    body = random_body(np.random.default_rng(0), links=9)
    with pytest.raises(InputError, match="up to 8 links"):
        plan_rdk(1, Start(angles_deg=body.end_posture_deg), body)
    with pytest.raises(InputError, match="no joint `hip`"):
        plan_rdk(1, Start(angles_deg=START_A), PAPER_BODY, "hip")
