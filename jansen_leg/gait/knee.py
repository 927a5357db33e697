"""How hard a path jerks the knee. Accelerations are per stride squared, so no cadence is needed."""

import numpy as np

from jansen_leg.gait.cycles import POINTS, smoothed
from jansen_leg.gait.human import HumanLeg
from jansen_leg.plane import Points, by_time
from worm_common.arrays import Floats

_HARMONICS = 8
_GENTLEST = 1.0
"""[rad per stride squared]. It stands in for the peak of a knee that does not move."""


def around(loop: Floats) -> Floats:
    """Return a loop's values an instant before, at and after each of the times on its last axis."""
    return np.array([np.roll(loop, 1, -1), loop, np.roll(loop, -1, -1)])


def second_derivative(triple: Floats) -> Floats:
    """Differentiate what `around` returns."""
    return (triple[0] - 2.0 * triple[1] + triple[2]) * triple.shape[-1] ** 2


def recorded_peak(leg: HumanLeg, target: Points) -> float:
    """Return the recording's peak, smoothed: noise near a straight knee would inflate it."""
    count = min(len(target), POINTS)
    angles = leg.knee_angle(np.abs(by_time(target, np.arange(count) / count)))
    curves = angles, smoothed(angles, _HARMONICS).real
    peak = min(float(np.abs(second_derivative(around(curve))).max()) for curve in curves)
    return max(peak, _GENTLEST)


def acceleration_ratio(
    leg: HumanLeg, distances: Floats, target: Points, farther: Floats | float = 0.0
) -> float:
    """Return the knee's peak over the recording's, given the ankle's distances from the hip.

    Each instant is taken in a build of its own, whose foot is `farther` out.
    """
    peak = np.abs(second_derivative(leg.knee_angle(around(distances) + farther))).max()
    return float(peak) / recorded_peak(leg, target)
