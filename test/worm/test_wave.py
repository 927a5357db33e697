"""Our method against its targets, with the default noise and delay."""

import numpy as np
import pytest
from worm.random_worms import broken_limits, random_scenario, stop_is_true

from worm_bringup import assembly, load_scenario, simulate, simulation
from worm_common.compile import JIT
from worm_control.sim.simulator import draw_noise, drive, sense

DESK = "robot={mass: 0.1, rest_length: 0.08}", "course.length=1.5"
SMALL = "robot={segments: 8, mass: 0.1, rest_length: 0.08, damping: 0.5, max_actuator_force: 6}"
HARD_SEEDS = 1042, 1156, 1185, 1302, 2181, 2594, 3544, 5066, 5886
"""Sharp edges, very weak spikes, steps in which nothing moves, and changes of stroke at speed."""
SOME = slice(None, None, 1 if JIT else 8)


def slopes(*sections):
    items = (f"{{start: {start}, slope_deg: {slope}}}" for start, slope in sections)
    return f"course.sections=[{', '.join(items)}]"


def assert_finishes(result, within=np.inf):
    assert (result.status, result.reason, broken_limits(result)) == ("finished", "", {})
    assert result.time_s <= within


def test_the_ramp(run):
    result = run()
    assert_finishes(result, within=28)
    assert abs(result.odometry_error_m) < 0.02


def test_a_seed_repeats_and_another_differs(run):
    peaks = [run("duration=2", f"sensors.seed={seed}").peak_spike_n for seed in (1, 1, 2)]
    assert peaks[0] == peaks[1] != peaks[2]


@pytest.mark.parametrize("seed", range(16)[SOME])
def test_the_ramp_with_each_mass_20_percent_off(run, seed):
    masses = (
        np.random.default_rng(seed).choice([0.8, 1.2], 10) if seed > 1 else [1.2 - 0.4 * seed] * 10
    )
    assert_finishes(run(f"plant.masses={list(map(float, masses))}"), within=34)


@pytest.mark.parametrize(
    "overrides",
    [
        ("course.friction=0.3", slopes((0, 0))),
        ("course.friction=0.3", slopes((0, -10))),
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
    ],
    ids=" ".join,
)
def test_other_robots_and_courses_need_no_tuning(run, overrides):
    assert_finishes(run("course.length=35", *overrides))


def test_the_built_in_desk_robot(run):
    assert_finishes(run(source="desk"), within=20)


@pytest.mark.parametrize("seed", [*range(60), *HARD_SEEDS][SOME])
def test_a_random_robot_finishes_within_limits_or_stops_for_a_true_reason(compiled, seed):
    result = simulate(random_scenario(seed))
    assert not broken_limits(result)
    assert result.status == "finished" or stop_is_true(result)


def test_it_learns_masses_and_friction():
    masses = [1.2, 0.8, 1.1, 0.9, 1.2, 0.8, 1.0, 1.2, 0.8, 0.9]
    scenario = load_scenario(
        "ramp", [f"plant.masses={masses}", "course.friction=0.4", slopes((0, 0))]
    )
    estimate = crawl(scenario, 4.9).controller.estimator.estimate
    assert list(estimate.masses) == pytest.approx(masses, rel=0.02)
    assert estimate.header.friction == pytest.approx(0.4, abs=0.01)


def test_it_keeps_to_a_speed_that_it_is_given(run):
    trace = run("pacing.max_speed=0.7", "duration=12", trace=True).trace
    assert trace["v"][-800:].mean() == pytest.approx(0.7, rel=0.01)


def test_on_bristles_that_grip_less_than_stated_it_slips_but_crawls(run):
    ground = "robot.bristle_friction=1.5", "course.friction=0.2", "course.length=20", slopes((0, 0))
    gripping, slipping = run(*ground), run(*ground, "plant.bristle_friction=0.8")
    assert_finishes(gripping)
    assert_finishes(slipping)
    assert abs(gripping.odometry_error_m) < 0.01 < slipping.odometry_error_m


@pytest.mark.parametrize(
    ("spike", "time"), [(i, t) for i in range(10) for t in (0, 4.1, 4.37)][SOME]
)
def test_it_carries_on_with_any_spike_failed(run, spike, time):
    result = run(
        "course.length=30",
        slopes((0, 30)),
        f"faults=[{{time: {time}, spike: {spike}}}]",
        trace=True,
    )
    assert (result.status, result.failed_spikes) == ("finished", (spike,))
    assert result.time_s < 16
    assert result.peak_spike_n <= 100
    assert result.peak_strain <= 1.6 * 0.4
    later = result.trace["x"][result.trace["time"] > time + 2]
    assert np.abs(np.diff(later, axis=1) + 1).max() <= 0.4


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


@pytest.mark.parametrize(
    ("overrides", "cause", "at_rest"),
    [
        (("robot.mass=50",), "heavy", True),
        (("robot.mass=6", slopes((0, 30), (3, 60))), "actuators on 60 deg", True),
        (("robot.max_spike_force=11", slopes((0, 20), (3, 60))), "spikes on 60 deg", True),
        (("course.friction=0.3", slopes((0, 0), (20, -30))), "descent of 30 deg", True),
        ((slopes((0, 30), (20, 0)),), "no friction", True),
        ((slopes((0, 0)),), "sliding", False),
        (("course.friction=0.3", slopes((0, -25))), "sliding", False),
        (("course.length=0.5", slopes((0, -25))), "sliding", False),
    ],
)
def test_a_course_that_cannot_be_crawled_ends_with_the_cause(run, overrides, cause, at_rest):
    result = run(*overrides, trace=True)
    assert (result.status, cause in result.reason) == ("stopped", True)
    assert (np.abs(result.trace["v"][-1]).max() < 0.02) == at_rest


@pytest.mark.parametrize("time", np.linspace(3, 4, 24)[SOME])
def test_when_commands_cease_the_drives_stop_it_within_the_hardware_margin(time):
    """W1."""
    simulator = crawl(assembly.for_hardware(load_scenario()), time).simulator
    for _ in range(500):
        sense(simulator)
        drive(simulator, 0.005)
    peaks = simulator.chain.header
    assert (peaks.peak_swing < 0.4, peaks.peak_spike < 100, max(simulator.chain.speeds) < 0.01) == (
        True,
    ) * 3


def crawl(scenario, duration):
    """Return the loop's state after up to 5 s."""
    loop, manager, schedule = simulation.assemble(scenario, trace=False)
    schedule.gait_changes = 1000
    draw_noise(loop.simulator, np.random.default_rng(0))
    simulation.run_built_in_parts(loop, manager, schedule, round(duration * 200))
    return loop
