import dataclasses

import numpy as np
import pytest
from leg import walks
from leg.walks import EXAMPLE
from scipy.optimize import least_squares

from jansen_leg import (
    TABLE_1,
    Gait,
    HumanLeg,
    Limits,
    Linkage,
    Machine,
    fit_linkage,
    fit_people,
    foot_drift,
    load_design,
    read_gait,
    save_design,
    transmission_angles,
)
from jansen_leg.design import Design
from jansen_leg.export.pieces import pieces
from jansen_leg.fitting import coordinate_descent
from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.costs.crank import first_profiles
from jansen_leg.fitting.costs.problem import Detail, Problem
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.least_squares import Linearised, minimise
from jansen_leg.fitting.metrics import area_percent, rms
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import cross
from worm_common.errors import InfeasibleError, InputError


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


def assert_safe_for_the_knee(design, tolerance=1e-4, builds=60):
    """Build it with every dimension at a limit of its tolerance: at random, and at worst."""
    leg, sizes = design.leg, np.array(list(design.linkage.dimensions.values()))
    angles = design.crank.angle(np.arange(500) / 500)

    def reach(errors):
        return np.abs(Linkage(*sizes + errors).positions(angles, design.placement)[-1])

    def peak(distances):
        knee = np.arccos((distances**2 - leg.thigh**2 - leg.shank**2) / (2 * leg.thigh * leg.shank))
        return np.abs(np.diff(knee, 2, append=knee[:2])).max() * len(knee) ** 2

    outward = np.sign([reach(1e-7 * one) - reach(0.0) for one in np.eye(13)]).T[::10]
    signs = np.vstack([outward, -outward, np.random.default_rng(0).choice([-1, 1], (builds, 13))])
    built = [reach(tolerance * errors) for errors in signs]
    assert np.max(built) < leg.reach
    assert max(map(peak, built)) < 1.5 * peak(np.minimum(np.abs(design.target), leg.reach - 1e-12))


def test_no_build_within_the_tolerance_harms_the_knee(fitted):
    assert_safe_for_the_knee(fitted.design)
    coarse = fit_linkage(walks.gait(seed=3), limits=Limits(tolerance_mm=0.5)).design
    assert_safe_for_the_knee(coarse, 5e-4)


def test_a_walk_is_matched_in_shape_timing_and_joint_angles(fitted):
    figures = fitted.measurements()
    assert_buildable(fitted.design)
    assert figures["rms_mm"] < 2.0 and figures["profile_rms_mm"] < 3.0
    assert figures["hip_rms_deg"] < 2.0 and figures["knee_rms_deg"] < 4.0
    assert 0.19 < figures["min_crank_speed"] < 1.0 < figures["max_crank_speed"] < 3.05


def test_at_constant_speed_the_loop_runs_forward_in_its_best_phase(fitted):
    design, foot = fitted.design, fitted.design.path(1000)
    areas = [cross(path, np.roll(path, -1)).sum() for path in (foot, design.target)]
    assert areas[0] * areas[1] > 0.0 and design.placement.direction == design.profile.direction
    least = min(rms(np.roll(foot, shift)[::10] - design.target) for shift in range(1000))
    assert 1e-3 * design.figures()["timed_rms_mm"] <= least + 1e-6


def test_on_one_shaft_the_second_leg_keeps_time(fitted):
    design = walks.one_shaft_design()
    times = np.arange(100) / 100
    left = design.linkage.positions(design.crank.angle(times) + np.pi, design.placement)[-1]
    assert rms(left - np.roll(design.target, -50)) < 8e-3
    assert_safe_for_the_knee(design)
    with pytest.raises(InputError, match="out of time"):
        dataclasses.replace(fitted.design, drive="one-shaft")


def test_one_machine_serves_people_of_different_sizes():
    """The first one's knee is jerked most by a build that falls short, not by one that reaches."""
    gaits = [walks.gait(seed, HumanLeg(*[0.38 + 0.08 * seed / 9] * 2)) for seed in range(0, 10, 2)]
    designs = [fit.design for fit in fit_people(gaits)]
    sizes = [design.linkage.dimensions for design in designs]
    differing = {name for name in sizes[0] if len({own[name] for own in sizes}) > 1}
    assert len(differing) == 3 and differing < set("cdkmn")
    for design in designs:
        assert design.figures()["shape_rms_mm"] < 3.0
        assert_buildable(design)
        assert_safe_for_the_knee(design)
    names = [piece.name for piece in pieces(Machine(designs))]
    assert len(names) == 10 + 4 * 3 and {"frame", "plate_bcd", "plate_efg"} < set(names)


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
    """To round-off: numpy 1.26 does not always repeat the last digits of a result."""
    again = fit_linkage(walks.gait(seed=1)).design
    for part in "linkage", "profile":
        first, second = (
            np.hstack(dataclasses.astuple(getattr(one, part))) for one in (fitted.design, again)
        )
        assert second == pytest.approx(first, rel=1e-7, abs=1e-9)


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


def test_a_toys_stride_is_fitted_too():
    fit = fit_linkage(Gait(0.08 * walks.gait().path), limits=Limits(min_length=0.005))
    assert fit.measurements()["rms_mm"] < 0.2


def test_limits_that_cannot_be_met_are_named():
    base = load_design("default").linkage
    with pytest.raises(InfeasibleError, match="transmission angle falls"):
        fit_linkage(walks.gait(), limits=Limits().keeping(base, "r"), base=base)


def test_a_leg_far_too_short_for_the_path_is_refused():
    with pytest.raises(InputError, match=r"reach only 0\.600 m"):
        fit_linkage(Gait(walks.gait().path, HumanLeg(0.3, 0.3)))


def test_the_searchs_slopes_are_derivatives():
    goal = Goal(EXAMPLE.target, False, Limits(tolerance_mm=0.0), EXAMPLE.leg, "one-shaft")
    starts = first_profiles(goal, Candidates.of(EXAMPLE.linkage, EXAMPLE.placement))
    starts.values[:, Change.CRANK_ANGLE :] += 0.003  # or two samples tie for each extreme
    starts.values[:, Change.Y] += 0.03
    problem = Problem(goal, 24, 1.0, Detail.KNEE)
    model = problem.linearise(starts)
    for variable, step in enumerate(1e-7 * np.eye(starts.values.shape[1])):
        moved = problem.linearise(starts._replace(values=starts.values + step))
        for value in (0, 2):
            slopes = (moved[value] - model[value]) / 1e-7
            np.testing.assert_allclose(model[value + 1][:, variable], slopes, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("count", [1, 4])
def test_linear_problems_with_shared_variables_and_stiff_limits_reach_their_optimum(count):
    """A step that clings to a limit which it should let go stalls, the sooner the more people."""
    random, shared = np.random.default_rng(count), np.array([[True, False, True, False, False]])
    slopes, limits = (
        random.normal(size=(count, 1, 5, 8)),
        30 * random.normal(size=(count, 1, 5, 40)),
    )
    errors, room = random.normal(size=(count, 1, 8)), 5 * random.random((count, 1, 40))

    def linearise(values):
        return [
            Linearised(e + x @ s[0], s.copy(), x @ g[0] - r, g.copy())
            for x, e, s, r, g in zip(values, errors, slopes, room, limits, strict=True)
        ]

    def residuals(unknowns):
        values = unknowns.reshape(count, 1, 5)
        models = linearise(np.where(shared, values[0], values))
        return np.hstack([np.append(m.errors, m.excesses.clip(0.0)) for m in models])

    values, (cost,) = minimise(linearise, np.zeros((count, 1, 5)), shared, 4)
    assert not np.ptp(values[:, shared], axis=0).any()
    assert cost <= 1.0001 * 2 * least_squares(residuals, values.ravel()).cost


def test_the_reports_descent_starts_at_jansens_lengths_and_shrinks_the_area(monkeypatch):
    monkeypatch.setattr(coordinate_descent, "RESTARTS", 3)
    target = walks.gait().path
    sweeps = coordinate_descent.coordinate_descent(target, 0, lambda *_: None)
    first, last = (Design(*sweeps[at]) for at in (0, -1))
    scale = np.ptp(target.real) / np.ptp(TABLE_1["default"].turn()[-1].real)
    assert first.linkage.dimensions == pytest.approx(TABLE_1["default"].scaled(scale).dimensions)
    assert area_percent(last.path(), target) < 0.25 * area_percent(first.path(), target)


@pytest.mark.parametrize(
    "name",
    ["WinterTableA1.txt", "walk1.trc", "Gait.c3d", "Winter_normal.csv", "subject01_walk1_ik.mot"],
)
def test_real_recordings_get_close_safe_and_insensitive_fits(shared, name):
    if name.endswith(".c3d"):
        pytest.importorskip("c3d")
    gait = read_gait(shared / "data" / "gait" / name)
    design = fit_linkage(gait).design
    assert_buildable(design)
    assert_safe_for_the_knee(design)
    figures = design.figures()
    assert figures["shape_rms_mm"] < 2.5 and figures["profile_rms_mm"] < 4.5
    assert design.placement.direction == design.profile.direction
    drift = foot_drift(design.linkage, np.arange(63) / 10, 1e-4, design.placement)
    assert drift.worst.max() < 3.2e-3
    timed = fit_linkage(gait, timed=True).measurements()["rms_mm"]
    assert timed < 16.0, "a descent that starts beyond the leg's reach sticks at a straight knee"
