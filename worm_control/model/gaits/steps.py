"""Gaits that go in steps.

In a step each segment advances as its pattern says, or by as much of that as the links' range
allows. That bound alone makes a gait start from any shape and change into any other.

- `PAPER`: the moving segments start and stop together, with sin^2 speed, in every step.
- `WAVE`: each segment does what the one ahead did a step before, and its speed changes evenly
  from one step's to the next's. Some start as others stop, so the body's momentum barely changes.
  With a `spacing` of several steps, one can land before the next sets off. In a tailored wave
  each has a pattern of its own. A new wave enters at the head, and the next waits until it has
  reached the tail. A *table* is tailored too, but has no spacing: all segments take it up at once,
  from rest, and by way of a lead-in that was tailored to their shape.
- `SINE`: the paper's opening example, in which each link follows a sine.
"""

import math

from worm_common.compiling.decorators import kernel
from worm_control.model.gaits.state import PAPER, WAVE, Gait, GaitState, face, swing_per_stroke
from worm_control.model.signals import Motion, Order, copy_pattern
from worm_control.model.storage import clip, copy, flag

NOTICE = 3
"""Steps in which a clamp may open or close. Its segment learns of a new wave so much earlier."""
_DRIFT = 0.05
"""The share by which a wave's stroke may change in all segments at once."""
LEAST_HOP = 0.3
"""The share of its pace under which a gait that hops slows no further, and takes what holds."""


@kernel
def advance_phase(gait: Gait, order: Order, duration: float) -> None:
    state, ordered = gait.state, order.header
    if not ordered.at_period_end or ordered.pace == 0.0:
        state.target_pace = ordered.pace
    if state.steps == 0 and min(ordered.pace, ordered.pace_limit) > 0.0:
        next_step(gait, order)
        state.pause = state.clamp_time
        if state.kind == WAVE:  # the first step itself speeds the segments up from rest
            state.pace = min(ordered.pace, ordered.pace_limit)
    before = state.pace
    low, high = before - ordered.fall * duration, before + ordered.rise * duration
    state.pace = clip(min(state.target_pace, ordered.pace_limit), low, high)
    if state.hops and state.target_pace > 0.0 and state.steps > 1:
        supported = before + _supported_rise(gait, order, before) * duration
        state.pace = min(state.pace, max(supported, LEAST_HOP * state.target_pace))
    state.pace_rate = (state.pace - before) / duration
    waited = clip(state.pause, 0.0, duration)
    state.pause -= waited
    state.phase += 0.5 * (before + state.pace) * (duration - waited)
    while state.phase >= 1.0:
        state.phase -= 1.0
        next_step(gait, order)


@kernel
def _supported_rise(gait: Gait, order: Order, pace: float) -> float:
    """Return the rise of the pace with which the body gains just what its anchors can give."""
    state, count = gait.state, len(gait.advances)
    advance, last = sum(gait.advances) / count, sum(gait.last_advances) / count
    spare = order.supports[state.steps % len(order.supports)] - (advance - last) * pace**2
    return spare / (last + (advance - last) * state.phase + 1e-12)


@kernel
def next_step(gait: Gait, order: Order) -> None:
    """Choose how far each segment goes in the next step."""
    state, starts = gait.state, gait.state.steps == 0
    if starts:
        face(gait, order.header.heading)
    state.age = min(state.age + 1, _passage(gait) + 1)
    period_ends = state.offset == 0 if state.kind == WAVE else state.steps % state.period_steps == 0
    if starts or period_ends:
        state.periods += 1
        _adopt(gait, order)
    length = state.period_steps
    state.leads_in = state.leads_in and state.steps <= state.last_steps + NOTICE
    if starts and order.header.lead_steps:
        _lead_in(gait, order)
    elif starts and state.kind == WAVE:
        state.offset = _nearest_offset(gait)
    elif starts or (period_ends and state.kind == PAPER):
        state.offset = 0
    else:
        state.offset = (state.offset + length - state.direction) % length
    state.steps += 1
    bounded = state.kind == WAVE and state.pace > 0.0 and order.header.link_speed > 0.0
    stretch = order.header.link_speed / state.pace if bounded else math.inf
    _keep_in_range(gait, stretch)


@kernel
def planned(gait: Gait, segment: int, steps_ago: int) -> float:
    """Return a segment's advance [m] by the pattern that it follows."""
    state = gait.state
    if state.leads_in and state.steps - steps_ago <= state.last_steps:
        place = (segment + 1) * state.last_steps + steps_ago - state.steps
        return state.last_stroke * gait.last_pattern[place] if steps_ago < state.steps else 0.0
    behind = state.spacing * segment + steps_ago + _notice(state)
    if behind > state.age:
        row, place = segment % state.last_rows, (behind - state.age - 1) % state.last_steps
        return state.last_stroke * gait.last_pattern[row * state.last_steps + place]
    row, place = segment % state.rows, (behind + state.offset) % state.period_steps
    return state.stroke * gait.pattern[row * state.period_steps + place]


@kernel
def rest_around(gait: Gait, segment: int, phase: float, way: int, enough: float) -> float:
    """Return the steps that a segment has rested (`way` 1) or will yet (-1), up to `enough`."""
    steps, ago = phase if way > 0 else 1.0 - phase, 2 if way > 0 else -1
    while steps < min(enough, NOTICE) and planned(gait, segment, ago) == 0.0:
        steps, ago = steps + 1.0, ago + way
    return steps


@kernel
def _notice(state: GaitState) -> int:
    return NOTICE if state.kind == WAVE and state.clamp_time > 0.0 else 0


@kernel
def _passage(gait: Gait) -> int:
    """Return the steps after which nothing depends any more on the wave before."""
    return gait.state.spacing * len(gait.lengths) + 2 * _notice(gait.state)


@kernel
def _steady_length(gait: Gait, link: int) -> float:
    """Return a link's length after the present step, in a wave that swings it about its rest."""
    state, stretch, least, most = gait.state, 0.0, 0.0, 0.0
    if state.rows == 1:  # then it is as long as the last advances ahead of it, which is quicker
        for steps_ago in range(state.spacing):
            stretch += planned(gait, link, steps_ago)
        return state.rest_length + stretch - 0.5 * state.stroke
    for step in range(1, state.period_steps):
        stretch += planned(gait, link, -step) - planned(gait, link + 1, -step)
        least, most = min(least, stretch), max(most, stretch)
    return state.rest_length - 0.5 * (least + most)


@kernel
def _lead_in(gait: Gait, order: Order) -> None:
    state, ordered, count = gait.state, order.header, len(gait.advances)
    copy_pattern(order.lead_in, gait.last_pattern, count * ordered.lead_steps)
    state.last_steps, state.last_rows, state.last_stroke = ordered.lead_steps, count, state.stroke
    state.leads_in, state.offset = True, (ordered.entry - _notice(state)) % state.period_steps


@kernel
def _nearest_offset(gait: Gait) -> int:
    """Return the point of a wave at which it has most nearly the present shape."""
    state, errors, best, nearest = gait.state, gait.last_advances, 0, math.inf
    state.offset = 0
    for j in range(len(gait.lengths)):  # no step came before, so their place is free
        errors[j] = gait.lengths[j] - _steady_length(gait, j)
    for offset in range(state.period_steps):
        misfit, state.offset = 0.0, offset
        for j in range(len(gait.lengths)):
            errors[j] += planned(gait, j, 0) - planned(gait, j + 1, 0)
            misfit += errors[j] ** 2
        if misfit < nearest:
            best, nearest = offset, misfit
    return best


@kernel
def _adopt(gait: Gait, order: Order) -> None:
    state, ordered, links = gait.state, order.header, len(gait.lengths)
    if ordered.pace > 0.0:
        state.target_pace = ordered.pace
        if ordered.at_period_end and state.kind != WAVE:  # all segments rest just now
            state.pace = min(ordered.pace, ordered.pace_limit)
    if ordered.ends or begins_from_rest(gait, order):
        return
    same = follows(gait, order)
    if state.steps == 0 or state.kind != WAVE:
        state.spacing, state.leads_in = ordered.spacing, False
        state.age = _passage(gait) + 1
    elif not same or abs(ordered.stroke - state.stroke) > _DRIFT * state.stroke:
        if state.age < _passage(gait) or state.leads_in:
            return
        copy_pattern(gait.pattern, gait.last_pattern, state.rows * state.period_steps)
        state.last_steps, state.last_rows = state.period_steps, state.rows
        state.last_stroke, state.age = state.stroke, 0
    state.stroke, state.shift, state.direction = ordered.stroke, ordered.shift, ordered.direction
    state.hops = ordered.flies or (state.hops and state.age <= _passage(gait))
    if not same:
        rests = 0
        for k in range(ordered.rows * ordered.steps):
            rests += order.pattern[k] == 0.0
        copy_pattern(order.pattern, gait.pattern, ordered.rows * ordered.steps)
        state.period_steps, state.rows, state.ends = ordered.steps, ordered.rows, 0
        state.resting = int(rests * (links + 1) / (ordered.rows * ordered.steps) + 0.5)
        state.changes += 1


@kernel
def begins_from_rest(gait: Gait, order: Order) -> bool:
    """Say whether the gait must stop before it can take up this order."""
    state, ordered = gait.state, order.header
    unlike = ordered.ends != state.ends or ordered.spacing != state.spacing
    fixed = state.leads_in or not state.spacing
    return state.steps > 0 and (unlike or (fixed and not follows(gait, order)))


@kernel
def follows(gait: Gait, order: Order) -> bool:
    """Say whether the head has taken up the order's pattern."""
    state, ordered = gait.state, order.header
    same = state.period_steps == ordered.steps and state.rows == ordered.rows and not state.ends
    for k in range(ordered.rows * ordered.steps if same else 0):
        same = same and gait.pattern[k] == order.pattern[k]
    return same and state.spacing == ordered.spacing


@kernel
def _keep_in_range(gait: Gait, stretch: float) -> None:
    """Give each segment the longest advance that keeps each link in range, and within `stretch`."""
    state, advances, lengths = gait.state, gait.advances, gait.lengths
    swing = swing_per_stroke(state.kind) * state.stroke
    middle = state.rest_length + state.shift
    shortest, longest = middle - swing, middle + swing
    copy(advances, gait.last_advances)
    for i in range(len(advances)):
        advances[i] = planned(gait, i, 0)
        if i:
            advances[i] = min(
                advances[i], advances[i - 1] + clip(lengths[i - 1] - shortest, 0.0, stretch)
            )
    cut = 0.0  # a wave passes it on to the front of the moving group, and so sheds it sooner
    for j in range(len(lengths) - 1, -1, -1):
        most = advances[j + 1] + clip(longest - lengths[j], 0.0, stretch)
        kept = min(max(advances[j] - cut, 0.0), most)
        cut, advances[j] = advances[j] - kept if state.kind == WAVE else 0.0, kept
        lengths[j] += advances[j] - advances[j + 1]


@kernel
def blend(kind: int, phase: float) -> tuple[float, float, float, float, float, float]:
    """Return how this step's advance counts at `phase`, and then how the last step's does.

    For each: the share that is still to come, and the first two derivatives of the share done.
    """
    if kind == WAVE:
        return 1.0 - 0.5 * phase**2, phase, 1.0, 0.5 * (1.0 - phase) ** 2, 1.0 - phase, -1.0
    angle = 2.0 * math.pi * phase
    left = 1.0 - phase + math.sin(angle) / (2.0 * math.pi)
    return left, 1.0 - math.cos(angle), 2.0 * math.pi * math.sin(angle), 0.0, 0.0, 0.0


@kernel
def step_motion(gait: Gait, motion: Motion) -> None:
    """Write the links' motion, in the order of travel."""
    state, advances, last_advances = gait.state, gait.advances, gait.last_advances
    left, speed, change, last_left, last_speed, last_change = blend(state.kind, state.phase)
    lengths, rates, accelerations, clamps = motion
    pace, pace_rate = 0.0 if state.pause > 0.0 else state.pace, state.pace_rate
    for j in range(len(lengths)):
        stretch = advances[j] - advances[j + 1]
        last_stretch = last_advances[j] - last_advances[j + 1]
        slope = stretch * speed + last_stretch * last_speed
        lengths[j] = gait.lengths[j] - stretch * left - last_stretch * last_left
        rates[j] = slope * pace
        curvature = stretch * change + last_stretch * last_change
        accelerations[j] = curvature * pace * pace + slope * pace_rate
    if state.clamp_time > 0.0:
        opening = state.pace * (state.clamp_time - state.pause)
        for i in range(len(clamps)):
            rests = advances[i] == 0.0 and last_advances[i] == 0.0
            stays = rests and rest_around(gait, i, state.phase, -1, opening) >= opening
            clamps[i] = flag(state.pace == 0.0 or stays)


@kernel
def sine_motion(gait: Gait, motion: Motion) -> None:
    state = gait.state
    turn = 2.0 * math.pi / len(gait.advances)
    for j in range(len(motion.lengths)):
        angle = turn * (max(state.steps - 1, 0) + state.phase) + 0.5 * math.pi * j
        sine, cosine = state.stroke * math.sin(angle), state.stroke * math.cos(angle)
        motion.lengths[j] = state.rest_length + sine
        motion.rates[j] = turn * state.pace * cosine
        motion.accelerations[j] = -((turn * state.pace) ** 2) * sine


@kernel
def settle(gait: Gait, order: Order) -> None:
    """Put the gait in the steady motion that `order` leads to."""
    state = gait.state
    state.steps = state.offset = 0
    _adopt(gait, order)
    for j in range(len(gait.lengths)):
        gait.lengths[j] = _steady_length(gait, j) if state.kind == WAVE else state.rest_length
    if state.kind == WAVE:
        state.steps = 2 * state.period_steps  # as if it had long been going
        for i in range(len(gait.advances)):
            gait.advances[i] = planned(gait, i, 0)
    else:
        next_step(gait, order)
