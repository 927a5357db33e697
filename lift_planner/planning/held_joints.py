"""The check of the joints that a whole robot holds still, which the planar model does not have."""

import numpy as np

from lift_planner.body.description import robot_tree
from lift_planner.body.joints import JointMap
from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.body.urdf.fidelity import standing
from lift_planner.body.urdf.shoulder import PITCH
from lift_planner.body.urdf.tree import TURNING, moved
from lift_planner.errors import GaveUpError
from lift_planner.planning.check import Worst
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

POSTURES = 100
MAX_HELD_SHARE = 0.8
"""Of a held joint's limit. The rest is for the servos' sway, which nothing here models."""


def check_held_joints(
    lifter: Lifter, angles: Floats, motion: Trajectory | None
) -> dict[str, Worst]:
    """Return the worst share along `motion`, or at rest in `angles`, or raise `GaveUpError`."""
    robot = lifter.body.robot
    assert robot is not None
    if not robot.held:
        return {}
    if motion is None:
        places = np.linspace(0, len(angles) - 1, POSTURES).astype(int)
        shares = held_shares(lifter, angles[places], np.inf)
    else:
        places = np.linspace(0.0, motion.duration, POSTURES)
        shares = held_shares(lifter, motion.at(places)[0], float(places[1]))
    sample, joint = np.unravel_index(shares.argmax(), shares.shape)
    name, share = robot.held[joint].joint, float(shares[sample, joint])
    if share > MAX_HELD_SHARE:
        raise GaveUpError(
            f"with {lifter.payload:.4g} kg, {name} needs {share:.0%} of its torque to hold still, "
            f"and may take {MAX_HELD_SHARE:.0%}. Lighten the load, or import the robot with that "
            "joint among --joints.",
            name,
        )
    return {"held_torque_share": Worst(name, share, MAX_HELD_SHARE, float(places[sample]))}


def held_shares(lifter: Lifter, angles: Floats, step: float) -> Floats:
    """Return each held joint's effort over its limit (postures, joints), `step` [s] apart.

    Each link is a point mass. The hands bear equal parts of the load, and the feet of the whole.
    Two legs brace each other through the floor, so they bear only what lies in the plane.
    """
    body, robot = lifter.body, lifter.body.robot
    assert robot is not None
    tree, joints = robot_tree(body), JointMap(body)
    postures = [standing(tree, body, joints, posture) for posture in angles]
    frames = {link: np.array([each[link] for each in postures]) for link in tree.links}
    masses = [(link, own.mass, own.centre) for link, own in tree.inertials.items()]
    in_each_hand = lifter.payload / len(robot.hands)
    masses += [(hand.link, in_each_hand, np.array(hand.xyz)) for hand in robot.hands]
    wrenches = {link: np.zeros((2, len(angles), 3)) for link in tree.links}  # about the origin
    for link, mass, centre in masses:
        at = np.array([moved(frame, centre) for frame in frames[link]])
        acceleration = np.gradient(np.gradient(at, axis=0), axis=0) / step**2
        force = -mass * (acceleration + np.array([0.0, 0.0, GRAVITY]))
        wrenches[link] += [force, np.cross(at, force)]
    ankles = [tree.joints[drive.joint] for drive in body.links[0].drives]
    feet = [tree.beyond(each.child)[-1] for each in ankles] if ankles[1:] else [robot.foot.link]
    from_floor = -np.sum(list(wrenches.values()), axis=0) / len(feet)
    for foot in feet:
        wrenches[foot] += from_floor
    braced = {joint.name for joint, _ in tree.between(feet[0], feet[-1])}
    shares = []
    for joint in (tree.joints[held.joint] for held in robot.held):
        force, moment = np.sum([wrenches[link] for link in tree.beyond(joint.child)], axis=0)
        frame = frames[joint.child]
        load = moment - np.cross(frame[:, :3, 3], force) if joint.kind in TURNING else force
        if joint.name in braced and joint.kind in TURNING:
            load = np.outer(load @ PITCH, PITCH)
        effort = (load * (frame[:, :3, :3] @ joint.axis)).sum(axis=1)
        shares.append(np.abs(effort) / (joint.effort or np.inf))
    return np.column_stack(shares)
