"""Files as release 0.1.0 wrote them open whole. They are users' files: never write them again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from jansen_leg import load_design
from jansen_leg.design_file import to_mapping
from lift_planner.body.body import load_body
from worm_bringup import load_scenario, simulate
from worm_common.settings.records import to_plain

HERE = Path(__file__).parent
DESIGN_KEYS = (
    *("dimensions", "x", "y", "rotation_deg", "mirror", "phase_deg", "direction"),
    *("branches", "crank_profile", "leg", "target"),
)


def each(pattern):
    return pytest.mark.parametrize("path", sorted(HERE.glob(pattern)), ids=lambda path: path.stem)


def values_in(tree, place=""):
    """Return every value by its place. A null asks for the default, which may be filled in."""
    if isinstance(tree, list | tuple):
        tree = dict(enumerate(tree))
    if not isinstance(tree, dict):
        return {} if tree is None else {place: tree}
    return {k: v for key in tree for k, v in values_in(tree[key], f"{place}/{key}").items()}


def assert_holds(opened, stored):
    wanted, found = values_in(stored), values_in(opened)
    assert {place: found.get(place) for place in wanted} == wanted


@each("scenario_*.yaml")
def test_a_scenario_keeps_every_value(path):
    assert_holds(to_plain(load_scenario(path)), yaml.safe_load(path.read_bytes()))


@each("body_*.yaml")
def test_a_body_keeps_every_value(path):
    assert_holds(to_plain(load_body(path)), yaml.safe_load(path.read_bytes()))


@each("design_*.json")
def test_a_design_keeps_every_value_and_its_foot_path(path):
    design, stored = load_design(path), json.loads(path.read_bytes())
    assert_holds(to_mapping(design), {key: stored[key] for key in DESIGN_KEYS})
    foot = np.loadtxt(HERE / f"{path.stem}_path.csv", delimiter=",", skiprows=1) @ [1, 1j]
    assert design.path(len(foot)) == pytest.approx(foot, abs=1e-6)


def test_a_scenario_that_names_code_runs_with_its_plugin():
    scenario = load_scenario(HERE / "scenario_own_parts.yaml", plugins=[HERE / "mine.py"])
    assert simulate(scenario).status == "finished"


def test_a_recording_gives_the_same_report_even_into_its_own_folder(worm, tmp_path):
    """The bag is the start of one that `record:=` made, compressed by `ros2 bag convert`."""
    run = shutil.copytree(HERE / "recording", tmp_path / "run")
    done = worm("report", run, "--json", "--out", run)
    figures = json.loads(done.stdout)
    assert (done.returncode, figures["status"]) == (0, "finished")
    names = "time_s", "distance_m", "peak_spike_n", "peak_actuator_n"
    assert [figures[name] for name in names] == pytest.approx([1.51, 0.5002, 32.30, 47.56], 1e-3)
    assert (run / "trace.csv").is_file()
    assert (run / "scenario.yaml").read_text() == (HERE / "recording/scenario.yaml").read_text()
