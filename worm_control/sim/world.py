"""What a user states about the truth: the course, how the worm differs, and what breaks."""

import dataclasses
import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Literal

from worm_common.settings.records import NonNegative, Positive, Range, SettingError, Settings
from worm_control.model.settings import (
    Friction,
    Lag,
    Mass,
    RestLength,
    Robot,
    ServoLag,
    Steering,
    Strain,
    check_count,
)

Coordinate = Annotated[float, Range(-1e7, 1e7)]


@dataclass(frozen=True)
class Section(Settings):
    start: float = 0.0
    slope_deg: Annotated[float, Range(-90.0, 90.0)] = 0.0
    friction: Friction | None = None  # the course's, if not given


@dataclass(frozen=True)
class Course(Settings):
    """The ground. The first section also lies behind the start, and the last has no end.

    Sections follow one another to the east, rise that way, and extend to the north and south.
    """

    length: Positive | None = 75.0
    friction: Friction = 0.0
    slope_change: Literal["per_segment", "together"] = "per_segment"
    sections: tuple[Section, ...] = (Section(0.0, 30.0), Section(25.0, 60.0), Section(50.0, 30.0))
    and_back: bool = False  # at the end, back out to the start
    route: tuple[tuple[Coordinate, Coordinate], ...] | None = None  # takes the place of `length`

    def check(self) -> None:
        if not self.sections:
            raise SettingError("sections", "give at least one, as [{start: 0, slope_deg: 30}].")
        if self.sections[0].start != 0.0:
            raise SettingError("sections[0].start", "the first section must start at 0.")
        for index, (before, section) in enumerate(itertools.pairwise(self.sections), start=1):
            if section.start <= before.start:
                problem = f"must be past the section before it, at {before.start:g} m."
                raise SettingError(f"sections[{index}].start", problem)
        if self.route is not None and len(set(self.route)) < 2:
            problem = "give at least two different [east, north] points, as [[0, 0], [10, 2]]."
            raise SettingError("route", problem)

    @property
    def waypoints(self) -> tuple[tuple[float, float], ...] | None:
        """The route from the head's start, which it need not list."""
        start = (0.0, 0.0)
        return (start, *self.route) if self.route and self.route[0] != start else self.route

    @property
    def way(self) -> float | None:
        """[m] to the end of the route, or else of the course."""
        points = self.waypoints
        return sum(map(math.dist, points, points[1:])) if points else self.length


@dataclass(frozen=True)
class Plant(Settings):
    """Where the true worm differs from its description. The keys are those of `Robot`."""

    masses: tuple[Mass, ...] | None = None
    stiffness: NonNegative | None = None
    damping: NonNegative | None = None
    bristle_friction: Friction | None = None
    mass: Mass | tuple[Mass, ...] | None = None
    rest_length: RestLength | None = None
    max_strain: Strain | None = None
    max_actuator_force: Positive | None = None
    max_spike_force: Positive | None = None
    max_link_speed: Positive | None = None
    drive_lag: ServoLag | None = None
    force_lag: Lag | None = None
    no_load_speed: Positive | None = None
    link_friction: NonNegative | None = None
    backlash: NonNegative | None = None
    clamp_time: ServoLag | None = None
    preload: NonNegative | None = None
    tether_drag: NonNegative | None = None
    steering: Steering | None = None

    def check(self) -> None:
        if self.mass is not None and self.masses is not None:
            raise SettingError("mass", "give this or `masses`, not both.")

    def applied_to(self, robot: Robot) -> Robot:
        """Return the true robot."""
        given = {key: value for key, value in vars(self).items() if value is not None}
        if self.steering and not robot.steering:
            raise SettingError("plant.steering", "the robot has no `steering` to differ from.")
        if self.masses is not None:
            check_count("plant.masses", self.masses, robot.segments, "segment")
            given["mass"] = given.pop("masses")
        try:
            return dataclasses.replace(robot, **given)
        except SettingError as error:
            raise error.under("plant") from None


@dataclass(frozen=True)
class Fault(Settings):
    """From `time` on, one spike holds nothing or one actuator gives no force."""

    time: NonNegative = 0.0
    spike: int | None = None
    actuator: int | None = None

    def check(self) -> None:
        if (self.spike is None) == (self.actuator is None):
            raise SettingError("", "name one part, as {time: 10, spike: 3} or with `actuator`.")


def check_time_step(robot: Robot, plant: Plant) -> None:
    """Refuse a body so stiff for its mass that a physics step would be under a microsecond."""
    for owner, body in ("robot", robot), ("plant", plant.applied_to(robot)):
        lightest = min(body.masses)
        for name, most in ("damping", 2.5e4 * lightest), ("stiffness", 2.5e9 * lightest):
            if getattr(body, name) > most:
                problem = f"at most {most:g} can be simulated with a mass of {lightest:g} kg."
                raise SettingError(f"{owner}.{name}", problem)
