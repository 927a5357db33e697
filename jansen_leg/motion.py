"""The joints' velocities and accelerations, in closed form."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jansen_leg.kinematics import JOINTS
from jansen_leg.linkage import HINGES, Linkage, Placement, off_dead_points
from jansen_leg.plane import Points, cross, dot


class Motion(NamedTuple):
    """Each is [joint, crank angle], with the joints in the order OABCDEFG."""

    positions: Points
    velocities: Points
    accelerations: Points


def joint_motion(
    linkage: Linkage,
    angles: ArrayLike,
    speeds: ArrayLike = 1.0,
    accelerations: ArrayLike = 0.0,
    placement: Placement | None = None,
) -> Motion:
    """Return the motion for the crank's angles [rad] and their rates [rad/s, rad/s^2]."""
    positions = off_dead_points(linkage, angles, placement)
    state = np.stack([positions, np.zeros_like(positions), np.zeros_like(positions)])
    at = {name: state[:, row] for row, name in enumerate(JOINTS)}
    hand = -1.0 if placement and placement.mirror else 1.0
    crank, turning = at["A"][0] - at["O"][0], 1j * hand * np.asarray(speeds)
    at["A"][1:] = crank * turning, crank * (turning**2 + 1j * hand * np.asarray(accelerations))
    upper, middle, lower = ([at[name] for name in hinge] for hinge in HINGES)
    _follow_hinge(*upper)
    _follow_hinge(*middle)
    _follow_plate(at["B"], at["C"], at["D"])
    _follow_hinge(*lower)
    _follow_plate(at["E"], at["F"], at["G"])
    return Motion(*state)


def _follow_hinge(start: Points, pin: Points, end: Points) -> None:
    """Fill in the pin's rates from its two bars, neither of which stretches."""
    first, second = pin[0] - start[0], pin[0] - end[0]

    def with_projections(on_first: Points, on_second: Points) -> Points:
        return 1j * (on_second * first - on_first * second) / cross(first, second)

    pin[1] = with_projections(dot(first, start[1]), dot(second, end[1]))
    pin[2] = with_projections(
        dot(first, start[2]) - np.abs(pin[1] - start[1]) ** 2,
        dot(second, end[2]) - np.abs(pin[1] - end[1]) ** 2,
    )


def _follow_plate(start: Points, end: Points, corner: Points) -> None:
    corner[1:] = start[1:] + (end[1:] - start[1:]) * (corner[0] - start[0]) / (end[0] - start[0])
