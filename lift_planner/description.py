"""A body as a URDF and as a set of drives. A joint's position is its angle in the model."""

import math
from xml.etree.ElementTree import Element

from lift_planner.body import Body
from lift_planner.model import Lifter
from worm_common import urdf
from worm_common.drives import DrivenJoint, Drives

FOOT, WRIST = "foot", "hand"
_GREY, _DARK = (0.62, 0.66, 0.72, 1.0), (0.2, 0.2, 0.22, 1.0)


def link_frame(index: int) -> str:
    return f"link_{index + 1}"


def robot_description(body: Body) -> str:
    """Return the URDF, rooted in the foot with the origin at the ankle."""
    lifter, robot = Lifter(body, 0.0), Element("robot", name="lifter")
    girth = lifter.height / 80.0
    sole = ((body.heel + body.toe) / 2.0, 0.0, -girth / 2.0)
    foot = urdf.add(robot, "link", name=FOOT)
    urdf.add_visual(foot, "box", _DARK, sole, size=(body.foot, 4.0 * girth, girth))
    parent, offset = FOOT, 0.0
    for index, link in enumerate(body.links):
        name = link_frame(index)
        element = urdf.add(robot, "link", name=name)
        middle, lying = (link.length / 2.0, 0.0, 0.0), (0.0, math.pi / 2.0, 0.0)
        urdf.add_visual(element, "cylinder", _GREY, middle, lying, radius=girth, length=link.length)
        inertial, inertia = urdf.add(element, "inertial"), lifter.inertias[index]
        urdf.add(inertial, "origin", xyz=(lifter.centres[index], 0.0, 0.0))
        urdf.add(inertial, "mass", value=link.mass)
        products = dict.fromkeys(("ixy", "ixz", "iyz"), 0.0)
        urdf.add(inertial, "inertia", ixx=inertia / 100.0, iyy=inertia, izz=inertia, **products)
        urdf.add_joint(
            robot,
            link.joint,
            "revolute",
            parent,
            name,
            xyz=(offset, 0.0, 0.0),
            axis=(0.0, -1.0, 0.0),  # so that a positive angle turns x towards z
            lower=lifter.lower[index],
            upper=lifter.upper[index],
            effort=link.max_torque,
            velocity=lifter.max_speeds[index],
        )
        parent, offset = name, link.length
    urdf.add(robot, "link", name=WRIST)
    mount = "_" * max(map(len, body.joints)) + WRIST if WRIST in body.joints else WRIST
    urdf.add_joint(robot, mount, "fixed", parent, WRIST, xyz=(offset, 0.0, 0.0))
    return urdf.to_text(robot)


def drives(body: Body) -> Drives:
    """Return position drives that start in the end posture."""
    lifter = Lifter(body, 0.0)
    columns = (lifter.end, lifter.max_speeds, lifter.max_torques)
    rows = zip(body.joints, *(column.tolist() for column in columns), strict=True)
    return Drives(tuple(DrivenJoint(*row) for row in rows))
