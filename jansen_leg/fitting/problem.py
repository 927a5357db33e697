"""The fit as a least-squares problem: distances to the target, and penalties at the limits."""

import dataclasses
import math

import numpy as np

from jansen_leg.fitting.candidates import Candidates, length_ranges, log_lengths
from jansen_leg.fitting.least_squares import Linearised
from jansen_leg.human import HumanLeg
from jansen_leg.kinematics import FOOT, JOINTS, Geometries, joint_positions
from jansen_leg.limits import Limits
from jansen_leg.nearest import nearest
from jansen_leg.plane import Points, by_length, by_time, dot, even_turn, extent
from jansen_leg.statics import Change, virtual_work
from worm_common.arrays import Floats, Ints

Terms = tuple[Floats, Floats]
"""Values[candidate, term] and their slopes[candidate, Change, term]."""

# What is kept clear of each limit, for the poses between samples and the give of a penalty.
_ANGLE_MARGIN_DEG, _LENGTH_MARGIN, _REACH_MARGIN = 0.03, 2e-4, 3e-5
_FLATTEST_PLATE = 0.05
"""[rad]. The third side of a flatter plate no longer says where its hole is."""
_REACH_SECTORS = 8
_MAX_OUTLINE = 200


@dataclasses.dataclass(frozen=True)
class Goal:
    """What to match. The foot stays within the reach of `leg`."""

    target: Points
    timed: bool
    limits: Limits
    leg: HumanLeg | None = None


class Problem:
    """A goal on a grid of `steps` crank angles, a multiple of 8. Errors are shares of its size."""

    def __init__(self, goal: Goal, steps: int, stiffness: float) -> None:
        self._goal, self._stiffness = goal, stiffness
        self._turns = even_turn(steps)
        self._size = extent(goal.target)
        self._lowest = goal.target.imag.min() - goal.limits.floor
        corners = min(len(goal.target), 3 * steps // 2, _MAX_OUTLINE)
        self._outline = by_time(goal.target, np.arange(corners) / corners)
        if goal.timed:
            count = min(len(goal.target), steps)
            self._samples = by_time(goal.target, np.arange(count) / count)
        else:
            self._samples = by_length(goal.target, steps)
        self._shortest, self._longest = np.log(length_ranges(goal.limits)).T

    def linearise(self, candidates: Candidates) -> Linearised:
        geometries = candidates.geometries()
        joints = joint_positions(geometries, self._turns)
        if self._goal.timed:
            errors, slopes = self._timed_errors(geometries)
        else:
            errors, slopes = self._shape_errors(geometries, joints[FOOT])
        limits = [
            *self._length_limits(candidates.values),
            *self._transmission_limits(geometries, joints),
            *self._space_limits(geometries, joints),
        ]
        excesses, excess_slopes = (
            np.concatenate(part, axis=-1) for part in zip(*limits, strict=True)
        )
        excess_slopes *= self._stiffness
        return Linearised(errors, slopes, self._stiffness * excesses, excess_slopes)

    def _timed_errors(self, geometries: Geometries) -> Terms:
        count = len(self._samples)
        directions = np.repeat([1.0, 1j], count) / (self._size * math.sqrt(count))
        return _probe(
            geometries, np.tile(even_turn(count), 2), FOOT, directions, np.tile(self._samples, 2)
        )

    def _shape_errors(self, geometries: Geometries, foot: Points) -> Terms:
        """Match on the polylines, then measure to the true curve: a coarse grid cuts no corner."""
        rows, steps = foot.shape
        samples = np.tile(self._samples, (rows, 1))
        places, on_foot = nearest(samples, foot)
        _, on_target = nearest(foot, np.tile(self._outline, (rows, 1)))
        spacing = np.abs(np.roll(foot, 1, axis=1) - np.roll(foot, -1, axis=1))
        shares = np.hstack([np.full(foot.shape, 1.0 / steps), spacing / spacing.sum(1)[:, None]])
        gaps = np.hstack([on_foot - samples, foot - on_target])
        directions = gaps * (np.sqrt(shares / 2.0) / (self._size * np.abs(gaps) + 1e-300))
        turns = np.hstack([np.exp(2j * np.pi / steps * places), np.tile(self._turns, (rows, 1))])
        return _probe(geometries, turns, FOOT, directions, np.hstack([samples, on_target]))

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
        values, slopes = _probe(geometries, turns, ends.repeat(2), np.hstack([along, -along]))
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
        """The floor under each joint, the sides of the box, and the leg's reach."""
        count, rows, steps = joints.shape
        every_row = np.arange(rows)
        columns, which = list(joints.imag.argmin(axis=2)), [np.full(rows, j) for j in range(count)]
        for distance in (-joints.imag, joints.imag, joints.real, -joints.real):
            farthest = distance.argmax(axis=2)
            joint = np.take_along_axis(distance, farthest[..., None], 2)[..., 0].argmax(axis=0)
            columns.append(farthest[joint, every_row])
            which.append(joint)
        directions = np.array([-1j] * (count + 1) + [1j, 1.0, -1.0]) / self._size
        turns = self._turns[np.stack(columns, axis=1)]
        values, slopes = _probe(geometries, turns, np.stack(which, axis=1), directions)
        box = self._goal.limits.box / self._size - _LENGTH_MARGIN
        limits = [
            (values[:, :count] + self._lowest / self._size + _LENGTH_MARGIN, slopes[..., :count]),
            (
                values[:, count::2] + values[:, count + 1 :: 2] - box,
                slopes[..., count::2] + slopes[..., count + 1 :: 2],
            ),
        ]
        if self._goal.leg is not None:
            sectors = np.abs(joints[FOOT]).reshape(rows, _REACH_SECTORS, -1)
            farthest = sectors.argmax(axis=2) + np.arange(0, steps, steps // _REACH_SECTORS)
            foot = joints[FOOT][every_row[:, None], farthest]
            # The errors push hard against this limit: it starts softest and ends stiffest.
            weight = min(0.35 + 2.0 * self._stiffness, 8.0)
            outward = weight / self._size * foot / np.abs(foot)
            edge = (
                (self._goal.leg.reach - self._goal.limits.reach_margin - _REACH_MARGIN)
                * foot
                / np.abs(foot)
            )
            limits.append(_probe(geometries, self._turns[farthest], FOOT, outward, edge))
        return limits


def _probe(
    geometries: Geometries,
    turns: Points,
    joints: Ints | int,
    directions: Points,
    origins: Points | complex = 0j,
) -> Terms:
    """Return how far joints are from `origins` along `directions`, whose lengths are weights."""
    shape = len(geometries), turns.shape[-1]
    positions, slopes = virtual_work(
        geometries, *(_filled(part, shape) for part in (turns, joints, directions))
    )
    return dot(positions - origins, directions), slopes


def _filled(values: np.ndarray | int, shape: tuple[int, int]) -> np.ndarray:
    return np.ascontiguousarray(values) if np.shape(values) == shape else np.full(shape, values)
