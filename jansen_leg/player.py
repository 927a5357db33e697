"""Set-points for the cranks: the speed profile at a cadence, with soft starts and stops."""

import collections
import dataclasses
import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from jansen_leg.timing import Cadence, CrankProfile, strides_per_second
from worm_common.safety.drives import COMMAND_TIMEOUT
from worm_common.safety.interlock import JointError
from worm_common.settings.records import Positive, Range, SettingError, Settings, convert_key

_NAMES = ("the crank", "the left crank")
_IN_STEP = 1e-4
"""Of a stride."""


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
    """Moves through the stride in one direction only, and checks that each crank follows.

    A second crank runs half a stride from the first. Whichever of the two starts out ahead of
    that is held back, smoothly and without reversing, until one stride has been made.
    """

    def __init__(self, profile: CrankProfile, options: PlayOptions) -> None:
        self._profile, self.options = profile, options
        self.cadence = self.check_cadence(options.cadence)
        self.begin(0.0, [0.0])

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

    def begin(self, time: float, angles: Sequence[float]) -> None:
        """Take over at rest, from the measured angles of one crank or two."""
        fractions = np.array([self._profile.fraction_at(angle) for angle in angles])
        ahead = (fractions - fractions[0] - np.arange(len(angles)) / 2.0 + 0.5) % 1.0 - 0.5
        self._leads = ahead - ahead.min()
        self._began = self._fraction = float(fractions[0] - self._leads[0])
        self._offsets = fractions - self._leads - self._fraction
        self._time, self._rate = time, 0.0
        self._goal: float | None = None
        self._sent = collections.deque([(time, list(angles))])
        self.stopping = False

    def walk(self, cadence: object) -> None:
        self.cadence, self._goal = self.check_cadence(cadence), None

    def go_to(self, angle: float) -> None:
        """Bring the first crank to rest at an angle [rad], the first time round that it can be."""
        if not math.isfinite(angle):
            raise SettingError("crank_angle", f"expected a finite number, got {angle}.")
        braking_distance = self._rate**2 / (2.0 * strides_per_second(self.options.braking))
        goal = self._profile.fraction_at(angle % math.tau)
        earliest = max(self._fraction + braking_distance, self._began + (self._leads[0] > _IN_STEP))
        self._goal = goal + math.ceil(earliest - goal - 1e-6)

    @property
    def at_rest(self) -> bool:
        """True once the set-point has stood still for as long as the crank may trail it."""
        return self._rate == 0.0 and self._sent[0][1] == self._sent[-1][1]

    def step(self, time: float, measured: Sequence[float]) -> list[float]:
        """Return the next set-points [rad], or raise `JointError` if a crank is not following."""
        self._check_following(measured)
        elapsed, self._time = min(max(time - self._time, 0.0), COMMAND_TIMEOUT), time
        rising, falling = map(strides_per_second, (self.options.acceleration, self.options.braking))
        wanted = 0.0 if self.stopping else strides_per_second(self.cadence)
        left = math.inf if self._goal is None else max(self._goal - self._fraction, 0.0)
        wanted = min(wanted, math.sqrt(falling * left))  # half the brakes, the rest in reserve
        self._rate += min(max(wanted - self._rate, -falling * elapsed), rising * elapsed)
        self._fraction += min(self._rate * elapsed, left)
        made = min(self._fraction - self._began, 1.0)
        leads = self._leads * (1.0 - made * made * (3.0 - 2.0 * made))
        angles: list[float] = self._profile.angle(self._fraction + self._offsets + leads).tolist()
        self._sent.append((time, angles))
        while len(self._sent) > 1 and self._sent[1][0] <= time - self.options.max_delay:
            self._sent.popleft()
        return angles

    def _check_following(self, measured: Sequence[float]) -> None:
        """A dead motor can go on being reported as alive, so its position is the only sign."""
        cranks = zip(_NAMES, measured, self._sent[0][1], self._sent[-1][1], strict=False)
        for name, angle, *sent in cranks:
            lag = math.degrees(max(min(sent) - angle, angle - max(sent)))
            if lag > self.options.max_lag_deg:
                raise JointError(
                    f"{name} is not following: it is {lag:.1f} deg from its set-points."
                    " It may be blocked, too slow or disconnected"
                )
