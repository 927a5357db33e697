"""A run's files: the paper's plots, the trace, and the scenario with every value filled in."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from worm_bringup.result import Result
from worm_common.arrays import Floats
from worm_common.plotting import LIMIT, NEUTRAL, OURS, PAPER, new_figure
from worm_common.settings import to_yaml
from worm_control.sim.trace import Recording, column_names

_PLOTTED_POINTS = 2000
_MOST_LINES = 12


def write_run(result: Result, folder: Path) -> None:
    trace = _trace(result)
    (folder / "scenario.yaml").write_text(to_yaml(result.scenario), encoding="utf-8")
    header = ",".join(column_names(trace.segments))
    np.savetxt(folder / "trace.csv", trace.rows, "%.10g", ",", header=header, comments="")
    _plot_motion(result, folder / "motion.png")
    _plot_loads(result, folder / "loads.png")


def plot_side_by_side(results: Mapping[str, Result], path: Path) -> None:
    """Plot distance and the highest loads of several runs on the same axes."""
    figure, (distance, spikes, actuators) = new_figure(3, 1, (9.0, 7.0), sharex=True)
    for (name, result), colour in zip(results.items(), run_colours(len(results)), strict=True):
        trace = _trace(result)
        time, mean = trace["time"], trace["x"].mean(axis=1)
        _draw(
            distance,
            time,
            mean - mean[0],
            color=colour,
            label=f"{name}: {result.time_s:.1f} s",
            lw=2,
        )
        _draw(spikes, time, trace["spike"].max(axis=1), color=colour)
        _draw(actuators, time, np.abs(trace["actuator"]).max(axis=1), color=colour)
    robot = next(iter(results.values())).scenario.robot
    _limit(spikes, robot.max_spike_force)
    _limit(actuators, robot.max_actuator_force)
    distance.set(ylabel="distance [m]")
    distance.legend(loc="lower right")
    spikes.set(ylabel="highest spike force [N]")
    actuators.set(ylabel="highest actuator force [N]", xlabel="time [s]")
    figure.savefig(path)


def run_colours(count: int) -> list[str]:
    return [PAPER, OURS] if count == 2 else [f"C{index % 10}" for index in range(count)]


def _plot_motion(result: Result, path: Path) -> None:
    trace = _trace(result)
    time, outcome = trace["time"], f"{result.status} after {result.time_s:.1f} s"
    figure, (movement, speed, gait) = new_figure(3, 1, (9.0, 8.0), sharex=True)
    _draw(movement, time, trace["x"])
    movement.set(
        ylabel="segment positions [m]", title=f"Method {result.scenario.method}: {outcome}"
    )
    _draw(speed, time, trace["v"].mean(axis=1), color=OURS)
    speed.set(ylabel="mean velocity [m/s]")
    _draw_pair(
        gait, time, {"frequency [Hz]": trace["frequency"], "resting segments": trace["resting"]}
    )
    gait.set(xlabel="time [s]")
    figure.savefig(path)


def _plot_loads(result: Result, path: Path) -> None:
    trace, robot = _trace(result), result.scenario.robot
    figure, (control, actuators, spikes) = new_figure(3, 1, (9.0, 8.0), sharex=True)
    time = trace["time"]
    error = _draw_pair(
        control, time, {"gain [N/m]": trace["gain"], "error norm [m]": trace.error_norms()}
    )
    _limit(error, result.tube_m, NEUTRAL)
    _draw(actuators, time, trace["actuator"])
    _limit(actuators, robot.max_actuator_force)
    _limit(actuators, -robot.max_actuator_force)
    actuators.set(ylabel="actuator forces [N]")
    _draw(spikes, time, trace["spike"])
    _limit(spikes, robot.max_spike_force)
    spikes.set(ylabel="spike forces [N]", xlabel="time [s]")
    figure.savefig(path)


def _trace(result: Result) -> Recording:
    if result.trace is None:
        raise ValueError("Plots need a run with trace=True.")
    return result.trace


def _draw(axes: Any, time: Floats, values: Floats, **style: Any) -> None:
    """Plot each column, thinned out so that every peak stays."""
    values = values.reshape(len(time), -1)
    values = values[:, :: -(-values.shape[1] // _MOST_LINES)]
    if len(time) > 2 * _PLOTTED_POINTS:
        starts = np.linspace(0, len(time), _PLOTTED_POINTS, endpoint=False).astype(int)
        ends = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        time, values = np.repeat(time[starts], 2), np.hstack(ends).reshape(2 * len(starts), -1)
    axes.plot(time, values, **{"lw": 0.7} | style)
    axes.grid(alpha=0.3)


def _draw_pair(left: Any, time: Floats, pair: Mapping[str, Floats]) -> Any:
    right = left.twinx()
    for axes, colour, (label, values) in zip(
        (left, right), (OURS, PAPER), pair.items(), strict=True
    ):
        _draw(axes, time, values, color=colour, lw=1.0)
        axes.set_ylabel(label, color=colour)
        axes.update_datalim([(0.0, 0.0)])
    right.grid(False)
    return right


def _limit(axes: Any, value: float, colour: str = LIMIT) -> None:
    axes.axhline(value, color=colour, linestyle="--", linewidth=1.0)
