"""The outcome of a run, simulated or recorded."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from worm_bringup.scenario import Scenario
from worm_control.trace import Recording

SETTLING_TIME = 3.0
"""[s] at the start that the error figures of our law leave out."""


@dataclass(frozen=True)
class GaitChange:
    time_s: float
    resting: int


@dataclass(frozen=True)
class Result:
    """`status` is finished, stopped or timed_out; the last two come with a `reason`."""

    scenario: Scenario
    status: str
    reason: str
    time_s: float
    distance_m: float
    head_distance_m: float
    peak_spike_n: float
    peak_actuator_n: float
    peak_error_m: float
    rms_error_m: float
    peak_strain: float
    peak_link_speed: float
    peak_gain: float
    cost_of_transport: float | None
    gait_changes: list[GaitChange]
    trace: Recording | None
    odometry_error_m: float | None = None
    failed_spikes: tuple[int, ...] = ()
    seconds: float = 0.0

    def figures(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        values = {
            key: value for key, value in vars(self).items() if key not in ("scenario", "trace")
        }
        values["gait_changes"] = [dataclasses.asdict(change) for change in self.gait_changes]
        if not self.reason:
            del values["reason"]
        return values
