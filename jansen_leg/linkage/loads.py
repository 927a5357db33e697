"""What a load at the foot asks of the motor and the pins. Links have no mass or friction here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jansen_leg.linkage.dimensions import BARS, Linkage, Placement, off_dead_points
from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.statics import Change, virtual_work
from jansen_leg.plane import Points
from worm_common.arrays import Floats


class Loads(NamedTuple):
    """The motor's torque [N m], positive toward a rising crank angle, and forces[pin, angle] [N].

    Where three parts share a pin, its force is the largest that any one of them puts on it.
    """

    torque: Floats
    pin_forces: Floats


def foot_work(
    linkage: Linkage, angles: ArrayLike, force: ArrayLike, placement: Placement | None
) -> Floats:
    """Return work[Change, angle] of a force on the foot."""
    turns = np.exp(1j * np.ravel(angles))[None]
    forces = np.full(turns.shape, force, complex)
    _, work = virtual_work(linkage.geometry(placement), turns, np.full(turns.shape, FOOT), forces)
    return work[0]


def foot_loads(
    linkage: Linkage, angles: ArrayLike, force: ArrayLike, placement: Placement | None = None
) -> Loads:
    """Return the loads that balance `force` [N] on the foot: x + iy, or one for each angle."""
    at = dict(zip(JOINTS, off_dead_points(linkage, angles, placement), strict=True))
    work = foot_work(linkage, angles, force, placement)

    def through(bar: str) -> Points:
        start, end = (at[pin] for pin in BARS[bar])
        return work[Change[bar.upper()]] * (end - start) / getattr(linkage, bar) ** 2

    d, k, m, n = map(through, "dkmn")
    foot = np.full(d.shape, force, complex)
    on_pins = {
        "O": [d + k],
        "A": [d + k, d, k],
        "B": [foot - d - k, m, n - d],
        "C": [d],
        "D": [n],
        "E": [foot - n, k, m],
        "F": [n],
        "G": [foot],
    }
    hand = -1.0 if placement and placement.mirror else 1.0
    largest = [np.abs(on_pins[pin]).max(axis=0) for pin in JOINTS]
    return Loads(-hand * work[Change.CRANK_ANGLE], np.array(largest))
