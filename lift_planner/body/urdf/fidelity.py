"""A reduced body, held against the whole robot that it stands for."""

from dataclasses import replace

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.joints import JointMap
from lift_planner.body.model import Lifter
from lift_planner.body.urdf.hulls import Hull, meet, strangers
from lift_planner.body.urdf.tree import Tree, inverse, moved, pose
from worm_common.arrays import Floats

MAX_MISS, MAX_WANDER, MAX_FOOT_SHIFT = 0.005, 0.02, 0.001
"""Shares of the height: the grip in the plane, the grip sideways, and the feet apart."""
POSTURES = 40
SWEEP_DEG, SAG_DEG = 2.0, 1.5
"""The step of the search for a contact, and how much sooner the range ends for a servo's sag."""


def standing(tree: Tree, body: Body, joints: JointMap, angles: Floats) -> dict[str, Floats]:
    """Return each URDF link's pose in the planner's frame, for the plane's `angles` [rad]."""
    assert body.robot is not None
    foot = body.robot.foot
    frames = tree.frames(dict(zip(joints.names, joints.positions(angles).tolist(), strict=True)))
    base = pose(foot.xyz, foot.rpy) @ inverse(frames[foot.link])
    return {link: base @ frame for link, frame in frames.items()}


def require_planar(tree: Tree, body: Body) -> None:
    """Raise `InputError` unless the robot's hands and feet go where the body says."""
    assert body.robot is not None
    lifter, joints = Lifter(body, 0.0), JointMap(body)
    postures = np.random.default_rng(0).uniform(
        lifter.lower, lifter.upper, (POSTURES, lifter.count)
    )
    frames = [standing(tree, body, joints, angles) for angles in postures]
    faults = []
    for hand in body.robot.hands:
        grips = np.array([moved(each[hand.link], np.array(hand.xyz)) for each in frames])
        miss = np.linalg.norm(grips[:, ::2] - lifter.points(postures)[:, -1], axis=1).max()
        faults.append((miss, MAX_MISS, f"`{hand.link}` strays from the planar chain's end"))
        faults.append((np.ptp(grips[:, 1]), MAX_WANDER, f"`{hand.link}` moves sideways"))
    for drive in body.links[0].drives:
        ankles = np.array([each[tree.joints[drive.joint].child][:3, 3] for each in frames])
        shift = np.ptp(ankles, axis=0).max()
        faults.append((shift, MAX_FOOT_SHIFT, f"`{drive.joint}` would drag its foot"))
    for size, allowed, what in faults:
        if size > allowed * body.height:
            raise tree.error(
                f"it cannot be reduced to a plane: as its pitch joints turn, {what} by "
                f"{1e3 * size:.0f} mm. Its two sides differ, or an axis leans."
            )


def without_self_contact(
    tree: Tree, body: Body, shapes: list[Hull], groups: dict[str, int]
) -> Body:
    """Return the body with each range cut to where the links on its two sides stay apart."""
    joints, links = JointMap(body), []
    resting = standing(tree, body, joints, np.radians(body.rest_deg))
    for index, link in enumerate(body.links):
        below, above = ({name for name in groups if groups[name] == k} for k in (index - 1, index))
        pairs = [p for p in strangers(tree, shapes, below, above) if not meet([p], resting)]
        ends = []
        for limit in link.range_deg:
            angles, reached = np.array(body.rest_deg), body.rest_deg[index]
            steps = int(abs(limit - reached) / SWEEP_DEG) + 2
            for angles[index] in np.linspace(reached, limit, steps)[1:]:
                if pairs and meet(pairs, standing(tree, body, joints, np.radians(angles))):
                    reached -= np.clip(reached - body.rest_deg[index], -SAG_DEG, SAG_DEG)
                    break
                reached = angles[index]
            ends.append(limit if reached == limit else round(float(reached), 2))
        if ends[1] - ends[0] < 1.0:
            raise tree.error(f"its parts meet whichever way `{link.drives[0].joint}` turns.")
        links.append(replace(link, range_deg=(ends[0], ends[1])))
    return replace(body, links=tuple(links))
