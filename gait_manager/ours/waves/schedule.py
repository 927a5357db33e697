"""Who rests in which step of a tailored gait. Tables have a row for each step."""

import math
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Bools, Floats
from worm_control.model.gaits.steps import NOTICE


class Train(NamedTuple):
    """A wave: each segment rests for `rest` of a period's `steps`, so many after the one ahead."""

    steps: int
    rest: int
    spacing: int
    hops: bool = False

    def rests(self, segments: int) -> Bools:
        return places(self.steps, self.spacing, segments) < self.rest


class Relay(NamedTuple):
    """The hold stays at the head, passes along the body, stays at the tail, and jumps to the head.

    While it stays at an end, all links add their speeds. With no `travel` it jumps both ways.
    """

    steps: int
    travel: int  # steps in which it passes from the `holders` at the head to those at the tail
    holders: int
    overlap: int  # steps for which the next holds before one lets go. Below 0, the body coasts
    gap: int = 0  # steps by which that is less in the jump to the head

    @property
    def hops(self) -> bool:
        return self.overlap < max(self.gap, 0)

    def rests(self, segments: int) -> Bools:
        place, holders = np.arange(segments), self.holders
        delay = self.travel / max(segments - holders - 1, 1)
        lands, leaves = np.round((place - holders) * delay) - self.overlap, np.round(place * delay)
        if not self.travel:
            lands[holders:-holders] = math.inf
        jump = (self.travel - self.steps) // 2
        lands[:holders] = jump - self.overlap + (self.gap + 1) // 2
        leaves[-holders:] = jump + self.steps - self.gap // 2
        since = (np.arange(self.steps)[:, None] - np.minimum(lands, self.steps)) % self.steps
        return (since <= leaves - lands) & (leaves > lands)


Schedule = Train | Relay


def places(steps: int, spacing: int, segments: int) -> np.ndarray:
    """Return each segment's place in its pattern."""
    return (spacing * np.arange(segments) - np.arange(steps)[:, None]) % steps


def anchors(rests: Bools) -> Bools:
    """A segment lands during the first step of its rest, and holds from the second."""
    return rests & np.roll(rests, 1, axis=0)


def closures(holds: Bools, closing: float) -> Floats:
    """Return how far each clamp is shut as each step begins and ends, in `closing` steps."""
    since, until = (
        np.cumprod([np.roll(holds, way * k, axis=0) for k in range(1, NOTICE + 1)], axis=0).sum(0)
        for way in (1, -1)
    )
    rested = np.array([np.minimum(since, until + 1), np.minimum(since + 1, until)])
    return holds * np.minimum(rested / max(closing, 1e-9), 1.0)


def gearing(rests: Bools) -> float:
    """Return the most that the body's mean speed can be, in link speeds."""
    place = np.arange(rests.shape[1])
    apart = np.where(rests[:, None], np.abs(place[:, None] - place), math.inf).min(axis=2)
    return float(apart[rests.any(axis=1)].mean())
