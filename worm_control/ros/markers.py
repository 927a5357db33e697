"""What rviz draws besides the URDF: the spikes and clamps that hold, and the loads."""

from collections.abc import Sequence

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from worm_common.ros.messages import load_colour, marker
from worm_control.model.settings import Robot
from worm_control.model.signals import Estimate
from worm_control.pose import RADIUS, clamp_frame, hinge_frame, segment_frames

Shade = tuple[float, float, float, float]
_FREE, _FAILED = (0.6, 0.6, 0.6, 1.0), (0.6, 0.0, 0.8, 1.0)
_HOLDING = 0.03
"""The share of a spike's limit that a load cell's bias and noise do not reach."""


def load_markers(robot: Robot, estimate: Estimate, openings: Sequence[float] = ()) -> MarkerArray:
    """Colour links and holding anchors from green to red by load.

    rviz draws markers later than the robot's model. So each rides on a frame of the model, and a
    link is two halves that slide into each other.
    """
    radius = RADIUS * robot.rest_length

    def rod(frame: str, name: str, index: int, x: float, z: float, shade: Shade) -> Marker:
        ends = (0.0, 0.0, 2.0 * radius), (x, 0.0, 2.0 * radius + z)
        return marker(frame, name, Marker.LINE_LIST, 0.7 * radius, shade, ends, index=index)

    spike_shares = np.abs(estimate.spike_forces) / robot.max_spike_force
    link_shares = np.abs(estimate.actuator_forces) / robot.max_actuator_force
    frames, markers = segment_frames(robot), []
    for i, share in enumerate(spike_shares):
        holds = (
            openings[i] < 0.5 if openings else estimate.spike_forces[i] > 0.0 and share > _HOLDING
        )
        shade = _FAILED if estimate.failed_spikes[i] else load_colour(share) if holds else _FREE
        if openings:
            bar = (0.0, 0.0, -2.0 * radius), (0.0, 0.0, 2.0 * radius)
            line = clamp_frame(i), "clamps", Marker.LINE_LIST, 0.7 * radius
            markers.append(marker(*line, shade, bar, index=i))
        else:
            back, down = (1.2, 2.3) if holds else (1.5, 0.9)
            markers.append(rod(frames[i], "spikes", i, -back * radius, -down * radius, shade))
    for j, share in enumerate(link_shares, start=1):
        shade = _FAILED if estimate.header.failed_actuator == j else load_colour(share)
        half = 0.5 * max((1.0 + robot.max_strain) * robot.rest_length, estimate.lengths[j - 1])
        markers.append(rod(hinge_frame(j), "links", 2 * j, -half, 0.0, shade))
        markers.append(rod(frames[j], "links", 2 * j + 1, half, 0.0, shade))
    anchors = "clamps" if openings else "spikes"
    text = f"{anchors}:{spike_shares.max():.0%}\nactuators:{link_shares.max():.0%}"
    quarter = 0.25 * robot.segments * robot.rest_length
    height = (0.03 * robot.segments + 0.1) * robot.rest_length
    height *= 2.0 if robot.steering else 1.0  # which is watched from further away
    at = -quarter - 2.0 * height, 0.0, quarter  # clear of a short worm that stands upright
    label = marker("body_centre", "loads", Marker.TEXT_VIEW_FACING, height, at=at, text=text)
    return MarkerArray(markers=[*markers, label])
