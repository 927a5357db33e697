"""The gaps between pairs as constraints for the solver, with their slopes."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.body.solids import FOOT_LINK, Solid
from lift_planner.planning.constraints import hexagon
from lift_planner.solver.interior_point import Linearised
from lift_planner.task.scene import Block
from lift_planner.task.workspace import CHECKED_SHARE, MAX_SAG, SCENE_CLEARANCE, Box, Workspace
from worm_common.arrays import Bools, Floats, Ints

FUNNEL, CHIMNEY = 1.5 * SCENE_CLEARANCE, 0.006
"""In body heights. This far from an end, a pair that is too near there has half of its clearance.

The second is sideways only, for what bears the box: it goes straight up until its sag is taken up.
"""
SWEPT_HASTE = 0.5
"""A sweep asks for its clearance later than the samples do, which have the slopes."""
SNUG_SHARE = 1.003 * CHECKED_SHARE
"""Of a clearance: what the check insists on, and a little for round-off."""
OVERLOAD = 1.15
"""Sag is reckoned for this much more torque: a heavier load, and inertia."""


@dataclass(frozen=True)
class GapConstraints:
    """Fields up to `bears` have one entry for each pair. Lengths are in body heights.

    From one centre to the other is `levers` @ exp(i tilts) + `offset` + `shift` * stance.
    Half edge k is `sizes`[k] long, and points along `units`[k] on the link `links`[k].
    The gap needed grows from `least` to `clearance` as the wrist leaves each of its `rests`.
    It is needed twice: with the tilts changed by Re(`sag` @ exp(i tilts)), and as planned, where
    it may be `leeway` less at a rest.
    """

    levers: np.ndarray
    offset: np.ndarray
    shift: Floats
    sizes: Floats
    units: np.ndarray
    links: Ints
    radius: Floats
    clearance: Floats
    least: Floats
    leeway: Floats
    bears: Ints
    lengths: Floats
    rests: tuple[tuple[complex, float], ...]
    sag: np.ndarray

    @classmethod
    def of(cls, space: Workspace, lifter: Lifter) -> "GapConstraints":
        body, count, height = space.body, len(space.pairs), space.body.height
        lengths = np.array([link.length for link in body.links])
        levers, offset = np.zeros((count, len(lengths)), complex), np.zeros(count, complex)
        edges, links = np.zeros((count, 3), complex), np.full((count, 3), FOOT_LINK)
        shift, radius = np.zeros((2, count))
        for row, pair in enumerate(space.pairs):
            used = 0
            for sign, thing in ((1.0, pair.first), (-1.0, pair.second)):
                if isinstance(thing, Solid):
                    middle = (thing.start + thing.end) / 2.0
                    if thing.link == FOOT_LINK:
                        offset[row] += sign * middle
                    else:
                        levers[row, : thing.link] += sign * lengths[: thing.link]
                        levers[row, thing.link] += sign * middle
                    edges[row, used], links[row, used] = thing.end - middle, thing.link
                    radius[row] += thing.radius
                    used += 1
                else:
                    edges[row, 1:] += thing.half.real, 1j * thing.half.imag
                if isinstance(thing, Box):
                    levers[row] += sign * lengths
                if isinstance(thing, Block):
                    offset[row] -= thing.centre - 1j * body.ankle_height
                    shift[row] = 1.0
        # A missing edge has no length, and a direction that is unlikely to be another's.
        units = np.exp(1j * np.where(edges == 0.0, [0.7, 1.9, 2.6], np.angle(edges)))
        clearance = np.array([pair.clearance for pair in space.pairs])
        return cls(
            *(levers / height, offset / height, shift, np.abs(edges) / height, units, links),
            *(radius / height, clearance / height),
            np.array([pair.least for pair in space.pairs]) / height,
            np.zeros(count),
            np.array([pair.bears for pair in space.pairs], dtype=int),
            lengths / height,
            tuple(((at - 1j * body.ankle_height) / height, float(own)) for at, own in space.rests),
            -OVERLOAD * np.cumsum(lifter.torque_levers(), axis=0) / body.servo_stiffness,
        )

    def __len__(self) -> int:
        return len(self.offset)

    def only(self, kept: Bools) -> "GapConstraints":
        names = [field.name for field in fields(self)]
        names = names[: names.index("bears") + 1]
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def narrowed(self, share: float) -> "GapConstraints":
        """Return constraints that ask for this share of each clearance."""
        clearance = share * self.clearance
        return replace(self, clearance=clearance, least=np.minimum(self.least, clearance))

    def snug(self) -> "GapConstraints":
        """Let the box be planned as near to the body as is checked, at a rest."""
        held = (self.shift == 0.0) & (self.sizes[:, 2] > 0.0) & (self.least == self.clearance)
        return replace(self, leeway=held * (1.0 - SNUG_SHARE) * self.clearance)

    def allowing(self, poses: Floats) -> "GapConstraints":
        """Return constraints that these fixed ends meet, even as they sag."""
        if not (len(self) and len(poses)):
            return self
        gaps = self.gaps(self.sagging(poses)).min(axis=(0, 1))
        return replace(self, least=np.where(self.bears, self.least, np.minimum(self.least, gaps)))

    def lacking(self, poses: Floats, kept: float = 1.0) -> Floats:
        """Return by how much (..., pairs) each gap falls short, as planned or as it sags.

        With `kept` under 1, that share of a clearance will do, and it may come later.
        """
        if not len(self):
            return np.zeros((*poses.shape[:-1], 0))
        needed = self._needed(poses, kept**2 / 2.0 if kept < 1.0 else 1.0)[0]
        return (np.minimum(needed, kept * needed) - self.gaps(self.sagging(poses))).max(axis=0)

    def gaps(self, poses: Floats) -> Floats:
        """Return the gaps (..., pairs) for tilts followed by the stance."""
        if not len(self):
            return np.zeros((*poses.shape[:-1], 0))
        return hexagon.distance(*self._hexagons(poses)) - self.radius

    def __call__(self, inputs: Floats) -> Linearised:
        """Return what each gap lacks, in the tilts, the stance and the minimised variable.

        The sag's own slopes, a fiftieth of the others, are left out.
        """
        gaps, slopes, bends = self.linearised(self.sagging(inputs[..., :-1]))
        needed, easing = self._needed(inputs[..., :-1], with_slopes=True)
        slopes[..., self._funnelled, :-1] += easing
        values, bends = np.concatenate(needed - gaps, axis=-1), np.concatenate(bends, axis=-2)
        return Linearised(values, np.concatenate(slopes, axis=-2), _curvature(bends))

    def roughly(self, inputs: Floats) -> Linearised:
        """Return half as many constraints, for half the work: the sag is taken to first order."""
        poses = inputs[..., :-1]
        gaps, slopes, bends = self.linearised(poses)
        closing = (slopes[..., :-1] @ (self.sagging(poses)[1] - poses)[..., None])[..., 0]
        (planned, sagging), easing = self._needed(poses, with_slopes=True)
        slopes[..., self._funnelled, :-1] += easing[0]
        values = np.maximum(planned, sagging + closing) - gaps
        return Linearised(values, slopes, _curvature(bends))

    def swept(self, inputs: Floats) -> Linearised:
        """Return the same for a box and blocks, all the way from one set of tilts to a second.

        Corners are sharp, so that a box could otherwise cut one between two samples.
        """
        count = len(self.lengths)
        ends = inputs[..., :-2].reshape(-1, 2, count).swapaxes(0, 1)
        stance = np.broadcast_to(inputs[..., -2].reshape(-1, 1), (*ends.shape[:-1], 1))
        poses = np.concatenate([ends, stance], axis=-1)
        reach = self.lengths * np.exp(1j * self.sagging(poses)[..., :-1])  # sag, end, sample, link
        first, second = reach.sum(axis=-1, keepdims=True).swapaxes(0, 1)
        point, units, sizes = self._swept_hexagons(first, second, stance[0])
        gaps, way, along = hexagon.nearest(point, units, sizes)
        shares = 0.5 + np.multiply.outer([0.5, -0.5], along[0] / sizes[0])  # end, sag, sample, pair
        turning = (shares * way.conj())[..., None] * reach.swapaxes(0, 1)[..., None, :]
        # The constraints at the samples see to what a rest allows, so the lesser need will do.
        needed = self._needed(poses, SWEPT_HASTE)[0].min(axis=1)
        shared = np.stack([-way.real, 0.0 * gaps], axis=-1)
        slopes = np.concatenate([*turning.imag, shared], axis=-1)
        values = np.concatenate(needed - gaps, axis=-1)[None]
        return Linearised(values, np.concatenate(slopes, axis=-2)[None], lambda _: 0.0 * inputs)

    def cuts(self, first: Floats, second: Floats) -> Floats:
        """Return how deep the box or the hand would cut a block, going straight between poses."""
        hand = (self.shift == 1.0) & (self.links[:, 0] == len(self.lengths) - 1)
        blocks = self.only(self.box_and_block | hand)
        ends = (self.lengths * np.exp(1j * np.array([first, second])[..., :-1])).sum(axis=-1)
        hexagons = blocks._swept_hexagons(ends[0, :, None], ends[1, :, None], first[:, -1:])
        return (blocks.radius - hexagon.distance(*hexagons)).max(axis=1, initial=0.0)

    def _swept_hexagons(
        self, first: np.ndarray, second: np.ndarray, stance: Floats
    ) -> tuple[np.ndarray, np.ndarray, Floats]:
        half = (second - first) / 2.0 + 1e-9 * (1 + 2j)  # which gives a box at rest some direction
        units = np.array(np.broadcast_arrays(half / np.abs(half), 1.0, 1j))
        sizes = np.array(np.broadcast_arrays(np.abs(half), *self.sizes.T[1:]))
        return (first + second) / 2.0 + self.offset + stance, units, sizes

    @property
    def box_and_block(self) -> Bools:
        return (self.shift == 1.0) & (self.sizes[:, 0] == 0.0) & (self.radius == 0.0)

    def linearised(self, poses: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the gaps, the slopes of their negatives, and those slopes' own in each tilt."""
        point, units, sizes = self._hexagons(poses)
        gaps, way, along = hexagon.nearest(point, units, sizes)
        count = len(self.lengths)
        turning = self.levers * np.exp(1j * poses[..., None, :count])
        for k in range(2):  # the third is never on a link
            own = np.flatnonzero(self.links[:, k] != FOOT_LINK)
            turning[..., own, self.links[own, k]] -= (along[k] * units[k])[..., own]
        turning *= way.conj()[..., None]
        slopes = np.zeros((*gaps.shape, count + 2))
        slopes[..., :count], slopes[..., count] = turning.imag, -way.real * self.shift
        return gaps - self.radius, slopes, turning.real

    def sagging(self, poses: Floats) -> Floats:
        """Return the poses as planned and as they sag, along a new first axis."""
        both = np.stack([poses, poses])
        both[1, ..., :-1] += np.einsum("...j,ij->...i", np.exp(1j * poses[..., :-1]), self.sag).real
        return both

    def _needed(
        self, poses: Floats, haste: float = 1.0, with_slopes: bool = False
    ) -> tuple[Floats, Floats]:
        """Return the gaps (2, ..., pairs) to keep without and with sag, and maybe their slopes."""
        reach = self.lengths * np.exp(1j * poses[..., :-1])
        # For each value of `bears`: 0 at a rest and 1 far from all, or sideways of one that bears.
        kinds = np.arange(2 ** len(self.rests))
        aloft = np.ones((*poses.shape[:-1], len(kinds)))
        slopes = np.zeros((*aloft.shape, poses.shape[-1]))
        for rest, (spot, in_scene) in enumerate(self.rests):
            away = reach.sum(axis=-1, keepdims=True) + in_scene * poses[..., -1:] - spot
            pull = haste * np.where(kinds & 2**rest, away.real / CHIMNEY**2, away / FUNNEL**2)
            near = 1.0 / (1.0 + (pull.conj() * away).real)
            if with_slopes:
                moves = np.concatenate([1j * reach, np.full_like(away, in_scene)], axis=-1)
                leaving = (
                    (2.0 * aloft * near**2 * pull.conj())[..., None] * moves[..., None, :]
                ).real
                slopes = slopes * (1.0 - near)[..., None] + leaving
            aloft = aloft * (1.0 - near)
        kind, growth = self.bears, self.clearance - self.least
        growth = np.array([growth + self.leeway, growth + MAX_SAG * (kind > 0)]).reshape(
            2, *[1] * (poses.ndim - 1), -1
        )
        needed = self.clearance - growth * (1.0 - aloft[..., kind])
        if with_slopes:
            slopes = growth[..., self._funnelled, None] * slopes[..., kind[self._funnelled], :]
        return needed, slopes

    @cached_property
    def _funnelled(self) -> Ints:
        """The pairs whose need changes near a rest. Only theirs has slopes."""
        return np.flatnonzero((self.bears > 0) | (self.least - self.leeway != self.clearance))

    def _hexagons(self, poses: Floats) -> tuple[np.ndarray, np.ndarray, Floats]:
        axes = np.exp(1j * poses)
        axes[..., FOOT_LINK] = 1.0
        point = np.einsum("...j,pj->...p", axes[..., :-1], self.levers)  # no BLAS threads
        point += self.offset + self.shift * poses[..., -1:]
        units = np.stack([axes[..., self.links[:, k]] * self.units[:, k] for k in range(3)])
        return point, units, self.sizes.T.reshape(3, *[1] * (point.ndim - 1), -1)


def _curvature(bends: Floats) -> Callable[[Floats], Floats]:
    def curvature(weights: Floats) -> Floats:
        on_tilts = (weights[..., None, :] @ bends)[..., 0, :]
        return np.concatenate([on_tilts, np.zeros((*on_tilts.shape[:-1], 2))], axis=-1)

    return curvature
