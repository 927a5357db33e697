"""A worm that steers, seen from above: its tracks, and a GIF of its run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from worm_bringup.closed_loop.result import Result
from worm_bringup.pictures.envelopes import (
    DPI,
    Envelopes,
    draw_limits,
    finish,
    run_colours,
    trace_of,
)
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER, literal, save_gif

_BODY_GAP = 1.8
"""Body lengths of the head's travel between two drawings of the body."""
_MOST_BODIES = 12


def plot_route(result: Result, path: Path) -> None:
    run, robot = Envelopes(result), result.scenario.truth
    trace, east, north = run.trace, run.trace["east"], run.trace["north"]
    height = float(np.clip(7.0 * np.ptp(north) / np.ptp(east) + 0.6, 2.2, 6.0))  # [in] of the map
    figure = Figure(figsize=(8.0, height + 3.2), dpi=100, layout="constrained")
    panels = figure.subplot_mosaic([["map"] * 2, ["steering", "side"]], height_ratios=[height, 1.4])
    above, steering, side = panels["map"], panels["steering"], panels["side"]
    _draw_course(above, result)
    above.plot(east[:, 0], north[:, 0], color=PAPER, lw=1.0, label="head")
    above.plot(east[:, -1], north[:, -1], color=OURS, lw=1.0, alpha=0.6, label="tail")
    travel = np.maximum.accumulate(trace["x"][:, 0])
    count = min(int(travel[-1] / (_BODY_GAP * robot.segments * robot.rest_length)), _MOST_BODIES)
    rows = [*travel.searchsorted(np.linspace(0.0, travel[-1], count + 2)[:-1]), -1]
    for row in rows:
        above.plot(east[row], north[row], "o-", color=OURS, markersize=5.0, lw=2.0)
        above.plot(east[row, 0], north[row, 0], "o", color=PAPER, markersize=6.5)
    finish(above, "north [m]")
    steering.plot(run.time, run.at(trace["steering_deg"]), color=OURS, lw=0.8)
    if robot.steering:
        draw_limits(steering, robot.steering.max_angle_deg, -robot.steering.max_angle_deg)
    finish(steering, "steering [deg]")
    run.band(side, trace["side"], "range of all skids")
    draw_limits(side, robot.max_side_force, -robot.max_side_force)
    finish(side, "side force [N]")
    for axes in steering, side:
        axes.set(xlabel="time [s]", xlim=(0.0, max(run.time[-1], 1e-3)))
    title = f"{result.status.replace('_', ' ').capitalize()} after {result.time_s:.1f} s"
    if result.route_error_m is not None and result.time_s:
        title += f", with the head within {1e3 * result.route_error_m:.3g} mm of its route"
    figure.suptitle(title, fontsize=11)
    figure.savefig(path, dpi=DPI)


def animate_from_above(
    results: Mapping[str, Result], frames: list[tuple[float, float]], path: Path
) -> None:
    """`frames` are each a time and a rate of play."""
    figure = Figure(figsize=(7.2, 4.8), dpi=100, layout="constrained")
    axes, moving = figure.add_subplot(), list[Any]()
    _draw_course(axes, next(iter(results.values())))
    for (name, result), colour in zip(results.items(), run_colours(results), strict=True):
        trace = trace_of(result)
        for end in 0, -1:
            axes.update_datalim(np.column_stack([trace["east"][:, end], trace["north"][:, end]]))
        (track,) = axes.plot(
            [], [], color=colour, lw=0.8, alpha=0.5, label="" if moving else "tail's track"
        )
        (body,) = axes.plot([], [], "o-", color=colour, markersize=5.0, label=literal(name))
        moving.append((trace, track, body))
    axes.autoscale_view()
    finish(axes, "north [m]")
    clock = axes.set_title(" ", fontsize=10, loc="left")

    def draw(frame: tuple[float, float]) -> Iterator[Artist]:
        time, rate = frame
        clock.set_text(f"{time:.1f} s" + (f", {rate:.1f} times as fast" if rate > 1.1 else ""))
        yield clock
        for trace, track, body in moving:
            row = min(int(trace["time"].searchsorted(time)), len(trace.rows) - 1)
            every = row // 2000 + 1
            track.set_data(trace["east"][:row:every, -1], trace["north"][:row:every, -1])
            body.set_data(trace["east"][row], trace["north"][row])
            yield from (track, body)

    save_gif(figure, draw, frames, path)


def _draw_course(axes: Any, result: Result) -> None:
    course = result.scenario.course
    if course.waypoints:
        east, north = np.transpose(course.waypoints)
        axes.plot(east, north, color=NEUTRAL, lw=5.0, alpha=0.25, label="route")
        axes.plot(east[-1], north[-1], "x", color=LIMIT, markersize=9.0, zorder=3, label="goal")
    furthest = trace_of(result)["east"].max()
    for section in course.sections:
        if section.start < furthest and (section.start or section.slope_deg):
            axes.axvline(section.start, color=NEUTRAL, lw=0.6, linestyle=":")
            label = f" {section.slope_deg:g}\N{DEGREE SIGN}"
            place = {"transform": axes.get_xaxis_transform(), "va": "top"}
            axes.text(section.start, 0.98, label, color=NEUTRAL, fontsize=9, **place)
    axes.set_xlabel("east [m]")
    axes.set_aspect("equal", adjustable="datalim")
