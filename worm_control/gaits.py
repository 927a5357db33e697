"""Gaits: from an order to link lengths over time. Kinematics only.

The paper's gait and the wave both go in steps. In a step some segments rest, and the others
advance by one stroke, or by as much of it as the links' range allows. That bound alone makes a
gait start from any shape and change into any other.

- `PAPER`: the moving segments start and stop together, with sin^2 speed, in every step.
- `WAVE`: a segment keeps its speed from step to step, and does what the one ahead did a step
  before. One starts as another stops, so the body's momentum stays constant.
- `SINE`: the paper's opening example, in which each link follows a sine.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.signals import Motion, Order
from worm_control.storage import clip, copy, fill, scalars, vector, zeros

WAVE, PAPER, SINE = range(3)
KINDS = {"wave": WAVE, "paper": PAPER, "sine": SINE}
RAMP = 0.2
"""The share of a wave's step over which its acceleration builds up, and again dies down."""
_LONGEST_MATCH = 32


@dataclass
class GaitHeader:
    kind: int
    rest_length: float
    phase: float = 0.0  # within the step, 0 to 1
    pace: float = 0.0  # steps a second
    pace_rate: float = 0.0
    target_pace: float = 0.0
    stroke: float = 0.0
    direction: int = 1
    steps: int = 0  # since the gait last stood still
    periods: int = 0
    offset: int = 0  # the place in `pattern` that the head is at
    changes: int = 0


class Gait(NamedTuple):
    header: GaitHeader
    pattern: Floats  # the resting set that was ordered
    resting: Floats  # who rests in this step
    advances: Floats  # [m] in this step
    last_advances: Floats
    lengths: Floats  # once both sets of advances are complete


def new_gait(body: Body, kind: int) -> Gait:
    count = body.segments
    header = scalars(GaitHeader(kind, body.rest_length))
    lengths = vector([body.rest_length] * (count - 1))
    return Gait(header, zeros(count), zeros(count), zeros(count), zeros(count), lengths)


@kernel
def swing_per_stroke(kind: int) -> float:
    """Return how far a link goes either way from its rest length, in strokes."""
    return 0.5 if kind == WAVE else 1.0


@kernel
def stand(gait: Gait, lengths: Floats) -> None:
    """Put the gait at rest in this shape."""
    copy(lengths, gait.lengths)
    fill(gait.advances, 0.0)
    fill(gait.last_advances, 0.0)
    gait.header.pace = gait.header.pace_rate = gait.header.target_pace = gait.header.phase = 0.0
    gait.header.steps = 0


@kernel
def advance_gait(gait: Gait, order: Order, duration: float, motion: Motion) -> None:
    """Go on for `duration`, and write the links' motion at its end."""
    header = gait.header
    advance_phase(gait, order, duration)
    if header.kind == SINE:
        _sine_motion(gait, motion)
        return
    step_motion(gait, header.phase, header.pace, header.pace_rate, motion)
    if header.pace == 0.0 and header.steps:
        stand(gait, motion.lengths)


@kernel
def advance_phase(gait: Gait, order: Order, duration: float) -> None:
    header, ordered = gait.header, order.header
    if not ordered.at_period_end or ordered.pace == 0.0:
        header.target_pace = ordered.pace
    if header.steps == 0 and min(ordered.pace, ordered.pace_limit) > 0.0:
        next_step(gait, order)
    before = header.pace
    low, high = before - ordered.fall * duration, before + ordered.rise * duration
    header.pace = clip(min(header.target_pace, ordered.pace_limit), low, high)
    header.pace_rate = (header.pace - before) / duration
    header.phase += 0.5 * (before + header.pace) * duration
    while header.phase >= 1.0:
        header.phase -= 1.0
        next_step(gait, order)


@kernel
def next_step(gait: Gait, order: Order) -> None:
    """Choose who rests in the next step, and how far the others go."""
    header, count = gait.header, len(gait.resting)
    period_ends = header.steps % count == 0
    header.periods += period_ends
    if period_ends or (header.kind == WAVE and not order.header.at_period_end):
        _adopt(gait, order)
    if header.steps == 0 or (period_ends and header.kind == PAPER):
        header.offset = 0
        copy(gait.pattern, gait.resting)
    elif header.kind == WAVE:
        header.offset = (header.offset + count - 1) % count
        for i in range(count - 1, 0, -1):
            gait.resting[i] = gait.resting[i - 1]
        gait.resting[0] = gait.pattern[header.offset]
    else:
        header.offset = (header.offset + count - header.direction) % count
        for i in range(count):
            gait.resting[i] = gait.pattern[(i + header.offset) % count]
    header.steps += 1
    _plan_advances(gait)


@kernel
def _adopt(gait: Gait, order: Order) -> None:
    header, count = gait.header, len(gait.pattern)
    header.stroke, header.direction = order.header.stroke, order.header.direction
    if order.header.pace > 0.0:
        header.target_pace = order.header.pace
        if order.header.at_period_end and header.kind != WAVE:  # all segments rest just now
            header.pace = min(order.header.pace, order.header.pace_limit)
    same = True
    for i in range(count):
        same = same and gait.pattern[i] == order.resting[i]
    if same:
        return
    copy(order.resting, gait.pattern)
    header.changes += 1
    # A new wave enters at the head, at the point of its pattern that continues the old one best.
    longest = -1
    for offset in range(count):
        length = 0
        while (
            length < min(count, _LONGEST_MATCH)
            and gait.resting[length] == gait.pattern[(offset + length) % count]
        ):
            length += 1
        if length > longest:
            longest, header.offset = length, offset


@kernel
def _plan_advances(gait: Gait) -> None:
    """Give each moving segment the longest advance that takes no link further out of range."""
    header, advances, lengths = gait.header, gait.advances, gait.lengths
    swing = swing_per_stroke(header.kind) * header.stroke
    shortest, longest = header.rest_length - swing, header.rest_length + swing
    copy(advances, gait.last_advances)
    for i in range(len(advances)):
        advances[i] = 0.0 if gait.resting[i] else header.stroke
        if i:
            advances[i] = min(advances[i], advances[i - 1] + max(lengths[i - 1] - shortest, 0.0))
    for j in range(len(lengths) - 1, -1, -1):
        advances[j] = min(advances[j], advances[j + 1] + max(longest - lengths[j], 0.0))
        lengths[j] += advances[j] - advances[j + 1]


@kernel
def step_motion(gait: Gait, phase: float, pace: float, pace_rate: float, motion: Motion) -> None:
    """Write the links' motion at a `phase` of the present step."""
    if gait.header.kind == WAVE:
        done, speed, change = _blend(phase)
        last_left, last_speed, last_change = 0.5 - phase + done, 1.0 - speed, -change
    else:
        angle = 2.0 * math.pi * phase
        sine = math.sin(angle)
        done, speed, change = (
            phase - sine / (2.0 * math.pi),
            1.0 - math.cos(angle),
            2.0 * math.pi * sine,
        )
        last_left = last_speed = last_change = 0.0
    advances, last_advances = gait.advances, gait.last_advances
    lengths, rates, accelerations = motion
    for j in range(len(lengths)):
        stretch = advances[j] - advances[j + 1]
        last_stretch = last_advances[j] - last_advances[j + 1]
        slope = stretch * speed + last_stretch * last_speed
        lengths[j] = gait.lengths[j] - stretch * (1.0 - done) - last_stretch * last_left
        rates[j] = slope * pace
        curvature = stretch * change + last_stretch * last_change
        accelerations[j] = curvature * pace * pace + slope * pace_rate


@kernel
def peak_link_rate(gait: Gait) -> float:
    """Return the fastest that a link moves in the present step, at a pace of 1."""
    advances, last_advances, peak = gait.advances, gait.last_advances, 0.0
    for j in range(len(gait.lengths)):
        peak = max(peak, abs(advances[j] - advances[j + 1]))
        if gait.header.kind == WAVE:
            peak = max(peak, abs(last_advances[j] - last_advances[j + 1]))
    return peak if gait.header.kind == WAVE else 2.0 * peak


@kernel
def _blend(phase: float) -> tuple[float, float, float]:
    """Return the integral, value and slope of a smooth rise from 0 to 1.

    Its slope is flat between two sin^2 ramps. That peaks at 1.25, where one sin^2 peaks at 2.
    """
    near = min(phase, 1.0 - phase)
    height, turn = 1.0 / (1.0 - RAMP), math.pi / RAMP
    if near < RAMP:
        change = 0.5 * height * (1.0 - math.cos(turn * near))
        value = 0.5 * height * (near - math.sin(turn * near) / turn)
        integral = 0.25 * height * near * near - change / turn**2
    else:
        change, value = height, height * (near - 0.5 * RAMP)
        integral = height * (0.25 * RAMP**2 - 1.0 / turn**2 + 0.5 * near * (near - RAMP))
    if phase > 0.5:
        return integral + phase - 0.5, 1.0 - value, change
    return integral, value, change


@kernel
def _sine_motion(gait: Gait, motion: Motion) -> None:
    header = gait.header
    turn = 2.0 * math.pi / len(gait.resting)
    for j in range(len(motion.lengths)):
        angle = turn * (max(header.steps - 1, 0) + header.phase) + 0.5 * math.pi * j
        sine, cosine = header.stroke * math.sin(angle), header.stroke * math.cos(angle)
        motion.lengths[j] = header.rest_length + sine
        motion.rates[j] = turn * header.pace * cosine
        motion.accelerations[j] = -((turn * header.pace) ** 2) * sine


@kernel
def settle(gait: Gait, order: Order) -> None:
    """Put the gait in the steady motion that `order` leads to."""
    header = gait.header
    fill(gait.lengths, header.rest_length)
    stand(gait, gait.lengths)
    if header.kind == WAVE:
        next_step(gait, order)
        for i in range(len(gait.advances)):
            gait.advances[i] = 0.0 if gait.resting[i] else header.stroke
        for j in range(len(gait.lengths)):
            gait.lengths[j] = header.rest_length - 0.5 * header.stroke + gait.advances[j]


@kernel
def copy_gait(source: Gait, target: Gait) -> None:
    """Copy what planning the next steps needs."""
    a, b = source.header, target.header
    b.stroke, b.direction, b.steps, b.offset = a.stroke, a.direction, a.steps, a.offset
    copy(source.pattern, target.pattern)
    copy(source.resting, target.resting)
    copy(source.advances, target.advances)
    copy(source.last_advances, target.last_advances)
    copy(source.lengths, target.lengths)
