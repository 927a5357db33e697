"""The default fit: many rough descents, of which ever fewer go on to ever finer grids."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jansen_leg.design import Design
from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.least_squares import minimise
from jansen_leg.fitting.problem import Goal, Problem
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.linkage import Linkage
from worm_common.errors import InfeasibleError, InputError

Progress = Callable[[float, float], None]


class Round(NamedTuple):
    """Soft limits at first let a descent pass through linkages that could not be built."""

    candidates: int
    crank_angles: int
    stiffness: float
    steps: int


_SHAPE_ROUNDS = (
    Round(1000, 16, 0.03, 6),
    Round(400, 24, 0.03, 8),
    Round(120, 32, 0.05, 20),
    Round(24, 56, 0.1, 30),
    Round(6, 120, 0.3, 40),
)
_TIMED_ROUNDS = (
    Round(1000, 16, 0.1, 8),
    Round(300, 24, 0.2, 15),
    Round(60, 32, 0.5, 40),
    Round(6, 104, 1.0, 50),
)
_POLISH = (Round(3, 240, 3.0, 15), Round(3, 360, 30.0, 20), Round(3, 720, 300.0, 30))
_BATCH = 128
"""Candidates whose arrays fit in the processor's cache together."""


def search(goal: Goal, seed: int, base: Linkage | None, progress: Progress) -> Design:
    """Return the closest design that passes the exact check of the limits."""
    rounds = _TIMED_ROUNDS if goal.timed else _SHAPE_ROUNDS
    random = np.random.default_rng(seed)
    breaches = ["no linkage that was tried makes a full crank turn"]
    # Tight limits can leave every softly held candidate outside them: then hold hard throughout.
    for firmness in (1.0, 30.0):
        candidates = draw_starts(goal, rounds[0].candidates, random, base)
        if not len(candidates.values):
            continue
        for done, (count, angles, stiffness, steps) in enumerate(rounds):
            progress(done, len(rounds) + 1)
            candidates = improve(
                goal, candidates, Round(count, angles, firmness * stiffness, steps)
            )
        for polish in _POLISH:
            candidates = improve(goal, candidates, polish)
            try:
                design = Design(
                    *candidates.placed(0, goal.limits), target=goal.target, leg=goal.leg
                )
            except InputError:
                continue
            breaches = goal.limits.breaches(design.linkage, design.placement, goal.target, goal.leg)
            if not breaches:
                return design
    raise InfeasibleError(
        f"The search found no linkage within the limits: {'; '.join(breaches)}. "
        "Free more lengths, widen the bounds or lower the least transmission angle."
    )


def improve(goal: Goal, candidates: Candidates, effort: Round) -> Candidates:
    """Descend from the first candidates, and return them with the best first."""
    problem = Problem(goal, effort.crank_angles, effort.stiffness)
    candidates = candidates.pick(slice(effort.candidates))

    def descend(batch: Candidates) -> tuple[np.ndarray, np.ndarray]:
        return minimise(
            lambda values: problem.linearise(batch._replace(values=values)),
            batch.values,
            effort.steps,
        )

    firsts = range(0, len(candidates.values), _BATCH)
    results = [descend(candidates.pick(slice(first, first + _BATCH))) for first in firsts]
    values, costs = map(np.concatenate, zip(*results, strict=True))
    return candidates._replace(values=values).pick(np.argsort(costs, kind="stable"))
