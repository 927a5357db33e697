"""How fast: the loads of the next steps from the present shape, as far as it takes to stop."""

import math

from gait_manager.loads import ALL_BRAKING, PLANNED_BRAKING, limit_step
from gait_manager.outlook import (
    LEAST_DRAG,
    Predictive,
    braking_drag,
    set_ground,
)
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.gaits import Gait, copy_gait, next_step
from worm_control.settings import GRAVITY
from worm_control.signals import TICK, Estimate, Order
from worm_control.storage import clip

_LONGEST_HORIZON = 40


@kernel
def look_ahead(
    manager: Predictive, body: Body, estimate: Estimate, gait: Gait, order: Order, highest: float
) -> float:
    """Return the highest pace that leaves time to slow down, and set the bounds on its change."""
    trial, forecast, masses = manager.trial, manager.forecast, estimate.masses
    limits, ground, pace = forecast.limits, forecast.ground, gait.header.pace
    copy_gait(gait, trial)
    if gait.header.steps == 0:
        next_step(trial, order)
    unalterable = gait.header.phase + 2.0 * TICK * pace  # steps that pass before an order acts
    first_wave = manager.wavelengths[manager.header.chosen] + 1.0 if pace == 0.0 else 0.0
    safe, budget, travel = highest, 0.0, 0.0
    near_limit, push, fall = math.inf, math.inf, math.inf
    for step in range(_LONGEST_HORIZON):
        passed, mass = int(travel / body.rest_length), 0.0
        ground.braking = 0.0
        for i in range(len(masses)):
            here, next_up = max(i - passed, 0), max(i - passed - 1, 0)
            set_ground(
                manager,
                masses[i],
                i,
                here if manager.sines[here] > manager.sines[next_up] else next_up,
            )
            ground.braking += masses[i] * GRAVITY * braking_drag(estimate, here)
            mass += masses[i]
        ground.braking = max(ground.braking, LEAST_DRAG * GRAVITY * mass)
        limit_step(forecast, body, estimate, trial, 2.0 * highest)
        safe = min(safe, math.sqrt(limits.pace**2 + budget))
        if step <= unalterable + 1.0:
            near_limit = min(near_limit, limits.pace)
            push = min(push, limits.push, 0.6 * GRAVITY * mass / limits.momentum)
            uneven = min(
                limits.slowing * pace * pace, (ALL_BRAKING - PLANNED_BRAKING) * ground.braking
            )
            fall = min(fall, (ALL_BRAKING * ground.braking - uneven) / limits.momentum)
        elif budget >= safe * safe and step > first_wave:
            break
        if limits.pace == 0.0 and step <= max(unalterable + 1.0, first_wave):
            safe = 0.0
        usable = clip(step + 1.0 - unalterable, 0.0, 1.0)
        # A step in which little moves could shed any pace, but is over before an order acts.
        steady = mass * order.header.stroke * manager.moving_shares[manager.header.chosen]
        momentum = max(limits.momentum, 0.5 * steady)
        budget += 2.0 * usable * PLANNED_BRAKING * ground.braking / momentum
        if safe == 0.0 and gait.header.steps == 0:
            break
        travel += limits.momentum / mass
        next_step(trial, order)
    else:
        safe = min(safe, math.sqrt(budget))
    # The forces that speeding up may use shrink as the pace nears its limit.
    headroom = max(near_limit - pace, 0.0)
    order.header.rise = push * headroom / max(near_limit + 2.0 * TICK * push, 1e-12)
    order.header.fall = fall
    return safe
