"""Many runs of one scenario, on all cores. One that fails loses no other."""

import functools
import itertools
import math
import re
import signal
import statistics
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    wait,
)
from multiprocessing import active_children
from typing import Any

import numpy as np
from joblib import cpu_count

from worm_bringup.scenario import Scenario, build_scenario, key_path, read_keys, require_code
from worm_bringup.simulation import simulate
from worm_common.compile import JIT
from worm_common.errors import InputError, WormError
from worm_common.settings import convert
from worm_common.user_code import load_plugins

MAX_RUNS = 100_000
FIGURES = (
    "time_s",
    "distance_m",
    "speed_m_s",
    "peak_spike_n",
    "peak_actuator_n",
    "peak_strain",
    "peak_error_m",
    "rms_error_m",
    "cost_of_transport",
    "tube_m",
    "peak_link_speed",
    "mean_power_w",
    "energy_j",
)
"""The numbers of a row, which a summary averages."""
_DETAILS = "limits_passed", "limited_by", "peak_link_power_w"
Case = Mapping[str, str]
"""Scenario keys, and their values as they would be typed."""
Row = dict[str, Any]


_plugins_once = functools.cache(load_plugins)


class Study:
    """What all runs share. Its files are read once, so that an edit changes no run under way."""

    def __init__(self, source: str, overrides: Sequence[str], plugins: Sequence[str]) -> None:
        self._keys, self._overrides, self._plugins = read_keys(source), overrides, tuple(plugins)

    def scenario(self, case: Case) -> Scenario:
        overrides = [*self._overrides, *(f"{key}={value}" for key, value in case.items())]
        scenario = build_scenario(self._keys, overrides, _plugins_once(self._plugins))
        require_code(scenario)
        return scenario


def parse_ranges(texts: Iterable[str]) -> dict[str, list[str]]:
    """Read each `--vary`. A key that would undo an earlier one is refused."""
    ranges: dict[str, list[str]] = {}
    for key, values in map(_parse_range, texts):
        path = key_path(key)
        for earlier in ranges:
            if key_path(earlier)[: len(path)] == path:
                advice = "Give each key once, with all its values, as KEY=A,B,C."
                raise InputError(f"--vary {key} sets {earlier} a second time. {advice}")
        ranges[key] = values
    return ranges


def _parse_range(text: str) -> tuple[str, list[str]]:
    """Read `KEY=A,B,C` or `KEY=FIRST:LAST:COUNT`."""
    key, _, values = text.partition("=")
    if span := re.fullmatch(r"([^:]+):([^:]+):\s*(\d{1,5})\s*", values):
        first, last = (convert(end, float) for end in span.groups()[:2])
        items = [f"{value:.10g}" for value in np.linspace(first, last, int(span[3]))]
    else:
        items = [
            item.strip() for item in re.split(r";" if ";" in values else r",(?![^\[]*\])", values)
        ]
    if not key.strip() or not items or not all(items):
        raise InputError(f"--vary {text}: expected KEY=A,B,C or KEY=FIRST:LAST:COUNT.")
    return key.strip(), items


def check_count(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"That makes {runs} runs, and the limit is {MAX_RUNS}.")


def combinations(ranges: Mapping[str, Sequence[str]]) -> list[Case]:
    check_count(math.prod(map(len, ranges.values())))
    return [
        dict(zip(ranges, values, strict=True)) for values in itertools.product(*ranges.values())
    ]


def run_cases(study: Study, cases: Sequence[Case], seeds: int) -> Generator[Row, None, None]:
    """Yield a row for each case and seed, in the order in which they end. `case` is its index."""
    check_count(len(cases) * seeds)
    first_seed = _check(study, cases)
    jobs = (
        (study, index, case, first_seed + seed)
        for index, case in enumerate(cases)
        for seed in range(seeds)
    )
    return _as_they_end(jobs)


def summarise(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the mean and the standard deviation over seeds of each figure."""
    summary: dict[str, Any] = {
        "runs": len(rows),
        "finished": sum(row["status"] == "finished" for row in rows),
    }
    summary["reason"] = next((row["reason"] for row in rows if row["reason"]), "")
    passed = (name for row in rows for name in row["limits_passed"] or ())
    summary["limits_passed"] = list(dict.fromkeys(passed))
    summary["limited_by"] = statistics.mode(row["limited_by"] for row in rows)
    for name in FIGURES:
        values = [row[name] for row in rows if row[name] is not None]
        spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
        summary[name] = {"mean": float(np.mean(values)), "deviation": spread} if values else None
    return summary


def _check(study: Study, cases: Sequence[Case]) -> int:
    """Refuse at once what no case can run with, such as a misspelt key. Return the first seed."""
    errors = []
    for case in cases[:: max(len(cases) // 50, 1)]:
        try:
            return study.scenario(case).sensors.seed
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _as_they_end(jobs: Iterator[tuple[Study, int, Case, int]]) -> Generator[Row, None, None]:
    workers = cpu_count()
    # Compiled runs release the interpreter lock, and threads need not load the code again.
    pool = (
        ThreadPoolExecutor(workers)
        if JIT
        else ProcessPoolExecutor(workers, initializer=_leave_signals_to_parent)
    )
    others, running = set(active_children()), set[Future[Row]]()
    try:
        while True:
            running |= {
                pool.submit(_run, *job)
                for job in itertools.islice(jobs, 2 * workers - len(running))
            }
            if not running:
                return
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in ended)
    except BrokenExecutor:
        raise WormError("A run's process died, perhaps for want of memory.") from None
    finally:
        if running:
            for worker in set(active_children()) - others:
                worker.kill()
        pool.shutdown(wait=not running, cancel_futures=True)


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _run(study: Study, index: int, case: Case, seed: int) -> Row:
    row: Row = {"case": index, **case, "seed": seed}
    if not any(key_path(key) == ["sensors", "seed"] for key in case):
        case = {**case, "sensors.seed": str(seed)}
    try:
        result = simulate(study.scenario(case))
    except Exception as error:  # a user's own law may raise anything
        return row | {"status": "error", "reason": str(error)} | dict.fromkeys(FIGURES + _DETAILS)
    return row | {name: getattr(result, name) for name in ("status", "reason", *FIGURES, *_DETAILS)}
