"""Everything to cut or buy, and where it goes."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

from jansen_leg.export.pieces import POST_BOLT, SOLE_BOLT, pieces
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.parts import FRAME, PARTS, parts_on
from jansen_leg.machine.loads.dynamics import HOLES
from jansen_leg.machine.sizes import FLANGE_BOLTS, HUB_ROOM
from jansen_leg.machine.study import Machine

Row = tuple[str, int, str, str]
_BEYOND_FRAME = {"O": 0.15, "B": 0.03}
"""[m]: for the shaft's outer bearing and its coupling, and for B's collar."""


def write_parts_list(machine: Machine, path: Path) -> None:
    for_a_leg = [*_cut(machine), *_pins(machine), *_fittings(machine)]
    rows = [(item, count * machine.legs, *rest) for item, count, *rest in for_a_leg]
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ("item", "quantity", "size", "note")
        csv.writer(file).writerows([header, *rows, *_drive(machine)])


def _mm(*lengths: float) -> str:
    return " x ".join(f"{round(1e3 * length, 1):g}" for length in lengths) + " mm"


def _cut(machine: Machine) -> Iterator[Row]:
    sizes = machine.sizes
    for piece in pieces(machine):
        part = next((part for part in PARTS if piece.name.startswith(part.name)), None)
        place = f"middle {_mm(sizes.depth(part))} out from the hip joint" if part else "foot mount"
        note = f"holes {piece.spans} mm; {place}" if piece.spans else place
        yield piece.name, 1, f"{sizes.material.description}, {_mm(sizes.thickness)} thick", note


def _pins(machine: Machine) -> Iterator[Row]:
    sizes = machine.sizes
    for pin in JOINTS:
        inner, outer = sizes.pin_ends(pin)
        stack = sorted(((sizes.depth(part), part.name) for part in parts_on(pin)), reverse=True)
        stack += [(sizes.stirrup_depth, "stirrup")] * (pin == "G")
        size = _mm(sizes.diameter(pin), outer - inner + _BEYOND_FRAME.get(pin, 0.0))
        ends = "keyed" if pin == "O" else "a circlip at each end"
        order = ", ".join(name for _, name in stack)
        yield f"pin {pin}", 1, f"ground steel, {size}", f"{ends}; from outside: {order}"
        for (depth, name), (next_depth, next_name) in itertools.pairwise(
            stack if pin != "O" else []
        ):
            size = _mm(sizes.spacer(pin), sizes.diameter(pin), depth - next_depth - sizes.thickness)
            yield f"spacer on {pin}", 1, f"tube, {size}", f"between {name} and {next_name}"
    for diameter, pins in ((sizes.pin, "ACDEFG"), (sizes.shaft, "B")):
        count = sum(pin in pins for _, pin in HOLES) + ("G" in pins)
        size = _mm(sizes.hole(pins[0]), diameter, sizes.thickness)
        yield "bush", count, f"PTFE-lined, {size}", f"pressed into holes {', '.join(pins)}"


def _fittings(machine: Machine) -> Iterator[Row]:
    sizes, stands = machine.sizes, machine.stands
    flange = f"{_mm(sizes.shaft)} bore, {FLANGE_BOLTS} holes on a {_mm(sizes.bolt_circle)} circle"
    yield "flanged ball bearing", 2, flange, "for O, one on each face of the frame"
    yield (
        "keyed flange hub",
        1,
        flange,
        f"on the crank's outer face, {_mm(HUB_ROOM)} from the frame",
    )
    yield "flanged collar", 2, flange, "for B, one on each face of the frame"
    yield "bolt", 3 * FLANGE_BOLTS, f"M{1e3 * sizes.bolt:g}", "flanges; countersunk in the crank"
    yield "angle bracket", 1, "steel, 50 x 50 x 5 mm, 110 mm long", "joins the sole to the stirrup"
    yield "bolt", 4, f"M{1e3 * SOLE_BOLT:g}", "the bracket; countersunk in the sole"
    yield "strap", 2, "25 mm webbing, quick release", "over the instep and behind the heel"
    for at, pin in enumerate(FRAME.pins):
        height = max(stand.tops[at] - stand.floor for stand in stands)
        bolts = [stand.bolts[at] - 1j * stand.floor for stand in stands]
        settings = "; ".join(
            f"bolt {_mm(b.real)} ahead of the hip, {_mm(b.imag)} up" for b in bolts
        )
        size = f"square steel tube, {_mm(*stands[0].post, height)}"
        yield f"post by {pin}", 1, size, f"bolted to the floor, outside the frame; {settings}"
    yield "bolt", 2, f"M{1e3 * POST_BOLT:g}", "the frame to its posts"


def _drive(machine: Machine) -> Iterator[Row]:
    figures, stands, sizes = machine.figures(), machine.stands, machine.sizes
    yield (
        "harness or saddle",
        1,
        f"hip joints {_mm(-stands[0].floor)} above the floor",
        "not designed here",
    )
    rating = (
        f"{figures['order_peak_torque_nm']:.0f} N m peak,"
        f" {figures['order_continuous_torque_nm']:.0f} N m continuous,"
        f" {figures['order_speed_rpm']:.0f} rpm at the output"
    )
    note = f"with a holding brake; the drive must absorb {figures['peak_braking_power_w']:.0f} W"
    yield "geared servo motor", 2 if figures["drive"] == "two-motors" else 1, rating, note
    if places := [stand.cross_shaft for stand in stands if stand.cross_shaft is not None]:
        length = sizes.between_hips + 2.0 * (sizes.pin_ends("O")[1] + _BEYOND_FRAME["O"])
        settings = "; ".join(
            f"{_mm(at.real)} ahead of the hip, {_mm(at.imag)} above" for at in places
        )
        yield "cross shaft", 1, f"ground steel, {_mm(sizes.shaft, length)}", settings
        yield "pillow block", 2, f"{_mm(sizes.shaft)} bore", "the cross shaft on the posts"
        yield "chain drive", 2, "1:1", "the cross shaft to each O; the cranks are half a turn apart"
