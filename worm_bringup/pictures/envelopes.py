"""What the plots share. A quantity that swings in every period is drawn as its envelope."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from worm_bringup.closed_loop.result import Result
from worm_common.arrays import Floats
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER
from worm_control.sim.trace import Recording

DPI = 150
GAP = 0.33
"""[in] between stacked panels, which a legend fits in."""
DASHES = "-", "--", ":", "-."
"""For lines that may lie on one another."""
_POINTS = 1500
_LEAST_WINDOWS, _MOST_WINDOWS = 3, 50
"""In a run: a short one should still show some change, and a long one no hatching."""
_FEW_SURGES = 15
"""Of the body's speed. Up to so many can be told apart, so they are drawn inside their envelope."""
AT_REST = 0.02
"""The share of the fastest segment's peak speed under which one is drawn as resting."""


class Envelopes:
    """Extremes and means over at least a period of a run's gait, at up to `_POINTS` rows."""

    def __init__(self, result: Result) -> None:
        self.trace = trace = trace_of(result)
        self._climbs = climbs(result)[:, trace.segments // 2]
        count = len(trace.rows)
        self._rows = np.unique(np.linspace(0, count - 1, _POINTS).astype(int))
        self.time = trace["time"][self._rows]
        moving = trace["frequency"][trace["frequency"] > 0.0]
        period = 1.0 / np.quantile(moving, 0.25) if len(moving) else np.inf
        rows = count * min(period / max(self.time[-1], 1e-9), 1.0 / _LEAST_WINDOWS)
        self._window = max(round(rows), count // _MOST_WINDOWS) | 1  # odd, to reach both ends
        self._middles = self._rows.clip(self._window // 2, count - 1 - self._window // 2)
        speed = trace["v"].mean(axis=1)
        self._is_short = np.diff(np.abs(speed) > np.abs(speed).mean()).sum() <= 2 * _FEW_SURGES

    def at(self, values: Floats) -> Floats:
        return values[self._rows]

    def highest(self, values: Floats) -> Floats:
        peaks = values.reshape(len(values), -1).max(axis=1)
        firsts = (self._middles - self._window // 2).clip(0)
        windows = np.column_stack([firsts, firsts + self._window]).clip(0, len(peaks))
        return np.fmax.reduceat(np.append(peaks, np.nan), windows.ravel())[::2]

    def mean(self, values: Floats) -> Floats:
        """Average twice, which also smooths a period that is not quite the usual one."""
        for _ in range(2):
            values = moving_mean(values, self._window)
        return values[self._middles]

    def band(self, axes: Any, values: Floats, label: str = "") -> None:
        low, high = -self.highest(-values), self.highest(values)
        axes.fill_between(self.time, low, high, color=OURS, alpha=0.2, lw=0.0, label=label)
        axes.plot(self.time, np.column_stack([low, high]), color=OURS, lw=0.7)
        if self._is_short:
            now = self.at(values.reshape(len(values), -1))
            extremes = np.column_stack([now.min(axis=1), now.max(axis=1)])
            axes.plot(self.time, extremes, color=NEUTRAL, lw=0.5)[0].set_label("at each instant")

    def slopes(self) -> Floats:
        """Return the slope [degrees] under the body's middle, above 0 where the worm climbs."""
        return self.at(self._climbs)


def climbs(result: Result) -> Floats:
    """Return the slope [degrees] under each segment, in the direction of travel."""
    trace = trace_of(result)
    turn = trace["x"].sum(axis=1).argmax() if result.scenario.course.and_back else len(trace.rows)
    return trace["slope"] * np.where(np.arange(len(trace.rows)) > turn, -1.0, 1.0)[:, None]


def moving_mean(values: Floats, window: int) -> Floats:
    """`window` is an odd number of rows."""
    sums = np.append(0.0, np.cumsum(np.pad(values, window // 2, mode="symmetric")))
    return (sums[window:] - sums[:-window]) / window


def stacked_panels(heights: Sequence[float], title: Sequence[str]) -> tuple[Figure, Any]:
    """Return panels of these heights [in] on one time axis, under the lines of a title.

    The margins are fixed, since matplotlib's own layout takes a third of the time to draw them.
    """
    top, bottom = 0.4 + 0.2 * len(title), 0.55  # [in]
    height = round(top + sum(heights) + GAP * (len(heights) - 1) + bottom, 1)
    figure = Figure(figsize=(8.0, height))
    margins = {"left": 0.115, "right": 0.885, "bottom": bottom / height, "top": 1.0 - top / height}
    spacing = {"hspace": GAP / np.mean(heights), "height_ratios": heights}
    panels = figure.subplots(len(heights), sharex=True, gridspec_kw=margins | spacing)
    figure.suptitle("\n".join(title), y=1.0 - 0.08 / height, fontsize=11)
    for axes in panels:
        axes.yaxis.set_label_coords(-0.11, 0.5)
    panels[-1].set_xlabel("time [s]")
    return figure, panels


def degrees(angle: float) -> str:
    return f"{round(angle)}\N{DEGREE SIGN}".replace("-", "\N{MINUS SIGN}")


def trace_of(result: Result) -> Recording:
    if result.trace is None:
        raise ValueError("A picture needs a run with trace=True.")
    return result.trace


def run_colours(results: Mapping[str, Result]) -> list[str]:
    """The first run with the paper's gait has the paper's colour, in whatever order they come."""
    others = "#2e9e6b", "#8458b3", "#8c564b", "#17a2b8", "#d764a8", "#9a9a20", "#222222", NEUTRAL
    gaits = [result.scenario.gait_name for result in results.values()]
    colours = [OURS, *others]
    colours.insert(gaits.index("paper") if "paper" in gaits else len(colours), PAPER)
    return colours[: len(gaits)]


def draw_limits(axes: Any, *values: float | None, label: str = "limit") -> None:
    for index, value in enumerate(value for value in values if value is not None):
        axes.axhline(value, color=LIMIT, linestyle="--", lw=1.0, label="" if index else label)
    axes.margins(y=0.12)
    axes.autoscale_view(scalex=False)


def finish(axes: Any, label: str, from_zero: bool = False) -> None:
    """Label the values, and put the legend above the axes, where it hides nothing."""
    axes.set_ylabel(label)
    if axes.lines and np.isnan(axes.lines[0].get_ydata()).all():
        axes.text(0.5, 0.5, "not logged", color=NEUTRAL, ha="center", transform=axes.transAxes)
        axes.set_yticks([])
        for line in axes.lines:
            line.set_visible(False)
        return
    axes.grid(alpha=0.25)
    if from_zero:
        axes.set_ylim(min(axes.dataLim.ymin, 0.0), 1.06 * max(axes.dataLim.ymax, 1e-9))
    if axes.get_legend_handles_labels()[0]:
        place = {"loc": "lower right", "bbox_to_anchor": (1.0, 1.0), "borderaxespad": 0.0}
        axes.legend(**place, ncols=4, frameon=False, fontsize=8)


def shade_slopes(panels: Any, along: Floats, slopes: Floats) -> None:
    """Shade every other stretch of one slope, and name the wide ones in the first panel."""
    slopes = np.round(slopes)
    edges = [0, *(np.flatnonzero(np.diff(slopes)) + 1), len(slopes) - 1]
    stretches = [(along[a], along[b], slopes[a]) for a, b in pairwise(edges)]
    wide = [each for each in stretches if each[1] - each[0] > 0.05 * (along[-1] - along[0])]
    if wide:  # room for the names
        low, high = panels[0].get_ylim()
        panels[0].set_ylim(low, high + 0.12 * (high - low))
    for index, (start, end, slope) in enumerate(wide):
        for axes in panels if index % 2 else ():
            axes.axvspan(start, end, color=NEUTRAL, alpha=0.08, lw=0.0)
        name = "slope " * bool(end - start > 0.2 * (along[-1] - along[0])) + degrees(slope)
        place = 0.5 * (start + end), 0.97
        style = {"ha": "center", "va": "top", "color": NEUTRAL, "fontsize": 9}
        transform = panels[0].get_xaxis_transform()
        panels[0].text(*place, name, transform=transform, **style)
