"""The default fit: many rough descents, of which ever fewer go on to ever finer grids."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jansen_leg.design import Design
from jansen_leg.fitting.costs.crank import first_profiles, with_profile
from jansen_leg.fitting.costs.problem import Detail, Problem
from jansen_leg.fitting.family import Families
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.metrics import shape_rms
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.linkage.dimensions import Linkage
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import extent
from worm_common.errors import InfeasibleError, InputError

Progress = Callable[[float, float], None]


class Round(NamedTuple):
    """Soft limits at first let a descent pass through linkages that could not be built."""

    candidates: int
    crank_angles: int
    stiffness: float
    steps: int
    detail: Detail = Detail.SHAPE


_SHAPE_ROUNDS = (
    Round(1000, 16, 0.03, 6),
    Round(400, 24, 0.03, 8),
    Round(120, 32, 0.05, 20),
    Round(32, 48, 0.15, 20, Detail.TOLERANCE),
    Round(12, 64, 0.3, 8, Detail.TIMING),
    Round(8, 64, 0.5, 24, Detail.KNEE),
    Round(4, 96, 1.2, 30, Detail.KNEE),
)
_TIMED_ROUNDS = (
    Round(1000, 16, 0.1, 8),
    Round(300, 24, 0.2, 15),
    Round(60, 32, 0.5, 30),
    Round(12, 48, 0.5, 20, Detail.TIMING),
    Round(8, 48, 4.0, 8, Detail.TIMING),  # from beyond the reach, a straight knee is a trap
    Round(4, 104, 1.0, 30, Detail.KNEE),
)
_FAMILY_ROUNDS = (
    Round(800, 24, 0.03, 6),
    Round(160, 32, 0.05, 14),
    Round(32, 40, 0.1, 30),
    Round(8, 56, 0.1, 30, Detail.TOLERANCE),
    Round(4, 64, 0.2, 8, Detail.TIMING),
    Round(3, 64, 0.3, 20, Detail.KNEE),
    Round(2, 96, 1.0, 24, Detail.KNEE),
    Round(1, 96, 1.5, 16, Detail.KNEE),
    Round(1, 96, 2.0, 16, Detail.KNEE),
)
_REWEIGHTED_ROUNDS = 3
"""Before each of so many last rounds, the people's errors are evened out."""
_POLISH = (
    Round(1, 240, 4.0, 20, Detail.KNEE),
    Round(1, 360, 30.0, 20, Detail.KNEE),
    Round(1, 720, 300.0, 30, Detail.KNEE),
)
_ATTEMPTS = ((0.3, 1.0), (1.0, 1.0), (1.0, 30.0))
"""Shares of the candidates, and factors on the stiffness.

The quick one does for most walks. The firm one is for limits so tight that every softly held
candidate ends outside them.
"""
_CLOSE = 0.003
"""Share of a path's size, 2 mm for a walk: an error under which no more is tried."""
_FEW = 40
"""By then many descents have met, and would crowd out the rest."""
_BATCH = 128
"""Candidates whose arrays fit in the processor's cache together."""


def search(
    goals: Sequence[Goal], adjust: int | str, seed: int, base: Linkage | None, progress: Progress
) -> list[Design]:
    """Return a design for each goal: the closest that pass the exact check of the limits."""
    random = np.random.default_rng(seed)
    single = len(goals) == 1 and not goals[0].timed
    best, least, breaches = None, math.inf, ["no linkage that was tried makes a full crank turn"]
    for share, firmness in _ATTEMPTS[0 if single else 1 :]:
        if best and firmness > 1.0:
            break
        families = _descend(goals, adjust, random, base, share, firmness, progress)
        for polish in _POLISH if len(families.personal) else ():
            families = improve(goals, families, polish)
            try:
                designs = _best_designs(goals, families)
            except InputError:
                continue
            pairs = zip(goals, designs, strict=True)
            breaches = [breach for goal, design in pairs for breach in goal.limits.breaches(design)]
            if not breaches:
                if (error := shape_rms(designs[0].path(), goals[0].target)) < least:
                    best, least = designs, error
                break
        if least < _CLOSE * extent(goals[0].target):
            break
    if best is None:
        raise InfeasibleError(
            f"The search found no linkage within the limits: {'; '.join(breaches)}. "
            "Free more lengths, widen the bounds or lower the least transmission angle."
        )
    return best


def _descend(
    goals: Sequence[Goal],
    adjust: int | str,
    random: np.random.Generator,
    base: Linkage | None,
    share: float,
    firmness: float,
    progress: Progress,
) -> Families:
    """Go through the rounds. Several people begin from linkages that suit the middle one."""
    typical = sorted(goals, key=lambda goal: extent(goal.target))[len(goals) // 2]
    rounds: Sequence[Round] = _TIMED_ROUNDS if typical.timed else _SHAPE_ROUNDS
    if len(goals) > 1:
        rounds = (*rounds[:2], *_FAMILY_ROUNDS)
    families = Families.alone(
        draw_starts(typical, round(share * rounds[0].candidates), random, base)
    )
    served: Sequence[Goal] = [typical]
    for done, effort in enumerate(rounds if len(families.personal) else ()):
        progress(done, len(rounds) + 1)
        if effort is _FAMILY_ROUNDS[0]:
            families, served = Families.around(families.people[0], typical, goals, adjust), goals
        if len(served) > 1 and effort in _FAMILY_ROUNDS[-_REWEIGHTED_ROUNDS:] and not typical.timed:
            families = families.reweighted(served)
        count, stiffness = math.ceil(share * effort.candidates), firmness * effort.stiffness
        families = improve(served, families, effort._replace(candidates=count, stiffness=stiffness))
    return families


def improve(goals: Sequence[Goal], families: Families, effort: Round) -> Families:
    """Descend from the first families, and return them with the best first."""
    count = effort.candidates
    families = families.varied(count) if count <= _FEW else families.pick(slice(count))
    if effort.detail >= Detail.TIMING and families.people[0].values.shape[1] == len(Change):
        families = families._replace(people=list(map(first_profiles, goals, families.people)))
    problems = [
        Problem(goal, effort.crank_angles, effort.stiffness, effort.detail) for goal in goals
    ]
    batches = [
        families.pick(slice(at, at + _BATCH)) for at in range(0, len(families.personal), _BATCH)
    ]
    values, costs = zip(*(each.descend(problems, effort.steps) for each in batches), strict=True)
    people = [
        person._replace(values=improved)
        for person, improved in zip(families.people, np.concatenate(values, axis=1), strict=True)
    ]
    return families._replace(people=people).pick(np.argsort(np.concatenate(costs), kind="stable"))


def _best_designs(goals: Sequence[Goal], families: Families) -> list[Design]:
    return [
        with_profile(
            Design(*person.placed(0, goal.limits), None, goal.target, goal.leg, goal.drive),
            goal,
            person.values[0, len(Change) :],
        )
        for goal, person in zip(goals, families.people, strict=True)
    ]
