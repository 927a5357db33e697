"""The best single postures: where to grip, and a lower bound on the peak of any lift."""

from typing import NamedTuple

import numpy as np

from lift_planner.interior import Blocks, minimise
from lift_planner.model import Lifter
from lift_planner.rows import (
    Rows,
    balance_rows,
    floor_rows,
    joint_angles,
    range_rows,
    ratio_rows,
    wrist_rows,
)
from worm_common.arrays import Floats

CLOUD = 4096
GRIP_STARTS, HEIGHTS = 32, 8
HOLDS = 5e-5
"""The largest row that still counts as met: 0.1 mm on the paper's body."""


class Postures(NamedTuple):
    """Tilts (k, links), and the value reached at each, infinite where a rule is broken."""

    tilts: Floats
    values: Floats


class PostureSearch:
    """Minimises the largest of the `cost` rows within `rules`, from many starts at once."""

    def __init__(self, lifter: Lifter, cost: Rows, rules: Rows) -> None:
        self._cost, self._rules = cost, rules & range_rows(lifter)
        # Angles gather at the ends of their ranges, as the best postures do.
        spread = np.random.default_rng(0).beta(0.6, 0.6, (CLOUD, lifter.count))
        self._cloud = np.cumsum(lifter.lower + spread * (lifter.upper - lifter.lower), axis=1)
        self._scores = _largest(cost, self._cloud) + 0.5 * _broken(rules, self._cloud)

    def through(self, gates: list[Rows], starts: list[int]) -> list[Postures]:
        """Return the local optima, best first, that also meet each gate."""
        seeds = np.concatenate([self._seeds(*pair) for pair in zip(gates, starts, strict=True)])
        rows = self._cost.minimised() & self._rules & _stacked(gates, starts)
        size = seeds.shape[1] + 1
        x, violation, _ = minimise(
            [Blocks(np.arange(size)[None], np.eye(size), rows)],
            np.column_stack([seeds, _largest(self._cost, seeds) + 0.3]),
            np.ones(size, dtype=bool),
            barrier=(3e-2, 1e-5),
            iterations=40,
        )
        values = np.where(violation < HOLDS, _largest(self._cost, x[:, :-1]), np.inf)
        found = []
        for own in np.split(np.arange(len(x)), np.cumsum(starts)[:-1]):
            order = own[np.argsort(values[own])]
            found.append(Postures(x[order, :-1], values[order]))
        return found

    def best(self) -> Floats | None:
        """Return the tilts of the best posture, or None if none meets the rules."""
        anywhere = Rows.of(-1.0, np.zeros((1, self._cloud.shape[1])))
        [found] = self.through([anywhere], [GRIP_STARTS])
        return found.tilts[0] if np.isfinite(found.values[0]) else None

    def _seeds(self, gate: Rows, count: int) -> Floats:
        """Return promising postures near the gate that are far from each other."""
        scores = self._scores + 6.0 * _broken(gate, self._cloud)
        pool = self._cloud[np.argsort(scores)[: 12 * count]]
        chosen, distance = [0], np.full(len(pool), np.inf)
        while len(chosen) < count:
            distance = np.minimum(distance, ((pool - pool[chosen[-1]]) ** 2).sum(axis=1))
            chosen.append(int(distance.argmax()))
        return pool[chosen]


class Grip(NamedTuple):
    """Tilts to start from, and a peak that no lift from near them can beat.

    That `bound` is the peak of the joint angles `hardest`. `place` says where a lift meets them.
    """

    tilts: Floats
    bound: float
    hardest: Floats
    place: str


class _Gate(NamedTuple):
    """Something that a lift must pass, and the best posture in which to pass it."""

    peak: float
    tilts: Floats
    place: str


def ranked_grips(
    lifter: Lifter, start: Rows | Floats, height: float, breadth: int = 1
) -> list[Grip]:
    """Return the distinct best grips within the rows `start`, or those fixed tilts, best first.

    A lift must pass its start, every height between `height` [m] and its end, and the horizontal
    for each link that starts beyond it. The best single posture at each bounds the peak.
    `breadth` multiplies the number of starts.
    """
    ratios = ratio_rows(lifter)
    search = PostureSearch(lifter, ratios, balance_rows(lifter) & floor_rows(lifter))
    levels = np.linspace(height, lifter.points(lifter.end)[-1, 1], HEIGHTS + 2)[1:-1]
    sides, places = _horizontals(lifter)
    places = [f"in the best posture with the load at {z:.3g} m" for z in levels] + places
    rows = [wrist_rows(lifter, 0.0, z, [np.pi / 2]) for z in levels] + sides
    rows, starts = (
        [row.both_ways() for row in rows],
        [breadth * max(lifter.count - 1, 4)] * len(rows),
    )
    if isinstance(start, Rows):
        *passes, first = search.through([*rows, start], [*starts, breadth * GRIP_STARTS])
    else:
        passes = search.through(rows, starts)
        first = Postures(start[None], _largest(ratios, start[None]))
    # A gate where the search found nothing proves nothing.
    gates = [
        _Gate(np.nan_to_num(found.values[0], posinf=0.0), found.tilts[0], place)
        for found, place in zip(passes, places, strict=True)
    ]
    end = np.cumsum(lifter.end)
    common = _hardest([*gates[:HEIGHTS], _Gate(ratios.at(end).max(), end, "at the end")])
    costly = [
        (side, gate)
        for side, gate in zip(sides, gates[HEIGHTS:], strict=True)
        if gate.peak > max(common.peak, first.values[0])
    ]
    found = [first]
    if isinstance(start, Rows) and costly:  # a worse grip may spare a link its horizontal
        found += search.through([start & side for side, _ in costly], [8] * len(costly))
    grips: list[Grip] = []
    candidates = [pair for postures in found for pair in zip(*postures, strict=True)]
    for tilts, peak in sorted(candidates, key=lambda pair: pair[1]):
        if np.isfinite(peak) and all(np.abs(tilts - grip.tilts).max() > 0.05 for grip in grips):
            crossings = [gate for side, gate in costly if side.at(tilts)[0] > HOLDS]
            gate = _hardest([_Gate(peak, tilts, "in the best grip"), common, *crossings])
            grips.append(Grip(tilts, float(gate.peak), joint_angles(gate.tilts), gate.place))
    return sorted(grips, key=lambda grip: grip.bound)


def _hardest(gates: list[_Gate]) -> _Gate:
    return max(gates, key=lambda gate: gate.peak)


def _horizontals(lifter: Lifter) -> tuple[list[Rows], list[str]]:
    """Return a row and a name for each way that a link can lie level.

    The row holds on the end posture's side.
    """
    rows, places = [], []
    for link, (low, high, end) in enumerate(
        np.cumsum([lifter.lower, lifter.upper, lifter.end], 1).T
    ):
        for half_turns in range(int(low // np.pi) + 1, int(np.ceil(high / np.pi))):
            level = np.pi * half_turns
            if side := np.sign(level - end):
                rows.append(Rows.of(-side * level, linear=side * np.eye(lifter.count)[[link]]))
                joint = lifter.body.joints[link]
                places.append(f"in the best posture with the link after {joint} level")
    return rows, places


def _largest(rows: Rows, tilts: Floats) -> Floats:
    return np.ascontiguousarray(rows.at(tilts).T).max(axis=0)


def _broken(rows: Rows, tilts: Floats) -> Floats:
    return np.maximum(_largest(rows, tilts), 0.0)


def _stacked(gates: list[Rows], repeats: list[int]) -> Rows:
    """Return one gate for each problem, filled up to the same size with rows that always hold."""
    size, joints = max(len(gate.offset) for gate in gates), gates[0].cos.shape[-1] - 1
    filled = [gate & Rows.of(-1.0, np.zeros((size - len(gate.offset), joints))) for gate in gates]
    parts = zip(*((gate.cos, gate.sin, gate.linear, gate.offset) for gate in filled), strict=True)
    return Rows(*(np.repeat(part, repeats, axis=0)[:, None] for part in parts))
