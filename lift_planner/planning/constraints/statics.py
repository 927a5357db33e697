"""The static rules as constraints for the solver, each at most 0 where its rule holds.

The inputs are the links' tilts from the floor, the stance, and the variable to minimise. In tilts,
every static rule but a gap is a weighted sum of cosines, sines and the inputs themselves.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.solver.interior_point import Linearised
from worm_common.arrays import Floats


@dataclass(frozen=True)
class Constraints:
    """cos @ cos(inputs) + sin @ sin(inputs) + linear @ inputs + offset.

    The matrices are (..., constraints, inputs). Leading axes give problems or blocks their own.
    """

    cos: Floats
    sin: Floats
    linear: Floats
    offset: Floats

    @classmethod
    def of(
        cls,
        offset: Floats | float,
        levers: ArrayLike = 0.0,
        linear: ArrayLike = 0.0,
        stance: Floats | float = 0.0,
    ) -> "Constraints":
        """Return Re(levers @ exp(i tilts)) + linear @ tilts + `stance` * the stance + offset."""
        weights = np.array(np.broadcast_arrays(np.real(levers), -np.imag(levers), linear), float)
        weights = np.pad(weights, ((0, 0), (0, 0), (0, 2)))
        weights[2, :, -2] = stance
        return cls(weights[0], weights[1], weights[2], offset + np.zeros(weights.shape[1]))

    @staticmethod
    def joined(parts: list["Constraints"]) -> "Constraints":
        return functools.reduce(Constraints.__and__, parts)

    def __and__(self, other: "Constraints") -> "Constraints":
        lead = np.broadcast_shapes(self.offset.shape[:-1], other.offset.shape[:-1])

        def stacked(mine: Floats, theirs: Floats, axes: int) -> Floats:
            both = [np.broadcast_to(part, lead + part.shape[-axes:]) for part in (mine, theirs)]
            return np.concatenate(both, axis=-axes)

        return Constraints(
            stacked(self.cos, other.cos, 2),
            stacked(self.sin, other.sin, 2),
            stacked(self.linear, other.linear, 2),
            stacked(self.offset, other.offset, 1),
        )

    def both_ways(self) -> "Constraints":
        """Return these constraints and their negatives, which together hold only at 0."""
        return self & self.scaled(-1.0)

    def only(self, constraints: list[int]) -> "Constraints":
        return Constraints(
            self.cos[constraints],
            self.sin[constraints],
            self.linear[constraints],
            self.offset[constraints],
        )

    def scaled(self, by: float) -> "Constraints":
        return Constraints(by * self.cos, by * self.sin, by * self.linear, by * self.offset)

    def shifted(self, by: Floats | float) -> "Constraints":
        return replace(self, offset=self.offset + by)

    def minimised(self) -> "Constraints":
        """Return constraints that hold where these are at most the minimised variable."""
        linear = self.linear.copy()
        linear[..., -1] = -1.0
        return replace(self, linear=linear)

    def at(self, poses: Floats) -> Floats:
        """Return the values (..., constraints) of constraints that have no leading axes."""
        weights = np.concatenate([self.cos[:, :-1], self.sin[:, :-1], self.linear[:, :-1]], axis=1)
        features = np.concatenate([np.cos(poses), np.sin(poses), poses], axis=-1)
        return np.einsum("...i,ri->...r", features, weights) + self.offset  # no BLAS threads

    def __call__(self, inputs: Floats) -> Linearised:
        cos, sin = np.cos(inputs), np.sin(inputs)
        features = np.concatenate([cos, sin, inputs], axis=-1)
        values = self._times(features, self._table.swapaxes(-1, -2)) + self.offset
        slopes = self.sin * cos[..., None, :]
        slopes -= self.cos * sin[..., None, :]
        slopes += self.linear

        def curvature(weights: Floats) -> Floats:
            return -self._times(weights, self.cos) * cos - self._times(weights, self.sin) * sin

        return Linearised(values, slopes, curvature)

    @functools.cached_property
    def _table(self) -> Floats:
        return np.concatenate([self.cos, self.sin, self.linear], axis=-1)

    @staticmethod
    def _times(vectors: Floats, matrices: Floats) -> Floats:
        return (vectors[..., None, :] @ matrices)[..., 0, :]


def ratio_constraints(lifter: Lifter) -> Constraints:
    """Each joint's torque over its limit, with both signs."""
    return Constraints.of(0.0, lifter.torque_levers() / lifter.max_torques[:, None]).both_ways()


def balance_constraints(lifter: Lifter, margin: float) -> Constraints:
    """How far the ZMP is past the `margin` [m] at the toe and at the heel, in foot lengths."""
    body = lifter.body
    zmp, own = GRAVITY * lifter.moments / lifter.weight, lifter.foot_moment / lifter.weight
    edges = np.array([own - body.toe, body.heel - own]) + margin
    return Constraints.of(edges / body.foot, np.array([zmp, -zmp]) / body.foot)


def floor_constraints(lifter: Lifter) -> Constraints:
    """How far each link's end is under the floor, in body heights."""
    lengths = np.tril(np.tile(lifter.lengths / lifter.height, (lifter.count, 1)))
    return Constraints.of(-lifter.body.ankle_height / lifter.height, 1j * lengths)


def range_constraints(lifter: Lifter) -> Constraints:
    """How far [rad] each joint is past each end of its range."""
    angles = joint_matrix(lifter.count)
    return Constraints.of(-lifter.upper, linear=angles) & Constraints.of(
        lifter.lower, linear=-angles
    )


def wrist_constraints(lifter: Lifter, spot: complex, directions: ArrayLike) -> Constraints:
    """How far the wrist is from `spot`, x + iz, along each direction [rad], in body heights."""
    back = np.exp(-1j * np.asarray(directions))
    offset = (back * (1j * lifter.body.ankle_height - spot)).real / lifter.height
    return Constraints.of(offset, np.outer(back, lifter.lengths / lifter.height), stance=back.real)


def at_spot(lifter: Lifter, spot: complex) -> Constraints:
    return wrist_constraints(lifter, spot, [0.0, np.pi / 2]).both_ways()


def joint_matrix(count: int) -> Floats:
    """Return the matrix that turns tilts into joint angles."""
    return np.eye(count) - np.eye(count, k=-1)


def joint_angles(poses: Floats) -> Floats:
    return np.diff(poses[..., :-1], axis=-1, prepend=0.0)


def pose_of(angles: Floats, stance: float = 0.0) -> Floats:
    """Return the poses of joint angles, with a `stance` in body heights."""
    tilts = np.cumsum(angles, axis=-1)
    return np.concatenate([tilts, np.full_like(tilts[..., :1], stance)], axis=-1)
