"""Uniform cubic B-splines from rest to rest, and how the solver sees them.

The first and last control points count three times. So a motion starts and ends on them with no
speed and no acceleration, and no torque jumps.
"""

import functools

import numpy as np

from worm_common.arrays import Floats, Ints

_POWERS = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6.0


def span_count(points: int) -> int:
    return points + 1


@functools.lru_cache(16)
def basis(points: int, samples: int) -> tuple[Ints, Floats]:
    """Return the control points (s, 4) and their weights (s, 3, 4) at `samples` steps a span.

    The three rows of weights give the value and its first two derivatives, for a time of 1.
    """
    spans = span_count(points)
    where = np.arange(spans * samples + 1) / samples
    span = np.minimum(where.astype(int), spans - 1)
    t, zero, one = where - span, np.zeros_like(where), np.ones_like(where)
    powers = np.array(
        [[one, t, t**2, t**3], [zero, one, 2 * t, 3 * t**2], [zero, zero, 2 * one, 6 * t]]
    )
    weights = np.moveaxis(powers, -1, 0) @ _POWERS * (spans ** np.arange(3.0))[:, None]
    return np.clip(span[:, None] + np.arange(-2, 2), 0, points - 1), weights


def freedom(points: int, samples: int) -> Floats:
    """Return the inner control points' weight (s, 1) at each sample: 0 at the ends, 1 between."""
    which, weights = basis(points, samples)
    return (weights[:, 0] * ((which > 0) & (which < points - 1))).sum(axis=1, keepdims=True)


def sample(control: Floats, samples: int) -> Floats:
    """Return values and two derivatives, (3, s, joints), for control points (points, joints)."""
    which, weights = basis(len(control), samples)
    return np.moveaxis(weights @ control[which], 1, 0)


def through(corners: list[Floats], points: int) -> Floats:
    """Return control points on straight lines from corner to corner."""
    where = np.linspace(0, len(corners) - 1, points)
    return np.column_stack(
        [np.interp(where, range(len(row)), row) for row in np.transpose(corners)]
    )


def resampled(control: Floats, points: int) -> Floats:
    """Return `points` control points whose spline follows the same path at a more even pace."""
    path = sample(control, 8)[0]
    along = np.cumsum(np.linalg.norm(np.diff(path, axis=0, prepend=path[:1]), axis=1) + 1e-9)
    even = np.linspace(along[0], along[-1], points)
    return np.column_stack([np.interp(even, along, column) for column in path.T])


def solver_inputs(which: Ints, weights: Floats, points: int, joints: int) -> tuple[Ints, Floats]:
    """Return `Blocks.columns` and `Blocks.mix` for weighted sums of control points.

    The variables are the control points, one after another, then the one to minimise.
    """
    blocks, sums, terms = weights.shape
    index = np.full((blocks, terms * joints + 1), points * joints)
    index[:, :-1] = (which[..., None] * joints + np.arange(joints)).reshape(blocks, -1)
    mix = np.zeros((blocks, sums * joints + 1, terms * joints + 1))
    mix[:, :-1, :-1] = np.kron(weights, np.eye(joints))
    mix[:, -1, -1] = 1.0
    return index, mix


def bending(points: int, joints: int) -> Floats:
    """Return Q, where x' Q x is the integral of the squared acceleration over a time of 1."""
    tripled = np.eye(points)[np.clip(np.arange(-1, points + 1), 0, points - 1)]
    second = np.diff(tripled, 2, axis=0)
    return np.pad(np.kron(second.T @ second, np.eye(joints)), (0, 1)) * span_count(points) ** 3
