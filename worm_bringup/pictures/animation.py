"""A GIF of one or more worms on their course: an overview, and a close view of each."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from worm_bringup.pictures.run import run_colours
from worm_bringup.result import Result
from worm_common.plotting import LIMIT, NEUTRAL, save_gif
from worm_control.pose import ground_points

_FRAMES, _FPS = 240, 20.0


def animate(results: Mapping[str, Result], path: Path) -> None:
    """Play in real time if that takes 12 s or less, and faster otherwise."""
    figure = Figure(figsize=(3.0 * len(results) + 3.0, 3.6), dpi=100, layout="constrained")
    overview, *close_views = figure.subplots(1, len(results) + 1)
    colours = run_colours(len(results))
    views = [
        _View(name, result, colour, overview, axes)
        for (name, result), colour, axes in zip(results.items(), colours, close_views, strict=True)
    ]
    ground = max((view.ground for view in views), key=lambda points: points[-1, 0])
    overview.plot(*ground.T, color=NEUTRAL, lw=1.0)
    overview.set(aspect="equal", xlabel="x [m]", ylabel="height [m]")
    clock = overview.text(0.04, 0.92, "", transform=overview.transAxes)
    duration = max(result.time_s for result in results.values())

    def draw(time: float) -> Iterator[Artist]:
        clock.set_text(f"{time:.1f} s")
        yield clock
        for view in views:
            yield from view.draw(time)

    times = np.linspace(0.0, duration, max(min(_FRAMES, round(duration * _FPS)), 2))
    save_gif(figure, draw, times, path, _FPS)


class _View:
    def __init__(self, name: str, result: Result, colour: str, overview: Any, axes: Any) -> None:
        if result.trace is None:
            raise ValueError("An animation needs a run with trace=True.")
        self._robot, self._course = result.scenario.robot, result.scenario.course
        self._time, self._x, self._spikes = (result.trace[name] for name in ("time", "x", "spike"))
        reach = 0.7 * self._robot.segments * self._robot.rest_length
        self.ground = ground_points(
            self._course, np.linspace(self._x.min() - reach, self._x.max() + reach, 400)
        )
        axes.set(
            aspect="equal",
            xlim=(-reach, reach),
            ylim=(-reach, reach),
            xticks=[],
            yticks=[],
            title=name,
        )
        size = min(70.0 / self._robot.segments, 12.0)
        (self._far,) = overview.plot([], [], color=colour, lw=4.0, alpha=0.8)
        (self._ground,) = axes.plot([], [], color=NEUTRAL, lw=1.0)
        (self._body,) = axes.plot([], [], "o-", color=colour, markersize=size)
        (self._holding,) = axes.plot([], [], "o", color="black", markersize=size)
        (self._overloaded,) = axes.plot([], [], "o", color=LIMIT, markersize=1.6 * size)
        self._label = axes.text(0.04, 0.92, "", transform=axes.transAxes, fontsize=9)
        axes.set_xlabel("black: holds on its spike; red: over its limit", fontsize=8)

    def draw(self, time: float) -> list[Artist]:
        row = min(int(np.searchsorted(self._time, time)), len(self._time) - 1)
        places, spikes = ground_points(self._course, self._x[row]), self._spikes[row]
        centre = places.mean(axis=0)
        near = places - centre + (0.0, 0.4 * self._robot.rest_length)
        self._far.set_data(*places.T)
        self._ground.set_data(*(self.ground - centre).T)
        self._body.set_data(*near.T)
        self._holding.set_data(*near[spikes > 0.01 * self._robot.max_spike_force].T)
        self._overloaded.set_data(*near[spikes > self._robot.max_spike_force].T)
        distance = self._x[row].mean() - self._x[0].mean()
        self._label.set_text(f"{distance:.3g} m in {self._time[row]:.1f} s")
        return [self._far, self._ground, self._body, self._holding, self._overloaded, self._label]
