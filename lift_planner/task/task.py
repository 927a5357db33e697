"""What the user asks for: where the lift starts and ends, and at what pace."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.body.parts import Angle, Size
from lift_planner.task.scene import Scene
from worm_common.arrays import Floats
from worm_common.settings.records import Range, SettingError, Settings

MAX_DURATION = 300.0
"""[s] of the longest motion."""
Height = Annotated[float, Range(0.0, 1e6)]
Distance = Annotated[float, Range(-1e6, 1e6)]

WIDE_MARGIN = 1 / 7
"""The share of the foot that a gentle lift's ZMP keeps from each end: 37 mm on the paper's body."""
MAX_FRICTION, MAX_LOAD_ACCELERATION = 0.3, 0.5 * GRAVITY
MAX_STATIC_OVER_TRUE = 1.1
"""The robot may be stopped anywhere, so no share at rest passes this times the true peak."""

START_A = (60.0, 105.0, -130.0, -105.0, 10.0)
START_B = (90.0, 130.0, -145.0, -125.0, 10.0)
"""The paper prints no start angles. These two give the behaviour that it describes."""


@dataclass(frozen=True)
class Start(Settings):
    """Exactly one of `load_at`, `load_height` and `angles_deg`.

    `load_at` is (x, z) [m], and leaves the grip posture free. The ankle is at x = `stance`, or with
    `free_stance` wherever is best. `load_height` [m] is a load at x = 0 with a free stance.
    `angles_deg` fixes the posture. With `balanced_grip` the robot must also stand in its grip
    before it takes up the load, as it must to get there by itself.
    """

    load_at: tuple[Distance, Height] | None = None
    load_height: Height | None = None
    angles_deg: tuple[Angle, ...] | None = None
    balanced_grip: bool = False
    free_stance: bool = False
    stance: Distance = 0.0

    @property
    def spot(self) -> complex | None:
        """The load's x + iz [m], unless the posture is fixed."""
        if self.load_height is not None:
            return 1j * self.load_height
        return None if self.load_at is None else complex(*self.load_at)

    @property
    def roams(self) -> bool:
        return self.free_stance or self.load_height is not None

    def check(self) -> None:
        if [self.load_at, self.load_height, self.angles_deg].count(None) != 2:
            raise SettingError("", "Give exactly one of load_at, load_height and angles_deg.")
        if self.free_stance and self.angles_deg is not None:
            raise SettingError("free_stance", "fixed start angles leave no stance to choose.")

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
class Task(Settings):
    """What is moved, to where, and past what.

    The load is a level `box` (width, height) [m] whose centre goes to `place_at`, or else as high
    as it can. Without `collisions` it is a point and the body a line, as in the paper.
    """

    place_at: tuple[Distance, Height] | None = None
    box: tuple[Size, Size] | None = None
    scene: Scene = Scene()  # noqa: RUF009, it is frozen
    collisions: bool = True

    def check(self) -> None:
        if not self.collisions and (self.box or self.scene.blocks()):
            raise SettingError(
                "box" if self.box else "scene", "it has no effect without collisions."
            )


@dataclass(frozen=True)
class Pace(Settings):
    """A lift takes `min_duration` [s], or a time that suits its body, with the least true peak.

    No joint passes `max_strain` of its torque limit, inertia included. The `fastest` lift instead
    has the least peak at rest, or the share `slack` more, and takes 6% longer than the quickest.
    """

    max_strain: Annotated[float, Range(1e-3, 1.0)] = 1.0
    slack: Annotated[float, Range(0.005, 100.0)] = 0.01
    min_duration: Annotated[float, Range(0.0, MAX_DURATION)] = 0.0
    fastest: bool = False


class Limits(NamedTuple):
    """What a motion keeps to, besides its body's ranges and speeds.

    The ZMP stays `margin` [m] inside the foot, and the load's centre no lower than `lowest` [m].
    """

    margin: float
    max_strain: float = 1.0
    friction: float = np.inf
    load_acceleration: float = np.inf
    lowest: float = -np.inf

    @classmethod
    def of(cls, body: Body, pace: Pace) -> "Limits":
        if pace.fastest:
            return cls(body.zmp_margin, pace.max_strain)
        margin = WIDE_MARGIN * body.foot if body.margin is None else body.margin
        return cls(margin, pace.max_strain, MAX_FRICTION, MAX_LOAD_ACCELERATION)
