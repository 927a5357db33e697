"""The pace of the running gait: one from which the steps just ahead can be met."""

import math

from gait_manager.ours.conditions import Conditions, look_ahead
from gait_manager.ours.waves.step_fit import (
    CLAMPED_FALL,
    CREEP,
    body_advance,
    highest_pace,
    step_misfit,
    wave_link_speed,
)
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.gaits.state import WAVE, Gait, copy_gait, stand
from worm_control.model.gaits.steps import follows, next_step
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import TICK, EstimateHeader, Order
from worm_control.model.storage import fill

_LEAST_PACE = 0.15
"""The share of the steady pace at which the first steps go, even if they do not fit."""
_WORTH_GOING_ON = 0.4
"""Under this share of the steady pace, to stop and begin anew is quicker."""
_EASING = 0.1
"""[s] over which the pace eases into its goal, so that the orders do not shake the body."""
_GENTLER, _GENTLEST_FALL = 0.7, 0.15
"""A change of pace that does not fit is tried again at this share. A stop is never put off."""
_LONGEST_LOOK = 24
"""Steps ahead that the pace is checked for."""


@kernel
def set_pace(
    order: Order,
    gait: Gait,
    trial: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
) -> None:
    """Lower the ordered pace to one from which each step ahead can be met, and bound its change."""
    ordered, limits, state = order.header, conditions.limits, gait.state
    steady, pace = ordered.pace, state.pace
    ordered.fall = braking_rate(gait, order, trial, conditions, body, learned)
    copy_gait(gait, trial)
    if state.steps == 0:
        if ordered.reshapes:
            stand(trial, order.shape)
        next_step(trial, order)
        ordered.fall = limits.braking / body_advance(trial)
    gently = body.position_drive and not ordered.flies
    ordered.rise = (limits.braking if gently else GRAVITY) / body_advance(trial)
    fill(order.supports, math.inf)
    lead, safe = state.phase + 2.0 * TICK * pace, steady
    travel, fall = 0.0, ordered.fall * (CLAMPED_FALL if body.clamps else 1.0)
    for ahead in range(_LONGEST_LOOK):
        slack = 2.0 * fall * max(ahead - lead, 0.0)
        if slack >= safe**2:
            break
        rate, acceleration = _peaks(trial)
        travel += max(trial.advances)
        look_ahead(conditions, body, min(int(travel / body.rest_length) + 1, limits.foresight))
        most = min(
            safe,
            wave_link_speed(conditions, body) / rate,
            math.sqrt(limits.acceleration / acceleration),
        )
        arrival = min(math.sqrt(safe**2 - slack), most)
        # A tailored step may need the momentum of its full pace.
        if step_misfit(trial, conditions, body, learned, most, 0.0) and (
            arrival == most or step_misfit(trial, conditions, body, learned, arrival, 0.0)
        ):
            arrival = highest_pace(trial, conditions, body, learned, 0.0, arrival)
        safe = math.sqrt(arrival**2 + slack)
        while slack == 0.0 and ordered.rise > CREEP * ordered.fall:
            if not step_misfit(trial, conditions, body, learned, min(pace, safe), ordered.rise):
                break
            ordered.rise *= _GENTLER
        if slack == 0.0:
            order.supports[trial.state.steps % len(order.supports)] = limits.support
        next_step(trial, order)
    if state.steps <= ordered.steps and (state.steps == 0 or follows(gait, order)):
        # The first steps from an odd shape may not fit, but the gait that they lead to does.
        ordered.pace = max(safe, _LEAST_PACE * steady)
    else:
        ordered.pace = safe if safe > _WORTH_GOING_ON * steady else 0.0
    if not ordered.flies:  # a hop must make up its loss before the next
        ordered.rise = min(ordered.rise, max(ordered.pace - pace, CREEP * steady) / _EASING)


@kernel
def braking_rate(
    gait: Gait,
    order: Order,
    trial: Gait,
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
) -> float:
    """Return how fast the pace may fall. Drag brakes spikes, but clamps brake through the links."""
    state, fall = gait.state, conditions.limits.braking / body_advance(gait)
    if body.clamps and state.steps and not state.ends:
        least, pace = _GENTLEST_FALL * fall, state.pace / conditions.limits.haste
        copy_gait(gait, trial)
        for _ in range(int(state.phase + 2.0 * TICK * state.pace) + 1):
            while fall > least and step_misfit(trial, conditions, body, learned, pace, -fall):
                fall *= _GENTLER
            next_step(trial, order)
    return fall


@kernel
def _peaks(gait: Gait) -> tuple[float, float]:
    """Return the present step's fastest link and hardest acceleration, at a pace of 1."""
    advances, last, wave = gait.advances, gait.last_advances, gait.state.kind == WAVE
    rate = acceleration = 1e-12
    for i in range(len(advances)):
        acceleration = max(acceleration, abs(advances[i] - last[i]) if wave else advances[i])
        if i:
            last_rate = abs(last[i - 1] - last[i]) if wave else 0.0
            rate = max(rate, abs(advances[i - 1] - advances[i]), last_rate)
    return (rate, acceleration) if wave else (2.0 * rate, 2.0 * math.pi * acceleration)
