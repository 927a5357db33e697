"""The plane's joints: which of the robot's own make up each, and what those allow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lift_planner.body.parts import Drive
from lift_planner.body.urdf.hulls import Hull, meet, strangers
from lift_planner.body.urdf.limbs import Limbs
from lift_planner.body.urdf.shoulder import PITCH, Arm, Swing
from lift_planner.body.urdf.tree import TURNING, Joint, Tree
from worm_common.arrays import Floats
from worm_common.errors import InputError

MAX_LEAN = np.radians(2.0)
"""A pitch joint's axis is this near to straight across the robot."""
MIN_RANGE, STILL = np.radians(5.0), np.radians(0.1)
MAX_SHOULDER_JOINTS = 4
SAME_PLACE = 5e-3
MIN_SWING = 2.5 * MIN_RANGE
"""A shoulder's swing is found in steps of 5 degrees, and one of under three steps is held still."""


class Member(NamedTuple):
    """One of the robot's joints in a hinge: its `positions` at the hinge's turns.

    It bears `share` of the hinge's torque, and turns at up to `gearing` times its speed.
    """

    joint: Joint
    positions: Floats
    share: float = 1.0
    gearing: float = 1.0

    def drive(self, angles: Floats) -> Drive:
        """Return it as a line through the hinge's `angles` [rad] if it is one, or else a curve."""
        sign = 1 if self.positions[-1] > self.positions[0] else -1
        offsets = self.positions - sign * angles
        if np.ptp(offsets) < STILL:
            return Drive(self.joint.name, sign, round(float(np.degrees(offsets.mean())), 4))
        curve = np.degrees([angles, self.positions]).T.round(4)
        return Drive(self.joint.name, curve_deg=curve.tolist())


class Hinge(NamedTuple):
    """A joint of the plane, at `place` x + iz [m]. It can make the `turns` [rad] from its rest.

    Each of `sides` is the members in one limb, from the foot's end on.
    """

    role: str
    place: complex
    turns: Floats
    sides: list[list[Member]]

    @property
    def members(self) -> list[Member]:
        return [member for side in self.sides for member in side]

    def limit(self, tree: Tree, key: str, use: str) -> float:
        """Return one limb's least `effort` per `share`, or `speed` per `gearing`."""
        for member in self.members:
            if getattr(member.joint, key) <= 0.0:
                word = {"speed": "velocity"}.get(key, key)
                raise tree.error(f"the joint `{member.joint.name}` needs a <limit {word}> over 0.")
        return min(getattr(m.joint, key) / max(getattr(m, use), 1e-6) for m in self.members)


class Skeleton:
    """A robot's `hinges`, and `rest`: the position of each joint that is not at its zero."""

    def __init__(
        self, tree: Tree, shapes: list[Hull], limbs: Limbs, grip: Floats, names: Sequence[str]
    ) -> None:
        """`grip` is in the hand's frame. If there are `names`, only those joints move."""
        self._tree, self._shapes, self._limbs, self._names = tree, shapes, limbs, set(names)
        self.rest: dict[str, float] = {}
        self.hinges: list[Hinge] = []
        self._zero = self.frames()
        chain, arm = limbs.chain, len(limbs.chain) if limbs.arm is None else limbs.arm
        for joint, sense in chain[:arm]:
            self._add_pitch(
                joint, sense, "ankle knee hip" if joint.name in limbs.twins else "waist"
            )
        self.arm = len(self.hinges)
        if joints := [joint for joint, _ in chain[arm:]]:
            elbow = self._add_shoulder(joints, self._zero[limbs.hand] @ [*grip, 1.0])
            for joint in joints[elbow:]:
                self._add_pitch(joint, 1, "elbow" if joint is joints[elbow] else "wrist")
        moving = {member.joint.name for hinge in self.hinges for member in hinge.members}
        for name in sorted(self._names - moving - set(self.rest)):
            lean = np.degrees(np.arccos(abs(self._axis(tree.joints[name], self.frames())[1])))
            raise InputError(
                f"--joints: `{name}` is no pitch joint between a foot and a hand: its axis is "
                f"{lean:.0f} degrees from straight across the robot."
            )

    def frames(self) -> dict[str, Floats]:
        """Return each link's pose at rest, with x forward and z up."""
        facing = np.eye(4)
        facing[:3, :3] = self._limbs.facing
        return {link: facing @ pose for link, pose in self._tree.frames(self.rest).items()}

    def _wanted(self, joint: Joint) -> bool:
        named = {joint.name, self._limbs.twins.get(joint.name)} & self._names
        return joint.kind in TURNING and not joint.mimic and bool(named or not self._names)

    def _add_pitch(self, joint: Joint, sense: int, roles: str) -> None:
        frames = self.frames()
        along, place = self._axis(joint, frames) @ PITCH, frames[joint.child][:3, 3] @ [1, 0, 1j]
        if abs(along) < np.cos(MAX_LEAN) or not self._wanted(joint):
            return
        if self.hinges and abs(place - self.hinges[-1].place) < SAME_PLACE:
            return
        # The twin's range counts too. It is found as the twin's position for each of this one's.
        sign, low, high = sense * np.sign(along), joint.lower, joint.upper
        if twin := self._twin(joint):
            ends = joint.zero + self._mirror(joint) * (
                np.array([twin.lower, twin.upper]) - twin.zero
            )
            low, high = max(low, ends.min()), min(high, ends.max())
        if high - low >= MIN_RANGE:
            turns = np.sort(sign * (np.array([low, high]) - joint.zero))
            taken = [hinge.role for hinge in self.hinges]
            role = next((each for each in roles.split() if each not in taken), joint.name)
            role = joint.name if self._limbs.arm is None else role
            members = [Member(joint, joint.zero + sign * turns)]
            self.hinges.append(Hinge(role, complex(place), turns, self._both_sides(members)))

    def _add_shoulder(self, joints: list[Joint], grip: Floats) -> int:
        """Put the arm in its plane, and return the elbow's number among its `joints`."""
        axes = np.array([self._axis(joint, self._zero) for joint in joints])
        places = np.array([self._zero[joint.child][:3, 3] for joint in joints])
        # The elbow is the joint whose axis is far from both ends of the arm.
        levers = [
            np.linalg.norm(np.cross(axes, end - places), axis=1) for end in (places[0], grip[:3])
        ]
        elbow = int(np.minimum(*levers).argmax())
        if not 0 < elbow <= MAX_SHOULDER_JOINTS:
            return 0
        own = [
            joint
            if self._shoulder_moves(joints[:elbow], joint) or index == elbow
            else joint._replace(lower=joint.zero, upper=joint.zero)
            for index, joint in enumerate(joints[: elbow + 1])
        ]
        arm = set(self._tree.beyond(joints[0].child))
        upper = arm - set(self._tree.beyond(joints[elbow].child))
        pairs = strangers(self._tree, self._shapes, upper, set(self._tree.links) - arm)
        for swing in Arm(own, axes[: elbow + 1], places[: elbow + 1], grip[:3]).swings():
            rest = {j.name: at for j, at in zip(joints, swing.positions[swing.ready], strict=False)}
            if not meet(pairs, self._tree.frames(rest)):
                self._add_swing(joints[:elbow], swing)
                return elbow
        raise self._tree.error(
            "it cannot be reduced to a plane: no free position of the shoulder puts the axis of "
            f"the elbow, `{joints[elbow].name}`, straight across the robot."
        )

    def _shoulder_moves(self, shoulder: list[Joint], joint: Joint) -> bool:
        """A shoulder works as a whole, so naming one of its joints frees them all."""
        return joint.kind in TURNING and not joint.mimic and any(map(self._wanted, shoulder))

    def _add_swing(self, joints: list[Joint], swing: Swing) -> None:
        ready = swing.ready
        columns = zip(joints, swing.positions.T, swing.shares, swing.gearing, strict=True)
        sides = self._both_sides([Member(*column) for column in columns])
        self.rest |= {m.joint.name: float(m.positions[ready]) for side in sides for m in side}
        if np.ptp(swing.tilts) > MIN_SWING:
            sides = [[m for m in side if np.ptp(m.positions) > STILL] for side in sides]
            turns = swing.tilts - swing.tilts[ready]
            self.hinges.append(Hinge("shoulder", swing.pivot, turns, sides))

    def _both_sides(self, members: list[Member]) -> list[list[Member]]:
        mirrored = []
        for member in members:
            if twin := self._twin(member.joint):
                turn = self._mirror(member.joint) * (member.positions - member.joint.zero)
                mirrored.append(member._replace(joint=twin, positions=twin.zero + turn))
        return [members, mirrored] if mirrored else [members]

    def _twin(self, joint: Joint) -> Joint | None:
        return self._tree.joints.get(self._limbs.twins.get(joint.name, ""))

    def _mirror(self, joint: Joint) -> float:
        """Return 1 if the twin's position rises with this joint's in a mirrored motion, or -1."""
        twin = self._tree.joints[self._limbs.twins[joint.name]]
        image = self._axis(joint, self._zero) * [-1.0, 1.0, -1.0]
        return float(np.copysign(1.0, image @ self._axis(twin, self._zero)))

    @staticmethod
    def _axis(joint: Joint, frames: dict[str, Floats]) -> Floats:
        return frames[joint.child][:3, :3] @ joint.axis
