"""Where the search begins: random linkages that turn, each laid over the target."""

import math

import numpy as np

from jansen_leg.fitting.candidates import LENGTHS, Candidates, length_ranges, log_lengths, values_of
from jansen_leg.fitting.goal import Goal
from jansen_leg.linkage.dimensions import TABLE_1, Linkage, transmission_angles
from jansen_leg.linkage.kinematics import FOOT, joint_positions
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import Points, by_time, even_turn, extent
from worm_common.arrays import Floats

_STEPS = 24
"""Crank angles at which a start is laid over the target."""
_SPREAD = 0.35
"""Of each length's logarithm."""
_DRAWS_PER_START = 20
"""Most draws cannot make a full turn."""
_NEARLY_FREE = 0.7
"""Share of the least transmission angle from which a descent can mend the rest."""
_JANSENS_PATH = 70.0
"""Its size, in the units of Table 1."""
_SHORTER_CRANK = 0.8
"""A short crank is likelier to turn."""
_PLATE_ANGLES = 0.3, 2.8
"""[rad]. Any plate that is not nearly flat."""


def draw_starts(
    goal: Goal, count: int, random: np.random.Generator, base: Linkage | None = None
) -> Candidates:
    """Return up to `count` starts, spread about `base` or else about Jansen's proportions."""
    values = _draw_values(goal, count * _DRAWS_PER_START, random, base)
    drawn = Candidates(values, *random.choice([-1.0, 1.0], (2, len(values))))
    joints = joint_positions(drawn.geometries(), even_turn(8))
    angles = transmission_angles(joints).min(axis=(0, 2))
    enough = _NEARLY_FREE * goal.limits.min_transmission_deg
    order = np.argsort(-np.minimum(angles, enough), kind="stable")[: 2 * count]
    with np.errstate(invalid="ignore"):
        starts, misfits = _lay_over(goal, drawn.pick(order))
    return starts.pick(np.argsort(misfits)[: min(count, np.isfinite(misfits).sum())])


def _draw_values(
    goal: Goal, count: int, random: np.random.Generator, base: Linkage | None
) -> Floats:
    centre = base or TABLE_1["default"].scaled(extent(goal.target) / _JANSENS_PATH)
    usual = centre.dimensions | {"frame": math.hypot(centre.a, centre.b)}
    ranges = {name: goal.limits.range_of(name) for name in LENGTHS}
    ranges["frame"] = goal.limits.frame_range()
    spreads = _SPREAD * (random.random(count) ** 2 if base else np.ones(count))
    sizes = {
        name: np.clip(usual[name], *ends) * np.exp(spreads * random.standard_normal(count))
        for name, ends in ranges.items()
    }
    if base is None:
        sizes["c"] *= _SHORTER_CRANK
        for first, second, opposite in ("fgh", "pqr"):
            corner = np.exp(1j * random.uniform(*_PLATE_ANGLES, count))
            sizes[opposite] = np.abs(sizes[first] - sizes[second] * corner)
    return values_of({name: np.clip(sizes[name], *ends) for name, ends in ranges.items()})


def _lay_over(goal: Goal, starts: Candidates) -> tuple[Candidates, Floats]:
    """Find each start's best scale, rotation, place and phase in closed form, and its misfit."""
    foot = joint_positions(starts.geometries(), even_turn(_STEPS))[FOOT]
    target = by_time(goal.target, np.arange(_STEPS) / _STEPS)
    centres = foot.mean(axis=1)
    foot = foot - centres[:, None]
    shifted: Points = np.stack([np.roll(target, shift) for shift in range(_STEPS)], axis=1)
    overlaps = np.einsum("ij,jk->ik", foot.conj(), shifted)
    shifts = np.abs(overlaps).argmax(axis=1)
    overlaps = overlaps[np.arange(len(foot)), shifts]
    powers = np.sum(np.abs(foot) ** 2, axis=1)
    factors = overlaps / powers
    ranges = length_ranges(goal.limits)
    room = np.log([high for _, high in ranges]) - log_lengths(starts.values)[0]
    factors *= np.minimum(np.exp(room.min(axis=1)) / np.abs(factors), 1.0)
    if any(low == high for low, high in ranges):
        factors /= np.abs(factors)  # a held length fixes the scale
    values, origins = starts.values.copy(), target.mean() - factors * centres
    values[:, Change.X], values[:, Change.Y] = origins.real, origins.imag
    values[:, Change.FRAME : Change.P + 1] += np.log(np.abs(factors))[:, None]
    values[:, Change.FRAME_ANGLE] = np.angle(factors)
    values[:, Change.CRANK_ANGLE] = np.angle(factors) + starts.spins * shifts * 2 * np.pi / _STEPS
    misfits = np.abs(factors) * (np.abs(factors) * powers - 2.0 * np.abs(overlaps))
    return starts._replace(values=values), misfits
