"""Pictures of a replay. The robot is drawn from the side as MuJoCo placed it, with no screen."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from scipy.ndimage import median_filter
from scipy.spatial import ConvexHull

from lift_planner.plots import BOX, FPS, MAX_FRAMES, draw_scene, mark_limits
from lift_planner.replay.verify import MAX_TILT_DEG, Lift, Replay
from lift_planner.replay.world import ARM, LOAD, SCENE, World
from worm_common.arrays import Floats
from worm_common.output.plotting import NEUTRAL, OURS, PAPER, literal, new_figure, save_gif

SNAPSHOTS = 4
STEADYING = 9
"""Samples in the median that takes the contacts' chatter out of the centre of pressure."""
ROUND = np.exp(2j * np.pi * np.arange(20) / 20)


class _Silhouette:
    """Each geom's outline, the far ones first."""

    def __init__(self, world: World) -> None:
        self._world, kinds = world, world.model.geom_contype
        self._geoms = [geom for geom in range(world.model.ngeom) if kinds[geom] != SCENE and geom]
        self._points = {geom: self._corners(geom) for geom in self._geoms}

    def draw(self, shapes: PolyCollection, state: Floats) -> None:
        model, data = self._world.model, self._world.data
        data.qpos[:] = state
        self._world.mujoco.mj_kinematics(model, data)
        kinds = model.geom_contype
        order = sorted(self._geoms, key=lambda g: -data.geom_xpos[g, 1] * (kinds[g] != LOAD))
        outlines = []
        for geom in order:
            turned = self._points[geom] @ data.geom_xmat[geom].reshape(3, 3).T
            flat = (turned + data.geom_xpos[geom])[:, ::2]
            outlines.append(flat[ConvexHull(flat, qhull_options="QJ").vertices])
        shapes.set_verts(outlines)
        shapes.set_facecolor([{LOAD: BOX, ARM: "#8fb0d6"}.get(kinds[g], "#c9ced6") for g in order])

    def _corners(self, geom: int) -> Floats:
        model, kinds = self._world.model, self._world.mujoco.mjtGeom
        kind, size, mesh = model.geom_type[geom], model.geom_size[geom], model.geom_dataid[geom]
        if kind == kinds.mjGEOM_MESH:
            return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        if kind == kinds.mjGEOM_BOX:
            return size * (2.0 * np.indices((2, 2, 2)).reshape(3, -1).T - 1.0)
        if kind == kinds.mjGEOM_CYLINDER:
            return np.array(
                [(p.real, p.imag, z) for p in size[0] * ROUND for z in size[1] * ROUND[::10].real]
            )
        ball = size[0] * np.array(
            [(p.real * q.real, p.real * q.imag, p.imag) for p in ROUND for q in ROUND[:10]]
        )
        return np.vstack([ball + np.array([0.0, 0.0, end * size[1]]) for end in (-1.0, 1.0)])


def plot_replays(world: World, lift: Lift, replays: list[Replay]) -> Figure:
    """Return the heaviest run at four moments, over every run's tilt, slip, torque and pressure."""
    figure = Figure(figsize=(14.0, 8.0), dpi=100, layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(2.0, 1.0))[:, 0]
    shown, silhouette = replays[-1], _Silhouette(world)
    moments = np.linspace(0.0, min(lift.motion.duration, shown.times[-1]), SNAPSHOTS)
    for axes, moment in zip(top.subplots(1, SNAPSHOTS, sharey=True), moments, strict=True):
        index = int(np.abs(shown.times - moment).argmin())
        silhouette.draw(_stage(axes, lift), shown.states[index])
        axes.set_xlabel(f"x [m], at {moment:.1f} s")
    faults = [fault for replay in replays for fault in replay.faults]
    figure.suptitle(
        literal(f"{shown.payload:.4g} kg in MuJoCo: {(faults or ['every run passes'])[0]}")
    )
    plots = bottom.subplots(1, 4, sharex=True)
    for replay, colour in zip(replays, (OURS, NEUTRAL, PAPER), strict=True):
        curves = (
            replay.tilts_deg,
            1e3 * replay.slips,
            100 * replay.shares.max(axis=1),
            median_filter(replay.zmp, STEADYING),
        )
        for plot, curve in zip(plots, curves, strict=True):
            plot.plot(replay.times, curve, color=colour, lw=1.2, label=f"{replay.payload:.4g} kg")
    labels = (
        "foot's tilt [deg]",
        "foot's slip [mm]",
        "largest torque [% of limit]",
        "centre of pressure [m]",
    )
    limits = [{"limit": most} for most in (MAX_TILT_DEG, 1e3 * shown.max_slip, 100.0)]
    limits.append({"heel": lift.body.heel, "toe": lift.body.toe})
    for plot, label, lines in zip(plots, labels, limits, strict=True):
        plot.set(xlabel="time [s]", ylabel=label)
        plot.grid(alpha=0.3)
        mark_limits(plot, lines)
    plots[0].legend(fontsize="small")
    return figure


def animate_replay(world: World, lift: Lift, replay: Replay, path: Path) -> None:
    figure, axes = new_figure(size=(4.5, 5.0))
    shapes, silhouette = _stage(axes, lift), _Silhouette(world)
    axes.set_title(f"{replay.payload:.4g} kg in MuJoCo")

    def draw(index: int) -> list[Artist]:
        silhouette.draw(shapes, replay.states[index])
        return [shapes]

    count = min(int(replay.times[-1] * FPS) + 2, MAX_FRAMES)
    frames = np.linspace(0, len(replay.times) - 1, count).round().astype(int)
    save_gif(figure, draw, frames, path, count / max(replay.times[-1], 1.0))


def _stage(axes: Any, lift: Lift) -> PolyCollection:
    draw_scene(axes, lift.body, lift.task, lift.motion.angles, np.array([lift.stance]))
    return axes.add_collection(PolyCollection([], edgecolors="#444444", linewidths=0.4))
