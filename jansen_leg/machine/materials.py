"""What a machine can be made of: sheets, steel pins, bushes and tubes. Units are SI."""

from typing import Literal, NamedTuple

SAFETY_FACTOR = 2.0


class Material(NamedTuple):
    """Strengths are those under a load that repeats, in the sheet's weaker direction.

    They are round, low figures for the kind of material, not a supplier's.
    """

    description: str
    density: float
    stiffness: float
    shear_stiffness: float
    strength: float
    shear_strength: float
    hole_strength: float
    sheets_mm: tuple[float, ...]


MaterialName = Literal["plywood", "aluminium", "steel", "acrylic"]
MATERIALS = {
    "plywood": Material(
        "birch plywood",
        680.0,
        8e9,
        0.6e9,
        25e6,
        6e6,
        35e6,
        (4, 6, 12, 18, 24, 30, 36, 42, 48, 60, 72),
    ),
    "aluminium": Material(
        "aluminium 6082-T6",
        2700.0,
        69e9,
        26e9,
        95e6,
        55e6,
        190e6,
        (2, 4, 6, 10, 12, 15, 20, 25, 30),
    ),
    "steel": Material(
        "steel S235", 7850.0, 210e9, 81e9, 160e6, 90e6, 280e6, (2, 4, 6, 8, 10, 12, 15, 20)
    ),
    "acrylic": Material(
        "cast acrylic", 1190.0, 3e9, 1.1e9, 15e6, 9e6, 25e6, (3, 5, 8, 10, 15, 20, 25, 30)
    ),
}
STEEL = MATERIALS["steel"]

PIN_STRENGTH = 300e6
"""Ground shafting of C45 steel, in reversed bending."""
PINS_MM = (3, 4, 5, 6, 8, 10, 12, 16, 20, 25, 30, 35, 40, 50, 60)
BUSH_STRENGTH = 120e6
BUSH_FRICTION = 0.08
"""Wrapped bushes with a PTFE lining, run dry."""
POSTS_MM = ((30, 2), (40, 3), (50, 3), (60, 4), (80, 4), (100, 5), (120, 6), (150, 8))
"""Square steel tubes: side and wall."""


def bush_outside(pin: float) -> float:
    """Return the outer diameter of a wrapped bush, which is the hole to cut."""
    wall = 1e-3 if pin < 0.0195 else 1.5e-3 if pin < 0.027 else 2e-3
    return pin + 2.0 * wall
