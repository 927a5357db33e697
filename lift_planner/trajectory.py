"""Timed waypoints, and the motion between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from worm_common.arrays import Floats


class Trajectory(NamedTuple):
    """Times [s] (k,), with joint angles [rad] and speeds [rad/s] (k, joints).

    Between waypoints each joint follows the cubic that meets both angles and both speeds,
    as joint_trajectory_controller does.
    """

    times: Floats
    angles: Floats
    speeds: Floats

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    def at(self, times: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Return angles, speeds and accelerations. Times past an end count as that end."""
        times = np.clip(times, self.times[0], self.times[-1])
        index = np.searchsorted(self.times[1:-1], times, side="right")
        gap = (self.times[index + 1] - self.times[index])[..., None]
        t = (times - self.times[index])[..., None]
        first, last = self.speeds[index], self.speeds[index + 1]
        mean = (self.angles[index + 1] - self.angles[index]) / gap
        square, cube = (3 * mean - 2 * first - last) / gap, (first + last - 2 * mean) / gap**2
        return (
            self.angles[index] + t * (first + t * (square + t * cube)),
            first + t * (2 * square + 3 * t * cube),
            2 * square + 6 * t * cube,
        )
