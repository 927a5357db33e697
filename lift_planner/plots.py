"""Pictures of a plan: the stick figure, the paper's plots, and an animation."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from lift_planner.body.body import Body
from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.body.solids import placed, solids
from lift_planner.planning.plan import Plan
from lift_planner.task.task import Task
from worm_common.arrays import Floats
from worm_common.output.plotting import LIMIT, NEUTRAL, OURS, PAPER, literal, new_figure, save_gif

LOAD_COLOURS = LinearSegmentedColormap.from_list("load", ["#2e9e44", "#e6b800", LIMIT])
BOX, FURNITURE = "#c99a5b", "#8d8273"
FPS, MAX_FRAMES = 25, 120
HALF_TURN = np.exp(1j * np.linspace(-np.pi / 2.0, np.pi / 2.0, 12))


def plot_plan(plan: Plan) -> Figure:
    """Return the stick figure beside eight plots, against time or else against the waypoint."""
    figure = Figure(figsize=(14.0, 8.5), dpi=100, layout="constrained")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(1, 2.2))[0]
    _stick_figure(left.subplots(), plan)
    axes = right.subplots(4, 2, sharex=True).ravel()
    lifter, motion, loads = plan.lifter, plan.trajectory, plan.loads()
    along = np.arange(len(plan.angles)) if motion is None else motion.times
    body, wrist = lifter.body, _world_points(plan)[:, -1]
    zmp = np.column_stack([lifter.statics(plan.angles).zmp, loads.zmp])
    shares = ("torque [% of limit]", 100.0 * loads.ratios, list[str]())
    if motion is None:  # the paper's plots
        second, fourth = shares, ("the paper's output [%]", 100.0 * loads.outputs, list[str]())
        sixth = ("foot x [m]", plan.foot_x)
    else:
        second, fourth = ("joint speed [deg/s]", np.degrees(motion.speeds), []), shares
        sixth = ("load's acceleration [g]", lifter.load_acceleration(*motion.at(along)) / GRAVITY)
    panels: list[tuple[str, Floats, list[str]]] = [
        ("joint angle [deg]", np.degrees(plan.angles), []),
        second,
        ("joint torque [N m]", loads.torques, []),
        fourth,
        ("load's place [m]", wrist, ["x", "z"]),
        (*sixth, []),
        ("ZMP from the ankle [m]", zmp[:, : 1 if motion is None else 2], ["static", "true"]),
        ("floor force [N]", np.column_stack([loads.heel_force, loads.toe_force]), ["heel", "toe"]),
    ]
    for plot, (label, values, names) in zip(axes, panels, strict=True):
        if names or values.ndim == 1:
            plot.set_prop_cycle(color=["black", OURS])
        lines = plot.plot(along, values, linewidth=1.3)
        if names:
            above = {"loc": "lower right", "bbox_to_anchor": (1.0, 1.0), "borderaxespad": 0.0}
            plot.legend(lines, names[: len(lines)], ncols=2, frameon=False, fontsize=9, **above)
        plot.set_ylabel(label)
        plot.grid(alpha=0.3)
    mark_limits(axes[3], {"limit": 100.0})
    mark_limits(axes[6], {"heel": body.heel, "toe": body.toe})
    mark_limits(axes[7], {"lifts off": 0.0})
    for plot in axes[-2:]:
        plot.set_xlabel("step" if motion is None else "time [s]")
    names = [literal(joint) for joint in body.joints]
    right.suptitle(" ", fontsize=10 + 12 * (len(names) // 9))  # makes room for the legend
    right.legend(
        axes[0].lines, names, loc="upper center", ncols=8, borderaxespad=0.0, frameon=False
    )
    return figure


def mark_limits(axes: Any, limits: dict[str, float]) -> None:
    """Draw a level line for each, with its name beside the axes."""
    for name, value in limits.items():
        axes.axhline(value, color=LIMIT, linestyle="--", linewidth=1.0)
        place = {"transform": axes.get_yaxis_transform(), "va": "center"}
        axes.text(1.01, value, name, color=LIMIT, fontsize=8, **place)


def animate_plan(plan: Plan, path: Path) -> None:
    """Write a GIF in which each link takes the colour of its joint's load."""
    figure, axes = new_figure(size=(4.5, 5.0))
    points, loads = _world_points(plan), plan.loads()
    _frame(axes, plan)
    flesh = axes.add_collection(_outlines(plan, 0, 0.5))
    links = LineCollection([], cmap=LOAD_COLOURS, clim=(0, 1), linewidths=6, capstyle="round")
    axes.add_collection(links)
    figure.colorbar(links, label="share of the joint's torque limit")
    [foot] = axes.plot([], [], color="black", linewidth=4)
    [load] = axes.plot([], [], "o", color=NEUTRAL, markersize=6 if plan.task.box else 14)
    [zmp] = axes.plot([], [], "^", color=OURS, markersize=9, label="ZMP")
    axes.legend(loc="upper left")
    body = plan.lifter.body

    def draw(index: int) -> list[Artist]:
        links.set_segments(list(np.stack([points[index, :-1], points[index, 1:]], axis=1)))
        links.set_array(loads.ratios[index])
        foot.set_data(plan.foot_x[index] + np.array([body.heel, body.toe]), [0.0, 0.0])
        load.set_data(*points[index, -1:].T)
        zmp.set_data([plan.foot_x[index] + loads.zmp[index]], [-0.02 * plan.lifter.height])
        flesh.set_verts(_shapes(plan, index))
        return [flesh, foot, links, load, zmp]

    seconds = 3.0 if plan.trajectory is None else plan.trajectory.duration
    count = min(int(seconds * FPS) + 2, MAX_FRAMES)
    shown = np.linspace(0, len(points) - 1, count).round()
    save_gif(figure, draw, np.pad(shown, FPS // 2, mode="edge").astype(int), path, FPS)


def _stick_figure(axes: Any, plan: Plan) -> None:
    points, body = _world_points(plan), plan.lifter.body
    _frame(axes, plan)
    for index, alpha in ((0, 0.55), (-1, 0.3)):
        axes.add_collection(_outlines(plan, index, alpha))
    colour = PAPER if plan.lower_bound is None else OURS
    for index in np.linspace(0, len(points) - 1, 14).round().astype(int):
        end = index in (0, len(points) - 1)
        axes.plot(*points[index].T, ".-", color=colour, alpha=1.0 if end else 0.35, lw=1.2 + end)
        axes.plot(plan.foot_x[index] + np.array([body.heel, body.toe]), [0, 0], "k", lw=3)
    axes.plot(*points[:, -1].T, ":", color=NEUTRAL)
    axes.plot(*points[[0, -1], -1].T, "o", color=NEUTRAL, markersize=11)


def draw_scene(axes: Any, body: Body, task: Task, angles: Floats, foot_x: Floats) -> None:
    """Draw the floor and the furniture, and frame all that a motion through `angles` reaches."""
    points, room = Lifter(body, 0.0).points(angles), 0.15 * body.height
    xs = points[..., 0] + foot_x[:, None]
    room += max(task.box or [0.0]) / 4.0
    axes.set(aspect="equal", xlabel="x [m]", ylabel="z [m]")
    axes.set_xlim(xs.min() - room, xs.max() + room)
    axes.set_ylim(-room / 4, max(points[..., 1].max(), 0.9 * body.height) + room)
    axes.axhline(0.0, color=NEUTRAL, linewidth=0.8)
    for _, centre, half in task.scene.blocks():
        low, high = centre - half, centre + half
        axes.fill_between([low.real, high.real], max(low.imag, 0.0), high.imag, color=FURNITURE)


def _frame(axes: Any, plan: Plan) -> None:
    draw_scene(axes, plan.lifter.body, plan.task, plan.angles, plan.foot_x)
    kind, worst = plan.headline
    axes.set_title(f"{plan.lifter.payload:.4g} kg: {kind} {worst.value:.1%}, {literal(worst.part)}")


def _outlines(plan: Plan, index: int, alpha: float) -> PolyCollection:
    shapes = _shapes(plan, index)
    colours = ["#b4bcc8"] * (len(shapes) - 1) + [BOX]
    return PolyCollection(shapes, facecolors=colours, edgecolors=NEUTRAL, lw=0.4, alpha=alpha)


def _shapes(plan: Plan, index: int) -> list[Floats]:
    """Return the outline of each capsule and then of the box, if the plan kept them apart."""
    if plan.task.box is None:
        return []
    body, angles = plan.lifter.body, plan.angles[index]
    parts, outlines = solids(body), []
    for part, (start, end) in zip(parts, placed(body, parts, angles), strict=True):
        cap = part.radius * np.exp(1j * np.angle(end - start)) * HALF_TURN
        outlines.append(np.append(end + cap, start - cap))
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * plan.task.box / 2.0
    outlines.append((corners + plan.lifter.points(angles)[-1]) @ [1.0, 1j])
    return [np.column_stack([each.real + plan.foot_x[index], each.imag]) for each in outlines]


def _world_points(plan: Plan) -> Floats:
    return plan.lifter.points(plan.angles) + plan.foot_x[:, None, None] * [1.0, 0.0]
