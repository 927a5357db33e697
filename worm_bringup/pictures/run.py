"""One run from start to end: its motion, and its loads."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from worm_bringup.closed_loop.result import Result, link_powers
from worm_bringup.pictures.envelopes import DPI, Envelopes, draw_limits, finish, shade_slopes
from worm_common.output.plotting import NEUTRAL, OURS, PAPER, literal, new_figure


def plot_motion(result: Result, path: Path) -> None:
    run, robot = Envelopes(result), result.scenario.truth
    trace, (figure, (place, speed, length, rate, gait)) = run.trace, _panels(result, run, 5)
    head, tail = run.at(trace["x"][:, 0]), run.at(trace["x"][:, -1])
    place.fill_between(run.time, tail, head, color=OURS, alpha=0.2, lw=0.0)
    place.plot(run.time, head, color=OURS, label="head")
    place.plot(run.time, tail, color=NEUTRAL, label="tail")
    place.margins(y=0.2)
    finish(place, "position [m]")
    run.band(speed, trace["v"].mean(axis=1), "range in a period")
    speed.plot(run.time, run.mean(trace["v"].mean(axis=1)), color=OURS, label="mean")
    finish(speed, "body speed [m/s]")
    run.band(length, -np.diff(trace["x"], axis=1), "range of all links")
    draw_limits(length, *(robot.rest_length * (1.0 + side * robot.max_strain) for side in (-1, 1)))
    finish(length, "link length [m]")
    run.band(rate, trace.link_rates(), "range of all links")
    if robot.max_link_speed:
        draw_limits(rate, robot.max_link_speed, -robot.max_link_speed)
    finish(rate, "link speed [m/s]")
    gait.plot(run.time, run.at(trace["frequency"]), color=OURS)
    finish(gait, "frequency [Hz]", from_zero=True)
    resting = _second_scale(gait, "resting segments")
    resting.plot(run.time, run.at(trace["resting"]), color=PAPER, drawstyle="steps-post")
    resting.set_ylim(0, robot.segments)
    resting.yaxis.get_major_locator().set_params(integer=True, nbins=5)
    figure.savefig(path, dpi=DPI)


def plot_loads(result: Result, path: Path) -> None:
    run, robot = Envelopes(result), result.scenario.truth
    trace = run.trace
    has_gain = bool(trace["gain"].any())  # servos close their own loop
    figure, (anchors, actuators, power, error, *gains) = _panels(result, run, 4 + has_gain)
    anchor, most = robot.anchor, robot.max_spike_force
    run.band(anchors, trace["spike"], f"range of all {anchor}s")
    draw_limits(anchors, most, -most if robot.clamps else None)
    anchors.margins(y=0.3)
    finish(anchors, f"{anchor} force [N]")
    run.band(actuators, trace["actuator"], "range of all links; above 0 contracts")
    draw_limits(actuators, robot.max_actuator_force, -robot.max_actuator_force)
    finish(actuators, "actuator force [N]")
    total = link_powers(trace).sum(axis=1)
    run.band(power, total, "all links, range in a period")
    power.plot(run.time, run.mean(total), color=OURS, label="mean")
    finish(power, "power [W]", from_zero=True)
    run.band(error, 1e3 * trace.error_norms(), "range in a period")
    draw_limits(error, 1e3 * result.tube_m, label="tube")
    finish(error, "error norm [mm]", from_zero=True)
    for gain in gains:
        gain.plot(run.time, run.at(trace["gain"]), color=OURS)
        finish(gain, "gain [N/m]", from_zero=True)
    figure.savefig(path, dpi=DPI)


def _panels(result: Result, run: Envelopes, count: int) -> tuple[Any, Any]:
    figure, panels = new_figure(count, 1, (8.0, 9.5), sharex=True)
    status = result.status.replace("_", " ")
    title = f"Method {result.scenario.method}: {status} after {result.time_s:.1f} s"
    lines = [title, *textwrap.wrap(literal(result.reason), 95)]
    figure.suptitle("\n".join(lines), fontsize=11)
    figure.align_ylabels()
    shade_slopes(panels, run.time, run.at(run.trace["slope"][:, run.trace.segments // 2]))
    panels[-1].set(xlabel="time [s]", xlim=(0.0, max(run.time[-1], 1e-3)))
    return figure, panels


def _second_scale(left: Any, label: str) -> Any:
    left.yaxis.label.set_color(OURS)
    right = left.twinx()
    right.set_ylabel(label, color=PAPER)
    return right
