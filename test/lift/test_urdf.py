"""Importing a URDF and replaying on it. MuJoCo reads the same file, and is the judge."""

import json
import sys

import numpy as np
import pytest
from in_process import worm
from lift.made_up_robot import humanoid
from lift.random_tasks import KINDS, REAL_ROBOTS, ROBOT_DATA, random_job
from PIL import Image

from lift_planner import (
    PAPER_BODY,
    GaveUpError,
    JointMap,
    Lifter,
    Scene,
    Start,
    Surface,
    Task,
    import_urdf,
    load_body,
    plan_lift,
    verify_plan,
)
from lift_planner.body.body import body_text
from lift_planner.body.description import FOOT, drives, robot_description
from lift_planner.body.solids import placed, solids
from lift_planner.body.urdf.fidelity import standing
from lift_planner.body.urdf.hulls import hulls
from lift_planner.body.urdf.tree import Tree, moved
from lift_planner.replay import verify
from lift_planner.replay.verify import Lift, replay_all
from lift_planner.replay.world import World
from worm_common.errors import InputError


def saved(folder, text):
    (folder / "robot.urdf").write_text(text)
    return folder / "robot.urdf"


@pytest.fixture(scope="module")
def leaning(tmp_path_factory):
    return import_urdf(saved(tmp_path_factory.mktemp("robot"), humanoid(lean=0.3)))


def assert_matches_mujoco(body, tolerance):
    """The whole robot's centre of mass, hands and kinetic energy are the planar body's."""
    mujoco = pytest.importorskip("mujoco")
    lifter, random, joints = Lifter(body, 0.0), np.random.default_rng(0), JointMap(body)
    world = World(body, Task(), 0.0, 0.0, lifter.end)
    world.model.dof_armature[:] = 0.0
    for angles in random.uniform(lifter.lower, lifter.upper, (10, lifter.count)):
        spins, masses = random.normal(size=lifter.count), world.model.body_mass
        world.stand(joints.positions(angles + 1e-5 * spins))
        later, turned = world.data.xipos.copy(), world.data.ximat.reshape(-1, 3, 3).copy()
        world.stand(joints.positions(angles))
        mujoco.mj_forward(world.model, world.data)
        own = world.model.body_rootid == 1
        centre = masses[own] @ world.data.xipos[own] / masses[own].sum()
        assert centre[0] == pytest.approx(lifter.statics(angles).zmp, abs=tolerance)
        for hand in range(len(body.robot.hands)):
            grip = world.data.site(f"grip {hand}").xpos[::2]
            assert grip == pytest.approx(lifter.points(angles)[-1], abs=5 * tolerance)
        step = world.data.ximat.reshape(-1, 3, 3).swapaxes(1, 2) @ turned
        energy = masses[:, None] * (later - world.data.xipos) ** 2
        energy += world.model.body_inertia * step[:, [2, 0, 1], [1, 2, 0]] ** 2
        inertial = (
            lifter.dynamics(angles, 0 * spins, spins).torques - lifter.statics(angles).torques
        )
        assert energy[own].sum() / 1e-10 == pytest.approx(inertial @ spins, rel=20 * tolerance)


@pytest.mark.parametrize("quirks", [{}, {"lean": 0.3}, {"facing": -1}], ids=str)
def test_the_body_has_the_robots_masses_limits_and_foot(tmp_path, quirks):
    body = import_urdf(saved(tmp_path, humanoid(**quirks)))
    assert body.joints == ["ankle", "knee", "hip", "shoulder", "elbow"]
    assert (body.heel, body.toe, body.ankle_height) == pytest.approx((-0.08, 0.16, 0.07))
    assert (body.mass, body.foot_mass, body.foot_com) == pytest.approx((40.0, 1.6, 0.04))
    knee = body.links[1]
    assert (knee.max_torque, *knee.range_deg) == pytest.approx((300, 0, 137.5), abs=0.01)
    assert knee.com == pytest.approx((0.17, -0.015))
    assert [(drive.joint, drive.sign) for drive in knee.drives] == [("l_knee", 1), ("r_knee", -1)]
    assert_matches_mujoco(body, 1e-3)


def test_a_leaning_shoulder_turns_three_joints_and_keeps_the_hands_apart(leaning):
    tree, joints, lifter = Tree(leaning.robot.urdf), JointMap(leaning), Lifter(leaning, 0)
    assert [drive.joint for drive in leaning.links[3].drives][:3] == ["l_pitch", "l_roll", "l_yaw"]
    for angles in np.linspace(lifter.lower, lifter.upper, 9):
        hand = standing(tree, leaning, joints, angles)["l_fore"]
        assert hand[1, 3] == pytest.approx(0.2, abs=1e-3)
        assert joints.angles(joints.positions(angles)) == pytest.approx(angles, abs=1e-4)


def test_the_capsules_hold_every_shape(leaning):
    tree, angles = Tree(leaning.robot.urdf), np.radians([70, 90, -80, -100, 40])
    frames, parts = standing(tree, leaning, JointMap(leaning), angles), solids(leaning)
    points = np.vstack([moved(frames[h.link], h.points) for h in hulls(tree, [])]) @ [1, 0, 1j]
    axes = np.linspace(*placed(leaning, parts, angles).T, 200)
    outside = np.abs(points[:, None, None] - axes) - [part.radius for part in parts]
    assert outside.min(axis=(1, 2)).max() < 1e-3


def test_the_published_urdf_stands_on_its_foot_with_the_same_joints(leaning, tmp_path):
    shown, joints = Tree(saved(tmp_path, robot_description(leaning))), JointMap(leaning)
    angles = np.radians([70, 90, -80, -100, 40])
    frames = shown.frames(dict(zip(joints.names, joints.positions(angles), strict=True)))
    assert shown.root == FOOT
    for link, pose in standing(Tree(leaning.robot.urdf), leaning, joints, angles).items():
        assert frames[link] == pytest.approx(pose, abs=1e-6)
    assert {joint.name for joint in drives(leaning).joints} == {
        j for j in shown.joints if shown.joints[j].moves
    }


def test_named_joints_move_and_the_others_are_held(tmp_path):
    path = saved(tmp_path, humanoid())
    body = import_urdf(path, [["l_ankle", "r_ankle"], ["r_hip_pitch"], ["l_pitch"]])
    assert [len(link.drives) for link in body.links] == [2, 2, 2]
    assert {"l_knee", "r_elbow", "neck"} < {held.joint for held in body.robot.held}
    assert_matches_mujoco(body, 1e-3)


def test_a_held_joint_bears_what_mujoco_finds_and_is_never_overloaded(tmp_path, monkeypatch):
    pytest.importorskip("mujoco")
    monkeypatch.setattr(verify, "PAYLOAD_SHARES", (1.1,))
    moving, start = [["l_ankle"], ["l_knee"], ["l_hip_pitch"], ["l_pitch"]], Start(load_height=0.6)
    plan = plan_lift(5, start, import_urdf(saved(tmp_path, humanoid()), moving))
    held, [run] = plan.worst["held_torque_share"], verify_plan(plan)
    assert held.part.endswith("_elbow")
    assert held.value == pytest.approx(run.peaks[run.joints.index(held.part)], abs=0.02)
    weak = humanoid().replace('effort="30"', 'effort="7"')
    with pytest.raises(GaveUpError, match=r"_elbow needs 1\d\d% of its torque to hold still"):
        plan_lift(5, start, import_urdf(saved(tmp_path, weak), moving))


def test_a_single_chain_comes_back_from_its_own_urdf(tmp_path):
    path = saved(tmp_path, robot_description(PAPER_BODY))
    body = import_urdf(path, [[joint] for joint in PAPER_BODY.joints], grip="hand")
    for found, link in zip(body.links, PAPER_BODY.links, strict=True):
        assert (found.mass, found.length, found.centre) == pytest.approx(
            (link.mass, link.length, link.centre)
        )


@pytest.mark.parametrize(
    ("text", "joints", "words"),
    [
        (humanoid(arms=False), "", "one pair of mirrored limbs"),
        (
            humanoid(hip_axis=(0, 0.9, 0.4)),
            "l_ankle,l_hip_pitch",
            "axis is 24 degrees from straight",
        ),
        (humanoid(right_shank=0.33), "", "cannot be reduced to a plane"),
        (humanoid(), "l_ankle,nose", "no turning joint `nose`"),
        (humanoid().replace('effort="150"', 'effort="0"'), "", "l_knee` needs a <limit effort>"),
        (
            humanoid().replace('<sphere radius="0.08" />', '<mesh filename="package://a/b.stl"/>'),
            "",
            "--package-path",
        ),
        (humanoid().replace('xyz="0 0 0.47"', 'xyz="0 0 ${h}"'), "", "expected 3 numbers"),
        (
            humanoid().replace('<parent link="torso" />', '<parent link="head" />', 1),
            "",
            "one tree",
        ),
        (humanoid()[:-20], "", "not well-formed"),
    ],
    ids=lambda value: value[-24:] if len(value) < 60 else "",
)
def test_what_cannot_be_reduced_exits_2_and_says_why(tmp_path, text, joints, words):
    run = worm("lift", "import", saved(tmp_path, text), "--joints", joints)
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert words in run.stderr


def test_a_collada_mesh_names_the_package_that_reads_it(tmp_path, monkeypatch):
    pytest.importorskip("trimesh")
    monkeypatch.setitem(sys.modules, "collada", None)
    (tmp_path / "head.dae").touch()
    text = humanoid().replace('<sphere radius="0.08" />', '<mesh filename="head.dae"/>')
    with pytest.raises(InputError, match="pip install pycollada"):
        import_urdf(saved(tmp_path, text))


def test_from_a_urdf_to_a_verified_plan_in_its_own_joints(tmp_path):
    pytest.importorskip("mujoco")
    path, file = saved(tmp_path, humanoid(lean=0.3)), tmp_path / "body.yaml"
    file.write_text("mine")
    assert worm("lift", "import", path, "--out", file).returncode == 2
    assert file.read_text() == "mine" and not file.unlink()
    assert worm("lift", "import", path, "--out", file).returncode == 0
    assert body_text(load_body(file)) == file.read_text()
    task = ["--body", file, "--payload", 5, "--load-height", 0.3, "--out", tmp_path, "--json"]
    message = json.loads(worm("lift", "plan", *task).stdout)["joint_trajectory"]
    tree, names = Tree(path), message["joint_names"]
    assert set(names) == set(tree.joints)
    positions = np.array([point["positions"] for point in message["points"]])
    lower, upper = np.array([tree.joints[name][6:8] for name in names]).T
    assert (lower - 1e-3 <= positions).all() and (positions <= upper + 1e-3).all()

    run = worm("lift", "verify", tmp_path, "--out", tmp_path, "--json")
    report = json.loads(run.stdout)
    assert (run.returncode, report["status"]) == (0, "passed")
    assert [each["payload_kg"] for each in report["runs"]] == pytest.approx([4.5, 5, 5.5])
    assert Image.open(tmp_path / "verify.png").width > 1000
    (tmp_path / "verify.png").write_text("mine")
    assert worm("lift", "verify", tmp_path, "--out", tmp_path).returncode == 2
    run = worm("lift", "verify", tmp_path / "lift.json", "--box", "0.7,0.3")
    assert run.returncode == 1 and "box and" in run.stdout


def test_the_replay_agrees_on_the_peak_and_catches_each_kind_of_fault(monkeypatch):
    pytest.importorskip("mujoco")
    low = Start(load_at=(0.4, 0.197))
    plan = plan_lift(30, low)
    light, planned, heavy = verify_plan(plan)
    assert not (light.faults or planned.faults or heavy.faults)
    assert light.shares.max() < planned.shares.max() < heavy.shares.max()
    assert planned.shares.max() == pytest.approx(plan.peak, abs=0.03)

    monkeypatch.setattr(verify, "PAYLOAD_SHARES", (1.0,))
    lift = Lift(PAPER_BODY, plan.task, 30, 0.0, plan.trajectory)
    ceiling = Task(box=(0.3, 0.3), scene=Scene(shelves=[Surface((-1, 1), 2.12)]))
    times, _, speeds = plan.trajectory
    thrown = plan.trajectory._replace(times=times / 8, speeds=speeds * 8)
    for change, words in [
        ({"payload": 90}, "falls"),
        ({"task": ceiling}, "box and shelf at 2.12 m meet"),
        ({"body": PAPER_BODY.with_link("waist", max_torque=150)}, "waist needs"),
        ({"motion": thrown}, "falls|slips|tips"),
    ]:
        faults = " ".join(replay_all(lift._replace(**change))[1][0].faults)
        assert any(word in faults for word in words.split("|")), (words, faults)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[1, 2", "not JSON"),
        ('{"status": "infeasible"}', "holds no plan"),
        ('{"status": "lifted", "time_s": null}', "no timing"),
        ('{"status": "lifted", "time_s": [0, 1], "joints": ["a"]}', "--body"),
    ],
)
def test_verify_refuses_what_is_no_timed_plan(tmp_path, text, words):
    (tmp_path / "lift.json").write_text(text)
    run = worm("lift", "verify", tmp_path)
    assert (run.returncode, run.stdout) == (2, "") and words in run.stderr


@pytest.mark.skipif(ROBOT_DATA is None, reason="needs example-robot-data")
@pytest.mark.parametrize(
    ("name", "seed"), [("g1", 8013), ("talos", 9003), ("talos", 10004), ("romeo", 5102)]
)
def test_a_real_robot_matches_mujoco_and_lifts(monkeypatch, name, seed):
    """The G1 squats so deep that haste walks its soles. Talos's box can stick on its shelf and
    overload a shoulder, and so can its rocking soles. Romeo's way is only just wide enough.
    """
    pytest.importorskip("trimesh")
    path, heaviest, lowest = REAL_ROBOTS[name]
    body = import_urdf(ROBOT_DATA / path)
    assert_matches_mujoco(body, 2e-3)
    job = random_job(np.random.default_rng(seed), body, KINDS[seed % 5], heaviest, lowest)
    monkeypatch.setattr(verify, "PAYLOAD_SHARES", (1.1,))
    [run] = verify_plan(plan_lift(job[0], job[1], body, task=job[2]))
    assert not run.faults and run.slips.max() < 0.8 * run.max_slip and run.peaks.max() < 0.98
