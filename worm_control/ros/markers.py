"""What rviz draws besides the URDF: the course, the spikes that hold, and the loads."""

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from worm_common.arrays import Floats
from worm_common.ros.messages import colour, load_colour, marker
from worm_control.pose import RADIUS, ground_points
from worm_control.settings import Course, Robot
from worm_control.signals import Estimate

_FREE, _FAILED = (0.6, 0.6, 0.6, 1.0), (0.6, 0.0, 0.8, 1.0)
_MOST_STRIPES = 400


def course_markers(robot: Robot, course: Course) -> MarkerArray:
    """Return the ground as a striped band, so that motion shows when the view follows the worm."""
    size = robot.rest_length
    start = -(robot.segments + 2) * size
    end = (course.length or course.sections[-1].start + 100.0 * size) + 10.0 * size
    stripes = np.arange(start, end, max(size, (end - start) / _MOST_STRIPES))
    edges = np.union1d(
        stripes, [section.start for section in course.sections if section.start < end]
    )
    ends = ground_points(course, edges)
    band = marker("odom", "ground", Marker.TRIANGLE_LIST, 1.0)
    corners = []
    for index in range(len(edges) - 1):
        for along, side in (0, -1), (1, -1), (1, 1), (0, -1), (1, 1), (0, 1):
            corners.append((ends[index + along][0], side * size, ends[index + along][1]))
        finished = course.length is not None and edges[index] >= course.length
        shade = 0.42 + 0.12 * (np.searchsorted(stripes, edges[index], side="right") % 2)
        band.colors += [colour((shade, shade + 0.25 * finished, shade, 1.0))] * 6
    band.points = marker("odom", "", 0, 1.0, points=corners).points
    return MarkerArray(markers=[band])


def load_markers(robot: Robot, estimate: Estimate, places: Floats, slopes: Floats) -> MarkerArray:
    """Colour links and holding spikes from green to red by load. `places` are in `body_centre`."""
    radius = RADIUS * robot.rest_length
    up = np.column_stack([-np.sin(slopes), np.cos(slopes)])
    back = -np.column_stack([np.cos(slopes), np.sin(slopes)])
    centres = places + 2.0 * radius * up
    spike_shares = np.array(estimate.spike_forces) / robot.max_spike_force
    link_shares = np.abs(estimate.actuator_forces) / robot.max_actuator_force
    holding = spike_shares > 0.01
    tips = centres + radius * np.where(
        holding[:, None], 1.2 * back - 2.3 * up, 1.5 * back - 0.9 * up
    )
    spike_colours = [
        _FAILED if failed else load_colour(share) if holds else _FREE
        for share, holds, failed in zip(spike_shares, holding, estimate.failed_spikes, strict=True)
    ]
    link_colours = [load_colour(share) for share in link_shares]
    if estimate.header.failed_actuator:
        link_colours[estimate.header.failed_actuator - 1] = _FAILED
    text = f"spikes:{spike_shares.max():.0%}\nactuators:{link_shares.max():.0%}"
    label_at = (
        -0.25 * robot.segments * robot.rest_length,
        0.0,
        0.25 * robot.segments * robot.rest_length,
    )
    height = (0.03 * robot.segments + 0.1) * robot.rest_length
    return MarkerArray(
        markers=[
            _lines("spikes", centres, tips, 0.6 * radius, spike_colours),
            _lines("links", centres[:-1], centres[1:], 0.8 * radius, link_colours),
            marker("body_centre", "loads", Marker.TEXT_VIEW_FACING, height, at=label_at, text=text),
        ]
    )


def _lines(
    name: str,
    starts: Floats,
    ends: Floats,
    width: float,
    colours: list[tuple[float, float, float, float]],
) -> Marker:
    points = [(x, 0.0, z) for x, z in np.hstack([starts, ends]).reshape(-1, 2)]
    lines = marker("body_centre", name, Marker.LINE_LIST, width, points=points)
    lines.colors = [shade for shade in map(colour, colours) for _ in range(2)]
    return lines
