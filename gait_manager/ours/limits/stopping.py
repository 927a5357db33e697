"""How fast the worm may go and still stop: before a descent, and after an actuator has died."""

import math

from gait_manager.ours.conditions import Conditions
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import (
    LEAST_DRAG,
    loop_lag,
    quiet_time,
)
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate

_UNSEEN_DESCENT = 0.25 * GRAVITY
"""[m/s^2] that the ground ahead may pull with: 30 degrees down, with a friction of 0.3."""
_BRAKING_SHARE, _BRAKING_DELAY = 0.8, 0.12
"""The share of the drag that a stop uses, and the time [s] until it begins."""
_RESERVE = 0.5
"""The share of the tail's drag that the whole body must keep, as it goes over an edge."""
_SURE, _LIKELY = 2.0, 0.5
"""Doubts of the friction by which the head's drag must fall short, to count as a descent."""
_TOGETHER_ROOM, _WAVE_ROOM = 0.25, 0.72
"""A dead link parts the body by speed^2 / drag. The others give this share of their ranges."""
_SERVO_BRAKING, _SHARED_BRAKING = 0.6, 0.25
"""The share of that braking on servos, and where their spikes share the load: a stiff body that
lifts off lands hard, and on one spike. Bristles that would only slip need no such care."""
_CLAMP_BRAKING = 0.3 * GRAVITY
_USUAL_NOTICE = 0.03
"""[s] in which a dead link is noticed with those shares. A slower loop loses room meanwhile."""


@kernel
def allow_for_stopping(conditions: Conditions, body: Body, estimate: Estimate) -> None:
    """Spikes cannot brake. Go no faster than drag can stop, should a descent begin just ahead."""
    limits, drags, masses = conditions.limits, conditions.felt_drags, conditions.masses
    mass, doubt = sum(masses), GRAVITY * estimate.header.friction_doubt
    mean, lead = sum(drags) / mass, drags[0] / masses[0]
    limits.coasting = max(sum(conditions.drags) / mass + doubt, LEAST_DRAG)
    limits.braking = _BRAKING_SHARE * max(mean - doubt, LEAST_DRAG)
    if body.position_drive and limits.shares_load:
        limits.braking *= _SHARED_BRAKING
    elif body.position_drive and limits.whole_reaction < math.inf:
        limits.braking *= _SERVO_BRAKING
    if body.clamps:
        limits.braking, limits.stopping_speed = max(limits.braking, _CLAMP_BRAKING), math.inf
        limits.together_speed, limits.coasting = math.inf, max(mean, LEAST_DRAG)
        least = LEAST_DRAG * (1.0 if limits.may_fly else 2.0)  # or noise would toggle the flights
        limits.may_fly = limits.heading > 0 and min(lead, mean) > least
        return
    ahead = (sum(drags) - drags[-1]) / mass + lead * masses[-1] / mass
    # Once the head is on ground that does not brake, only the body behind it can stop the worm.
    at_edge = drags[-1] / masses[-1] - lead > _SURE * doubt  # no error of the friction does that
    descends = lead + (_LIKELY if at_edge else _SURE) * doubt < LEAST_DRAG
    reserve = max(_RESERVE * drags[-1] / masses[-1], LEAST_DRAG) if descends else 0.0
    limits.slides = descends and ahead < reserve
    if descends:  # a gait that slowed only as the dwindling drag asks would push on over the edge
        limits.braking = max(limits.braking, _BRAKING_SHARE * drags[-1] / masses[-1])
    energy, drag = 0.0, max(mean, LEAST_DRAG)
    room = body.segments * body.max_swing * drag
    if not body.position_drive:
        notice = loop_lag(body, estimate.header) + 2.0 * quiet_time(body)
        room /= 1.0 + max(notice - _USUAL_NOTICE, 0.0) * math.sqrt(GRAVITY / body.max_swing)
    limits.together_speed = math.sqrt(_TOGETHER_ROOM * room)
    limits.sure_share = math.sqrt(max(mean - doubt, LEAST_DRAG) / drag)
    for i in range(body.segments - 1, -1, -1):
        energy += _BRAKING_SHARE * drag * body.rest_length
        drag -= (drags[i] - min(lead, -_UNSEEN_DESCENT) * masses[i]) / mass
        if drag <= reserve:
            break
    wait = (
        _BRAKING_SHARE * max(mean, LEAST_DRAG) * (_BRAKING_DELAY + loop_lag(body, estimate.header))
    )
    before_descent = math.sqrt(wait**2 + 2.0 * energy) - wait
    limits.stopping_speed = min(before_descent, math.sqrt(_WAVE_ROOM * room))
