"""The linear program against closed forms, and against an earlier program written apart from it."""

import math
from dataclasses import replace

import pytest

from gait_manager.best_known import best_known
from gait_manager.best_known.crawler import crawler_of
from gait_manager.best_known.program import Program
from gait_manager.best_known.schedule import Schedule
from worm_bringup import load_scenario
from worm_bringup.studies.yardstick import best_known_speed
from worm_control import Robot

DESK = load_scenario("desk").robot
BRISTLY = Robot(
    **{"segments": 5, "mass": 0.06, "stiffness": 0, "damping": 0.2, "rest_length": 0.07},
    **{"max_strain": 0.25, "max_actuator_force": 7, "max_spike_force": 10},
    **{"max_link_speed": 0.12, "drive": "position", "drive_lag": 0.04, "bristle_friction": 0.9},
)
CLAMPED = replace(DESK, anchor="clamp", clamp_time=0.001)


def speed(robot, slope=0, friction=0.3, heading=1):
    best = best_known(robot, slope, friction, heading)
    return best and best.speed


@pytest.mark.parametrize(
    ("robot", "slope", "friction", "earlier", "gain"),
    [
        (DESK, 0, 0.3, 0.220, 1.03),
        (BRISTLY, 0, 0.3, 0.108, 1.03),
        (Robot(), 30, 0, 6.68, 1.03),
        (Robot(max_link_speed=2.46), 30, 0, 6.04, 1.05),
        (Robot(), 60, 0, 4.49, 1.3),  # on these two the search finds better schedules
        (Robot(max_link_speed=2.46), 60, 0, 3.41, 1.2),
    ],
)
def test_it_finds_the_speeds_of_an_earlier_program(robot, slope, friction, earlier, gain):
    assert 0.98 * earlier < speed(robot, slope, friction) < gain * earlier


@pytest.mark.parametrize("segments", [2, 3, 7])
def test_slow_links_all_move_all_the_time(segments):
    assert speed(replace(DESK, segments=segments)) == pytest.approx(
        0.5 * (segments - 1) * 0.09, 0.02
    )


def test_a_motor_runs_where_its_line_meets_the_load():
    """Two light segments: the one link carries one drag, its own friction and its damping."""
    robot = replace(DESK, segments=2, mass=1e-3, stiffness=0, max_link_speed=None, preload=10)
    robot = replace(robot, no_load_speed=0.1, link_friction=1, max_spike_force=100)
    rate = (9.3 - 1 - 0.3 * 10.01) / (9.3 / 0.1 + robot.damping)
    gait = Program(crawler_of(robot, 0, 0.3), 96, 1.0).solve(Schedule(math.inf, 1), 1.0)
    assert gait.speed == pytest.approx(0.5 * rate, 0.03)


def test_the_multipliers_give_the_change_of_speed_with_the_period():
    robot = Robot(segments=4, anchor="clamp", clamp_time=0.06)
    program, schedule = Program(crawler_of(robot, 30, 0), 24, 1.0), Schedule(math.inf, 1)
    gait, longer = program.solve(schedule, 0.7), program.solve(schedule, 0.7 * 1.0001)
    assert gait.growth == pytest.approx((longer.speed / gait.speed - 1) / 1e-4, abs=0.01)


def test_only_clamps_descend_and_they_pay_for_their_time():
    assert speed(DESK, -60) is None
    assert speed(CLAMPED, -90) == pytest.approx(speed(DESK), 0.02)
    assert speed(CLAMPED, 40, heading=-1) == speed(CLAMPED, -40)
    assert 0.5 < speed(replace(CLAMPED, clamp_time=0.1)) / speed(CLAMPED) < 0.9


def test_bristles_climb_a_pipe_only_with_preload_and_a_tether_can_hold_them():
    pressed = replace(BRISTLY, preload=4)
    assert (speed(BRISTLY, 90), speed(replace(pressed, tether_drag=7), 90)) == (None, None)
    assert speed(pressed, 90) > 0.02


def test_a_course_takes_each_section_at_its_own_best():
    ramp = load_scenario("ramp")
    time = 50 / speed(Robot(), 30, 0) + 25 / speed(Robot(), 60, 0)
    assert best_known_speed(ramp, 75) == pytest.approx(75 / time)
    assert best_known_speed(ramp, 20) == pytest.approx(speed(Robot(), 30, 0))
    assert best_known_speed(load_scenario("ramp", ["robot.segments=15"]), 75) is None


def test_a_run_gives_its_share_of_the_best(run):
    result = run("course.length=0.1", source="desk")
    assert result.figures()["best_known_speed"] == pytest.approx(0.225)
    assert result.figures()["share_of_best"] == pytest.approx(result.speed_m_s / 0.225)
