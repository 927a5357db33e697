"""The limits on lengths, transmission angles and space, as excesses: above zero if broken."""

import math

import numpy as np

from jansen_leg.fitting.candidates import length_ranges, log_lengths
from jansen_leg.fitting.costs.terms import Terms, probe
from jansen_leg.fitting.goal import Goal
from jansen_leg.linkage.kinematics import JOINTS, Geometries
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import Points, dot, extent
from worm_common.arrays import Floats

# What is kept clear of each limit, for the poses between samples and the give of a penalty.
_ANGLE_MARGIN_DEG, _LENGTH_MARGIN = 0.03, 2e-4
_FLATTEST_PLATE = 0.1
"""[rad]. The third side of a flatter plate no longer says where its hole is."""


class Buildable:
    """The limits of a goal, on a grid of the crank's `turns`."""

    def __init__(self, goal: Goal, turns: Points) -> None:
        self._goal, self._turns, self._size = goal, turns, extent(goal.target)
        self._lowest = goal.target.imag.min() - goal.limits.floor
        self._shortest, self._longest = np.log(length_ranges(goal.limits)).T

    def excesses(self, values: Floats, geometries: Geometries, joints: Points) -> list[Terms]:
        return [
            *self._length_limits(values),
            *self._transmission_limits(geometries, joints),
            *self._space_limits(geometries, joints),
        ]

    def _length_limits(self, values: Floats) -> list[Terms]:
        logarithms, slopes = log_lengths(values)
        plates = [Change.UPPER_ANGLE, Change.LOWER_ANGLE]
        from_square = values[:, plates] - np.pi / 2
        plate_slopes = np.eye(len(Change))[:, plates] * np.sign(from_square)[:, None]
        return [
            (logarithms - self._longest, slopes),
            (self._shortest - logarithms, -slopes),
            (np.abs(from_square) - np.pi / 2 + _FLATTEST_PLATE, plate_slopes),
        ]

    def _transmission_limits(self, geometries: Geometries, joints: Points) -> list[Terms]:
        """A hinge is nearest to straight where the span that it bridges is least or greatest."""
        rows = np.arange(len(geometries))[:, None]
        frame, crank = np.abs(geometries["B"] - geometries["O"]), np.abs(geometries["crank"])
        driven = frame[:, None] + np.outer(crank, [-1.0, 1.0])
        driven_slopes = np.zeros((len(geometries), len(Change), 2))
        driven_slopes[:, Change.FRAME] = frame[:, None]
        driven_slopes[:, Change.C] = driven - frame[:, None]

        ends = np.array([JOINTS.index("D"), JOINTS.index("E")])
        spans = joints[ends[0]] - joints[ends[1]]
        squares = dot(spans, spans)
        worst = np.stack([squares.argmin(axis=1), squares.argmax(axis=1)], axis=1)
        along = spans[rows, worst] / np.sqrt(squares[rows, worst])
        turns = np.tile(self._turns[worst], 2)
        values, slopes = probe(geometries, turns, ends.repeat(2), np.hstack([along, -along]))
        bridged = values[:, :2] + values[:, 2:], slopes[..., :2] + slopes[..., 2:]
        return [
            self._hinge_limits(geometries, "df", driven, driven_slopes),
            self._hinge_limits(geometries, "km", driven, driven_slopes),
            self._hinge_limits(geometries, "np", *bridged),
        ]

    def _hinge_limits(
        self, geometries: Geometries, bars: str, spans: Floats, span_slopes: Floats
    ) -> Terms:
        first, second = (geometries[bar][:, None] for bar in bars)
        signs = np.array([1.0, -1.0])
        cosines = (first**2 + second**2 - spans**2) / (2.0 * first * second)
        slopes = span_slopes * (-spans / (first * second))[:, None]
        slopes[:, Change[bars[0].upper()]] += first / second - cosines
        slopes[:, Change[bars[1].upper()]] += second / first - cosines
        widest = math.cos(math.radians(self._goal.limits.min_transmission_deg + _ANGLE_MARGIN_DEG))
        return signs * cosines - widest, signs * slopes

    def _space_limits(self, geometries: Geometries, joints: Points) -> list[Terms]:
        """The floor under each joint, and the sides of the box."""
        count, rows, _ = joints.shape
        every_row = np.arange(rows)
        columns, which = list(joints.imag.argmin(axis=2)), [np.full(rows, j) for j in range(count)]
        for distance in (-joints.imag, joints.imag, joints.real, -joints.real):
            farthest = distance.argmax(axis=2)
            joint = np.take_along_axis(distance, farthest[..., None], 2)[..., 0].argmax(axis=0)
            columns.append(farthest[joint, every_row])
            which.append(joint)
        directions = np.array([-1j] * (count + 1) + [1j, 1.0, -1.0]) / self._size
        turns = self._turns[np.stack(columns, axis=1)]
        values, slopes = probe(geometries, turns, np.stack(which, axis=1), directions)
        box = self._goal.limits.box / self._size - _LENGTH_MARGIN
        return [
            (values[:, :count] + self._lowest / self._size + _LENGTH_MARGIN, slopes[..., :count]),
            (
                values[:, count::2] + values[:, count + 1 :: 2] - box,
                slopes[..., count::2] + slopes[..., count + 1 :: 2],
            ),
        ]
