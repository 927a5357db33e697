"""Why a manager stops the worm."""

import math
from dataclasses import dataclass

NONE, ACTUATOR_FAILED, OVERLOADED, NO_GRIP, ACTUATORS, SPIKES, NO_SLOPE, SET_POINTS = range(8)


@dataclass
class Cause:
    kind: int = NONE
    part: int = -1  # the number of a failed link or spike
    slope: float = 0.0  # [rad]
    friction: float = 0.0
    needed: float = 0.0  # [N]
    allowed: float = 0.0


def explain(cause: Cause) -> str:
    """Return the cause in words, or an empty string if there is none."""
    degrees = math.degrees(cause.slope)
    ground = f"{degrees:.0f} deg with friction {max(cause.friction, 0.0):.2f}"
    failed = f", now that spike {cause.part} has failed" if cause.part >= 0 else ""
    shortage = f"the gentlest gait needs {cause.needed:.3g} N, and {cause.allowed:.3g} N is safe"
    no_grip = (
        f"the descent of {-degrees:.0f} deg is more than friction can safely hold"
        if degrees < -0.5
        else "level ground with no friction gives nothing to brake with"
    )
    return {
        NONE: "",
        ACTUATOR_FAILED: f"actuator {cause.part} has failed",
        OVERLOADED: f"too heavy: the actuators cannot follow the gait on {degrees:.0f} deg",
        NO_GRIP: f"{no_grip}, so crawling would end in sliding",
        ACTUATORS: f"too steep or heavy for the actuators on {ground}{failed}: {shortage}",
        SPIKES: f"too steep or heavy for the spikes on {ground}{failed}: {shortage}",
        NO_SLOPE: f"the paper's method has no f_max on a slope of {degrees:.0f} deg: fix a `gait`",
        SET_POINTS: f"too heavy: the loads on {degrees:.0f} deg pass their set-points at any pace",
    }[cause.kind]
