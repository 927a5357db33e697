import pytest

from worm_control.estimation.odometer import Odometer
from worm_control.estimation.travel import Travel
from worm_control.model.body import describe
from worm_control.model.settings import Robot, Sensors
from worm_control.model.signals import new_estimate


def test_the_place_goes_on_through_a_restart_of_either_process(tmp_path):
    file = tmp_path / "odometry.json"
    odometer = Odometer(file)
    assert odometer.place(1.0, [0, 0]) == [0, 0]
    assert odometer.place(1.0, [5, 2]) == [5, 2]
    assert odometer.place(2.0, [0, 0]) == [5, 2], "a new controller"
    assert Odometer(file).place(2.0, [3, 1]) == [8, 3], "the worm crawled on while none listened"
    assert Odometer(file).place(3.0, [0, 0]) == [8, 3], "both are new"


def test_the_speed_is_the_bodys_and_its_variance_covers_the_heads_hops():
    robot = Robot(segments=2)
    travel, estimate = Travel(describe(robot, Sensors())), new_estimate(robot)
    for tick in range(1, 401):  # head and tail take turns, each at 2 m/s
        estimate.header.time = 0.05 * tick
        estimate.header.head_position += 0.1 * (tick % 2)
        estimate.lengths[0] = 1.0 + 0.1 * (tick % 2)
        travel.follow(estimate)
    assert travel.speed == pytest.approx(1.0)
    assert travel.twist_variances()[0] == pytest.approx(1.0, rel=0.02)
    assert 0.03 * 20 < travel.pose_variances()[0] ** 0.5 < 0.04 * 20
