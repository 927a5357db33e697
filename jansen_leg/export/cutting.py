"""The pieces laid out for cutting, full size, as SVG and DXF. Lengths here are in mm.

The lines are the middle of the cut: half a kerf outside each piece, and inside each hole.
"""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from jansen_leg.export.pieces import Hole, Piece
from jansen_leg.machine.outline import Outline
from worm_common.errors import InputError
from worm_common.extras import import_extra

_SHEET_WIDTH = 1220.0
_MARGIN, _TEXT = 12.0, 9.0


class Sheet(NamedTuple):
    pieces: list[Piece]
    labels: list[tuple[str, complex]]
    size: complex


def lay_out(pieces: Sequence[Piece], kerf: float) -> Sheet:
    """Put the pieces in rows, tallest first, each with its longest side level and a label."""
    texts = {one.name: f"{one.name}: {one.spans} mm" if one.spans else one.name for one in pieces}
    levelled = sorted((_to_cut(piece, kerf) for piece in pieces), key=lambda one: -_box(one).imag)
    width = max(_SHEET_WIDTH, *(_box(piece).real + 2.0 * _MARGIN for piece in levelled))
    placed, labels, corner, top = [], [], complex(_MARGIN, _MARGIN), 0.0
    for piece in levelled:
        text = texts[piece.name]
        room = max(_box(piece).real, 0.6 * _TEXT * len(text)) + _MARGIN
        if corner.real + room > width:
            corner = complex(_MARGIN, top)
        points, radius = piece.outline
        shift = corner + complex(radius - points.real.min(), radius - points.imag.min())
        holes = [hole._replace(place=hole.place + shift) for hole in piece.holes]
        placed.append(Piece(piece.name, Outline(points + shift, radius), holes))
        labels.append((text, corner + 1j * (_box(piece).imag + _TEXT / 2.0)))
        labels += [(hole.letter, hole.place + 0.6 * hole.diameter) for hole in holes if hole.letter]
        top = max(top, corner.imag + _box(piece).imag + 1.5 * _TEXT + _MARGIN)
        corner += room
    return Sheet(placed, labels, complex(width, top))


def write_svg(sheet: Sheet, path: Path) -> None:
    def place(point: complex) -> tuple[str, str]:
        return f"{point.real:.4f}", f"{sheet.size.imag - point.imag:.4f}"

    across, down = f"{sheet.size.real:.4f}", f"{sheet.size.imag:.4f}"
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {across} {down}")
    svg.attrib |= {"width": f"{across}mm", "height": f"{down}mm"}
    cut = SubElement(svg, "g", {"stroke-width": "0.2"}, id="cut", fill="none", stroke="black")
    labels = SubElement(svg, "g", {"font-size": f"{_TEXT:g}"}, id="labels", fill="blue")
    for piece in sheet.pieces:
        group, radius = SubElement(cut, "g", id=piece.name), piece.outline.radius
        arcs = [
            f"{' '.join(place(at + arm))} A {radius:g} {radius:g} 0 0 0"
            f" {' '.join(place(at + arm * np.exp(1j * angle)))}"
            for at, arm, angle in piece.outline.corners()
        ]
        SubElement(group, "path", d=f"M {' L '.join(arcs)} Z")
        for hole in piece.holes:
            x, y = place(hole.place)
            SubElement(group, "circle", cx=x, cy=y, r=f"{hole.diameter / 2.0:g}")
    for text, at in sheet.labels:
        x, y = place(at)
        SubElement(labels, "text", x=x, y=y).text = text
    indent(svg)
    ElementTree(svg).write(path, encoding="utf-8", xml_declaration=True)


def write_dxf(sheet: Sheet, path: Path) -> None:
    ezdxf = import_extra("ezdxf", "Writing parts.dxf")
    document = ezdxf.new(units=ezdxf.units.MM)
    space, cut = document.modelspace(), {"layer": document.layers.add("CUT").dxf.name}
    labels = {"layer": document.layers.add("LABELS", color=5).dxf.name, "height": 0.7 * _TEXT}
    for piece in sheet.pieces:
        vertices = []
        for at, arm, angle in piece.outline.corners():
            start, end = at + arm, at + arm * np.exp(1j * angle)
            vertices += [(start.real, start.imag, np.tan(angle / 4.0)), (end.real, end.imag, 0.0)]
        space.add_lwpolyline(vertices, format="xyb", close=True, dxfattribs=cut)
        for hole in piece.holes:
            space.add_circle((hole.place.real, hole.place.imag), hole.diameter / 2, dxfattribs=cut)
    for text, at in sheet.labels:
        space.add_text(text, dxfattribs=labels | {"insert": (at.real, at.imag)})
    document.saveas(path)


def _to_cut(piece: Piece, kerf: float) -> Piece:
    points, radius = piece.outline
    side = max((end - start for start, end in itertools.pairwise([*points, points[0]])), key=abs)
    scale = 1e3 * abs(side) / side
    holes = [
        Hole(scale * at, 1e3 * diameter - kerf, letter) for at, diameter, letter in piece.holes
    ]
    if min(hole.diameter for hole in holes) <= 0.0:
        raise InputError(f"a kerf of {kerf:g} mm is wider than a hole in {piece.name}.")
    return Piece(piece.name, Outline(scale * points, 1e3 * radius + kerf / 2.0), holes)


def _box(piece: Piece) -> complex:
    points, radius = piece.outline
    return complex(np.ptp(points.real) + 2.0 * radius, np.ptp(points.imag) + 2.0 * radius)
