"""Plots and animations of a design."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jansen_leg.design import Design, stride_fractions
from jansen_leg.export import SKIN
from jansen_leg.fitting.coordinate_descent import Sweep
from jansen_leg.fitting.metrics import area_percent
from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.parts import PARTS
from jansen_leg.machine.study import Study
from jansen_leg.plane import Points, as_pairs, extent
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER, new_figure, save_gif

_STRIDE_FRAMES, _FIT_FRAMES = 40, 80


class _Sketch:
    """A linkage on a set of axes, with the paths and the human leg that its design has."""

    def __init__(self, axes: Any, design: Design, shown: Points) -> None:
        self._leg = design.leg_in_reach
        (self._limb,) = axes.plot([], [], "o-", color=SKIN, lw=9, ms=12, solid_capstyle="round")
        self.path = _draw_paths(axes, design)
        colours = {"frame": NEUTRAL, "crank": PAPER}
        self._parts = [
            axes.fill(
                [0],
                [0],
                fc=OURS + "30",
                ec=colours.get(part.name, OURS),
                lw=2.5,
                zorder=3,
                joinstyle="round",
            )[0]
            for part in PARTS
        ]
        (self._pins,) = axes.plot([], [], "o", color="white", mec="black", ms=5, zorder=4)
        self._letters = [
            axes.annotate(name, (0, 0), (5, 5), textcoords="offset points", zorder=5)
            for name in JOINTS
        ]
        shown = np.concatenate(
            [
                shown.ravel(),
                [0j] if self._leg else [],
                [] if design.target is None else design.target,
            ]
        )
        margin = 0.05 * extent(shown)
        axes.set_xlim(shown.real.min() - margin, shown.real.max() + margin)
        axes.set_ylim(shown.imag.min() - margin, shown.imag.max() + margin)

    def pose(self, joints: Points) -> list[Any]:
        for patch, part in zip(self._parts, PARTS, strict=True):
            patch.set_xy(as_pairs(part.holes(joints)))
        self._pins.set_data(joints.real, joints.imag)
        for letter, point in zip(self._letters, as_pairs(joints), strict=True):
            letter.xy = point
        if self._leg:
            knee = self._leg.knee_for(joints[FOOT])
            self._limb.set_data(*as_pairs(np.array([0j, knee, joints[FOOT]])).T)
        return [self._limb, *self._parts, self._pins, *self._letters]


def plot_design(design: Design, path: Path) -> None:
    figure, _ = new_figure(size=(11.0, 6.0))
    figure.clear()
    axes = figure.subplot_mosaic("LPP;LSA", width_ratios=[2, 1, 1])
    joints, figures = design.stride(200), design.figures()
    percent = 100.0 * stride_fractions(joints.shape[1])
    _Sketch(axes["L"], design, joints).pose(joints[:, 40])
    axes["L"].set_title(f"Least transmission angle {figures['min_transmission_deg']:.1f}°")
    _draw_paths(axes["P"], design)
    axes["P"].legend()
    if design.target is not None:
        axes["P"].set_title(f"Shape error {figures['shape_rms_mm']:.2f} mm RMS")
    speeds = design.crank.angle(percent / 100.0, order=1) / (2.0 * np.pi)
    axes["S"].plot(percent, np.abs(speeds), color=OURS)
    axes["S"].set(xlabel="stride [%]", ylabel="crank speed / mean", ylim=(0, None))
    leg = design.leg_in_reach
    for points, style in ((joints[FOOT], "-"), (design.target, "--")):
        if points is not None:
            curves = np.degrees(leg.nearest_angles(points)) if leg else as_pairs(points).T
            names = ("hip", "knee") if leg else ("x", "y")
            for curve, name, colour in zip(curves, names, (OURS, PAPER), strict=True):
                times = 100.0 * stride_fractions(len(curve))
                axes["A"].plot(times, curve, style, color=colour, label=name * (style == "-"))
    axes["A"].set(xlabel="stride [%] (dashed: target)", ylabel="flexion [°]" if leg else "foot [m]")
    axes["A"].legend()
    figure.savefig(path)


def plot_loads(study: Study, path: Path) -> None:
    figure, (torque, power, pins, drift) = new_figure(4, size=(8.0, 9.0), sharex=True)
    percent, options, duty = 100.0 * study.fractions, study.options, study.duty
    torque.plot(percent, duty.torque, color=OURS, label="no friction")
    torque.plot(percent, duty.torque + duty.friction, color=NEUTRAL, label="with friction")
    person = f"{options.body_mass:g} kg, {options.cadence:g} steps a minute"
    push = "{:g} N forward and {:g} N up on the foot".format(*options.load)
    torque.set(ylabel="motor torque [N m]", title=f"{person}, {push}")
    watts = duty.torque * duty.speed
    power.fill_between(percent, np.maximum(watts, 0.0), color=OURS, label="driving")
    power.fill_between(percent, np.minimum(watts, 0.0), color=PAPER, label="braking")
    power.set(ylabel="motor power [W]")
    pins.plot(percent, study.forces.on_pins().T, label=list(JOINTS))
    pins.set(ylabel="pin force [N]", ylim=(0, None))
    drift.plot(percent, 1e3 * study.drift.worst, color=LIMIT, label="worst")
    drift.plot(percent, 1e3 * study.drift.rms, color=OURS, label="RMS")
    drift.set(
        xlabel="stride [%]",
        ylabel=f"foot's shift [mm], with\nlengths off by {options.tolerance_mm:g} mm",
        ylim=(0, None),
    )
    for axes in (torque, power, pins, drift):
        axes.legend(loc="center left", bbox_to_anchor=(1.0, 0.5))
    figure.savefig(path)


def animate_stride(design: Design, path: Path) -> None:
    figure, axes = new_figure(size=(5.0, 5.0))
    joints = design.stride(_STRIDE_FRAMES)
    save_gif(figure, _Sketch(axes, design, joints).pose, joints.T, path)


def animate_fit(sweeps: Sequence[Sweep], target: Points, path: Path) -> None:
    """Show the report's descent, from Jansen's own lengths to its result."""
    figure, axes = new_figure(size=(5.5, 5.5))
    numbers = np.unique(np.linspace(0, len(sweeps) - 1, _FIT_FRAMES).round().astype(int))
    turns = {number: sweeps[number][0].turn(placement=sweeps[number][1]) for number in numbers}
    sketch = _Sketch(axes, Design(*sweeps[0], target=target), np.array(list(turns.values())))
    caption = axes.text(0.02, 0.96, "", transform=axes.transAxes)

    def draw(number: int) -> list[Any]:
        foot = turns[number][FOOT]
        sketch.path.set_data(foot.real, foot.imag)
        caption.set_text(f"sweep {number}: area between paths {area_percent(foot, target):.1f}%")
        return [sketch.path, *sketch.pose(turns[number][:, 0]), caption]

    save_gif(figure, draw, [*numbers, *[numbers[-1]] * 15], path, fps=12.0)


def _draw_paths(axes: Any, design: Design) -> Any:
    axes.set(aspect="equal", xlabel="forward [m]", ylabel="up [m]")
    if design.target is not None:
        closed = np.append(design.target, design.target[0])
        axes.plot(closed.real, closed.imag, color="#aaaaaa", lw=4, label="target")
    foot = np.append(design.path(), design.path(1))
    return axes.plot(foot.real, foot.imag, color=LIMIT, lw=1.2, label="foot")[0]
