import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jansen_leg import (
    TABLE_1,
    Design,
    HumanLeg,
    Linkage,
    Placement,
    foot_drift,
    foot_loads,
    joint_motion,
    transmission_angles,
)
from jansen_leg.fitting.metrics import area_percent, shape_rms
from jansen_leg.linkage.dimensions import BARS
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.plane import cross, dot, even_turn
from worm_common.errors import InfeasibleError, InputError

JANSEN = TABLE_1["default"]
ANGLES = np.linspace(0.0, 2 * np.pi, 90, endpoint=False)
placements = st.builds(
    Placement, st.floats(-1, 1), st.floats(-1, 1), st.floats(-180, 180), st.booleans()
)


@pytest.mark.parametrize(
    ("name", "feet", "least_angle"),
    [
        (
            "default",
            [-43.1601 - 91.7569j, -7.6891 - 90.3894j, -33.7297 - 73.5171j, -70.6706 - 89.6428j],
            8.65,
        ),
        (
            "report",
            [-32.8231 - 78.0375j, -14.7128 - 72.5054j, -46.4753 - 49.4216j, -61.4836 - 72.7488j],
            10.57,
        ),
    ],
)
def test_the_reports_two_linkages_trace_known_paths_and_nearly_lock(name, feet, least_angle):
    assert TABLE_1[name].turn(4)[-1] == pytest.approx(feet, abs=1e-4)
    assert transmission_angles(TABLE_1[name].turn()).min() == pytest.approx(least_angle, abs=0.005)


@given(st.sampled_from(list(TABLE_1.values())), placements)
def test_every_length_holds_and_no_joint_flips(linkage, place):
    joints = linkage.turn(720, place)
    for name, (start, end) in BARS.items():
        spans = np.abs(joints[JOINTS.index(end)] - joints[JOINTS.index(start)])
        np.testing.assert_allclose(spans, getattr(linkage, name), rtol=1e-10)
    assert np.abs(joints - np.roll(joints, 1, axis=1)).max() < 1.5
    local = -linkage.turn().conj() if place.mirror else linkage.turn()
    placed = complex(place.x, place.y) + np.exp(1j * np.radians(place.rotation_deg)) * local
    np.testing.assert_allclose(joints, placed, atol=1e-9)


@given(placements, st.floats(-5, 5), st.floats(-5, 5))
def test_rates_are_the_derivatives_of_the_positions(place, speed, acceleration):
    step = 1e-5
    before, now, after = (
        JANSEN.positions(ANGLES + speed * t + acceleration * t * t / 2, place)
        for t in (-step, 0, step)
    )
    motion = joint_motion(JANSEN, ANGLES, speed, acceleration, place)
    np.testing.assert_allclose(motion.velocities, (after - before) / (2 * step), atol=1e-3)
    np.testing.assert_allclose(motion.accelerations, (after - 2 * now + before) / step**2, atol=0.1)


@given(placements, st.complex_numbers(max_magnitude=500))
def test_the_motor_supplies_the_work_against_the_load(place, force):
    foot_speed = joint_motion(JANSEN, ANGLES, placement=place).velocities[-1]
    torque = foot_loads(JANSEN, ANGLES, force, place).torque
    np.testing.assert_allclose(torque, -dot(foot_speed, force), atol=1e-6)


def test_pin_forces_match_the_method_of_joints():
    force, angle = 30 - 100j, 1.0
    at = dict(zip(JOINTS, JANSEN.positions(angle)[:, 0], strict=True))
    bars, free = [name for name in BARS if name != "c"], "CDEFG"
    pulls = np.zeros((len(JOINTS), len(bars)), complex)
    for column, name in enumerate(bars):
        for near, far in (BARS[name], BARS[name][::-1]):
            pulls[JOINTS.index(near), column] = (at[far] - at[near]) / getattr(JANSEN, name)
    rows, loads = pulls[-len(free) :], np.array([0, 0, 0, 0, -force])
    tensions = np.linalg.solve(np.vstack([rows.real, rows.imag]), np.append(loads.real, loads.imag))

    def on(pin, names):
        return sum(pulls[JOINTS.index(pin), bars.index(n)] * tensions[bars.index(n)] for n in names)

    parts_at = {
        "O": [on("A", "dk")],
        "A": [on("A", "dk"), on("A", "d"), on("A", "k")],
        "B": [on("B", "fgm"), on("B", "fg"), on("B", "m")],
        "C": [on("C", "d")],
        "D": [on("D", "n")],
        "E": [on("E", "pq"), on("E", "k"), on("E", "m")],
        "F": [on("F", "n")],
        "G": [force],
    }
    result = foot_loads(JANSEN, angle, force)
    assert result.pin_forces[:, 0] == pytest.approx(
        [max(map(abs, parts_at[pin])) for pin in JOINTS]
    )
    assert result.torque[0] == pytest.approx(-cross(at["A"], on("A", "dk")))


def test_drift_predicts_linkages_whose_lengths_are_off():
    random, tolerance, shifts = np.random.default_rng(0), 1e-3, []
    for errors in random.uniform(-tolerance, tolerance, (500, 13)):
        sizes = dict(
            zip("abcdfghkmnpqr", np.add(list(JANSEN.dimensions.values()), errors), strict=True)
        )
        shifts.append(np.abs(Linkage(**sizes).positions(ANGLES) - JANSEN.positions(ANGLES))[-1])
    drift = foot_drift(JANSEN, ANGLES, tolerance)
    np.testing.assert_allclose(np.sqrt(np.mean(np.square(shifts), axis=0)), drift.rms, rtol=0.1)
    assert (np.max(shifts, axis=0) < drift.worst).all()
    assert (np.max(shifts, axis=0) > 0.4 * drift.worst).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"d": 5.0}, r"links d = 5 and f = 41.5 cannot assemble at crank angle 11.6 deg"),
        ({"k": 10.0}, r"links k = 10 and m = 39.3 cannot assemble at crank angle 11.6 deg"),
        ({"n": 20.0}, r"links n = 20 and p = 36.7 cannot assemble at crank angle"),
        ({"h": 90.0}, r"links f = 41.5 and g = 40.1 and h = 90 cannot form the plate BCD"),
        ({"c": -1.0}, "c: must be from"),
    ],
)
def test_lengths_that_cannot_assemble_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Design(dataclasses.replace(JANSEN, **change))


def test_a_jam_between_two_sampled_angles_is_found():
    linkage = dataclasses.replace(JANSEN, d=np.hypot(38, 7.8) + 15 - 41.5 - 1e-6)
    with pytest.raises(InputError, match="links d"):
        linkage.check_full_turn()


def test_three_pins_in_line_on_a_plate_are_solved():
    joints = dataclasses.replace(JANSEN, r=36.7 + 49, b=0.0, a=38.8).turn()
    np.testing.assert_allclose(np.abs(joints[-1] - joints[-2]), 85.7)


def test_a_dead_point_has_a_position_but_no_rates():
    linkage = dataclasses.replace(JANSEN, a=38.0, b=0.0, f=30.0, d=23.0, n=60.0)
    assert linkage.positions(0.0)[JOINTS.index("C"), 0] == pytest.approx(-8.0, abs=1e-4)
    for compute in (joint_motion, lambda *pose: foot_loads(*pose, 1j)):
        with pytest.raises(InputError, match=r"dead point at crank angle 0\.0 deg: links d and f"):
            compute(linkage, 0.0)


@given(st.floats(-1.0, 1.0), st.floats(0.01, 2.0), st.floats(0.2, 0.6), st.floats(0.2, 0.6))
def test_hip_and_knee_come_back_from_the_ankle(hip, knee, thigh, shank):
    x = thigh * np.sin(hip) + shank * np.sin(hip - knee)
    y = -thigh * np.cos(hip) - shank * np.cos(hip - knee)
    assert HumanLeg(thigh, shank).angles(np.array(x + 1j * y)) == pytest.approx(
        (hip, knee), abs=1e-6
    )


def test_an_ankle_out_of_reach_has_no_angles():
    with pytest.raises(InfeasibleError, match=r"40\.0 mm out of the reach"):
        HumanLeg(0.43, 0.43).angles(np.array([-0.9j]))


def test_metrics_of_two_circles():
    circle = even_turn(720)
    assert shape_rms(1.1 * circle, circle) == pytest.approx(0.1, rel=1e-3)
    assert area_percent(1.1 * circle, circle) == pytest.approx(21.0, rel=1e-3)
    assert area_percent(circle + 3.0, circle) == pytest.approx(200.0, rel=1e-3)


def test_area_of_a_path_that_crosses_itself():
    square, bow_tie = np.array([0, 1, 1 + 1j, 1j]), np.array([0, 1 + 1j, 1, 1j])
    assert area_percent(square, bow_tie) == pytest.approx(100.0, rel=2e-3)


def test_shape_error_sees_a_tail_that_area_misses():
    circle = even_turn(720)
    tailed = np.append([1.0, 2.0], circle)
    assert area_percent(circle, tailed) < 0.01
    assert shape_rms(circle, tailed) == pytest.approx(np.sqrt(1 / (6 * (np.pi + 1))), rel=0.01)
