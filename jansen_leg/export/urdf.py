"""The machine as a URDF. A URDF is a tree, so the loops are cut and every angle is published.

The right hip is `base_link`'s origin, with x forward and z up. A left leg's names end in `_left`.
"""

import itertools
import math
from xml.etree.ElementTree import Element

import numpy as np

from jansen_leg.design import Design
from jansen_leg.gait.human import HumanLeg
from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.parts import FOOT_PLATE, FRAME, PARTS, Part, parts_on
from jansen_leg.machine.sizes import Sizes
from jansen_leg.machine.sizing import sketch_sizes
from jansen_leg.plane import Points
from jansen_leg.player import PlayOptions
from worm_common.output import urdf

BASE, CRANK, LEFT = "base_link", "crank", "_left"
_ANTICLOCKWISE = (0, -1, 0)
_BY_NAME = {part.name: part for part in PARTS}
_PASSIVE = [part for part in PARTS if part.parent and part.name != CRANK]
_COLOURS = {"frame": (0.4, 0.4, 0.4, 1), CRANK: (0.88, 0.54, 0.12, 1)}
_BLUE, _STEEL, _SKIN = (0.12, 0.44, 0.7, 1), (0.75, 0.75, 0.78, 1), (0.85, 0.65, 0.55, 0.8)
_LYING = (math.pi / 2, 0, 0)


def in_space(point: complex, sideways: float = 0.0) -> tuple[float, float, float]:
    return point.real, sideways, point.imag


def sides(design: Design) -> list[str]:
    """Return the ending of each leg's names."""
    return [""] if design.drive == "one-leg" else ["", LEFT]


def driven_joints(design: Design) -> list[str]:
    return [CRANK, CRANK + LEFT] if design.drive == "two-motors" else [CRANK]


def joint_angles(design: Design, joints: Points) -> dict[str, float]:
    """Return the angle of every joint of one leg but the crank, for one pose."""
    angles = {part.name: _turn_on_parent(part, joints) for part in _PASSIVE}
    if design.leg_in_reach:
        hip, knee = design.leg_in_reach.nearest_angles(joints[FOOT])
        angles |= {"hip": float(hip), "knee": float(knee)}
    return angles


def robot_description(
    design: Design, max_speed: float = PlayOptions.max_speed, sizes: Sizes | None = None
) -> str:
    """Return the URDF, with the crank's `max_speed` [rad/s]. Without `sizes` it is a sketch."""
    robot, sizes = Element("robot", name="jansen_leg"), sizes or sketch_sizes(design)
    urdf.add(robot, "link", name=BASE)
    for side in sides(design):
        _add_linkage(robot, design, sizes, side, max_speed)
        if design.leg_in_reach:
            _add_limb(robot, design.leg_in_reach, side, sizes.between_hips * bool(side))
    return urdf.to_text(robot)


def _add_linkage(robot: Element, design: Design, sizes: Sizes, side: str, max_speed: float) -> None:
    joints = design.linkage.positions(0.0, design.placement)[:, 0]
    for part in PARTS:
        _add_part(urdf.add(robot, "link", name=part.name + side), part, joints, sizes, side)
    origin, pivot = FRAME.holes(joints)
    at, tilt = in_space(origin, sizes.between_hips * bool(side)), -float(np.angle(pivot - origin))
    frame = FRAME.name + side
    urdf.add_joint(robot, "mount" + side, "fixed", BASE, frame, at, (0, tilt, 0))
    axis = (0, 1, 0) if design.placement.mirror else _ANTICLOCKWISE
    name, zero = CRANK + side, (0, -_turn_on_parent(_BY_NAME[CRANK], joints), 0)
    driven = urdf.add_joint(robot, name, "continuous", frame, name, rpy=zero, axis=axis)
    # ros2_controllers 4.39 to 4.41 crash on a driven joint with no limit. The drive limits torque.
    urdf.add(driven, "limit", effort=0.0, velocity=max_speed)
    for part in _PASSIVE:
        at = in_space(complex(_BY_NAME[part.parent].local(joints, part.holes(joints)[0])))
        name = part.name + side
        urdf.add_joint(robot, name, "continuous", part.parent + side, name, at, axis=_ANTICLOCKWISE)
    urdf.add(robot, "link", name="foot" + side)
    at = in_space(complex(FOOT_PLATE.local(joints, joints[FOOT])))
    urdf.add_joint(robot, "foot" + side, "fixed", FOOT_PLATE.name + side, "foot" + side, at)


def _add_limb(robot: Element, leg: HumanLeg, side: str, sideways: float) -> None:
    thigh, shank, radius = "thigh" + side, "shank" + side, 0.05 * leg.reach
    for name, length in ((thigh, leg.thigh), (shank, leg.shank)):
        link, middle = urdf.add(robot, "link", name=name), in_space(-0.5j * length)
        urdf.add_visual(link, "cylinder", _SKIN, middle, radius=0.7 * radius, length=length)
        urdf.add_visual(link, "sphere", _SKIN, radius=radius)
    hip, knee = in_space(0j, sideways), in_space(-1j * leg.thigh)
    urdf.add_joint(robot, "hip" + side, "continuous", BASE, thigh, hip, axis=_ANTICLOCKWISE)
    urdf.add_joint(robot, "knee" + side, "continuous", thigh, shank, knee, axis=(0, 1, 0))


def _turn_on_parent(part: Part, joints: Points) -> float:
    (start, end), (origin, toward) = part.holes(joints)[:2], _BY_NAME[part.parent].holes(joints)[:2]
    return float(np.angle((end - start) / (toward - origin)))


def _add_part(link: Element, part: Part, joints: Points, sizes: Sizes, side: str) -> None:
    outward = 1.0 if side else -1.0
    depth, (holes, radius) = outward * sizes.depth(part), sizes.outline(part, joints)
    colour, thickness = _COLOURS.get(part.name, _BLUE), sizes.thickness
    for start, end in itertools.combinations(holes.tolist(), 2):
        middle, tilt = in_space((start + end) / 2.0, depth), -float(np.angle(end - start))
        size = (abs(end - start), thickness, 2.0 * radius)
        urdf.add_visual(link, "box", colour, middle, (0, tilt, 0), size=size)
    for hole in holes.tolist():
        at = in_space(hole, depth)
        urdf.add_visual(link, "cylinder", colour, at, _LYING, radius=radius, length=thickness)
    for pin in (pin for pin in part.pins if parts_on(pin)[0] == part):
        inner, outer = sizes.pin_ends(pin)
        place = complex(part.local(joints, joints[JOINTS.index(pin)]))
        at, radius = in_space(place, outward * (inner + outer) / 2.0), sizes.hole(pin) / 2.0
        urdf.add_visual(link, "cylinder", _STEEL, at, _LYING, radius=radius, length=outer - inner)
