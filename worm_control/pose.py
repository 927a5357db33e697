"""The worm's shape in the vertical plane, and its URDF."""

import bisect
import math
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from worm_common.arrays import Floats
from worm_common.output import urdf
from worm_control.model.joints import FAULT_STRAIN, JointMap
from worm_control.model.settings import Robot
from worm_control.model.signals import Estimate
from worm_control.sim.world import Course

RADIUS = 0.2
"""Of a segment as drawn, in rest lengths."""
_MOST_TRACK_POINTS = 100_000


def ground_points(course: Course, distances: Floats) -> Floats:
    """Return x and z at these distances along the course, on a last axis."""
    starts = np.array([section.start for section in course.sections])
    slopes = np.radians([section.slope_deg for section in course.sections])
    directions = np.column_stack([np.cos(slopes), np.sin(slopes)])
    corners = np.vstack([[0.0, 0.0], np.cumsum(np.diff(starts)[:, None] * directions[:-1], axis=0)])
    section = np.maximum(np.searchsorted(starts, distances, side="right") - 1, 0)
    return corners[section] + (distances - starts[section])[..., None] * directions[section]


class Track:
    """The head's path, on which the other segments lie, and along which they back out."""

    def __init__(self, robot: Robot) -> None:
        self._spacing = 0.05 * robot.rest_length
        self._points: list[tuple[float, float, float]] = []

    def place(self, estimate: Estimate) -> Floats:
        """Return each segment's x and z."""
        state, points = estimate.header, self._points
        head = state.head_position, state.head_x, state.head_z
        distances = head[0] - np.concatenate([[0.0], np.cumsum(estimate.lengths)])
        if not points or head[0] - points[-1][0] > self._spacing:
            points.append(head)
        if (unseen := points[0][0] - distances[-1]) > 0.0:  # the tail is behind all known ground
            direction = 1.0, estimate.slope_cosines[-1], estimate.slope_sines[-1]
            points.insert(0, tuple(points[0] - (unseen + self._spacing) * np.array(direction)))
        first, last = (bisect.bisect(points, (end, math.inf)) for end in distances[[-1, 0]])
        under = points[max(first - 1, 0) : last + 1]
        along, x, z = np.array([*under, head] if head[0] > under[-1][0] else under).T
        places = np.column_stack([np.interp(distances, along, x), np.interp(distances, along, z)])
        if len(points) > _MOST_TRACK_POINTS:
            del points[: first // 2]
        return places + (head[1:] - places[0])  # on the way back the odometry has drifted


def segment_frames(robot: Robot) -> list[str]:
    return ["base_link", *(f"segment_{i}" for i in range(1, robot.segments))]


def hinge_frame(link: int) -> str:
    """Name the frame at a link's front end, which points along it."""
    return f"segment_{link}_hinge"


def clamp_frame(segment: int) -> str:
    """Name the frame of a clamp, drawn as a bar that stands across the pipe when it is closed."""
    return f"segment_{segment}_clamp"


def bend_names(robot: Robot) -> list[str]:
    return [f"segment_{j}_bend" for j in range(1, robot.segments)]


def swivel_names(robot: Robot) -> list[str]:
    """Name the joints, in radians, at which each link turns right of the segment ahead."""
    return [f"segment_{j}_swivel" for j in range(1, robot.segments) if robot.steering]


def description(robot: Robot) -> str:
    """Return the URDF. The head is `base_link`; each link swivels, bends, then slides."""
    model = Element("robot", name="worm")
    joints, radius = JointMap(robot), RADIUS * robot.rest_length
    frames = segment_frames(robot)
    for frame in frames:
        colour = (0.85, 0.45, 0.35, 1.0) if frame == "base_link" else (0.9, 0.75, 0.65, 1.0)
        urdf.add_visual(
            urdf.add(model, "link", name=frame), "sphere", colour, (0, 0, 2 * radius), radius=radius
        )
    for i, clamp in enumerate(robot.clamps):
        urdf.add(model, "link", name=clamp_frame(i))
        opening: dict[str, Any] = {
            "lower": 0.0,
            "upper": 1.0,
            "velocity": 1.0 / robot.clamp_time,
            "effort": 1.0,
        }
        place = (0, 0, 2 * radius), (0, 0, 0), (0, 1, 0)
        urdf.add_joint(model, clamp, "revolute", frames[i], clamp_frame(i), *place, **opening)
    speed = robot.max_link_speed or 100.0 * robot.rest_length
    ranges = joints.ranges(FAULT_STRAIN)
    per_link = zip(robot.links, bend_names(robot), joints.scales, ranges, strict=False)
    mounts = _add_swivels(model, robot, ranges[-1]) if robot.steering else frames
    for j, (joint, bend, scale, (lower, upper)) in enumerate(per_link, start=1):
        hinge = hinge_frame(j)
        urdf.add(model, "link", name=hinge)
        urdf.add_joint(model, bend, "continuous", mounts[j - 1], hinge, axis=(0, 1, 0))
        limits: dict[str, Any] = {"lower": lower, "upper": upper, "velocity": speed * abs(scale)}
        limits["effort"] = robot.max_actuator_force / abs(scale)
        slide, driven = joint.name, frames[j]
        if scale != 1.0 or joint.offset:  # the drive has units of its own, which the link mimics
            slide, driven = f"segment_{j}_slide", f"segment_{j}_drive"
            urdf.add(model, "link", name=driven)
            free: dict[str, Any] = {
                "lower": 0.0,
                "upper": 3.0 * robot.rest_length,
                "velocity": speed,
                "effort": 0.0,
            }
            mimic = urdf.add_joint(
                model, slide, "prismatic", hinge, frames[j], axis=(-1, 0, 0), **free
            )
            urdf.add(mimic, "mimic", joint=joint.name, multiplier=1.0 / scale, offset=joint.offset)
        urdf.add_joint(model, joint.name, "prismatic", hinge, driven, axis=(-1, 0, 0), **limits)
    return urdf.to_text(model)


def _add_swivels(model: Element, robot: Robot, ends: tuple[float, float]) -> list[str]:
    """Return the frames that the links hang on. The steering's drive has a frame of its own."""
    frames, swivels, drive = (
        segment_frames(robot),
        swivel_names(robot),
        JointMap(robot).steering_drive(),
    )
    mounts = [f"{swivel}_frame" for swivel in swivels]
    for frame, swivel, mount in zip(frames, swivels, mounts, strict=False):
        urdf.add(model, "link", name=mount)
        urdf.add_joint(model, swivel, "continuous", frame, mount, axis=(0, 0, -1))
    radius = RADIUS * robot.rest_length
    urdf.add(model, "link", name="segment_0_drive")
    limits: dict[str, Any] = {"lower": ends[0], "upper": ends[1], "velocity": drive.max_speed}
    limits |= {"effort": drive.max_effort, "axis": (0, 0, -1)}
    urdf.add_joint(model, drive.name, "revolute", frames[0], "segment_0_drive", **limits)
    nose = 1.1 * radius, 0, 2 * radius
    head = next(link for link in model.iter("link") if link.get("name") == frames[0])
    urdf.add_visual(head, "sphere", (0.95, 0.65, 0.15, 1.0), nose, radius=0.45 * radius)
    return mounts
