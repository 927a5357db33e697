"""The slope from an IMU, against scipy's rotations. No input may pass for level ground."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from worm_common.safety.interlock import JointError
from worm_control.estimation.inclinometer import ImuSample, Inclinometer, Mounting
from worm_control.model.rotations import NO_TURN
from worm_control.model.settings import GRAVITY

ANGLE = st.floats(-180, 180)
PERIOD = 0.01


def turn(*rpy_deg):
    return Rotation.from_euler("xyz", rpy_deg, degrees=True)


def slopes(inclinometer, samples, travels=None):
    """Return the slopes [deg] from the time at which the filter has settled."""
    found = []
    for index, sample in enumerate(samples):
        try:
            found.append(inclinometer.slope(sample, 0.0 if travels is None else travels[index]))
        except JointError as error:
            if "settling" not in str(error):
                raise
    return np.degrees(found)


@given(st.floats(-80, 80), ANGLE, st.tuples(ANGLE, ANGLE, ANGLE), st.booleans())
def test_any_mounting_gives_the_heads_slope(slope, heading, rpy_deg, oriented):
    imu = turn(0, -slope, heading) * turn(*rpy_deg)
    force = tuple(imu.inv().apply([0, 0, GRAVITY]))
    readings = (tuple(imu.as_quat()), None) if oriented else (None, force)
    samples = [ImuSample(0.2 * k, "chip", *readings, None) for k in range(6)]
    assert slopes(Inclinometer(Mounting(rpy_deg)), samples)[-1] == pytest.approx(slope, abs=1e-6)


def test_a_mounting_is_followed_through_fixed_transforms():
    mounting, board, chip = Mounting(), turn(0, 90, 0), turn(180, 0, 40)
    mounting.add("board", "chip", tuple(chip.as_quat()))
    sample = ImuSample(0, "chip", tuple((turn(0, -25, 0) * board * chip).as_quat()), None, None)
    with pytest.raises(JointError, match="`chip` is unknown"):
        Inclinometer(mounting).slope(sample, 0.0)
    mounting.add("base_link", "board", tuple(board.as_quat()))
    assert slopes(Inclinometer(mounting), [sample]) == pytest.approx([25])


def test_the_heads_own_hops_do_not_read_as_a_slope():
    """They peak at 0.8 g, which alone would read as 38 degrees."""
    times, rate, slope = np.arange(0, 5, PERIOD), 2 * math.pi, math.radians(20)
    travels = 0.2 * (rate * (times - PERIOD) - np.sin(rate * (times - PERIOD)))
    forward = GRAVITY * math.sin(slope) + 0.2 * rate**2 * np.sin(rate * times)
    noise = np.random.default_rng(0).normal(0, 0.2, (len(times), 3))
    forces = noise + [(x, 0, GRAVITY * math.cos(slope)) for x in forward]
    samples = [ImuSample(t, "", None, tuple(f), None) for t, f in zip(times, forces, strict=True)]
    assert np.abs(slopes(Inclinometer(Mounting()), samples, travels) - 20).max() < 1.5


def test_a_gyro_takes_the_lag_out_of_a_change_of_slope():
    times = np.arange(0, 2, PERIOD)
    true = np.radians(np.interp(times, [1.0, 1.2], [0, 30]))
    samples = [
        ImuSample(t, "", None, (GRAVITY * math.sin(a), 0, GRAVITY * math.cos(a)), (0, -rate, 0))
        for t, a, rate in zip(times, true, np.diff(true, prepend=0) / PERIOD, strict=True)
    ]
    found = slopes(Inclinometer(Mounting()), samples)
    assert found == pytest.approx(np.degrees(true[-len(found) :]), abs=0.3)


@pytest.mark.parametrize(
    ("orientation", "acceleration", "cause"),
    [
        (None, None, "neither an orientation nor an acceleration"),
        ((math.nan, 0, 0, 1), None, "NaN"),
        ((0.1, 0, 0, 0), None, "no unit quaternion"),
        (None, (0, math.nan, 9.8), "NaN"),
        (None, (0.5, 0, 0.87), "not gravity"),
        ((1, 0, 0, 0), None, "upside down"),
        (None, (0, 0, -9.8), "upside down"),
    ],
)
def test_an_imu_that_cannot_give_the_slope_is_refused(orientation, acceleration, cause):
    samples = [ImuSample(0.2 * k, "base_link", orientation, acceleration, None) for k in range(6)]
    with pytest.raises(JointError, match=cause):
        slopes(Inclinometer(Mounting()), samples)


def test_transforms_in_a_loop_are_refused():
    mounting = Mounting()
    mounting.add("a", "b", NO_TURN)
    mounting.add("b", "a", NO_TURN)
    with pytest.raises(JointError, match="unknown"):
        mounting.rotation("a")
