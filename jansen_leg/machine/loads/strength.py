"""How much of its strength each part uses. A share over 1 is too much, safety factor included."""

import math
from typing import NamedTuple

import numpy as np

from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.parts import CRANK, FRAME, MOVING, Part, parts_on
from jansen_leg.machine.loads.bending import BEAMS, Bending, beam_width, bend
from jansen_leg.machine.loads.dynamics import HOLES, Dynamics, Forces
from jansen_leg.machine.materials import BUSH_STRENGTH, PIN_STRENGTH, SAFETY_FACTOR
from jansen_leg.machine.sizes import FLANGE_BOLTS, LAYER_GAP, Sizes
from jansen_leg.plane import Points, cross, dot
from worm_common.arrays import Floats

MOST_SWAY = LAYER_GAP
"""[m]. More could rub one layer on the next."""


class Utilisation(NamedTuple):
    """`size_to_grow` relieves it: the name of a part to widen, `pin` or `shaft`."""

    part: str
    check: str
    share: float
    size_to_grow: str


def utilisations(dynamics: Dynamics, sizes: Sizes) -> list[Utilisation]:
    forces, positions = dynamics.forces(sizes), dynamics.motion.positions
    bending = bend(positions, forces, sizes)
    found = [use for part in MOVING for use in _sheet(part, positions, forces, bending, sizes)]
    found += [*_holes(forces, bending, sizes), *_pins(forces, bending, sizes)]
    return [use._replace(share=SAFETY_FACTOR * use.share) for use in found] + _sway(
        bending, positions[:, 0], sizes
    )


def _sheet(
    part: Part, positions: Points, forces: Forces, bending: Bending, sizes: Sizes
) -> list[Utilisation]:
    """Each beam is checked with the whole force at either end of it, and pinned there."""
    material, thickness, stresses, buckling = sizes.material, sizes.thickness, [], [0.0]
    for at, (owner, *ends) in enumerate(BEAMS):
        if owner != part:
            continue
        first, second = (forces.on_holes[HOLES.index((part, pin))] for pin in ends)
        span = positions[JOINTS.index(ends[1])] - positions[JOINTS.index(ends[0])]
        length, width = abs(span[0]), beam_width(part, positions[:, 0], sizes)
        short, long = sorted((width, thickness))
        push = np.maximum(dot(first, span), -dot(second, span)) / length
        critical = math.pi**2 * material.stiffness * long * short**3 / (12.0 * length**2)
        buckling.append(push.max() / critical)
        full = sizes.widths[part.name]
        # In its plane a crank carries the torque, and a link its own weight and inertia.
        in_plane = np.abs(forces.torque if part == CRANK else cross(span, first + second) / 8.0)
        solid = max(full - max(map(sizes.hole, ends)), 1e-9)
        stress = np.maximum(np.abs(first), np.abs(second)) / (solid * thickness)
        stress += 6.0 * in_plane * full / ((full**3 - (full - solid) ** 3) * thickness + 1e-30)
        bowing = 1.0 / (1.0 - np.clip(push / critical, 0.0, 1.0 / SAFETY_FACTOR))
        section = solid if len(part.pins) == 2 else min(width, solid)
        stress += 6.0 * bowing * bending.moments[at] / (section * thickness**2)
        shear = bending.twists[at] * (3.0 + 1.8 * short / long) / (long * short**2)
        stresses.append(np.hypot(stress / material.strength, shear / material.shear_strength).max())
    return [
        Utilisation(part.name, "stress", max(stresses), part.name),
        Utilisation(part.name, "buckling", max(buckling), part.name),
    ]


def _holes(forces: Forces, bending: Bending, sizes: Sizes) -> list[Utilisation]:
    """A bush presses on its hole most at the two faces. A flange hands the load to its bolts."""
    thickness, found = sizes.thickness, []
    for (part, pin), force, couple in zip(HOLES, forces.on_holes, bending.couples, strict=True):
        if (part, pin) == (CRANK, "O"):
            on_bolt = (
                np.abs(force) + 2.0 * np.abs(forces.torque) / sizes.bolt_circle
            ) / FLANGE_BOLTS
            share = on_bolt.max() / (sizes.bolt * thickness * sizes.material.hole_strength)
            found.append(Utilisation(part.name, "pressure on its hub's bolts", share, "shaft"))
            continue
        per_length = (np.abs(force) + 6.0 * np.abs(couple) / thickness).max() / thickness
        bearable = min(
            sizes.hole(pin) * sizes.material.hole_strength, sizes.diameter(pin) * BUSH_STRENGTH
        )
        found.append(
            Utilisation(part.name, f"pressure in hole {pin}", per_length / bearable, _size_of(pin))
        )
    return found


def _pins(forces: Forces, bending: Bending, sizes: Sizes) -> list[Utilisation]:
    found = []
    for pin in JOINTS:
        moment = pin_moment(pin, forces, bending, sizes)
        if pin in FRAME.pins:
            section = (sizes.widths[FRAME.name] - sizes.hole(pin)) * sizes.thickness**2 / 6.0
            share = moment.max() / (max(section, 1e-30) * sizes.material.strength)
            found.append(Utilisation(FRAME.name, f"stress at {pin}", share, FRAME.name))
        if pin == "O":
            moment = np.hypot(moment, 0.87 * forces.torque)  # von Mises
        share = 32.0 * moment.max() / (math.pi * sizes.diameter(pin) ** 3 * PIN_STRENGTH)
        found.append(
            Utilisation("the shaft" if pin == "O" else f"pin {pin}", "stress", share, _size_of(pin))
        )
    return found


def pin_moment(pin: str, forces: Forces, bending: Bending, sizes: Sizes) -> Floats:
    """Return the most that a pin is bent at each instant, on either side of each part."""
    rows = sorted(
        (sizes.depth(part), HOLES.index((part, pin))) for part in parts_on(pin) if part != FRAME
    )
    force = -forces.foot * (pin == "G")
    depth, moment, largest = 0.0, 0.0 * force, np.zeros(len(force))
    for next_depth, at in [*rows, *[(sizes.depth(FRAME), None)] * (pin in FRAME.pins)]:
        moment, depth = moment + (next_depth - depth) * force, next_depth
        largest = np.maximum(largest, np.abs(moment))
        if at is not None:
            force, moment = force + forces.on_holes[at], moment + bending.couples[at]
            largest = np.maximum(largest, np.abs(moment))
    return largest


def _sway(bending: Bending, pose: Points, sizes: Sizes) -> list[Utilisation]:
    """Blame each part for the sway by how hard it is bent, so that the worst is widened most."""
    instant = np.abs(bending.sway).max(axis=0).argmax()
    curvature = dict.fromkeys(MOVING, 0.0)
    for (part, *_), moment in zip(BEAMS, bending.moments[:, instant], strict=True):
        curvature[part] = max(curvature[part], moment / beam_width(part, pose, sizes))
    share, most = np.abs(bending.sway).max() / MOST_SWAY, max(curvature.values()) + 1e-300
    return [
        Utilisation(part.name, "sideways sway", share * math.sqrt(bent / most), part.name)
        for part, bent in curvature.items()
    ]


def _size_of(pin: str) -> str:
    return "shaft" if pin in FRAME.pins else "pin"
