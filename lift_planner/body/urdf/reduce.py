"""From a URDF to a body: the links that move as one between two hinges become one link."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.parts import HeldJoint, Link, Mount, Robot, Shape
from lift_planner.body.urdf.fidelity import require_planar, without_self_contact
from lift_planner.body.urdf.hinges import Hinge, Skeleton
from lift_planner.body.urdf.hulls import Hull, hulls
from lift_planner.body.urdf.limbs import NAME_THEM, Limbs, limbs_for
from lift_planner.body.urdf.outline import Piece, outline
from lift_planner.body.urdf.tree import Tree, inverse, moved, xyz_rpy
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.settings.records import SettingError

SOLE_DEPTH = 0.001
"""The sole is all of the foot within this share of the robot's height from its lowest point."""
SIDE_SLACK = 0.004
"""Parts pass each other only if twice this share of the height lies between their planes."""
MIN_FOOT = 0.03
READY_ELBOW = np.radians(60.0)
PLANE = np.array([1.0, 0.0, 1j])


def import_urdf(
    path: str | Path,
    joints: Sequence[Sequence[str]] = (),
    grip: str | None = None,
    packages: Sequence[str] = (),
) -> Body:
    """Return the body of a robot that lifts with both hands, or raise `InputError` with why not.

    `joints` lists the joints that move from the ankle on, each alone or with its twin. The load is
    held at the origin of the link `grip`, or else in the middle of the hand.
    """
    tree = Tree(path)
    packages = [str(Path(folder).absolute()) for folder in packages]
    if not sum(inertial.mass for inertial in tree.inertials.values()) > 0.0:
        raise tree.error("its links have no <inertial> masses.")
    if len(joints) == 1:
        raise InputError("--joints: name at least two, from the ankle to the wrist.")
    if not joints:  # what is no humanoid is told so before its meshes are sought
        limbs_for(tree, [], joints)
    shapes = hulls(tree, packages)
    limbs = limbs_for(tree, shapes, joints)
    in_hand = _grip(tree, limbs, shapes, grip)
    skeleton = Skeleton(tree, shapes, limbs, in_hand, list(itertools.chain(*joints)))
    if len(skeleton.hinges) < 2 or skeleton.arm == 0:
        raise tree.error(
            "it cannot be reduced to a plane: it lacks pitch joints, whose axes lie straight "
            f"across the robot, in its legs. {NAME_THEM}"
        )
    try:
        reduction = _Reduction(tree, limbs, skeleton, shapes, in_hand)
        body = reduction.body(tuple(packages))
        require_planar(tree, body)
        return without_self_contact(tree, body, shapes, reduction.groups)
    except SettingError as error:
        raise tree.error(f"it gives no usable body: {error}") from None


def _grip(tree: Tree, limbs: Limbs, shapes: list[Hull], named: str | None) -> Floats:
    """Return the grip in the hand's frame."""
    frames, hand = tree.frames({}), tree.beyond(limbs.hand)
    to_hand = inverse(frames[limbs.hand])
    if named is not None:
        if named not in hand:
            raise InputError(f"--grip: expected one of {', '.join(hand)}, got `{named}`.")
        return (to_hand @ frames[named])[:3, 3]
    points = [moved(to_hand @ frames[h.link], h.points) for h in shapes if h.link in hand]
    if not points:
        return (to_hand @ frames[hand[-1]])[:3, 3]
    # Where a hand is one piece with its forearm, its middle is no nearer the tip than it is wide.
    low, high = np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)
    middle, size = (low + high) / 2.0, np.sort(high - low)
    longest = int((high - low).argmax())
    middle[longest] += np.sign(middle[longest]) * max(size[2] / 2.0 - size[1], 0.0)
    return middle


class _Reduction:
    """The robot at rest, in the planner's frame. `groups` numbers each URDF link's link."""

    def __init__(
        self, tree: Tree, limbs: Limbs, skeleton: Skeleton, shapes: list[Hull], grip: Floats
    ) -> None:
        self._tree, self._limbs, self._skeleton, self._shapes = tree, limbs, skeleton, shapes
        self.groups = self._grouped()
        frames, hinges = skeleton.frames(), skeleton.hinges
        feet = [moved(frames[h.link], h.points) for h in shapes if self.groups[h.link] < 0]
        if not feet:
            raise tree.error("its feet have no <collision> or <visual> shape, so no sole is known.")
        soles, self._grip = np.vstack(feet), moved(frames[limbs.hand], grip)
        ankles = [frames[side[0].joint.child][1, 3] for side in hinges[0].sides]
        origin = np.array([hinges[0].place.real, np.mean(ankles), soles[:, 2].min()])
        for frame in frames.values():
            frame[:3, 3] -= origin
        self._frames, self._grip, soles = frames, self._grip - origin, soles - origin
        self._places = np.array([*(h.place - origin @ PLANE for h in hinges), self._grip @ PLANE])
        self._height = float(np.abs(np.diff(self._places, prepend=0.0)).sum())
        self._sole = soles[soles[:, 2] < SOLE_DEPTH * self._height, 0]

    def body(self, packages: tuple[str, ...]) -> Body:
        hinges, ankle = self._skeleton.hinges, self._places[0]
        heel, toe = float(self._sole.min()), float(self._sole.max())
        if toe - heel < MIN_FOOT * self._height or not heel < -1e-3 < 1e-3 < toe:
            raise self._tree.error(
                f"it has no flat foot under `{hinges[0].members[0].joint.name}`: what touches the "
                f"floor spans {heel:.3f} to {toe:.3f} m from that joint."
            )
        tilts = np.angle(np.diff(self._places))
        angles = np.angle(np.exp(1j * np.diff(tilts, prepend=0.0)))
        links, rest = [], []
        for index, (hinge, angle) in enumerate(zip(hinges, angles, strict=True)):
            if hinge.role == "shoulder":  # from hanging, forward, to overhead
                angle -= 2.0 * np.pi * (angle > np.pi / 2.0)
            links.append(self._link(index, hinge, angle + hinge.turns, np.exp(1j * tilts[index])))
            wanted = np.degrees(READY_ELBOW if hinge.role == "elbow" else angle)
            rest.append(float(np.clip(round(wanted, 3), *links[-1].range_deg)) + 0.0)
        foot_mass, foot_centre, _ = self._mass(-1, ankle, 1.0)
        arms = hinges[self._skeleton.arm :]
        return Body(
            *(tuple(links), round(heel, 4), round(toe, 4)),
            ankle_height=round(ankle.imag, 5),
            foot_mass=foot_mass,
            foot_com=round(foot_centre.real, 5),
            foot_shapes=self._outline(-1, ankle, 1.0),
            shoulder=arms[0].role if arms else None,
            rest_deg=tuple(rest),
            robot=self._robot(packages),
        )

    def _link(self, index: int, hinge: Hinge, angles: Floats, axis: complex) -> Link:
        place, tree = self._places[index], self._tree
        mass, centre, inertia = self._mass(index, place, axis)
        low, high = np.degrees(angles[[0, -1]])
        shapes = self._outline(index, place, axis)
        return Link(
            hinge.role,
            mass,
            round(abs(self._places[index + 1] - place), 5),
            round(len(hinge.sides) * hinge.limit(tree, "effort", "share"), 3),
            (np.ceil(100.0 * low - 1e-6) / 100.0 + 0.0, np.floor(100.0 * high + 1e-6) / 100.0),
            (round(centre.real, 5), round(centre.imag, 5)),
            inertia,
            round(min(np.degrees(hinge.limit(tree, "speed", "gearing")), 1e4), 1),
            shapes=shapes,
            drives=tuple(member.drive(angles) for member in hinge.members),
        )

    def _grouped(self) -> dict[str, int]:
        """Walk out from the foot. Crossing a hinge leads to the link on its other side."""
        hinges = enumerate(self._skeleton.hinges)
        crossings = {side[0].joint.name: k for k, hinge in hinges for side in hinge.sides}
        groups = {}
        for link in self._tree.links:
            groups[link] = -1
            for joint, _ in self._tree.between(self._limbs.foot, link):
                if (hinge := crossings.get(joint.name)) is not None:
                    groups[link] = hinge if groups[link] < hinge else hinge - 1
        return groups

    def _mass(self, group: int, place: complex, axis: complex) -> tuple[float, complex, float]:
        """Return a group's mass, its centre as seen from `place` along `axis`, and its inertia."""
        masses, centres, own = [], [], np.zeros(())
        for link, (mass, centre, inertia) in self._tree.inertials.items():
            if self.groups[link] == group:
                frame = self._frames[link]
                masses.append(mass)
                centres.append((moved(frame, centre) @ PLANE - place) / axis)
                own = own + frame[1, :3] @ inertia @ frame[1, :3]
        middle = complex(np.dot(masses, centres)) / (sum(masses) or 1.0)
        spread = np.dot(masses, np.abs(np.array(centres) - middle) ** 2)
        return round(sum(masses), 5), middle, float(f"{own + spread:.5g}")

    def _outline(self, group: int, place: complex, axis: complex) -> tuple[Shape, ...]:
        pieces = []
        for link, corners in self._shapes:
            if self.groups[link] == group:
                points = moved(self._frames[link], corners)
                low, high = points[:, 1].min(), points[:, 1].max()
                side = max(low, -high, 0.0), max(high, -low)
                pieces.append(Piece(link, (points @ PLANE - place) / axis, *side))
        return outline(pieces, SIDE_SLACK * self._height)

    def _robot(self, packages: tuple[str, ...]) -> Robot:
        tree, limbs, skeleton = self._tree, self._limbs, self._skeleton
        hands = [(limbs.hand, self._grip)]
        if twin := limbs.twins.get(limbs.chain[-1][0].name):
            hands.append((tree.joints[twin].child, self._grip * [1.0, -1.0, 1.0]))
        driven = {member.joint.name for hinge in skeleton.hinges for member in hinge.members}
        foot = Mount(limbs.foot, *map(_rounded, xyz_rpy(self._frames[limbs.foot])))
        grips = [Mount(h, _rounded(moved(inverse(self._frames[h]), at))) for h, at in hands]
        held = [
            HeldJoint(
                name, float(np.clip(round(skeleton.rest.get(name, 0.0), 6), j.lower, j.upper))
            )
            for name, j in tree.joints.items()
            if j.moves and not j.mimic and name not in driven
        ]
        return Robot(str(tree.path), foot, tuple(grips), tuple(held), packages)


def _rounded(values: Floats | list[float]) -> tuple[float, float, float]:
    x, y, z = (round(float(value), 6) + 0.0 for value in values)
    return x, y, z
