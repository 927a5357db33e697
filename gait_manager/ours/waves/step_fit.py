"""Whether one step of a gait fits the conditions, and at what pace."""

import math

from gait_manager.ours.conditions import Conditions
from gait_manager.ours.instant import (
    FITS,
    HELD,
    MAY_COAST,
    OPEN,
    misfit,
)
from gait_manager.ours.rating import HALVINGS
from gait_manager.ours.waves.support import give_way
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE, Gait
from worm_control.model.gaits.steps import blend, rest_around
from worm_control.model.signals import EstimateHeader
from worm_control.model.storage import clip, flag

CREEP = 0.02
"""The share of its highest pace at which a gait counts as static."""
_INERTIAL_LOAD = 0.5
"""The share of an actuator's force that a wave adds to the drags."""
_LEAST_RIPPLE, _MOST_RIPPLE = 0.06, 0.12
"""Shares of a servo's speed. It overshoots each corner, and a slow one's load passes on gently."""
_LANDING_RIPPLE = 0.02
"""A further share where spikes stop the stiff body with a jolt."""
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
    limits, hops = conditions.limits, gait.state.hops and gait.state.steps > 1
    limits.support = math.inf
    for phase in first, 1.0 - first:
        pose_step(gait, conditions, phase, pace * limits.haste, rise)
        if hops:
            support = give_way(conditions, body, learned) / limits.haste**2
            limits.support = min(limits.support, support)
        limit = misfit(conditions, body, learned, MAY_COAST if hops else HELD)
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
    """Leave a servo's link room to spring, as the load passes from one anchor to the next."""
    limits, load = conditions.limits, abs(sum(conditions.drags)) + _INERTIAL_LOAD * body.max_force
    ripple = limits.springing * min(load, limits.force_share * body.max_force)
    share = clip(ripple / limits.link_speed, _LEAST_RIPPLE, _MOST_RIPPLE) if ripple else 0.0
    share += _LANDING_RIPPLE if limits.whole_reaction < math.inf else 0.0
    return (1.0 - share) * limits.link_speed


@kernel
def body_advance(gait: Gait) -> float:
    """Return how far the body goes in a step. The first steps from rest may go nowhere."""
    state, count = gait.state, len(gait.advances)
    least = 0.25 * state.stroke / (state.spacing if state.spacing else state.period_steps / count)
    return max(sum(gait.advances) / count, least, 1e-9)


@kernel
def pose_step(gait: Gait, conditions: Conditions, phase: float, pace: float, rise: float) -> None:
    left, speed, change, last_left, last_speed, last_change = blend(gait.state.kind, phase)
    advances, last, count = gait.advances, gait.last_advances, len(gait.advances)
    closing = conditions.limits.closing * (pace + 1e-9)
    for i in range(count):
        slope = advances[i] * speed + last[i] * last_speed
        conditions.speeds[i] = slope * pace
        curvature = advances[i] * change + last[i] * last_change
        conditions.accelerations[i] = curvature * pace**2 + slope * rise
        conditions.anchors[i] = flag(advances[i] == 0.0 and last[i] * last_change == 0.0)
        if conditions.anchors[i] and closing > 0.0:
            since = rest_around(gait, i, phase, 1, closing)
            until = rest_around(gait, i, phase, -1, closing)
            conditions.anchors[i] = clip(min(since, until) / closing, OPEN, 1.0)
        if i:
            stretch, last_stretch = advances[i - 1] - advances[i], last[i - 1] - last[i]
            conditions.lengths[i - 1] = (
                gait.lengths[i - 1] - stretch * left - last_stretch * last_left
            )
