"""A banded linear program by Mehrotra's interior-point method, one iteration at a time.

A node can thus spread it over its ticks, which it cannot do with HiGHS. And since it stops short
of a corner, the gait that it finds is smooth, and keeps clear of any limit that it need not touch.
"""

from collections.abc import Callable, Generator

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from gait_manager.ours.waves.linear import Linear
from worm_common.arrays import Floats

_GAP = 0.01
"""The share of its optimum that a solution may lack."""
_TO_THE_BOUND = 0.98
_FIRST_SLACK, _FIRST_PRICE = 0.5, 0.01
_MOST_ITERATIONS = 30
_KEPT = 1e-3
"""The share of a row's span by which it may be off, and count as kept."""
_EQUATION_WEIGHT = 1e5
"""An equation is a spring this stiff. What it gives way by is made up in the next iteration."""
_SIDES = np.array([[1.0], [-1.0]])


def maximise(
    gains: Floats, ranges: list[Linear], equations: list[Linear], to_beat: float
) -> Generator[None, None, Floats | None]:
    """Return the x with the most `gains @ x` that keeps `ranges` within 0 and 1, `equations` at 0.

    Return None if there is none, or none that reaches `to_beat`. The time grows with the square
    of how far apart the unknowns of one row are.
    """
    slopes, constants = _matrix(ranges + equations, len(gains))
    count, across = sum(rows.slopes[..., 0].size for rows in ranges), slopes.T
    normal_band = _normal_band(slopes)
    bounds, goals = np.array([1.0 - constants[:count], constants[:count]]), -constants[count:]
    slacks, prices = np.full(bounds.shape, _FIRST_SLACK), np.full(bounds.shape, _FIRST_PRICE)
    x, pulls_back = np.zeros(len(gains)), np.zeros(len(goals))
    stiffnesses = np.full(len(goals), _EQUATION_WEIGHT)
    for _ in range(_MOST_ITERATIONS):
        values = slopes @ x
        unkept, unmet = bounds - _SIDES * values[:count] - slacks, goals - values[count:]
        unpaid = gains - across @ np.append(prices[0] - prices[1], pulls_back)
        most = np.vdot(prices, bounds) + pulls_back @ goals + np.abs(unpaid) @ (np.abs(x) + 1.0)
        if most < to_beat:
            return None
        off = max(np.abs(unkept).max(), np.abs(unmet).max(initial=0.0))
        if off < _KEPT and gains @ x > (1.0 - _GAP) * most:
            return x
        yield
        weights, gap, pulls = prices / slacks, np.mean(prices * slacks), -prices
        band = normal_band(np.append(weights.sum(axis=0), stiffnesses))
        factor, failed = lapack.dpbtrf(band, lower=True, overwrite_ab=True)
        if failed:
            return None
        for _pass in "predictor", "corrector":
            forces = pulls - weights * unkept
            load = unpaid - across @ np.append(forces[0] - forces[1], -stiffnesses * unmet)
            step = lapack.dpbtrs(factor, load, lower=True)[0]
            changes = slopes @ step
            slack_step = unkept - _SIDES * changes[:count]
            price_step = pulls - weights * slack_step
            share = _longest_share(slacks, slack_step)
            price_share = _longest_share(prices, price_step)
            new_slacks, new_prices = slacks + share * slack_step, prices + price_share * price_step
            centre = np.mean(new_prices * new_slacks) ** 3 / gap**2
            pulls = (centre - price_step * slack_step) / slacks - prices
        x, slacks, prices = x + share * step, new_slacks, new_prices
        pulls_back = pulls_back + price_share * stiffnesses * (changes[count:] - unmet)
    return None


def _matrix(quantities: list[Linear], unknowns: int) -> tuple[sparse.csr_matrix, Floats]:
    """Return the slopes and the constants of all quantities, with a row for each."""
    terms = [np.full(each.slopes[..., 0].size, each.slopes.shape[-1]) for each in quantities]
    starts = np.concatenate([[0], *terms]).cumsum()
    columns = np.concatenate([each.columns.ravel() for each in quantities]) % (unknowns + 1)
    slopes = np.concatenate([each.slopes.ravel() for each in quantities])
    rows = sparse.csr_matrix((slopes, columns, starts), (len(starts) - 1, unknowns + 1))
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows[:, :-1], rows @ (np.arange(unknowns + 1) == unknowns)


def _normal_band(slopes: sparse.csr_matrix) -> Callable[[Floats], Floats]:
    """Return what turns the rows' weights into the lower band of `slopes.T @ weights @ slopes`."""
    # Each entry is paired with itself and with those after it in its row.
    partners = np.repeat(slopes.indptr[1:], np.diff(slopes.indptr)) - np.arange(slopes.nnz)
    pairs = np.append(0, partners.cumsum())
    first = np.repeat(np.arange(slopes.nnz), partners)
    second = first + np.arange(pairs[-1]) - pairs[first]
    column, below = slopes.indices[first], slopes.indices[second] - slopes.indices[first]
    (rows, unknowns), width = slopes.shape, below.max() + 1
    entries = slopes.data[first] * slopes.data[second], column * width + below, pairs[slopes.indptr]
    gather = sparse.csc_matrix(entries, (unknowns * width, rows))
    return lambda weights: (gather @ weights).reshape(unknowns, width).T


def _longest_share(values: Floats, step: Floats) -> float:
    """Return how much of the step leaves all values above 0."""
    return _TO_THE_BOUND / max(float((-step / values).max()), _TO_THE_BOUND)
