"""The fitted model against the log."""

from pathlib import Path
from typing import Any

import numpy as np

from worm_bringup.pictures.envelopes import DPI, finish
from worm_bringup.studies.identify.balance import Balance
from worm_bringup.studies.identify.fit import Identification
from worm_common.output.plotting import NEUTRAL, OURS, PAPER, new_figure
from worm_control.model.links import on_segments

_SECONDS_SHOWN = 6.0
_MOST_DOTS = 4000


def plot_fit(found: Identification, path: Path) -> None:
    movement = found.movement
    times = movement.log.times
    busiest = np.convolve(movement.moving()[:, 0], np.ones(round(_SECONDS_SHOWN / times[1])))
    shown = times <= times[min(int(busiest.argmax()), len(times) - 1)]
    shown &= times >= times[shown][-1] - _SECONDS_SHOWN
    if found.balance:
        figure, grid = new_figure(2, 2, (12.0, 7.0), width_ratios=[2, 1])
        axes = dict(zip(["force", "all", "speed", "misfit"], grid.flat, strict=True))
    else:
        figure, only = new_figure()
        axes = {"speed": only}
    for segment, name, colour in (0, "head", OURS), (-1, "tail", NEUTRAL):
        axes["speed"].plot(times[shown], movement.speeds[shown, segment], colour, label=name)
    _label(axes["speed"], "Speed along the ground", "time [s]", "speed [m/s]")
    if found.balance:
        _plot_forces(axes, found.balance, shown)
        axes["force"].sharex(axes["speed"])
    figure.savefig(path, dpi=DPI)


def _label(axes: Any, title: str, across: str, up: str) -> None:
    axes.set_title(title, fontsize=11, pad=20.0)  # over the legend
    axes.set_xlabel(across)
    finish(axes, up)


def _plot_forces(axes: dict[str, Any], balance: Balance, shown: np.ndarray) -> None:
    """Draw the actuators' net force on a moving segment, and what each model needs to move it."""
    view, times = balance.every_sample(4), balance.movement.log.times
    if not view.compared[shown, 0].any():  # moves too short for a wide, quiet window
        view = balance.every_sample(0)
    model = balance.model
    logged, moving = (
        on_segments(view.forces(model.acting(balance.values))),
        view.compared & view.moving,
    )
    logged[~moving] = np.nan
    stride = max(1, int(moving.sum()) // _MOST_DOTS)
    axes["force"].plot(times[shown], logged[shown, 0], "black", linewidth=3, alpha=0.3, label="log")
    for name, values, colour in ("stated", balance.stated, PAPER), ("fitted", balance.values, OURS):
        misfits = np.full(logged.shape, np.nan)
        misfits[view.compared] = view.misfits(values, view.forces(model.acting(values)))
        misfits *= model.masses(values)
        needed, errors = logged - misfits, misfits[moving]
        axes["force"].plot(times[shown], needed[shown, 0], colour, linewidth=1, label=name)
        dots = logged[moving][::stride], needed[moving][::stride]
        axes["all"].plot(*dots, ".", color=colour, markersize=2, label=name)
        label = f"{name}: {np.sqrt(np.mean(errors**2)):.2g} N RMS"
        ranks = np.linspace(0.0, 100.0, 201)  # a histogram would hide the wider of the two
        axes["misfit"].plot(np.percentile(errors, ranks), ranks, colour, label=label)
    _label(axes["force"], "Actuator force on the head while it moves", "time [s]", "force [N]")
    _label(axes["all"], "All segments, whole log", "log [N]", "model [N]")
    _label(axes["misfit"], "Misfit", "log minus model [N]", "samples below that [%]")
