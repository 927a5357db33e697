"""What the user asks for: where the lift starts, and how it trades speed against strain."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lift_planner.body import Angle
from lift_planner.model import Lifter
from worm_common.arrays import Floats
from worm_common.settings import Range, SettingError, Settings

MAX_DURATION = 300.0
"""[s] of the longest motion."""
Height = Annotated[float, Range(0.0, 1e6)]

START_A = (60.0, 105.0, -130.0, -105.0, 10.0)
START_B = (90.0, 130.0, -145.0, -125.0, 10.0)
"""The paper prints no start angles. These two give the behaviour that it describes."""


@dataclass(frozen=True)
class Start(Settings):
    """Exactly one of `load_at`, `load_height` and `angles_deg`.

    `load_at` is (x, z) [m] from the ankle, and leaves the grip posture free. `load_height` [m]
    leaves the stance free too. `angles_deg` fixes the posture. With `balanced_grip` the robot must
    also stand in that posture before it takes up the load, as it must to get there by itself.
    """

    load_at: tuple[Annotated[float, Range(-1e6, 1e6)], Height] | None = None
    load_height: Height | None = None
    angles_deg: tuple[Angle, ...] | None = None
    balanced_grip: bool = False

    def check(self) -> None:
        if [self.load_at, self.load_height, self.angles_deg].count(None) != 2:
            raise SettingError("", "Give exactly one of load_at, load_height and angles_deg.")

    def posture(self, lifter: Lifter) -> Floats | None:
        """Return the fixed angles [rad], if any. Refuse those that this body cannot take."""
        if self.angles_deg is None:
            return None
        lifter.body.check_posture("angles_deg", self.angles_deg)
        angles = np.radians(self.angles_deg)
        heights = lifter.points(angles)[1:, 1]
        if heights.min() < -1e-9:
            link = f"the link after {lifter.body.joints[heights.argmin()]}"
            raise SettingError("angles_deg", f"{link} ends {-heights.min():.3g} m under the floor.")
        return angles


@dataclass(frozen=True)
class Pace(Settings):
    """By default a lift takes 6% longer than the quickest, and spends that on less strain.

    No joint passes `max_strain` of its torque limit, inertia included. The static peak may rise by
    the share `slack` over the least, for a quicker lift. A lift takes at least `min_duration` [s].
    """

    max_strain: Annotated[float, Range(1e-3, 1.0)] = 1.0
    slack: Annotated[float, Range(0.005, 100.0)] = 0.01
    min_duration: Annotated[float, Range(0.0, MAX_DURATION)] = 0.0
