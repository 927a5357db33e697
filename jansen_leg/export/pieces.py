"""Everything that is cut from the sheet, with its holes. Lengths are in m."""

import itertools
from typing import NamedTuple

import numpy as np

from jansen_leg.linkage.parts import CRANK, FRAME, PARTS, Part
from jansen_leg.machine.outline import Outline
from jansen_leg.machine.sizes import FLANGE_BOLTS, Sizes
from jansen_leg.machine.stand import SOLE_BELOW_ANKLE, frame_outline
from jansen_leg.machine.study import Machine
from jansen_leg.plane import Points, even_turn

POST_BOLT, SOLE_BOLT, STRAP_HOLE = 0.016, 0.008, 0.012
_BOLT_PLAY = 0.0005
_SOLE = np.array([-0.06 - 0.035j, 0.19 - 0.035j, 0.19 + 0.035j, -0.06 + 0.035j])
"""Seen from above, with the ankle over the origin. Its edge is 25 mm farther out."""
_BRACKET = np.array([-0.035, 0.035])


class Hole(NamedTuple):
    place: complex
    diameter: float
    letter: str = ""


class Piece(NamedTuple):
    name: str
    outline: Outline
    holes: list[Hole]

    @property
    def spans(self) -> str:
        """The distances between the lettered holes, to check a cut part against."""
        pairs = itertools.combinations([hole for hole in self.holes if hole.letter], 2)
        return ", ".join(
            f"{a.letter}{b.letter} {1e3 * abs(a.place - b.place):.2f}" for a, b in pairs
        )


def pieces(machine: Machine) -> list[Piece]:
    """Return one leg's pieces. A bar that differs between people is cut once for each."""
    poses = [design.linkage.turn(1, design.placement)[:, 0] for design in machine.designs]
    found = []
    for part in PARTS:
        own = [
            _linkage_piece(part, pose, machine) for pose in poses[: 1 if part == FRAME else None]
        ]
        if len({piece.spans for piece in own}) == 1:
            found.append(own[0])
        else:
            found += [piece._replace(name=f"{piece.name}_{n}") for n, piece in enumerate(own, 1)]
    return found + _foot_mount(machine.sizes)


def _linkage_piece(part: Part, pose: Points, machine: Machine) -> Piece:
    sizes, holes = machine.sizes, []
    outline = Outline(part.holes(pose), sizes.widths[part.name] / 2.0)
    for pin, place in zip(part.pins, part.holes(pose), strict=True):
        flanged = part == FRAME or (part, pin) == (CRANK, "O")
        holes.append(Hole(place, sizes.shaft + 2 * _BOLT_PLAY if flanged else sizes.hole(pin), pin))
        along = np.exp(1j * (np.angle(np.diff(part.holes(pose))[0]) + np.pi / FLANGE_BOLTS))
        ring = place + sizes.bolt_circle / 2.0 * along * even_turn(FLANGE_BOLTS)
        holes += [Hole(bolt, sizes.bolt + _BOLT_PLAY) for bolt in ring if flanged]
    if part == FRAME:
        outline = frame_outline(pose, machine.stands[0].bolts, sizes)
        holes += [Hole(bolt, POST_BOLT + _BOLT_PLAY) for bolt in machine.stands[0].bolts]
    return Piece(part.name, outline, holes)


def _foot_mount(sizes: Sizes) -> list[Piece]:
    """The stirrup swings on G, in line with the ankle, and carries the sole on a bracket."""
    bolts = _BRACKET - 1j * (SOLE_BELOW_ANKLE - 0.02)
    bolt = SOLE_BOLT + _BOLT_PLAY
    stirrup = Piece(
        "stirrup",
        Outline(np.append(0j, bolts), max(sizes.hole("G"), 0.02)),
        [Hole(0j, sizes.hole("G"), "G"), *(Hole(place, bolt) for place in bolts)],
    )
    straps = [Hole(x + 1j * y, STRAP_HOLE) for x in (-0.06, 0.12) for y in (-0.042, 0.042)]
    brackets = [Hole(x + 0.035j, bolt) for x in _BRACKET]
    return [stirrup, Piece("sole", Outline(_SOLE, 0.025), [*brackets, *straps])]
