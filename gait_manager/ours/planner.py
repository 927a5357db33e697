"""Our manager's tick: survey the conditions, choose a gait, and order it or a stop."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.causes import (
    ACTUATORS,
    NO_GRIP,
    SKIDS,
    SLIPPING,
    SLOW_LOOP,
    SPIKES,
    Cause,
    note_faults,
)
from gait_manager.ours.conditions import (
    ANCHOR_SHARE,
    FORCE_SHARE,
    RANGE_SHARE,
    Conditions,
    feel_ground,
    look_ahead,
)
from gait_manager.ours.instant import SPEED_CAP, TURN
from gait_manager.ours.limits.force_drives import allow_for_force_drives
from gait_manager.ours.limits.servos import allow_for_servos
from gait_manager.ours.limits.spike_peaks import SpikePeaks, heed_peaks
from gait_manager.ours.limits.stopping import allow_for_stopping
from gait_manager.ours.limits.turning import (
    Turning,
    allow_for_turning,
    goal_share,
    shift_stroke,
    straight_shape,
    turn_binds,
)
from gait_manager.ours.rating import copy_order
from gait_manager.ours.recovery import LEAST_TRUST, Recovery, recovers
from gait_manager.ours.search import Search, choose
from gait_manager.ours.together import hold_to_cap
from gait_manager.ours.waves.pace import braking_rate, set_pace
from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import spike_strength, weight_on_spike
from worm_control.model.gaits.state import WAVE, Gait
from worm_control.model.gaits.steps import begins_from_rest
from worm_control.model.signals import TICK, Estimate, Order
from worm_control.model.storage import clip

_PATIENCE = 0.5
"""[s] for which no gait must fit before the worm gives up: an estimate may be passing."""
_MOST_MAKING_UP = 3.0
_LEAD_IN_PACE, _WARY_LEAD_IN_PACE = 0.9, 0.72
"""Shares of the gait's pace. A lead-in turns each link sharply, which force drives with poor parts
follow badly, and which upsets spikes that share a load."""
_CLAMPED_RANGE_SHARE = 0.92
"""Between clamps a link brakes the body at the end of its stroke, and may saturate there."""
_OVERLOAD = 0.95
"""The share of a spike's limit past which force drives have strayed from what was planned."""
_ERROR_MEMORY = 3.0
"""[s] for which the stroke leaves room for an error that was seen."""
_STRAY, _BACK_OFF, _RECOVERY = 0.8, 1.0, 0.1
"""Past this share of the tube the pace falls, and later recovers, by so much a second."""


@dataclass
class PlannerState:
    max_swing: float
    max_link_speed: float
    leads_in: bool  # a wave waits for a lead-in, as a table always does
    trust: float = 1.0
    recent_error: float = 0.0
    sliding_for: float = 0.0
    stuck_for: float = 0.0
    stuck_at: float = math.nan  # [m] where no gait last fitted
    pulsing: bool = False  # the running gait is


class Planner(NamedTuple):
    state: PlannerState
    recovery: Recovery
    spike_peaks: SpikePeaks
    conditions: Conditions
    search: Search
    turning: Turning
    limit_times: Floats  # [s] for which each limit has bounded the speed


@kernel
def plan(
    planner: Planner,
    body: Body,
    estimate: Estimate,
    gait: Gait,
    speed: float,
    order: Order,
    cause: Cause,
) -> None:
    state, conditions, chosen = planner.state, planner.conditions, planner.search.chosen
    limits, ordered, moving = conditions.limits, order.header, gait.state.steps > 0
    heading = -1 if speed < 0.0 and body.clamps else 1
    cap = speed * heading if not moving or heading == gait.state.heading else 0.0
    planner.search.state.awaits_lead_in = False
    survey(planner, body, estimate, gait.state.heading if moving else heading)
    halts = note_faults(estimate, cause)
    halts = recovers(planner.recovery, body, estimate.header, moving, state.pulsing, cause) or halts
    if not halts:
        cause.slope = cause.slope if body.has_imu else math.nan
        state.sliding_for = state.sliding_for + TICK if limits.slides and cap > 0.0 else 0.0
        cause.kind = NO_GRIP if state.sliding_for > _PATIENCE else 0
        cause.kind = SLOW_LOOP if limits.out_of_hand and cap > 0.0 else cause.kind
    if halts or cause.kind or cap <= 0.0 or limits.slides:
        _stop(planner, body, estimate, gait, order)
        return
    choose(planner.search, conditions, body, estimate.header, gait, cap)
    if planner.search.state.owed and not (moving and chosen.merit.speed):
        state.stuck_for += TICK if state.stuck_for else 0.0
        _stop(planner, body, estimate, gait, order)
        return
    state.stuck_for = 0.0 if chosen.merit.speed else state.stuck_for + TICK
    if state.stuck_for:
        state.stuck_at = estimate.header.head_position
    if state.stuck_for > _PATIENCE:
        _name_shortage(conditions, body, estimate, cause)
    needs_stop = begins_from_rest(gait, chosen.order)
    needs_stop |= chosen.merit.pulsed != state.pulsing
    if chosen.merit.speed == 0.0 or (moving and needs_stop):
        _stop(planner, body, estimate, gait, order)
        return
    ordered.reshapes = planner.recovery.astray
    straight_shape(body, estimate, order.shape)
    search, wanted = planner.search.state, chosen.order.header
    if moving or wanted.ends or chosen.merit.pulsed or (wanted.spacing and not state.leads_in):
        ordered.lead_steps, search.led_in = 0, -1
    elif search.led_in != search.choices:
        search.awaits_lead_in = True
        _stop(planner, body, estimate, gait, order)
        return
    copy_order(chosen.order, order)
    if ordered.ends:
        hold_to_cap(ordered, planner.search.trial.state, body, chosen.merit.speed, cap)
    ordered.shift = planner.turning.shift
    share = min(limits.sure_share * limits.stopping_speed / chosen.merit.speed, 1.0)
    share = min(share, goal_share(chosen, conditions, body, estimate))
    ordered.link_speed *= share if ordered.ends else 1.0
    ordered.pace *= 1.0 if chosen.merit.pulsed else share
    turns = turn_binds(conditions, body, chosen.merit.limit)
    planner.limit_times[TURN if turns else chosen.merit.limit] += TICK
    state.pulsing = chosen.merit.pulsed
    if state.pulsing:
        ordered.rise = ordered.fall = ordered.pace / body.period
    elif not ordered.ends:
        advance = sum(gait.advances) / body.segments
        if chosen.merit.limit == SPEED_CAP and advance and gait.state.kind == WAVE:
            # The first steps from rest are short, so the pace makes up for them.
            pace = share * chosen.merit.speed / advance
            ordered.pace = min(pace, _MOST_MAKING_UP * ordered.pace)
        if gait.state.leads_in or ordered.lead_steps:
            wary = limits.shares_load or not body.position_drive
            ordered.pace *= _WARY_LEAD_IN_PACE if wary else _LEAD_IN_PACE
        set_pace(order, gait, planner.search.trial, conditions, body, estimate.header)


@kernel
def survey(planner: Planner, body: Body, estimate: Estimate, heading: int) -> None:
    """Bring the conditions up to date. Slow down while the worm strays from what was predicted."""
    state, conditions, learned = planner.state, planner.conditions, estimate.header
    noise = body.position_noise * math.sqrt(body.segments)
    strays = learned.error > _STRAY * body.tube + noise and not state.pulsing
    if body.position_drive and not body.clamps:
        heed_peaks(planner.spike_peaks, body, learned)
    elif not body.clamps:
        strays |= learned.spike_peak > _OVERLOAD * body.max_spike + 3.0 * body.spike_noise
    change = -_BACK_OFF * state.trust if strays else _RECOVERY
    state.trust = clip(state.trust + change * TICK, LEAST_TRUST, planner.recovery.most_trust)
    # Where no gait fits the ground ahead, that ground may yet be too short to matter.
    cramped = abs(learned.head_position - state.stuck_at) < body.segments * body.rest_length
    limits = conditions.limits
    limits.spike_share = 1.0 if cramped else planner.spike_peaks.share
    feel_ground(conditions, body, estimate, heading, 0 if cramped else (body.segments + 1) // 2)
    share = _CLAMPED_RANGE_SHARE if body.clamps else RANGE_SHARE
    limits.swing, limits.haste = share * body.max_swing - learned.backlash, 1.0 / state.trust
    limits.tension = math.inf
    if body.position_drive:
        allow_for_servos(conditions, body, estimate)
    else:
        allow_for_force_drives(conditions, body, estimate)
    allow_for_stopping(conditions, body, estimate)
    limits.link_speed = min(limits.link_speed, state.max_link_speed)
    if cramped:
        limits.tension = math.inf
    state.recent_error = max(learned.error, state.recent_error * (1.0 - TICK / _ERROR_MEMORY))
    clear = max(body.max_swing - state.recent_error + noise, 0.5 * limits.swing)
    limits.swing = min(limits.swing, state.max_swing, clear)
    if body.steers:
        shift_stroke(planner.turning, conditions, body, estimate)
        allow_for_turning(conditions, body, estimate, planner.search.chosen.merit.speed)
    look_ahead(conditions, body, limits.foresight)


@kernel
def _stop(planner: Planner, body: Body, estimate: Estimate, gait: Gait, order: Order) -> None:
    order.header.pace, order.header.coasting = 0.0, planner.conditions.limits.coasting
    if estimate.header.suspect_actuator:  # the controller brakes, and no longer follows the gait
        order.header.fall = gait.state.pace / body.period + order.header.rise
    elif not planner.state.pulsing:
        trial, conditions = planner.search.trial, planner.conditions
        order.header.fall = braking_rate(gait, order, trial, conditions, body, estimate.header)


@kernel
def _name_shortage(conditions: Conditions, body: Body, estimate: Estimate, cause: Cause) -> None:
    """Blame the part that the gentlest gait loads most: one segment moves, and the rest hold."""
    drag = weight = held = 0.0
    for i in range(body.segments):
        drag, held = max(drag, conditions.drags[i]), held + conditions.holds[i]
        weight = max(weight, weight_on_spike(body, estimate, i))
        cause.part = i if estimate.failed_spikes[i] else cause.part
    pull, hold = drag / (body.segments - 1), held / body.segments
    force = drag + estimate.header.link_friction
    cause.kind, cause.needed, cause.allowed = ACTUATORS, force, FORCE_SHARE * body.max_force
    if (weight + pull) * cause.allowed > force * (weight + hold):
        slips = weight + hold < 0.9 * ANCHOR_SHARE * spike_strength(body, estimate.header)
        cause.kind = SLIPPING if slips and estimate.header.bristle_friction < math.inf else SPIKES
        cause.needed, cause.allowed = weight + pull, weight + hold
    if (
        cause.needed <= cause.allowed
        and conditions.limits.turn_force < FORCE_SHARE * body.max_force
    ):
        cause.kind, cause.allowed = SKIDS, body.max_side_force
