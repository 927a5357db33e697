"""What a user states about the choice of gait."""

from dataclasses import dataclass
from typing import Annotated, Literal

from worm_common.settings.records import NonNegative, Positive, Range, SettingError, Settings
from worm_control.model.settings import Robot

Share = Annotated[float, Range(0.01, 10.0)]


def is_papers(robot: Robot) -> bool:
    """Say whether the paper's own ranking of its gaits, Table 1, holds for this robot."""
    mechanics = "masses", "stiffness", "damping", "rest_length", "max_strain"
    return all(getattr(robot, name) == getattr(Robot(), name) for name in mechanics)


@dataclass(frozen=True)
class StepGait(Settings):
    """The segments that rest first, and where that set moves: `r` to the head, `l` to the tail."""

    resting: tuple[int, ...] = (1,)
    direction: Literal["r", "l"] = "r"

    def check_fits(self, segments: int) -> None:
        if not 0 < len(set(self.resting)) == len(self.resting) < segments:
            raise SettingError("resting", f"name 1 to {segments - 1} segments, each once.")
        if unknown := [index for index in self.resting if not 0 <= index < segments]:
            problem = f"there is no segment {unknown[0]}. They are 0 to {segments - 1}."
            raise SettingError("resting", problem)


@dataclass(frozen=True)
class FixedGait(StepGait):
    """One gait for the whole run. With no `frequency` [Hz], the paper's f_max."""

    frequency: Annotated[float, Range(1e-4, 100.0)] | None = None


@dataclass(frozen=True)
class Transition(Settings):
    """Constants of the paper's manager. One left out is the paper's, scaled to the robot."""

    safety: Share = 0.8  # set-points, as shares of the force limits
    clip: Share | None = 0.99  # of the actuators' limit
    spike_gain: NonNegative | None = None
    actuator_gain: NonNegative | None = None
    spike_weight: Positive = 1.0
    actuator_weight: Positive = 1.0
    resting_counts: tuple[int, ...] = ()  # none: a fifth, a half and four fifths of the segments
    gaits: tuple[StepGait, ...] = ()  # none: the best ranked for each of `resting_counts`

    def counts(self, segments: int) -> list[int]:
        usual = (min(max(round(share * segments), 1), segments - 1) for share in (0.2, 0.5, 0.8))
        return sorted(set(self.resting_counts or usual))


@dataclass(frozen=True)
class Pacing(Settings):
    """Bounds on the gait. With none, the worm goes as fast as its limits allow."""

    max_stroke: Positive | None = None
    max_link_speed: Positive | None = None  # for our manager. Unlike the robot's, it is not judged
    max_speed: NonNegative | None = None
    objective: Literal["speed", "energy"] = "speed"
