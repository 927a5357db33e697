"""The plot of a sweep."""

import re
import string
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from worm_bringup.pictures.envelopes import DASHES, DPI
from worm_common.output.plotting import LIMIT, literal, new_figure

Row = Mapping[str, Any]
_PANELS = {
    "speed_m_s": "speed [m/s]",
    "mean_power_w": "mean power [W]",
    "cost_of_transport": "cost of transport",
    "peak_spike_n": "peak anchor force [N]",
    "peak_actuator_n": "peak actuator force [N]",
    "peak_link_speed": "peak link speed [m/s]",
}
_MOST_LINES, _MOST_TICKS, _MOST_REASONS = 10, 6, 8
_AXIS_LETTERS = 32
_GOT_THERE = "finished", "over_limit"


def plot_sweep(rows: Sequence[Row], ranges: Mapping[str, Sequence[str]], path: Path) -> None:
    """Plot against the first key, with a line for each mix of the others.

    A run that did not get there has no point. A letter above its place leads to the reason.
    """
    first, *others = ranges
    places = {value: index for index, value in enumerate(ranges[first])}
    lines: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        lines[", ".join(f"{key}={_rounded(row[key])}" for key in others)].append(row)
    failures = _failures(rows)
    notes = [line for each in failures.items() for line in _explain(*each, list(ranges))]
    figure, grid = new_figure(2, 3, (11.0, 6.5 + 0.17 * len(notes)), sharex=True)
    for axes, (name, label) in zip(grid.flat, _PANELS.items(), strict=True):
        for (title, runs), dashes in zip(lines.items(), cycle(DASHES)):
            arrived = [row for row in runs if row["status"] in _GOT_THERE]
            points = np.array([(places[row[first]], row[name]) for row in arrived], float)
            at, values = points.reshape(-1, 2).T
            means = [values[at == i].mean() if i in at else np.nan for i in range(len(places))]
            (line,) = axes.plot(means, ls=dashes, label=literal(title))
            axes.plot(at, values, ".", color=line.get_color())
            over = np.array([row["status"] == "over_limit" for row in arrived], bool)
            axes.plot(at[over], values[over], "o", color=LIMIT, fillstyle="none", markersize=9)
        ticks = list(places)[:: -(-len(places) // _MOST_TICKS)]
        labels = [literal(_rounded(tick)) for tick in ticks]
        crowded = max(map(len, labels)) * len(labels) > _AXIS_LETTERS
        slant = {"rotation": 30, "ha": "right"} if crowded else {}
        axes.set_xticks([places[tick] for tick in ticks], labels, **slant)
        top = 1.08 * max(
            (row[name] or 0.0 for row in rows if row["status"] in _GOT_THERE), default=0.0
        )
        axes.set(ylabel=label, ylim=(0.0, top or 1.0), xlim=(-0.3, len(places) - 0.7))
        axes.grid(alpha=0.25)
    for axes in grid[1]:
        axes.set_xlabel(literal(first) + " (not to scale)" * _is_uneven(ranges[first]))
    for axes in grid[0]:
        _mark(axes, failures, first, places)
    if others and len(lines) <= _MOST_LINES:
        handles, labels = grid[0, 0].get_legend_handles_labels()
        # A title of empty lines makes room for the legend, in every release of matplotlib.
        figure.suptitle("\n" * ((len(lines) - 1) // 3) + " ")
        figure.legend(handles, labels, loc="upper center", ncols=3, frameon=False, fontsize=9)
    if notes:
        figure.supxlabel(literal("\n".join(notes)), x=0.01, ha="left", fontsize=8.5)
    figure.savefig(path, dpi=DPI)


def _rounded(value: str) -> str:
    """Shorten the ten digits to which FIRST:LAST:COUNT gives a third."""
    return f"{float(value):.5g}" if re.fullmatch(r"-?\d*\.\d{8,}", value) else value


def _is_uneven(values: Sequence[str]) -> bool:
    """Values are drawn at even steps, since they need not be numbers."""
    try:
        steps = np.diff([float(value) for value in values])
    except ValueError:
        return False
    return not np.allclose(steps, steps[:1], rtol=1e-3, atol=0.0)


def _failures(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Return the runs that failed, by a letter for each reason. Its numbers do not count."""
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row["status"] != "finished":
            groups[row["status"], re.sub(r"-?\d[\d.e+-]*", "", row["reason"])].append(row)
    commonest = sorted(groups.values(), key=len, reverse=True)
    lettered = dict(zip(string.ascii_uppercase, commonest[:_MOST_REASONS], strict=False))
    rest = [row for group in commonest[_MOST_REASONS:] for row in group]
    return lettered | ({"Z": rest} if rest else {})


def _explain(letter: str, rows: Sequence[Row], keys: Sequence[str]) -> list[str]:
    row = rows[0]
    case = ", ".join(f"{key}={row[key]}" for key in keys)
    runs = f"{len(rows)} runs, such as {case}" if len(rows) > 1 else case
    ringed = " (ringed)" if row["status"] == "over_limit" else ""
    text = f"{letter}: {row['status'].replace('_', ' ')}{ringed}, {runs}: {row['reason']}"
    return textwrap.wrap(text, 170, subsequent_indent="    ", max_lines=3)


def _mark(
    axes: Any, failures: Mapping[str, Sequence[Row]], key: str, places: Mapping[str, int]
) -> None:
    """Put the letter of each reason in a row of its own above the axes."""
    style = {"color": LIMIT, "mew": 0.2, "transform": axes.get_xaxis_transform(), "clip_on": False}
    for level, (letter, rows) in enumerate(failures.items()):
        height, at = 1.04 + 0.06 * level, sorted({places[row[key]] for row in rows})
        axes.plot(at, [height] * len(at), ls="", marker=f"${letter}$", **style)
