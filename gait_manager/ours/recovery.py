"""A worm that is far off its reference stops, and begins anew from where it is, more warily."""

from dataclasses import dataclass

from gait_manager.causes import LOST_LINK, Cause
from worm_common.compiling.decorators import kernel
from worm_control.estimation.faults.actuator_test import servo_test_time
from worm_control.model.body import Body
from worm_control.model.forces import loop_lag
from worm_control.model.reference import LEAD
from worm_control.model.signals import TICK, EstimateHeader

LEAST_TRUST = 0.3
_SETBACKS, _WARINESS = 5, 0.85
"""So many restarts on one spot end the run. Each lowers the pace for good, to this share."""
_ASTRAY, _ASTRAY_IN_PULSES = 0.4, 0.6
"""The error, in ranges, at which the gait stops and begins anew."""


@dataclass
class Recovery:
    astray: bool = False  # so the gait is to begin anew from the measured shape
    rested_for: float = 0.0
    moved_for: float = 0.0
    suspected_for: float = 0.0
    astray_at: float = 0.0
    setbacks: int = 0  # within a link's range of there
    most_trust: float = 1.0


@kernel
def recovers(
    state: Recovery, body: Body, learned: EstimateHeader, moving: bool, pulsing: bool, cause: Cause
) -> bool:
    """Say whether to stand still for now. Give a `cause` if beginning anew does not help."""
    if moving and state.rested_for:
        state.astray = False
    state.rested_for = 0.0 if moving or learned.suspect_actuator else state.rested_for + TICK
    state.moved_for = state.moved_for + TICK if moving else 0.0
    state.suspected_for = state.suspected_for + TICK if learned.suspect_actuator else 0.0
    settling = 2.0 * LEAD + 3.0 * loop_lag(body, learned)
    astray = (_ASTRAY_IN_PULSES if pulsing else _ASTRAY) * body.max_swing
    astray += (1.5 if pulsing else 3.0) * body.position_noise
    far = learned.error > astray and state.moved_for > settling
    if (learned.suspect_actuator or far) and not state.astray:
        progress = abs(learned.head_position - state.astray_at) > body.max_swing
        state.astray, state.setbacks = True, 1 if progress else state.setbacks + 1
        state.astray_at = learned.head_position if progress else state.astray_at
        state.most_trust = max(_WARINESS * state.most_trust, LEAST_TRUST)
    # A servo that was suspected stays so, and clamps stay closed.
    if body.position_drive:
        stuck = state.suspected_for > servo_test_time(body)
    else:
        stuck = body.clamps and learned.suspect_actuator > 0
    if (stuck or state.setbacks > _SETBACKS) and not (cause.kind or moving):
        cause.kind, cause.part = LOST_LINK, learned.suspect_actuator or learned.worst_link
    return state.astray and state.rested_for < settling
