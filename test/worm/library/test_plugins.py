"""A scenario is data: code runs only if the user names it or has installed it."""

import dataclasses
import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from worm_bringup import Parts, load_scenario, simulate
from worm_common.errors import InputError
from worm_common.settings.records import to_yaml

ROOT = Path(__file__).parents[3]
MINE = ROOT / "test" / "released" / "mine.py"
OWN_PARTS = MINE.with_name("scenario_own_parts.yaml")
TELLTALE = "open('ran', 'w')\n"


def ripple(robot, depth):
    lags = np.arange(1, robot.segments) / robot.segments
    return lambda phase: robot.rest_length * (1 + depth * np.sin(2 * np.pi * (phase - lags)))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("sim", "scenario.yaml"), "--plugin mine.py"),
        (("sweep", "scenario.yaml", "--vary", "robot.mass=1,2"), "--plugin mine.py"),
        (("compare", "scenario.yaml", "--manager", "paper"), "--plugin mine.py"),
        (("report", "."), "bag"),
    ],
)
def test_nothing_in_a_strangers_folder_runs(tmp_path, arguments, named):
    (tmp_path / "scenario.yaml").write_text(OWN_PARTS.read_text())
    (tmp_path / "bag").mkdir()
    for name in "mine", "click", "numba", "rosbags", "rich":
        (tmp_path / f"{name}.py").write_text(TELLTALE)
    done = subprocess.run(
        [sys.executable, "-m", "worm_bringup", *arguments],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, sys.path)])},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, named in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "ran").exists()


def test_a_gait_that_begins_away_from_the_rest_length_makes_no_link_jump():
    parts = Parts(gait=functools.partial(ripple, depth=0.2), manager=lambda robot: lambda _: 0.2)
    desk = load_scenario("desk", ["course.length=null", "duration=6"])
    assert simulate(dataclasses.replace(desk, parts=parts)).peak_link_speed < 0.03


def test_a_plugin_serves_a_sweep_with_and_without_numba(worm, monkeypatch):
    arguments = "sweep", OWN_PARTS, "--plugin", MINE, "--vary", "robot.mass=1,2", "--json"
    for disabled in os.environ.get("NUMBA_DISABLE_JIT", "0"), "1":
        monkeypatch.setenv("NUMBA_DISABLE_JIT", disabled)
        runs = json.loads(worm(*arguments).stdout)["runs"]
        assert [run["status"] for run in runs] == ["finished", "finished"]


def test_a_plugin_keeps_its_name_in_a_file_and_its_folder_off_the_path():
    before = list(sys.path)
    assert to_yaml(load_scenario(OWN_PARTS, plugins=[MINE])) == to_yaml(load_scenario(OWN_PARTS))
    assert sys.path == before
    with pytest.raises(InputError, match=r"--plugin mine\.py"):
        simulate(load_scenario(OWN_PARTS))  # naming it for one scenario does not for the next


def test_a_callable_takes_parameters_and_a_file_shows_them():
    base = load_scenario(OWN_PARTS, ["course.length=null", "duration=2"])
    shallow, deep = (
        dataclasses.replace(base, parts=Parts(gait=functools.partial(ripple, depth=depth)))
        for depth in (0.1, 0.2)
    )
    assert simulate(deep).peak_strain == pytest.approx(2 * simulate(shallow).peak_strain, rel=0.25)
    assert "ripple(depth=0.2)" in to_yaml(deep)


@pytest.mark.parametrize("value", ["kit", "kit:stiff"])
def test_an_installed_module_runs_only_as_an_entry_point(tmp_path, monkeypatch, value):
    (tmp_path / "kit.py").write_text(MINE.read_text())
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "kit", raising=False)
    scenario = load_scenario("ramp", ["course.length=0.1", "parts.law=kit:stiff"])
    with pytest.raises(InputError, match="--plugin"):
        simulate(scenario)
    assert "kit" not in sys.modules
    record = tmp_path / "installed" / "kit-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: kit\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[worm_bringup.plugins]\nkit = {value}\n")
    monkeypatch.syspath_prepend(record.parent)
    assert simulate(scenario).status == "finished"


@pytest.mark.parametrize(
    ("code", "part", "named"),
    [
        ("def law(", "own:law", "SyntaxError"),
        ("\nimport nowhere", "own:law", "own.py, line 2: ModuleNotFoundError"),
        ("def other(robot): pass", "own:law", "no function `law`. It has other"),
        ("import os", "own:os.abort", "no function `os.abort`"),
        ("def law(robot):\n  return lambda *_: 1 / 0", "own:law", "line 2: ZeroDivisionError"),
    ],
)
def test_a_fault_in_a_plugin_is_named_with_its_line(tmp_path, code, part, named):
    (tmp_path / "own.py").write_text(code)
    with pytest.raises(InputError) as error:
        simulate(load_scenario("ramp", [f"parts.law={part}"], [tmp_path / "own.py"]))
    assert named in str(error.value)
