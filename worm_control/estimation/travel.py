"""How fast the worm goes and how sure its place is, for a filter such as robot_localization."""

import math

from worm_control.estimation.navigation import VEER
from worm_control.model.body import Body
from worm_control.model.signals import Estimate

UNMEASURED = 1e3
"""The variance of what no sensor sees: with no steering, whether a pipe turns left or right."""
_DRIFT = 0.03
"""The share of the path by which odometry is off, as a standard deviation."""
_IMU_DOUBT = math.radians(1.0)
_HOP_MEMORY = 2.0
"""[s] over which the head's hops about the body's speed are averaged."""


def centre_position(estimate: Estimate) -> float:
    """Return the segments' mean position [m] along the ground."""
    count = len(estimate.masses)
    behind = sum((count - j) * length for j, length in enumerate(estimate.lengths, start=1))
    return float(estimate.header.head_position - behind / count)


class Travel:
    """Variances are in the order x, y, z, roll, pitch, yaw. `speed` is along the head's x."""

    def __init__(self, body: Body) -> None:
        self._body = body
        self._slope_doubt = _IMU_DOUBT if body.has_imu else body.worst_slope + _IMU_DOUBT
        self._floor = (body.position_noise + 1e-3 * body.rest_length) ** 2
        self.time = self.speed = self.pitch_rate = self.yaw_rate = 0.0
        self._head = self._centre = self._pitch = self._path = self._hops = 0.0
        self._elapsed = 1.0

    def follow(self, estimate: Estimate) -> None:
        """The speed is the body's, which is what `cmd_vel` sets. The head has it on average."""
        header, centre = estimate.header, centre_position(estimate)
        head, elapsed = float(header.head_position), float(header.time) - self.time
        pitch = -math.atan2(estimate.slope_sines[0], estimate.slope_cosines[0])
        if self.time and elapsed > 0.0:
            self.speed, self._elapsed = (centre - self._centre) / elapsed, elapsed
            self.pitch_rate = (pitch - self._pitch) / elapsed
            self.yaw_rate = self.speed * math.sin(estimate.bends[0]) / estimate.lengths[0]
            self._path += abs(centre - self._centre)
            hop = (head - self._head) / elapsed - self.speed
            self._hops += (hop**2 - self._hops) * min(elapsed / _HOP_MEMORY, 1.0)
        else:
            self._path = abs(head)  # what an earlier process has counted
        self.time, self._head, self._centre, self._pitch = float(header.time), head, centre, pitch

    def pose_variances(self) -> list[float]:
        """The path may have had any slope, so x and z each get the whole doubt."""
        place = self._floor + self._path**2 * (_DRIFT**2 + self._slope_doubt**2)
        tilt = self._slope_doubt**2
        if not self._body.steers:
            return [place, UNMEASURED, place, UNMEASURED, tilt, UNMEASURED]
        links = 0.0 if self._body.has_imu else self._path / self._body.rest_length
        yaw = _IMU_DOUBT**2 + links * VEER**2
        across = place + yaw * self._path**2
        return [across, across, place, tilt, tilt, yaw]

    def twist_variances(self) -> list[float]:
        """A worm moves along itself, so its sideways speeds are known to be zero."""
        still = 2.0 * self._floor / self._elapsed**2
        along = still + self._hops + (_DRIFT * self.speed) ** 2
        pitching = 2.0 * (self._slope_doubt / self._elapsed) ** 2
        turning = along * (math.sin(self._body.max_steering) / self._body.rest_length) ** 2
        return [
            along,
            still,
            still,
            UNMEASURED,
            pitching,
            turning if self._body.steers else UNMEASURED,
        ]
