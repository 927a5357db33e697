"""The crank's timing: a first guess at its profile, and what a profile costs in the fit."""

import dataclasses
import math

import numpy as np

from jansen_leg.design import Design, stride_fractions
from jansen_leg.fitting.candidates import Candidates
from jansen_leg.fitting.costs.terms import Terms, probe
from jansen_leg.fitting.goal import Goal
from jansen_leg.gait import knee
from jansen_leg.linkage.kinematics import FOOT, Geometries, joint_positions
from jansen_leg.linkage.statics import Change, virtual_work
from jansen_leg.linkage.tolerance import per_metre, worst_outward
from jansen_leg.plane import Points, by_length, by_time, even_turn, extent
from jansen_leg.timing import CrankProfile, fourier_terms
from worm_common.arrays import Floats

_SPEEDS = (0.2, 3.0)
"""Multiples of the mean speed between which the crank is held."""
_SMOOTHING = 8e-4
"""Weight on the crank's acceleration, which the motor pays for."""
_KNEE_SHARE = 0.93
"""Of the limit on the knee's acceleration. The rest is for the instants between samples."""
_SPEED_WEIGHT, _KNEE_WEIGHT = 0.02, 1e-3
"""They bring the limits on speed and acceleration to the scale of those on length."""
_NEAR_STRAIGHT = 1e-4
"""[m] from the leg's reach."""
_MAX_INSTANTS = 240
"""Only the finest grids have more, to find a sharp peak of the knee's acceleration."""
_MATCHED = 240
_FIRST_HARMONICS = 6.0
"""A first guess fades out above this harmonic: a cusp makes the match by length jump."""


class TimedTerms:
    """The terms that depend on when the foot is where. Candidates may have a profile, or none."""

    def __init__(self, goal: Goal, steps: int) -> None:
        self._goal = goal
        self._times = stride_fractions(min(len(goal.target), steps, _MAX_INSTANTS))
        self._samples = by_time(goal.target, self._times)
        self._instants = stride_fractions(max(min(2 * steps, _MAX_INSTANTS), steps))
        self._leads, self._bends = (_waves(goal, self._times, order) for order in (0, 2))
        self._fine_leads, self._speeds = (_waves(goal, self._instants, order) for order in (0, 1))
        if goal.leg is not None:
            self._knee_limit = (
                _KNEE_SHARE
                * goal.limits.knee_acceleration
                * knee.recorded_peak(goal.leg, goal.target)
            )

    def errors(self, candidates: Candidates, geometries: Geometries, weight: float) -> list[Terms]:
        """Return the foot's distances from the target at even times, and the crank's roughness."""
        count = len(self._times)
        directions = np.repeat([1.0, 1j], count) * weight / extent(self._goal.target) / count**0.5
        turns = np.tile(_turns(candidates, self._times, self._leads), 2)
        gaps, slopes = probe(geometries, turns, FOOT, directions, np.tile(self._samples, 2))
        terms = [(gaps, _with_profile(candidates, slopes, np.tile(self._leads, 2)))]
        if _series(candidates).size:
            terms.append(_linear(candidates, _SMOOTHING / count**0.5 * self._bends))
        return terms

    def speed_excesses(self, candidates: Candidates) -> list[Terms]:
        if not _series(candidates).size:
            return []
        extra, slopes = _linear(candidates, self._speeds)
        from_middle = 1.0 + extra - np.mean(_SPEEDS)
        excesses = np.abs(from_middle) - np.ptp(_SPEEDS) / 2.0
        return [(_SPEED_WEIGHT * excesses, _SPEED_WEIGHT * np.sign(from_middle)[:, None] * slopes)]

    def knee_excesses(self, candidates: Candidates, geometries: Geometries) -> Terms:
        """Limit the knee's acceleration in the worst build at each instant."""
        leg = self._goal.leg
        assert leg is not None
        turns = _turns(candidates, self._instants, self._fine_leads)
        foot, _ = virtual_work(geometries, turns, np.full(turns.shape, FOOT), turns)
        distances, slopes = probe(geometries, turns, FOOT, foot / np.abs(foot))
        drift = 1e-3 * self._goal.limits.tolerance_mm * worst_outward(per_metre(slopes, geometries))
        distances = knee.around(distances)[:, None] + np.array([drift, -drift])
        # The knee's angle has no slope past the leg's reach, so there the gap to it fades out.
        fading = np.exp(np.minimum((leg.reach - distances) / _NEAR_STRAIGHT - 1.0, 0.0))
        distances = np.where(fading < 1.0, leg.reach - _NEAR_STRAIGHT * fading, distances)
        angles = leg.knee_angle(distances)
        shares = knee.second_derivative(angles) / self._knee_limit
        bending = -fading * distances / (leg.thigh * leg.shank * np.sin(angles) + 1e-9)
        bending *= _KNEE_WEIGHT / self._knee_limit * np.sign(shares)
        # A straighter knee jerks more, except where the terms of its acceleration cancel.
        outward = np.abs(shares[0]) >= np.abs(shares[1])
        shares = np.where(outward, shares[0], shares[1])
        bending = np.where(outward, bending[:, 0], bending[:, 1])
        slopes = knee.around(_with_profile(candidates, slopes, self._fine_leads))
        slopes *= bending[:, :, None]
        return _KNEE_WEIGHT * (np.abs(shares) - 1.0), knee.second_derivative(slopes)


def first_profiles(goal: Goal, candidates: Candidates) -> Candidates:
    """Give each candidate a profile. Where shape came first, match the two loops by their length.

    That also settles the direction: the foot must go round the loop as the ankle does.
    """
    waves = _waves(goal, stride_fractions(_MATCHED), 0)
    values = np.pad(candidates.values, ((0, 0), (0, len(waves))))
    spins = candidates.spins.copy()
    if goal.timed:
        return Candidates(values, candidates.hands, spins)
    ankle = by_time(goal.target, stride_fractions(_MATCHED))
    basis = np.vstack([np.ones(_MATCHED), waves])
    feet = joint_positions(candidates.geometries(), even_turn(_MATCHED))[FOOT]
    for row in np.flatnonzero(np.isfinite(feet).all(axis=1)):
        loops = {1.0: feet[row], -1.0: np.roll(feet[row, ::-1], 1)}
        matches = {way: _best_shift(loop, ankle) for way, loop in loops.items()}
        way = min(matches, key=lambda way: matches[way][0])
        along, turned = (
            _shares_of_length(ankle)[:-1] + matches[way][1],
            _shares_of_length(loops[way]),
        )
        strides = np.floor(along) + np.interp(along % 1.0, turned, np.linspace(0, 1, _MATCHED + 1))
        lead = 2.0 * np.pi * (strides - stride_fractions(_MATCHED))
        phase, *series = np.linalg.lstsq(basis.T, lead, rcond=None)[0]
        spins[row] *= way
        values[row, Change.CRANK_ANGLE] += spins[row] * phase
        values[row, len(Change) :] = series / (
            1.0 + (np.tile(goal.harmonics, 2) / _FIRST_HARMONICS) ** 4
        )
    return Candidates(values, candidates.hands, spins)


def with_profile(design: Design, goal: Goal, series: Floats) -> Design:
    """Give a design the profile that starts from its placement's phase and direction.

    Its constant-speed timing becomes the best one in that same direction.
    """
    if not len(series):
        return design
    waves = np.zeros((2, goal.harmonics[-1]))
    waves[:, goal.harmonics - 1] = np.degrees(series).reshape(2, -1)
    place = design.placement
    profile = CrankProfile(place.phase_deg, place.direction, *map(tuple, waves))
    place = dataclasses.replace(place, phase_deg=_best_phase(design, goal.target))
    return dataclasses.replace(design, placement=place, profile=profile)


def _best_phase(design: Design, target: Points) -> float:
    """Find the squared error at every phase at once, as two circular correlations."""
    samples = by_time(target, stride_fractions(min(len(target), 400)))
    per_sample = math.ceil(3600 / len(samples))
    foot = design.linkage.turn(per_sample * len(samples), design.placement)[FOOT]
    comb = np.zeros((2, len(foot)), complex)
    teeth = design.placement.direction * per_sample * np.arange(len(samples))
    comb[:, teeth] = np.ones(len(samples)), -2 * samples
    spectra = np.fft.fft([np.abs(foot) ** 2, foot]) * np.fft.fft(comb).conj()
    return 360.0 * float(np.fft.ifft(spectra.sum(axis=0)).real.argmin()) / len(foot)


def _best_shift(loop: Points, other: Points) -> tuple[float, float]:
    """Return the misfit, and the share of `loop`'s length at which `other` best begins."""
    spectra = [np.fft.fft(by_length(path, _MATCHED) - other.mean()) for path in (loop, other)]
    overlaps = np.fft.ifft(spectra[0] * spectra[1].conj()).real
    return -overlaps.max(), overlaps.argmax() / _MATCHED


def _shares_of_length(loop: Points) -> Floats:
    travelled = np.append(0.0, np.cumsum(np.abs(np.roll(loop, -1) - loop)))
    return travelled / travelled[-1]


def _waves(goal: Goal, fractions: Floats, order: int) -> Floats:
    """Return [term, instant] for the cosines and then the sines that the goal allows."""
    highest = goal.harmonics.max(initial=0)
    return fourier_terms(fractions, highest, order).T[
        np.append(goal.harmonics, goal.harmonics + highest)
    ]


def _series(candidates: Candidates) -> Floats:
    return candidates.values[:, len(Change) :]


def _turns(candidates: Candidates, fractions: Floats, leads: Floats) -> Points:
    series = _series(candidates)
    return np.exp(1j * (2.0 * np.pi * fractions + series @ leads[: series.shape[1]]))


def _with_profile(candidates: Candidates, slopes: Floats, leads: Floats) -> Floats:
    """Extend slopes to the profile's terms, each of which turns the crank a little."""
    if not _series(candidates).size:
        return slopes
    turning = candidates.spins[:, None] * slopes[:, Change.CRANK_ANGLE]
    return np.concatenate([slopes, turning[:, None] * leads], axis=1)


def _linear(candidates: Candidates, waves: Floats) -> Terms:
    slopes = np.pad(waves, ((len(Change), 0), (0, 0)))
    return _series(candidates) @ waves, np.broadcast_to(
        slopes, (len(candidates.values), *slopes.shape)
    )
