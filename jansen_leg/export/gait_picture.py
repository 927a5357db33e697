"""What was read from a gait file, for a person to check by eye."""

import collections
import textwrap
from pathlib import Path

import numpy as np

from jansen_leg.export import SKIN
from jansen_leg.gait.reading import Reading
from jansen_leg.plane import by_time
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER, literal, new_figure

_MOST_STRIDES = 60


def plot_reading(reading: Reading, path: Path) -> None:
    figure, _ = new_figure(size=(11.0, 5.5))
    figure.clear()
    axes = figure.subplot_mosaic("LP;LA", width_ratios=[1, 1.3])
    leg, times = reading.gait.leg, np.arange(201) / 200
    ankle = by_time(reading.gait.path, times)
    for stride in reading.strides[:: len(reading.strides) // _MOST_STRIDES + 1]:
        colour = LIMIT if stride.fault else NEUTRAL
        axes["P"].plot(stride.ankle.real, stride.ankle.imag, color=colour, lw=0.7, alpha=0.6)
    for name in "LP":
        axes[name].plot(ankle.real, ankle.imag, color=OURS, lw=2)
        axes[name].set(xlabel="forward [m]", ylabel="up [m]")
        axes[name].set_aspect("equal", adjustable="datalim")
    for at in (50, 150):
        tip, tail = [(point.real, point.imag) for point in ankle[[at + 4, at]]]
        axes["P"].annotate(
            "", tip, tail, arrowprops={"arrowstyle": "-|>,head_width=0.4", "color": OURS}
        )
    curves = {"x": ankle.real, "y": ankle.imag}
    if leg:
        hip, knee = leg.nearest_angles(ankle)
        limbs = np.array([0.0 * ankle, leg.knee_position(hip), ankle])[:, :-1:20]
        axes["L"].plot(limbs.real, limbs.imag, "o-", color=SKIN, lw=3, zorder=1)
        axes["L"].set_title(f"Thigh {leg.thigh:.3f} m, shank {leg.shank:.3f} m, facing right")
        curves = {"hip": np.degrees(hip), "knee": np.degrees(knee)}
    for (name, curve), colour in zip(curves.items(), (OURS, PAPER), strict=True):
        axes["A"].plot(100.0 * times, curve, color=colour, label=name)
    axes["A"].set(xlabel="stride [%]", ylabel="flexion [°]" if leg else "ankle [m]")
    axes["A"].legend()
    faults = collections.Counter(stride.fault for stride in reading.strides)
    good = faults.pop("", 0)
    caption = "Blue: the path to fit. " + (
        f"Grey: {good} good strides." if good > 1 else "It is the only good stride."
    )
    if faults:
        caption += (
            f" Red: {faults.total()} left out ({faults.most_common(1)[0][0].split('. ')[0]})."
        )
    axes["P"].set_title(textwrap.fill(caption, 85) if reading.strides else "", size=9)
    figure.suptitle(literal(f"Read: {reading.source}"[:120]))
    figure.savefig(path)
