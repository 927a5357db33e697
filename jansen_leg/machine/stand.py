"""What holds the frame: two posts from the floor and, for two legs on one motor, a cross shaft."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jansen_leg.design import Design
from jansen_leg.linkage.kinematics import FOOT
from jansen_leg.linkage.parts import FRAME, MOVING
from jansen_leg.machine.materials import POSTS_MM, STEEL
from jansen_leg.machine.outline import Outline, distances
from jansen_leg.machine.sizes import Sizes
from jansen_leg.plane import Points
from worm_common.errors import InfeasibleError

SOLE_BELOW_ANKLE = 0.08
_ABOVE_FLOOR = 0.05
_MOST_GIVE = 1e-3
"""[m] at the top of the posts."""
_SHAFT_ROOM = 0.05
_TRUNK, _TRUNK_RADIUS, _LIMB_RADIUS = 0.9, 0.25, 0.2
"""[m]. The limb's radius takes in the foot."""


class Stand(NamedTuple):
    """Points are from the hip, in m. `bolts` hold the frame, one to each post.

    `post` is a square tube's side and wall. Each of the two rises from `floor` to its `top`.
    """

    floor: float
    post: tuple[float, float]
    bolts: Points
    tops: tuple[float, ...]
    cross_shaft: complex | None


def plan_stands(designs: Sequence[Design], sizes: Sizes, sideways_force: float) -> list[Stand]:
    """Return the stand as set for each design. The frame is the same plate in all of them."""
    turns = [design.linkage.turn(180, design.placement) for design in designs]
    lowest = max(sizes.widths[part.name] for part in MOVING) / 2.0 + _ABOVE_FLOOR
    floor = min(
        min(joints.imag.min() - lowest, joints[FOOT].imag.min() - SOLE_BELOW_ANKLE - _ABOVE_FLOOR)
        for joints in turns
    )
    pivots = [FRAME.holes(joints)[:, 0] for joints in turns]
    floor = min(floor, np.imag(pivots).min() - sizes.widths[FRAME.name] / 2.0 - _ABOVE_FLOOR)
    post = _post(sideways_force, np.imag(pivots).max() - floor)
    origin, pivot = pivots[0]
    outward = (sizes.bolt_circle + post[0]) / 2.0 + 3.0 * sizes.bolt
    outward *= 1.0 if origin.real >= pivot.real else -1.0
    shares = (np.array([origin + outward, pivot - outward]) - origin) / (pivot - origin)
    stands = []
    for design, joints, (start, end) in zip(designs, turns, pivots, strict=True):
        bolts = start + shares * (end - start)
        tops, shaft = bolts.imag + sizes.widths[FRAME.name] / 2.0, None
        if design.drive == "one-shaft":
            which, shaft = _cross_shaft(design, joints, sizes, bolts, floor, post[0])
            tops[which] = max(tops[which], shaft.imag + 2.0 * _SHAFT_ROOM)
        stands.append(Stand(float(floor), post, bolts, tuple(tops.tolist()), shaft))
    return stands


def frame_outline(pose: Points, bolts: Points, sizes: Sizes) -> Outline:
    origin, pivot = FRAME.holes(pose)
    return Outline(np.array([bolts[0], origin, bolts[1], pivot]), sizes.widths[FRAME.name] / 2.0)


def _post(force: float, height: float) -> tuple[float, float]:
    """Return the smallest tube of which two, as cantilevers, give little enough."""
    for side, wall in 1e-3 * np.array(POSTS_MM):
        second_moment = (side**4 - (side - 2.0 * wall) ** 4) / 12.0
        if force * height**3 / (6.0 * STEEL.stiffness * second_moment) <= _MOST_GIVE:
            return float(side), float(wall)
    raise InfeasibleError(f"The posts fail: {force:.0f} N at {height:.2f} m bends any stock tube.")


def _cross_shaft(
    design: Design, joints: Points, sizes: Sizes, bolts: Points, floor: float, post: float
) -> tuple[int, complex]:
    """Return a post, and the place beside it that is nearest the crank and clear of everything.

    A shaft from crank to crank would pass through both linkages, and often through the person.
    """
    heights = np.arange(floor + 2.0 * _SHAFT_ROOM, max(joints.imag.max(), _TRUNK) + 0.5, 0.02)
    beside = np.add.outer(bolts.real, np.array([-1.0, 1.0]) * (post / 2.0 + 1.5 * sizes.shaft))
    places = (beside[..., None] + 1j * heights).reshape(2, -1)
    foot = joints[FOOT]
    knee = design.leg.knee_for(foot) if design.leg else foot / 2
    obstacles = [
        (np.array([[0j], [1j * _TRUNK]]), _TRUNK_RADIUS),
        (np.array([0.0 * foot, knee, foot]), _LIMB_RADIUS),
        (frame_outline(joints[:, 0], bolts, sizes).points[:, None], sizes.widths[FRAME.name] / 2),
        *((part.holes(joints), sizes.widths[part.name] / 2.0) for part in MOVING),
    ]
    costs = np.abs(places - joints[0, 0])
    for corners, radius in obstacles:
        nearest = distances(places[..., None], corners[:, None, None]).min(axis=-1)
        costs[nearest < radius + _SHAFT_ROOM] = np.inf
    which, at = np.unravel_index(costs.argmin(), costs.shape)
    return int(which), complex(places[which, at])
