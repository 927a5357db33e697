"""Who rests in which step of a tailored wave."""

import math
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Bools, Floats
from worm_control.model.gaits.steps import NOTICE


class Schedule(NamedTuple):
    """Each segment rests for `rest` of a period's `steps`, so many after the one ahead."""

    steps: int
    rest: int
    spacing: int

    def places(self, segments: int) -> np.ndarray:
        """Return each segment's place in its pattern, in each step. The first `rest` are rests."""
        return (self.spacing * np.arange(segments) - np.arange(self.steps)[:, None]) % self.steps

    def moves(self, segments: int) -> Bools:
        return self.places(segments) >= self.rest

    def anchors(self, segments: int) -> Bools:
        """A segment lands during the first step of its rest, and holds from the second."""
        return self.places(segments) < self.rest - 1

    def closures(self, segments: int, closing: float) -> Floats:
        """Return how far each clamp is shut as each step begins and ends, in `closing` steps."""
        left = self.places(segments) + np.array([1.0, 0.0])[:, None, None]
        rested = np.minimum(left, self.rest - 1 - left).clip(0.0, NOTICE)
        return np.minimum(rested / max(closing, 1e-9), 1.0)

    def gearing(self, segments: int) -> float:
        """Return the most that the body's mean speed can be, in link speeds."""
        apart = np.abs(np.arange(segments)[:, None] - np.arange(segments))
        return float(np.where(self.moves(segments)[:, None], math.inf, apart).min(axis=2).mean())
