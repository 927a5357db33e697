"""The design as a URDF. A URDF is a tree, so the loops are cut and every angle is published.

The hip is `base_link`'s origin, with x forward and z up. Only the joint `crank` is driven.
"""

import itertools
import math
from xml.etree.ElementTree import Element

import numpy as np

from jansen_leg.design import Design
from jansen_leg.kinematics import FOOT
from jansen_leg.parts import PARTS, Part
from jansen_leg.plane import Points, extent
from jansen_leg.player import PlayOptions
from worm_common import urdf

BASE, CRANK = "base_link", "crank"
_ANTICLOCKWISE = (0, -1, 0)
_BY_NAME = {part.name: part for part in PARTS}
_PASSIVE = [part for part in PARTS if part.parent and part.name != CRANK]
_COLOURS = {"frame": (0.4, 0.4, 0.4, 1), CRANK: (0.88, 0.54, 0.12, 1)}
_BLUE, _SKIN = (0.12, 0.44, 0.7, 1), (0.85, 0.65, 0.55, 0.8)


def in_space(point: complex, sideways: float = 0.0) -> tuple[float, float, float]:
    return point.real, sideways, point.imag


def joint_angles(design: Design, joints: Points) -> dict[str, float]:
    """Return the angle of every URDF joint but the crank, for one pose."""
    angles = {part.name: _turn_on_parent(part, joints) for part in _PASSIVE}
    if design.leg_in_reach:
        hip, knee = design.leg_in_reach.nearest_angles(joints[FOOT])
        angles |= {"hip": float(hip), "knee": float(knee)}
    return angles


def robot_description(design: Design, max_speed: float = PlayOptions.max_speed) -> str:
    """Return the URDF, with the crank's `max_speed` [rad/s]."""
    joints = design.linkage.positions(0.0, design.placement)[:, 0]
    width = extent(joints) / 60.0
    robot = Element("robot", name="jansen_leg")
    urdf.add(robot, "link", name=BASE)
    for layer, part in enumerate(PARTS):
        _add_part(robot, part, joints, width, sideways=0.2 * width * (len(PARTS) - layer))
    frame, crank = PARTS[:2]
    origin, pivot = frame.holes(joints)
    tilt = (0, -float(np.angle(pivot - origin)), 0)
    urdf.add_joint(robot, "mount", "fixed", BASE, frame.name, in_space(origin), tilt)
    axis = (0, 1, 0) if design.placement.mirror else _ANTICLOCKWISE
    zero = (0, -_turn_on_parent(crank, joints), 0)
    driven = urdf.add_joint(robot, CRANK, "continuous", frame.name, crank.name, rpy=zero, axis=axis)
    # ros2_controllers 4.39 to 4.41 crash on a driven joint with no limit. The drive limits torque.
    urdf.add(driven, "limit", effort=0.0, velocity=max_speed)
    for part in _PASSIVE:
        at = in_space(complex(_BY_NAME[part.parent].local(joints, part.holes(joints)[0])))
        urdf.add_joint(
            robot, part.name, "continuous", part.parent, part.name, at, axis=_ANTICLOCKWISE
        )
    urdf.add(robot, "link", name="foot")
    at = in_space(complex(PARTS[-1].local(joints, joints[FOOT])))
    urdf.add_joint(robot, "foot", "fixed", PARTS[-1].name, "foot", at)
    if leg := design.leg_in_reach:
        for name, length in (("thigh", leg.thigh), ("shank", leg.shank)):
            link, radius = urdf.add(robot, "link", name=name), 0.05 * leg.reach
            middle = in_space(-0.5j * length, 2.0 * width + radius)
            urdf.add_visual(link, "cylinder", _SKIN, middle, radius=0.7 * radius, length=length)
            urdf.add_visual(link, "sphere", _SKIN, in_space(0j, middle[1]), radius=radius)
        urdf.add_joint(robot, "hip", "continuous", BASE, "thigh", axis=_ANTICLOCKWISE)
        knee = in_space(-1j * leg.thigh)
        urdf.add_joint(robot, "knee", "continuous", "thigh", "shank", knee, axis=(0, 1, 0))
    return urdf.to_text(robot)


def _turn_on_parent(part: Part, joints: Points) -> float:
    (start, end), (origin, toward) = part.holes(joints)[:2], _BY_NAME[part.parent].holes(joints)[:2]
    return float(np.angle((end - start) / (toward - origin)))


def _add_part(robot: Element, part: Part, joints: Points, width: float, sideways: float) -> None:
    link = urdf.add(robot, "link", name=part.name)
    holes, colour = part.local(joints, part.holes(joints)).tolist(), _COLOURS.get(part.name, _BLUE)
    for start, end in itertools.combinations(holes, 2):
        urdf.add_visual(
            link,
            "box",
            colour,
            in_space((start + end) / 2.0, sideways),
            (0, -float(np.angle(end - start)), 0),
            size=(abs(end - start), 0.2 * width, width),
        )
    for hole in holes:
        at, lying = in_space(hole, width), (math.pi / 2, 0, 0)
        urdf.add_visual(link, "cylinder", colour, at, lying, radius=0.6 * width, length=2 * width)
