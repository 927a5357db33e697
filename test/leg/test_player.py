import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from leg import walks

from jansen_leg.player import CrankPlayer, PlayOptions
from jansen_leg.timing import CrankProfile
from worm_common.errors import InputError
from worm_common.safety.interlock import JointError

PROFILE = walks.EXAMPLE.crank
TICK = 0.01


class Motor:
    """Follows its set-points exactly, until it is blocked."""

    def __init__(self, profile=PROFILE, angle=0.0, **options):
        self.player = CrankPlayer(profile, PlayOptions(**options))
        self.time, self.angle = 0.0, angle
        self.player.begin(0.0, [angle])

    def run(self, seconds, blocked=False):
        angles = [self.angle]
        for _ in range(round(seconds / TICK)):
            self.time += TICK
            angles.append(self.player.step(self.time, [self.angle])[0])
            self.angle = self.angle if blocked else angles[-1]
        return np.array(angles)


@given(st.floats(-1e3, 1e3))
def test_a_start_is_soft_from_any_angle(angle):
    steps = np.diff(Motor(angle=angle).run(0.3)) * PROFILE.direction
    assert 0.0 < steps[0] < 5e-4
    assert (steps > 0.0).all() and np.abs(np.diff(steps)).max() < 6e-4


def test_the_profile_is_played_at_the_cadence():
    motor = Motor(cadence=80.0)
    motor.run(3.0)
    angles = motor.run(1.5)
    expected = PROFILE.angle(PROFILE.fraction_at(angles[0]) + np.arange(151) / 150)
    np.testing.assert_allclose(angles, expected, atol=1e-5)
    assert abs(angles[-1] - angles[0]) == pytest.approx(math.tau)


def test_a_stop_takes_the_braking_time():
    motor = Motor(CrankProfile())
    motor.run(3.0)
    motor.player.stopping = True
    speeds = np.diff(motor.run(0.8)) / TICK
    np.testing.assert_allclose(
        speeds, np.maximum(np.pi * (1 - np.arange(1, 81) / 50), 0), atol=1e-9
    )
    assert motor.player.at_rest


@given(st.floats(-10.0, 10.0), st.sampled_from([1, -1]))
def test_the_crank_comes_to_rest_at_a_goal_without_turning_back(goal, direction):
    motor = Motor(CrankProfile(40.0, direction, (20.0,), (10.0,)))
    motor.run(1.0)
    motor.player.go_to(goal)
    steps = direction * np.diff(motor.run(4.0))
    assert math.remainder(motor.angle - goal, math.tau) == pytest.approx(0.0, abs=1e-4)
    assert steps.min() >= 0.0 and np.abs(np.diff(steps)).max() < 2e-3
    assert motor.player.at_rest


def two_cranks(right, left, seconds):
    player, angles = CrankPlayer(PROFILE, PlayOptions()), [[right, left]]
    player.begin(0.0, angles[0])
    for tick in range(round(seconds / TICK)):
        angles.append(player.step(TICK * (tick + 1), angles[-1]))
    return player, np.array(angles)


@settings(max_examples=12)
@given(st.floats(-20.0, 20.0), st.floats(-20.0, 20.0))
def test_two_cranks_fall_into_step_from_anywhere_without_a_jump_or_a_turn_back(right, left):
    _, angles = two_cranks(right, left, 3.5)
    steps = PROFILE.direction * np.diff(angles, axis=0)
    assert steps.min() > 0.0 and steps[0].max() < 5e-4
    assert np.abs(np.diff(steps, axis=0)).max() < 4e-3
    right, left = map(PROFILE.fraction_at, angles[-1])
    assert (left - right) % 1.0 == pytest.approx(0.5, abs=1e-5)


def test_a_blocked_left_crank_is_named():
    player, angles = two_cranks(0.0, 1.0, 3.0)
    right, left = angles[-1]
    with pytest.raises(JointError, match="left crank is not following"):
        for tick in range(301, 400):
            right, _ = player.step(TICK * tick, [right, left])


def test_a_blocked_crank_is_noticed():
    motor = Motor()
    motor.run(3.0)
    with pytest.raises(JointError, match="not following"):
        motor.run(0.3, blocked=True)


@pytest.mark.parametrize("cadence", [-1.0, math.nan, "fast", 100.0])
def test_a_bad_cadence_changes_nothing(cadence):
    player = CrankPlayer(PROFILE, PlayOptions(max_speed=9.0))
    with pytest.raises(InputError, match="cadence"):
        player.walk(cadence)
    assert player.cadence == 60.0
