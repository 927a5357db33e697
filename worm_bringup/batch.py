"""Many runs of one scenario, on all cores. One that fails loses no other."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from worm_bringup.scenario import load_scenario
from worm_bringup.simulation import simulate
from worm_common.compile import JIT
from worm_common.errors import InputError
from worm_common.settings import convert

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
)
Case = Mapping[str, str]
"""Scenario keys, and their values as they would be typed."""


def parse_range(text: str) -> tuple[str, list[str]]:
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


def combinations(ranges: Mapping[str, Sequence[str]]) -> list[Case]:
    if (count := math.prod(map(len, ranges.values()))) > MAX_RUNS:
        raise InputError(f"That makes {count} runs, and the limit is {MAX_RUNS}.")
    return [
        dict(zip(ranges, values, strict=True)) for values in itertools.product(*ranges.values())
    ]


def run_cases(
    source: str, overrides: Sequence[str], cases: Sequence[Case], seeds: int
) -> Iterator[dict[str, Any]]:
    """Yield a row for each case and seed, as it ends. `case` is its index."""
    if len(cases) * seeds > MAX_RUNS:
        raise InputError(f"That makes {len(cases) * seeds} runs, and the limit is {MAX_RUNS}.")
    first_seed = _check(source, overrides, cases)
    jobs = (
        delayed(_run)(source, overrides, index, case, first_seed + seed)
        for index, case in enumerate(cases)
        for seed in range(seeds)
    )
    # Compiled runs release the interpreter lock, and threads need not load the code again.
    return iter(Parallel(-1, prefer="threads" if JIT else "processes", return_as="generator")(jobs))


def summarise(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the mean and the standard deviation over seeds of each figure."""
    summary: dict[str, Any] = {
        "runs": len(rows),
        "finished": sum(row["status"] == "finished" for row in rows),
    }
    summary["reason"] = next((row["reason"] for row in rows if row["reason"]), "")
    for name in FIGURES:
        values = [row[name] for row in rows if row[name] is not None]
        spread = float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
        summary[name] = {"mean": float(np.mean(values)), "deviation": spread} if values else None
    return summary


def as_overrides(case: Case) -> list[str]:
    return [f"{key}={value}" for key, value in case.items()]


def _check(source: str, overrides: Sequence[str], cases: Sequence[Case]) -> int:
    """Refuse at once what no case can run with, such as a misspelt key. Return the first seed."""
    errors = []
    for case in cases[:: max(len(cases) // 50, 1)]:
        try:
            return load_scenario(source, [*overrides, *as_overrides(case)]).sensors.seed
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _run(
    source: str, overrides: Sequence[str], index: int, case: Case, seed: int
) -> dict[str, Any]:
    row: dict[str, Any] = {"case": index, **case, "seed": seed}
    seeded = [] if "sensors.seed" in case else [f"sensors.seed={seed}"]
    try:
        result = simulate(load_scenario(source, [*overrides, *as_overrides(case), *seeded]))
    except Exception as error:  # a user's own law may raise anything
        return row | {"status": "error", "reason": str(error)} | dict.fromkeys(FIGURES)
    figures = result.figures() | {"speed_m_s": result.distance_m / result.time_s}
    return (
        row
        | {"status": result.status, "reason": result.reason}
        | {name: figures[name] for name in FIGURES}
    )
