"""What a user states about a worm and its world. SI units, except where a name ends in `_deg`."""

import itertools
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from worm_common.settings import NonNegative, Positive, Range, SettingError, Settings

GRAVITY = 9.806
MAX_SEGMENTS = 1000

Mass = Annotated[float, Range(1e-4, 1e5)]
Friction = Annotated[float, Range(0.0, 100.0)]
Slope = Annotated[float, Range(-90.0, 90.0)]
Count = Annotated[int, Range(0, 1e15)]


@dataclass(frozen=True)
class Joint(Settings):
    """How a drive reports its link: position = sign * ratio * (length - offset)."""

    name: str
    sign: Literal[1, -1] = 1
    ratio: Positive = 1.0
    offset: float = 0.0

    def check(self) -> None:
        if not re.fullmatch(r"[A-Za-z_]\w*", self.name, re.ASCII):
            raise SettingError("name", "ros2_control needs letters, digits and _ only.")
        if re.fullmatch(r"(spike|segment)_\d+", self.name):
            raise SettingError("name", f"`{self.name}` names another part of the worm.")


@dataclass(frozen=True)
class Robot(Settings):
    """The worm as its builder describes it. This is all that the controller is told."""

    segments: Annotated[int, Range(3, MAX_SEGMENTS)] = 10
    mass: Mass | tuple[Mass, ...] = 1.0
    stiffness: NonNegative = 10.0
    damping: NonNegative = 5.0
    rest_length: Annotated[float, Range(1e-3, 100.0)] = 1.0
    max_strain: Annotated[float, Range(0.01, 0.95)] = 0.4
    max_actuator_force: Positive = 90.0
    max_spike_force: Positive = 100.0
    max_link_speed: Positive | None = None
    drive: Literal["force", "position"] = "force"
    drive_lag: Annotated[float, Range(1e-3, 2.0)] = 0.03
    bristle_friction: Friction | None = None
    expected_friction: Friction = 0.0
    worst_slope_deg: Annotated[float, Range(0.0, 90.0)] = 60.0
    joints: tuple[Joint, ...] = ()

    def check(self) -> None:
        if isinstance(self.mass, tuple):
            check_count("mass", self.mass, self.segments, "segment")
        if self.joints:
            check_count("joints", self.joints, self.segments - 1, "link")
        if len({joint.name for joint in self.joints}) < len(self.joints):
            raise SettingError("joints", "two joints have the same name.")

    @property
    def masses(self) -> tuple[float, ...]:
        return self.mass if isinstance(self.mass, tuple) else (self.mass,) * self.segments

    @property
    def links(self) -> tuple[Joint, ...]:
        return self.joints or tuple(Joint(f"link_{j}") for j in range(1, self.segments))

    @property
    def spikes(self) -> list[str]:
        return [f"spike_{i}" for i in range(self.segments)]


@dataclass(frozen=True)
class Sensors(Settings):
    """Readings come at `rate` [Hz], `delay_samples` late, with noise of these deviations."""

    rate: Annotated[float, Range(20.0, 20_000.0)] = 200.0
    delay_samples: Annotated[int, Range(0, 100)] = 1
    position_noise: Annotated[float, Range(0.0, 1.0)] = 0.001
    velocity_noise: Annotated[float, Range(0.0, 10.0)] = 0.01
    seed: Count = 0
    spike_force: bool = True
    imu: bool = True


@dataclass(frozen=True)
class Section(Settings):
    start: float = 0.0
    slope_deg: Slope = 0.0


@dataclass(frozen=True)
class Course(Settings):
    """The ground. The first section also lies behind the start, and the last has no end."""

    length: Positive | None = 75.0
    friction: Friction = 0.0
    slope_change: Literal["per_segment", "together"] = "per_segment"
    sections: tuple[Section, ...] = (Section(0.0, 30.0), Section(25.0, 60.0), Section(50.0, 30.0))

    def check(self) -> None:
        if not self.sections:
            raise SettingError("sections", "give at least one, as [{start: 0, slope_deg: 30}].")
        if self.sections[0].start != 0.0:
            raise SettingError("sections[0].start", "the first section must start at 0.")
        for index, (before, section) in enumerate(itertools.pairwise(self.sections), start=1):
            if section.start <= before.start:
                problem = f"must be past the section before it, at {before.start:g} m."
                raise SettingError(f"sections[{index}].start", problem)


@dataclass(frozen=True)
class Plant(Settings):
    """Where the true worm differs from its description."""

    masses: tuple[Mass, ...] | None = None
    stiffness: NonNegative | None = None
    damping: NonNegative | None = None
    bristle_friction: Friction | None = None


@dataclass(frozen=True)
class Fault(Settings):
    """From `time` on, one spike holds nothing or one actuator gives no force."""

    time: NonNegative = 0.0
    spike: int | None = None
    actuator: int | None = None

    def check(self) -> None:
        if (self.spike is None) == (self.actuator is None):
            raise SettingError("", "name one part, as {time: 10, spike: 3} or with `actuator`.")


@dataclass(frozen=True)
class Tracking(Settings):
    """Constants of the paper's control law. One left out is the paper's, scaled to the robot."""

    tube: Positive | None = None
    kappa: Positive | None = None
    gamma: NonNegative | None = None
    sigma: NonNegative | None = None
    dwell: NonNegative | None = None
    initial_gain: Positive | None = None

    def scaled_to(self, robot: Robot) -> "Tracking":
        """Fill in the gaps so that a robot of any size moves as the paper's does under gravity."""
        time = robot.rest_length**0.5
        gain = sum(robot.masses) / robot.segments / robot.rest_length
        scaled = {
            "tube": 0.05 * robot.rest_length,
            "kappa": time,
            "gamma": 500.0 * gain / time,
            "sigma": 0.2 / time,
            "dwell": 2.0 * time,
            "initial_gain": 10.0 * gain,
        }
        return Tracking(**scaled | {k: v for k, v in vars(self).items() if v is not None})


def check_count(key: str, values: tuple[object, ...], count: int, part: str) -> None:
    if len(values) != count:
        raise SettingError(key, f"expected {count} values, one a {part}, got {len(values)}.")


def check_time_step(robot: Robot, plant: Plant) -> None:
    """Refuse a body so stiff for its mass that a physics step would be under a microsecond."""
    lightest = min(plant.masses or robot.masses)
    for name, most in ("damping", 2.5e4), ("stiffness", 2.5e9):
        owner, source = ("robot", robot) if getattr(plant, name) is None else ("plant", plant)
        if getattr(source, name) > most * lightest:
            problem = (
                f"at most {most * lightest:g} can be simulated with a mass of {lightest:g} kg."
            )
            raise SettingError(f"{owner}.{name}", problem)
