import dataclasses

import numpy as np
import pytest
from leg import walks

from jansen_leg import (
    TABLE_1,
    Gait,
    HumanLeg,
    Limits,
    fit_linkage,
    load_design,
    read_gait,
    save_design,
    transmission_angles,
)
from jansen_leg.design import Design
from jansen_leg.fitting.coordinate_descent import coordinate_descent
from jansen_leg.fitting.metrics import area_percent, rms
from jansen_leg.fitting.problem import Goal, Problem
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.linkage.statics import Change
from worm_common.errors import InfeasibleError, InputError

EXAMPLE = load_design(walks.EXAMPLE_DESIGN)


@pytest.fixture(scope="module")
def fitted():
    return fit_linkage(walks.gait(seed=1))


def assert_buildable(design):
    sizes, joints = design.linkage.dimensions, design.stride(720, design.steady)
    lengths = [np.hypot(sizes.pop("a"), sizes.pop("b")), *sizes.values()]
    assert min(lengths) >= 0.03 and max(lengths) <= 1.0
    assert transmission_angles(joints).min() >= 30.0
    assert max(np.ptp(joints.real), np.ptp(joints.imag)) <= 1.5
    assert joints.imag.min() >= design.target.imag.min() - 0.05
    assert design.leg is None or np.abs(joints[-1]).max() <= design.leg.reach


def test_a_walk_is_matched_in_shape_timing_and_joint_angles(fitted):
    figures = fitted.measurements()
    assert_buildable(fitted.design)
    assert figures["rms_mm"] < 2.0 and figures["profile_rms_mm"] < 3.0
    assert figures["hip_rms_deg"] < 2.0 and figures["knee_rms_deg"] < 4.0
    assert 0.19 < figures["min_crank_speed"] < 1.0 < figures["max_crank_speed"] < 3.05


def test_the_phase_gives_the_least_error_at_constant_speed(fitted):
    design, foot = fitted.design, fitted.design.path(1000)
    least = min(
        rms(np.roll(foot[::way], shift)[::10] - design.target)
        for way in (1, -1)
        for shift in range(1000)
    )
    assert 1e-3 * design.figures()["timed_rms_mm"] <= least + 1e-6


def test_the_saved_design_has_the_reported_errors(fitted, tmp_path):
    save_design(fitted.design, tmp_path / "design.json", fitted.measurements())
    loaded = load_design(tmp_path / "design.json")
    assert loaded.figures() == fitted.design.figures()
    with pytest.raises(dataclasses.FrozenInstanceError):
        loaded.linkage.c = 0.1
    edited = dataclasses.replace(
        loaded, linkage=dataclasses.replace(loaded.linkage, c=0.9 * loaded.linkage.c)
    )
    assert edited.figures()["shape_rms_mm"] > 3.0 * loaded.figures()["shape_rms_mm"]


def test_the_same_seed_gives_the_same_design(fitted):
    again = fit_linkage(walks.gait(seed=1)).design
    assert (again.linkage, again.profile) == (fitted.design.linkage, fitted.design.profile)


def test_a_linkages_own_timed_path_is_recovered():
    design = fit_linkage(Gait(EXAMPLE.path(60)), timed=True).design
    assert_buildable(design)
    assert design.profile is None
    assert design.figures()["timed_rms_mm"] < 0.5


def test_bounds_and_the_reach_margin_hold():
    bounds = (("c", 0.1, 0.12), ("h", 0.4, 0.4), ("b", 0.05, 0.06))
    limits = Limits(35.0, max_length=0.7, reach_margin=0.003, bounds=bounds)
    design = fit_linkage(walks.gait(), limits=limits).design
    linkage, figures = design.linkage, design.figures()
    assert 0.1 <= linkage.c <= 0.12 and linkage.h == 0.4 and 0.05 <= linkage.b <= 0.06
    assert max(linkage.dimensions.values()) <= 0.7
    assert figures["min_transmission_deg"] >= 35.0 and figures["reach_margin_mm"] >= 3.0
    assert figures["shape_rms_mm"] < 6.0


def test_a_refit_changes_only_the_free_lengths():
    gait, base = walks.gait(seed=2, leg=HumanLeg(0.40, 0.39)), EXAMPLE.linkage
    result = fit_linkage(gait, limits=Limits().keeping(base, "cqr"), base=base)
    assert_buildable(result.design)
    assert {name for name, change in result.changes_percent().items() if change} == set("cqr")
    assert result.measurements()["rms_mm"] < 5.0


def test_limits_that_cannot_be_met_are_named():
    base = load_design("default").linkage
    with pytest.raises(InfeasibleError, match="transmission angle falls"):
        fit_linkage(walks.gait(), limits=Limits().keeping(base, "r"), base=base)


def test_a_leg_far_too_short_for_the_path_is_refused():
    with pytest.raises(InputError, match=r"reach only 0\.600 m"):
        fit_linkage(Gait(walks.gait().path, HumanLeg(0.3, 0.3)))


def test_the_searchs_slopes_are_derivatives():
    goal = Goal(walks.gait().path, True, Limits(), walks.LEG)
    starts, problem = draw_starts(goal, 10, np.random.default_rng(0)), Problem(goal, 24, 1.0)
    starts.values[:, Change.CRANK_ANGLE] += 0.03  # or two samples tie for each extreme
    model = problem.linearise(starts)
    for variable, step in enumerate(1e-7 * np.eye(16)):
        moved = problem.linearise(starts._replace(values=starts.values + step))
        for value in (0, 2):
            slopes = (moved[value] - model[value]) / 1e-7
            np.testing.assert_allclose(model[value + 1][:, variable], slopes, rtol=1e-3, atol=1e-4)


def test_the_reports_descent_starts_at_jansens_lengths_and_shrinks_the_area():
    target = walks.gait().path
    sweeps = coordinate_descent(target, 0, lambda *_: None, restarts=10)
    first, last = (Design(*sweeps[at]) for at in (0, -1))
    scale = np.ptp(target.real) / np.ptp(TABLE_1["default"].turn()[-1].real)
    assert first.linkage.dimensions == pytest.approx(TABLE_1["default"].scaled(scale).dimensions)
    assert area_percent(last.path(), target) < 0.25 * area_percent(first.path(), target)


@pytest.mark.parametrize(
    ("name", "shape_mm", "timed_mm"),
    [
        ("winter_a1", 1.26, 11.9),
        ("winter_normal", 1.01, 13.7),
        ("bmc_walk1", 1.83, 13.4),
        ("bmc_gait", 2.03, 12.9),
        ("opensim_subject01", 1.74, 15.0),
    ],
)
def test_real_paths_reach_the_reference_errors(shared, name, shape_mm, timed_mm):
    gait = read_gait(shared / "data" / "gait" / "paths" / f"{name}.csv")
    shaped, timed = fit_linkage(gait), fit_linkage(gait, timed=True)
    for result, reference in ((shaped, shape_mm), (timed, timed_mm)):
        assert_buildable(result.design)
        assert result.measurements()["rms_mm"] <= reference
    assert shaped.measurements()["profile_rms_mm"] < 3.0
