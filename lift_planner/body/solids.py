"""The room that a body takes up. What its file leaves out has the paper's body's proportions."""

from typing import NamedTuple

import numpy as np

from lift_planner.body.body import PAPER_BODY, Body
from lift_planner.body.parts import Head, Shape
from worm_common.arrays import Floats

FOOT_LINK = -1
SHANK, THIGH, TRUNK, ARM, HEAD, NECK, BOX = (
    size / PAPER_BODY.height for size in (0.06, 0.08, 0.12, 0.04, 0.1, 0.2, 0.3)
)
"""Shares of the height."""
ARM_SHARE = 0.25
"""The arms are the last links that make up this much of the height: a box then clears the head."""
PAPER_NAMES = {"ankle": "shank", "knee": "thigh", "waist": "trunk", "hip": "trunk"}
PAPER_NAMES |= {"shoulder": "upper arm", "elbow": "forearm"}


class Solid(NamedTuple):
    """A capsule on link number `link`, whose ends are along + i across [m] from that joint."""

    name: str
    link: int
    start: complex
    end: complex
    radius: float
    side: tuple[float, float] | None
    arm: bool

    def passes(self, other: "Solid") -> bool:
        """Say whether the two lie in different planes."""
        if self.side is None or other.side is None:
            return self.arm != other.arm
        return self.side[0] > other.side[1] or other.side[0] > self.side[1]


def first_arm_link(body: Body) -> int:
    if body.shoulder is not None:
        return body.index("shoulder", body.shoulder)
    beyond = np.cumsum([link.length for link in body.links[::-1]])[::-1]
    return max(int((beyond >= ARM_SHARE * body.height).sum()) - 1, 1)


def default_box(body: Body) -> tuple[float, float]:
    return body.box or (round(BOX * body.height, 3),) * 2


def solids(body: Body) -> list[Solid]:
    """Return the capsules of the foot and of each link."""
    height, arm = body.height, first_arm_link(body)
    sole = Shape("foot", (body.heel, -body.ankle_height), (body.toe, -body.ankle_height), 0.0)
    shapes = [(FOOT_LINK, shape) for shape in body.foot_shapes or [sole]]
    for index, link in enumerate(body.links):
        share = ARM if index >= arm else TRUNK if index == arm - 1 else THIGH if index else SHANK
        radius = share * height if link.radius is None else link.radius
        name = PAPER_NAMES.get(link.joint, f"link after {link.joint}")
        rod = Shape(name, (0.0, 0.0), (link.length, 0.0), radius)
        shapes += [(index, shape) for shape in link.shapes or [rod]]
    trunk = body.links[arm - 1]
    head = body.head or Head(0.0 if trunk.shapes else HEAD * height, NECK * height)
    if head.radius:
        centre = (trunk.length + head.beyond, 0.0)
        shapes.append((arm - 1, Shape("head", centre, centre, head.radius)))
    return [
        Solid(s.name, link, complex(*s.start), complex(*s.end), s.radius, s.side, link >= arm)
        for link, s in shapes
    ]


def placed(body: Body, parts: list[Solid], angles: Floats) -> np.ndarray:
    """Return both ends of each solid as x + iz [m], with shape (..., solids, 2)."""
    axes = np.exp(1j * np.cumsum(angles, axis=-1))
    reach = np.array([link.length for link in body.links]) * axes
    joints = np.cumsum(reach, axis=-1) - reach
    # The foot comes last, where its number finds it.
    axes = np.concatenate([axes, np.ones_like(axes[..., :1])], axis=-1)
    joints = np.concatenate([joints, joints[..., :1]], axis=-1) + 1j * body.ankle_height
    links = [part.link for part in parts]
    ends = np.array([(part.start, part.end) for part in parts])
    return joints[..., links, None] + axes[..., links, None] * ends
