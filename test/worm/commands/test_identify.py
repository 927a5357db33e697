"""`worm identify` finds a known robot in a noisy log, and `worm report` reads the same CSV."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
from worm.logged_runs import STATED, crawl, write_log

from worm_bringup import load_scenario
from worm_bringup.closed_loop.simulation import Run
from worm_bringup.studies.identify.fit import UNITS, identify
from worm_bringup.studies.identify.model import TIMING
from worm_bringup.studies.recorded.log import read_log
from worm_bringup.studies.recorded.report import report
from worm_common.errors import InfeasibleError, InputError
from worm_common.settings.records import to_yaml

SCENARIO = load_scenario("ramp", STATED)
COMMON = {"stiffness": 18.0, "damping": 3.0, "friction": 0.25}


@functools.cache
def logged(physics="builtin", **parts):
    if physics == "mujoco":
        pytest.importorskip("mujoco")
    keys = [
        f"{'course' if k == 'friction' else 'plant'}.{k}={v}" for k, v in (COMMON | parts).items()
    ]
    return crawl([*keys, f"physics={physics}"], 20.0)


@pytest.fixture
def fit(tmp_path):
    def run(columns, without=()):
        path = write_log(tmp_path / "log.csv", columns, without)
        return identify(read_log(path, SCENARIO), SCENARIO)

    return run


@pytest.fixture
def stated(tmp_path):
    (tmp_path / "robot.yaml").write_text(to_yaml(SCENARIO))
    return str(tmp_path / "robot.yaml")


@pytest.mark.parametrize("physics", ["builtin", "mujoco"])
@pytest.mark.parametrize(
    "parts",
    [{"force_lag": 0.02}, {"backlash": 0.015}, {"bristle_friction": 1.5}, {"link_friction": 2.0}],
    ids=lambda parts: next(iter(parts)),
)
def test_each_value_is_found_within_a_tenth_and_within_its_uncertainty(fit, physics, parts):
    found = fit(logged(physics, **parts)[0])
    for name, true in (COMMON | parts).items():
        assert found.values.get(name) == pytest.approx(true, rel=0.1), (name, found.not_shown)
        assert abs(found.values[name] - true) < 3 * found.doubts[name]
    absent = set(UNITS) - set(COMMON | parts)
    assert not any(found.values.get(name) for name in absent), "it invents nothing"
    assert sorted([*found.values, *found.not_shown]) == sorted(UNITS)


def test_noise_on_the_forces_and_gaps_in_the_log_bias_nothing(fit):
    columns, random = dict(logged()[0]), np.random.default_rng(0)
    kept = (columns["time"] % 4.0 < 3.7) & (random.random(len(columns["time"])) > 0.01)
    for name, values in columns.items():
        columns[name] = (values + name.startswith("actuator") * random.normal(0, 2, len(kept)))[
            kept
        ]
    found = fit(columns)
    assert {name: found.values[name] for name in COMMON} == pytest.approx(COMMON, rel=0.1)
    assert (found.masses, "force_lag" in found.not_shown) == (None, True)


def test_a_steady_gait_with_wrong_masses_gives_values_within_their_uncertainty(run, tmp_path):
    """Damping hardly shows there, and looks like an end segment's mass."""
    keys = ["course.length=null", "duration=20", "judge_limits=false"]
    stated, random = load_scenario("desk", keys), np.random.default_rng(1)
    masses = np.array(stated.robot.masses) * random.uniform(0.8, 1.2, stated.robot.segments)
    trace = run(*keys, f"plant.masses={masses.tolist()}", source="desk", trace=True).trace
    columns = {"time": trace["time"]}
    for j, lengths in enumerate(-np.diff(trace["x"], axis=1).T, 1):
        columns[f"length_{j}"] = random.normal(lengths, 4e-5)
        columns[f"actuator_{j}"] = random.normal(trace[f"actuator_{j}"], 0.1)
    found = identify(read_log(write_log(tmp_path / "log.csv", columns), stated), stated)
    assert {"stiffness", "friction"} <= set(found.values)
    for name, value in found.values.items():
        assert abs(value - found.stated_value(name)) < 3 * found.doubts[name], name


def test_one_friction_is_not_written_over_a_course_that_has_several(tmp_path):
    sections = "course.sections=[{start: 0, slope_deg: 0}, {start: 1, slope_deg: 0, friction: 0.6}]"
    stated = load_scenario("ramp", [*STATED, sections, "course.friction=0.2"])
    columns, _ = crawl([sections, "course.friction=0.2"], 6.0)
    found = identify(read_log(write_log(tmp_path / "log.csv", columns), stated), stated)
    assert "friction" in found.not_shown and found.corrected().course == stated.course


def test_wrong_masses_are_found_and_do_not_pass_for_stiffness(fit):
    found = fit(logged(mass="[1.25, 0.8, 1, 1.2, 1.1]")[0])
    assert found.corrected().robot.mass == pytest.approx((1.25, 0.8, 1, 1.2, 1.1), rel=0.04)
    assert {name: found.values[name] for name in COMMON} == pytest.approx(COMMON, rel=0.1)


@pytest.mark.parametrize(
    ("without", "shown"),
    [(("spike", "slope"), set(COMMON)), (("actuator",), {"friction"}), (("spike", "act"), set())],
)
def test_it_names_what_a_log_with_fewer_columns_cannot_show(fit, without, shown):
    found = fit(logged()[0], without)
    assert found.values == pytest.approx({name: COMMON[name] for name in shown}, rel=0.1)
    assert set(found.not_shown) == set(UNITS) - shown


def test_the_fits_slopes_are_derivatives(fit):
    balance = fit(logged(bristle_friction=1.5)[0]).balance
    view, model = balance.every_sample(1), balance.model
    nudged = balance.values + 1e-9 * np.eye(len(balance.values))
    forces, *moved = (view.forces(model.acting(row)) for row in [balance.values, *nudged])
    slopes = view.misfit_slopes(balance.values, forces, list((moved[TIMING] - forces) / 1e-9))
    changes = np.array(list(map(view.misfits, nudged, moved))) - view.misfits(
        balance.values, forces
    )
    np.testing.assert_allclose(slopes, changes / 1e-9, rtol=1e-3, atol=1e-3)


def test_forces_of_the_wrong_sign_are_refused(fit):
    flipped = {k: -v if k.startswith("actuator") else v for k, v in logged()[0].items()}
    with pytest.raises(InfeasibleError, match="positive when they contract"):
        fit(flipped)


def test_the_command_writes_a_scenario_that_opens_and_a_plot(worm, tmp_path, stated):
    log = write_log(tmp_path / "log.csv", logged(force_lag=0.02)[0])
    done = worm("identify", log, "--scenario", stated, "--json", "--out", tmp_path / "out")
    figures, corrected = json.loads(done.stdout), load_scenario(tmp_path / "out" / "scenario.yaml")
    assert (done.returncode, figures["bristle_friction"]) == (0, None)
    assert corrected.robot.force_lag == pytest.approx(figures["force_lag"], rel=1e-3)
    assert corrected.robot.expected_friction == corrected.course.friction > 0.2
    assert (tmp_path / "out" / "fit.png").stat().st_size > 10_000


@pytest.mark.parametrize("command", ["identify", "report"])
@pytest.mark.parametrize(
    ("rows", "said"), [(0, "too short"), (200, "too short"), (None, "at rest")]
)
def test_a_short_or_idle_log_exits_1(worm, tmp_path, stated, command, rows, said):
    columns = {name: values[:rows] for name, values in logged()[0].items()}
    if rows is None:
        noise = np.random.default_rng(0).normal(1.0, 0.001, (4, len(columns["time"])))
        columns |= {f"length_{j + 1}": lengths for j, lengths in enumerate(noise)}
    done = worm(command, write_log(tmp_path / "log.csv", columns), "--scenario", stated)
    assert (done.returncode, said in done.stderr) == (1, True), done.stderr


def test_a_spreadsheets_log_reads_as_a_clean_one(tmp_path):
    columns = {name: values[:50] for name, values in logged()[0].items()}
    clean = read_log(write_log(tmp_path / "clean.csv", columns), SCENARIO)
    typed = {
        f"{name.title()} (mm)" if "length" in name else name.upper(): values
        * (1e3 if "length" in name else 1)
        for name, values in reversed(columns.items())
    }
    text = write_log(tmp_path / "typed.csv", typed).read_text().replace(",", ";").replace(".", ",")
    (tmp_path / "typed.csv").write_text(f"\ufeffRun 7\n\n{text}\n;;;\n", encoding="utf-8")
    read = read_log(tmp_path / "typed.csv", SCENARIO)
    for name in "period", "lengths", "forces", "spikes", "slopes_deg":
        assert getattr(read, name) == pytest.approx(getattr(clean, name))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda c: c.pop("length_3"), "`length_3` is missing"),
        (lambda c: c.update(length_5=c["length_1"]), "`length_5` is too many"),
        (lambda c: c.update(actuator_2=c["time"] * np.nan), "`actuator_2` is empty"),
        (lambda c: c.pop("time"), "no header with `time`"),
        (lambda c: c.update(time=c["time"] * 1e3), "in seconds"),
        (lambda c: c.update(time=c["time"] % 0.1), "goes back"),
        (lambda c: c.update({f"length_{j}": c["length_1"] - 1 for j in range(1, 5)}), "whole"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(tmp_path, change, said):
    columns = {name: values[:50] for name, values in logged()[0].items()}
    change(columns)
    with pytest.raises(InputError, match=said):
        read_log(write_log(tmp_path / "log.csv", columns), SCENARIO)


def test_a_bag_of_the_first_release_is_read_in_si_units():
    pytest.importorskip("rosbags")
    folder = Path(__file__).parents[2] / "released" / "recording"
    scenario = load_scenario(folder / "scenario.yaml")
    log = read_log(folder, scenario)
    assert log.period == pytest.approx(1 / scenario.sensors.rate, rel=0.05)
    assert log.lengths.mean() == pytest.approx(scenario.robot.rest_length, rel=0.2)


def test_a_report_of_a_csv_has_the_runs_figures(tmp_path, stated):
    columns, truth = logged()
    result = report(write_log(tmp_path / "log.csv", columns), stated)
    assert result.distance_m == pytest.approx(truth["distance_m"], rel=0.03)
    assert result.energy_j == pytest.approx(truth["energy_j"], rel=0.05)
    assert (result.limits_passed, result.peak_error_m) == ([], None)


def test_a_report_claims_no_force_that_was_not_logged(worm, tmp_path, stated):
    log = write_log(tmp_path / "log.csv", logged()[0], ("spike", "actuator", "slope"))
    done = worm("report", log, "--scenario", stated, "--json", "--out", tmp_path / "out")
    figures = json.loads(done.stdout)
    assert [figures[name] for name in ("peak_spike_n", "peak_actuator_n", "energy_j")] == [None] * 3
    assert (done.returncode, (tmp_path / "out" / "loads.png").exists()) == (0, True)


def test_an_imus_bias_and_bristles_that_slip_most_of_the_time_do_not_pass_for_friction(fit):
    for parts in {"friction": 0.15}, {"friction": 0.43, "bristle_friction": 1.1}:
        assert fit(logged(**parts)[0]).values["friction"] == pytest.approx(parts["friction"], 0.04)


@pytest.mark.parametrize("stamped_when_measured", [False, True])
def test_a_short_lag_is_told_from_the_logs_own_delay(fit, stamped_when_measured):
    columns = {
        name: np.roll(values, -stamped_when_measured * name.startswith(("length", "spike")))[:-1]
        for name, values in logged(force_lag=0.01)[0].items()
    }
    assert fit(columns).values["force_lag"] == pytest.approx(0.01, rel=0.1)


def test_a_clamp_crawlers_trace_gives_its_friction_and_its_work(worm, tmp_path):
    """Clamps hold both ways, and their cells miss what friction bears."""
    shorter = ["--set", "course.length=0.5", "--set", "course.and_back=false"]
    truth = json.loads(worm("sim", "pipe", *shorter, "--json", "--out", tmp_path).stdout)
    scenario = load_scenario(tmp_path / "scenario.yaml")
    found = identify(read_log(tmp_path / "trace.csv", scenario), scenario)
    assert found.values["friction"] == pytest.approx(0.3, rel=0.02)
    assert report(tmp_path / "trace.csv").energy_j == pytest.approx(truth["energy_j"], rel=0.03)


def test_the_controller_on_clamps_learns_the_friction_that_a_bags_power_rests_on():
    run = Run(load_scenario("pipe", ["course.length=0.3", "robot.expected_friction=0.2"]))
    while not run.ended:
        run.advance(100)
    assert run.loop.controller.estimator.estimate.header.friction == pytest.approx(0.3, rel=0.1)
