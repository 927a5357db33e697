"""The worm that steers: its physics, its pose, its routes, and what it refuses."""

import cmath
import dataclasses
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from worm.routes import (
    along,
    circling,
    drawn,
    on_a_route,
    steering_scenario,
    straightened,
    tail_error,
    tightest_promised,
)

from worm_bringup import Simulation, load_scenario, simulate
from worm_common.errors import InfeasibleError, InputError
from worm_control import Course, Robot, Section, Sensors, Steering
from worm_control.laws.paths import Pose, onto_path, to_goal
from worm_control.laws.rehearsal import tight_bend
from worm_control.model.bends import tightest_radius
from worm_control.model.body import describe
from worm_control.model.route import distances_along
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import new_command
from worm_control.sim.physics import move, new_chain
from worm_control.sim.plane import aim_steering

FRAME = 0.005
BODY = describe(Robot(segments=4, steering=Steering()), Sensors())


def engine_of(name, robot, course, chain):
    if name == "builtin":
        return move
    pytest.importorskip("mujoco")
    from worm_control.sim.mujoco_wheeled import WheeledEngine

    return WheeledEngine(robot, course, chain)


def rolled(engine, robot, slope_deg, steering, seconds):
    """Let a worm with idle actuators roll down a slope, and yield its chain after each frame."""
    course = Course(length=None, sections=(Section(0.0, slope_deg),))
    chain, command = new_chain(robot, course), new_command(describe(robot, Sensors()))
    command.p_gains[:] = command.d_gains[:] = [0.0] * (robot.segments - 1)
    engine = engine_of(engine, robot, course, chain)
    for _ in range(round(seconds / FRAME)):
        aim_steering(chain.plane, steering, FRAME)
        engine(chain, command, robot.max_actuator_force, 0.0, FRAME)
        yield chain


def off_route(result):
    """Measure the head's furthest from the stated points' lines, apart from the referee."""
    heads = (result.trace["east"][::5, 0] + 1j * result.trace["north"][::5, 0])[:, None]
    points = np.array(result.scenario.course.waypoints) @ [1, 1j]
    starts, sides = points[:-1], np.diff(points)
    starts, sides = starts[sides != 0], sides[sides != 0]
    feet = starts + sides * ((heads - starts) / sides).real.clip(0.0, 1.0)
    return np.abs(heads - feet).min(axis=1).max()


def assert_arrives(result):
    size, trace = result.scenario.robot.rest_length, result.trace
    assert (result.status, result.reason) == ("finished", "")
    assert off_route(result) < 0.5 * size
    end = trace["east"][-1, 0], trace["north"][-1, 0]
    assert math.dist(end, result.scenario.course.route[-1]) < size
    assert result.goal_error_m == pytest.approx(math.dist(end, result.scenario.course.route[-1]))


@pytest.mark.parametrize("engine", ["builtin", "mujoco"])
def test_skids_do_no_work_and_bear_the_turn(engine):
    """Rolling downhill through a bend, height becomes speed, and the skids give all side force."""
    robot = Robot(segments=3, stiffness=400.0, damping=1.0, steering=Steering())
    momenta, pushes = [], []
    for chain in rolled(engine, robot, -20.0, 0.3, 1.6):
        facing = np.exp(1j * np.array(chain.plane.headings))
        momenta.append((chain.speeds * facing).sum())
        pushes.append((chain.plane.side_forces * (1j * facing)).sum())
    pull = GRAVITY * math.sin(math.radians(20.0))
    stretches = -np.diff(chain.positions) - 1.0
    energy = 0.5 * np.square(chain.speeds).sum() + 200.0 * np.square(stretches).sum()
    assert chain.plane.headings[0] > 1.2
    assert energy == pytest.approx(pull * (sum(chain.plane.east) + 3.0), rel=0.04)
    impulse = FRAME * np.sum(pushes) + 3.0 * pull * 1.6
    assert abs(impulse - momenta[-1]) < 0.05 * abs(momenta[-1])


@pytest.mark.parametrize("source", ["ramp", "desk"])
def test_in_a_steady_turn_the_tail_runs_on_the_closed_form(source, compiled):
    """A wave's links are long while they travel, which once put the tail 18% further in."""
    scenario = steering_scenario(source)
    radius = tightest_promised(scenario.robot)
    result = simulate(circling(scenario, radius), trace=True)
    assert_arrives(result)
    assert abs(tail_error(result, radius)) < 0.01


@pytest.mark.parametrize("slope_deg", [0.0, 15.0])
@pytest.mark.parametrize("source", ["ramp", "desk", "xl330"])
def test_it_follows_a_route_at_most_of_its_straight_speed(source, slope_deg, compiled):
    scenario = on_a_route(source, 7, slope_deg, bends=4)
    result = simulate(scenario, trace=True)
    assert_arrives(result)
    assert result.speed_m_s > 0.7 * simulate(straightened(scenario)).speed_m_s
    assert result.route_error_m == pytest.approx(off_route(result), rel=0.3)


def test_a_short_bend_in_any_installation():
    result = simulate(along(load_scenario("slalom"), drawn([(0.4, 1.0)], 0.05)), trace=True)
    assert_arrives(result)
    lengths = np.hypot(np.diff(result.trace["east"]), np.diff(result.trace["north"]))
    assert lengths == pytest.approx(-np.diff(result.trace["x"]))


def test_real_contacts_follow_a_bend_across_a_slope():
    pytest.importorskip("mujoco")
    scenario = along(steering_scenario("ramp", 15.0), drawn([(1.0, 0.0), (7.0, 1.4)], 0.5))
    ours = simulate(scenario)
    theirs = simulate(dataclasses.replace(scenario, physics="mujoco"), trace=True)
    assert_arrives(theirs)
    assert theirs.time_s == pytest.approx(ours.time_s, rel=0.15)
    assert len(theirs.film) == pytest.approx(theirs.time_s / 0.05, abs=2)


@pytest.mark.parametrize("imu", ["true", "false"])
def test_with_no_pose_sensor_odometry_finds_the_way(imu, compiled):
    overrides = ["sensors.pose=false", f"sensors.imu={imu}"]
    assert_arrives(simulate(on_a_route("ramp", 3, 0.0, overrides, bends=3), trace=True))


def test_a_pose_sensor_undoes_a_drifting_yaw_and_without_one_the_miss_is_told(compiled):
    drift = "sensors.imu_drift_deg=0.6"
    assert_arrives(simulate(on_a_route("ramp", 3, 0.0, [drift]), trace=True))
    blind = simulate(on_a_route("ramp", 3, 0.0, [drift, "sensors.pose=false"]))
    assert blind.status == "stopped"
    assert "from its goal" in blind.reason


def test_a_worm_that_could_steer_goes_straight_as_fast(compiled):
    plain = load_scenario("ramp", ["course.length=40"])
    result = simulate(load_scenario("ramp", ["course.length=40", "robot.steering={}"]), trace=True)
    assert result.status == "finished"
    assert result.time_s == pytest.approx(simulate(plain).time_s, rel=0.05)
    assert np.abs(result.trace["north"]).max() < 0.2


@pytest.mark.parametrize("keys", ["max_side_force: 20", "max_rate_deg: 20"])
def test_weak_skids_and_a_slow_servo_slow_the_turn(keys, compiled):
    result = simulate(on_a_route("ramp", 2, 0.0, [f"robot.steering={{{keys}}}"], 3), trace=True)
    assert_arrives(result)
    assert result.limited_by == "turn"


def test_the_referee_judges_the_true_skids(compiled):
    result = simulate(on_a_route("ramp", 2, 0.0, ["robot.steering={}"], 2))
    weaker = f"plant.steering={{max_side_force: {0.9 * result.peak_side_force_n}}}"
    judged = simulate(on_a_route("ramp", 2, 0.0, ["robot.steering={}", weaker], 2))
    assert (judged.status, judged.limits_passed) == ("over_limit", ["side_force"])


def test_a_jammed_steering_stops_the_worm(compiled):
    overrides = ["robot.steering={}", "plant.steering={max_angle_deg: 1}"]
    result = simulate(on_a_route("desk", 2, 0.0, overrides))
    assert result.status == "stopped"
    assert "off its route" in result.reason
    assert result.route_error_m < 3.0 * result.scenario.robot.rest_length


def test_a_caller_can_steer_by_hand():
    simulation = Simulation("slalom", step_time=0.5)
    reading = simulation.step([0.1] * 5 + [0.3]).observation
    assert reading.header.steering == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(
    ("route", "named"),
    [
        ("[[0, 0], [1, 0], [1, 0.1], [0, 0.1]]", "course.route[1]: the bend at [1, 0]"),
        ("[[1, 0], [2, 0], [1, 0]]", "course.route[1]: the bend at [2, 0]"),
        ("[[0, 0], [-1, 0]]", "course.route[0]: the turn from the way that the head faces"),
    ],
)
def test_a_bend_that_is_too_tight_is_named_before_it_moves(route, named):
    result = simulate(load_scenario("slalom", [f"course.route={route}"]))
    assert (result.status, result.time_s, result.energy_j) == ("stopped", 0.0, 0.0)
    assert result.reason.startswith(named)


@settings(max_examples=12)
@given(st.integers(2, 14), st.floats(15.0, 70.0))
def test_the_radius_that_the_refusal_offers_fits_and_a_much_smaller_one_does_not(segments, angle):
    body = describe(Robot(segments=segments, steering=Steering(angle)), Sensors())
    radius, turn = tightest_radius(body), 2.0 * math.tau
    assert tight_bend(drawn([(1.0, 0.0), (radius * turn, turn)], 0.2), body) is None
    assert tight_bend(drawn([(1.0, 0.0), (0.5 * radius * turn, turn)], 0.2), body)


@pytest.mark.parametrize(
    ("source", "override", "key"),
    [
        ("slalom", "course.route=[]", "course.route"),
        ("slalom", "course.route=[[1, 1]]", "course.route"),
        ("slalom", "course.route=[[0, 0], [0, 0]]", "course.route"),
        ("slalom", "course.route=[[0, 0], [.nan, 1]]", "course.route[1][0]"),
        ("slalom", "course.route=[[0, 0], [1, 1, 1]]", "course.route[1]"),
        ("slalom", "course.route=[[0, 0], [1e6, 0]]", "course.route"),
        ("slalom", "robot.steering=null", "course.route"),
        ("slalom", "robot.steering.max_angle_deg=0", "robot.steering.max_angle_deg"),
        ("desk", "course.route=[[0, 0], [1, 0]]", "course.route"),
        ("pipe", "robot.steering={}", "course.and_back"),
    ],
)
def test_bad_input_names_its_key(source, override, key):
    with pytest.raises(InputError) as raised:
        load_scenario(source, [override])
    assert str(raised.value).startswith(f"{key}: ")


ANGLES, COORDINATES = st.floats(-math.pi, math.pi), st.floats(-12.0, 12.0)
POSES = st.builds(Pose, st.builds(complex, COORDINATES, COORDINATES), ANGLES)


@settings(max_examples=25)
@given(POSES, POSES)
def test_a_route_to_any_goal_joins_both_poses_and_is_no_longer_than_dubins_allows(head, goal):
    assume(abs(goal.place - head.place) > 0.01)
    points = to_goal(head, goal, BODY)
    places, radius = np.array(points) @ [1, 1j], 1.2 * tightest_radius(BODY)
    assert places[[0, -1]] == pytest.approx([head.place, goal.place], abs=1e-4)
    headings = np.angle(np.diff(places))
    turns = np.diff([head.heading, *headings, goal.heading])
    assert np.abs(np.angle(np.exp(1j * turns))).max() < math.radians(6.1)
    assert distances_along(points)[-1] < abs(goal.place - head.place) + 7.4 * radius


def test_a_goal_straight_ahead_needs_no_loop():
    points = to_goal(Pose(1j, 0.7), Pose(1j + cmath.rect(5.0, 0.7), 0.7), BODY)
    assert distances_along(points)[-1] == pytest.approx(5.0)


@pytest.mark.parametrize(
    ("head", "length"),
    [(0j, 20.0), (8 + 0.1j, 12.0), (8 + 1j, 12.1), (-5 + 0j, 25.0)],
)
def test_a_path_is_taken_up_where_the_head_is(head, length):
    points = onto_path(Pose(head, 0.0), [0j, 20 + 0j], BODY)
    assert points[-1] == pytest.approx((20.0, 0.0))
    assert distances_along(points)[-1] == pytest.approx(length, abs=0.2)


@pytest.mark.parametrize(
    ("path", "error", "words"),
    [
        ([1j], InputError, "two different"),
        ([0j, complex(math.nan, 0)], InputError, "NaN"),
        ([0j, 9 + 0j, 9 + 1j, 1j], InfeasibleError, "too tight"),
    ],
)
def test_a_path_that_cannot_be_followed_is_refused(path, error, words):
    with pytest.raises(error, match=words):
        onto_path(Pose(0j, 0.0), path, BODY)
