"""Why a manager stops the worm."""

import math
from dataclasses import dataclass

from worm_common.compiling.decorators import kernel
from worm_control.model.signals import Estimate, spike_in_doubt

(
    NONE,
    ACTUATOR_FAILED,
    LOST_LINK,
    OVERLOADED,
    NO_GRIP,
    ACTUATORS,
    SPIKES,
    SLIPPING,
    NO_SLOPE,
    SET_POINTS,
    SLOW_LOOP,
    SKIDS,
    OFF_ROUTE,
) = range(13)


@dataclass
class Cause:
    kind: int = NONE
    part: int = -1  # the number of a failed link or spike
    slope: float = 0.0  # [rad], or NaN with no IMU
    friction: float = 0.0
    needed: float = 0.0  # [N]
    allowed: float = 0.0


@kernel
def note_faults(estimate: Estimate, cause: Cause) -> bool:
    """Take over a fault that the controller reports. Say whether there is any cause to stop."""
    header = estimate.header
    if header.failed_actuator:
        cause.kind, cause.part = ACTUATOR_FAILED, header.failed_actuator
    elif cause.kind == NONE:
        cause.slope = math.atan2(estimate.slope_sines[0], estimate.slope_cosines[0])
        cause.friction = header.friction
        if header.overloaded:
            cause.kind = OVERLOADED
        elif header.off_route:
            cause.kind = OFF_ROUTE
    return cause.kind != NONE or header.suspect_actuator > 0 or spike_in_doubt(estimate) >= 0


def explain(cause: Cause) -> str:
    """Return the cause in words, or an empty string if there is none."""
    degrees, unseen = math.degrees(cause.slope), math.isnan(cause.slope)
    ground = f"{degrees:.0f} deg with friction {max(cause.friction, 0.0):.2f}"
    if unseen:
        ground = "this ground, whose slope no IMU tells"
    failed = f", now that spike {cause.part} has failed" if cause.part >= 0 else ""
    shortage = f"the gentlest gait needs {cause.needed:.3g} N, and {cause.allowed:.3g} N is safe"
    if cause.needed <= cause.allowed:
        shortage = f"no gait keeps within the {cause.allowed:.3g} N that is safe"
    no_grip = "level ground with no friction gives nothing to brake with"
    if unseen or degrees < -2.0:
        descent = "a descent or slippery ground" if unseen else f"the descent of {-degrees:.0f} deg"
        no_grip = f"{descent} is more than friction can safely hold"
    return {
        NONE: "",
        ACTUATOR_FAILED: f"actuator {cause.part} has failed",
        LOST_LINK: f"link {cause.part} does not follow its gait, and the cause is unknown",
        OVERLOADED: f"too heavy: the actuators cannot follow the gait on {degrees:.0f} deg",
        NO_GRIP: f"{no_grip}, so crawling would end in sliding",
        ACTUATORS: f"too steep or heavy for the actuators on {ground}{failed}: {shortage}",
        SPIKES: f"too steep or heavy for the spikes on {ground}{failed}: {shortage}",
        SLIPPING: f"it slips on {ground}{failed}: {shortage}",
        SKIDS: f"this bend or slope is too much for skids that bear {cause.allowed:.3g} N sideways",
        OFF_ROUTE: "the head is far off its route: check the steering joint and the pose sensor",
        SLOW_LOOP: (
            f"with these sensors, an edge on {ground} could take a force drive past max_link_speed "
            "or max_strain before it is seen: use quicker sensors, or servos"
        ),
        NO_SLOPE: f"the paper's method has no f_max on a slope of {degrees:.0f} deg: fix a `gait`",
        SET_POINTS: f"too heavy: the loads on {degrees:.0f} deg pass their set-points at any pace",
    }[cause.kind]
