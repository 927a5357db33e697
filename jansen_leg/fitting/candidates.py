"""Linkages as the search moves them: one row of numbers each, in the order of `Change`.

Lengths are logarithms and a plate is two sides and their angle, so every row has real plates.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from jansen_leg.fitting.limits import Limits
from jansen_leg.linkage.dimensions import Linkage, Placement
from jansen_leg.linkage.kinematics import GEOMETRY, Geometries
from jansen_leg.linkage.statics import Change
from worm_common.arrays import Floats

LENGTHS = "cdfkmnpgqhr"
"""The order of `log_lengths`, after the frame."""

_PLATES = (
    (Change.F, Change.UPPER_RATIO, Change.UPPER_ANGLE),
    (Change.P, Change.LOWER_RATIO, Change.LOWER_ANGLE),
)


class Candidates(NamedTuple):
    """`hands` are -1 for a mirror image, and `spins` for a clockwise crank. No step changes them.

    Past the linkage's own numbers, a row may hold a speed profile: cosines, then sines [rad].
    """

    values: Floats
    hands: Floats
    spins: Floats

    def pick(self, rows: Any) -> "Candidates":
        return Candidates(*(part[rows] for part in self))

    @classmethod
    def of(cls, linkage: Linkage, placement: Placement) -> "Candidates":
        """Return a placed linkage as one row, with its crank at zero."""
        (record,) = linkage.geometry(placement)
        value = np.zeros(len(Change))
        value[[Change.X, Change.Y]] = record["O"].real, record["O"].imag
        for name in "dfkmnp":
            value[Change[name.upper()]] = np.log(record[name])
        for size, angle, vector, sign in (
            (Change.FRAME, Change.FRAME_ANGLE, record["B"] - record["O"], 1.0),
            (Change.C, Change.CRANK_ANGLE, record["crank"], 1.0),
            (Change.UPPER_RATIO, Change.UPPER_ANGLE, record["upper"], record["hand"]),
            (Change.LOWER_RATIO, Change.LOWER_ANGLE, record["lower"], record["hand"]),
        ):
            value[size], value[angle] = np.log(abs(vector)), sign * np.angle(vector)
        return cls(value[None], np.array([record["hand"]]), np.array([record["spin"]]))

    def geometries(self) -> Geometries:
        value = self.values.T
        records = np.empty(len(self.values), GEOMETRY)
        records["O"] = value[Change.X] + 1j * value[Change.Y]
        records["B"] = records["O"] + np.exp(value[Change.FRAME] + 1j * value[Change.FRAME_ANGLE])
        records["crank"] = np.exp(value[Change.C] + 1j * value[Change.CRANK_ANGLE])
        for plate, (_, ratio, angle) in zip(("upper", "lower"), _PLATES, strict=True):
            records[plate] = np.exp(value[ratio] + 1j * self.hands * value[angle])
        records["hand"], records["spin"] = self.hands, self.spins
        for name in "dfkmnp":
            records[name] = np.exp(value[Change[name.upper()]])
        return records

    def placed(self, row: int, limits: Limits) -> tuple[Linkage, Placement]:
        """Return one row as a linkage, with its lengths put exactly inside their bounds."""
        value, hand = self.values[row], self.hands[row]
        frame, *lengths = np.exp(log_lengths(value[None])[0][0])
        sizes = {
            name: np.clip(size, *limits.range_of(name))
            for name, size in zip(LENGTHS, lengths, strict=True)
        }
        a, b = _offsets(np.clip(frame, *limits.frame_range()), limits)
        x_axis = value[Change.FRAME_ANGLE] - math.atan2(-hand * b, -a)
        placement = Placement(
            value[Change.X],
            value[Change.Y],
            math.remainder(math.degrees(x_axis) + 180.0 * (hand < 0), 360.0),
            bool(hand < 0),
            math.degrees(hand * (value[Change.CRANK_ANGLE] - x_axis)) % 360.0,
            1 if hand == self.spins[row] else -1,
        )
        return Linkage(a=a, b=b, **sizes), placement


def values_of(sizes: dict[str, Floats]) -> Floats:
    """Return rows for these sizes of the frame and of LENGTHS, at the origin.

    A plate whose sides do not meet is laid flat.
    """
    values = np.zeros((len(sizes["frame"]), len(Change)))
    for name in ("frame", *"cdfkmnp"):
        values[:, Change[name.upper()]] = np.log(sizes[name])
    for names, (_, ratio, angle) in zip(("fgh", "pqr"), _PLATES, strict=True):
        base, side, opposite = (sizes[name] for name in names)
        values[:, ratio] = np.log(side / base)
        cosine = (base**2 + side**2 - opposite**2) / (2.0 * base * side)
        values[:, angle] = np.arccos(np.clip(cosine, -0.99, 0.99))
    return values


def length_ranges(limits: Limits) -> list[tuple[float, float]]:
    """Return the ranges of the frame and of LENGTHS."""
    return [limits.frame_range(), *map(limits.range_of, LENGTHS)]


def log_lengths(values: Floats) -> tuple[Floats, Floats]:
    """Return logarithms[row, length] of the frame and LENGTHS, and slopes[row, Change, length]."""
    logarithms = np.empty((len(values), 12))
    slopes = np.zeros((len(values), len(Change), 12))
    logarithms[:, :8] = values[:, Change.FRAME : Change.P + 1]
    slopes[:, Change.FRAME : Change.P + 1, :8] = np.eye(8)
    for side, (base, ratio, angle) in enumerate(_PLATES, start=8):
        logarithms[:, side] = values[:, base] + values[:, ratio]
        slopes[:, [base, ratio], side] = 1.0
        apex = np.exp(values[:, ratio] + 1j * values[:, angle])
        growth = apex / (apex - 1.0)
        logarithms[:, side + 2] = values[:, base] + np.log(np.abs(apex - 1.0))
        slopes[:, base, side + 2] = 1.0
        slopes[:, ratio, side + 2], slopes[:, angle, side + 2] = growth.real, -growth.imag
    return logarithms, slopes


def _offsets(frame: float, limits: Limits) -> tuple[float, float]:
    """Split the distance between the pivots into a and b. Rotation makes all splits alike."""

    def other_side(known: float, name: str) -> float:
        size = math.sqrt(max(frame**2 - known**2, 0.0))
        options = np.clip([size, -size], *limits.range_of(name))
        return float(options[np.argmin(np.abs(np.abs(options) - size))])

    b = float(np.clip(0.0, *limits.range_of("b")))
    a = other_side(b, "a")
    return a, b if math.isclose(math.hypot(a, b), frame, rel_tol=1e-13) else other_side(a, "b")
