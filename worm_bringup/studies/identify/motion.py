"""How each segment moved along the ground, from a log that shows only the links' lengths.

Every signal is smoothed by one window, which keeps a linear law between them exact.
"""

import math

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import convolve1d, maximum_filter1d, minimum_filter1d

from worm_bringup.scenario import Scenario
from worm_bringup.studies.recorded.log import Log
from worm_common.arrays import Floats, Ints
from worm_control.model.settings import GRAVITY

SURE = 4.0
"""Standard deviations from which a signal is no noise."""
_WINDOWS = 0.06 * 1.3 ** np.arange(9)
"""[s] The first is taken in which the noise of a rate is `_RATE_NOISE` of the body's usual
spread of speeds."""
_RATE_NOISE = 0.015
_BIAS_SEEN = 1.5
"""Times the IMU's stated bias. A greater offset means that the course is not as stated."""
_NEARLY_SLIPPING = 0.9
_TRUST = 2.0
"""Windows for which the forces tell the body's speed better than a segment that seems to rest."""
_GUESS = 1e-3
"""The weight of what is only likely: that the slowest segment rests, or that the speed stays."""


def spread(values: Floats) -> float:
    """Return the standard deviation about 0 of the values that are no outliers."""
    return 1.4826 * float(np.median(np.abs(values)))


def noise_of(signal: Floats) -> float:
    """Return a signal's white noise. Its fourth differences hold little else."""
    return float(np.quantile(np.abs(np.diff(signal, 4, axis=0)), 0.68)) / math.sqrt(70.0)


class Movement:
    """Shapes are places about the body's centre; speeds and places are along the ground."""

    def __init__(self, log: Log, scenario: Scenario) -> None:
        self.log, self.scenario, self.masses = log, scenario, np.array(scenario.robot.masses)
        behind = np.cumsum(np.pad(log.lengths, ((0, 0), (1, 0))), axis=1)
        self.raw_shape = np.average(behind, axis=1, weights=self.masses)[:, None] - behind
        noise = max(noise_of(log.lengths), 1e-6 * scenario.robot.rest_length)
        self.length_noise = noise
        for seconds in _WINDOWS:
            self.width = max(2 * round(0.5 * seconds / log.period) - 1, 3)
            self.window = np.hanning(self.width + 2)[1:-1] / (0.5 * self.width + 0.5)
            self.lengths = self.smooth(log.lengths)
            self.rates = np.gradient(self.lengths, log.period, axis=0)
            gain = np.linalg.norm(np.convolve(self.window, [0.5, 0.0, -0.5])) / log.period
            self.rate_noise = noise * float(gain)
            self.shape = self.smooth(self.raw_shape)
            self.shape_rates = np.gradient(self.shape, log.period, axis=0)
            usual = float(np.quantile(np.ptp(self.shape_rates, axis=1), 0.95))
            if self.rate_noise <= _RATE_NOISE * usual:
                break
        self.shape_accelerations = convolve1d(self.shape, [1, -2, 1], axis=0) / log.period**2
        self.still = max(SURE * self.rate_noise * len(self.masses) ** 0.5 / 2.0, 0.02 * usual)
        alike = np.ptp(self.shape_rates, axis=1) < 2.0 * self.still
        self.all_at_rest = maximum_filter1d(self.throughout(alike, self.width), 3 * self.width)
        self.usable = self.throughout(log.measured, margin=self.width)
        self.loaded = np.zeros(self.shape.shape, bool)
        self.slipping = np.zeros(self.shape.shape, bool)
        self.spikes = None if log.spikes is None else log.spikes.copy()
        self._set_speed(-self.shape_rates.min(axis=1))
        if self.spikes is not None:
            for _ in range(2):  # at first, some that seem to move are slipping back under load
                self._weigh_spikes(self.spikes)
                self.follow(self.throughout(self.loaded))

    def smooth(self, signal: Floats) -> Floats:
        return convolve1d(signal, self.window, axis=0, mode="nearest")

    def throughout(self, holds: np.ndarray, margin: int = 0) -> np.ndarray:
        """Return where a condition holds in all of the window."""
        return minimum_filter1d(holds, self.width + 2 * margin, axis=0, mode="constant")

    def moving(self) -> np.ndarray:
        speeds = np.abs(self.speeds) if self.scenario.robot.clamps else self.speeds
        return self.throughout((speeds > self.still) & ~self.loaded) & self.usable[:, None]

    def resting(self) -> np.ndarray:
        still = (np.abs(self.speeds) < self.still) & ~self.slipping
        return self.throughout(still) & self.usable[:, None]

    def normals(self, masses: Floats) -> Floats:
        """Return the force [N] with which each segment presses on the ground."""
        return (masses * GRAVITY * np.cos(self.slopes()) + self.scenario.robot.preload).clip(1e-9)

    def expect_slips(self) -> None:
        """Trust no bristle to rest under about the most that it ever bears: it may be creeping."""
        assert self.spikes is not None
        loads = self.smooth(self.spikes) / self.normals(self.masses)
        self.slipping = self.loaded & (loads > _NEARLY_SLIPPING * np.quantile(loads, 0.99, axis=0))

    def follow(self, holding: np.ndarray, accelerations: Floats | None = None) -> None:
        """Find the body's speed from the segments that hold, and from its known accelerations.

        A segment that holds rests or slips back, so the fastest of them is the best witness.
        """
        count, period, holding = len(holding), self.log.period, holding & ~self.slipping
        holding = holding | self.all_at_rest[:, None]
        held, rates = holding.any(axis=1), self.shape_rates
        best = np.where(holding, rates, -np.inf).max(axis=1, keepdims=True)
        witnesses = holding & (rates > best - self.still)
        mean = (rates * witnesses).sum(axis=1) / witnesses.sum(axis=1).clip(1)
        at_rest = -np.where(held, mean, rates.min(axis=1))
        known = np.full(count, np.nan) if accelerations is None else accelerations
        known = np.where(self.usable & ~self.all_at_rest, known, np.nan)
        changes = 0.5 * period * (known[1:] + known[:-1])
        ties = np.where(np.isnan(changes), _GUESS, (_TRUST * self.width) ** 2)
        pulls = np.diff(ties * np.nan_to_num(changes), prepend=0.0, append=0.0)
        speed = at_rest
        for _ in range(8):
            slipping = (at_rest - speed) / (0.5 * self.still)
            weights = np.where(held, 1.0, _GUESS) / (1.0 + slipping**2) ** 2 + _GUESS
            before = np.append(0.0, ties)
            bands = np.array([-before, weights + before + np.append(ties, 0.0)])
            speed = solveh_banded(bands, weights * at_rest - pulls)
        self._set_speed(speed)

    def sections(self) -> Ints:
        """Return the number of the course's section under each segment."""
        course, places = self.scenario.course, self.centre[:, None] + self.shape
        if course.slope_change == "together":
            places[:] = (self.centre - self.centre[0])[:, None]
        return np.searchsorted([s.start for s in course.sections[1:]], places, side="right")

    def slopes(self) -> Floats:
        """Return each segment's slope [rad]: what the head found there, or else the course's."""
        course, places = self.scenario.course, self.centre[:, None] + self.shape
        stated = np.radians([s.slope_deg for s in course.sections])[self.sections()]
        if self.log.slopes_deg is None:
            return self.smooth(stated)
        at_head = np.radians(self.smooth(self.log.slopes_deg))
        # An IMU's bias would pass for friction. A course that agrees but for that is its zero.
        bias = float(np.median(at_head - stated[:, 0]))
        if abs(bias) < _BIAS_SEEN * abs(math.radians(self.scenario.sensors.imu_bias_deg)):
            at_head -= bias
        if course.slope_change == "together":
            return np.repeat(at_head[:, None], places.shape[1], axis=1)
        ahead = np.maximum.accumulate(places[:, 0])
        return np.interp(places, ahead, at_head)

    def _set_speed(self, speed: Floats) -> None:
        self.speeds = speed[:, None] + self.shape_rates
        self.centre = self.log.period * (np.cumsum(speed) - 0.5 * speed) - self.shape[0, 0]

    def _weigh_spikes(self, spikes: Floats) -> None:
        """Take each cell's bias and noise from the times when its segment moves."""
        free = self.moving()
        if not free.any():
            return
        for cell, unloaded in zip(spikes.T, free.T, strict=True):
            cell -= np.median(cell[unloaded]) if unloaded.any() else 0.0
        least = 1e-3 * float(np.abs(spikes).max())
        self.loaded = np.abs(spikes) > SURE * max(spread(spikes[free]), least)
