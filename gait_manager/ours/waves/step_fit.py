"""Whether one step of a gait fits the conditions, and at what pace."""

from gait_manager.ours.conditions import Conditions
from gait_manager.ours.instant import (
    FITS,
    HELD,
    misfit,
)
from gait_manager.ours.rating import HALVINGS
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE, Gait
from worm_control.model.gaits.steps import blend, moves_next, planned
from worm_control.model.signals import EstimateHeader
from worm_control.model.storage import flag

CREEP = 0.02
"""The share of its highest pace at which a gait counts as static."""
_SERVO_RIPPLE = 0.12
"""The share by which a servo's link springs past its speed when a spike takes over."""
CLAMPED_FALL = 0.3
"""Clamps brake through links that the steps ahead may need. So those count on this share."""


@kernel
def step_misfit(
    gait: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    pace: float,
    rise: float,
) -> int:
    """Return the limit that the gait's present step passes at this pace, if any."""
    # A wave's loads change evenly through a step. The paper's peak at its quarters.
    first = 0.0 if gait.state.kind == WAVE else 0.25
    for phase in first, 1.0 - first:
        pose_step(gait, conditions, phase, pace * conditions.limits.haste, rise)
        limit = misfit(conditions, body, learned, HELD)
        if limit:
            return limit
    return FITS


@kernel
def highest_pace(
    gait: Gait, conditions: Conditions, body: Body, learned: EstimateHeader, low: float, high: float
) -> float:
    for _ in range(HALVINGS):
        middle = 0.5 * (low + high)
        if step_misfit(gait, conditions, body, learned, middle, 0.0):
            high = middle
        else:
            low = middle
    return low


@kernel
def wave_link_speed(conditions: Conditions, body: Body) -> float:
    return conditions.limits.link_speed * (1.0 - _SERVO_RIPPLE if body.position_drive else 1.0)


@kernel
def body_advance(gait: Gait) -> float:
    """Return how far the body goes in a step. The first steps from rest may go nowhere."""
    return max(
        sum(gait.advances) / len(gait.advances), 0.25 * gait.state.stroke / gait.state.spacing, 1e-9
    )


@kernel
def pose_step(gait: Gait, conditions: Conditions, phase: float, pace: float, rise: float) -> None:
    left, speed, change, last_left, last_speed, last_change = blend(gait.state.kind, phase)
    advances, last, count = gait.advances, gait.last_advances, len(gait.advances)
    for i in range(count):
        slope = advances[i] * speed + last[i] * last_speed
        conditions.speeds[i] = slope * pace
        curvature = advances[i] * change + last[i] * last_change
        conditions.accelerations[i] = curvature * pace**2 + slope * rise
        conditions.anchors[i] = flag(advances[i] == 0.0 and last[i] * last_change == 0.0)
        if conditions.anchors[i] and gait.state.clamp_time > 0.0:  # noqa: SIM102
            if moves_next(gait, i) if phase > 0.5 else _just_landed(gait, i):
                conditions.anchors[i] = 0.5
        if i:
            stretch, last_stretch = advances[i - 1] - advances[i], last[i - 1] - last[i]
            conditions.lengths[i - 1] = (
                gait.lengths[i - 1] - stretch * left - last_stretch * last_left
            )


@kernel
def _just_landed(gait: Gait, segment: int) -> bool:
    return gait.state.steps > 2 and planned(gait, segment, 2) > 0.0
