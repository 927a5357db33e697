"""Levenberg-Marquardt with one-sided limits, for many starting points in one set of arrays."""

import collections
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats

_LOOK_BACK, _SETTLED = 7, 0.997
"""A descent ends early once this many steps have brought no cost under this share."""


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
    linearise: Callable[[Floats], Linearised], starts: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Return the improved rows of `starts`, and their costs. A NaN counts as an endless cost."""
    with np.errstate(all="ignore"):
        values = starts.copy()
        model = linearise(values)
        costs = model.costs()
        for part in model:
            part[np.isinf(costs)] = 0.0
        dampings = 0.4 * np.clip(costs, 1e-9, 1.0)
        earlier: collections.deque[Floats] = collections.deque(maxlen=_LOOK_BACK)
        for _ in range(steps):
            earlier.append(costs)
            if len(earlier) == _LOOK_BACK and not np.any(costs < _SETTLED * earlier[0]):
                break
            trial = values + _step(model, dampings)
            trial_model = linearise(trial)
            trial_costs = trial_model.costs()
            worse = ~(trial_costs < costs)
            dampings = np.clip(dampings * np.where(worse, 4.0, 0.25), 1e-11, 1e6)
            for new, old in zip(
                (trial, trial_costs, *trial_model), (values, costs, *model), strict=True
            ):
                new[worse] = old[worse]
            values, costs, model = trial, trial_costs, trial_model
    return values, costs


def _step(model: Linearised, dampings: Floats) -> Floats:
    """Solve with the limits that are broken now, then also with those that the step would break."""
    slopes, limits = model.error_slopes, model.excess_slopes
    curvature = slopes @ slopes.swapaxes(1, 2) + dampings[:, None, None] * np.eye(slopes.shape[1])
    gradient = slopes @ model.errors[..., None]
    active = model.excesses > 0.0
    step = np.empty(gradient.shape)
    rows: slice | np.ndarray = slice(None)
    for _ in range(3):
        used = np.flatnonzero(active[rows].any(axis=0))
        held = limits[rows].take(used, axis=2) * active[rows][:, None, used]
        step[rows] = -np.linalg.solve(
            curvature[rows] + held @ held.swapaxes(1, 2),
            gradient[rows] + held @ model.excesses[rows][:, used, None],
        )
        broken = model.excesses + (step.swapaxes(1, 2) @ limits)[:, 0] > 0.0
        rows = np.flatnonzero(np.any(broken & ~active, axis=1))
        if not len(rows):
            break
        active |= broken
    return step[..., 0]
