"""Candidates for one machine that serves several people, or just one.

Each person has a mounting, a timing and the adjustable bars. Every other length is shared.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.costs.problem import Problem
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.least_squares import Linearised, minimise
from jansen_leg.fitting.metrics import shape_rms
from jansen_leg.linkage.kinematics import FOOT, joint_positions
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import even_turn
from worm_common.arrays import Bools, Floats

ADJUSTABLE = "cdkmn"
"""The bars with two holes. The frame and the plates are never changed."""
_ALIKE = 0.05
"""In every logarithm of a length, and every angle of a plate."""
_MOUNTING = [Change.X, Change.Y, Change.FRAME_ANGLE, Change.CRANK_ANGLE]


class Families(NamedTuple):
    """`personal[family, Change]` marks what each of `people` has to itself: as many in every row.

    `weights` say how much each person's errors count.
    """

    people: Sequence[Candidates]
    personal: Bools
    weights: Floats

    @classmethod
    def alone(cls, candidates: Candidates) -> "Families":
        return cls([candidates], np.zeros((len(candidates.values), len(Change)), bool), np.ones(1))

    @classmethod
    def around(
        cls, first: Candidates, fitted: Goal, goals: Sequence[Goal], adjust: int | str
    ) -> "Families":
        """Start everyone from candidates that suit `fitted`, with each choice of bars."""
        choices = (
            [adjust] if isinstance(adjust, str) else itertools.combinations(ADJUSTABLE, adjust)
        )
        personal = np.array(
            [
                [change in _MOUNTING or change.name.lower() in list(bars) for change in Change]
                for bars in choices
            ]
        )
        people = [first.pick(np.arange(len(first.values)).repeat(len(personal))) for _ in goals]
        for person, goal in zip(people, goals, strict=True):
            shift = goal.target.mean() - fitted.target.mean()
            person.values[:, [Change.X, Change.Y]] += shift.real, shift.imag
            later = np.argmax(goal.target.real) / len(goal.target)
            later -= np.argmax(fitted.target.real) / len(fitted.target)
            person.values[:, Change.CRANK_ANGLE] -= person.spins * 2.0 * np.pi * later
        return cls(people, np.tile(personal, (len(first.values), 1)), np.ones(len(goals)))

    def pick(self, rows: Any) -> "Families":
        return Families(
            [person.pick(rows) for person in self.people], self.personal[rows], self.weights
        )

    def reweighted(self, goals: Sequence[Goal]) -> "Families":
        """Give more weight to whoever the first family serves worst."""
        feet = (
            joint_positions(one.pick([0]).geometries(), even_turn(240))[FOOT, 0]
            for one in self.people
        )
        errors = np.array(
            [shape_rms(foot, goal.target) for foot, goal in zip(feet, goals, strict=True)]
        )
        return self._replace(weights=self.weights * np.nan_to_num(errors / errors.mean(), nan=1.0))

    def varied(self, count: int) -> "Families":
        """Return `count` of the first families, passing over near copies of an earlier one."""
        first = self.pick(slice(3 * count))
        person = first.people[0]
        shapes = person.values[:, Change.UPPER_ANGLE : len(Change)]
        traits = np.column_stack(
            [shapes, person.hands, first.personal @ 2.0 ** np.arange(len(Change))]
        )
        alike = np.abs(traits - traits[:, None]).max(axis=2) < _ALIKE
        return first.pick(np.argsort(np.tril(alike, -1).any(axis=1), kind="stable")[:count])

    def descend(self, problems: Sequence[Problem], steps: int) -> tuple[Floats, Floats]:
        """Return improved values[person, family], and each family's cost."""
        starts = np.array([person.values for person in self.people])
        shared = np.pad(~self.personal, ((0, 0), (0, starts.shape[2] - len(Change))))
        starts = np.where(shared, starts[0], starts)

        def linearise(values: Floats) -> list[Linearised]:
            models = [
                problem.linearise(person._replace(values=rows))
                for problem, person, rows in zip(problems, self.people, values, strict=True)
            ]
            for model, weight in zip(models, self.weights, strict=True):
                model.errors[...] *= weight
                model.error_slopes[...] *= weight
            return models

        return minimise(linearise, starts, shared, steps)
