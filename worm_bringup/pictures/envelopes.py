"""What the plots share. A quantity that swings in every period is drawn as its envelope."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import ndimage

from worm_bringup.closed_loop.result import Result
from worm_common.arrays import Floats
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER
from worm_control.sim.trace import Recording

DPI = 150
DASHES = "-", "--", ":", "-."
"""For lines that may lie on one another."""
_POINTS = 1500
_LEAST_WINDOWS, _MOST_WINDOWS = 3, 50
"""In a run: a short one should still show some change, and a long one no hatching."""


class Envelopes:
    """Extremes and means over at least a period of a run's gait, at up to `_POINTS` rows."""

    def __init__(self, result: Result) -> None:
        self.trace = trace = trace_of(result)
        count = len(trace.rows)
        self._rows = np.unique(np.linspace(0, count - 1, _POINTS).astype(int))
        self.time = trace["time"][self._rows]
        moving = trace["frequency"][trace["frequency"] > 0.0]
        period = 1.0 / np.quantile(moving, 0.25) if len(moving) else np.inf
        rows = count * min(period / max(self.time[-1], 1e-9), 1.0 / _LEAST_WINDOWS)
        self._window = max(round(rows), count // _MOST_WINDOWS) | 1  # odd, to reach both ends
        self._middles = self._rows.clip(self._window // 2, count - 1 - self._window // 2)

    def at(self, values: Floats) -> Floats:
        return values[self._rows]

    def highest(self, values: Floats) -> Floats:
        peaks = values.reshape(len(values), -1).max(axis=1)
        return ndimage.maximum_filter1d(peaks, self._window)[self._middles]

    def mean(self, values: Floats) -> Floats:
        """Average twice, which also smooths a period that is not quite the usual one."""
        for _ in range(2):
            values = ndimage.uniform_filter1d(values, self._window)
        return values[self._middles]

    def band(self, axes: Any, values: Floats, label: str = "") -> None:
        low, high = -self.highest(-values), self.highest(values)
        axes.fill_between(self.time, low, high, color=OURS, alpha=0.2, lw=0.0, label=label)
        axes.plot(self.time, np.column_stack([low, high]), color=OURS, lw=0.7)


def trace_of(result: Result) -> Recording:
    if result.trace is None:
        raise ValueError("A picture needs a run with trace=True.")
    return result.trace


def run_colours(count: int) -> list[str]:
    others = "#2e9e6b", "#8458b3", "#8c564b", "#17a2b8", "#d764a8", "#9a9a20", "#222222", NEUTRAL
    return [OURS] if count == 1 else [PAPER, OURS, *others][:count]


def draw_limits(axes: Any, *values: float | None, label: str = "limit") -> None:
    axes.margins(y=0.12)
    for index, value in enumerate(value for value in values if value is not None):
        axes.axhline(value, color=LIMIT, linestyle="--", lw=1.0, label="" if index else label)


def finish(axes: Any, label: str, from_zero: bool = False) -> None:
    """Label the values, and put the legend above the axes, where it hides nothing."""
    axes.set_ylabel(label)
    if axes.lines and np.isnan(axes.lines[0].get_ydata()).all():
        axes.text(0.5, 0.5, "not logged", color=NEUTRAL, ha="center", transform=axes.transAxes)
        axes.set_yticks([])
        return
    axes.grid(alpha=0.25)
    if from_zero:
        axes.set_ylim(min(axes.dataLim.ymin, 0.0), 1.06 * max(axes.dataLim.ymax, 1e-9))
    if axes.get_legend_handles_labels()[0]:
        place = {"loc": "lower right", "bbox_to_anchor": (1.0, 1.0), "borderaxespad": 0.0}
        axes.legend(**place, ncols=4, frameon=False, fontsize=8)


def shade_slopes(panels: Any, along: Floats, slopes: Floats) -> None:
    """Shade every other stretch of one slope, and name those that are wide enough in the first."""
    slopes = np.round(slopes)
    edges = [0, *(np.flatnonzero(np.diff(slopes)) + 1), len(slopes) - 1]
    stretches = [(along[a], along[b], slopes[a]) for a, b in pairwise(edges)]
    wide = [each for each in stretches if each[1] - each[0] > 0.05 * (along[-1] - along[0])]
    for index, (start, end, slope) in enumerate(wide):
        for axes in panels if index % 2 else ():
            axes.axvspan(start, end, color=NEUTRAL, alpha=0.08, lw=0.0)
        place = 0.5 * (start + end), 0.97
        style = {"ha": "center", "va": "top", "color": NEUTRAL, "fontsize": 9}
        transform = panels[0].get_xaxis_transform()
        panels[0].text(*place, f"{slope + 0.0:.0f}\N{DEGREE SIGN}", transform=transform, **style)
