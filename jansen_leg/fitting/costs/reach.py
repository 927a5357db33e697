"""How near the worst build of each candidate comes to straightening the knee."""

import numpy as np

from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.costs.terms import Terms, probe
from jansen_leg.fitting.goal import Goal
from jansen_leg.linkage.kinematics import FOOT, Geometries
from jansen_leg.linkage.statics import Change
from jansen_leg.linkage.tolerance import per_metre, worst_outward
from jansen_leg.plane import Points

_SECTORS = 8
_SPARE = 1.5e-4
"""[m], for the poses between samples and the give of a penalty. It is 2 degrees of knee."""
_STEP = 1e-6
_SHAPING = [change for change in Change if change not in (Change.X, Change.Y)]


def farthest_turns(turns: Points, foot: Points) -> tuple[Points, Points]:
    """In each sector of a turn, return the crank with the foot farthest out, and the way out."""
    rows, steps = foot.shape
    farthest = np.abs(foot).reshape(rows, _SECTORS, -1).argmax(axis=2)
    farthest += np.arange(0, steps, steps // _SECTORS)
    feet = np.take_along_axis(foot, farthest, 1)
    return turns[farthest], feet / np.abs(feet)


def sensitivities(candidates: Candidates, turns: Points, outward: Points) -> tuple[Terms, Terms]:
    """Return the foot's worst shift outward at each turn, and its typical shift, in tolerances.

    They are derivatives already, so their own slopes are taken by differences.
    """
    rows, copies = len(turns), len(_SHAPING) + 1
    nudged = candidates.pick(np.arange(rows).repeat(copies))
    nudges = np.vstack([np.zeros(len(Change)), _STEP * np.eye(len(Change))[_SHAPING]])
    nudged.values[:, : len(Change)] += np.tile(nudges, (rows, 1))
    geometries = nudged.geometries()
    both_turns, both_ways = np.tile(turns, 2), np.hstack([outward, 1j * outward])
    _, work = probe(geometries, both_turns.repeat(copies, 0), FOOT, both_ways.repeat(copies, 0))
    shifts = per_metre(work, geometries)
    typical = np.sqrt(np.sum(shifts**2, axis=(0, 2)) / _SECTORS)
    values = np.column_stack([worst_outward(shifts[..., :_SECTORS]), typical])
    values = values.reshape(rows, copies, -1)
    slopes = np.zeros((rows, len(Change), _SECTORS + 1))
    slopes[:, _SHAPING] = (values[:, 1:] - values[:, :1]) / _STEP
    return (values[:, 0, :-1], slopes[..., :-1]), (values[:, 0, -1:], slopes[..., -1:])


def reach_excesses(
    goal: Goal, geometries: Geometries, turns: Points, outward: Points, drift: Terms
) -> Terms:
    """Return how far [m] the worst build goes past its limit. `drift` is in tolerances."""
    assert goal.leg is not None
    tolerance = 1e-3 * goal.limits.tolerance_mm
    distances, slopes = probe(geometries, turns, FOOT, outward)
    allowed = goal.leg.reach - goal.limits.reach_margin - _SPARE
    return distances + tolerance * drift[0] - allowed, slopes + tolerance * drift[1]
