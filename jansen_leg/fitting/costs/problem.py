"""The fit as a least-squares problem: distances to the target, and penalties at the limits."""

from enum import IntEnum

import numpy as np

from jansen_leg.fitting.candidates import Candidates, log_lengths
from jansen_leg.fitting.costs.buildable import Buildable
from jansen_leg.fitting.costs.crank import TimedTerms
from jansen_leg.fitting.costs.reach import farthest_turns, reach_excesses, sensitivities
from jansen_leg.fitting.costs.terms import Terms, joined, probe
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.least_squares import Linearised
from jansen_leg.fitting.nearest import nearest
from jansen_leg.linkage.kinematics import FOOT, Geometries, joint_positions
from jansen_leg.plane import Points, by_length, by_time, even_turn, extent
from worm_common.arrays import Floats

_MAX_OUTLINE = 200
_USUAL_DRIFT = 8.0
"""Tolerances by which the worst build reaches farther, until a candidate's own figure is known."""
_ROOM_FOR_THE_KNEE = 1e-3
"""[m] kept from the leg's reach until the knee is modelled: it jerks when nearly straight."""

# What each preference costs, as an error in shares of the path's size. For a walk, either comes to
# about 1 mm, which changes little from one design to the next: they decide between close fits.
_PER_LENGTH = 5e-4
_PER_SENSITIVITY = 4e-4
_PER_CRAMPING = 6e-6
"""A length under a tenth of the path leaves no room for its two bushes."""
_TIMING_SHARE = 0.2
"""Weight of the timed error beside the shape's, where a profile can keep the timing."""


class Detail(IntEnum):
    """How much of the goal is modelled. Each level adds to the one before."""

    SHAPE, TOLERANCE, TIMING, KNEE = range(4)


class Problem:
    """A goal on a grid of `steps` crank angles, a multiple of 8. Errors are shares of its size."""

    def __init__(self, goal: Goal, steps: int, stiffness: float, detail: Detail) -> None:
        self._goal, self._stiffness, self._detail = goal, stiffness, detail
        self._turns = even_turn(steps)
        self._size = extent(goal.target)
        self._buildable, self._timing = Buildable(goal, self._turns), TimedTerms(goal, steps)
        corners = min(len(goal.target), 3 * steps // 2, _MAX_OUTLINE)
        self._outline = by_time(goal.target, np.arange(corners) / corners)
        self._samples = by_length(goal.target, steps)

    def linearise(self, candidates: Candidates) -> Linearised:
        goal, geometries = self._goal, candidates.geometries()
        joints = joint_positions(geometries, self._turns)
        errors = [self._size_errors(candidates.values)]
        limits = self._buildable.excesses(candidates.values, geometries, joints)
        if goal.timed:
            errors += self._timing.errors(candidates, geometries, 1.0)
        else:
            errors.append(self._shape_errors(geometries, joints[FOOT]))
            if self._detail >= Detail.TIMING:
                errors += self._timing.errors(candidates, geometries, _TIMING_SHARE)
        turns, outward = farthest_turns(self._turns, joints[FOOT])
        drift: Terms = np.full(turns.shape, _USUAL_DRIFT), np.zeros(1)
        if self._detail >= Detail.TOLERANCE:
            drift, (typical, slopes) = sensitivities(candidates, turns, outward)
            errors.append((_PER_SENSITIVITY * typical, _PER_SENSITIVITY * slopes))
        limits += self._timing.speed_excesses(candidates)
        if goal.leg is not None:
            # The errors push hard against this limit: it starts softest and ends stiffest.
            weight = min(0.35 + 2.0 * self._stiffness, 8.0) / self._size
            excesses, slopes = reach_excesses(goal, geometries, turns, outward, drift)
            if self._detail >= Detail.KNEE:
                limits.append(self._timing.knee_excesses(candidates, geometries))
            else:
                excesses += _ROOM_FOR_THE_KNEE
            limits.append((weight * excesses, weight * slopes))
        width = candidates.values.shape[1]
        excesses, slopes = joined(limits, width)
        slopes *= self._stiffness
        return Linearised(*joined(errors, width), self._stiffness * excesses, slopes)

    def _size_errors(self, values: Floats) -> Terms:
        logarithms, slopes = log_lengths(values)
        lengths = np.exp(logarithms) / self._size
        long, cramped = _PER_LENGTH * lengths, _PER_CRAMPING / lengths**2
        return long + cramped, slopes * (long - 2.0 * cramped)[:, None]

    def _shape_errors(self, geometries: Geometries, foot: Points) -> Terms:
        """Match on the polylines, then measure to the true curve: a coarse grid cuts no corner."""
        rows, steps = foot.shape
        samples = np.tile(self._samples, (rows, 1))
        places, on_foot = nearest(samples, foot)
        _, on_target = nearest(foot, np.tile(self._outline, (rows, 1)))
        spacing = np.abs(np.roll(foot, 1, axis=1) - np.roll(foot, -1, axis=1))
        shares = np.hstack([np.full(foot.shape, 1.0 / steps), spacing / spacing.sum(1)[:, None]])
        gaps = np.hstack([on_foot - samples, foot - on_target])
        directions = gaps * (np.sqrt(shares / 2.0) / (self._size * np.abs(gaps) + 1e-300))
        turns = np.hstack([np.exp(2j * np.pi / steps * places), np.tile(self._turns, (rows, 1))])
        return probe(geometries, turns, FOOT, directions, np.hstack([samples, on_target]))
