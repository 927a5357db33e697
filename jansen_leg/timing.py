"""How the crank speeds up and slows down over a stride."""

import dataclasses
from typing import Annotated, Any, Literal

import numpy as np

from jansen_leg.linkage.dimensions import Direction, Offset
from worm_common.arrays import Floats
from worm_common.settings.records import Range, SettingError, Settings

MAX_HARMONICS = 50
Cadence = Annotated[float, Range(0.0, 240.0)]
"""Steps a minute. A stride, which is one crank turn, is two steps."""


Drive = Literal["one-leg", "one-shaft", "two-motors"]
"""A second leg is half a stride behind. On one shaft, its crank is half a turn behind."""


def strides_per_second(cadence: float) -> float:
    return cadence / 120.0


def fourier_terms(fractions: Any, harmonics: int, order: int = 0) -> Floats:
    """Return the `order`-th derivative by stride angle of each cosine, then of each sine.

    The terms are along a new last axis. The first cosine is the constant.
    """
    numbers = np.arange(harmonics + 1)
    waves = (1j * numbers) ** order * np.exp(2j * np.pi * np.multiply.outer(fractions, numbers))
    return np.concatenate([waves.real, waves.imag[..., 1:]], axis=-1)


@dataclasses.dataclass(frozen=True)
class CrankProfile(Settings):
    """The crank angle at stride fraction t: phase + direction (360 t + a Fourier series in t)."""

    phase_deg: Offset = 0.0
    direction: Direction = 1
    cosines_deg: tuple[Offset, ...] = ()
    sines_deg: tuple[Offset, ...] = ()

    def check(self) -> None:
        if not len(self.cosines_deg) == len(self.sines_deg) <= MAX_HARMONICS:
            raise SettingError("sines_deg", f"give one for each cosine, {MAX_HARMONICS} at most.")
        if self.speed_range()[0] <= 0.0:
            raise SettingError("", "this profile stops the crank or turns it back.")

    def angle(self, fractions: Any, order: int = 0) -> Any:
        """Return the crank angle [rad] at stride fractions, or its first or second derivative."""
        series = np.radians([self.direction * self.phase_deg, *self.cosines_deg, *self.sines_deg])
        lead = fourier_terms(fractions, len(self.sines_deg), order) @ series * (2 * np.pi) ** order
        return self.direction * (lead + 2.0 * np.pi * (fractions, 1.0, 0.0)[order])

    def fraction_at(self, angle: float) -> float:
        """Return the stride fraction, whole strides included, at which the crank has `angle`."""
        strides = round(self.direction * (angle - self.angle(0.0)) / (2.0 * np.pi))
        fractions = strides + np.linspace(-1.0, 1.0, 401)
        found = np.interp(self.direction * angle, self.direction * self.angle(fractions), fractions)
        return float(found - (self.angle(found) - angle) / self.angle(found, 1))

    def suits_one_shaft(self) -> bool:
        """Tell whether half a stride is always half a turn, which takes even harmonics only."""
        return not any(self.cosines_deg[::2] + self.sines_deg[::2])

    def speed_range(self) -> tuple[float, float]:
        """Return the least and the greatest speed, as multiples of the mean."""
        speeds = self.angle(np.arange(1000) / 1000, order=1) * self.direction / (2.0 * np.pi)
        return float(speeds.min()), float(speeds.max())
