"""The parts laid out flat for cutting, full size, as SVG and DXF. Lengths here are in mm."""

import itertools
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from jansen_leg.design import Design
from jansen_leg.parts import PARTS, Part
from jansen_leg.plane import Points, cross
from worm_common.errors import InputError

_USUAL_PIN = 8.0


class Outline(NamedTuple):
    """A part is every point within half a link's width of the polygon of its holes."""

    label: str
    pins: str
    holes: Points

    def corners(self, radius: float) -> list[tuple[complex, complex, float]]:
        """Return each rounded corner, anticlockwise: its start, its end and its angle."""
        holes = self.holes
        if cross(holes, np.roll(holes, -1)).sum() < 0.0:
            holes = holes[::-1]
        outward = -1j * np.exp(1j * np.angle(np.roll(holes, -1) - holes))
        return [
            (hole + radius * before, hole + radius * after, abs(float(np.angle(after / before))))
            for hole, before, after in zip(holes, np.roll(outward, 1), outward, strict=True)
        ]


class Sheet(NamedTuple):
    outlines: list[Outline]
    size: complex
    pin: float
    width: float


def lay_out(design: Design, pin: float | None = None, width: float | None = None) -> Sheet:
    """Stack the parts, each with its longest side level and its label above it."""
    joints = 1e3 * design.linkage.positions(0.0, design.placement)[:, 0]
    closest = min(
        abs(a - b) for part in PARTS for a, b in itertools.combinations(part.holes(joints), 2)
    )
    pin = pin or min(_USUAL_PIN, closest / 3.0, (width or np.inf) / 2.0)
    width = width or 3.0 * pin
    if pin >= min(width, closest):
        raise InputError(
            f"a {pin:g} mm pin does not fit: links are {width:g} mm wide, and the closest holes"
            f" are {closest:.1f} mm apart."
        )
    outlines, top = [], 0.0
    for part in reversed(PARTS):
        holes = part.holes(joints)
        side = max(holes - np.roll(holes, 1), key=abs) if len(holes) > 2 else holes[1] - holes[0]
        holes = holes * abs(side) / side
        holes += complex(width - holes.real.min(), top + width - holes.imag.min())
        outlines.append(Outline(_label(part, holes), part.pins, holes))
        top = holes.imag.max() + 1.2 * width
    right = max(outline.holes.real.max() for outline in outlines) + width
    return Sheet(outlines, complex(max(right, 14.0 * width), top + 0.3 * width), pin, width)


def write_svg(sheet: Sheet, path: Path) -> None:
    def place(point: complex) -> tuple[str, str]:
        return f"{point.real:.4f}", f"{sheet.size.imag - point.imag:.4f}"

    across, down, radius = f"{sheet.size.real:.4f}", f"{sheet.size.imag:.4f}", sheet.width / 2.0
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {across} {down}")
    svg.attrib |= {"width": f"{across}mm", "height": f"{down}mm"}
    cut = SubElement(svg, "g", {"stroke-width": "0.2"}, id="cut", fill="none", stroke="black")
    labels = SubElement(svg, "g", {"font-size": f"{0.6 * radius:.3g}"}, id="labels", fill="blue")
    for outline in sheet.outlines:
        arcs = [
            f"{' '.join(place(start))} A {radius:g} {radius:g} 0 0 0 {' '.join(place(end))}"
            for start, end, _ in outline.corners(radius)
        ]
        SubElement(cut, "path", d=f"M {' L '.join(arcs)} Z")
        for x, y in map(place, outline.holes):
            SubElement(cut, "circle", cx=x, cy=y, r=f"{sheet.pin / 2.0:g}")
        for text, at in _texts(sheet, outline):
            x, y = place(at)
            SubElement(labels, "text", x=x, y=y).text = text
    indent(svg)
    ElementTree(svg).write(path, encoding="utf-8", xml_declaration=True)


def write_dxf(sheet: Sheet, path: Path) -> None:
    from ezdxf import units
    from ezdxf.filemanagement import new

    document = new(units=units.MM)
    space, cut = document.modelspace(), {"layer": document.layers.add("CUT").dxf.name}
    labels = {"layer": document.layers.add("LABELS", color=5).dxf.name, "height": sheet.width / 4}
    for outline in sheet.outlines:
        vertices = []
        for start, end, angle in outline.corners(sheet.width / 2.0):
            vertices += [(start.real, start.imag, np.tan(angle / 4.0)), (end.real, end.imag, 0.0)]
        space.add_lwpolyline(vertices, format="xyb", close=True, dxfattribs=cut)
        for hole in outline.holes:
            space.add_circle((hole.real, hole.imag), sheet.pin / 2.0, dxfattribs=cut)
        for text, at in _texts(sheet, outline):
            space.add_text(text, dxfattribs=labels | {"insert": (at.real, at.imag)})
    document.saveas(path)


def _label(part: Part, holes: Points) -> str:
    pairs = itertools.combinations(zip(part.pins, holes, strict=True), 2)
    return (
        f"{part.name}: " + ", ".join(f"{a}{b} {abs(p - q):.2f}" for (a, p), (b, q) in pairs) + " mm"
    )


def _texts(sheet: Sheet, outline: Outline) -> list[tuple[str, complex]]:
    """Return the part's label, and each hole's letter beside it."""
    above = complex(sheet.width / 2.0, outline.holes.imag.max() + 0.7 * sheet.width)
    beside = outline.holes + complex(0.6 * sheet.pin, -0.1 * sheet.width)
    return [(outline.label, above), *zip(outline.pins, beside, strict=True)]
