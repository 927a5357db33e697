"""The plots of a sweep and of the gait ranking."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gait_manager.ranking import RankedGait
from worm_common.plotting import LIMIT, OURS, PAPER, literal, new_figure

_PANELS = {
    "speed_m_s": "speed [m/s]",
    "peak_spike_n": "peak spike force [N]",
    "peak_actuator_n": "peak actuator force [N]",
    "cost_of_transport": "cost of transport",
}


def plot_sweep(
    rows: Sequence[Mapping[str, Any]], ranges: Mapping[str, Sequence[str]], path: Path
) -> None:
    """Plot against the first key, a line for each mix of the others. A cross did not finish."""
    first, *others = ranges
    places = {value: index for index, value in enumerate(ranges[first])}
    lines: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        lines.setdefault(", ".join(f"{key}={row[key]}" for key in others), []).append(row)
    figure, grid = new_figure(2, 2, (10.0, 7.0), sharex=True)
    for axes, (name, label) in zip(grid.flat, _PANELS.items(), strict=True):
        for title, runs in lines.items():
            points = np.array([(places[row[first]], row[name]) for row in runs], float)
            done = np.array([row["status"] == "finished" for row in runs])
            at = np.unique(points[done, 0])
            means = [points[done & (points[:, 0] == place), 1].mean() for place in at]
            (line,) = axes.plot(at, means, label=literal(title))
            axes.plot(*points[done].T, ".", color=line.get_color())
            axes.plot(*points[~done].T, "x", color=LIMIT)
        ticks = list(places)[:: -(-len(places) // 10)]
        axes.set_xticks([places[tick] for tick in ticks], map(literal, ticks))
        axes.set(ylabel=label, xlabel=literal(first))
        axes.grid(alpha=0.3)
    if others and len(lines) <= 12:
        grid[0, 0].legend(fontsize=8)
    figure.savefig(path)


def plot_ranking(gaits: Sequence[RankedGait], path: Path) -> None:
    figure, axes = new_figure()
    for adjacent, colour, label, offset in (
        (True, PAPER, "adjacent", -0.1),
        (False, OURS, "spread out", 0.1),
    ):
        if chosen := [gait for gait in gaits if gait.adjacent == adjacent]:
            places = [len(gait.resting) + offset for gait in chosen]
            axes.plot(places, [gait.score for gait in chosen], ".", color=colour, label=label)
    axes.set(xlabel="resting segments", ylabel="score (1 is the best of its count)")
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(path)
