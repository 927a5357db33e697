"""A humanoid's URDF, made of boxes and cylinders, with the quirks that real ones have."""

from xml.etree.ElementTree import Element

from worm_common.output import urdf


def humanoid(lean=0.0, hip_axis=(0, 1, 0), right_shank=0.35, arms=True, facing=1):
    """Return its text. `lean` [rad] tips the shoulders' pitch axes up, as on a Unitree G1."""
    robot = Element("robot", name="made_up")

    def link(name, mass, centre, shape="", **size):
        element = urdf.add(robot, "link", name=name)
        centre = (facing * centre[0], *centre[1:])
        inertial = urdf.add(element, "inertial")
        urdf.add(inertial, "origin", xyz=centre)
        urdf.add(inertial, "mass", value=mass)
        own = {"ixx": 0.01 * mass, "iyy": 0.012 * mass, "izz": 0.004 * mass}
        urdf.add(inertial, "inertia", **own, ixy=0, ixz=0, iyz=0)
        if shape:
            collision = urdf.add(element, "collision")
            urdf.add(collision, "origin", xyz=centre)
            urdf.add(urdf.add(collision, "geometry"), shape, **size)

    def joint(name, parent, child, xyz, axis, lower, upper, effort, roll=0.0):
        xyz, axis = (facing * xyz[0], *xyz[1:]), (axis[0], facing * axis[1], axis[2])
        limits = {"lower": lower, "upper": upper, "effort": effort, "velocity": 8.0}
        urdf.add_joint(robot, name, "revolute", parent, child, xyz, (roll, 0, 0), axis, **limits)

    link("torso", 18.0, (-0.01, 0, 0.3), "box", size=(0.16, 0.24, 0.3))
    link("head", 2.0, (0.01, 0, 0.09), "sphere", radius=0.08)
    joint("neck", "torso", "head", (0, 0, 0.47), (0, 0, 1), -1, 1, 5)
    for s, side in (("l", 1), ("r", -1)):
        shank = 0.35 if side > 0 else right_shank
        link(f"{s}_hip", 0.5, (0, 0, 0))
        link(f"{s}_thigh", 4.0, (0.015, 0, -0.19), "cylinder", radius=0.045, length=0.26)
        link(f"{s}_shank", 2.0, (0, 0, -0.16), "cylinder", radius=0.04, length=0.26)
        link(f"{s}_foot", 0.8, (0.04, 0, -0.05), "box", size=(0.24, 0.09, 0.04))
        joint(f"{s}_hip_roll", "torso", f"{s}_hip", (0, side * 0.07, 0), (1, 0, 0), -0.5, 0.5, 90)
        axis = (side * hip_axis[0], hip_axis[1], side * hip_axis[2])
        joint(f"{s}_hip_pitch", f"{s}_hip", f"{s}_thigh", (0, 0, 0), axis, -2.4, 0.5, 120)
        # The right knee counts the other way.
        ends = sorted((0.0, side * 2.4))
        joint(f"{s}_knee", f"{s}_thigh", f"{s}_shank", (0, 0, -0.36), (0, side, 0), *ends, 150)
        joint(f"{s}_ankle", f"{s}_shank", f"{s}_foot", (0, 0, -shank), (0, 1, 0), -0.9, 0.6, 80)
        if not arms:
            continue
        link(f"{s}_s1", 0.3, (0, 0, 0))
        link(f"{s}_s2", 0.3, (0, 0, 0))
        link(f"{s}_upper", 1.2, (0, 0, -0.13), "cylinder", radius=0.03, length=0.22)
        link(f"{s}_fore", 0.9, (0, 0, -0.16), "cylinder", radius=0.025, length=0.28)
        at, tipped = (0, side * 0.2, 0.4), side * lean
        joint(f"{s}_pitch", "torso", f"{s}_s1", at, (0, 1, 0), -3.3, 1.0, 40, tipped)
        joint(f"{s}_roll", f"{s}_s1", f"{s}_s2", (0, 0, 0), (1, 0, 0), -1.5, 1.5, 40, -tipped)
        joint(f"{s}_yaw", f"{s}_s2", f"{s}_upper", (0, 0, 0), (0, 0, 1), -2, 2, 20)
        joint(f"{s}_elbow", f"{s}_upper", f"{s}_fore", (0, 0, -0.27), (0, 1, 0), -2.3, 0.0, 30)
    return urdf.to_text(robot)
