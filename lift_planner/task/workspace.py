"""Which things must stay apart, and by how much. The solver and the check each measure the gaps."""

import itertools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.solids import FOOT_LINK, Solid, placed, solids
from lift_planner.task.scene import Block
from worm_common.arrays import Floats

BODY_CLEARANCE, SCENE_CLEARANCE = 0.003, 0.006
"""Shares of the height that plans keep, with and without sag: 6 and 12 mm on the paper's body."""
CHECKED_SHARE = 0.4
"""The check insists on this much of a clearance. The rest is for between the solver's samples."""
HEADROOM_SHARE = 0.45
"""Of the room over a box in a shelf, this much is kept above it and as much below."""
MAX_SAG = 0.03
"""The share of the height by which the hands may hang under their plan."""
LEVEL = "the level of its support"
SEARCH_STEPS = 20


class Box(NamedTuple):
    """The load: level, centred on the grip, with half sizes x + iz [m]."""

    half: complex
    name: str = "box"


class Pair(NamedTuple):
    """Two things that stay `clearance` [m] apart. At a motion's ends they are `resting` apart.

    If the second `bears` the box at an end, it takes the sag there. That has a bit for each rest.
    """

    first: Solid | Box
    second: Solid | Block
    clearance: float
    resting: float = np.inf
    bears: int = 0

    @property
    def least(self) -> float:
        return min(self.clearance, self.resting)

    @property
    def name(self) -> str:
        return f"{self.first.name} and {self.second.name}"


@dataclass(frozen=True)
class Workspace:
    """A body, what it carries and what stands around it. Without collisions, no `pairs`."""

    body: Body
    box: Box | None = None
    blocks: tuple[Block, ...] = ()
    pairs: tuple[Pair, ...] = ()
    rests: tuple[tuple[complex, bool], ...] = ()
    """Where the wrist is at each end, and whether that is in the scene or from the ankle."""

    @classmethod
    def around(
        cls, body: Body, box: Box | None, blocks: list[Block], loose: tuple[Block, ...] = ()
    ) -> "Workspace":
        """Return every pair that can meet. `loose` are boxes at rest, which the arms straddle."""
        parts, height = solids(body), body.height
        near, far = BODY_CLEARANCE * height, SCENE_CLEARANCE * height
        floor = floor_at("floor", 0.0, height)
        # Neighbours overlap at their joint, and the joint's range keeps them apart.
        own = [
            Pair(one, other, near)
            for one, other in itertools.combinations(parts, 2)
            if abs(one.link - other.link) > 1 and not one.passes(other)
        ]
        own += [Pair(part, floor, near) for part in parts if part.link > 0]
        # Capsules are fatter than what they wrap, so some meet across one short link, or the floor.
        at_ease = cls(body, pairs=tuple(own)).gaps(np.radians([body.rest_posture_deg]), 0.0)[0]
        pairs = []
        for pair, gap in zip(own, at_ease.tolist(), strict=True):
            one, other = pair[:2]
            if (
                isinstance(one, Solid)
                and isinstance(other, Solid)
                and abs(one.link - other.link) > 2
            ):
                pairs.append(pair)
            elif gap > 0.0:
                pairs.append(pair._replace(clearance=min(near, gap / 2.0)))
        for part in parts:
            room = 0.0 if part.link == FOOT_LINK else far
            top = body.ankle_height + sum(link.length for link in body.links[: max(part.link, 0)])
            top += max(abs(part.start), abs(part.end)) + part.radius + room
            pairs += [Pair(part, b, room) for b in blocks if (b.centre - b.half).imag < top]
            if not part.arm and (part.link != FOOT_LINK or part.radius > 0.0):
                pairs += [Pair(part, block, min(room, near)) for block in loose]
                pairs += [Pair(box, part, near)] if box else []
        if box:
            pairs += [Pair(box, block, far) for block in [floor, *blocks, *loose]]
        return cls(body, box, tuple(blocks), tuple(pairs))

    def resting_at(self, spots: list[complex], postures: Floats, stance: float) -> "Workspace":
        """Allow for ends that the user chose: `spots` x + iz of the box, and fixed `postures`.

        A pair may be as near at the ends as it is there. In a tight shelf it keeps midway.
        """
        resting = self.gaps(postures, stance).min(axis=0, initial=np.inf)
        carried = [isinstance(p.first, Box) and isinstance(p.second, Block) for p in self.pairs]
        room, bears = np.inf, np.zeros(len(self.pairs), dtype=int)
        for index, (box, block, *_) in enumerate(self.pairs):
            if isinstance(box, Box) and isinstance(block, Block):
                for spot in spots:
                    gap = float(box_gap(spot, box, block))
                    resting[index] = min(resting[index], gap)
                    if block.centre.imag - block.half.imag >= spot.imag + box.half.imag:
                        room = min(room, HEADROOM_SHARE * gap)
                for rest, spot in enumerate([*spots, *(self._grip(postures) + stance)]):
                    bears[index] += self._under(block, box, spot) * 2**rest
        pairs = [
            Pair(pair.first, pair.second, min(pair.clearance, room if tight else np.inf), *ends)
            for pair, tight, *ends in zip(
                self.pairs, carried, resting.tolist(), bears.tolist(), strict=True
            )
        ]
        rests = [(spot, True) for spot in spots] + [(at, False) for at in self._grip(postures)]
        return replace(self, pairs=tuple(pairs), rests=tuple(rests))

    def supports(self, spot: complex) -> bool:
        """Say whether a box at x + iz stands on something, which then takes its weight."""
        return any(
            isinstance(box, Box) and isinstance(block, Block) and self._under(block, box, spot)
            for box, block, *_ in self.pairs
            if block.name != LEVEL
        )

    def room_under(self, spots: np.ndarray) -> Floats:
        """Return how far [m] a box at each x + iz could sink until it stands on something."""
        room = np.full(len(spots), np.inf)
        for box, block, *_ in self.pairs:
            if isinstance(box, Box) and isinstance(block, Block) and block.name != LEVEL:
                away, both = spots - block.centre, box.half + block.half
                over = (np.abs(away.real) < both.real) & (away.imag > 0.0)
                room[over] = np.minimum(room, away.imag - both.imag)[over]
        return np.minimum(room, self.body.height)

    def _under(self, block: Block, box: Box, spot: complex) -> bool:
        away, both = spot - block.centre, box.half + block.half
        return (
            abs(away.real) < both.real
            and 0.0 < away.imag < both.imag + MAX_SAG * self.body.height / 2
        )

    def above(self, height: float) -> "Workspace":
        """Keep the box's centre over `height` [m], which is that of its lower end."""
        if self.box is None:
            return self
        level = floor_at(LEVEL, height - self.box.half.imag, self.body.height)
        return replace(
            self, pairs=(*self.pairs, Pair(self.box, level, SCENE_CLEARANCE * self.body.height))
        )

    def gaps(self, angles: Floats, stance: float, beyond: float = np.inf) -> Floats:
        """Return the distance [m] (postures, pairs), at most 0 for things that meet.

        `stance` is the ankle's x in the scene. A gap over `beyond` may be understated, down to it.
        """
        parts = solids(self.body)
        ends = dict(zip(parts, np.moveaxis(placed(self.body, parts, angles), 1, 0), strict=True))
        grip = self._grip(angles)
        gaps = np.empty((len(angles), len(self.pairs)))
        for index, (first, second, *_) in enumerate(self.pairs):
            if isinstance(second, Block):
                if isinstance(first, Box):
                    gaps[:, index] = box_gap(grip + stance, first, second)
                    continue
                line, other = ends[first] + stance - second.centre, second.half
                radius = first.radius
            elif isinstance(first, Box):
                line, other = ends[second] - grip[:, None], first.half
                radius = second.radius
            else:  # seen from the second, which is then a rectangle with no height
                span = ends[second][:, 1:] - ends[second][:, :1]
                middle = ends[second].mean(axis=1, keepdims=True)
                line = (ends[first] - middle) * np.exp(-1j * np.angle(span))
                other, radius = (
                    abs(second.end - second.start) / 2.0 + 0j,
                    first.radius + second.radius,
                )
            gaps[:, index] = _nearest_on(line, other, beyond + radius) - radius
        return gaps

    def _grip(self, angles: Floats) -> np.ndarray:
        lengths = [link.length for link in self.body.links]
        return np.exp(1j * np.cumsum(angles, axis=-1)) @ lengths + 1j * self.body.ankle_height


def floor_at(name: str, top: float, size: float) -> Block:
    """Return a block that is endless beside a body of this `size` [m]."""
    return Block.between(name, (-1e3 * size, 1e3 * size), (top - 4.0 * size, top))


def box_gap(centre: np.ndarray | complex, box: Box, block: Block) -> Floats:
    """Return the distance [m] from a box with its centre at x + iz to a block."""
    return _outside(np.asarray(centre) - block.centre, box.half + block.half)


def _outside(points: np.ndarray, half: complex) -> Floats:
    """Return the signed distance from points to an upright rectangle about 0."""
    x, z = np.abs(points.real) - half.real, np.abs(points.imag) - half.imag
    return np.hypot(np.maximum(x, 0.0), np.maximum(z, 0.0)) + np.minimum(np.maximum(x, z), 0.0)


def _nearest_on(lines: np.ndarray, half: complex, beyond: float) -> Floats:
    """Return the least distance along each line (k, 2). It is convex, so halving finds it."""
    middle, step = lines.mean(axis=1), (lines[:, 1] - lines[:, 0]) / 2.0
    least = _outside(middle, half) - np.abs(step)
    near = least < beyond
    if near.any():
        middle, step = middle[near], step[near]
        for _ in range(SEARCH_STEPS if step.any() else 0):
            step = step / 2.0
            ahead, behind = _outside(middle + [[1e-3], [-1e-3]] * step, half)
            middle = middle + np.where(ahead < behind, step, -step)
        least[near] = _outside(middle, half)
    return least
