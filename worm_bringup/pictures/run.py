"""One run from start to end: its motion, and its loads."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from worm_bringup.closed_loop.result import Result, link_powers
from worm_bringup.pictures.envelopes import (
    AT_REST,
    DPI,
    GAP,
    Envelopes,
    draw_limits,
    finish,
    shade_slopes,
    stacked_panels,
)
from worm_common.output.plotting import NEUTRAL, OURS, PAPER, literal

_ALL_PANELS = 8.7  # [in] with their gaps, so that both pictures have one size


def plot_motion(result: Result, path: Path) -> None:
    run, robot = Envelopes(result), result.scenario.truth
    figure, panels = _panels(result, run, 5)
    trace, (place, speed, length, rate, gait) = run.trace, panels
    head, tail = run.at(trace["x"][:, 0]), run.at(trace["x"][:, -1])
    place.fill_between(run.time, tail, head, color=OURS, alpha=0.2, lw=0.0)
    place.plot(run.time, head, color=OURS, label="head")
    place.plot(run.time, tail, color=NEUTRAL, label="tail")
    finish(place, "position [m]")
    run.band(speed, trace["v"].mean(axis=1), "range in a period")
    speed.plot(run.time, run.mean(trace["v"].mean(axis=1)), color=OURS, label="mean over a period")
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
    if result.scenario.gait_name == "wave":  # its segments come to rest gradually, so count them
        speeds = np.abs(trace["v"])
        resting.plot(run.time, run.mean((speeds <= AT_REST * speeds.max()).sum(axis=1)), PAPER)
    else:
        resting.plot(run.time, run.at(trace["resting"]), color=PAPER, drawstyle="steps-post")
    resting.set_ylim(0, robot.segments)
    resting.yaxis.get_major_locator().set_params(integer=True, nbins=5)
    shade_slopes(panels, run.time, run.slopes())
    figure.savefig(path, dpi=DPI)


def plot_loads(result: Result, path: Path) -> None:
    run, robot = Envelopes(result), result.scenario.truth
    trace = run.trace
    has_gain = bool(trace["gain"].any())  # servos close their own loop
    figure, panels = _panels(result, run, 4 + has_gain)
    anchors, actuators, power, error, *gains = panels
    anchor, most = robot.anchor, robot.max_spike_force
    run.band(anchors, trace["spike"], f"range of all {anchor}s")
    draw_limits(anchors, most, -most if robot.clamps else None)
    finish(anchors, f"{anchor} force [N]", from_zero=not robot.clamps)
    run.band(actuators, trace["actuator"], "range of all links; above 0 contracts")
    draw_limits(actuators, robot.max_actuator_force, -robot.max_actuator_force)
    finish(actuators, "actuator force [N]")
    total = link_powers(trace).sum(axis=1)
    run.band(power, total, "all links, range in a period")
    power.plot(run.time, run.mean(total), color=OURS, label="mean over a period")
    finish(power, "power [W]", from_zero=True)
    run.band(error, 1e3 * trace.error_norms(), "norm over the links, range in a period")
    draw_limits(error, 1e3 * result.tube_m, label="its bound, the tube")
    finish(error, "length error [mm]", from_zero=True)
    for gain in gains:
        gain.plot(run.time, run.at(trace["gain"]), color=OURS)
        finish(gain, "law's gain [N/m]", from_zero=True)
    shade_slopes(panels, run.time, run.slopes())
    figure.savefig(path, dpi=DPI)


def _panels(result: Result, run: Envelopes, count: int) -> tuple[Any, Any]:
    status = result.status.replace("_", " ")
    title = f"Method {result.scenario.method}: {status} after {result.time_s:.1f} s"
    lines = [title, *textwrap.wrap(literal(result.reason), 95)]
    figure, panels = stacked_panels([_ALL_PANELS / count - GAP] * count, lines)
    panels[-1].set_xlim(0.0, max(run.time[-1], 1e-3))
    return figure, panels


def _second_scale(left: Any, label: str) -> Any:
    left.yaxis.label.set_color(OURS)
    right = left.twinx()
    right.set_ylabel(label, color=PAPER)
    return right
