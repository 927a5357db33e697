"""A GIF of one or more worms on their course: an overview, and a close view of each."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from worm_bringup.closed_loop.result import Result, progress_along
from worm_bringup.pictures.envelopes import AT_REST, run_colours, trace_of
from worm_bringup.pictures.route import animate_from_above
from worm_common.arrays import Floats
from worm_common.output.plotting import LIMIT, NEUTRAL, literal, save_gif
from worm_control.pose import ground_points

_FRAMES, FPS = 240, 20.0
_AFTERMATH = 0.1
"""The most of the frames that show the others once the first worm has arrived."""
_COLUMNS = 4
_MARKS = 5
"""Along the ground in a close view, at most."""
_LABEL_SIZE = np.array([0.24, 0.15])
"""The room that the label of a mark needs either way, in half the width of a view."""


def animate(results: Mapping[str, Result], path: Path) -> None:
    """Play in real time if that takes 12 s or less, and faster otherwise."""
    if all(trace_of(result).steers for result in results.values()):
        animate_from_above(results, frames(results), path)
        return
    columns = min(len(results) + 1, _COLUMNS)
    rows = math.ceil((len(results) + 1) / columns)
    figure = Figure(figsize=(3.1 * columns, 3.4 * rows + 0.4), dpi=100, layout="constrained")
    overview, *close_views = (
        figure.add_subplot(rows, columns, i + 1) for i in range(len(results) + 1)
    )
    colours = run_colours(results)
    views = [
        _View(name, result, colour, overview, axes)
        for (name, result), colour, axes in zip(results.items(), colours, close_views, strict=True)
    ]
    ground = max(views, key=lambda view: view.along[-1])
    overview.plot(*ground.points(ground.along).T, color=NEUTRAL, lw=1.0)
    overview.set(xlabel="x [m]", ylabel="height [m]")
    overview.set_aspect("equal", adjustable="datalim")
    clock = overview.set_title(" \n ", fontsize=10)
    keys = {"at rest": "black", "anchor over its limit": LIMIT}
    dots = [Line2D([], [], color=colour, marker="o", ls="") for colour in keys.values()]
    figure.supxlabel(" ")  # room for the legend
    figure.legend(dots, keys, loc="lower center", ncols=2, frameon=False, fontsize=9)

    def draw(frame: tuple[float, float]) -> Iterator[Artist]:
        time, rate = frame
        clock.set_text(
            f"{time:.1f} s\n"
            + (
                f"played {rate:.{0 if rate > 10 else 1}f} times as fast"
                if rate > 1.1
                else "in real time"
            )
        )
        yield clock
        for view in views:
            yield from view.draw(time)

    save_gif(figure, draw, frames(results), path, FPS)


def frames(results: Mapping[str, Result]) -> list[tuple[float, float]]:
    """Return each frame's time and rate of play. Once one worm has arrived, hurry the others."""
    last = max(result.time_s for result in results.values())
    arrivals = [run.time_s for run in results.values() if run.status in ("finished", "over_limit")]
    first = min(arrivals, default=last)
    count = max(min(_FRAMES, round(first * FPS)), 2)
    after = math.ceil(count * min(_AFTERMATH, last / first - 1.0)) if first else 0
    race = [(time, first * FPS / count) for time in np.linspace(0.0, first, count)]
    later = np.linspace(first, last, after + 1)[1:]
    return race + [(time, round((last - first) * FPS / after)) for time in later]


class _View:
    def __init__(self, name: str, result: Result, colour: str, overview: Any, axes: Any) -> None:
        self._name, self._result, self._trace = literal(name), result, trace_of(result)
        self._robot, self._course = result.scenario.truth, result.scenario.course
        robot, x = self._robot, self._trace["x"]
        self._time, self._x, self._progress = (
            self._trace["time"],
            x,
            progress_along(self._course, self._trace),
        )
        self._speeds, self._forces = np.abs(self._trace["v"]), np.abs(self._trace["spike"])
        self._at_rest = AT_REST * self._speeds.max()
        self._reach = reach = 0.75 * robot.segments * robot.rest_length
        self._radius = max(0.25 * robot.rest_length, 0.02 * reach)
        ends = x.min() - 2.0 * reach, x.max() + 2.0 * reach
        corners = [section.start for section in self._course.sections if section.start < ends[1]]
        self.along = np.unique([x.min(), *np.clip(corners, x.min(), x.max()), x.max()])
        # Just before and after a corner, so that a wall has both of its directions there.
        near = np.sort(
            [*ends, *(corner + side * self._radius for corner in corners for side in (-1, 1))]
        )
        walls = [-1.0, 1.0] if robot.clamps or robot.preload else [-1.0]
        self._walls = np.vstack([[*self.points(near, side), (np.nan, np.nan)] for side in walls])
        self._spacing = np.diff(
            MaxNLocator(_MARKS - 1, steps=[1, 2, 5, 10]).tick_values(0, 2 * reach)
        )[0]
        axes.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach), xticks=[], yticks=[])
        size = 0.9 * 190.0 * self._radius / reach  # a view is about 190 points wide
        (self._far,) = overview.plot([], [], color=colour, lw=4.0, alpha=0.8)
        (self._ground,) = axes.plot([], [], color=NEUTRAL, lw=1.0)
        (self._body,) = axes.plot([], [], "o-", color=colour, markersize=size)
        (self._resting,) = axes.plot([], [], "o", color="black", markersize=size)
        (self._overloaded,) = axes.plot([], [], "o", color=LIMIT, markersize=1.4 * size)
        style = {"color": NEUTRAL, "fontsize": 8, "ha": "center", "va": "center", "clip_on": True}
        self._labels = [axes.text(0.0, 0.0, "", **style) for _ in range(_MARKS + 1)]
        self._title = axes.set_title(" \n ", fontsize=10, color=colour)

    def points(self, along: Floats, radii: float = 0.0) -> Floats:
        """Return x and z at these distances, so many of a segment's radii above the course."""
        ahead, behind = (ground_points(self._course, along + side * 1e-6) for side in (1, -1))
        normals = (ahead - behind)[:, ::-1] * (-1.0, 1.0) / 2e-6
        return ahead + radii * self._radius * normals

    def draw(self, time: float) -> list[Artist]:
        row = min(int(np.searchsorted(self._time, time)), len(self._time) - 1)
        places = self.points(self._x[row])
        centre = places.mean(axis=0)
        near = places - centre
        self._far.set_data(*places.T)
        self._body.set_data(*near.T)
        self._resting.set_data(*near[self._speeds[row] <= self._at_rest].T)
        self._overloaded.set_data(*near[self._forces[row] > self._robot.max_spike_force].T)
        first = math.floor((self._x[row].mean() - self._reach) / self._spacing)
        fine = self._spacing * (first + np.arange(4 * len(self._labels)) / 4.0)
        depths = np.where(np.arange(len(fine)) % 4, 0.02, 0.06) * self._reach / self._radius
        feet, down = self.points(fine, -1.0), self.points(fine, -2.0) - self.points(fine, -1.0)
        ticks = np.stack([feet, feet + depths[:, None] * down, np.nan * feet], 1).reshape(-1, 2)
        self._ground.set_data(*(np.vstack([self._walls, ticks]) - centre).T)
        spots = feet + down * _LABEL_SIZE * self._reach / self._radius - centre
        taken = self.points(fine) - centre
        for label, mark, spot in zip(self._labels, fine[::4], spots[::4], strict=True):
            # Inside a bend a label may meet the ground or another one.
            room = (np.abs(taken - spot) / self._reach > 0.8 * _LABEL_SIZE).any(axis=1).all()
            shown = room and (np.abs(spot) < (1.0 - _LABEL_SIZE) * self._reach).all()
            label.set(text=f"{mark + 0.0:.6g} m" if shown else "", position=spot)
            taken = np.vstack([taken, spot]) if shown else taken
        ended = time >= self._time[-1] and self._result.status != "finished"
        status = f", {self._result.status.replace('_', ' ')}" if ended else ""
        covered = f"{round(self._progress[row], 3) + 0.0:.3g} m in {self._time[row]:.1f} s{status}"
        self._title.set_text(f"{self._name}\n{covered}")
        drawn = self._far, self._ground, self._body, self._resting, self._overloaded, self._title
        return [*drawn, *self._labels]
