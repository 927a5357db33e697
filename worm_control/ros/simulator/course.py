"""The simulator's course as rviz draws it."""

from itertools import pairwise

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from worm_common.arrays import Floats
from worm_common.ros.messages import colour, marker, quaternion
from worm_control.model.rotations import attitude
from worm_control.model.settings import Robot
from worm_control.pose import RADIUS, ground_points
from worm_control.ros.frames import MAP
from worm_control.sim.world import Course

_MOST_STRIPES = 400
_MOST_TILES, _SURROUNDINGS = 40, 6.0
"""Along each side of the floor, and the body lengths by which that reaches past the route."""
_PIPE_SIDES = 16
_GLASS = (0.6, 0.8, 1.0, 0.15)


def course_markers(robot: Robot, course: Course, tilt: float = 0.0) -> MarkerArray:
    """Return the ground as a striped band, so that motion shows when the view follows the worm.

    Clamps and preloaded bristles press on a wall, so such a worm is drawn in a pipe. `odom` is
    level by the IMU, so the ground takes that one's bias, `tilt` [rad], or the worm would float.
    """
    if robot.steering:
        return MarkerArray(markers=[_floor(robot, course)])
    size, in_pipe = robot.rest_length, bool(robot.clamps or robot.preload)
    start = -(robot.segments + 2) * size
    end = (course.length or course.sections[-1].start + 100.0 * size) + 10.0 * size
    stripes = np.arange(start, end, max(size, (end - start) / _MOST_STRIPES))
    bends = [section.start for section in course.sections if section.start < end]
    edges = np.union1d(stripes, bends)
    ends, width = ground_points(course, edges), size * (RADIUS if in_pipe else 1.0)
    corners, colours = [], []
    for index in range(len(edges) - 1):
        for along, side in (0, -1), (1, -1), (1, 1), (0, -1), (1, 1), (0, 1):
            corners.append((ends[index + along][0], side * width, ends[index + along][1]))
        finished = course.length is not None and edges[index] >= course.length
        shade = 0.42 + 0.12 * (np.searchsorted(stripes, edges[index], side="right") % 2)
        colours += [colour((shade, shade + 0.25 * finished, shade, 1.0))] * 6
    band = marker("odom", "ground", Marker.TRIANGLE_LIST, 1.0, points=corners)
    band.colors = colours
    markers = [band]
    if in_pipe:
        wall = _pipe(ground_points(course, np.array([start, *bends, end])), 2.0 * RADIUS * size)
        markers.append(marker("odom", "pipe", Marker.TRIANGLE_LIST, 1.0, _GLASS, wall.tolist()))
    for part in markers:
        part.pose.orientation = quaternion(attitude(tilt, 0.0, 0.0))
    return MarkerArray(markers=markers)


def _floor(robot: Robot, course: Course) -> Marker:
    """Return the ground as tiles on the map, where it lies flat. The steeper, the redder."""
    points, body = np.array(course.waypoints or [(0.0, 0.0)]), robot.segments * robot.rest_length
    low, high = points.min(axis=0) - _SURROUNDINGS * body, points.max(axis=0) + _SURROUNDINGS * body
    tile, below = max(0.5 * body, *(high - low) / _MOST_TILES), -0.05 * robot.rest_length
    columns, rows = (np.arange(a, b + tile, tile) for a, b in zip(low, high, strict=True))
    starts = np.array([section.start for section in course.sections[1:]])
    edges = np.union1d(columns, starts[starts < high[0]][:_MOST_STRIPES])
    corners, colours = [], []
    for west, east in pairwise(edges):
        steepness = abs(course.sections[starts.searchsorted(west, "right")].slope_deg) / 90.0
        for row, (south, north) in enumerate(pairwise(rows)):
            square = (west, south), (east, south), (east, north), (west, north)
            corners += [(*square[k], below) for k in (0, 1, 2, 0, 2, 3)]
            shade = 0.42 + 0.06 * ((columns.searchsorted(west, "right") + row) % 2)
            colours += [colour((shade + 0.5 * steepness, shade, shade, 1.0))] * 6
    floor = marker(MAP, "ground", Marker.TRIANGLE_LIST, 1.0, points=corners)
    floor.colors = colours
    return floor


def _pipe(floor: Floats, radius: float) -> Floats:
    """Return the triangles' corners of a mitred tube that lies on the points `floor`, as x, z."""
    along = np.diff(floor, axis=0)
    normals = along[:, ::-1] * [-1.0, 1.0] / np.linalg.norm(along, axis=1, keepdims=True)
    before, after = np.vstack([normals[:1], normals]), np.vstack([normals, normals[-1:]])
    ups = (before + after) / np.maximum(1.0 + (before * after).sum(axis=1, keepdims=True), 0.5)
    angles = np.linspace(0.0, 2.0 * np.pi, _PIPE_SIDES + 1)
    x, z = floor.T[..., None] + ups.T[..., None] * radius * (1.0 - np.cos(angles))
    rings = np.stack([x, np.broadcast_to(radius * np.sin(angles), x.shape), z], axis=-1)
    a, b, c, d = rings[:-1, :-1], rings[1:, :-1], rings[1:, 1:], rings[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)
