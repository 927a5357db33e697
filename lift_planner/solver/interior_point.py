"""A primal-dual interior-point solver for a batch of problems with the same sparse shape.

It minimises  x[-1] + x' Q x / 2 + penalty * sum(max(c, 0)),  where each constraint c should be at
most 0. One may be broken at a price, so any start will do, and a problem with no solution ends at
its least violation. Each block of them sees a few variables, which keeps an iteration cheap.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded

from worm_common.arrays import Bools, Floats, Ints

MAX_STEP = 0.5
"""The most that a variable moves in one iteration. Variables are radians or of that size."""
FIRST_SLACK = 0.02
"""A constraint that began with less, as a broken one would, could block every step."""
LEAVING_SHARE = 0.3
"""Solved problems leave their batch once they are this many, since that costs half a step."""
UNPAID = 4e-5
"""A constraint may be this far over its excess where a solve is cut short."""
DAMPING_GROWTH, DAMPING_FADE = 3.0, 0.6
"""There is no line search: damping grows while the steps overshoot, and fades otherwise."""
LEAST_DAMPING, TURNED_BACK = 1e-6, -0.3
"""The first keeps the matrix regular. A step overshot if the next has a cosine under the second."""
TO_THE_BOUNDARY = 0.99
"""The share of the way to 0 that one step may take any slack or multiplier."""
BARRIER_FALL = 0.7
"""The share by which the barrier falls after a whole step."""
SETTLED_ERROR, SETTLED_STEP, SETTLED_SHARE = 1e-4, 2e-4, 0.9
"""A problem is solved under the first two. A batch ends once the third share is solved."""
SHARED = 2
"""Every block may see this many variables, the last ones."""


class Linearised(NamedTuple):
    """Values (batch, blocks, constraints), their slopes (..., inputs), and the diagonal of their
    second derivatives as a function of the constraints' weights."""

    values: Floats
    slopes: Floats
    curvature: Callable[[Floats], Floats]


Evaluate = Callable[[Floats], Linearised]


def together(*evaluates: Evaluate) -> Evaluate:
    """Return the constraints of several functions of the same inputs, as those of one."""

    def evaluate(inputs: Floats) -> Linearised:
        parts = [each(inputs) for each in evaluates]
        cuts = np.cumsum([part.values.shape[-1] for part in parts[:-1]])

        def curvature(weights: Floats) -> Floats:
            pairs = zip(parts, np.split(weights, cuts, axis=-1), strict=True)
            return np.sum([part.curvature(own) for part, own in pairs], axis=0)

        values = np.concatenate([part.values for part in parts], axis=-1)
        return Linearised(values, np.concatenate([p.slopes for p in parts], axis=-2), curvature)

    return evaluate if len(evaluates) > 1 else evaluates[0]


class Blocks(NamedTuple):
    """Block b gives `evaluate` the inputs mix[b] @ x[columns[b]]."""

    columns: Ints
    mix: Floats
    evaluate: Evaluate

    def at(self, x: Floats) -> Linearised:
        return self.evaluate((self.mix @ x[:, self.columns, None])[..., 0])


class Solution(NamedTuple):
    """For each problem: the variables, the violation (at most 0 if all hold), and convergence.

    `work` is how many inputs of blocks were linearised in all.
    """

    x: Floats
    violation: Floats
    settled: Bools
    work: int


def minimise(
    groups: Sequence[Blocks],
    start: Floats,
    free: Bools,
    quadratic: Floats | None = None,
    barrier: tuple[float | Floats, float] = (1e-2, 1e-6),
    iterations: int = 80,
    enough: float = np.inf,
    damping: float = 1e-2,
    penalty: float = 30.0,
    narrowed: Callable[[Ints], Sequence[Blocks]] | None = None,
) -> Solution:
    """Solve from each row of `start`, moving the `free` variables. `barrier` is (first, last).

    After `enough` iterations it stops as soon as nothing is broken that it has not paid for.
    `narrowed` gives the groups of some of the problems, so that those that are solved can leave.
    """
    x = start.copy()
    batch, size = x.shape
    quadratic = np.zeros((size, size)) if quadratic is None else quadratic
    system = _NewtonSystem(groups, batch, size)
    moving = np.flatnonzero(free | (np.arange(size) >= size - SHARED))
    held = np.flatnonzero(~free[moving])  # a shared variable keeps its place in the system
    parts = [group.at(x) for group in groups]
    values = _flat([part.values for part in parts])

    # Each value is split as excess - slack, both positive. Its dual lies between 0 and penalty.
    mu = np.full(batch, barrier[0])[:, None]
    slack = np.maximum(np.abs(values), FIRST_SLACK)
    dual = np.minimum(mu / slack, penalty / 2.0)
    excess = mu / (penalty - dual)
    damp = np.full((batch, 1), damping)
    last, work, unsolved = np.zeros_like(x), 0, np.arange(batch)
    solved, violation, settled = x.copy(), np.zeros(batch), np.zeros(batch, bool)
    inputs = sum(group.mix[..., 0].size for group in groups)
    for iteration in range(iterations):
        spare = penalty - dual
        weight = 1.0 / (slack / dual + excess / spare)
        hessian = system.hessian(parts, dual, weight) + quadratic
        hessian = hessian[:, moving[:, None], moving] + damp[..., None] * np.eye(len(moving))
        hessian[:, held, :] = hessian[:, :, held] = 0.0
        hessian[:, held, held] = 1.0
        downhill = -np.einsum("bi,ij->bj", x, quadratic)
        downhill[:, -1] -= 1.0
        drift, step = values + mu / dual - mu / spare, np.zeros_like(x)
        force = (downhill - system.pull(parts, dual + weight * drift)) * free
        step[:, moving] = system.solve(hessian, force[:, moving])

        dual_step = weight * (system.change(parts, step) + drift)
        slack_step = (mu - slack * dual_step) / dual - slack
        excess_step = (mu + excess * dual_step) / spare - excess
        reach = np.abs(step).max(axis=1, keepdims=True)
        share = np.minimum(
            _room(np.minimum(slack_step / slack, excess_step / excess)),
            MAX_STEP / np.maximum(reach, MAX_STEP),
        )
        dual_share = _room(np.minimum(dual_step / dual, -dual_step / spare))
        x += share * step
        slack += share * slack_step
        excess += share * excess_step
        dual += dual_share * dual_step

        parts = [group.at(x) for group in groups]
        values = _flat([part.values for part in parts])
        slack = np.maximum(slack, excess - values)  # it may have more room than its slope promised
        error = np.abs(dual * (values + slack - excess)).sum(axis=1, keepdims=True)
        overshot = _turns_back(step, last) | (reach > 2 * MAX_STEP)
        damp = np.where(
            overshot, damp * DAMPING_GROWTH, np.maximum(damp * DAMPING_FADE, LEAST_DAMPING)
        )
        last = step
        still = (error < SETTLED_ERROR) & (np.abs(step[:, -1:]) < SETTLED_STEP)
        done = (mu <= barrier[1]) & (share > 0.5) & still
        solved[unsolved], settled[unsolved] = x, done[:, 0]
        violation[unsolved] = values.max(axis=1)
        work += len(x) * inputs
        if settled.mean() > SETTLED_SHARE or (
            iteration >= enough and (values - excess).max() < UNPAID
        ):
            break
        mu = np.maximum(mu * (1.0 - BARRIER_FALL * np.minimum(share, dual_share) ** 2), barrier[1])
        if narrowed and done.mean() > LEAVING_SHARE:
            unsolved, x, slack, excess, dual, mu, damp, last, values = (
                each[~done[:, 0]]
                for each in (unsolved, x, slack, excess, dual, mu, damp, last, values)
            )
            groups = narrowed(unsolved)
            system, parts = _NewtonSystem(groups, len(x), size), [group.at(x) for group in groups]
    return Solution(solved, violation, settled, work)


class _Runs(NamedTuple):
    """Neighbouring `blocks` (runs, most) that see the same variables, as those of a span do.

    One product with `unmix` sums their matrices. It is 0 where a short run is filled up.
    """

    blocks: Ints
    unmix: Floats

    @classmethod
    def of(cls, group: Blocks) -> "_Runs":
        firsts = np.flatnonzero(np.diff(group.columns, axis=0, prepend=-1).any(axis=1))
        lengths = np.diff(firsts, append=len(group.columns))[:, None]
        places = np.arange(lengths.max())
        blocks = firsts[:, None] + np.minimum(places, lengths - 1)
        mix = group.mix[blocks] * (places < lengths)[..., None, None]
        return cls(blocks, mix.reshape(len(firsts), -1, mix.shape[-1]).swapaxes(1, 2))


class _NewtonSystem:
    """Sums the blocks' small matrices into one for each problem."""

    def __init__(self, groups: Sequence[Blocks], batch: int, size: int) -> None:
        self._groups, self._batch, self._size = groups, batch, size
        self._band = max(int(np.ptp(g.columns[:, :-SHARED], axis=1).max()) for g in groups)
        vector = [np.arange(batch)[:, None, None] * size + group.columns for group in groups]
        self._runs = [_Runs.of(group) for group in groups]
        matrix = [
            cells[:, runs.blocks[:, 0], :, None] * size + group.columns[runs.blocks[:, :1]]
            for cells, group, runs in zip(vector, groups, self._runs, strict=True)
        ]
        self._vector_cells, self._matrix_cells = _flat(vector).ravel(), _flat(matrix).ravel()

    def hessian(self, parts: Sequence[Linearised], dual: Floats, weight: Floats) -> Floats:
        """Return J' diag(weight) J plus the constraints' curvature."""
        matrices = []
        shares = zip(self._split(parts, dual), self._split(parts, weight), strict=True)
        for group, runs, (_, slopes, curvature), (duals, weights) in zip(
            self._groups, self._runs, parts, shares, strict=True
        ):
            square = slopes.swapaxes(-1, -2) @ (weights[..., None] * slopes)
            # Negative curvature is dropped, so that every step leads downhill.
            np.einsum("...ii->...i", square)[...] += np.maximum(curvature(duals), 0.0)
            stacked = (square @ group.mix).take(runs.blocks, axis=1)
            matrices.append(runs.unmix @ stacked.reshape(*stacked.shape[:2], -1, stacked.shape[-1]))
        cells = self._batch * self._size**2
        matrix = np.bincount(self._matrix_cells, _flat(matrices).ravel(), cells)
        return np.asarray(matrix, float).reshape(-1, self._size, self._size)

    def pull(self, parts: Sequence[Linearised], force: Floats) -> Floats:
        """Return J' force."""
        triples = zip(self._groups, parts, self._split(parts, force), strict=True)
        vectors = [own[..., None, :] @ part.slopes @ group.mix for group, part, own in triples]
        vector = np.bincount(self._vector_cells, _flat(vectors).ravel(), self._batch * self._size)
        return np.asarray(vector, float).reshape(-1, self._size)

    @staticmethod
    def _split(parts: Sequence[Linearised], flat: Floats) -> list[Floats]:
        found, first = [], 0
        for values, *_ in parts:
            found.append(flat[:, first : first + values[0].size].reshape(values.shape))
            first += values[0].size
        return found

    def solve(self, matrices: Floats, vectors: Floats) -> Floats:
        """Solve each system. Along a path it is banded, but for the shared variables.

        A dense solve of that size starts BLAS threads, and is ten times slower on a busy computer.
        """
        size = vectors.shape[1] - SHARED
        if self._batch > 1 or self._band >= size:
            return np.asarray(np.linalg.solve(matrices, vectors[..., None]), float)[..., 0]
        matrix, vector, columns = matrices[0], vectors[0], np.arange(size)
        rows = (columns + np.arange(-self._band, self._band + 1)[:, None]) % size
        sides = np.column_stack([vector[:size], matrix[:size, size:]])
        band = (self._band, self._band)
        solved = solve_banded(band, matrix[rows, columns], sides, check_finite=False)
        plain, coupled, border = solved[:, 0], solved[:, 1:], matrix[size:, :size]
        last = np.linalg.solve(
            matrix[size:, size:] - border @ coupled, vector[size:] - border @ plain
        )
        return np.append(plain - coupled @ last, last)[None]

    def change(self, parts: Sequence[Linearised], step: Floats) -> Floats:
        """Return J step."""
        pairs = zip(self._groups, parts, strict=True)
        return _flat([part.slopes @ (g.mix @ step[:, g.columns, None]) for g, part in pairs])


def _flat(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.reshape(len(array), -1) for array in arrays], axis=1)


def _turns_back(step: Floats, last: Floats) -> Bools:
    lengths = np.linalg.norm(step, axis=1) * np.linalg.norm(last, axis=1)
    return ((step * last).sum(axis=1) < TURNED_BACK * lengths)[:, None]


def _room(relative_steps: Floats) -> Floats:
    """Return the share of a step after which every positive quantity is still positive."""
    return TO_THE_BOUNDARY / np.maximum(-relative_steps.min(axis=1, keepdims=True), TO_THE_BOUNDARY)
