"""The lightest sizes that bear the loads. Size adds mass, and mass load, so it goes in rounds."""

import contextlib
import itertools
import math
from collections.abc import Sequence

import numpy as np

from jansen_leg.design import Design
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.parts import CRANK, FRAME, MOVING, PARTS, Part
from jansen_leg.machine.layers import Clearances
from jansen_leg.machine.loads.dynamics import FREE_PINS, Dynamics
from jansen_leg.machine.loads.strength import Utilisation, utilisations
from jansen_leg.machine.materials import MATERIALS, PINS_MM
from jansen_leg.machine.options import BuildOptions
from jansen_leg.machine.sizes import Sizes
from jansen_leg.plane import extent
from worm_common.errors import InfeasibleError, InputError

INSTANTS = 180
_WIDEST_LINK, _WIDEST_FRAME = 0.2, 0.5
_WIDTH_STEP = 0.002
_HOLES_WIDE = 2.2
_MOST_GROWTH = 1.6
"""In one round. A part that is far too weak also draws loads that it will not keep."""


def choose_sizes(designs: Sequence[Design], options: BuildOptions) -> Sizes:
    """Return one set of sizes that serves every design, or raise and name the part that fails."""
    dynamics = [Dynamics(design, options, INSTANTS) for design in designs]
    clearances, material = Clearances(designs), MATERIALS[options.material]
    best, lightest, failure = None, math.inf, None
    sheets = [options.thickness_mm] if options.thickness_mm else material.sheets_mm
    for thickness in reversed(sheets):
        try:
            sizes = _grow(first_sizes(options, 1e-3 * thickness), dynamics, clearances, options)
        except InfeasibleError as error:
            failure = failure or f"In {thickness:g} mm {material.description}, {error}."
            if best:
                break
            continue
        if (mass := moving_mass(sizes, dynamics[0].motion.positions[:, 0])) > lightest:
            break
        best, lightest = sizes, mass
    if best is None:
        raise InfeasibleError(
            f"{failure} Choose a stronger material, leave the sizes free, or lower the load,"
            " the body mass or the cadence."
        )
    return best


def moving_mass(sizes: Sizes, pose: np.ndarray) -> float:
    return sum(sizes.body(part, pose).mass for part in MOVING) + sum(map(sizes.pin_mass, FREE_PINS))


def sketch_sizes(design: Design) -> Sizes:
    """Return sizes that look right and do not collide, for a picture that needs no loads."""
    size = extent(design.linkage.turn(1, design.placement))
    options = BuildOptions(pin_mm=min(max(8.0 * size, 0.1), 100.0))
    sizes = first_sizes(options, size / 60.0)
    with contextlib.suppress(InfeasibleError):
        spacers = {pin: sizes.spacer(pin) for pin in JOINTS}
        order = Clearances([design]).best_order(sizes.widths, spacers, dict.fromkeys(JOINTS, 1.0))
        return sizes._replace(layers=order)
    return sizes


def first_sizes(options: BuildOptions, thickness: float) -> Sizes:
    """Return the slightest sizes that the options allow, with a layer for each part."""
    pin = 1e-3 * (options.pin_mm or PINS_MM[0])
    widths = {part.name: 0.0 for part in PARTS}
    layers = {part.name: layer for layer, part in enumerate(MOVING)}
    sizes = Sizes(
        MATERIALS[options.material], thickness, widths, pin, pin, layers, options.hip_width
    )
    if options.width_mm and options.pin_mm and 1e-3 * options.width_mm <= sizes.hole("A"):
        raise InputError(
            f"a {options.pin_mm:g} mm pin does not fit: its bush needs a hole of"
            f" {1e3 * sizes.hole('A'):g} mm, and links are {options.width_mm:g} mm wide."
        )
    return _around_holes(sizes, options)


def _grow(
    sizes: Sizes, dynamics: Sequence[Dynamics], clearances: Clearances, options: BuildOptions
) -> Sizes:
    """Enlarge whatever is overloaded until nothing is. Sizes never shrink, so this ends."""
    while True:
        forces = np.hstack([each.forces(sizes).on_pins() for each in dynamics]).max(axis=1)
        spacers = {pin: sizes.spacer(pin) for pin in JOINTS}
        order = clearances.best_order(sizes.widths, spacers, dict(zip(JOINTS, forces, strict=True)))
        sizes = sizes._replace(layers=order)
        found = sorted(
            (use for each in dynamics for use in utilisations(each, sizes)),
            key=lambda use: use.share,
        )
        worst = {use.size_to_grow: use for use in found if not use.share <= 1.0}
        if not worst:
            _check_holes(sizes, [each.motion.positions[:, 0] for each in dynamics])
            return sizes
        grown = sizes
        for use in worst.values():
            grown = _relieved(grown, use, options)
        grown = _around_holes(grown, options)
        if grown == sizes:
            use = found[-1]
            raise InfeasibleError(
                f"{use.part} fails by {use.check}, at {use.share:.3g} times its limit"
            )
        sizes = grown


def _check_holes(sizes: Sizes, poses: Sequence[np.ndarray]) -> None:
    """Between two holes of a part there is as much material as beside one."""
    for part, pose in itertools.product(PARTS, poses):
        holes = zip(part.pins, part.holes(pose), strict=True)
        for (pin, place), (other, other_place) in itertools.combinations(holes, 2):
            needed = (_HOLES_WIDE + 1.0) / 4.0 * (sizes.hole(pin) + sizes.hole(other))
            needed += sizes.bolt_circle / 2.0 * {FRAME: 2, CRANK: 1}.get(part, 0)
            if (apart := abs(place - other_place)) < needed:
                raise InfeasibleError(
                    f"{part.name} has no room for its holes {pin} and {other}: they are"
                    f" {1e3 * apart:.0f} mm apart and need {1e3 * needed:.0f}"
                )


def _relieved(sizes: Sizes, use: Utilisation, options: BuildOptions) -> Sizes:
    """Return the sizes with the one that relieves `use` larger, if it can be."""
    growth, name = min(use.share, _MOST_GROWTH), use.size_to_grow
    if name in sizes.widths:
        width = sizes.widths[name]
        widest = _WIDEST_FRAME if name == FRAME.name else _WIDEST_LINK
        return sizes._replace(
            widths={**sizes.widths, name: max(min(growth * width, widest), width)}
        )
    if name == "pin" and options.pin_mm:
        return sizes
    now = getattr(sizes, name)
    wanted = min(now * growth ** (1.0 / 3.0), 1e-3 * PINS_MM[-1])
    stock = max(next(1e-3 * mm for mm in PINS_MM if 1e-3 * mm >= wanted), now)
    return sizes._replace(pin=stock) if name == "pin" else sizes._replace(shaft=stock)


def _around_holes(sizes: Sizes, options: BuildOptions) -> Sizes:
    """Make each part wide enough for its holes and flanges, in whole steps."""

    def width(part: Part) -> float:
        if part in (FRAME, CRANK):
            least = max(sizes.bolt_circle + 4.0 * sizes.bolt, _HOLES_WIDE * sizes.hole("A"))
        elif options.width_mm:
            return 1e-3 * options.width_mm
        else:
            least = _HOLES_WIDE * max(map(sizes.hole, part.pins))
        return _WIDTH_STEP * math.ceil(max(sizes.widths[part.name], least) / _WIDTH_STEP - 1e-6)

    return sizes._replace(widths={part.name: width(part) for part in PARTS})
