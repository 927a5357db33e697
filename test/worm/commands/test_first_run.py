"""A command compiles only when that repays, and its figures do not depend on whether it did."""

import functools
import json
import operator
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worm_bringup import load_scenario
from worm_bringup.closed_loop.compile_time import compiling_for
from worm_common.compiling import payback
from worm_common.compiling.plain_python import round_as_compiled

KERNELS = {"worm_control.sim.loop.run_built_in": 40.0}


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Say whether a job would compile, with a cache of its own."""
    monkeypatch.setattr(payback, "code_folder", lambda module: tmp_path)

    def decide(job):
        monkeypatch.delenv(payback.SWITCH, raising=False)
        with job:
            return os.environ.get(payback.SWITCH) != "0"

    return decide


def test_compiling_waits_for_a_long_job_or_many_short_ones(compiles, tmp_path):
    job = functools.partial(payback.compiling_if_repaid, KERNELS)
    assert [compiles(job(5.0)), compiles(job(50.0))] == [False, True]
    assert float((tmp_path / "plain_seconds").read_text()) < 1.0
    (tmp_path / "plain_seconds").write_text("37")
    assert [compiles(job(1.0)), compiles(job(5.0))] == [False, True]
    (tmp_path / "plain_seconds").write_bytes(b"\xff")
    assert not compiles(job(5.0))
    (tmp_path / "loop.run_built_in-90.py311.1.nbc").touch()
    assert compiles(job(0.0))


def test_the_built_in_scenarios_start_plain_and_large_jobs_compile(compiles):
    for name in "ramp", "desk", "pipe", "slalom", "paper-1":
        assert not compiles(compiling_for([load_scenario(name)]))
    assert compiles(compiling_for([load_scenario()], repeats=50 * os.cpu_count()))
    assert compiles(compiling_for([load_scenario("ramp", ["robot.segments=40"])]))


@pytest.mark.parametrize(
    "arguments",
    [
        ("sim", "--set", "duration=0.1"),
        ("compare", "desk", "--seeds", "1", "--set", "duration=0.2"),
        ("sweep", "desk", "--vary", "duration=0.1,0.2"),
        ("report", "test/released/recording"),
    ],
)
def test_a_short_first_command_does_not_even_import_numba(worm, arguments, tmp_path, monkeypatch):
    monkeypatch.delenv(payback.SWITCH)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = worm(*arguments)
    assert (
        done.stdout
        and "worm_common.compiling.decorators" in done.stderr
        and " numba" not in done.stderr
    )


def test_the_ramp_gives_the_same_bits_plain_and_compiled(worm, run, compiled, monkeypatch):
    monkeypatch.setenv(payback.SWITCH, "0")
    plain, machine = json.loads(worm("sim", "--json").stdout), run()
    for name in "energy_j", "distance_m", "peak_spike_n", "rms_error_m":
        assert plain[name] == getattr(machine, name)


def rewritten(function):
    round_as_compiled(function)
    return function


@rewritten
def mixed(a, b, c):
    return min(a - b, max(b, c - a) ** 2, c), max(a, min(b, c)), sum([a, b, c])


@given(st.tuples(*[st.floats()] * 3))
def test_a_rewritten_kernel_keeps_its_meaning_even_for_nan(values):
    a, b, c = values
    base, total = max(b, c - a), functools.reduce(operator.add, values, 0)
    assert repr(mixed(*values)) == repr((min(a - b, base * base, c), max(a, min(b, c)), total))
    assert "min" not in mixed.__code__.co_names
