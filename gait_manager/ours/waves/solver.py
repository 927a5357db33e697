"""A small linear program by Mehrotra's interior-point method, one iteration at a time.

A node can thus spread it over its ticks, which it cannot do with HiGHS. And since it stops short
of a corner, the gait that it finds is smooth, and keeps clear of any limit that it need not touch.
"""

from collections.abc import Generator

import numpy as np

from worm_common.arrays import Floats

_GAP = 0.01
"""The share of its optimum that a solution may lack."""
_TO_THE_BOUND = 0.98
_FIRST_SLACK, _FIRST_PRICE = 0.5, 0.01
_MOST_ITERATIONS = 30
_KEPT = 1e-3
"""The share of a row's span by which it may be off, and count as kept."""
_SIDES = np.array([[1.0], [-1.0]])


def maximise(gains: Floats, rows: Floats, to_beat: float) -> Generator[None, None, Floats | None]:
    """Return the x with the most `gains @ x` that keeps each of `rows @ [*x, 1]` within 0 and 1.

    Return None if there is none, or none that reaches `to_beat`.
    """
    slopes = np.ascontiguousarray(rows[:, :-1])
    bounds, x = np.array([1.0 - rows[:, -1], rows[:, -1]]), np.zeros(len(gains))
    slacks, prices = np.full(bounds.shape, _FIRST_SLACK), np.full(bounds.shape, _FIRST_PRICE)
    for _ in range(_MOST_ITERATIONS):
        unkept = bounds - _SIDES * (slopes @ x) - slacks
        unpaid = gains - (prices[0] - prices[1]) @ slopes
        most = np.vdot(prices, bounds) + np.abs(unpaid) @ (np.abs(x) + 1.0)
        if most < to_beat:
            return None
        if np.abs(unkept).max() < _KEPT and gains @ x > (1.0 - _GAP) * most:
            return x
        yield
        weights, gap = prices / slacks, np.mean(prices * slacks)
        weighted = slopes * np.sqrt(weights.sum(axis=0))[:, None]
        normal, pulls = weighted.T @ weighted, -prices
        for _pass in "predictor", "corrector":
            forces = pulls - weights * unkept
            step = np.linalg.solve(normal, unpaid - (forces[0] - forces[1]) @ slopes)
            slack_step = unkept - _SIDES * (slopes @ step)
            price_step = pulls - weights * slack_step
            share = _longest_share(slacks, slack_step)
            new_slacks = slacks + share * slack_step
            new_prices = prices + _longest_share(prices, price_step) * price_step
            centre = np.mean(new_prices * new_slacks) ** 3 / gap**2
            pulls = (centre - price_step * slack_step) / slacks - prices
        x, slacks, prices = x + share * step, new_slacks, new_prices
    return None


def _longest_share(values: Floats, step: Floats) -> float:
    """Return how much of the step leaves all values above 0."""
    return _TO_THE_BOUND / max(float((-step / values).max()), _TO_THE_BOUND)
