"""The static rules as rows for the solver, each at most 0 where its rule holds.

The inputs are the links' tilts from the floor, then the variable to minimise. In tilts, every
static rule is a weighted sum of cosines, sines and the inputs themselves.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lift_planner.interior import Linearised
from lift_planner.model import GRAVITY, Lifter
from worm_common.arrays import Floats


@dataclass(frozen=True)
class Rows:
    """cos @ cos(inputs) + sin @ sin(inputs) + linear @ inputs + offset.

    The matrices are (..., rows, inputs). Leading axes give problems or blocks their own rows.
    """

    cos: Floats
    sin: Floats
    linear: Floats
    offset: Floats

    @classmethod
    def of(
        cls,
        offset: Floats | float,
        cos: ArrayLike = 0.0,
        sin: ArrayLike = 0.0,
        linear: ArrayLike = 0.0,
    ) -> "Rows":
        """Return rows with these weights on the tilts, and none on the minimised variable."""
        weights = np.array(np.broadcast_arrays(cos, sin, linear), dtype=float)
        weights = np.concatenate([weights, np.zeros_like(weights[..., :1])], axis=-1)
        return cls(weights[0], weights[1], weights[2], offset + np.zeros(weights.shape[1:-1]))

    @staticmethod
    def joined(parts: list["Rows"]) -> "Rows":
        return functools.reduce(Rows.__and__, parts)

    def __and__(self, other: "Rows") -> "Rows":
        lead = np.broadcast_shapes(self.offset.shape[:-1], other.offset.shape[:-1])

        def stacked(mine: Floats, theirs: Floats, axes: int) -> Floats:
            both = [np.broadcast_to(part, lead + part.shape[-axes:]) for part in (mine, theirs)]
            return np.concatenate(both, axis=-axes)

        return Rows(
            stacked(self.cos, other.cos, 2),
            stacked(self.sin, other.sin, 2),
            stacked(self.linear, other.linear, 2),
            stacked(self.offset, other.offset, 1),
        )

    def both_ways(self) -> "Rows":
        """Return these rows and their negatives, which together hold only at 0."""
        return self & self.scaled(-1.0)

    def scaled(self, by: float) -> "Rows":
        return Rows(by * self.cos, by * self.sin, by * self.linear, by * self.offset)

    def shifted(self, by: Floats | float) -> "Rows":
        return replace(self, offset=self.offset + by)

    def minimised(self) -> "Rows":
        """Return rows that hold where these are at most the minimised variable."""
        linear = self.linear.copy()
        linear[..., -1] = -1.0
        return replace(self, linear=linear)

    def at(self, tilts: Floats) -> Floats:
        """Return the values (..., rows) of rows that have no leading axes."""
        weights = np.concatenate([self.cos[:, :-1], self.sin[:, :-1], self.linear[:, :-1]], axis=1)
        features = np.concatenate([np.cos(tilts), np.sin(tilts), tilts], axis=-1)
        return np.einsum("...i,ri->...r", features, weights) + self.offset  # no BLAS threads

    def __call__(self, inputs: Floats) -> Linearised:
        cos, sin = np.cos(inputs)[..., None, :], np.sin(inputs)[..., None, :]
        waves = self.cos * cos + self.sin * sin
        values = waves @ np.ones(inputs.shape[-1]) + (self.linear @ inputs[..., None])[..., 0]
        return Linearised(
            values + self.offset,
            self.sin * cos - self.cos * sin + self.linear,
            lambda weights: -(weights[..., None, :] @ waves)[..., 0, :],
        )


def ratio_rows(lifter: Lifter) -> Rows:
    """Each joint's torque over its limit, with both signs."""
    torques = np.triu(np.tile(GRAVITY * lifter.moments, (lifter.count, 1)))
    return Rows.of(0.0, cos=torques / lifter.max_torques[:, None]).both_ways()


def balance_rows(lifter: Lifter) -> Rows:
    """How far the ZMP is past the margin at the toe and at the heel, in foot lengths."""
    body = lifter.body
    zmp = GRAVITY * lifter.moments / lifter.weight
    edges = np.array([-body.toe, body.heel]) + body.zmp_margin
    return Rows.of(edges / body.foot, cos=np.array([zmp, -zmp]) / body.foot)


def floor_rows(lifter: Lifter) -> Rows:
    """How far each link's end is under the floor, in body heights."""
    return Rows.of(0.0, sin=-np.tril(np.tile(lifter.lengths / lifter.height, (lifter.count, 1))))


def range_rows(lifter: Lifter) -> Rows:
    """How far [rad] each joint is past each end of its range."""
    angles = joint_matrix(lifter.count)
    return Rows.of(-lifter.upper, linear=angles) & Rows.of(lifter.lower, linear=-angles)


def wrist_rows(lifter: Lifter, x: float, z: float, directions: ArrayLike) -> Rows:
    """How far the wrist is from (x, z) along each direction [rad], in body heights."""
    along_x, along_z = np.cos(directions), np.sin(directions)
    lengths = lifter.lengths / lifter.height
    offset = -(along_x * x + along_z * z) / lifter.height
    return Rows.of(offset, cos=np.outer(along_x, lengths), sin=np.outer(along_z, lengths))


def joint_matrix(count: int) -> Floats:
    """Return the matrix that turns tilts into joint angles."""
    return np.eye(count) - np.eye(count, k=-1)


def joint_angles(tilts: Floats) -> Floats:
    return np.diff(tilts, axis=-1, prepend=0.0)
