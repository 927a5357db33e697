"""All links together: they extend while the tail holds, and contract while the head holds.

The body goes (N - 1) / 2 times as fast as a link, which suits slow links. On spikes it coasts
while the links reverse, until the other end lands. With clamps it rests while they change over.
Each stroke is the quickest one under the order's bounds on the links' speed and acceleration.

The gait's `advances` hold each link's share of the stroke, and its `lengths` where that ends.
"""

import math

from worm_common.compile import kernel
from worm_control.model.gaits.state import Gait, face
from worm_control.model.signals import Motion, Order, OrderHeader
from worm_control.model.storage import flag

_FIRST_PUSH = 0.02
"""From rest, the push is as it would be at this share of the links' speed."""
_STOPPING = 0.7
"""The share of the drag that a stop on spikes uses."""


@kernel
def advance_together(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
    """Go on for `duration`, and write the links' motion in the order of travel."""
    state, ordered = gait.state, order.header
    if state.steps == 0:
        face(gait, ordered.heading)
        state.extending = sum(gait.lengths) > 1.001 * state.rest_length * len(gait.lengths)
        _reverse(gait, ordered)
        state.pause = state.clamp_time
    before, left = state.link_speed, duration
    if state.pause > 0.0:
        state.pause -= duration
    else:
        left -= _move(gait, ordered, duration)
    if state.remaining <= 0.0:
        before = -before
        _reverse(gait, ordered)
        if state.clamp_time == 0.0:
            _move(gait, ordered, left)
    moving = state.link_speed > 0.0 or state.body_speed > 0.0
    state.pace = max(ordered.pace, state.pace if moving else 0.0)
    lengths, rates, accelerations, clamps = motion
    for j in range(len(lengths)):
        share = gait.advances[j]
        lengths[j] = gait.lengths[j] - share * state.remaining
        rates[j] = share * state.link_speed
        accelerations[j] = share * (state.link_speed - before) / duration
    if state.clamp_time > 0.0:
        count = len(clamps)
        for i in range(count):
            tail, head = i >= count - state.ends, i < state.ends
            holds, held = (tail, head) if state.extending else (head, tail)
            clamps[i] = flag(holds or (held and state.pause > state.clamp_time + 1e-9))


@kernel
def _move(gait: Gait, ordered: OrderHeader, duration: float) -> float:
    """Go on for `duration` or to the end of the stroke, and return the time that it took."""
    state, turn = gait.state, ordered.turn
    speed, braking = state.link_speed, turn * duration
    if speed > 0.0 and 2.0 * state.remaining <= speed * duration:
        duration, new_speed, state.remaining = 2.0 * state.remaining / speed, 0.0, 0.0
    else:
        coasting = state.body_speed - ordered.coasting * duration
        landing = coasting / state.gearing
        wanted = ordered.link_speed if ordered.pace > 0.0 else 0.0
        # The push fades in and out, since a link that is let go at once springs past its speed.
        share = speed / ordered.link_speed
        fading = turn * duration * math.sqrt(max(1.0 - share, 0.0))
        push = min(ordered.push, turn * math.sqrt(share + _FIRST_PUSH)) * duration
        fastest = speed + min(fading, max(push, landing - speed))
        # A stop leaves some load on the end that holds, or else it would lift off.
        slowest = speed - min(braking, _STOPPING * ordered.coasting * duration / state.gearing)
        if state.clamp_time > 0.0:
            slowest = speed - braking
        new_speed = min(fastest, max(wanted, slowest))
        room = max(state.remaining - 0.5 * speed * duration, 0.0)
        stoppable = math.sqrt(0.25 * braking**2 + 2.0 * turn * room) - 0.5 * braking
        new_speed = max(min(new_speed, stoppable), 0.0)
        state.remaining -= 0.5 * (speed + new_speed) * duration
    state.link_speed = new_speed
    state.body_speed = max(state.body_speed - ordered.coasting * duration, 0.0)
    if state.clamp_time > 0.0 or state.gearing * new_speed > state.body_speed:
        state.body_speed = state.gearing * new_speed
    return duration


@kernel
def _reverse(gait: Gait, ordered: OrderHeader) -> None:
    """Begin the next stroke from the present shape, whatever that is."""
    state, shares, lengths = gait.state, gait.advances, gait.lengths
    links = len(lengths)
    if ordered.ends:  # or else a gait in steps waits for this one to stop
        state.changes += state.ends != ordered.ends
        state.ends = state.resting = ordered.ends
        state.stroke, state.shift = ordered.stroke, ordered.shift
    state.extending = not state.extending
    side = 1.0 if state.extending else -1.0
    goal = state.rest_length + state.shift + 0.5 * side * state.stroke
    longest = 1e-9 * state.rest_length
    for j in range(links):
        moves = state.ends - 1 <= j <= links - state.ends
        shares[j] = max(side * (goal - lengths[j]), 0.0) if moves else 0.0
        longest = max(longest, shares[j])
    gearing = 1e-9
    for j in range(links):
        lengths[j] += side * shares[j]
        gearing += shares[j] / longest * (j + 1 if state.extending else links - j) / (links + 1)
        shares[j] *= side / longest
    gearing *= 1.0 + side * ordered.front_heavy
    state.remaining, state.gearing, state.pause = longest, gearing, 2.0 * state.clamp_time
    state.steps += 1
