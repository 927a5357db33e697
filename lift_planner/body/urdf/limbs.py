"""Which joints lie between a foot and a hand, which mirror them, and which way the robot faces."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lift_planner.body.urdf.hulls import Hull
from lift_planner.body.urdf.tree import TURNING, Joint, Tree, moved
from worm_common.arrays import Floats
from worm_common.errors import InputError

DIGIT = re.compile(r"finger|thumb|gripper|toe", re.IGNORECASE)
ALIKE = 0.05
"""Two limbs mirror each other to within this share of their length."""
NAME_THEM = "Name its pitch joints, from the ankle to the wrist, with --joints."
MAX_THIRD_PAIR = 0.3
"""Of the lighter limbs' mass. A third pair under this is no limbs, but eyes or covers."""
UPRIGHT = 0.7
"""The least cosine between a leg and the vertical: about 45 degrees."""
CLEAR_TOE = 0.1
"""Of the sole's length, by which one end must be longer to show which way the robot faces."""
MAIN_BRANCH = 0.8
"""A limb goes on into a branch that has this share of the mass beyond the fork."""


class Limbs(NamedTuple):
    """The moving joints from the link `foot` to the link `hand`, with the sense of each.

    The arm begins at `chain[arm]`. `twins` pairs a joint's name with its mirror image's. `facing`
    turns the root's frame into one with x forward and z up.
    """

    foot: str
    hand: str
    chain: list[tuple[Joint, int]]
    arm: int | None
    twins: dict[str, str]
    facing: Floats


def find_limbs(tree: Tree, shapes: list[Hull]) -> Limbs:
    """Find two legs and two arms as mirrored branches of the tree, whatever their names."""
    frames = tree.frames({})

    def places(limb: list[Joint]) -> Floats:
        return np.array([frames[joint.child][:3, 3] for joint in limb])

    pairs = _mirrored_limbs(tree, frames)
    if len(pairs) < 2:
        found = "one pair" if pairs else "no pair"
        raise tree.error(
            f"it has {found} of mirrored limbs, not two legs and two arms. {NAME_THEM}"
        )
    masses = [_mass(tree, one[0]) for one, _ in pairs]
    if len(pairs) > 2 and masses[2] > MAX_THIRD_PAIR * masses[1]:
        raise tree.error(f"it has {2 * len(pairs)} limbs, not two legs and two arms. {NAME_THEM}")
    legs, arms = pairs[:2]
    up = _nearest_axis(
        places([arms[0][0], arms[1][0]]).sum(0) - places([legs[0][0], legs[1][0]]).sum(0)
    )
    if up[2] < 0.0:  # its arms are heavier than its legs
        legs, arms, up = arms, legs, -up
    drop = places(legs[0])[0] - places(legs[0])[-1]
    if drop @ up < UPRIGHT * np.linalg.norm(drop):
        raise tree.error(f"it does not stand upright on two legs under its arms. {NAME_THEM}")
    forward = np.cross(np.abs(_nearest_axis(places(legs[0])[-1] - places(legs[1])[-1])), up)
    foot, hand = legs[0][-1].child, arms[0][-1].child
    sole = [moved(frames[h.link], h.points) for h in shapes if h.link in tree.beyond(foot)]
    ahead = (np.vstack([*sole, places(legs[0])[-1:]]) - places(legs[0])[-1]) @ forward
    lead = ahead.max() + ahead.min()  # the toe is longer than the heel
    if abs(lead) <= CLEAR_TOE * np.ptp(ahead):  # or else the knee bends the foot backwards
        middle = places(legs[0])[[0, -1]].mean(axis=0)
        knee = legs[0][int(np.linalg.norm(places(legs[0]) - middle, axis=1).argmin())]
        bent = tree.frames({knee.name: (knee.lower + knee.upper) / 2.0})[foot] - frames[foot]
        lead = -bent[:3, 3] @ forward
    forward = -forward if lead < -1e-6 else forward
    chain = [step for step in tree.between(foot, hand) if step[0].moves]
    twins = {a.name: b.name for pair in (legs, arms) for a, b in zip(*pair, strict=True)}
    facing = np.array([forward, np.cross(up, forward), up])
    return Limbs(foot, hand, chain, len(chain) - len(arms[0]), twins, facing)


def named_limbs(tree: Tree, names: Sequence[Sequence[str]]) -> Limbs:
    """Return the chain through joints that are named from the ankle on. z is up and x forward."""
    first, last = (tree.joints[names[end][0]] for end in (0, -1))
    chain = max(
        (
            tree.between(a, b)
            for a in (first.parent, first.child)
            for b in (last.parent, last.child)
        ),
        key=len,
    )
    foot = first.parent if chain[0][1] > 0 else first.child
    hand = last.child if chain[-1][1] > 0 else last.parent
    twins = {pair[0]: pair[1] for pair in names if len(pair) > 1}
    return Limbs(foot, hand, [step for step in chain if step[0].moves], None, twins, np.eye(3))


def limbs_for(tree: Tree, shapes: list[Hull], names: Sequence[Sequence[str]]) -> Limbs:
    """Return the limbs that are found, unless `names` says that they are others."""
    for name in itertools.chain(*names):
        if name not in tree.joints or tree.joints[name].kind not in TURNING:
            known = ", ".join(j.name for j in tree.joints.values() if j.kind in TURNING)
            raise InputError(f"--joints: no turning joint `{name}`. There are {known or 'none'}.")
    try:
        limbs = find_limbs(tree, shapes)
    except InputError:
        if not names:
            raise
        return named_limbs(tree, names)
    found = {joint.name for joint, _ in limbs.chain} | set(limbs.twins.values())
    return limbs if found >= set(itertools.chain(*names)) else named_limbs(tree, names)


def _mirrored_limbs(tree: Tree, frames: dict[str, Floats]) -> list[tuple[list[Joint], ...]]:
    """Return the pairs of limbs, heaviest first. Fingers, being within a limb, are none."""
    moving = [
        j for j in tree.joints.values() if j.moves and not j.mimic and not DIGIT.search(j.name)
    ]
    branches: dict[str, list[Joint]] = {}
    for joint in moving:
        branches.setdefault(tree.rigid(joint.parent), []).append(joint)

    def limb(joint: Joint) -> list[Joint]:
        """Follow the one branch that bears nearly all the mass."""
        found = [joint]
        while onward := branches.get(found[-1].child):
            masses = [_mass(tree, each) for each in onward]
            if max(masses) < MAIN_BRANCH * sum(masses):
                break
            found.append(onward[int(np.argmax(masses))])
        return found

    pairs: list[tuple[list[Joint], ...]] = []
    within: set[str] = set()
    for link, joints in branches.items():
        for pair in itertools.combinations(map(limb, joints if link not in within else []), 2):
            one, other = (each[: min(map(len, pair))] for each in pair)
            here, there = (np.array([frames[j.child][:3, 3] for j in e]) for e in (one, other))
            across = np.abs(_nearest_axis((here - there).sum(axis=0)))
            offsets = (here - there) * (1.0 - across) + (here + there - here[0] - there[0]) * across
            if len(one) > 1 and np.abs(offsets).max() < ALIKE * np.ptp(here, axis=0).max():
                pairs.append((one, other))
                within |= {*tree.beyond(one[0].child), *tree.beyond(other[0].child)}
    return sorted(pairs, key=lambda pair: -_mass(tree, pair[0][0]))


def _mass(tree: Tree, joint: Joint) -> float:
    return sum(tree.inertials[link].mass for link in tree.beyond(joint.child))


def _nearest_axis(vector: Floats) -> Floats:
    axis = int(np.abs(vector).argmax())
    return np.eye(3)[axis] * np.copysign(1.0, vector[axis])
