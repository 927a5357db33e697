"""MuJoCo's own pictures of a run in three dimensions."""

import importlib
import logging
import os
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from worm_bringup.closed_loop.result import Result
from worm_bringup.pictures.animation import FPS, frames
from worm_common.arrays import Floats
from worm_common.extras import import_extra
from worm_control.pose import ground_points
from worm_control.sim.mujoco_wheeled import FILM_PERIOD
from worm_control.sim.mujoco_wheeled_model import wheeled_xml

_WIDTH, _HEIGHT = 560, 360
_TILE, _TILES = 0.4, 7
"""A tile's side in body lengths, and how many lie either way from the worm."""
_MOST_MARKS = 300
_SHADES = (0.86, 0.86, 0.83, 1.0), (0.76, 0.77, 0.74, 1.0)
_ROUTE = 0.78, 0.16, 0.16, 1.0


def render(result: Result, path: Path) -> None:
    """Write a GIF from a camera that follows the worm. With no OpenGL, only say so."""
    assert result.film is not None
    mujoco, scenario = import_extra("mujoco", "`physics: mujoco`"), result.scenario
    backend = os.environ.get("MUJOCO_GL") or ("egl" if sys.platform == "linux" else "glfw")
    try:
        window = importlib.import_module(f"mujoco.{backend}").GLContext(_WIDTH, _HEIGHT)
        window.make_current()
    except Exception as error:  # each backend and driver has errors of its own
        problem = f"No {path.name}: MuJoCo has no OpenGL through {backend} ({error})."
        logging.getLogger(__name__).warning(f"{problem} Install libegl1, or set MUJOCO_GL.")
        return
    model = mujoco.MjModel.from_xml_string(wheeled_xml(scenario.truth, scenario.course))
    data, scene = mujoco.MjData(model), mujoco.MjvScene(model, model.ngeom + 5000)
    context, camera = mujoco.MjrContext(model, 100), mujoco.MjvCamera()
    camera.distance, camera.azimuth, camera.elevation = 1.25 * model.stat.extent, 65.0, -38.0
    mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
    view, pixels = mujoco.MjrRect(0, 0, _WIDTH, _HEIGHT), np.empty((_HEIGHT, _WIDTH, 3), np.uint8)
    segments = [model.body(f"segment_{i}").id for i in range(scenario.robot.segments)]
    images = []
    for time, _ in frames({"": result}):
        data.qpos[:] = result.film[min(round(time / FILM_PERIOD), len(result.film) - 1)]
        mujoco.mj_kinematics(model, data)
        camera.lookat[:] = data.xpos[segments].mean(axis=0)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, everything, scene)
        _add_ground(mujoco, scene, result, time)
        mujoco.mjr_render(view, scene, context)
        mujoco.mjr_readPixels(pixels, None, view, context)
        images.append(Image.fromarray(pixels[::-1]).quantize(64, Image.Quantize.FASTOCTREE))
    context.free()
    window.free()
    images[0].save(path, save_all=True, append_images=images[1:], duration=1000 / FPS, loop=0)


def _add_ground(mujoco: Any, scene: Any, result: Result, time: float) -> None:
    """Draw tiles near the worm, so that its motion shows, and the route on them."""
    assert result.trace
    course, robot, trace = result.scenario.course, result.scenario.robot, result.trace
    row = min(int(trace["time"].searchsorted(time)), len(trace.rows) - 1)
    middle = np.array([trace["east"][row].mean(), trace["north"][row].mean()])
    tile, thin = _TILE * robot.segments * robot.rest_length, 0.02 * robot.rest_length
    first = np.floor(middle / tile) - _TILES
    lines = tile * (first[:, None] + np.arange(2 * _TILES + 2))
    starts = [section.start for section in course.sections]
    edges = np.union1d(lines[0], np.clip(starts, lines[0, 0], lines[0, -1]))
    corners = ground_points(course, edges)

    def add(kind: Any, size: Any, place: Any, turn: Floats, shade: Any) -> Any:
        geom, scene.ngeom = scene.geoms[scene.ngeom], scene.ngeom + 1
        mujoco.mjv_initGeom(geom, kind, size, place, turn.ravel(), np.array(shade, np.float32))
        return geom

    for k in range(min(len(edges) - 1, _MOST_MARKS)):
        (x, z), width = 0.5 * (corners[k] + corners[k + 1]), edges[k + 1] - edges[k]
        cosine, sine = (corners[k + 1] - corners[k]) / width
        turn = np.array([[cosine, 0.0, -sine], [0.0, 1.0, 0.0], [sine, 0.0, cosine]])
        for north in lines[1, :-1] + 0.5 * tile:
            shade = _SHADES[int((edges[k] + 0.5 * width) // tile + north // tile) % 2]
            size, place = (0.5 * width, 0.5 * tile, thin), (x, north, z) - thin * turn[:, 2]
            add(mujoco.mjtGeom.mjGEOM_BOX, size, place, turn, shade)
    points = np.array(course.waypoints or np.empty((0, 2)))
    reach = np.hypot(*np.diff(points, axis=0).T) + _TILES * tile
    for k in np.flatnonzero(np.hypot(*(points[:-1] - middle).T) < reach)[:_MOST_MARKS]:
        along = np.linspace(points[k], points[k + 1], 2 if len(starts) == 1 else 5)
        ends = np.insert(ground_points(course, along[:, 0]), 1, along[:, 1], axis=1)
        for start, end in pairwise(ends + np.array([0.0, 0.0, thin])):
            line = add(mujoco.mjtGeom.mjGEOM_LINE, np.zeros(3), start, np.eye(3), _ROUTE)
            mujoco.mjv_connector(line, line.type, 3.0, start, end)
