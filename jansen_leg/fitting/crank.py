"""Timing a linkage that already has the right shape."""

import dataclasses
import functools
import math

import numpy as np

from jansen_leg.design import Design, stride_fractions
from jansen_leg.fitting.least_squares import Linearised, minimise
from jansen_leg.kinematics import FOOT
from jansen_leg.linkage import Direction
from jansen_leg.metrics import rms
from jansen_leg.plane import Points, by_time, extent
from jansen_leg.timing import CrankProfile, fourier_terms
from worm_common.arrays import Floats

_HARMONICS = 10
_SAMPLES = 100
_SPEEDS = (0.2, 3.0)
"""Multiples of the mean speed between which the crank is held."""
_SMOOTHING = (3e-2, 3e-3, 3e-4)
"""Weights on the crank's acceleration, in turn. The last one is what the motor is spared."""


def with_timing(design: Design, target: Points) -> Design:
    """Give a design its best constant-speed timing, and its best speed profile.

    The two may turn opposite ways: a loop run backward at constant speed can be the nearer in time.
    """
    samples = by_time(target, stride_fractions(min(len(target), 4 * _SAMPLES)))
    steady = [_best_phase(design, samples, direction) for direction in (1, -1)]
    varying = [_best_profile(design, samples, crank) for crank in steady]

    def error(crank: CrankProfile) -> float:
        return rms(design.stride(len(samples), crank)[FOOT] - samples)

    even = min(steady, key=error)
    placement = dataclasses.replace(
        design.placement, phase_deg=even.phase_deg, direction=even.direction
    )
    return dataclasses.replace(design, placement=placement, profile=min(varying, key=error))


def _best_phase(design: Design, samples: Points, direction: Direction) -> CrankProfile:
    """Find the squared error at every phase at once, as two circular correlations."""
    per_sample = math.ceil(3600 / len(samples))
    foot = design.linkage.turn(per_sample * len(samples), design.placement)[FOOT]
    comb = np.zeros((2, len(foot)), complex)
    comb[:, direction * per_sample * np.arange(len(samples))] = np.ones(len(samples)), -2 * samples
    spectra = np.fft.fft([np.abs(foot) ** 2, foot]) * np.fft.fft(comb).conj()
    errors = np.fft.ifft(spectra.sum(axis=0)).real
    return CrankProfile(360.0 * float(errors.argmin()) / len(foot), direction)


def _best_profile(design: Design, samples: Points, steady: CrankProfile) -> CrankProfile:
    """Bend `steady` into the smooth, one-way profile that keeps the foot nearest the samples."""
    fractions = stride_fractions(len(samples))
    harmonics = min(_HARMONICS, len(samples) // 4)
    foot = design.stride(2880, steady)[FOOT]
    tangents = (np.roll(foot, -1) - np.roll(foot, 1)) * len(foot) / (4.0 * np.pi)
    leads, bends = (fourier_terms(fractions, harmonics, order).T for order in (0, 2))
    speeds = fourier_terms(stride_fractions(2 * _SAMPLES), harmonics, 1).T
    speed_slopes = np.hstack([-speeds, speeds])
    speed_limits = np.repeat([1.0 - _SPEEDS[0], _SPEEDS[1] - 1.0], speeds.shape[1])
    weight = 1.0 / (extent(samples) * np.sqrt(len(samples)))

    def linearise(series: Floats, smoothing: float) -> Linearised:
        turned = fractions + series @ leads / (2.0 * np.pi)
        gaps, along = weight * (by_time(foot, turned) - samples), weight * by_time(tangents, turned)
        bend_slopes = np.tile(smoothing / np.sqrt(len(samples)) * bends, (len(series), 1, 1))
        return Linearised(
            np.hstack([gaps.real, gaps.imag, series @ bend_slopes[0]]),
            np.dstack([along.real[:, None] * leads, along.imag[:, None] * leads, bend_slopes]),
            series @ speed_slopes - speed_limits,
            np.tile(speed_slopes, (len(series), 1, 1)),
        )

    series = np.zeros((3, len(leads)))
    series[:, 0] = 0.0, -0.6, 0.6
    for smoothing in _SMOOTHING:
        series, costs = minimise(functools.partial(linearise, smoothing=smoothing), series, 12)
    mean, *waves = np.degrees(series[costs.argmin()])
    phase = (steady.phase_deg + steady.direction * mean) % 360.0
    return CrankProfile(phase, steady.direction, tuple(waves[:harmonics]), tuple(waves[harmonics:]))
