"""Who holds when: one family, from all links together to short waves along the body."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gait_manager.best_known.crawler import Crawler
from worm_common.arrays import Floats

Flags = NDArray[np.bool_]
STEPS = 24
"""Of a period, in the program whose result counts."""


class Schedule(NamedTuple):
    """A block of `holders` runs from head to tail, and is followed `wavelength` segments later.

    While no block is on the body, the nearer end holds. So with an infinite wavelength the two
    ends take turns, and all links move together.
    """

    wavelength: float
    holders: int
    overlap: int = 0  # `STEPS` by which each hold is longer. Below 0, the body may coast.

    def describe(self, segments: int) -> str:
        if math.isinf(self.wavelength):
            return f"{self.holders} at each end"
        return f"{segments / self.wavelength:.2g} waves, {self.holders} holding in each"

    def rests(self, segments: int, steps: int, longer: int = 0) -> Flags:
        """Return who rests in each step. Each hold lasts `longer` steps more than it says."""
        phases, places = (np.arange(steps)[:, None] + 0.5) / steps, np.arange(segments)
        if self.wavelength <= segments:
            rests = (phases * self.wavelength - places) % self.wavelength < self.holders
        else:
            travel = segments - self.holders
            first = np.floor((phases - 0.5) * self.wavelength + 0.5 * (travel + 1)).clip(0, travel)
            rests = (first <= places) & (places < first + self.holders)
        change = round(self.overlap * steps / STEPS) + longer
        for _ in range(min(abs(change), steps)):
            later = np.roll(rests, 1, axis=0)
            rests = rests | later if change > 0 else rests & later
        return rests

    def stride(self, crawler: Crawler) -> float:
        """Return about how far [m] a period goes if the links use all their range."""
        count, longer = crawler.segments, self.overlap / STEPS
        if math.isinf(self.wavelength):
            links = (count + 1 - 2 * self.holders) / (1.0 + 2.0 * min(longer, 0.0))
        else:
            links = min(self.wavelength, count) * (1.0 - longer) - self.holders
        return 2.0 * crawler.swing * max(links, 1.0)

    def gearing(self, segments: int) -> float:
        """Return the most that the body's speed can be, in link speeds."""
        rests, places = self.rests(segments, STEPS), np.arange(segments)
        apart = np.abs(places[:, None] - places)
        gearings = [apart[resting].min(axis=0).mean() for resting in rests if resting.any()]
        return float(np.mean(gearings)) if gearings else 0.0

    def stands(self, crawler: Crawler) -> bool:
        """Say whether the anchors and actuators bear every step when it is taken slowly."""
        rests = self.rests(crawler.segments, STEPS)
        low = high = np.zeros(STEPS)  # the tension that the segments so far can leave behind them
        for i, resting in enumerate(rests.T):
            low = low + crawler.drags[i] - resting * (crawler.drags[i] + crawler.holds[i])
            high = high + crawler.drags[i] + resting * crawler.clamp_force
            most = crawler.force if i < crawler.segments - 1 else 0.0
            low, high = np.maximum(low, -most), np.minimum(high, most)
            if (low > high).any():
                return False
        return True


def closures(rests: Flags, clamp_steps: float) -> Floats:
    """Return the share of each step for which a clamp is closed, if it moves only during a rest."""
    since, until, steps = np.zeros(rests.shape), np.zeros(rests.shape), len(rests)
    for k in range(2 * steps):
        since[k % steps] = rests[k % steps] * (since[(k - 1) % steps] + 1.0)
        until[-k % steps] = rests[-k % steps] * (until[(1 - k) % steps] + 1.0)
    closed, not_opening = ((time - clamp_steps).clip(0.0, 1.0) for time in (since, until))
    return np.maximum(closed + not_opening - 1.0, 0.0)
