"""What rviz draws besides the URDF: the course, the spikes that hold, and the loads."""

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from worm_common.ros.messages import colour, load_colour, marker
from worm_control.pose import RADIUS, ground_points, hinge_frame, segment_frames
from worm_control.settings import Course, Robot
from worm_control.signals import Estimate

Shade = tuple[float, float, float, float]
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


def load_markers(robot: Robot, estimate: Estimate) -> MarkerArray:
    """Colour links and holding spikes from green to red by load.

    rviz draws markers later than the robot's model. So each rides on a frame of the model, and a
    link is two halves that slide into each other.
    """
    radius = RADIUS * robot.rest_length

    def rod(frame: str, name: str, index: int, x: float, z: float, shade: Shade) -> Marker:
        ends = (0.0, 0.0, 2.0 * radius), (x, 0.0, 2.0 * radius + z)
        return marker(frame, name, Marker.LINE_LIST, 0.7 * radius, shade, ends, index=index)

    spike_shares = np.array(estimate.spike_forces) / robot.max_spike_force
    link_shares = np.abs(estimate.actuator_forces) / robot.max_actuator_force
    frames, markers = segment_frames(robot), []
    for i, share in enumerate(spike_shares):
        back, down, shade = (1.2, 2.3, load_colour(share)) if share > 0.01 else (1.5, 0.9, _FREE)
        shade = _FAILED if estimate.failed_spikes[i] else shade
        markers.append(rod(frames[i], "spikes", i, -back * radius, -down * radius, shade))
    for j, share in enumerate(link_shares, start=1):
        shade = _FAILED if estimate.header.failed_actuator == j else load_colour(share)
        half = 0.5 * max((1.0 + robot.max_strain) * robot.rest_length, estimate.lengths[j - 1])
        markers.append(rod(hinge_frame(j), "links", 2 * j, -half, 0.0, shade))
        markers.append(rod(frames[j], "links", 2 * j + 1, half, 0.0, shade))
    text = f"spikes:{spike_shares.max():.0%}\nactuators:{link_shares.max():.0%}"
    quarter = 0.25 * robot.segments * robot.rest_length
    height, at = (0.03 * robot.segments + 0.1) * robot.rest_length, (-quarter, 0.0, quarter)
    label = marker("body_centre", "loads", Marker.TEXT_VIEW_FACING, height, at=at, text=text)
    return MarkerArray(markers=[*markers, label])
