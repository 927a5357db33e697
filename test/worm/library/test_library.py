"""Stepping a simulation, the Gymnasium environment, and a user's own parts as plain callables."""

import dataclasses
import warnings
from functools import partial

import numpy as np
import pytest

from worm_bringup import Parts, Simulation, load_scenario, simulate
from worm_common.errors import InputError
from worm_control.model.settings import GRAVITY

LEVEL = ["course.sections=[{start: 0, slope_deg: 0}]", "course.friction=0.2"]


def scenario(*overrides, source="ramp", **parts):
    named = [f"parts.{key}=mine:{key}" for key in parts]
    return dataclasses.replace(load_scenario(source, [*overrides, *named]), parts=Parts(**parts))


def to_the_end(simulation):
    steps = [simulation.step()]
    while not (steps[-1].terminated or steps[-1].truncated):
        steps.append(simulation.step())
    return steps


def ripple(robot, depth):
    lags = np.arange(1, robot.segments) / robot.segments
    return lambda phase: (
        robot.rest_length * (1 + depth * min(phase, 1.0) * np.sin(2 * np.pi * (phase - lags)))
    )


@pytest.mark.parametrize("source", ["ramp", "desk", "paper-2"])
def test_steps_without_actions_are_the_run_that_simulate_gives(source):
    short = scenario("course.length=null", "duration=5.5", source=source)
    simulation = Simulation(short, step_time=0.1)
    steps = to_the_end(simulation)
    stepped, whole = simulation.result().figures(), simulate(short).figures()
    assert stepped | {"seconds": 0} == whole | {"seconds": 0}
    assert sum(step.reward for step in steps) == pytest.approx(whole["distance_m"])
    with pytest.raises(InputError, match="reset"):
        simulation.step()


def test_an_observation_is_what_the_law_is_given_next_and_stays_as_it_was():
    given = []

    def law(robot):
        return lambda now, aim: given.append(now) or np.zeros(robot.segments - 1)

    simulation = Simulation(
        scenario("robot.segments=3", "gait.frequency=0.1", law=law, gait="paper")
    )
    seen = [simulation.reset(4)[0], *(simulation.step().observation for _ in range(20))]
    assert [reading.header.time for reading in seen] == pytest.approx(np.arange(21) * 0.005)
    for ours, laws in zip(seen, given, strict=False):
        assert ours.header == laws.header
        assert np.array_equal(np.concatenate(ours[1:]), np.concatenate(laws[1:]))


def test_the_seed_sets_the_noise_and_the_truth_has_none():
    simulation = Simulation("ramp")
    (first, truth), (again, _), (other, _) = map(simulation.reset, (1, 1, 2))
    assert np.array_equal(first.lengths, again.lengths)
    assert not np.array_equal(first.lengths, other.lengths)
    assert -np.diff(truth["positions"]) == pytest.approx(1.0, abs=1e-12)
    assert simulation.result().status == "running"


@pytest.mark.parametrize("physics", ["builtin", "mujoco"])
@pytest.mark.parametrize("method", ["wave", "paper"])
def test_a_force_acts_alone_and_stretches_the_spring(physics, method):
    if physics == "mujoco":
        pytest.importorskip("mujoco")
    keys = "robot.segments=3", "robot.damping=9", f"physics={physics}"
    simulation = Simulation(scenario(*LEVEL, *keys, f"method={method}"), step_time=0.5)
    for _ in range(7):
        step = simulation.step([-2.0 - 0.2 * GRAVITY, 0.0])
    assert -np.diff(step.info["positions"]) == pytest.approx([1.2, 1.0], abs=0.005)


def test_servos_take_lengths_within_their_range():
    simulation = Simulation("desk", step_time=1.0)
    observation = simulation.step([0.07, 0.08, 0.09, 0.08, 5.0]).observation
    assert observation.lengths == pytest.approx([0.07, 0.08, 0.09, 0.08, 0.104], abs=0.001)


def test_an_action_opens_clamps():
    simulation = Simulation(scenario("robot.segments=2", "robot.anchor=clamp"), step_time=0.3)
    assert simulation.step([0, 1, 1]).reward == 0.0
    assert simulation.step([0, 0, 0]).reward < -0.1


@pytest.mark.parametrize(("source", "action"), [("ramp", [2.0] * 9), ("desk", [0.07] * 5)])
def test_the_controller_takes_the_worm_back(source, action):
    length = 3 * load_scenario(source).robot.rest_length
    simulation = Simulation(scenario(f"course.length={length}", source=source), step_time=0.1)
    for _ in range(10):
        simulation.step(action)
    assert to_the_end(simulation)[-1].terminated
    assert simulation.result().distance_m >= length


@pytest.mark.parametrize("action", [[1.0], [np.nan] * 9, "pull", 3.0])
def test_a_bad_action_is_refused_and_takes_no_time(action):
    simulation = Simulation("ramp")
    with pytest.raises(InputError, match="9 finite values"):
        simulation.step(action)
    assert simulation.result().time_s == 0.0


@pytest.mark.parametrize(
    "made", ["ramp", "desk", scenario("robot.anchor=clamp")], ids=["forces", "servos", "clamps"]
)
def test_the_environment_passes_gymnasiums_checker_without_a_warning(made):
    gymnasium = pytest.importorskip("gymnasium")
    from gymnasium.utils.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make("worm_bringup.environment:Worm-v0", scenario=made).unwrapped)


def test_an_episode_ends_unrewarded_at_a_limit():
    environment = pytest.importorskip("gymnasium").make("worm_bringup.environment:Worm-v0")
    environment.reset(seed=0)
    _, reward, terminated, _, info = environment.step(np.resize([-1.0, 1.0], 9))
    assert (reward, terminated, info["limits_passed"]) == (0.0, True, ["spike"])


@pytest.mark.parametrize("source", ["ramp", "desk"])
def test_a_gait_a_law_and_a_manager_of_ones_own_run_together(source):
    def law(robot, gain):
        if robot.drive == "position":
            return lambda now, aim: aim.lengths + robot.drive_lag * aim.rates
        return lambda now, aim: gain * (now.lengths - aim.lengths) + 15 * (now.rates - aim.rates)

    def manager(robot, frequency):
        return lambda estimate: frequency

    def distance(depth, frequency):
        parts = {"gait": partial(ripple, depth=depth), "law": partial(law, gain=900)}
        keys = *LEVEL, "robot.segments=4", "course.length=null", "duration=8"
        own = scenario(*keys, source=source, manager=partial(manager, frequency=frequency), **parts)
        result = simulate(own)
        assert result.status == "finished", result.reason
        return result.distance_m

    slow = distance(0.1, 0.25)
    assert distance(0.2, 0.25) == pytest.approx(2 * slow, rel=0.2)
    assert distance(0.1, 0.5) > 1.8 * slow > 0.0


@pytest.mark.parametrize("source", ["ramp", "desk"])
def test_a_manager_paces_our_wave_and_may_stop_it(source):
    def manager(robot, until):
        return lambda estimate: (0.3, [0, 1, 2]) if estimate.header.time < until else 0.0

    keys = *LEVEL, "robot.segments=6", "course.length=null", "duration=6"
    result = simulate(scenario(*keys, source=source, manager=partial(manager, until=3)), trace=True)
    assert result.status == "finished", result.reason
    assert result.trace["frequency"].max() == pytest.approx(0.3)
    assert result.distance_m > 0.1 * result.scenario.robot.rest_length
    assert np.abs(result.trace["v"][-1]).max() < 0.02 * result.scenario.robot.rest_length


@pytest.mark.parametrize("source", ["ramp", "desk"])
def test_a_gait_reads_the_sensors(source):
    def by_slope(robot):
        shape = ripple(robot, 0.2)
        return lambda phase, now: shape(phase if now.header.slope < 0.05 else 0.0)

    keys = "robot.segments=4", "sensors.imu=true", "gait.frequency=0.3", "course.length=null"
    level, hill = (
        simulate(scenario(*keys, "duration=4", *LEVEL, slope, source=source, gait=by_slope))
        for slope in ("course.sections[0].slope_deg=0", "course.sections[0].slope_deg=5")
    )
    assert level.peak_strain == pytest.approx(0.2, abs=0.02)
    assert hill.peak_strain < 0.02
