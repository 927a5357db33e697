"""Levenberg-Marquardt with one-sided limits, for many starting points in one set of arrays."""

import collections
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Bools, Floats

_LOOK_BACK, _SETTLED = 7, 0.997
"""A descent ends early once this many steps have brought no cost under this share."""
_FIRST_DAMPING = 0.4
"""Times the cost: the worse a start, the shorter its first steps."""
_DAMPING_FACTOR = 4.0
"""Up after a step that loses, and down after one that gains."""
_LIMIT_PASSES, _LINE_STEPS = 10, 4
"""Newton steps, in all variables and along one way. Stiff limits on ten people need so many."""


class Linearised(NamedTuple):
    """A problem near each start. Values are [start, term], and slopes [start, variable, term].

    The cost is the sum of squares of the errors, and of the excesses that are above zero.
    """

    errors: Floats
    error_slopes: Floats
    excesses: Floats
    excess_slopes: Floats

    def costs(self) -> Floats:
        total = np.sum(self.errors**2, axis=1) + np.sum(np.maximum(self.excesses, 0.0) ** 2, axis=1)
        return np.where(np.isnan(total), np.inf, total)


def minimise(
    linearise: Callable[[Floats], Sequence[Linearised]], starts: Floats, shared: Bools, steps: int
) -> tuple[Floats, Floats]:
    """Return improved `starts`[problem, start, variable], and each start's cost in all problems.

    The problems keep the variables of `shared`[start] in common: as many for every start.
    A NaN counts as an endless cost.
    """
    with np.errstate(all="ignore"):
        values = starts.copy()
        models = linearise(values)
        costs = _total_costs(models)
        for part in chain(*models):
            part[np.isinf(costs)] = 0.0
        dampings = _FIRST_DAMPING * np.clip(costs, 1e-9, 1.0)
        earlier: collections.deque[Floats] = collections.deque(maxlen=_LOOK_BACK)
        for _ in range(steps):
            earlier.append(costs)
            if len(earlier) == _LOOK_BACK and not np.any(costs < _SETTLED * earlier[0]):
                break
            trial = values + _step(models, shared, dampings)
            trial_models = linearise(trial)
            trial_costs = _total_costs(trial_models)
            worse = ~(trial_costs < costs)
            dampings = np.clip(dampings * _DAMPING_FACTOR ** np.where(worse, 1, -1), 1e-11, 1e6)
            for new, old in zip(
                chain(trial, [trial_costs], *trial_models),
                chain(values, [costs], *models),
                strict=True,
            ):
                new[worse] = old[worse]
            values, costs, models = trial, trial_costs, trial_models
    return values, costs


def _total_costs(models: Sequence[Linearised]) -> Floats:
    return np.sum([model.costs() for model in models], axis=0)


def _step(models: Sequence[Linearised], shared: Bools, dampings: Floats) -> Floats:
    """Minimise the cost that the slopes foretell, by Newton's method.

    Each pass holds the limits that are broken so far, and goes until others outweigh the gain.
    """
    curvatures = np.array([m.error_slopes @ m.error_slopes.swapaxes(1, 2) for m in models])
    gradients = np.array([m.error_slopes @ m.errors[..., None] for m in models])
    diagonal = np.arange(shared.shape[1])
    curvatures[..., diagonal, diagonal] += dampings[:, None] / np.where(shared, len(models), 1)
    limits, excesses = [m.excess_slopes for m in models], [m.excesses for m in models]
    steps, rows = np.zeros(gradients.shape), np.arange(len(shared))
    for _ in range(_LIMIT_PASSES):
        curvature, gradient = curvatures.copy(), gradients.copy()
        for index, (slopes, excess) in enumerate(zip(limits, excesses, strict=True)):
            used = np.flatnonzero((excess > 0.0).any(axis=0))
            held = slopes.take(used, axis=2) * (excess[:, None, used] > 0.0)
            curvature[index] += held @ held.swapaxes(1, 2)
            gradient[index] += held @ excess[:, used, None]
        way = -_solve_together(curvature, gradient, shared[rows])
        changes = [
            (own.swapaxes(1, 2) @ slopes)[:, 0] for own, slopes in zip(way, limits, strict=True)
        ]
        excess, change, bend = np.hstack(excesses), np.hstack(changes), curvatures @ way
        going = np.any((excess > 0.0) != (excess + change > 0.0), axis=1)
        slope, bending = (np.sum(way * part, axis=(0, 2, 3)) for part in (gradients, bend))
        shares = np.ones((len(rows), 1))
        shares[going] = _best_shares(slope[going], bending[going], excess[going], change[going])
        steps[:, rows] += shares[..., None] * way
        if not going.any():
            break
        gradients = (gradients + shares[..., None] * bend)[:, going]
        excesses = [(e + shares * c)[going] for e, c in zip(excesses, changes, strict=True)]
        if not going.all():
            rows, curvatures = rows[going], curvatures[:, going]
            limits = [slopes[going] for slopes in limits]
    return steps[..., 0]


def _best_shares(slopes: Floats, bendings: Floats, excesses: Floats, changes: Floats) -> Floats:
    """Return the t that minimises slope t + bending t^2 / 2 + sum((excess + t change)+^2) / 2."""
    shares, products, squares = np.ones((len(slopes), 1)), excesses * changes, changes**2
    for _ in range(_LINE_STEPS):
        broken = excesses + shares * changes > 0.0
        falls = -slopes - (products * broken).sum(axis=1)
        shares[:, 0] = np.clip(falls / (bendings + (squares * broken).sum(axis=1)), 0.0, 1.0)
    return shares


def _solve_together(matrices: Floats, vectors: Floats, shared: Bools) -> Floats:
    """Solve systems[problem, start] that have the `shared` unknowns in common.

    Each problem's own unknowns are eliminated first, so the time is linear in the problems.
    """
    if len(matrices) == 1:
        return np.asarray(np.linalg.solve(matrices, vectors), np.float64)
    order, count = np.argsort(~shared, axis=1, kind="stable"), shared[0].sum()
    starts = np.arange(len(shared))[:, None]
    matrices = matrices[:, starts[..., None], order[..., None], order[:, None]]
    systems = np.concatenate([matrices[..., :count], vectors[:, starts, order]], axis=-1)
    own = np.linalg.solve(matrices[..., count:, count:], systems[..., count:, :])
    rest = np.sum(systems[..., :count, :] - matrices[..., :count, count:] @ own, axis=0)
    common = np.linalg.solve(rest[..., :-1], rest[..., -1:])
    solved = np.empty(vectors.shape)
    solved[:, starts, order[:, :count]] = common
    solved[:, starts, order[:, count:]] = own[..., -1:] - own[..., :-1] @ common
    return solved
