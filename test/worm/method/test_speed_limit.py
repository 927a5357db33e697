"""What `cmd_vel` may and may not make the worm do."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gait_manager.speed_limit import Abilities, Clocks, SpeedLimit
from worm_common.errors import InputError

STILL = 0.0, 0.0, 0.0


def at(time):
    return Clocks(time, time)


@given(st.lists(st.floats(), min_size=6, max_size=6), st.booleans())
def test_no_command_passes_the_cap(twist, reverses):
    limit = SpeedLimit(0.06, abilities=Abilities(reverses=reverses))
    limit.command(twist[:3], twist[3:], at(1))
    assert -0.06 * reverses <= limit.speed(at(1)) <= 0.06


def test_silence_stops_the_worm_only_once_commands_have_begun():
    limit = SpeedLimit(2.0)
    assert limit.speed(at(100)) == 2.0
    limit.command((0.5, 0, 0), STILL, at(100))
    assert [limit.speed(at(time)) for time in (100.49, 100.51, 1e6)] == [0.5, 0, 0]
    assert limit.standstill(at(101)) == "cmd_vel is silent"
    assert limit.speed(Clocks(wall=100.1, robot=101)) == 0.5, "a fast simulator"


def test_a_new_process_waits_for_commands(tmp_path):
    first = SpeedLimit(2.0, tmp_path / "speed.json")
    first.command((1, 0, 0), STILL, at(1))
    second = SpeedLimit(2.0, tmp_path / "speed.json")
    assert second.speed(at(1)) == 0.0
    second.set_cap(0.3)
    second.command((1, 0, 0), STILL, at(2))
    assert second.speed(at(2)) == 0.3 and "cap of 0.3" in second.complaint(at(2))
    with pytest.raises(InputError, match=r"pacing\.max_speed"):
        second.set_cap(2.5)


@pytest.mark.parametrize(
    ("linear", "angular", "speed", "complaint"),
    [
        ((-1, 0, 0), STILL, 0, "backward"),
        ((1, 0, 0), (0, 0, 0.2), 1, "turn"),
        ((1, 0.1, 0), STILL, 1, "linear.y"),
        ((math.nan, 0, 0), STILL, 0, "NaN"),
        ((1, 0, 0), (0, 0, math.inf), 0, "infinite"),
    ],
)
def test_a_command_that_cannot_be_followed_is_named(linear, angular, speed, complaint):
    limit = SpeedLimit(2.0)
    limit.command(linear, angular, at(0))
    assert (limit.speed(at(0)), limit.turn_rate(at(0))) == (speed, 0)
    assert complaint in limit.complaint(at(9)), "a single message must not be missed"
    limit.command((1, 0, 0), STILL, at(9))
    assert not limit.complaint(at(9))


def test_a_robot_that_can_reverse_and_steer_does():
    limit = SpeedLimit(2.0, abilities=Abilities(reverses=True, steers=True))
    limit.command((-1, 0, 0), (0, 0, 0.2), at(0))
    assert (limit.speed(at(0)), limit.turn_rate(at(0)), limit.complaint(at(0))) == (-1, 0.2, "")
    assert limit.turn_rate(at(1)) == 0
