"""The head's slope from an IMU, however it is mounted, and with or without an orientation."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from worm_common.safety.interlock import JointError
from worm_control.model.rotations import (
    NO_TURN,
    Quaternion,
    Vector,
    from_rpy,
    inverse,
    is_rotation,
    multiply,
    rotate,
    yaw_of,
)
from worm_control.model.settings import GRAVITY

HEAD = "base_link"
SMOOTHING = 0.15
"""[s] of each of two lags. It averages out a hop; without a gyro the slope is twice this late."""
_SETTLING = 4.0 * SMOOTHING
"""[s] after which a tenth of the first sample's noise is left."""
_LONGEST_GAP = 0.25
_UPSIDE_DOWN = -0.5
"""The cosine of a tilt of 120 degrees, which no ground explains."""


class ImuSample(NamedTuple):
    """In the IMU's own `frame`, in SI units. What it does not measure is None."""

    time: float
    frame: str
    orientation: Quaternion | None
    acceleration: Vector | None
    turn_rate: Vector | None


class Mounting:
    """How each frame is turned on the head: as `rpy_deg` says, or else as fixed transforms do."""

    def __init__(self, rpy_deg: Sequence[float] | None = None) -> None:
        self._given = None if rpy_deg is None else from_rpy(*map(math.radians, rpy_deg))
        self._parents: dict[str, tuple[str, Quaternion]] = {}

    def add(self, parent: str, child: str, rotation: Quaternion) -> None:
        self._parents[child.lstrip("/")] = parent.lstrip("/"), rotation

    def rotation(self, frame: str) -> Quaternion:
        if self._given:
            return self._given
        rotation, name = NO_TURN, frame.lstrip("/") or HEAD
        for _ in self._parents:  # which bounds the climb, should the transforms form a loop
            if name != HEAD and name in self._parents:
                name, step = self._parents[name]
                rotation = multiply(step, rotation)
        if name != HEAD or not is_rotation(rotation):
            raise JointError(
                f"the mounting of the imu's frame `{frame}` is unknown: give imu_rpy_deg, or"
                f" publish its transform from {HEAD} on this namespace's tf_static"
            )
        return rotation


class Inclinometer:
    """Trusts an orientation. Without one it finds gravity in the accelerometer's reading.

    With each `slope` come `bank` and `yaw`, as a `Reading` has them. Only an orientation has a yaw.
    """

    def __init__(self, mounting: Mounting) -> None:
        self._mounting = mounting
        self._time = self._began_at = -math.inf
        self._turned = self.bank = 0.0
        self.yaw = math.nan
        self._recent: deque[tuple[float, ...]] = deque(maxlen=3)
        self._lags: list[_TwoLags] = []

    def slope(self, sample: ImuSample, travel: float) -> float:
        """Return the slope [rad], or raise why there is none.

        `travel` [m] is how far the head had gone at the last call, by the links' odometry.
        """
        mounting = self._mounting.rotation(sample.frame)
        if sample.orientation is not None:
            if not is_rotation(sample.orientation):
                raise JointError("the orientation on imu is NaN, or no unit quaternion")
            self.yaw = yaw_of(multiply(sample.orientation, inverse(mounting)))
            return self._tilt(
                rotate(mounting, rotate(inverse(sample.orientation), (0.0, 0.0, 1.0)))
            )
        if sample.acceleration is None:
            raise JointError(
                "imu has neither an orientation nor an acceleration"
                " (with no such sensor, set sensors.imu: false)"
            )
        turn_rate = rotate(mounting, sample.turn_rate or (0.0, 0.0, 0.0))
        force = rotate(mounting, sample.acceleration)
        if not math.isfinite(sum(force) + turn_rate[1]):
            raise JointError("the acceleration or the angular velocity on imu is NaN")
        return self._from_gravity(sample.time, force, -turn_rate[1], travel)

    def _from_gravity(self, time: float, force: Vector, rising: float, travel: float) -> float:
        step, self._time = time - self._time, time
        if not 0.0 <= step <= _LONGEST_GAP:
            step, self._turned, self._began_at = 0.0, 0.0, time
            self._lags = [_TwoLags(value) for value in (*force, 0.0, travel)]
            self._recent.clear()
        self._turned += rising * step
        # The second difference of `travel` belongs to the sample before the last.
        self._recent.append((*force, self._turned))
        for lag, value in zip(self._lags, (*self._recent[0], travel), strict=True):
            lag.follow(value, step)
        forward, sideways, up, turned, moved = self._lags
        # The head goes in hops. Its own acceleration, smoothed alike, is taken out of the reading.
        gravity = forward.value - moved.acceleration, sideways.value, up.value
        if not 0.5 < (size := math.hypot(*gravity)) / GRAVITY < 2.0:
            raise JointError(f"the acceleration on imu is {size:.3g} m/s^2, which is not gravity")
        if time - self._began_at < _SETTLING:
            raise JointError("the slope from the accelerometer on imu is settling")
        return self._tilt(gravity) + self._turned - turned.value

    def _tilt(self, up: Vector) -> float:
        self.bank = math.atan2(up[1], math.hypot(up[0], up[2]))
        return _slope_of(up)


class _TwoLags:
    """A critically damped low-pass filter, which also gives its output's second derivative."""

    def __init__(self, value: float) -> None:
        self.value = self._middle = value
        self.acceleration = 0.0

    def follow(self, target: float, step: float) -> None:
        share = step / (SMOOTHING + step)
        self._middle += share * (target - self._middle)
        self.value += share * (self._middle - self.value)
        self.acceleration = (target - 2.0 * self._middle + self.value) / SMOOTHING**2


def _slope_of(up: Vector) -> float:
    if up[2] < _UPSIDE_DOWN * math.hypot(*up):
        raise JointError("imu says that the head is upside down: check its mounting")
    return math.atan2(up[0], math.hypot(up[1], up[2]))
