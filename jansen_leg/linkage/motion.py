"""The joints' velocities and accelerations, in closed form."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jansen_leg.linkage.dimensions import Linkage, Placement, off_dead_points
from jansen_leg.linkage.kinematics import JOINTS, Geometries
from jansen_leg.linkage.loops import every, kernel_cross, kernel_dot, pair
from jansen_leg.plane import Points
from worm_common.arrays import Floats
from worm_common.compiling.decorators import compiled, inlined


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
    crank = np.empty((2, positions.shape[1]))
    crank[0], crank[1] = speeds, accelerations
    rates = np.empty((2, len(JOINTS), positions.shape[1]), np.complex128)
    _fill_rates(linkage.geometry(placement), positions, crank, rates)
    return Motion(positions, *rates)


@compiled
def _fill_rates(geometries: Geometries, at: Points, crank: Floats, rates: Points) -> None:
    """Each joint's rates are a pair: its velocity and its acceleration."""
    spin, upper, lower = geometries[0]["spin"], geometries[0]["upper"], geometries[0]["lower"]
    still = 0j, 0j
    for i in every(at.shape[1]):
        arm, speed = at[1, i] - at[0, i], spin * crank[0, i]
        a = arm * pair(0.0, speed), arm * pair(-speed * speed, spin * crank[1, i])
        c = _hinge(at[3, i] - at[2, i], still, at[3, i] - at[1, i], a)
        e = _hinge(at[5, i] - at[2, i], still, at[5, i] - at[1, i], a)
        d = c[0] * upper, c[1] * upper
        f = _hinge(at[6, i] - at[4, i], d, at[6, i] - at[5, i], e)
        g = e[0] + (f[0] - e[0]) * lower, e[1] + (f[1] - e[1]) * lower
        for joint, (velocity, acceleration) in enumerate((still, a, still, c, d, e, f, g)):
            rates[0, joint, i], rates[1, joint, i] = velocity, acceleration


@inlined
def _hinge(first: Any, start: Any, second: Any, end: Any) -> tuple[Any, Any]:
    """Return the rates of a pin at the tips of two bars, whose other ends are `start` and `end`.

    Neither bar stretches, which gives each one's turning rate, and then how fast that changes.
    """
    inverse = 1.0 / kernel_cross(first, second)
    apart = end[0] - start[0]
    first_rate, second_rate = (
        kernel_dot(apart, second) * inverse,
        kernel_dot(apart, first) * inverse,
    )
    along_second = (
        kernel_dot(end[1] - start[1], second)
        + first_rate * first_rate * kernel_dot(first, second)
        - second_rate * second_rate * kernel_dot(second, second)
    )
    return (
        start[0] + first * pair(0.0, first_rate),
        start[1] + first * pair(-first_rate * first_rate, along_second * inverse),
    )
