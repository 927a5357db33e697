"""A user's own manager, which `parts.manager` of a scenario holds or names.

`part(robot)` is called once, and returns a function from the `Estimate` to the gait's frequency
[Hz], or to that and the list of segments that rest.
"""

import math

from gait_manager.causes import note_faults
from gait_manager.manager import Manager
from gait_manager.settings import FixedGait
from worm_common.errors import InputError
from worm_common.settings.records import SettingError
from worm_common.settings.user_code import Part, failure
from worm_control.model.body import Body
from worm_control.model.gaits.state import Gait
from worm_control.model.settings import GRAVITY, Robot
from worm_control.model.signals import Estimate, Order
from worm_control.plugins import as_arrays, instantiate

_GENTLY = 0.25 * GRAVITY
"""[m/s^2] at which the moving segments follow a change of frequency."""


class UsersManager(Manager):
    def __init__(self, body: Body, speed: float, part: Part, robot: Robot, stroke: float) -> None:
        super().__init__(body, speed)
        self._decide, self._what = instantiate("parts.manager", part, robot)
        self._stroke, self._usual = stroke, tuple(range((robot.segments + 1) // 2))

    def choose(self, estimate: Estimate, gait: Gait, order: Order) -> None:
        ordered, count = order.header, self.body.segments
        ordered.rise = ordered.fall = _GENTLY / self._stroke
        frequency, resting = (0.0, ()) if note_faults(estimate, self.cause) else self._ask(estimate)
        ordered.pace = count * frequency
        if frequency:
            order.pattern[:count] = [float(i not in resting) for i in range(count)]
            ordered.steps, ordered.stroke = count, self._stroke
            advance = self._stroke * (count - len(resting)) / count
            ordered.pace_limit = max(self.speed, 0.0) / advance

    def _ask(self, estimate: Estimate) -> tuple[float, tuple[int, ...]]:
        try:
            answer = self._decide(as_arrays(estimate))
        except Exception as error:
            raise failure(self._what, error) from error
        frequency, resting = answer if isinstance(answer, tuple) else (answer, self._usual)
        try:
            gait = FixedGait(
                resting, frequency=math.nan if frequency is None else frequency or None
            )
            gait.check_fits(self.body.segments)
        except SettingError as error:
            raise InputError(f"{self._what} returned a bad {error}") from None
        return gait.frequency or 0.0, gait.resting
