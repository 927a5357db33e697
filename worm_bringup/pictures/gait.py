"""Gaits: a few periods of one, speed against power, and the paper's ranking."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps

from worm_bringup.closed_loop.result import Result, link_powers
from worm_bringup.pictures.envelopes import (
    AT_REST,
    DASHES,
    DPI,
    climbs,
    degrees,
    draw_limits,
    finish,
    moving_mean,
    stacked_panels,
    trace_of,
)
from worm_common.arrays import Bools, Floats
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER, new_figure
from worm_control.sim.trace import Recording

if TYPE_CHECKING:
    from gait_manager.ranking import RankedGait
    from worm_bringup.studies.steady import SteadyGaits

_PERIODS = 3
_LINK_COLOURS = PAPER, OURS, "#2e9e6b"
_SMOOTHED = 0.007
"""The share of the picture over which power is averaged, since feedback makes it jitter."""


def plot_gait(result: Result, path: Path) -> None:
    """Draw a few periods of the gait that the run kept for the most periods on one slope."""
    rows, robot = _excerpt(trace_of(result)), result.scenario.truth
    trace = Recording(trace_of(result).rows[rows], robot.segments)
    time, speeds, count = trace["time"], np.abs(trace["v"]), robot.segments
    total = link_powers(trace).sum(axis=1)
    title = _title(climbs(result)[rows], float(trace["v"].mean()), float(total.mean()))
    figure, panels = stacked_panels([2.5, 1.4, 1.4, 1.4], [title])
    diagram, length, rate, power = panels
    top = max(speeds.max(), 1e-9)
    image = diagram.imshow(
        speeds.T,
        cmap=colormaps["Blues"].with_extremes(under="black"),
        vmin=AT_REST * top,
        vmax=1.3 * top,  # the darkest blue would pass for black
        aspect="auto",
        interpolation="nearest",
        extent=(time[0], max(time[-1], 1e-3), count - 0.5, -0.5),
    )
    bar = figure.colorbar(image, cax=diagram.inset_axes((1.01, 0.0, 0.02, 1.0)))
    bar.set_label("speed [m/s]; black is at rest")
    bar.ax.set_ylim(AT_REST * top, top)
    diagram.set_ylabel("segment (0 is the head)")
    diagram.yaxis.get_major_locator().set_params(integer=True)
    links = sorted({1, count // 2, count - 1})
    for link, colour, dashes in zip(links, _LINK_COLOURS, DASHES, strict=False):
        for axes, values in (length, -np.diff(trace["x"], axis=1)), (rate, trace.link_rates()):
            label = f"link {link}" if axes is length else ""
            axes.plot(time, values[:, link - 1], color=colour, ls=dashes, label=label)
    draw_limits(length, *(robot.rest_length * (1.0 + side * robot.max_strain) for side in (-1, 1)))
    if robot.max_link_speed:
        draw_limits(rate, robot.max_link_speed, -robot.max_link_speed, label="")
    power.plot(time, total, color=NEUTRAL, lw=0.5, alpha=0.4, label="all links")
    smoothed = moving_mean(total, int(_SMOOTHED * len(total)) | 1)
    power.plot(time, smoothed, color="black", lw=1.1, label="smoothed")
    finish(length, "link length [m]")
    finish(rate, "link speed [m/s]")
    finish(power, "power [W]", from_zero=True)
    figure.savefig(path, dpi=DPI)


def _title(slopes: Floats, speed: float, power: float) -> str:
    ground = " to ".join(dict.fromkeys([degrees(slopes.min()), degrees(slopes.max())]))
    title = f"The gait on a slope of {ground}: {abs(speed):.3g} m/s" + " backwards" * (speed < 0.0)
    return title + (f" for {power:.3g} W" if np.isfinite(power) else "")


def _excerpt(trace: Recording) -> Bools:
    time, slopes, frequency = trace["time"], trace["slope"].round(), trace["frequency"]
    states = np.column_stack([trace["resting"], slopes[:, 0], slopes[:, -1], frequency > 0.0])
    edges = [0, *(np.flatnonzero(np.diff(states, axis=0).any(axis=1)) + 1), len(time)]
    first, end = max(pairwise(edges), key=lambda rows: frequency[rows[0] : rows[1]].sum())
    usual = np.median(frequency[first:end])
    span = _PERIODS / usual if usual else time[-1]
    # Late in the stretch the gait has settled, but at its very end it may slow for the next.
    stop = min(max(time[first + int(0.8 * (end - first))], time[first] + span), time[-1])
    return (stop - span <= time) & (time <= stop)


def plot_speed_and_power(gaits: SteadyGaits, path: Path) -> None:
    figure, axes = new_figure()
    points = np.array([(pace.mean_power_w, pace.speed_m_s) for pace in gaits.paces])
    axes.plot(*points.T, color=OURS, lw=1.0)
    kinds = dict.fromkeys(pace.gait for pace in gaits.paces)
    for kind, marker in zip(kinds, "os^Dv", strict=False):
        chosen = [pace.gait == kind for pace in gaits.paces]
        axes.plot(*points[chosen].T, marker, color=OURS, label=kind)
    if any(passed := [bool(pace.limits_passed) for pace in gaits.paces]):
        ring = {"color": LIMIT, "markersize": 13, "fillstyle": "none"}
        axes.plot(*points[passed].T, "o", **ring, label="passed a limit")
    top = max(points[:, 1].max(), gaits.best_known_speed or 0.0)
    if gaits.best_known_speed:
        axes.axhline(gaits.best_known_speed, color=PAPER, ls="--", label="best known speed")
    if gaits.drag_n > 0.0:
        label = "work against slope and friction alone"
        axes.plot([0.0, gaits.drag_n * top], [0.0, top], ":", color=NEUTRAL, label=label)
    ground = f"{gaits.slope_deg:g}\N{DEGREE SIGN} with friction {gaits.friction:g}"
    axes.set(xlabel="mean power [W]", ylabel="speed [m/s]", xlim=0.0, ylim=(0.0, 1.08 * top))
    axes.set_title(f"Our gaits on {ground}", fontsize=11)
    axes.legend(loc="lower right", fontsize=8)
    axes.grid(alpha=0.25)
    figure.savefig(path, dpi=DPI)


def plot_ranking(gaits: Sequence[RankedGait], path: Path) -> None:
    figure, axes = new_figure()
    for adjacent, colour, label, offset in (
        (True, PAPER, "adjacent", -0.1),
        (False, OURS, "spread out", 0.1),
    ):
        if chosen := [gait for gait in gaits if gait.adjacent == adjacent]:
            places = [len(gait.resting) + offset for gait in chosen]
            axes.plot(places, [gait.score for gait in chosen], ".", color=colour, label=label)
    axes.set_xlabel("resting segments")
    axes.set_title("The paper's gaits, by its own measure", loc="left", fontsize=11)
    axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    finish(axes, "score over the best of its count; lower is better")
    figure.savefig(path, dpi=DPI)
