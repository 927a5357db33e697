"""Between the plane's angles and the robot's own joints."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lift_planner.body.body import Body
from lift_planner.body.parts import Drive
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

CURVE_STEP = np.radians(0.25)


class JointMap:
    """`names` are the driven joints and then the held ones. With no `drives`, the body's own."""

    def __init__(self, body: Body) -> None:
        drives = [
            (index, drive)
            for index, link in enumerate(body.links)
            for drive in link.drives or [Drive(link.joint)]
        ]
        held = body.robot.held if body.robot else ()
        self.names = [drive.joint for _, drive in drives] + [joint.joint for joint in held]
        self._links = np.array([index for index, _ in drives] + [0] * len(held))
        self._signs = np.array([drive.sign for _, drive in drives] + [0.0] * len(held))
        offsets = [np.radians(drive.offset_deg) for _, drive in drives]
        self._offsets = np.array(offsets + [joint.position for joint in held])
        self._curves = {}
        for column, (_, drive) in enumerate(drives):
            if drive.curve_deg:
                from scipy.interpolate import CubicSpline

                self._curves[column] = CubicSpline(*np.radians(drive.curve_deg).T)
        ranges = np.radians([link.range_deg for link in body.links])
        steps = int(np.ptp(ranges, axis=1).max() / CURVE_STEP) + 2
        self._sweep = np.linspace(ranges[:, 0], ranges[:, 1], steps)
        self._swept = self.positions(self._sweep)
        self._members = np.eye(len(ranges))[self._links] * np.abs(self._signs)[:, None]

    @property
    def ranges(self) -> Floats:
        """The least and the greatest position (names, 2) that any posture gives each joint."""
        return np.column_stack([self._swept.min(axis=0), self._swept.max(axis=0)])

    def positions(self, angles: ArrayLike) -> Floats:
        """Return (..., names) for the plane's `angles` (..., links)."""
        own = np.asarray(angles)[..., self._links]
        positions = self._offsets + self._signs * own
        for column, curve in self._curves.items():
            positions[..., column] = curve(own[..., column])
        return positions

    def motion(self, motion: Trajectory) -> Trajectory:
        """Return a motion in the plane as one of the robot's own joints."""
        speeds = self._slopes(motion.angles) * motion.speeds[:, self._links]
        return Trajectory(motion.times, self.positions(motion.angles), speeds)

    def angles(self, positions: Sequence[float] | Floats) -> Floats:
        """Return the posture in the plane that is nearest to measured `positions`."""
        misses = (self._swept - positions) ** 2 @ self._members
        near = self._sweep[misses.argmin(axis=0), np.arange(misses.shape[1])]
        slopes = self._slopes(near)
        along = (slopes * (positions - self.positions(near))) @ self._members
        return near + along / (slopes**2 @ self._members)

    def _slopes(self, angles: Floats) -> Floats:
        own = angles[..., self._links]
        slopes = self._signs * np.ones_like(own)
        for column, curve in self._curves.items():
            slopes[..., column] = curve(own[..., column], 1)
        return slopes
