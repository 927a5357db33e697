"""The work that a load on one joint does when the linkage changes, by virtual work.

One backward pass through the joints gives the bar forces and the crank torque. Read the other
way, the same numbers say how far a joint moves when a length changes: the fit's derivatives.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from jansen_leg.linkage.kinematics import Geometries, pose
from jansen_leg.linkage.loops import choose, every, kernel_cross, kernel_dot, of_row, pair
from jansen_leg.plane import Points
from worm_common.arrays import Floats, Ints
from worm_common.compiling.decorators import compiled, inlined


class Change(IntEnum):
    """The ways in which a placed linkage can change. A length changes by its logarithm.

    A plate grows with its side f or p. Its ratio is g/f or q/p, and its angle is at B or E.
    """

    X, Y, FRAME_ANGLE, CRANK_ANGLE, UPPER_ANGLE, LOWER_ANGLE = range(6)
    FRAME, C, D, F, K, M, N, P, UPPER_RATIO, LOWER_RATIO = range(6, 16)


def virtual_work(
    geometries: Geometries, turns: Points, joints: Ints, loads: Points
) -> tuple[Points, Floats]:
    """Put each load[linkage, case] on its joint, with the crank at its turn.

    Returns that joint's position[linkage, case] and work[linkage, Change, case] for a unit change.
    The frame's and the crank's angles are both about O, anticlockwise.
    """
    positions = np.empty(loads.shape, np.complex128)
    work = np.empty((len(loads), len(Change), loads.shape[1]))
    with np.errstate(all="ignore"):
        _fill_work(geometries, turns, joints, loads, positions, work)
    return positions, work


@compiled
def _fill_work(
    geometries: Geometries, turns: Points, joints: Ints, loads: Points, at: Points, work: Floats
) -> None:
    """Joints are numbered as in JOINTS, and the rows of `work` as in `Change`."""
    for row in every(len(geometries)):
        geometry = of_row(geometries, row)
        for case in every(loads.shape[1]):
            o, a, b, c, d, e, f, g = pose(geometry, turns[row, case])
            joint, load = joints[row, case], loads[row, case]
            on_g = choose(joint == 7, load, 0j)
            from_g = on_g * geometry["lower"].conjugate()
            by_n, by_p = _resolve(choose(joint == 6, load, from_g), f - d, f - e)
            on_e = choose(joint == 5, load, on_g - from_g + by_p)
            on_d = choose(joint == 4, load, by_n)
            on_c = choose(joint == 3, load, on_d * geometry["upper"].conjugate())
            by_m, by_k = _resolve(on_e, e - b, e - a)
            by_f, by_d = _resolve(on_c, c - b, c - a)
            on_a = choose(joint == 1, load, by_k + by_d)
            on_b = choose(joint == 0, 0j, load - on_a)

            position = choose(joint == 0, o, choose(joint == 1, a, choose(joint == 2, b, c)))
            position = choose(joint == 4, d, choose(joint == 5, e, position))
            at[row, case] = choose(joint == 6, f, choose(joint == 7, g, position))
            work[row, 0, case], work[row, 1, case] = load.real, load.imag
            work[row, 2, case] = kernel_cross(b - o, on_b)
            work[row, 3, case] = kernel_cross(a - o, on_a)
            work[row, 4, case] = geometry["hand"] * kernel_cross(d - b, on_d)
            work[row, 5, case] = geometry["hand"] * kernel_cross(g - e, on_g)
            work[row, 6, case] = kernel_dot(b - o, on_b)
            work[row, 7, case] = kernel_dot(a - o, on_a)
            work[row, 8, case] = kernel_dot(c - a, by_d)
            work[row, 9, case] = kernel_dot(c - b, by_f)
            work[row, 10, case] = kernel_dot(e - a, by_k)
            work[row, 11, case] = kernel_dot(e - b, by_m)
            work[row, 12, case] = kernel_dot(f - d, by_n)
            work[row, 13, case] = kernel_dot(f - e, by_p)
            work[row, 14, case] = kernel_dot(d - b, on_d)
            work[row, 15, case] = kernel_dot(g - e, on_g)


@inlined
def _resolve(force: Any, first: Any, second: Any) -> tuple[Any, Any]:
    """Split a force into its parts along two bars."""
    share = kernel_cross(force, second) / kernel_cross(first, second)
    along_first = pair(share * first.real, share * first.imag)
    return along_first, force - along_first
