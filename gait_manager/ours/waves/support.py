"""A gait that hops has steps in which its anchors bear less than the body's drag, or nothing.

It passes them on its momentum. Where it has too little, its pace gives way.
"""

import math

from gait_manager.ours.conditions import Conditions
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import bound_link, passive_tension
from worm_control.model.signals import EstimateHeader

_ROUNDS, _CLEARANCE = 6, 1e-6
"""Of the search for the weakest stretch, and the share of an actuator's force that it leaves."""


@kernel
def give_way(conditions: Conditions, body: Body, learned: EstimateHeader) -> float:
    """Slow the motion in `conditions` until no stretch of the body needs more pull than it gets.

    Return the body's greatest mean acceleration [m/s^2] at this instant.
    """
    loads, speeds, limits = conditions.loads, conditions.speeds, conditions.limits
    count, momentum = body.segments, 0.0
    for i in range(count):
        inertia = conditions.masses[i] * conditions.accelerations[i]
        moving = inertia + conditions.drags[i] * limits.caution
        loads.least[i] = -conditions.holds[i] if conditions.anchors[i] else moving
        momentum += conditions.masses[i] * speeds[i]
    if momentum <= 0.0:
        return math.inf
    share = min(limits.force_share, limits.tension / body.max_force)
    for j in range(count - 1):
        rate = speeds[j] - speeds[j + 1]
        passive = passive_tension(body, learned, conditions.lengths[j], rate)
        bound_link(loads, j, body, passive, rate, share)
    clearance = _CLEARANCE * body.max_force
    growth = -(sum(loads.least) + clearance) / momentum
    for _ in range(_ROUNDS):
        shortfall, momentum = _weakest_stretch(conditions, growth)
        if shortfall <= 0.0 or momentum <= 0.0:
            break
        growth -= (shortfall + clearance) / momentum
    most = (sum(conditions.accelerations) + growth * sum(speeds)) / count
    for i in range(count if growth < 0.0 else 0):
        conditions.accelerations[i] += growth * speeds[i]
    return most


@kernel
def _weakest_stretch(conditions: Conditions, growth: float) -> tuple[float, float]:
    """Return the most force that any run of segments lacks, and its momentum.

    All speeds grow by the share `growth` a second. The links at its two ends give all they can.
    """
    loads, links = conditions.loads, len(conditions.lengths)
    need = momentum = worst = its_momentum = 0.0
    for i in range(links + 1):
        if i and need < -loads.tightest[i - 1]:
            need, momentum = -loads.tightest[i - 1], 0.0
        own = conditions.masses[i] * conditions.speeds[i]
        need, momentum = need + loads.least[i] + growth * own, momentum + own
        shortfall = need + (loads.slackest[i] if i < links else 0.0)
        if shortfall > worst:
            worst, its_momentum = shortfall, momentum
    return worst, its_momentum
