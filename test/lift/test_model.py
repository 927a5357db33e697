"""The body model against closed forms and against MuJoCo."""

from dataclasses import replace

import numpy as np
import pytest
from lift.random_bodies import random_body

from lift_planner import PAPER_BODY, Lifter, Trajectory
from lift_planner.body.description import robot_description
from lift_planner.body.model import GRAVITY
from lift_planner.planning.constraints.dynamics import MotionConstraints, lasting
from lift_planner.task.task import Limits


def off_axis(body, random):
    """Return the body with its centres of mass off their links' lines, on a foot with a height."""
    for link in body.links:
        body = body.with_link(link.joint, com=(link.com, link.length * random.uniform(-0.3, 0.3)))
    foot = {"ankle_height": body.foot / 2, "foot_mass": body.mass / 9, "foot_com": body.toe / 3}
    return replace(body, **foot)


def test_erect_holds_the_load_at_full_height_with_no_torque():
    lifter = Lifter(PAPER_BODY, 20)
    assert lifter.points(lifter.end)[-1] == pytest.approx([0.0, 1.949])
    assert lifter.statics(lifter.end).torques == pytest.approx(0.0, abs=1e-9)


def test_level_arms_match_levers_worked_by_hand():
    loads = Lifter(PAPER_BODY, 20).statics(np.radians([90, 0, 0, -90, 0]))
    elbow = GRAVITY * (8.5 * 0.16 + 20 * 0.32)
    shoulder = GRAVITY * (8.5 * 0.162 + 8.5 * 0.46 + 20 * 0.62)
    weight = GRAVITY * 97
    assert loads.torques == pytest.approx([shoulder] * 4 + [elbow])
    assert loads.zmp == pytest.approx(shoulder / weight)
    assert loads.heel_force == pytest.approx((0.2 * weight - shoulder) / 0.26)
    assert loads.toe_force == pytest.approx((0.06 * weight + shoulder) / 0.26)
    assert loads.outputs[0] == pytest.approx(loads.zmp / 0.2)
    assert loads.ratios[3] == pytest.approx(shoulder / 400)


@pytest.mark.parametrize("seed", range(6))
def test_dynamics_match_mujoco_on_our_urdf(seed):
    mujoco = pytest.importorskip("mujoco")
    random = np.random.default_rng(seed)
    body = off_axis(random_body(random), random) if seed else PAPER_BODY
    lifter = Lifter(body, random.uniform(0.1, 1.0) * body.links[0].mass)
    point_mass = f'<inertial><mass value="{lifter.payload}"/><inertia ixx="1e-12" iyy="1e-12" '
    point_mass += 'izz="1e-12" ixy="0" ixz="0" iyz="0"/></inertial>'
    laden = robot_description(body).replace('"hand" />', f'"hand">{point_mass}</link>', 1)
    model = mujoco.MjModel.from_xml_string(laden)
    model.opt.disableflags = mujoco.mjtDisableBit.mjDSBL_CONTACT
    data = mujoco.MjData(model)
    angles = random.uniform(lifter.lower, lifter.upper)
    speeds, accelerations = random.normal(0, 3, (2, lifter.count))
    data.qpos, data.qvel, data.qacc = angles, speeds, accelerations
    mujoco.mj_inverse(model, data)
    mujoco.mj_rnePostConstraint(model, data)

    loads = lifter.dynamics(angles, speeds, accelerations)
    assert loads.torques == pytest.approx(data.qfrc_inverse, rel=1e-5, abs=1e-6)
    shear, _, push = data.body("link_1").cfrc_int[3:]
    force = push + GRAVITY * body.foot_mass
    moment = data.qfrc_inverse[0] - body.ankle_height * shear + (force - push) * body.foot_com
    found = (loads.floor_shear, loads.floor_force, loads.zmp)
    assert found == pytest.approx((shear, force, moment / force), rel=1e-4)
    assert lifter.points(angles)[:-1] == pytest.approx(data.xanchor[:, [0, 2]], abs=1e-7)


@pytest.mark.parametrize("seed", range(4))
def test_the_solvers_dynamics_and_slopes_match_the_models(seed):
    random = np.random.default_rng(seed)
    lifter = Lifter(off_axis(random_body(random), random), 1.0)
    count, constraints = lifter.count, MotionConstraints(lifter, Limits(0.0, 1.0, 0.3, 5.0))
    inputs = random.normal(size=3 * count + 2)
    angles, speeds, accelerations = np.diff(inputs[:-2].reshape(3, count), prepend=0.0)
    pace = np.exp(-inputs[-1])
    loads = lifter.dynamics(angles, speeds * pace, accelerations * pace**2)
    values, foot = constraints.forces(inputs).values, lifter.weight * lifter.body.foot
    assert values[:count] + 1 == pytest.approx(loads.torques / lifter.max_torques)
    assert values[2 * count] * foot == pytest.approx(
        (loads.zmp - lifter.body.toe) * loads.floor_force
    )
    assert values[2 * count + 3] * lifter.weight == pytest.approx(
        loads.floor_shear - 0.3 * loads.floor_force
    )
    swing = lifter.load_acceleration(angles, speeds * pace, accelerations * pace**2) / 5.0
    assert swing <= values[-8:].max() + 1 <= 1.09 * swing

    nudges = 1e-6 * np.eye(len(inputs))
    for evaluate in (
        constraints.forces,
        lasting(2.0, constraints.forces, constraints.torque_constraints),
    ):
        differences = (evaluate(inputs + nudges).values - evaluate(inputs - nudges).values) / 2e-6
        assert evaluate(inputs).slopes == pytest.approx(differences.T, abs=1e-5)


def test_a_trajectory_is_exact_on_a_cubic():
    times, between = np.array([0.0, 0.3, 1.0]), np.linspace(0, 1, 11)
    motion = Trajectory(times, times[:, None] ** 3, 3 * times[:, None] ** 2)
    found = np.array(motion.at(between))[..., 0]
    assert found == pytest.approx(np.array([between**3, 3 * between**2, 6 * between]))
