"""What the fit may change: the `Unknowns`, and then the logarithms of the masses' factors."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft

from worm_bringup.studies.identify.motion import Movement
from worm_common.arrays import Floats

_MASS_GROUPS = 20
"""A longer body's masses are fitted in so many groups, which keeps the time linear."""


class Unknowns(NamedTuple):
    stiffness: float
    damping: float
    link_friction: float
    friction: float
    tension: float  # at the rest length: a force sensor's bias, or a spring's preload
    delay: float  # [s] from a logged force to its effect, in the mean
    lag_squared: float  # how far that effect is spread out in time


MASSES = slice(len(Unknowns._fields), None)
TIMING = slice(Unknowns._fields.index("delay"), MASSES.start)
RUBBING = Unknowns._fields.index("link_friction")


class Model:
    """The masses and the acting forces that a row of values stands for."""

    def __init__(self, movement: Movement, forces: Floats) -> None:
        self.movement, count = movement, len(movement.masses)
        self.group_count = min(count, _MASS_GROUPS)
        self.groups = np.arange(count) * self.group_count // count
        self.fft_size = fft.next_fast_len(len(forces), real=True)
        padded = np.pad(movement.smooth(forces), ((0, self.fft_size - len(forces)), (0, 0)), "edge")
        self._spectrum = fft.rfft(padded.T)
        self._turns = 2j * math.pi * fft.rfftfreq(self.fft_size, movement.log.period)
        self._held = np.cosh(0.5 * self._turns * movement.log.period)  # a force lasts its sample

    def masses(self, values: Floats) -> Floats:
        return self.movement.masses * np.exp(values[MASSES])[self.groups]

    def acting(self, values: Floats) -> "Acting":
        """A lag's spread counts apart from its delay, so that both have a slope at no lag."""
        (delay, lag_squared), turns = values[TIMING], self._turns
        lag = math.sqrt(abs(lag_squared))
        spread_out = (np.exp(turns * lag) / (1.0 + turns * lag)) ** math.copysign(1, lag_squared)
        response = np.exp(-turns * delay) * spread_out * self._held
        forces = fft.irfft(self._spectrum * response, self.fft_size).T
        return Acting(forces[: len(self.movement.lengths)], np.abs(response) ** 2)


class Acting(NamedTuple):
    """The logged forces as they act, and the share of each frequency's power that does."""

    forces: Floats
    passed: Floats
