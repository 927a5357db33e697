"""Where the joints are, for many linkages and crank angles at once.

The crank OA drives C and E, which swing about the fixed pivot B. BCD and EFG are rigid plates,
and G is the foot. Each joint stays on one side of the two that locate it, so none can flip.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jansen_leg.linkage.loops import every, kernel_dot, of_row, pair
from jansen_leg.plane import Points
from worm_common.arrays import Floats
from worm_common.compiling.decorators import compiled, inlined

JOINTS = "OABCDEFG"
FOOT = JOINTS.index("G")
DIMENSIONS = "abcdfghkmnpqr"

GEOMETRY = np.dtype(
    [
        ("O", "c16"),
        ("B", "c16"),
        ("crank", "c16"),  # A - O before the crank has turned
        ("upper", "c16"),  # (D - B) / (C - B)
        ("lower", "c16"),  # (G - E) / (F - E)
        ("hand", "f8"),  # -1 for the mirror image
        ("spin", "f8"),  # -1 if the crank turns clockwise
        *((length, "f8") for length in "dfkmnp"),
    ]
)
Geometries = NDArray[np.void]

# Pins that are exactly in line must not fail by round-off.
_ROUND_OFF = 1e-14


def joint_positions(geometries: Geometries, turns: Points) -> Points:
    """Return positions[joint, linkage, turn], with NaN where a pose does not assemble.

    `turns` are the crank's rotations, as unit vectors.
    """
    positions = np.empty((len(JOINTS), len(geometries), len(turns)), np.complex128)
    with np.errstate(all="ignore"):
        _fill_positions(geometries, turns, *positions)
    return positions


@compiled
def _fill_positions(
    geometries: Geometries,
    turns: Points,
    o: Any,
    a: Any,
    b: Any,
    c: Any,
    d: Any,
    e: Any,
    f: Any,
    g: Any,
) -> None:
    """Each joint has an array of its own: only then does the compiler use vector instructions."""
    for row in every(len(geometries)):
        geometry = of_row(geometries, row)
        for column in every(len(turns)):
            at = row, column
            o[at], a[at], b[at], c[at], d[at], e[at], f[at], g[at] = pose(geometry, turns[column])


@inlined
def pose(geometry: Any, turn: Any) -> tuple[Any, ...]:
    """Return the joints in the order of JOINTS."""
    o, b, hand = geometry["O"], geometry["B"], geometry["hand"]
    a = o + geometry["crank"] * pair(turn.real, geometry["spin"] * turn.imag)
    span = a - b
    inverse = 1.0 / kernel_dot(span, span)
    to_c = span * _apex(inverse, geometry["f"], geometry["d"], hand)
    d = b + to_c * geometry["upper"]
    e = b + span * _apex(inverse, geometry["m"], geometry["k"], -hand)
    span = e - d
    f = d + span * _apex(1.0 / kernel_dot(span, span), geometry["n"], geometry["p"], -hand)
    return o, a, b, b + to_c, d, e, f, e + (f - e) * geometry["lower"]


@compiled
def fill_geometry(
    geometries: Geometries, dimensions: Floats, origin: complex, rotation: float, mirror: bool
) -> None:
    """Make the first record a linkage with DIMENSIONS, placed at `origin` and `rotation` [rad]."""
    a, b, c, d, f, g, h, k, m, n, p, q, r = dimensions
    hand = -1.0 if mirror else 1.0
    x_axis = hand * np.exp(1j * rotation)
    geometry = geometries[0]
    geometry["O"], geometry["B"] = origin, origin - x_axis * complex(a, hand * b)
    geometry["crank"], geometry["hand"], geometry["spin"] = c * x_axis, hand, hand
    geometry["upper"], geometry["lower"] = _apex(f**-2, g, h, hand), _apex(p**-2, q, r, hand)
    geometry["d"], geometry["f"], geometry["k"] = d, f, k
    geometry["m"], geometry["n"], geometry["p"] = m, n, p


@inlined
def _apex(inverse_square: Any, near: Any, far: Any, side: Any) -> Any:
    """Return (X - P) / (Q - P) for the point X that is `near` P and `far` from Q.

    `inverse_square` is 1 / |Q - P|^2, and `side` is +1 for the left of P to Q.
    """
    along = 0.5 + 0.5 * (near * near - far * far) * inverse_square
    return pair(along, side * np.sqrt(near * near * inverse_square - along * along + _ROUND_OFF))
