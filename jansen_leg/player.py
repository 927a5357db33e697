"""Set-points for the crank: the speed profile at a cadence, with soft starts and stops."""

import collections
import dataclasses
import math
from typing import Annotated

from jansen_leg.timing import Cadence, CrankProfile, strides_per_second
from worm_common.drives import COMMAND_TIMEOUT
from worm_common.safety import JointError
from worm_common.settings import Positive, Range, SettingError, Settings, convert_key


@dataclasses.dataclass(frozen=True)
class PlayOptions(Settings):
    """`acceleration` and `braking` are in steps a minute, each second. `max_speed` is in rad/s.

    The crank may be `max_lag_deg` away from where it was sent within the last `max_delay` [s].
    """

    cadence: Cadence = 60.0
    acceleration: Positive = 30.0
    braking: Positive = 120.0
    max_speed: Annotated[float, Range(0.01, 100.0)] = 15.0
    max_lag_deg: Annotated[float, Range(0.01, 180.0)] = 5.0
    max_delay: Annotated[float, Range(0.0, 10.0)] = 0.2


class CrankPlayer:
    """Moves through the stride in one direction only, and checks that the crank follows."""

    def __init__(self, profile: CrankProfile, options: PlayOptions) -> None:
        self._profile, self.options = profile, options
        self.cadence = self.check_cadence(options.cadence)
        self.begin(0.0, 0.0)

    def check_cadence(self, cadence: object) -> float:
        """Return a cadence as a number, or raise if the crank would pass its speed limit."""
        steps: float = convert_key("cadence", cadence, Cadence)
        peak = 2.0 * math.pi * self._profile.speed_range()[1] * strides_per_second(1.0)
        if steps * peak > self.options.max_speed:
            raise SettingError(
                "cadence",
                f"{steps:g} steps a minute needs {steps * peak:.3g} rad/s at the crank, over"
                f" max_speed. The most is {math.floor(self.options.max_speed / peak)}.",
            )
        return steps

    def begin(self, time: float, angle: float) -> None:
        """Take over at rest, from the crank's measured angle."""
        self._time, self._fraction, self._rate = time, self._profile.fraction_at(angle), 0.0
        self._goal: float | None = None
        self._sent = collections.deque([(time, angle)])
        self.stopping = False

    def walk(self, cadence: object) -> None:
        self.cadence, self._goal = self.check_cadence(cadence), None

    def go_to(self, angle: float) -> None:
        """Come to rest at a crank angle [rad], the first time round that the brakes allow."""
        if not math.isfinite(angle):
            raise SettingError("crank_angle", f"expected a finite number, got {angle}.")
        braking_distance = self._rate**2 / (2.0 * strides_per_second(self.options.braking))
        goal = self._profile.fraction_at(angle % math.tau)
        self._goal = goal + math.ceil(self._fraction + braking_distance - goal - 1e-6)

    @property
    def at_rest(self) -> bool:
        """True once the set-point has stood still for as long as the crank may trail it."""
        return self._rate == 0.0 and self._sent[0][1] == self._sent[-1][1]

    def step(self, time: float, measured: float) -> float:
        """Return the next set-point [rad], or raise `JointError` if the crank is not following."""
        self._check_following(measured)
        elapsed, self._time = min(max(time - self._time, 0.0), COMMAND_TIMEOUT), time
        rising, falling = map(strides_per_second, (self.options.acceleration, self.options.braking))
        wanted = 0.0 if self.stopping else strides_per_second(self.cadence)
        left = math.inf if self._goal is None else max(self._goal - self._fraction, 0.0)
        wanted = min(wanted, math.sqrt(falling * left))  # half the brakes, the rest in reserve
        self._rate += min(max(wanted - self._rate, -falling * elapsed), rising * elapsed)
        self._fraction += min(self._rate * elapsed, left)
        angle = float(self._profile.angle(self._fraction))
        self._sent.append((time, angle))
        while len(self._sent) > 1 and self._sent[1][0] <= time - self.options.max_delay:
            self._sent.popleft()
        return angle

    def _check_following(self, measured: float) -> None:
        """A dead motor can go on being reported as alive, so its position is the only sign."""
        low, high = sorted((self._sent[0][1], self._sent[-1][1]))
        lag = math.degrees(max(low - measured, measured - high))
        if lag > self.options.max_lag_deg:
            raise JointError(
                f"the crank is not following: it is {lag:.1f} deg from its set-points."
                " It may be blocked, too slow or disconnected"
            )
