"""The default lift: gentle, clear of everything, and onto or off furniture."""

import functools
from dataclasses import replace

import numpy as np
import pytest
from lift.random_tasks import KINDS, random_job

from lift_planner import (
    PAPER_BODY,
    START_A,
    GaveUpError,
    ImpossibleError,
    Lifter,
    Pace,
    Scene,
    Start,
    Surface,
    Task,
    find_capacity,
    load_body,
    plan_lift,
    verify_plan,
)
from lift_planner.body.solids import solids
from lift_planner.planning.check import check_gaps
from lift_planner.planning.constraints.gaps import GapConstraints
from lift_planner.planning.constraints.statics import pose_of
from lift_planner.planning.optimal import plan_move
from lift_planner.planning.search import paths, ways
from lift_planner.solver.spline import Spline
from lift_planner.task.workspace import Box, Workspace
from worm_bringup.builtin import CONFIG

LOW, FREE = Start(load_at=(0.4, 0.197)), Start(load_height=0.197)
SHELVES = Scene(shelves=[Surface((0.4, 0.9), 1.1), Surface((0.4, 0.9), 1.65)])
cached_lift = functools.cache(plan_lift)


def discs(plan, angles):
    """Return centres (k, discs, 2) and radii of the paper's legs, trunk and head, then its arms."""
    joints = plan.lifter.points(angles) + np.array([plan.foot_x[0], 0.0])
    along = np.linspace(0.0, 1.0, 60)[:, None]
    rods = [joints[:, [k]] + along * (joints[:, [k + 1]] - joints[:, [k]]) for k in range(5)]
    head = joints[:, [3]] + (joints[:, [3]] - joints[:, [2]]) * 0.2 / 0.416
    radii = np.repeat([0.06, 0.08, 0.12, 0.1, 0.04, 0.04], [60, 60, 60, 1, 60, 60])
    return np.concatenate([*rods[:3], head, *rods[3:]], axis=1), radii, joints[:, -1]


def gap(points, centre, half):
    beyond = np.abs(points - centre) - half
    return np.linalg.norm(np.maximum(beyond, 0.0), axis=-1) + np.minimum(beyond.max(axis=-1), 0.0)


def assert_gentle_and_clear(plan):
    """Judge a plan of the paper's body by differences and by discs, between its waypoints too."""
    times = np.linspace(0.0, plan.trajectory.duration, 1500)
    state, lifter = plan.trajectory.at(times), plan.lifter
    centres, radii, load = discs(plan, state[0])
    half, loads = np.array(plan.task.box) / 2.0, lifter.dynamics(*state)
    assert (gap(centres[:, :181], load[:, None], half) > radii[:181]).all()
    assert (centres[:, 60:, 1] > radii[60:]).all()
    for _, centre, size in plan.task.scene.blocks():
        centre, size = np.array([centre.real, centre.imag]), np.array([size.real, size.imag])
        assert (gap(centres, centre, size) > radii).all()
        assert gap(load, centre, size + half).min() > -2e-4
    assert load[:, 1].min() > load[[0, -1], 1].min() - 2e-4
    swing = np.linalg.norm(np.diff(load, 2, axis=0), axis=1) / times[1] ** 2
    assert swing.max() < 0.5 * 9.81
    assert np.abs(loads.floor_shear / loads.floor_force).max() < 0.3
    assert lifter.clearance(loads.zmp).min() > 0.036
    assert plan.peak == pytest.approx(loads.ratios.max(), abs=1e-3)
    assert plan.lower_bound <= plan.peak and plan.static_peak < 1.11 * plan.peak
    assert plan.trajectory.duration <= 5.0


@pytest.mark.parametrize(
    ("payload", "start", "peak"), [(20, LOW, 0.37), (45, LOW, 0.61), (45, FREE, 0.54)]
)
def test_the_best_known_true_peaks(payload, start, peak):
    plan = cached_lift(payload, start)
    assert plan.peak < peak and plan.task.box == (0.3, 0.3)
    assert_gentle_and_clear(plan)
    assert plan.lifter.points(plan.angles[-1])[-1, 1] > 1.945
    assert plan.lifter.clearance(plan.loads().zmp[-1]) > 0.09


def test_no_grip_on_a_fine_grid_beats_the_bound():
    """At rest the true torque is the static one, so the best clear grip is a floor for any plan."""
    plan, lifter = cached_lift(45, LOW), Lifter(PAPER_BODY, 45)
    axes = np.linspace(lifter.lower[:3], lifter.upper[:3], 90).T
    legs = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)
    arm = 0.4 + 0.197j - np.exp(1j * np.cumsum(legs, axis=1)) @ lifter.lengths[:3]
    cosine = (np.abs(arm) ** 2 - 0.3**2 - 0.32**2) / (2 * 0.3 * 0.32)
    legs, arm, elbow = (
        each[np.abs(cosine) <= 1] for each in (legs, arm, np.arccos(cosine.clip(-1, 1)))
    )
    shoulder = np.angle(arm / (0.3 + 0.32 * np.exp(1j * elbow))) - legs.sum(axis=1)
    grips = np.column_stack([legs, shoulder, elbow])
    loads = lifter.statics(grips)
    grips = grips[(loads.ratios.max(axis=1) < 0.605) & (lifter.clearance(loads.zmp) > 0.0)]
    centres, radii, load = discs(plan, grips)
    clear = (gap(centres[:, :181], load[:, None], 0.15) > radii[:181]).all(axis=1)
    assert len(grips) > 100
    assert not (clear & (centres[:, 60:181, 1] > radii[60:181]).all(axis=1)).any()


def test_a_gap_that_is_planned_narrow_is_wide_once_the_servos_sag():
    plan = cached_lift(45, LOW)
    sagging = plan.angles - plan.loads().torques / PAPER_BODY.servo_stiffness
    centres, radii, load = discs(plan, sagging)
    assert plan.worst["gap_m"].value < 0.003
    assert (gap(centres[:, :181], load[:, None], 0.15) - radii[:181]).min() > 0.005


def test_jerk_has_no_jumps():
    motion = cached_lift(20, LOW).trajectory
    jerk = np.diff(motion.speeds, 2, axis=0) / motion.times[1] ** 2
    steps = np.diff(jerk, axis=0, prepend=0.0, append=0.0)
    assert np.abs(steps).max() < 0.1 * np.abs(jerk).max()


@pytest.mark.parametrize("seed", range(900, 905))
def test_unseen_tasks_keep_clear_and_end_where_asked(seed):
    payload, start, task = random_job(np.random.default_rng(seed), PAPER_BODY, KINDS[seed % 5], 25)
    plan = plan_lift(payload, start, task=task)
    assert_gentle_and_clear(plan)
    ends = plan.lifter.points(plan.angles[[0, -1]])[:, -1] @ [1, 1j] + plan.foot_x[0]
    assert ends[0] == pytest.approx(start.spot, abs=1e-3)
    if task.place_at:
        assert ends[1] == pytest.approx(complex(*task.place_at), abs=1e-3)
        empty = Lifter(PAPER_BODY, 0)
        assert empty.clearance(empty.statics(plan.angles[-1]).zmp) > 0.036  # once it lets go


def test_a_free_stance_reaches_a_shelf_that_a_fixed_one_cannot():
    scene = Scene(shelves=[Surface((2.4, 2.9), 1.1)])
    task = Task((2.5, 1.25), scene=scene)
    with pytest.raises(ImpossibleError, match="out of reach"):
        plan_lift(15, Start(load_at=(2.4, 0.15)), task=task)
    plan = plan_lift(15, Start(load_at=(2.4, 0.15), free_stance=True), task=task)
    assert 1.8 < plan.foot_x[0] < 2.2
    assert_gentle_and_clear(plan)


def under_a_table(width):
    """A box must come up between the table's edge and the body, which cannot stand further back."""
    scene = Scene(tables=[Surface((0.3, 0.9), 0.78, thickness=0.04)])
    return Start(load_at=(0.4, 0.15)), PAPER_BODY, Pace(), Task((0.4, 0.93), (width, 0.3), scene)


def test_a_narrow_way_is_found_and_a_closed_one_is_called_impossible():
    """Both ends can be held either way, so only the way between them decides."""
    assert_gentle_and_clear(plan_lift(10, *under_a_table(0.24)))
    with pytest.raises(ImpossibleError, match="no way from the start to the end") as caught:
        plan_lift(10, *under_a_table(0.38))
    assert caught.value.limited_by == "collision"


def test_a_second_search_that_finds_a_wall_does_not_refute_the_first_way(monkeypatch):
    honest, searches = ways.find_way, []

    def walled_the_second_time(*arguments):
        searches.append(arguments)
        if len(searches) > 1:
            raise ImpossibleError("no way", "collision")
        return honest(*arguments)

    monkeypatch.setattr(ways, "find_way", walled_the_second_time)
    monkeypatch.setattr(paths, "_sound", lambda route, path: False)
    assert_gentle_and_clear(plan_lift(20, LOW))
    assert len(searches) == 2


def test_strength_is_kept_for_a_tenth_more_load():
    """With 0.63 of their torque the joints just hold the best grip, but not with 49.5 kg."""
    weak = PAPER_BODY.with_link("shoulder", max_torque=252).with_link("waist", max_torque=346)
    with pytest.raises(ImpossibleError, match=r"if the load is 49\.5 kg and not 45"):
        plan_lift(45, LOW, weak)


@pytest.mark.parametrize("seed", [5200, 8028])
def test_what_servos_would_tip_or_slide_is_planned_with_more_care(seed):
    """The first sways past its toe as a heavy load comes on. The second wedges on its shelf.

    Slowing down would cure the second too, but not within 5 s.
    """
    pytest.importorskip("mujoco")
    payload, start, task = random_job(np.random.default_rng(seed), PAPER_BODY, KINDS[seed % 5], 45)
    plan = plan_lift(payload, start, task=task)
    assert [run.faults for run in verify_plan(plan)] == [[]] * 3
    assert plan.trajectory.duration <= 5.0


def test_a_fixed_start_gets_no_lift_that_soft_servos_would_tip():
    """Only a robot that stands there already must be given some way out."""
    soft, thin = replace(PAPER_BODY, stiffness=3000), Task(collisions=False)
    with pytest.raises(GaveUpError, match="the foot would tip"):
        plan_lift(20, Start(angles_deg=START_A), soft, task=thin)
    lifter = Lifter(soft, 20)
    way_out = plan_move(lifter, np.radians(START_A), lifter.end, Pace(), Workspace(soft), 0.0)
    assert way_out.angles[-1] == pytest.approx(lifter.end)


def test_the_fastest_lift_keeps_clear_too():
    plan = plan_lift(20, LOW, pace=Pace(fastest=True))
    centres, radii, load = discs(plan, plan.trajectory.at(np.linspace(0, 2, 2000))[0])
    assert (gap(centres[:, :181], load[:, None], 0.15) > radii[:181]).all()
    assert plan.trajectory.duration < 1.4 and plan.peak == plan.static_peak


def test_a_duration_is_kept_unless_a_limit_needs_longer():
    assert plan_lift(20, LOW, pace=Pace(min_duration=3)).trajectory.duration == pytest.approx(3.0)
    hurried = plan_lift(20, LOW, pace=Pace(min_duration=0.5))
    assert_gentle_and_clear(hurried)
    assert hurried.trajectory.duration < 3.0


@pytest.mark.parametrize(
    ("start", "task", "words"),
    [
        (Start(load_at=(0.1, 0.15)), Task(), "box and shank are .* too near"),
        (Start(load_at=(0.4, 0.1)), Task(box=(0.3, 0.3)), "box and floor overlap by 0.05 m"),
        (LOW, Task((0.5, 1.2), scene=SHELVES), "box and shelf at 1.1 m overlap by 0.05 m"),
        (Start(angles_deg=START_A), Task(), "box and thigh overlap"),
    ],
)
def test_a_box_that_cannot_fit_names_what_it_meets(start, task, words):
    with pytest.raises(ImpossibleError, match=words) as caught:
        plan_lift(10, start, task=task)
    assert caught.value.limited_by == "collision"


def test_the_check_sees_a_box_that_meets_something_only_between_waypoints():
    lifter, angles = Lifter(PAPER_BODY, 10), np.radians([[90, 0, 0, -130, 0], [90, 0, 0, -50, 0]])
    space = Workspace.around(
        PAPER_BODY, Box(0.1 + 0.1j), Scene(shelves=[Surface((0.6, 1), 1.35)]).blocks()
    )
    assert space.gaps(angles, 0.0).min() > 0.02
    with pytest.raises(GaveUpError, match=r"shelf at 1\.35 m come within -"):
        check_gaps(space, lifter, angles, np.arange(2.0), 0.0)


def test_the_solvers_gaps_and_slopes_match_the_checks():
    lifter, random = Lifter(PAPER_BODY, 0), np.random.default_rng(0)
    space = Workspace.around(PAPER_BODY, Box(0.15 + 0.1j), SHELVES.blocks())
    angles = random.uniform(lifter.lower, lifter.upper, (300, 5))
    constraints, poses = GapConstraints.of(space, lifter), pose_of(angles, 0.05)
    searched, (closed, slopes, _) = space.gaps(angles, 0.05 * 1.949), constraints.linearised(poses)
    apart = searched > 1e-4
    assert 1.949 * closed[apart] == pytest.approx(searched[apart], abs=1e-5)
    assert (closed[~apart] < 1e-4).all() and (~apart).sum() > 100
    for column, nudge in enumerate(1e-7 * np.eye(6)):
        difference = (constraints.gaps(poses - nudge) - constraints.gaps(poses + nudge)) / 2e-7
        assert slopes[..., column] == pytest.approx(difference, abs=1e-4)


@pytest.mark.parametrize("degree", [3, 4])
def test_a_spline_starts_and_ends_at_rest_with_the_right_derivatives(degree):
    spline, times = Spline(9, degree), np.linspace(0.0, 1.0, 20001)
    control = np.random.default_rng(degree).normal(size=(9, 2))
    values, speeds, accelerations = spline.sample(control, times)
    assert values[[0, -1]] == pytest.approx(control[[0, -1]])
    assert np.abs([speeds[[0, -1]], accelerations[[0, -1]]]).max() < 1e-9
    assert np.gradient(values, times, axis=0) == pytest.approx(speeds, abs=1e-3)
    assert np.gradient(speeds, times, axis=0) == pytest.approx(accelerations, abs=0.5)


def test_a_body_of_version_1_gets_its_thickness_from_its_size(tmp_path):
    links = [
        f"- {{joint: j{k}, mass: 1, length: {2 * link.length}, max_torque: 9, range_deg: [0, 99]}}"
        for k, link in enumerate(PAPER_BODY.links)
    ]
    (tmp_path / "old.yaml").write_text(
        "\n".join(["version: 1\nheel: -0.1\ntoe: 0.4\nlinks:", *links])
    )
    doubled = solids(load_body(tmp_path / "old.yaml"))
    for big, own in zip(doubled, solids(PAPER_BODY), strict=True):
        assert (big.radius, big.arm) == (pytest.approx(2 * own.radius), own.arm)
    desk = plan_lift(0.1, Start(load_at=(0.1, 0.02)), load_body(CONFIG / "lift" / "desk.yaml"))
    assert desk.task.box == (0.068, 0.04) and desk.worst["gap_m"].value > 0.0


def test_capacity_counts_the_box_and_can_be_lifted():
    """Near the capacity a path must pass close to the knee, and may not leap past it."""
    found = find_capacity(LOW)
    assert 59 < found.payload < 64
    assert_gentle_and_clear(plan_lift(0.95 * found.payload, LOW))
