"""One stroke of the gait with all links together, as the link that moves most runs it.

A stroke is the quickest one under the order's bounds on the links' speed and acceleration. It
ends in a flight: the body coasts while the links reverse, until the other end lands. Clamps open
before a flight and close after it. Where that takes too long, the body rests while they change.
"""

import math

from worm_common.compiling.decorators import kernel
from worm_control.model.gaits.state import GaitState
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import OrderHeader
from worm_control.model.storage import clip

CLOSING = 1.25
"""Clamp times in which one surely closes. It holds as far as it has, so another opens meanwhile."""
_FIRST_PUSH = 0.02
"""From rest, the push is as it would be at this share of the links' speed."""
_FADING = 0.75
"""The share of the links' speed over which a push fades out. Let go at once, they would spring."""
_STOPPING = 0.7
"""The share of the drag that a stop on spikes uses."""
_FLIGHT_LOSS = 0.6
"""The share of the body's speed that a flight between two clamps may cost."""
_CATCHING = GRAVITY
"""[m/s^2] with which all clamps together surely brake, even at twice the planned speed."""


@kernel
def begin_stroke(state: GaitState, length: float, gearing: float) -> None:
    state.closure = 0.0 if state.released else 1.0
    state.pause = CLOSING * state.clamp_time * state.closure
    state.remaining, state.gearing, state.released = length, gearing, False


@kernel
def catch_body(state: GaitState) -> None:
    """End a flight on all clamps, while the links are still.

    On a descent the body outruns the plan, and the clamps at one end might never stop it.
    """
    state.pause = (1.0 + CLOSING) * state.clamp_time + state.body_speed / _CATCHING
    state.closure, state.body_speed = 1.0, 0.0


@kernel
def run_stroke(state: GaitState, ordered: OrderHeader, duration: float) -> float:
    """Go on for `duration` or to the end of the stroke, and return the time that it took."""
    speed, clamps = state.link_speed, state.clamp_time > 0.0
    if state.pause > 0.0:
        state.pause -= duration
        return duration
    if speed > 0.0 and 2.0 * state.remaining <= speed * duration:
        duration, new_speed, state.remaining = 2.0 * state.remaining / speed, 0.0, 0.0
    else:
        landing = (state.body_speed - ordered.coasting * duration) / state.gearing
        braking = _work_clamps(state, ordered, landing, duration) if clamps else ordered.turn
        room = max(state.remaining - 0.5 * speed * duration, 0.0)
        braking, change = braking * duration, 2.0 * braking * room
        stoppable = math.sqrt(0.25 * braking**2 + change) - 0.5 * braking
        new_speed = max(min(_next_speed(state, ordered, landing, duration), stoppable), 0.0)
        state.remaining -= 0.5 * (speed + new_speed) * duration
    state.link_speed = new_speed
    state.body_speed = max(state.body_speed - ordered.coasting * duration, 0.0)
    if (clamps and is_clamped(state)) or state.gearing * new_speed > state.body_speed:
        state.body_speed = state.gearing * new_speed
    return duration


@kernel
def is_clamped(state: GaitState) -> bool:
    return state.closure > 0.0 and not state.released


@kernel
def _next_speed(state: GaitState, ordered: OrderHeader, landing: float, duration: float) -> float:
    """Turn quickly up to the speed of `landing`, and push on as hard as the end holds."""
    speed, turn, coasting = state.link_speed, ordered.turn, ordered.coasting / state.gearing
    share, wanted = speed / ordered.link_speed, ordered.link_speed if ordered.pace > 0.0 else 0.0
    push = min(ordered.push, turn * math.sqrt(share + _FIRST_PUSH))
    slowing = min(turn, _STOPPING * coasting)  # more would lift the end that holds off its spike
    if state.clamp_time > 0.0:
        grip = state.closure if is_clamped(state) else 0.0
        push, slowing = grip * push - (1.0 - grip) * coasting, _held_braking(ordered)
        push = max(push, 0.0) if state.closure == 0.0 else push  # afloat, links need no hold
        wanted = wanted if grip else ordered.link_speed
    fading = turn * math.sqrt(clip((1.0 - share) / _FADING, 0.0, 1.0))
    fastest = min(speed + fading * duration, max(speed + push * duration, landing))
    return min(fastest, max(wanted, speed - slowing * duration))


@kernel
def _held_braking(ordered: OrderHeader) -> float:
    return ordered.push if ordered.flies else ordered.turn


@kernel
def _work_clamps(state: GaitState, ordered: OrderHeader, landing: float, duration: float) -> float:
    """Close on landing, and open in time for a flight. Return the braking that ends the stroke."""
    speed, travel, held = state.link_speed, duration / state.clamp_time, _held_braking(ordered)
    lost = ordered.coasting * (2.0 * state.clamp_time + speed / ordered.turn)
    worth_it = ordered.flies and lost < _FLIGHT_LOSS * state.gearing * speed
    flies = worth_it or state.released or state.closure == 0.0
    if flies and state.remaining <= speed * (
        0.5 * speed / ordered.turn + CLOSING * state.clamp_time
    ):
        state.released = True
    if state.released:
        state.closure = max(state.closure - travel, 0.0)
    elif state.closure > 0.0 or speed >= min(landing, (1.0 - _FIRST_PUSH) * ordered.link_speed):
        state.closure = min(state.closure + travel, 1.0)
    # The order may have changed since it could last have braked that gently.
    return ordered.turn if flies else max(held, 0.5 * speed**2 / (state.remaining + 1e-300))
