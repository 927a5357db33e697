"""How far the foot moves when the lengths are not quite as drawn, to first order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jansen_leg.linkage.dimensions import Linkage, Placement, off_dead_points
from jansen_leg.linkage.kinematics import Geometries
from jansen_leg.linkage.loads import foot_work
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import dot, even_turn
from worm_common.arrays import Floats

_ORDER = "cdkmnfghpqrab"
_FLAT = 0.02
"""[rad]. Across a flatter plate a hole moves as the square root of an error, not endlessly."""


class Drift(NamedTuple):
    """The foot's shift [m] at each crank angle, and the length that it depends on most.

    `worst` has every error at its limit with the worst signs. `rms` has them spread evenly.
    """

    worst: Floats
    rms: Floats
    most_sensitive: str


def foot_drift(
    linkage: Linkage, angles: ArrayLike, tolerance: float, placement: Placement | None = None
) -> Drift:
    """Let each of the thirteen dimensions be off by up to `tolerance` [m]."""
    off_dead_points(linkage, angles, placement)
    in_x, in_y = (foot_work(linkage, angles, force, placement) for force in (1.0, 1j))
    shifts = tolerance * per_metre((in_x + 1j * in_y)[None], linkage.geometry(placement))[:, 0]
    return Drift(
        worst_shift(dot(shifts[..., None], even_turn(72))).max(axis=1),
        np.sqrt(np.sum(np.abs(shifts) ** 2, axis=0) / 3.0),
        _ORDER[np.abs(shifts).max(axis=1).argmax()],
    )


def outward_drift(
    linkage: Linkage, angles: ArrayLike, tolerance: float, placement: Placement
) -> Floats:
    """Return how much farther from the hip the foot of the worst build is, mounting included."""
    foot = linkage.positions(angles, placement)[-1]
    work = foot_work(linkage, angles, np.exp(1j * np.angle(foot)), placement)
    return tolerance * worst_outward(per_metre(work[None], linkage.geometry(placement)))[0]


def worst_shift(shifts: Floats) -> Floats:
    """Add up `per_metre`'s rows with the worst signs. The last two may point any way."""
    return np.abs(shifts[:-2]).sum(axis=0) + math.sqrt(2.0) * np.hypot(*shifts[-2:])


def worst_outward(shifts: Floats) -> Floats:
    """Like `worst_shift`, with the axle as far from its place in x and in y."""
    return worst_shift(shifts) + math.sqrt(2.0)


def per_metre(work: np.ndarray, geometries: Geometries) -> np.ndarray:
    """Turn work[linkage, Change, case] into shifts[dimension, linkage, case] for a metre's error.

    The last two rows are for B, along the frame and across it.
    """
    by, size = work.swapaxes(0, 1), geometries[:, None]
    rows = [by[Change.C] / np.abs(size["crank"])]
    rows += [by[Change[bar.upper()]] / size[bar] for bar in "dkmn"]
    for bar, plate in (("f", "upper"), ("p", "lower")):
        base, apex = size[bar], size[plate]
        side, opposite = base * np.abs(apex), base * np.abs(apex - 1.0)
        cosine, sine = apex.real / np.abs(apex), np.maximum(np.abs(apex.imag / np.abs(apex)), _FLAT)
        stretch = by[Change[f"{plate}_ratio".upper()]]
        opening = by[Change[f"{plate}_angle".upper()]] / (base * side * sine)
        rows += [
            (by[Change[bar.upper()]] - stretch) / base - opening * (base - side * cosine),
            stretch / side - opening * (side - base * cosine),
            opening * opposite,
        ]
    frame = np.abs(size["B"] - size["O"])
    return np.array([*rows, by[Change.FRAME] / frame, by[Change.FRAME_ANGLE] / frame])
