import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from in_process import worm
from leg import walks
from PIL import Image

from jansen_leg import TABLE_1
from jansen_leg.export import pictures
from jansen_leg.fitting import coordinate_descent
from jansen_leg.fitting.metrics import shape_rms
from worm_common.compiling.decorators import JIT

ROOT = Path(__file__).parents[2]


def result_of(run):
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_path_of_a_built_in_design_is_not_rounded():
    path = result_of(worm("leg", "path", "--design", "report", "--points", 4, "--json"))["path"]
    np.testing.assert_allclose(np.array(path) @ [1, 1j], TABLE_1["report"].turn(4)[-1], atol=1e-12)


def test_a_fit_prints_its_dimensions_and_writes_what_the_other_commands_load(tmp_path):
    run = worm("leg", "fit", "example", "--out", tmp_path, "--animate")
    saved = json.loads((tmp_path / "design.json").read_text())
    assert "0.43 m is a guess" in run.stdout, (
        "angles give no lengths, and the knee's limits need them"
    )
    assert re.search(rf"c +OA +{1e3 * saved['dimensions']['c']:.2f}", run.stdout)
    written = "design.json gait.png leg.png leg.gif loads.png exploded.png stride.csv"
    written += " parts.svg parts.dxf parts.csv leg.urdf leg.xml"
    assert {file.name for file in tmp_path.glob("[!.]*")} == set(written.split())
    assert "no medical device" in run.stdout
    design = ("--design", tmp_path / "design.json", "--json")
    path = np.array(result_of(worm("leg", "path", "--points", 720, *design))["path"]) @ [1, 1j]
    target = np.array(saved["target"]) @ [1, 1j]
    assert 1e3 * shape_rms(path, target) == pytest.approx(saved["rms_mm"], rel=0.02)
    assert saved["rms_mm"] < 1.5
    stride = np.genfromtxt(tmp_path / "stride.csv", delimiter=",", names=True)
    built = result_of(worm("leg", "build", *design))
    assert built["peak_torque_nm"] == pytest.approx(np.abs(stride["torque_nm"]).max())
    coarse = result_of(worm("leg", "build", "--tolerance-mm", "2,0", *design))
    assert coarse["worst_drift_mm"] == pytest.approx(20 * stride["worst_drift_mm"].max())
    assert not built["dangers"] and "beyond the leg's reach" in coarse["dangers"][0]


def test_a_sheet_that_cannot_bear_the_load_is_exit_1_and_names_the_part():
    run = worm("leg", "build", "--design", "example", "--thickness-mm", 6, "--json")
    assert (run.returncode, run.stdout) == (1, "")
    assert re.search(r"In 6 mm birch plywood, .*(link_\w|plate_\w+|crank|frame)", run.stderr)


def test_a_released_design_is_sized_and_called_unsafe():
    built = result_of(
        worm("leg", "build", "--design", ROOT / "test/released/design_fitted.json", "--json")
    )
    assert built["moving_mass_kg"] > 1.0 and "beyond the leg's reach" in built["dangers"][0]


def test_the_reports_method_gives_its_table_and_its_animation(monkeypatch, tmp_path):
    monkeypatch.setattr(coordinate_descent, "RESTARTS", 5)
    monkeypatch.setattr(pictures, "_FIT_FRAMES", 12)
    monkeypatch.setattr(pictures, "_STRIDE_FRAMES", 4)
    options = "--method", "report", "--out", tmp_path, "--animate", "--json"
    result = result_of(worm("leg", "fit", walks.EXAMPLE_PATH, *options))
    assert result["area_percent"] < 10.0 and result["rms_mm"] > 2.0
    assert list(result["changes_percent"]) == list("abcdfghkmnpqr")
    assert "transmission angle" in result["breaches"][0]
    assert "hip_rms_deg" not in result
    with Image.open(tmp_path / "fit.gif") as animation:
        assert animation.n_frames > 8


@pytest.mark.skipif(not JIT, reason="every other test already runs without numba")
def test_kinematics_and_statics_are_the_same_without_numba(monkeypatch):
    build = "leg", "build", "--design", "example", "--json"
    compiled = result_of(worm(*build))
    monkeypatch.delenv("WORM_COMPILE")
    command = [sys.executable, "-m", "worm_bringup", *build]
    plain = result_of(subprocess.run(command, capture_output=True, text=True, cwd=ROOT))
    for key in ("shape_rms_mm", "peak_torque_nm", "peak_pin_forces_n", "worst_drift_mm"):
        assert plain[key] == pytest.approx(compiled[key], rel=1e-9)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit absent.csv", "absent.csv: cannot read"),
        ("fit example --timed --method report", "takes no timing"),
        ("fit example --thigh 0.4", "give both lengths"),
        ("fit example --bound c=0.3:0.1", "bound on c"),
        ("fit example --free c", "add --design"),
        ("fit example --design example --free c,z", "no length `z`"),
        ("path --design LICENSE", "LICENSE: not a design file"),
        ("build --material oak", "plywood, aluminium"),
        ("build --design example --drive one-shaft", "out of time"),
        ("build --design example --design default", "not one machine"),
        ("fit example example --adjust c,q", "some of c, d, k, m, n"),
    ],
)
def test_bad_input_gives_exit_2_and_one_line(monkeypatch, arguments, cause):
    monkeypatch.chdir(ROOT)
    run = worm("leg", *arguments.split(), "--json")
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)
    assert cause in run.stderr
