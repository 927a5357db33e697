"""All links together: they extend while the tail holds, and contract while the head holds.

The body goes (N - 1) / 2 times as fast as a link, which suits slow links.

The gait's `advances` hold each link's share of the stroke, and its `lengths` where that ends.
"""

from worm_common.compiling.decorators import kernel
from worm_control.model.forces import LEAST_DRAG
from worm_control.model.gaits.state import Gait, face
from worm_control.model.gaits.stroke import begin_stroke, catch_body, is_clamped, run_stroke
from worm_control.model.signals import Motion, Order, OrderHeader
from worm_control.model.storage import flag


@kernel
def advance_together(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
    """Go on for `duration`, and write the links' motion in the order of travel."""
    state, ordered = gait.state, order.header
    if state.steps == 0:
        face(gait, ordered.heading)
        state.extending = sum(gait.lengths) > 1.001 * state.rest_length * len(gait.lengths)
        _reverse(gait, ordered)
        state.pause = state.clamp_time
    before = state.link_speed
    left = duration - run_stroke(state, ordered, duration)
    if state.remaining <= 0.0:
        before = -before
        state.caught = state.released and not (ordered.flies and ordered.coasting > LEAST_DRAG)
        _reverse(gait, ordered)
        if state.caught:
            catch_body(state)
        if state.pause == 0.0:
            run_stroke(state, ordered, left)
    catching = state.caught and state.pause > state.clamp_time
    moving = state.link_speed > 0.0 or state.body_speed > 0.0 or catching
    state.pace = ordered.pace if ordered.pace > 0.0 else (state.pace if moving else 0.0)
    lengths, rates, accelerations, clamps = motion
    for j in range(len(lengths)):
        share = gait.advances[j]
        lengths[j] = gait.lengths[j] - share * state.remaining
        rates[j] = share * state.link_speed
        accelerations[j] = share * (state.link_speed - before) / duration
    if state.clamp_time > 0.0:
        count, changing = len(clamps), state.pause > state.clamp_time + 1e-9
        for i in range(count):
            tail, head = i >= count - state.ends, i < state.ends
            holds, held = (tail, head) if state.extending else (head, tail)
            clamps[i] = flag((holds and is_clamped(state)) or (held and changing) or catching)


@kernel
def _reverse(gait: Gait, ordered: OrderHeader) -> None:
    """Begin the next stroke from the present shape, whatever that is."""
    state, shares, lengths = gait.state, gait.advances, gait.lengths
    links = len(lengths)
    if ordered.ends:  # or else a gait in steps waits for this one to stop
        state.changes += state.ends != ordered.ends
        state.ends = state.resting = ordered.ends
        state.stroke, state.shift, state.spacing = ordered.stroke, ordered.shift, ordered.spacing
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
    begin_stroke(state, longest, gearing)
    state.steps += 1
