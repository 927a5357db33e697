"""`worm sim`, `gaits`, `compare`, `sweep` and `report`, as a user runs them."""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

SHORT = "--set", "course.length=3"
PLUGINS = """
import numpy as np

def ripple(robot):
    lags = np.arange(1, robot.segments) / robot.segments
    return lambda phase: robot.rest_length * (1 + 0.2 * np.sin(2 * np.pi * (phase - lags)))

def stiff(robot):
    return lambda now, aim: 900 * (now.lengths - aim.lengths) + 15 * (now.rates - aim.rates)

def broken(robot):
    return lambda reading, wanted: [1, 2]
"""


def test_sim_writes_its_figures_plots_trace_and_a_scenario_that_repeats_it(worm, tmp_path):
    figures = json.loads(worm("sim", *SHORT, "--json", "--out", tmp_path, "--animate").stdout)
    trace = np.genfromtxt(tmp_path / "trace.csv", delimiter=",", names=True)
    assert trace["time"][-1] == pytest.approx(figures["time_s"])
    assert trace["x_0"][-1] == pytest.approx(figures["head_distance_m"])
    work = sum(
        np.maximum(trace[f"actuator_{j}"] * (trace[f"v_{j}"] - trace[f"v_{j - 1}"]), 0.0)
        for j in range(1, 10)
    )
    assert work.mean() == pytest.approx(figures["mean_power_w"], rel=0.05)
    assert {"v_9", "spike_0", "actuator_9", "reference_1", "slope_9"} < set(trace.dtype.names)
    assert Image.open(tmp_path / "worm.gif").n_frames > 20
    assert Image.open(tmp_path / "loads.png").size == Image.open(tmp_path / "motion.png").size
    again = json.loads(worm("sim", tmp_path / "scenario.yaml", "--json").stdout)
    assert again | {"seconds": 0} == figures | {"seconds": 0}


@pytest.mark.parametrize(
    ("override", "status"), [("robot.mass=50", "stopped"), ("duration=1", "timed_out")]
)
def test_a_goal_out_of_reach_is_exit_1_with_a_reason(worm, override, status):
    done = worm("sim", "--set", override, "--json")
    figures = json.loads(done.stdout)
    assert (done.returncode, figures["status"], bool(figures["reason"])) == (1, status, True)


def test_a_run_that_gets_there_past_a_limit_is_exit_1_in_every_form(worm, tmp_path):
    weaker = *SHORT, "--set", "plant.max_spike_force=15"
    done = worm("sim", *weaker, "--json")
    figures = json.loads(done.stdout)
    assert (done.returncode, figures["status"]) == (1, "over_limit")
    assert figures["limits_passed"] == ["spike"]
    assert re.search(r"limits passed +spike", worm("sim", *weaker).stdout)
    worm("sweep", *SHORT, "--vary", "plant.max_spike_force=15,100", "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "sweep.csv").open()))
    assert [row["limits_passed"] for row in rows] == ["spike", ""]
    assert float(rows[0]["energy_j"]) == figures["energy_j"]
    assert len(rows[0]["peak_link_power_w"].split()) == 9


def test_an_error_that_was_never_measured_is_null_beside_its_tube(worm):
    early = "sim", "--set", "duration=1"
    figures = json.loads(worm(*early, "--json").stdout)
    assert [figures[key] for key in ("peak_error_m", "rms_error_m", "tube_m")] == [None, None, 0.05]
    assert "not measured, in a tube of 50 mm" in worm(*early).stdout


def test_a_report_takes_the_folder_that_a_simulation_wrote(worm, tmp_path):
    simulated = json.loads(worm("sim", "desk", "--json", "--out", tmp_path).stdout)
    reported = json.loads(worm("report", tmp_path, "--json").stdout)
    assert reported["distance_m"] == pytest.approx(simulated["distance_m"], rel=0.03)


def test_a_recording_is_held_to_the_limits_of_its_robot(worm, tmp_path):
    """Its spikes carried 32 N."""
    run = shutil.copytree(Path(__file__).parents[2] / "released/recording", tmp_path / "run")
    stated = (run / "scenario.yaml").read_text()
    (run / "scenario.yaml").write_text(stated.replace("spike_force: 100.0", "spike_force: 25"))
    done = worm("report", run, "--json")
    assert (done.returncode, json.loads(done.stdout)["limits_passed"]) == (1, ["spike"])


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("sim", "nowhere.yaml"), "nowhere.yaml"),
        (("sim", "--set", "robot.mass"), "KEY=VALUE"),
        (("sim", "--animate"), "--out"),
        (("sim", "--set", "robot.backlash=0.5"), "robot.backlash"),
        (("sim", "--set", "parts.law=nowhere:law"), "parts.law"),
        (("sim", "--set", "robot.segments=1000", "--out", "{}"), "duration"),
        (("gaits", "--segments", "41"), "up to 40"),
        (("sweep", "--vary", "robot.mas=1,2"), "robot.mas"),
        (("sweep", "--vary", "duration=1:2:1000", "--seeds", "101"), "limit"),
        (("sweep", "--vary", "robot.mass=1,2", "--vary", "robot.mass=3"), "second time"),
        (("sweep", "--vary", "robot.mass=1,2", "--vary", "Robot=null"), "second time"),
        (("sim", "--plugin", "nowhere.py"), "nowhere.py"),
        (("sim", "~nobody-at-all/a.yaml"), "no such file"),
        (("compare", "--law", "magic"), "parts.law"),
        (("report", "{}"), "scenario"),
        (("report", "{}", "--scenario", "ramp"), "bag"),
    ],
)
def test_bad_input_is_exit_2_and_one_line(worm, tmp_path, arguments, named):
    done = worm(*(word.format(tmp_path) for word in arguments))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr


def test_a_scenario_names_a_users_own_gait_and_law(worm, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)
    scenario, plugin = tmp_path / "mine.yaml", ("--plugin", tmp_path / "mine.py")
    scenario.write_text(
        "duration: 6\ncourse: {length: null}\nparts: {law: 'mine:stiff'}\npacing: {max_speed: 0.5}"
    )
    own_law = json.loads(worm("sim", scenario, *plugin, "--json").stdout)
    ripple = "--set", "parts={gait: 'mine:ripple'}", "--set", "gait={frequency: 0.2}"
    own_gait = json.loads(worm("sim", scenario, *plugin, "--json", *ripple).stdout)
    assert (own_law["distance_m"] > 1, own_law["peak_error_m"] > 0.01) == (True, True)
    assert (own_gait["distance_m"] > 1, own_gait["peak_strain"] < 0.3) == (True, True)
    broken = worm("sim", scenario, *plugin, "--set", "parts.law=mine:broken")
    assert "9 finite values" in broken.stderr


def test_gaits_scores_each_count_from_1(worm, tmp_path):
    gaits = json.loads(worm("gaits", "--segments", 3, "--json", "--out", tmp_path).stdout)["gaits"]
    assert len(gaits) == 12
    assert [min(g["score"] for g in gaits if len(g["resting"]) == a) for a in (1, 2)] == [1, 1]
    assert {"ranking.png", "gait.png", "speed_power.png"} < {
        path.name for path in tmp_path.iterdir()
    }


def test_gaits_gives_our_speeds_each_at_no_less_than_the_work_against_friction(worm):
    ours = json.loads(worm("gaits", "desk", "--segments", 3, "--json").stdout)["ours"]
    top, *capped = ours["paces"]
    assert 0.7 < top["speed_m_s"] / ours["best_known_speed"] < 1.05
    assert [p["speed_m_s"] for p in capped] == pytest.approx([p["max_speed"] for p in capped], 0.1)
    assert all(0.29 < pace["cost_of_transport"] < 0.5 for pace in ours["paces"])


def test_compare_on_servos_says_what_stands_in_and_gives_rows_on_equal_terms(worm):
    short = "--set", "course.length=0.3", "--seeds", 1, "--json"
    table = json.loads(worm("compare", "desk", *short).stdout)
    assert table["cases"][0]["name"] == "the paper's gait"
    assert "servos" in table["notes"][0]
    papers, ours, equal_links, equal_power = table["runs"]
    assert ours["speed_m_s"] > 2 * papers["speed_m_s"]
    assert equal_links["peak_link_speed"] <= 1.01 * papers["peak_link_speed"]
    assert 0.9 < equal_power["mean_power_w"] / papers["mean_power_w"] <= 1.0


def test_an_ablation_leaves_out_the_mixes_that_a_robot_cannot_run(worm):
    short = "--set", "course.length=0.05", "--seeds", 1, "--json"
    table = json.loads(worm("compare", "desk", "--ablation", *short).stdout)
    assert (len(table["cases"]), "4 mixes are left out" in table["notes"][0]) == (3, True)


def test_compare_runs_each_mix_on_the_same_seeds(worm, tmp_path):
    arguments = "--gait", "wave", "--gait", "paper", "--seeds", 2, "--json", "--out", tmp_path
    table = json.loads(worm("compare", *SHORT, *arguments).stdout)
    wave, paper = table["cases"]
    assert [run["seed"] for run in table["runs"]] == [0, 1, 0, 1]
    assert wave["speed_m_s"]["mean"] > 2 * paper["speed_m_s"]["mean"]
    assert wave["peak_spike_n"]["deviation"] > 0
    assert (tmp_path / "compare.png").is_file()


def test_a_failed_run_of_a_sweep_loses_no_other_and_text_stays_text(worm, tmp_path):
    done = worm("sweep", *SHORT, "--vary", "robot.mass=1,'=1+1',50,@x", "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "sweep.csv").open()))
    assert done.returncode == 0
    assert [row["status"] for row in rows] == ["finished", "error", "stopped", "error"]
    assert rows[3]["robot.mass"] == "'@x"
    assert (tmp_path / "sweep.png").is_file()
