"""Where a gait stands. Its arrays run in the order of travel: item 0 leads."""

from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.signals import copy_pattern, new_pattern
from worm_control.model.storage import copy, fill, reverse, scalars, vector, zeros

WAVE, PAPER, SINE = range(3)
KINDS = {"wave": WAVE, "paper": PAPER, "sine": SINE}


@dataclass
class GaitState:
    kind: int
    rest_length: float
    clamp_time: float  # or 0 for spikes
    heading: int = 1
    pace: float = 0.0  # steps a second
    stroke: float = 0.0
    shift: float = 0.0
    steps: int = 0  # since the gait last stood still
    changes: int = 0
    resting: int = 0  # segments, on average
    # A gait in steps:
    period_steps: int = 1
    rows: int = 1
    spacing: int = 1
    hops: bool = False  # the order's `supports` bound its pace
    periods: int = 0
    phase: float = 0.0  # within the step, 0 to 1
    pace_rate: float = 0.0
    target_pace: float = 0.0
    direction: int = 1
    offset: int = 0  # the place in `pattern` that the leading segment is at
    age: int = 0  # steps since it took up that pattern, as far as that matters to the others
    last_steps: int = 1  # of the wave before, which those further back may still follow
    last_rows: int = 1
    leads_in: bool = False  # that wave is the order's lead-in, which all follow at once
    last_stroke: float = 0.0
    # All links together:
    ends: int = 0
    extending: bool = True
    remaining: float = 0.0  # [m] of this stroke, on the link that moves most
    link_speed: float = 0.0  # of that link
    body_speed: float = 0.0
    gearing: float = 0.0  # the body's speed over that link's, while an end holds
    pause: float = 0.0  # [s] until the clamps have changed over
    closure: float = 1.0  # of the clamps at the end that is to hold
    released: bool = False  # they are opening for a flight
    caught: bool = False  # this stroke begins with all clamps closed, to end a flight


class Gait(NamedTuple):
    state: GaitState
    pattern: Floats
    last_pattern: Floats
    advances: Floats  # [m] of each segment in this step
    last_advances: Floats
    lengths: Floats  # once both sets of advances are complete


def new_gait(body: Body, kind: int) -> Gait:
    count = body.segments
    state = scalars(GaitState(kind, body.rest_length, body.clamp_time if body.clamps else 0.0))
    patterns, lengths = (new_pattern(body), new_pattern(body)), [body.rest_length] * (count - 1)
    return Gait(state, *patterns, zeros(count), zeros(count), vector(lengths))


@kernel
def swing_per_stroke(kind: int) -> float:
    """Return how far a link goes either way from its rest length, in strokes."""
    return 0.5 if kind == WAVE else 1.0


@kernel
def stand(gait: Gait, lengths: Floats) -> None:
    """Put the gait at rest in this shape, which is given head first."""
    state = gait.state
    copy(lengths, gait.lengths)
    fill(gait.advances, 0.0)
    fill(gait.last_advances, 0.0)
    state.pace = state.pace_rate = state.target_pace = state.phase = 0.0
    state.remaining = state.link_speed = state.body_speed = state.pause = 0.0
    state.steps, state.heading = 0, 1
    state.released = state.caught = state.leads_in = False


@kernel
def face(gait: Gait, heading: int) -> None:
    """Let a gait that stands still lead with its head (1) or its tail (-1)."""
    if heading != gait.state.heading:
        gait.state.heading = heading
        reverse(gait.lengths)


@kernel
def copy_gait(source: Gait, target: Gait) -> None:
    """Copy what planning the next steps needs."""
    a, b = source.state, target.state
    b.stroke, b.direction, b.steps, b.offset = a.stroke, a.direction, a.steps, a.offset
    b.heading, b.period_steps, b.spacing, b.shift = a.heading, a.period_steps, a.spacing, a.shift
    b.rows, b.age, b.last_stroke = a.rows, a.age, a.last_stroke
    b.last_steps, b.last_rows, b.hops, b.leads_in = a.last_steps, a.last_rows, a.hops, a.leads_in
    copy_pattern(source.pattern, target.pattern, a.rows * a.period_steps)
    copy_pattern(source.last_pattern, target.last_pattern, a.last_rows * a.last_steps)
    copy(source.advances, target.advances)
    copy(source.last_advances, target.last_advances)
    copy(source.lengths, target.lengths)
