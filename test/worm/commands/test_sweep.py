"""An interrupted or failing batch loses neither its finished rows nor an earlier batch's."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from joblib import cpu_count

ROOT = Path(__file__).parents[3]
SHORT = "--set", "course.length=0.3"
LAWS = """
import time

def stuck(robot):
    time.sleep(600)

def broken(robot):
    raise RuntimeError("no such motor")
"""


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "laws.py").write_text(LAWS)
    return "--plugin", tmp_path / "laws.py"


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines())) if path.is_file() else []


def interrupt_behind_a_slow_run(out, plugin, stop, **env):
    laws = "parts.law=laws:stuck,feedforward,feedforward,feedforward"
    arguments = "sweep", *SHORT, *plugin, "--vary", laws, "--json", "--out", out
    with subprocess.Popen(
        [sys.executable, "-m", "worm_bringup", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE,
        env=os.environ | env,
        cwd=ROOT,
    ) as process:
        deadline = time.monotonic() + 500
        while process.poll() is None and time.monotonic() < deadline:
            if len(rows(out / "sweep.unfinished.csv")) == 3:
                break
            time.sleep(0.05)
        process.send_signal(stop)
        printed = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 130
    assert [run["case"] for run in printed["runs"]] == [1, 2, 3]


@pytest.mark.skipif(cpu_count() < 2, reason="no run can pass another on one core")
def test_ctrl_c_keeps_the_rows_behind_a_slow_run_and_the_earlier_sweep(tmp_path, plugin):
    out = tmp_path / "out"
    interrupt_behind_a_slow_run(out, plugin, signal.SIGINT)
    assert [row["status"] for row in rows(out / "sweep.csv")] == ["finished"] * 3
    earlier = {path: path.read_bytes() for path in out.glob("sweep*")}
    assert {path.name for path in earlier} == {"sweep.csv", "sweep.png"}

    interrupt_behind_a_slow_run(out, plugin, signal.SIGTERM, NUMBA_DISABLE_JIT="1")
    assert {path: path.read_bytes() for path in earlier} == earlier
    assert [row["status"] for row in rows(out / "sweep.unfinished.csv")] == ["finished"] * 3


@pytest.mark.parametrize(
    "command", [("sweep", "--vary", "robot.mass=1,2"), ("compare", "--gait", "wave")]
)
def test_a_batch_whose_every_run_errs_fails_and_writes_nothing(worm, tmp_path, plugin, command):
    out = tmp_path / "out"
    done = worm(*command, *plugin, "--set", "parts.law=laws:broken", "--json", "--out", out)
    assert (done.returncode, "no such motor" in done.stderr) == (2, True)
    assert {run["status"] for run in json.loads(done.stdout)["runs"]} == {"error"}
    assert list(out.iterdir()) == []


def test_compare_draws_the_cases_that_ran(worm, tmp_path, plugin):
    laws = "--law", "laws:broken", "--law", "feedforward"
    done = worm("compare", *SHORT, *plugin, *laws, "--seeds", 1, "--out", tmp_path)
    assert (done.returncode, (tmp_path / "compare.png").is_file()) == (0, True)
    assert [row["status"] for row in rows(tmp_path / "compare.csv")] == ["error", "finished"]


def test_a_varied_seed_counts_however_it_is_spelt(worm):
    runs = json.loads(worm("sweep", *SHORT, "--vary", "Sensors.Seed=1,2", "--json").stdout)["runs"]
    assert runs[0]["peak_spike_n"] != runs[1]["peak_spike_n"]
