"""Several runs on one course."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from worm_bringup.closed_loop.result import Result, link_powers, progress_along
from worm_bringup.pictures.envelopes import (
    DPI,
    Envelopes,
    draw_limits,
    finish,
    run_colours,
    shade_slopes,
)
from worm_common.output.plotting import literal

_HALF_WIDTH = 56
"""Letters of the legend."""


def plot_side_by_side(results: Mapping[str, Result], path: Path) -> None:
    """Plot loads against distance, so that a quick run and a slow one meet each slope together."""
    figure = Figure(figsize=(9.0, 7.5), layout="constrained")
    race, anchor, actuator, rate, power = figure.subplot_mosaic("AA;BC;DE").values()
    farthest = max(results.values(), key=lambda result: result.distance_m)
    for (name, result), colour in zip(results.items(), run_colours(results), strict=True):
        run = Envelopes(result)
        trace, along = run.trace, run.at(progress_along(result.scenario.course, run.trace))
        style: Any = {"color": colour, "ls": "-" if len(race.lines) < 2 else (0, (4, 2))}
        race.plot(run.time, along, lw=2.0, label=literal(_caption(name, result)), **style)
        for axes, values in (
            (anchor, run.highest(np.abs(trace["spike"]))),
            (actuator, run.highest(np.abs(trace["actuator"]))),
            (rate, run.highest(np.abs(trace.link_rates()))),
            (power, run.mean(link_powers(trace).sum(axis=1))),
        ):
            axes.plot(along, values, lw=1.3, **style)
        if result is farthest:
            ground = along, run.slopes()
    robot = next(iter(results.values())).scenario.truth
    draw_limits(anchor, robot.max_spike_force)
    draw_limits(actuator, robot.max_actuator_force)
    draw_limits(rate, robot.max_link_speed)
    finish(anchor, f"peak {robot.anchor} force [N]", from_zero=True)
    finish(actuator, "peak actuator force [N]", from_zero=True)
    finish(rate, "peak link speed [m/s]", from_zero=True)
    finish(power, "mean power [W]", from_zero=True)
    shade_slopes([anchor, actuator, rate, power], *ground)
    for axes in anchor, actuator, rate, power:
        axes.set_xlabel("distance [m]")
        axes.margins(x=0.0)
    race.set(xlabel="time [s]", ylabel="distance [m]", xlim=0.0)
    race.grid(alpha=0.25)
    columns = 1 if max(len(str(line.get_label())) for line in race.lines) > _HALF_WIDTH else 2
    race.legend(
        loc="lower left", bbox_to_anchor=(0.0, 1.0), ncols=columns, frameon=False, fontsize=9
    )
    figure.savefig(path, dpi=DPI)


def _caption(name: str, result: Result) -> str:
    arrived = result.scenario.course.way and result.status in ("finished", "over_limit")
    way = "" if arrived else f"{result.distance_m:.3g} m in "
    caption = f"{name}: {way}{result.time_s:.1f} s, {result.mean_power_w:.3g} W"
    if result.status == "over_limit":
        return f"{caption}, over its limit on {', '.join(result.limits_passed)}"
    return (
        caption if result.status == "finished" else f"{caption}, {result.status.replace('_', ' ')}"
    )
