"""Our manager's tick: survey the conditions, choose a gait, and order it or a stop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.causes import (
    ACTUATORS,
    LOST_LINK,
    NO_GRIP,
    SKIDS,
    SLIPPING,
    SLOW_LOOP,
    SPIKES,
    Cause,
    note_faults,
)
from gait_manager.manager import Manager
from gait_manager.ours.conditions import (
    ANCHOR_SHARE,
    FORCE_SHARE,
    Conditions,
    allow_for_parts,
    allow_for_stopping,
    feel_ground,
    new_conditions,
)
from gait_manager.ours.instant import ANCHOR, CLAMPS, SPEED_CAP, TURN
from gait_manager.ours.rating import copy_order
from gait_manager.ours.search import Search, choose, new_search
from gait_manager.ours.stepping import set_pace
from gait_manager.ours.turning import (
    Turning,
    allow_for_turning,
    goal_share,
    shift_stroke,
    straight_shape,
    turn_binds,
)
from gait_manager.settings import Pacing
from worm_common.arrays import Floats
from worm_common.compile import kernel, precompile
from worm_control.model.body import Body
from worm_control.model.forces import loop_lag, spike_strength, weight_on_spike
from worm_control.model.gaits.state import WAVE, Gait, swing_per_stroke
from worm_control.model.reference import LEAD
from worm_control.model.signals import TICK, Estimate, Order
from worm_control.model.storage import clip, scalars, zeros

_LIMITS = "", "actuator", "spike", "stopping", "link_speed", "sensor_rate", "stopping", "max_speed"
_PATIENCE = 0.5
"""[s] for which no gait must fit before the worm gives up: an estimate may be passing."""
_SETBACKS, _WARINESS = 5, 0.85
"""So many restarts on one spot end the run. Each lowers the pace for good, to this share."""
_ASTRAY, _ASTRAY_IN_PULSES = 0.4, 0.6
"""The error, in ranges, at which the gait stops and begins anew."""
_MOST_MAKING_UP = 3.0
_ERROR_MEMORY = 3.0
"""[s] for which the stroke leaves room for an error that was seen."""
_STRAY, _BACK_OFF, _RECOVERY, _LEAST_TRUST = 0.8, 1.0, 0.1, 0.3
"""Past this share of the tube the pace falls, and later recovers, by so much a second."""


@dataclass
class PlannerState:
    max_swing: float
    trust: float = 1.0
    recent_error: float = 0.0
    sliding_for: float = 0.0
    astray: bool = False  # so the gait is to begin anew from the measured shape
    rested_for: float = 0.0
    moved_for: float = 0.0
    astray_at: float = 0.0
    setbacks: int = 0  # within a link's range of there
    most_trust: float = 1.0
    stuck_for: float = 0.0
    stuck_at: float = math.nan  # [m] where no gait last fitted
    pulsing: bool = False  # the running gait is


class Planner(NamedTuple):
    state: PlannerState
    conditions: Conditions
    search: Search
    turning: Turning
    limit_times: Floats  # [s] for which each limit has bounded the speed


class OurManager(Manager):
    def __init__(self, body: Body, speed: float, kind: int, pacing: Pacing) -> None:
        super().__init__(body, speed)
        swing = (pacing.max_stroke or math.inf) * swing_per_stroke(kind)
        self.planner = Planner(
            scalars(PlannerState(swing)),
            new_conditions(body),
            new_search(body, kind, pacing.objective == "energy"),
            scalars(Turning()),
            zeros(TURN + 1),
        )
        self._plan: Callable[..., None] | None = None

    def choose(self, estimate: Estimate, gait: Gait, order: Order) -> None:
        arguments = self.planner, self.body, estimate, gait, float(self.speed), order, self.cause
        self._plan = self._plan or precompile(plan, *arguments)
        self.planner.search.state.deadline = time.monotonic() + self.time_allowed
        self._plan(*arguments)

    def restart(self) -> None:
        super().restart()
        state = self.planner.state
        state.stuck_for, state.sliding_for, state.setbacks, state.astray = 0.0, 0.0, 0, False

    def limited_by(self) -> str | None:
        times = list(self.planner.limit_times)
        limit = times.index(max(times))
        return self.name_of(limit) if max(times) else None

    def name_of(self, limit: int) -> str:
        if limit == ANCHOR and self.body.bristle_friction < math.inf:
            return "grip"
        return {CLAMPS: "clamp_time", TURN: "turn"}.get(limit) or _LIMITS[limit]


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
    survey(planner, body, estimate, gait.state.heading if moving else heading)
    halts = note_faults(estimate, cause)
    halts = _recovers(state, body, estimate, gait, cause) or halts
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
    needs_stop = chosen.order.header.ends != gait.state.ends or chosen.merit.pulsed != state.pulsing
    if chosen.merit.speed == 0.0 or (moving and needs_stop):
        _stop(planner, body, estimate, gait, order)
        return
    ordered.reshapes = state.astray
    straight_shape(body, estimate, order.shape)
    copy_order(chosen.order, order)
    ordered.shift = planner.turning.shift
    share = min(limits.sure_share * limits.stopping_speed / chosen.merit.speed, 1.0)
    share = min(share, goal_share(chosen, conditions, body, estimate))
    ordered.link_speed *= share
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
        set_pace(order, gait, planner.search.trial, conditions, body, estimate.header)


@kernel
def survey(planner: Planner, body: Body, estimate: Estimate, heading: int) -> None:
    """Bring the conditions up to date. Slow down while the worm strays from what was predicted."""
    state, conditions, learned = planner.state, planner.conditions, estimate.header
    noise = body.position_noise * math.sqrt(body.segments)
    strays = learned.error > _STRAY * body.tube + noise and not state.pulsing
    strays = strays or learned.spike_peak > 0.95 * body.max_spike + 3.0 * body.spike_noise
    change = -_BACK_OFF * state.trust if strays else _RECOVERY
    state.trust = clip(state.trust + change * TICK, _LEAST_TRUST, state.most_trust)
    # Where no gait fits the ground ahead, that ground may yet be too short to matter.
    cramped = abs(learned.head_position - state.stuck_at) < body.segments * body.rest_length
    feel_ground(conditions, body, estimate, heading, 0 if cramped else (body.segments + 1) // 2)
    allow_for_parts(conditions, body, estimate, state.trust)
    allow_for_stopping(conditions, body, estimate)
    if cramped:
        conditions.limits.tension = math.inf
    state.recent_error = max(learned.error, state.recent_error * (1.0 - TICK / _ERROR_MEMORY))
    clear = max(body.max_swing - state.recent_error + noise, 0.5 * conditions.limits.swing)
    conditions.limits.swing = min(conditions.limits.swing, state.max_swing, clear)
    if body.steers:
        shift_stroke(planner.turning, conditions, body, estimate)
        allow_for_turning(conditions, body, estimate, planner.search.chosen.merit.speed)


@kernel
def _recovers(
    state: PlannerState, body: Body, estimate: Estimate, gait: Gait, cause: Cause
) -> bool:
    """Say whether to stop because the worm is far off its reference. It then begins where it is."""
    learned, moving = estimate.header, gait.state.steps > 0
    if moving and state.rested_for:
        state.astray = False
    state.rested_for = 0.0 if moving or learned.suspect_actuator else state.rested_for + TICK
    state.moved_for = state.moved_for + TICK if moving else 0.0
    settling = 2.0 * LEAD + 3.0 * loop_lag(body, learned)
    astray = (_ASTRAY_IN_PULSES if state.pulsing else _ASTRAY) * body.max_swing
    far = learned.error > astray + 3.0 * body.position_noise and state.moved_for > settling
    if (learned.suspect_actuator or far) and not state.astray:
        progress = abs(learned.head_position - state.astray_at) > body.max_swing
        state.astray, state.setbacks = True, 1 if progress else state.setbacks + 1
        state.astray_at = learned.head_position if progress else state.astray_at
        state.most_trust = max(_WARINESS * state.most_trust, _LEAST_TRUST)
    # A servo that was suspected stays where it was sent, and clamps stay closed.
    untested = (body.position_drive or body.clamps) and learned.suspect_actuator > 0
    hopeless = state.setbacks > _SETBACKS or untested
    if hopeless and not cause.kind and (learned.settled or not body.position_drive) and not moving:
        cause.kind, cause.part = LOST_LINK, learned.suspect_actuator or learned.worst_link
    return state.astray and state.rested_for < settling


@kernel
def _stop(planner: Planner, body: Body, estimate: Estimate, gait: Gait, order: Order) -> None:
    order.header.pace, order.header.coasting = 0.0, planner.conditions.limits.coasting
    if estimate.header.suspect_actuator:  # the controller brakes, and no longer follows the gait
        order.header.fall = gait.state.pace / body.period + order.header.rise
    elif not planner.state.pulsing:
        advance = max(sum(gait.advances) / body.segments, 0.25 * gait.state.stroke, 1e-9)
        order.header.fall = planner.conditions.limits.braking / advance


@kernel
def _name_shortage(conditions: Conditions, body: Body, estimate: Estimate, cause: Cause) -> None:
    """Blame the part that the gentlest gait loads most: two segments move, and the rest hold."""
    drag = weight = held = 0.0
    for i in range(body.segments):
        drag, held = max(drag, conditions.drags[i]), held + conditions.holds[i]
        weight = max(weight, weight_on_spike(body, estimate, i))
        cause.part = i if estimate.failed_spikes[i] else cause.part
    holders = max(body.segments - 2, 1)
    pull, hold = 2.0 * drag / holders, held / body.segments
    force = 2.0 * drag + estimate.header.link_friction
    cause.kind, cause.needed, cause.allowed = ACTUATORS, force, FORCE_SHARE * body.max_force
    if (weight + pull) * cause.allowed > force * (weight + hold):
        slips = weight + hold < 0.9 * ANCHOR_SHARE * spike_strength(body)
        cause.kind = SLIPPING if slips and estimate.header.bristle_friction < math.inf else SPIKES
        cause.needed, cause.allowed = weight + pull, weight + hold
    if (
        cause.needed <= cause.allowed
        and conditions.limits.turn_force < FORCE_SHARE * body.max_force
    ):
        cause.kind, cause.allowed = SKIDS, body.max_side_force
