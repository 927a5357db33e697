"""A body as a URDF and as a set of drives, with the robot's own joints if it has them."""

import copy
import math
from xml.etree.ElementTree import Element

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.joints import JointMap
from lift_planner.body.model import Lifter
from lift_planner.body.parts import Drive
from lift_planner.body.solids import FOOT_LINK, Solid, solids
from lift_planner.body.urdf.hulls import mesh_file
from lift_planner.body.urdf.tree import Joint, Tree, inverse, pose, xyz_rpy
from worm_common.errors import InputError
from worm_common.output import urdf
from worm_common.safety.drives import DrivenJoint, Drives

FOOT, SHANK, WRIST = "foot", "link_1", "hand"
"""The root frame is on the floor under the ankle."""
_GREY, _BLUE, _DARK = (0.62, 0.66, 0.72, 1.0), (0.42, 0.52, 0.68, 1.0), (0.2, 0.2, 0.22, 1.0)


def robot_description(body: Body) -> str:
    """Return a URDF whose root is `FOOT`: the robot's own, or else one of the body's capsules."""
    return urdf.to_text(_capsules(body) if body.robot is None else _on_its_foot(body))


def drives(body: Body) -> Drives:
    """Return position drives that start in the rest posture."""
    joints, limits = JointMap(body), {}
    for link in body.links:
        for drive in link.drives or [Drive(link.joint)]:
            limits[drive.joint] = (math.radians(link.max_speed_deg), link.max_torque)
    if body.robot is not None:
        own = robot_tree(body).joints
        limits = {name: (own[name].speed or 1.0, own[name].effort) for name in joints.names}
    rest = joints.positions(np.radians(body.rest_posture_deg)).tolist()
    pairs = zip(joints.names, rest, strict=True)
    return Drives(tuple(DrivenJoint(name, at, *limits[name]) for name, at in pairs))


def robot_tree(body: Body) -> Tree:
    """Return the URDF that a body was made from, or raise `InputError` if they no longer agree."""
    assert body.robot is not None
    tree = Tree(body.robot.urdf)
    links = {mount.link for mount in (body.robot.foot, *body.robot.hands)}
    if missing := (set(JointMap(body).names) - set(tree.joints)) | (links - set(tree.links)):
        raise tree.error(f"it has no `{min(missing)}`, which the body names. Import it again.")
    return tree


def _capsules(body: Body) -> Element:
    lifter, parts, robot = Lifter(body, 0.0), solids(body), Element("robot", name="lifter")
    girth, ankle = lifter.height / 80.0, 1j * body.ankle_height
    foot = urdf.add(robot, "link", name=FOOT)
    sole = ((body.heel + body.toe) / 2.0, 0.0, girth / 4.0)
    _add_shape(foot, "foot", "box", _DARK, sole, size=(body.foot, 12.0 * girth, girth / 2.0))
    _add_inertial(foot, body.foot_mass, complex(body.foot_com), body.foot_mass * body.foot**2 / 12)
    for part in parts:
        if part.link == FOOT_LINK and part.radius > 0.0:
            _add_capsule(
                foot, part._replace(start=part.start + ankle, end=part.end + ankle), 0.0, True
            )
    parent, offset = FOOT, ankle
    widest = max(part.radius for part in parts if not part.arm)
    for index, link in enumerate(body.links):
        name = f"link_{index + 1}"
        element = urdf.add(robot, "link", name=name)
        for part in parts:
            if part.link == index:
                for way in (-1.0, 1.0) if part.arm else (0.0,):
                    _add_capsule(element, part, way * (widest + part.radius))
        _add_inertial(element, link.mass, link.centre, lifter.inertias[index])
        drive, *others = link.drives or [Drive(link.joint)]
        if others or drive.curve_deg:
            raise InputError(
                f"{link.joint} has several drives or a curve, so the body needs `robot`."
            )
        ends = np.radians(drive.offset_deg + drive.sign * np.array(link.range_deg))
        urdf.add_joint(
            *(robot, drive.joint, "revolute", parent, name),
            xyz=(offset.real, 0.0, offset.imag),
            rpy=(0.0, math.radians(drive.sign * drive.offset_deg), 0.0),
            axis=(0.0, -drive.sign, 0.0),  # so that a positive angle turns x towards z
            lower=ends.min(),
            upper=ends.max(),
            effort=link.max_torque,
            velocity=lifter.max_speeds[index],
        )
        parent, offset = name, complex(link.length)
    urdf.add(robot, "link", name=WRIST)
    mount = _unused(WRIST, JointMap(body).names)
    urdf.add_joint(robot, mount, "fixed", parent, WRIST, xyz=(offset.real, 0.0, 0.0))
    return robot


def _add_inertial(link: Element, mass: float, centre: complex, inertia: float) -> None:
    inertial = urdf.add(link, "inertial")
    urdf.add(inertial, "origin", xyz=(centre.real, 0.0, centre.imag))
    urdf.add(inertial, "mass", value=mass)
    products = dict.fromkeys(("ixy", "ixz", "iyz"), 0.0)
    urdf.add(inertial, "inertia", ixx=inertia, iyy=inertia, izz=inertia, **products)


def _add_capsule(link: Element, part: Solid, y: float, only_shown: bool = False) -> None:
    colour, radius, span = (
        _BLUE if part.arm else _GREY,
        max(part.radius, 1e-3),
        part.end - part.start,
    )
    name = "" if only_shown else part.name
    for end in {part.start, part.end}:
        _add_shape(link, name, "sphere", colour, (end.real, y, end.imag), radius=radius)
    if span:
        middle, rpy = part.start + span / 2.0, (0.0, math.pi / 2.0 - float(np.angle(span)), 0.0)
        at = (middle.real, y, middle.imag)
        _add_shape(link, name, "cylinder", colour, at, rpy, radius=radius, length=abs(span))


def _add_shape(
    link: Element,
    name: str,
    shape: str,
    colour: tuple[float, ...],
    xyz: tuple[float, ...],
    rpy: tuple[float, ...] = (0.0, 0.0, 0.0),
    **sizes: urdf.Value,
) -> None:
    """Give a link a shape to show, which also collides if it has a `name`."""
    urdf.add_visual(link, shape, colour, xyz, rpy, **sizes)
    if name:
        visual = link[-1]
        label = f"{name} #{link.get('name')}.{len(link)}"
        urdf.add(link, "collision", name=label).extend(map(copy.deepcopy, visual[:2]))


def _on_its_foot(body: Body) -> Element:
    """Return the robot's URDF hung from one foot, so that its joint states alone place it."""
    assert body.robot is not None
    tree, foot = robot_tree(body), body.robot.foot
    robot = tree.robot
    # The launch adds its own ros2_control block, and a second would claim the same joints.
    robot[:] = [child for child in robot if child.tag in ("link", "joint", "material")]
    for mesh in robot.iter("mesh"):
        try:
            mesh.set(
                "filename",
                f"file://{mesh_file(tree, mesh.get('filename', ''), body.robot.packages)}",
            )
        except InputError:
            continue  # only for show, and rviz names what it cannot find
    elements = {element.get("name"): element for element in robot.findall("joint")}
    for joint, _ in tree.between(foot.link, tree.root):
        _reverse(robot, elements[joint.name], joint, [*tree.links, *tree.joints])
    renamed = _unused(FOOT, list(tree.links))
    for element in robot.iter():
        key = "name" if element.tag == "link" else "link"
        if element.get(key) == FOOT:
            element.set(key, renamed)
    urdf.add(robot, "link", name=FOOT)
    child = renamed if foot.link == FOOT else foot.link
    mount = _unused(FOOT, list(tree.joints))
    urdf.add_joint(robot, mount, "fixed", FOOT, child, *xyz_rpy(pose(foot.xyz, foot.rpy)))
    return robot


def _reverse(robot: Element, element: Element, joint: Joint, taken: list[str]) -> None:
    """Make a joint lead from its child to its parent, with the same name and the same sign."""
    between = _unused(f"{joint.name}_reversed", taken)
    element[:] = [part for part in element if part.tag not in ("parent", "child", "origin", "axis")]
    urdf.add(element, "parent", link=joint.child)
    urdf.add(element, "child", link=between)
    urdf.add(element, "axis", xyz=(-joint.axis).tolist())
    urdf.add(robot, "link", name=between)
    back = xyz_rpy(inverse(joint.origin))
    urdf.add_joint(robot, between, "fixed", between, joint.parent, *back)


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name = f"_{name}"
    return name
