"""How the linkage bends out of its plane, as a grid of beams.

The foot is beside the linkage and the parts are in different layers, so every pin is tilted by a
couple. That, and not the pull along a link, is what sizes most parts.
"""

import itertools
from typing import NamedTuple

import numpy as np

from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.parts import MOVING, Part
from jansen_leg.machine.loads.dynamics import FREE_PINS, HOLES, Forces
from jansen_leg.machine.sizes import Sizes
from jansen_leg.plane import Points, cross
from worm_common.arrays import Floats

BEAMS = [(part, *ends) for part in MOVING for ends in itertools.combinations(part.pins, 2)]


class Bending(NamedTuple):
    """All are [row, instant]. `moments` and `twists` [N m] are the largest in each of BEAMS.

    `couples` act on HOLES. `sway` is each free pin's shift toward or away from the person.
    """

    moments: Floats
    twists: Floats
    couples: Points
    sway: Floats


def beam_width(part: Part, pose: Points, sizes: Sizes) -> float:
    """Return a link's width. A plate is three beams, which share its area."""
    holes, width = part.holes(pose), sizes.widths[part.name]
    if len(holes) == 2:
        return width
    area = abs(cross(holes[1] - holes[0], holes[2] - holes[0])) / 2.0
    return float(width / 2.0 + area / np.abs(holes - np.roll(holes, 1)).sum())


def bend(positions: Points, forces: Forces, sizes: Sizes) -> Bending:
    """Each pin has a shift and two slopes. The frame holds O and B square."""
    instants, count = positions.shape[1], 3 * len(JOINTS)
    stiffness, loads = np.zeros((instants, count, count)), np.zeros((instants, count))
    for (part, pin), force in zip(HOLES, forces.on_holes, strict=True):
        couple = sizes.depth(part) * force  # about the plane of the leg, where the foot's force is
        loads[:, _slots(pin)[1:]] += np.transpose([couple.real, couple.imag])
    beams = [_beam(*beam, positions, sizes) for beam in BEAMS]
    for slots, strains, resistance in beams:
        stiffness[:, slots[:, None], slots] += strains.swapaxes(1, 2) @ resistance @ strains
    free = np.hstack([_slots(pin) for pin in FREE_PINS])
    moved = np.zeros((instants, count))
    moved[:, free] = np.linalg.solve(stiffness[:, free[:, None], free], loads[:, free, None])[
        ..., 0
    ]
    moments, twists, couples = [], [], np.zeros((len(HOLES), instants), complex)
    for (part, *ends), (slots, strains, resistance) in zip(BEAMS, beams, strict=True):
        stresses = resistance @ (strains @ moved[:, slots, None])
        moments.append(np.abs(stresses[:, :2, 0]).max(axis=1))
        twists.append(np.abs(stresses[:, 2, 0]))
        at_ends = (strains.swapaxes(1, 2) @ stresses).reshape(instants, 2, 3)
        for at, pin in enumerate(ends):
            couples[HOLES.index((part, pin))] += at_ends[:, at, 1:] @ [1, 1j]
    return Bending(np.array(moments), np.array(twists), couples, moved[:, free[::3]].T)


def _slots(pin: str) -> np.ndarray:
    return 3 * JOINTS.index(pin) + np.arange(3)


def _beam(
    part: Part, start: str, end: str, positions: Points, sizes: Sizes
) -> tuple[np.ndarray, Floats, Floats]:
    """Return a beam's unknowns, how they bend its two ends and twist it, and its stiffness."""
    span = positions[JOINTS.index(end)] - positions[JOINTS.index(start)]
    length = abs(span[0])
    along = np.transpose([span.real, span.imag]) / length
    across = np.transpose([-span.imag, span.real]) / length
    strains = np.zeros((len(span), 3, 6))
    strains[:, :2, 0], strains[:, :2, 3] = 1.0 / length, -1.0 / length
    strains[:, 0, 1:3], strains[:, 1, 4:6] = along, along
    strains[:, 2, 1:3], strains[:, 2, 4:6] = -across, across
    width, thickness = beam_width(part, positions[:, 0], sizes), sizes.thickness
    short, long = sorted((width, thickness))
    flexure = sizes.material.stiffness * width * thickness**3 / 12.0
    torsion = sizes.material.shear_stiffness * long * short**3 * (1 / 3 - 0.2 * short / long)
    resistance = np.diag([4.0 * flexure, 4.0 * flexure, torsion])
    resistance[0, 1] = resistance[1, 0] = 2.0 * flexure
    return np.append(_slots(start), _slots(end)), strains, resistance / length
