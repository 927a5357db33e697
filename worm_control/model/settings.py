"""What a user states about a worm and its sensors. SI units, except where a name ends in `_deg`."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from worm_common.settings.records import NonNegative, Positive, Range, SettingError, Settings

GRAVITY = 9.806
MAX_SEGMENTS = 1000
TUBE = 0.05
"""The bound on the norm of the length errors, in rest lengths."""
LONGEST_ROUTE = 20_000.0
"""In rest lengths."""

Mass = Annotated[float, Range(1e-4, 1e5)]
Friction = Annotated[float, Range(0.0, 100.0)]
Lag = Annotated[float, Range(0.0, 2.0)]
ServoLag = Annotated[float, Range(1e-3, 2.0)]
RestLength = Annotated[float, Range(1e-3, 100.0)]
Strain = Annotated[float, Range(0.01, 0.95)]
Share = Annotated[float, Range(0.0, 1.0)]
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
        if re.fullmatch(r"(spike|segment|clamp)_\d+", self.name):
            raise SettingError("name", f"`{self.name}` names another part of the worm.")


@dataclass(frozen=True)
class Steering(Settings):
    """A servo between the head and its link, and skids that do not slip sideways."""

    max_angle_deg: Annotated[float, Range(1.0, 80.0)] = 45.0
    max_rate_deg: Annotated[float, Range(1.0, 1e5)] = 180.0
    max_side_force: Positive | None = None  # on a skid; by default `max_spike_force`
    max_torque: Positive | None = (
        None  # for ros2_control; by default that force at 0.1 rest lengths
    )
    joint: Joint = Joint("steering")  # position = sign * ratio * (angle to the left - offset)


@dataclass(frozen=True)
class Robot(Settings):
    """The worm as its builder describes it. This is all that the controller is told."""

    segments: Annotated[int, Range(2, MAX_SEGMENTS)] = 10
    mass: Mass | tuple[Mass, ...] = 1.0
    stiffness: NonNegative = 10.0
    damping: NonNegative = 5.0
    rest_length: RestLength = 1.0
    max_strain: Strain = 0.4
    max_actuator_force: Positive = 90.0
    max_spike_force: Positive = 100.0
    max_link_speed: Positive | None = None
    drive: Literal["force", "position"] = "force"
    drive_lag: ServoLag = 0.03
    bristle_friction: Friction | None = None
    expected_friction: Friction = 0.0
    worst_slope_deg: Annotated[float, Range(0.0, 90.0)] = 60.0
    joints: tuple[Joint, ...] = ()
    force_lag: Lag = 0.0
    no_load_speed: Positive | None = None
    link_friction: NonNegative = 0.0
    backlash: NonNegative = 0.0
    anchor: Literal["spike", "clamp"] = "spike"
    clamp_time: ServoLag = 0.05
    preload: NonNegative = 0.0
    tether_drag: NonNegative = 0.0
    steering: Steering | None = None

    def check(self) -> None:
        if isinstance(self.mass, tuple):
            check_count("mass", self.mass, self.segments, "segment")
        if self.joints:
            check_count("joints", self.joints, self.segments - 1, "link")
        if len({joint.name for joint in self.joints}) < len(self.joints):
            raise SettingError("joints", "two joints have the same name.")
        if self.steering and self.steering.joint.name in [joint.name for joint in self.links]:
            raise SettingError("steering.joint.name", "a link has the same name.")
        swing = self.max_strain * self.rest_length
        if self.backlash >= swing:
            raise SettingError("backlash", f"must be less than a link's range of {swing:g} m.")
        if self.link_friction >= self.max_actuator_force:
            problem = f"must be less than max_actuator_force, {self.max_actuator_force:g} N."
            raise SettingError("link_friction", problem)
        if self.anchor == "clamp" and self.bristle_friction is not None:
            raise SettingError("bristle_friction", "a robot with `anchor: clamp` has no bristles.")

    @property
    def masses(self) -> tuple[float, ...]:
        return self.mass if isinstance(self.mass, tuple) else (self.mass,) * self.segments

    @property
    def max_side_force(self) -> float:
        return (self.steering and self.steering.max_side_force) or self.max_spike_force

    @property
    def links(self) -> tuple[Joint, ...]:
        return self.joints or tuple(Joint(f"link_{j}") for j in range(1, self.segments))

    @property
    def spikes(self) -> list[str]:
        return [f"spike_{i}" for i in range(self.segments)]

    @property
    def clamps(self) -> list[str]:
        return [f"clamp_{i}" for i in range(self.segments) if self.anchor == "clamp"]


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
    spike_noise: Share = 0.005  # of max_spike_force
    spike_bias: Annotated[float, Range(-1.0, 1.0)] = 0.01  # the same; its sign differs by cell
    imu_noise_deg: Annotated[float, Range(0.0, 45.0)] = 0.2
    imu_bias_deg: Annotated[float, Range(-45.0, 45.0)] = 0.5
    position_step: Annotated[float, Range(0.0, 1.0)] = 1e-5
    imu_drift_deg: Annotated[float, Range(-45.0, 45.0)] = 0.005  # of its yaw, in a second
    pose: bool | None = None  # of the head, as from a camera; by default on if there is a route
    pose_rate: Annotated[float, Range(1.5, 1000.0)] = 10.0
    pose_noise: Annotated[float, Range(0.0, 100.0)] | None = None  # by default 2% of a rest length
    pose_noise_deg: Annotated[float, Range(0.0, 45.0)] = 1.0

    @classmethod
    def ideal(cls, rate: float) -> "Sensors":
        exact: tuple[str, ...]
        exact = ("spike_noise", "spike_bias", "imu_noise_deg", "imu_bias_deg", "position_step")
        exact += ("imu_drift_deg", "pose_noise", "pose_noise_deg")
        return dataclasses.replace(cls(rate, 0, 0.0, 0.0), **dict.fromkeys(exact, 0))  # type: ignore[arg-type]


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
