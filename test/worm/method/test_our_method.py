"""Our method on whole runs, with imperfect sensors and parts."""

import dataclasses

import numpy as np
import pytest
from worm.random_worms import blames_a_sound_part, random_scenario
from worm.steady_worms import steady_scenario

from worm_bringup import load_scenario, simulate
from worm_bringup.closed_loop import assembly
from worm_bringup.closed_loop.simulation import Run
from worm_common.compiling.decorators import JIT
from worm_control import Section
from worm_control.sim.referee import limits_passed, peaks_of
from worm_control.sim.sensors import sense
from worm_control.sim.simulator import drive

DESK = "robot={mass: 0.1, rest_length: 0.08}", "course.length=1.5"
SMALL = "robot={segments: 8, mass: 0.1, rest_length: 0.08, damping: 0.5, max_actuator_force: 6}"
SOME = slice(None, None, 1 if JIT else 12)


def slopes(*sections):
    items = (f"{{start: {start}, slope_deg: {slope}}}" for start, slope in sections)
    return f"course.sections=[{', '.join(items)}]"


def assert_finishes(result, within=np.inf):
    assert (result.status, result.reason, result.failed_spikes) == ("finished", "", ())
    assert result.time_s <= within


def crawl(scenario, duration):
    run = Run(scenario)
    run.advance(round(duration * scenario.sensors.rate))
    return run.loop


def test_the_ramp(run):
    result = run()
    assert_finishes(result, within=22)
    assert result.peak_error_m < result.tube_m


def test_the_ramp_at_the_papers_link_speed(run):
    assert_finishes(run("robot.max_link_speed=2.46"), within=25)


@pytest.mark.parametrize("seed", range(3))
def test_the_odometry_drifts_by_under_2_cm_on_the_ramp(run, compiled, seed):
    assert abs(run(f"sensors.seed={seed}").odometry_error_m) < 0.02


def test_the_built_in_desk_robot(run):
    result = run(source="desk")
    assert_finishes(result, within=5.5)
    assert result.limited_by == "link_speed"


def test_the_pipe_crawler_goes_along_up_down_and_back(run):
    result = run(source="pipe", trace=True)
    assert_finishes(result)
    travelled = result.trace["x"].mean(axis=1) - result.trace["x"][0].mean()
    assert (travelled.max() >= 2, travelled[-1]) == (True, pytest.approx(0, abs=0.002))


@pytest.mark.parametrize("speed", [0.03, 0.05, 0.1])
def test_slow_servos_keep_their_speed_limit_over_the_pipes_edges(run, compiled, speed):
    assert_finishes(run(f"robot.max_link_speed={speed}", source="pipe"))


def test_a_seed_repeats_and_another_differs(run):
    peaks = [run("duration=2", f"sensors.seed={seed}").peak_spike_n for seed in (1, 1, 2)]
    assert peaks[0] == peaks[1] != peaks[2]


@pytest.mark.parametrize("seed", range(8))
def test_the_ramp_with_each_mass_20_percent_off(run, compiled, seed):
    masses = (
        np.random.default_rng(seed).choice([0.8, 1.2], 10) if seed > 1 else [1.2 - 0.4 * seed] * 10
    )
    assert_finishes(run(f"plant.masses={list(map(float, masses))}"), within=34)


@pytest.mark.parametrize(
    "override",
    [
        "plant.damping=2.5",
        "plant.damping=10",
        "plant.force_lag=0.012",
        "plant.link_friction=5",
        "robot.no_load_speed=6",
        "robot.backlash=0.01",
        "plant.backlash=0.01",
        "robot.anchor=clamp",
        "sensors={spike_noise: 0.01, spike_bias: 0.02, imu_bias_deg: 2, position_step: 0.002}",
    ],
)
def test_the_ramp_on_real_parts(run, compiled, override):
    assert_finishes(run(override), within=45)


@pytest.mark.parametrize(
    "overrides",
    [
        ("robot.segments=2", "course.length=10"),
        ("course.friction=0.3", slopes((0, 0))),
        ("course.friction=0.3", slopes((0, -10))),
        ("course.friction=0.3", slopes((0, 0), (15, -30), (16, 0))),
        ("course.slope_change=together",),
        ("robot.segments=3",),
        ("robot.segments=7", "robot.mass=[2, 1, 0.5, 1, 1, 0.7, 1.5]"),
        ("robot.stiffness=500",),
        ("robot.max_link_speed=2",),
        ("plant={stiffness: 15, damping: 7}",),
        ("sensors={spike_force: false, imu: false}",),
        ("sensors={rate: 50}",),
        ("sensors={delay_samples: 4}",),
        ("robot={drive: position, max_link_speed: 3}", "course.friction=0.2", slopes((0, 10))),
        ("robot={drive: position, max_link_speed: 3}", "course.friction=0.4", slopes((0, 0))),
        (
            "robot.drive=position",
            "sensors.spike_force=false",
            "course.friction=0.4",
            slopes((0, 0)),
        ),
        ("robot.drive=position", "course.length=20"),
        (*DESK, "course.friction=0.5", slopes((0, 0))),
        (*DESK, "course.slope_change=together", slopes((0, 30), (1, 60))),
    ][SOME],
    ids=" ".join,
)
def test_other_robots_and_courses_need_no_tuning(run, overrides):
    assert_finishes(run("course.length=35", *overrides))


@pytest.mark.parametrize("seed", range(60))
def test_a_random_robot_with_poor_parts_finishes_within_limits(compiled, seed):
    assert_finishes(simulate(random_scenario(seed)[0]))


@pytest.mark.parametrize(
    "name",
    [
        "less_damping",
        "more_damping",
        "sensors_at_20_hz",
        "sensors_at_30_hz",
        "slow_late_sensors",
        "servos_and_bristles",
        "small_failed_spike",
        "unseen_failed_spike",
    ],
)
def test_cases_that_once_stopped_or_passed_a_limit(compiled, shared, name):
    result = simulate(load_scenario(shared / "cases" / f"{name}.yaml"))
    assert (result.status, blames_a_sound_part(result)) == ("finished", False)


def test_servos_on_bristles_crawl_at_three_quarters_of_the_best_known_speed(shared):
    result = simulate(load_scenario(shared / "cases" / "servos_and_bristles.yaml"))
    assert_finishes(result, within=result.distance_m / 0.08)


@pytest.mark.parametrize("seed", [300063, 300070, 300160, 300685, 300717, 300756, 301009, 301349])
def test_one_misleading_moment_names_no_part_and_lowers_no_grip(compiled, seed):
    assert_finishes(simulate(random_scenario(seed)[0]))


@pytest.mark.parametrize("seed", [11, 178, 233, 274])
def test_a_dead_servo_that_stands_where_it_was_sent_is_named(compiled, seed):
    scenario, _ = random_scenario(seed, "actuator", ["servos"])
    assert simulate(scenario).reason == f"actuator {scenario.faults[0].actuator} has failed"


@pytest.mark.parametrize("seed", [500010, 500012, 500035, 500052, 500069, 500104, 500154, 500279])
def test_a_failed_spike_that_others_stand_in_for_is_named(compiled, seed):
    """On servos and in pulses it never gives way far. Only its cell stays idle."""
    scenario, _ = random_scenario(seed, "spike")
    result = simulate(scenario)
    assert result.failed_spikes == (scenario.faults[0].spike,)
    assert result.peak_strain <= 1.6 * scenario.robot.max_strain


@pytest.mark.parametrize("source", ["ramp", "desk"])
def test_a_sound_spike_passes_its_test_and_the_worm_goes_on(source):
    run = Run(load_scenario(source, ["duration=6"]))
    run.advance(200)
    estimator, before = run.loop.controller.estimator, run.distance()
    estimator.estimate.loose_spikes[2] = 1.0
    run.advance(900)
    result = run.result()
    assert (estimator.evidence.spike_passes[2], result.failed_spikes) == (1, ())
    assert (result.limits_passed, run.distance() > 2 * before) == ([], True)


@pytest.mark.parametrize("backlash", [0, 0.003, 0.01])
@pytest.mark.parametrize("cells", [True, False])
def test_it_learns_a_backlash_that_nobody_stated(compiled, backlash, cells):
    overrides = f"plant.backlash={backlash}", f"sensors.spike_force={cells}"
    learned = crawl(load_scenario("ramp", overrides), 5).controller.estimator.estimate.header
    assert 0.5 * backlash <= learned.backlash <= 2.5 * backlash


@pytest.mark.parametrize(
    "overrides",
    [
        ("robot={segments: 3, bristle_friction: 0.9}", "course.friction=0.4", slopes((0, 0))),
        ("robot={segments: 4, max_actuator_force: 9}", slopes((0, 30))),
    ],
    ids=["slippery bristles", "weak actuators"],
)
def test_it_moves_one_segment_at_a_time_where_two_are_too_many(run, overrides):
    assert_finishes(run("course.length=1", "robot.stiffness=1", "robot.damping=1", *overrides))


def test_it_climbs_where_only_nine_spikes_together_bear_the_body(run, compiled):
    """Nine spikes of 11 N hold 85 N. Nine of 9 N do not, and that course is refused."""
    assert_finishes(run("robot.max_spike_force=11", "course.length=14", slopes((0, 20), (3, 60))))


@pytest.mark.parametrize("seed", range(3))
def test_our_law_spares_the_spikes_when_a_manager_asks_too_much(run, compiled, seed):
    """It also stops to test them, after which the paper's manager must go on."""
    result = run("method=paper", "parts.law=feedforward", f"sensors.seed={seed}")
    assert (result.distance_m >= 75, result.peak_spike_n <= 100) == (True, True)


def test_a_run_that_passes_a_limit_is_not_finished(run):
    result = run("robot.max_spike_force=3", slopes((0, 30)), "course.length=0.2", source="desk")
    assert (result.status, result.limits_passed) == ("over_limit", ["spike"])


def test_it_learns_the_masses_the_links_the_friction_and_the_cells_bias():
    masses = [1.2, 0.8, 1.1, 0.9, 1.2, 0.8, 1.0, 1.2, 0.8, 0.9]
    truth = f"plant={{masses: {masses}, stiffness: 16, damping: 3, force_lag: 0.008}}"
    loop = crawl(load_scenario("ramp", [truth, "course.friction=0.4", slopes((0, 30))]), 6)
    estimator, learned = loop.controller.estimator, loop.controller.estimator.estimate.header
    assert list(estimator.estimate.masses) == pytest.approx(masses, rel=0.05)
    assert (learned.stiffness, learned.damping) == pytest.approx((16, 3), rel=0.1)
    assert learned.friction == pytest.approx(0.4, abs=0.04)
    assert learned.force_lag == pytest.approx(0.008, abs=0.002)
    biases = list(loop.simulator.sensing.spike_biases)
    assert list(estimator.spike_biases) == pytest.approx(biases, abs=0.2)


@pytest.mark.parametrize("lag", [0.02, 0.03, 0.045])
def test_it_learns_the_servos_lag(lag):
    """With a lag a quarter under the stated one, a fifth of random robots once passed a limit."""
    scenario = load_scenario("desk", ["robot.drive_lag=0.03", f"plant.drive_lag={lag}"])
    learned = crawl(scenario, 3).controller.estimator.estimate.header
    assert learned.drive_lag == pytest.approx(lag, abs=0.005)


@pytest.mark.parametrize("factor", [0.75, 1.3])
@pytest.mark.parametrize("seed", range(6))
def test_servos_that_are_quicker_or_slower_than_stated_keep_the_limits(compiled, seed, factor):
    scenario, _ = random_scenario(seed, None, ["servos"])
    plant = dataclasses.replace(scenario.plant, drive_lag=factor * scenario.robot.drive_lag)
    assert_finishes(simulate(dataclasses.replace(scenario, plant=plant)))


@pytest.mark.parametrize(
    "seed", [2_600_929, 2_601_897, 2_700_260, 2_701_476, 2_701_796, 2_701_816, 2_702_304]
)
def test_learning_the_servos_lag_takes_no_part_past_its_limit(compiled, seed):
    assert_finishes(simulate(random_scenario(seed)[0]))


def test_on_clamps_it_stops_promptly_where_the_descent_just_cancels_the_friction(compiled):
    """It once took a wave in which no clamp was ever fully closed, and needed 7 s to stop."""
    run = Run(steady_scenario(183))
    run.advance(2400)
    run.manager.speed = 0.0
    run.advance(600)
    assert (max(run.loop.simulator.chain.speeds) < 0.01, run.result().limits_passed) == (True, [])


def test_it_keeps_to_a_speed_that_it_is_given(run):
    trace = run("pacing.max_speed=0.7", "duration=16", trace=True).trace
    assert trace["v"][-2400:].mean() == pytest.approx(0.7, rel=0.02)


def test_saving_energy_costs_speed(run, compiled):
    course = "course.length=30", slopes((0, 30))
    fast, thrifty = run(*course), run(*course, "pacing.objective=energy")
    assert_finishes(thrifty, within=2.5 * fast.time_s)
    assert thrifty.energy_j < 0.7 * fast.energy_j


def test_on_bristles_that_grip_less_than_stated_it_learns_their_grip(run, compiled):
    gripping = "course.length=20", "plant.bristle_friction=2"
    assert_finishes(run(*gripping))
    # With one segment moving, the other nine need a grip of 1.92 on 60 degrees.
    result = run("plant.bristle_friction=2", "duration=150")
    climbs = result.status == "timed_out" and result.distance_m > 34
    assert result.reason.startswith("it slips on 6") or climbs
    assert result.limits_passed == [] and abs(result.odometry_error_m) < 0.5


@pytest.mark.parametrize(
    ("spike", "time"), [(i, t) for i in range(10) for t in (4.1, 0, 4.37)][SOME]
)
def test_it_carries_on_with_any_spike_failed(run, spike, time):
    result = run("course.length=30", slopes((0, 30)), f"faults=[{{time: {time}, spike: {spike}}}]")
    assert (result.distance_m >= 30, result.failed_spikes) == (True, (spike,))
    assert result.peak_spike_n <= 100
    assert result.peak_strain <= 1.6 * 0.4


@pytest.mark.parametrize("spike", range(10))
def test_without_cells_a_lone_anchor_that_gives_way_is_no_descent(run, compiled, spike):
    result = run("sensors.spike_force=false", f"faults=[{{time: 4, spike: {spike}}}]")
    assert (result.distance_m >= 75, result.failed_spikes) == (True, (spike,))
    assert result.peak_strain <= 1.6 * 0.4


def test_a_dead_link_beside_a_spike_under_test_does_not_run_away(compiled):
    run = Run(load_scenario("ramp", [SMALL, "duration=6", "faults=[{time: 2.1, actuator: 1}]"]))
    run.advance(300)
    run.loop.controller.estimator.estimate.loose_spikes[0] = 1.0
    run.advance(10**4)
    assert run.result().reason == "actuator 1 has failed"
    assert run.result().peak_strain <= 1.6 * 0.4


@pytest.mark.parametrize(
    "setup", [(), ("course.friction=0.3", slopes((0, 0))), (SMALL,)], ids=["ramp", "level", "small"]
)
@pytest.mark.parametrize(
    ("link", "time"), [(j, t) for j in range(1, 8) for t in (0, 4.0, 4.23)][SOME]
)
def test_it_stops_at_rest_and_names_a_failed_actuator(run, setup, link, time):
    result = run(*setup, f"faults=[{{time: {time}, actuator: {link}}}]", trace=True)
    assert (result.status, result.reason) == ("stopped", f"actuator {link} has failed")
    assert result.peak_spike_n <= 100
    assert result.peak_strain <= 1.6 * 0.4
    assert np.abs(result.trace["v"][-1]).max() < 0.02


def test_a_position_drive_names_a_failed_actuator_too(run):
    result = run("faults=[{time: 3, actuator: 2}]", source="desk")
    assert (result.reason, result.time_s < 5) == ("actuator 2 has failed", True)
    assert result.peak_strain <= 1.6 * 0.3


def test_a_motor_that_is_weaker_at_speed_than_stated_is_not_blamed(run, compiled):
    result = run("plant.no_load_speed=6")
    assert (result.distance_m >= 75, blames_a_sound_part(result)) == (True, False)


@pytest.mark.parametrize(
    ("overrides", "cause", "at_rest"),
    [
        (("robot.mass=50",), "heavy", True),
        (
            ("robot.mass=10", "robot.max_spike_force=200", slopes((0, 30), (3, 60))),
            "actuators on 6",
            True,
        ),
        (("robot.max_spike_force=9", slopes((0, 20), (3, 60))), "spikes on 6", True),
        (("course.friction=0.3", slopes((0, 0), (20, -30))), "descent of", True),
        ((slopes((0, 30), (20, 0)),), "no friction", True),
        ((slopes((0, 0)),), "sliding", False),
        (("course.friction=0.3", slopes((0, -25))), "sliding", False),
        (("course.length=0.5", slopes((0, -25))), "sliding", False),
    ][SOME],
)
def test_a_course_that_cannot_be_crawled_ends_with_the_cause(run, overrides, cause, at_rest):
    result = run(*overrides, trace=True)
    assert (result.status, cause in result.reason) == ("stopped", True)
    assert (np.abs(result.trace["v"][-1]).max() < 0.02) == at_rest


@pytest.mark.parametrize("edge", np.arange(14, 19, 0.25)[SOME])
def test_it_stops_before_a_descent_at_whatever_point_of_its_gait(run, edge):
    result = run("course.friction=0.3", slopes((0, 0), (edge, -30)), trace=True)
    assert "descent of" in result.reason and np.abs(result.trace["v"][-1]).max() < 0.02
    assert result.distance_m < edge + 4, "past 5.5 m, what is left on the level cannot hold it"


@pytest.mark.parametrize("time", [*np.linspace(3, 4, 24), *np.linspace(14, 15, 12 * JIT)][SOME])
def test_when_commands_cease_the_drives_stop_it_within_the_hardware_margin(time):
    scenario = assembly.for_hardware(load_scenario())
    simulator = crawl(scenario, time).simulator
    for _ in range(500):
        sense(simulator.sensing, simulator.chain, simulator.reading)
        drive(simulator, 0.005)
    assert limits_passed(peaks_of(simulator.chain), scenario.robot) == []
    assert max(simulator.chain.speeds) < 0.01


def test_servos_do_not_take_a_tether_for_slicker_ground(compiled):
    """The tether drags only while the tail moves."""
    run = Run(load_scenario("desk", ["robot.segments=3", "robot.tether_drag=0.5"]))
    run.advance(400)
    learned = run.loop.controller.estimator.estimate.header
    assert learned.friction == pytest.approx(run.scenario.course.friction, abs=0.05)


@pytest.mark.parametrize("seed", [493, 603])
def test_clamps_keep_their_limits_over_both_edges_of_a_ledge_in_a_descent(compiled, seed):
    """Level ground ahead must not ease the braking of the segments that still hang."""
    scenario = steady_scenario(seed)
    robot, (descent,) = scenario.robot, scenario.course.sections
    body = robot.segments * robot.rest_length
    ledge = Section(0.5 * body, 0.0), Section(0.5 * body + 4 * robot.rest_length, descent.slope_deg)
    course = dataclasses.replace(scenario.course, length=2.5 * body, sections=(descent, *ledge))
    assert_finishes(simulate(dataclasses.replace(scenario, course=course)))


@pytest.mark.parametrize("seed", [963, 1008])
def test_no_servo_saturates_and_springs_back_past_its_speed(compiled, seed):
    assert_finishes(simulate(steady_scenario(seed)))


def test_clamps_shut_fully_in_each_rest_so_that_it_cannot_run_away_downhill(compiled):
    assert_finishes(simulate(steady_scenario(825)))
