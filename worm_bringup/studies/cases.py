"""The cases of a sweep or a comparison: one scenario, with some of its keys set otherwise."""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from worm_bringup.scenario import Scenario, build_scenario, key_path, read_keys, require_code
from worm_common.errors import InputError
from worm_common.settings.records import convert
from worm_common.settings.user_code import load_plugins

MAX_RUNS = 100_000
_SAMPLE = 30
Case = Mapping[str, str]
"""Scenario keys, and their values as they would be typed."""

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


def some_scenarios(study: Study, cases: Sequence[Case]) -> list[Scenario]:
    """Return a sample of the valid cases. Refuse what none can run with, such as a misspelt key."""
    scenarios, errors = [], []
    for case in cases[:: max(len(cases) // _SAMPLE, 1)]:
        try:
            scenarios.append(study.scenario(case))
        except InputError as error:
            errors.append(error)
    if not scenarios:
        raise errors[0]
    return scenarios
