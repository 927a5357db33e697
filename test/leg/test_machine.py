import dataclasses
import math

import numpy as np
import pytest
from leg import engine, walks
from leg.walks import EXAMPLE, MIRRORED

from jansen_leg import BuildOptions, Machine, Study, foot_loads
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.parts import MOVING, PARTS
from jansen_leg.machine.layers import Clearances
from jansen_leg.machine.loads.bending import bend
from jansen_leg.machine.loads.dynamics import HOLES, Dynamics
from jansen_leg.machine.loads.limb import ankle_force
from jansen_leg.machine.loads.strength import pin_moment, utilisations
from jansen_leg.machine.outline import Outline, distances
from jansen_leg.plane import dot
from worm_common.errors import InfeasibleError, InputError


@pytest.fixture(scope="module")
def study():
    return Study(EXAMPLE)


@pytest.mark.parametrize(
    ("design", "options"),
    [
        (EXAMPLE, BuildOptions()),
        (EXAMPLE, BuildOptions((40.0, 0.0), cadence=60.0, body_mass=110.0, material="aluminium")),
        (MIRRORED, BuildOptions(cadence=70.0, body_mass=40.0)),
    ],
)
def test_mujoco_needs_our_torque_and_finds_no_collision(design, options):
    mujoco, study = pytest.importorskip("mujoco"), Study(design, options)
    model, torque, foot, poses = engine.drive(mujoco, study)
    assert np.abs(torque - study.forces.torque).max() < 0.05 * np.abs(torque).max()
    assert np.abs(foot - study.motion.positions[-1]).max() < 5e-4, "the loops are closed"
    assert engine.least_gap(mujoco, model, poses[::4]) > 2e-3


def test_mujoco_does_find_the_collision_of_a_bad_order(study):
    mujoco = pytest.importorskip("mujoco")
    order = dict(zip((part.name for part in MOVING), (2, 0, 1, 3, 4, 5, 6), strict=True))
    layers = study.sizes._replace(layers=order)
    model, _, _, poses = engine.drive(mujoco, Study(EXAMPLE, sizes=layers))
    assert engine.least_gap(mujoco, model, poses[::4]) < 0.0


def test_every_part_but_the_foot_mount_clears_the_person(study):
    wide = Study(EXAMPLE, BuildOptions(hip_width=0.6))
    for each, skin in ((study, 0.11), (wide, 0.165)):
        faces = [each.sizes.depth(part) - each.sizes.thickness / 2 for part in PARTS]
        ends = [each.sizes.pin_ends(pin)[0] for pin in JOINTS[:-1]]
        assert min(faces + ends) - 1e-3 * each.figures()["sway_mm"] > skin + 0.02


def test_parts_too_wide_for_any_order_name_what_strikes():
    widths, spacers = {part.name: 0.9 for part in PARTS}, dict.fromkeys(JOINTS, 0.03)
    with pytest.raises(InfeasibleError, match=r"no order of layers.*pin \w strikes \w+"):
        Clearances([EXAMPLE]).best_order(widths, spacers, dict.fromkeys(JOINTS, 1.0))


def test_without_mass_the_dynamics_are_the_statics(study):
    options = BuildOptions((30.0, -100.0), cadence=0.0, body_mass=0.0)
    dynamics = Dynamics(EXAMPLE, options, 90)
    heavy = dynamics.forces(study.sizes).torque
    weight = Dynamics(EXAMPLE, dataclasses.replace(options, load=(0, 0)), 90).forces(study.sizes)
    static = foot_loads(EXAMPLE.linkage, dynamics.angles, 30 - 100j, EXAMPLE.placement)
    np.testing.assert_allclose(heavy - weight.torque, static.torque, atol=1e-8)


def test_a_leg_held_bent_under_the_hip_needs_the_force_of_its_weights():
    """The ankle's rise lifts the thigh's centre by 0.433 / 2, and the shank's by 1.433 / 2."""
    still = np.zeros(1, complex)
    force = ankle_force(walks.LEG, 70.0, still - 0.8j, still, still)
    assert force.imag == pytest.approx(70 * 9.81 * (0.1 * 0.433 + 0.0465 * 1.433) / 2)


def test_the_motor_gives_back_what_it_takes_and_a_shaft_carries_both_legs(study):
    figures = study.figures()
    assert figures["mean_driving_power_w"] == pytest.approx(figures["mean_braking_power_w"], 1e-3)
    assert figures["mean_crank_speed_rad_s"] == pytest.approx(math.tau * 100 / 120)
    assert figures["order_peak_torque_nm"] > figures["peak_torque_nm"] > figures["rms_torque_nm"]
    design = walks.one_shaft_design()
    machine = Machine([design])
    both, (stand,) = machine.studies[0], machine.stands
    one = design.crank.direction * both.forces.torque
    np.testing.assert_allclose(both.duty.torque, one + np.roll(one, 360))
    for part in MOVING:
        gap = distances(np.array(stand.cross_shaft), part.holes(both.motion.positions)).min()
        assert gap > machine.sizes.widths[part.name] / 2 + machine.sizes.shaft
    assert abs(stand.cross_shaft) > 0.25


def test_a_bar_has_the_moments_of_its_shape():
    area, centre, second = Outline(np.array([0j, 2.0]), 1e-3).moments()
    assert (area, centre, second) == pytest.approx((4e-3, 1.0, 4e-3 * 4 / 12), rel=3e-3)


def test_the_couples_on_the_parts_balance_each_pin(study):
    """And the foot's pin is a cantilever from its plate to the leg."""
    sizes, forces = study.sizes, study.forces
    bending = bend(study.motion.positions, forces, sizes)
    for pin in "ACDEFG":
        rows = [at for at, (_, hole) in enumerate(HOLES) if hole == pin]
        tilt = sum(sizes.depth(HOLES[at][0]) * forces.on_holes[at] for at in rows)
        np.testing.assert_allclose(bending.couples[rows].sum(axis=0), tilt, atol=1e-6)
    lever = sizes.depth(PARTS[-1])
    np.testing.assert_allclose(
        pin_moment("G", forces, bending, sizes), lever * abs(forces.foot), 0.05
    )


def test_a_thin_link_buckles_at_eulers_load(study):
    thin = study.sizes._replace(thickness=0.006, widths=dict.fromkeys(study.sizes.widths, 0.024))
    forces, at = study.dynamics.forces(thin), dict(zip(JOINTS, study.motion.positions, strict=True))
    along = (at["E"] - at["A"]) / EXAMPLE.linkage.k
    push = dot(forces.on_holes[HOLES.index((PARTS[3], "A"))], along).max()
    euler = math.pi**2 * 8e9 * (0.024 * 0.006**3 / 12) / EXAMPLE.linkage.k**2
    (use,) = (
        use for use in utilisations(study.dynamics, thin) if use[:2] == ("link_k", "buckling")
    )
    assert use.share == pytest.approx(2.0 * push / euler, rel=0.05) and use.share > 1.0


@pytest.mark.parametrize("material", ["plywood", "aluminium", "steel"])
def test_the_chosen_sizes_hold_between_the_instants_that_chose_them(material):
    figures = Machine([EXAMPLE], BuildOptions(material=material)).figures()
    assert 0.7 < max(figures["strength_used"].values()) < 1.02
    assert figures["sway_mm"] < 10.2


@pytest.mark.parametrize(
    "options", [{"load": (0, -5e4)}, {"thickness_mm": 6}, {"pin_mm": 4}, {"width_mm": 12}]
)
def test_a_load_that_nothing_bears_names_the_part(options):
    with pytest.raises(InfeasibleError, match=r"link_\w|plate_\w+|crank|frame|pin \w|shaft"):
        Machine([EXAMPLE], BuildOptions(**options))


def test_a_pin_wider_than_its_link_is_refused():
    with pytest.raises(InputError, match="30 mm pin does not fit"):
        Machine([EXAMPLE], BuildOptions(pin_mm=30.0, width_mm=20.0))
