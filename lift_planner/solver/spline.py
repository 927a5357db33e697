"""Uniform B-splines from rest to rest, and how the solver sees them.

The first and last control points count `degree` times. So a cubic starts and ends with no speed
and no acceleration, and no torque jumps. A quartic's jerk has no jump either.

A *pose* is the links' tilts and then the stance, which is the ankle's x in body heights. Control
points are poses that share one stance.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats, Ints

COARSE = 8
"""Samples a span that give a path's shape and its peaks, where no limit hangs on them."""


class Spline(NamedTuple):
    """The shape of a spline, without its control points. Its time runs from 0 to 1."""

    points: int
    degree: int

    @property
    def spans(self) -> int:
        return self.points + self.degree - 2

    def grid(self, samples: int) -> Floats:
        """Return times with `samples` steps in each span."""
        return np.linspace(0.0, 1.0, self.spans * samples + 1)

    def basis(self, times: Floats, within: Floats | None = None) -> tuple[Ints, Floats]:
        """Return control points (s, terms), and weights (s, 3, terms) for value and derivatives.

        A time on a knot belongs to the span that holds its time `within`.
        """
        within = times if within is None else within
        span = np.minimum((within * self.spans).astype(int), self.spans - 1)
        powers = (times * self.spans - span)[:, None] ** np.arange(self.degree + 1)
        weights = np.einsum("sp,dpt->sdt", powers, _polynomials(self.degree))
        which = np.clip(span[:, None] + np.arange(1 - self.degree, 2), 0, self.points - 1)
        return which, weights * (self.spans ** np.arange(3.0))[:, None]

    def steps(self, times: Floats) -> tuple[Ints, Floats]:
        """Return the like for the values at both ends of each step. Every knot is among `times`."""
        middles = (times[1:] + times[:-1]) / 2.0
        (which, before), (_, after) = (
            self.basis(times[:-1], middles),
            self.basis(times[1:], middles),
        )
        return which, np.stack([before[:, 0], after[:, 0]], axis=1)

    def freedom(self, times: Floats) -> Floats:
        """Return the inner control points' weight (s, 1): 0 at the ends, and 1 between."""
        which, weights = self.basis(times)
        inner = (which > 0) & (which < self.points - 1)
        return (weights[:, 0] * inner).sum(axis=1, keepdims=True)

    def sample(self, control: Floats, times: Floats) -> Floats:
        """Return values and two derivatives, (3, s, columns), of control (points, columns)."""
        which, weights = self.basis(times)
        return np.moveaxis(weights @ control[which], 1, 0)

    def roughness(self, joints: int, order: int) -> Floats:
        """Return Q, where x' Q x is about the integral of the squared derivative of this order."""
        which = np.clip(np.arange(1 - order, self.points + order - 1), 0, self.points - 1)
        steps = np.diff(np.eye(self.points)[which], order, axis=0)
        square = np.kron(steps.T @ steps, np.eye(joints)) * self.spans ** (2 * order - 1)
        return np.pad(square, (0, 2))

    def inputs(self, which: Ints, weights: Floats, joints: int) -> tuple[Ints, Floats]:
        """Return `Blocks.columns` and `Blocks.mix` for weighted sums of control points.

        The variables are each control point's tilts, then the stance, then the one to minimise.
        """
        blocks, sums, terms = weights.shape
        index = np.tile(self.points * joints + np.arange(-terms * joints, 2), (blocks, 1))
        index[:, :-2] = (which[..., None] * joints + np.arange(joints)).reshape(blocks, -1)
        mix = np.zeros((blocks, sums * joints + 2, terms * joints + 2))
        mix[:, :-2, :-2] = np.kron(weights, np.eye(joints))
        mix[:, -2, -2] = mix[:, -1, -1] = 1.0
        return index, mix


def evenly(corners: Floats, points: int) -> Floats:
    """Return `points` poses at equal steps on the straight lines through `corners`."""
    steps = np.diff(corners, axis=0, prepend=corners[:1])
    along = np.cumsum(np.linalg.norm(steps, axis=1) + 1e-9)
    even = np.linspace(along[0], along[-1], points)
    return np.column_stack([np.interp(even, along, column) for column in corners.T])


@functools.cache
def _polynomials(degree: int) -> Floats:
    """Return the coefficients (derivative, power, term) of the basis functions on one span."""
    terms = range(degree + 1)
    value = np.array(
        [
            [
                math.comb(degree, power)
                * sum(
                    (-1) ** k * math.comb(degree + 1, k) * (degree - term - k) ** (degree - power)
                    for k in range(degree - term + 1)
                )
                for term in terms
            ]
            for power in terms
        ]
    ) / math.factorial(degree)
    derive = np.diag(np.arange(1.0, degree + 1), 1)
    return np.array([value, derive @ value, derive @ derive @ value])
