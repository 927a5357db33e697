"""Many runs of one scenario, on all cores. One that fails loses no other."""

import itertools
import signal
import statistics
from collections.abc import Generator, Iterator, Mapping, Sequence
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

from worm_bringup.closed_loop.result import Result
from worm_bringup.closed_loop.simulation import simulate
from worm_bringup.scenario import key_path
from worm_bringup.studies.cases import Case, Study, some_scenarios
from worm_common.compiling.decorators import JIT
from worm_common.errors import WormError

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
Row = dict[str, Any]


def run_cases(
    study: Study, cases: Sequence[Case], seeds: int, known: Mapping[int, Result] | None = None
) -> Generator[Row, None, None]:
    """Yield a row for each case and seed, in the order in which they end. `case` is its index.

    `known` are runs of the first seed that need not be repeated, by that index.
    """
    first_seed, known = some_scenarios(study, cases)[0].sensors.seed, known or {}
    for index, result in known.items():
        yield {"case": index, **cases[index], "seed": first_seed} | _figures(result)
    yield from _as_they_end(
        (study, index, case, first_seed + seed)
        for index, case in enumerate(cases)
        for seed in range(index in known, seeds)
    )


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
    return row | _figures(result)


def _figures(result: Result) -> Row:
    return {name: getattr(result, name) for name in ("status", "reason", *FIGURES, *_DETAILS)}
