"""A crawl over a given distance: how far the worm has come, and how fast it may still go."""

import math

from worm_common.settings.records import NonNegative, SettingError, convert_key
from worm_control.estimation.travel import centre_position
from worm_control.model.signals import Estimate

_APPROACH_TIME = 0.7
"""[s]: the speed is at most the way left over this, so that little is left to brake at the end."""
_CREEP = 0.3
"""Rest lengths a second, below which the approach does not slow: it would never arrive."""


class Trip:
    """Distances [m] are the body's centre's, along the ground, and below 0 backward."""

    def __init__(
        self, distance: float, max_speed: float, estimate: Estimate, rest_length: float
    ) -> None:
        """A `max_speed` [m/s] of 0 sets no cap."""
        self.goal = convert_key("distance", distance, float)
        if not self.goal:
            raise SettingError("distance", "give the way to go in m, such as {distance: 0.5}.")
        self._cap = convert_key("max_speed", max_speed, NonNegative) or math.inf
        self._creep, self._heading = _CREEP * rest_length, math.copysign(1.0, distance)
        self._origin, self._began_at = centre_position(estimate), float(estimate.header.time)
        self.distance = self.duration = 0.0
        self.arrived = False

    @property
    def remaining(self) -> float:
        return max(self._heading * (self.goal - self.distance), 0.0)

    def follow(self, estimate: Estimate) -> None:
        self.duration = float(estimate.header.time) - self._began_at
        if estimate.header.active:  # a controller that was started again counts from zero
            self.distance = centre_position(estimate) - self._origin
            self.arrived = self.arrived or not self.remaining

    def speed(self, cap: float) -> float:
        """Return the speed [m/s] to go at, under a standing `cap`."""
        approach = max(self.remaining / _APPROACH_TIME, self._creep)
        return self._heading * min(cap, self._cap, approach)
