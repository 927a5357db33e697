"""The fastest gait for a given schedule and pace, as a linear program.

Its limits are those that `instant.misfit` checks, at both ends of each step. The program only
proposes: a gait runs at the pace that its rating then allows.

The unknowns of a step are the advances and the links' lengths, in strokes, and their tensions.
"""

import math
from typing import NamedTuple

import numpy as np

from gait_manager.ours.waves.linear import Linear
from gait_manager.ours.waves.measures import Measures, net_forces, static_tensions
from gait_manager.ours.waves.schedule import anchors
from worm_common.arrays import Bools, Floats
from worm_common.safety.drives import COMMAND_TIMEOUT

_LEAST_ADVANCE, _MOST_ADVANCE = 0.15, 8.0
"""In a link's usual step, and in strokes. A segment that paused would be taken for an anchor."""
_WAITING = 0.03
"""The share of that least advance for a segment that must wait for its place in a table."""
_SLOWED = 0.5
"""The share of its speed at which a link's losses count in a stop."""
_LEAD_IN_LEEWAY = 1.02
"""By which a passage may be faster than the table that it leads to, so that it can reach it."""
_BRAKING_TIME = 0.025
"""[s]. While its drive then brakes, a link goes as far as it would at its full speed in this."""
_RINGING, _RINGING_FORCE = 0.4, 1.2
"""A servo's force overshoots by this share of a change, up to so many times the plan's."""
_USUAL_STEP = 1.0 / 3.0
"""In strokes, of a link that its speed limit does not hold back."""
_LEAST_REACTION = 0.5
"""The share of the body's drag that the spikes bear at all times. With none the body would hop on
slicker ground, and a spike that has failed could go unseen."""


class Program(NamedTuple):
    gains: Floats  # of the mean advance
    ranges: list[Linear]  # each must lie within 0 and 1
    equations: list[Linear]  # each must be 0
    advances: Linear  # in each step, of each segment


class Passage(NamedTuple):
    """From rest in one shape to a step of a table. All are in strokes."""

    first_lengths: Floats
    last_lengths: Floats
    last_advances: Floats
    most_advance: float  # of all segments together, in any step


def gait_program(
    measures: Measures, rests: Bools, pace: float, hops: bool, passage: Passage | None = None
) -> Program:
    """The gait repeats, unless it is a `passage`. If it never `hops`, its schedule must stand."""
    at_rest, shape = (0.0, passage.first_lengths) if passage else (None, None)
    stroke, force = measures.stroke, measures.force
    most, room = net_forces(measures, rests, pace)
    *tensions, advances, lengths = _unknowns(rests, len(most))
    lengths = lengths[:, :-1]
    stretches = advances[:, :-1] - advances[:, 1:]
    accelerations = (advances - advances.before(at_rest)) * (stroke * pace**2)
    inertia, rates = accelerations * measures.masses, stretches * (stroke * pace)
    ranges, equations = list[Linear](), [lengths - lengths.before(shape) - stretches]

    def keep(quantity: Linear, low: Floats | float, high: Floats | float) -> None:
        if np.all(high < math.inf) and quantity.slopes.size:
            ranges.append((quantity - low) * (1.0 / (high - low)))

    least = _LEAST_ADVANCE * min(measures.link_speed / (stroke * pace), _USUAL_STEP)
    farthest = min(_MOST_ADVANCE, max(measures.segment_speed / (stroke * pace), 2.0 * least))
    keep(advances[~rests], least * (_WAITING if passage else 1.0), farthest)
    if passage:
        keep(advances.total(), 0.0, _LEAD_IN_LEEWAY * passage.most_advance)
        equations.append(lengths[-1] - passage.last_lengths)
        equations.append((advances[-1] - passage.last_advances)[~rests[-1]])
    keep(lengths, -0.5, 0.5)
    keep(rates, -measures.link_speed, measures.link_speed)
    hardest = min(measures.acceleration, 2.0 * (measures.reach - 0.5 * stroke) / COMMAND_TIMEOUT**2)
    if hardest < _MOST_ADVANCE * stroke * pace**2:
        keep(accelerations[~anchors(rests)], -hardest, hardest)
    for tension, bearable, spare in zip(tensions, most, room, strict=True):
        ahead = tension[:, np.arange(-1, rests.shape[1] - 1)]
        reactions = inertia + (tension - ahead) * force + bearable
        keep(reactions[spare > 0.0], 0.0, spare[spare > 0.0])
        equations.append(reactions[spare == 0.0] * (1.0 / force))
    if measures.overshoot:
        rate_rises, fastest = (rates - rates.before(at_rest)) * pace, measures.top_link_speed
        keep(rates + rate_rises * measures.overshoot, -fastest, fastest)
    if measures.reach < math.inf:  # a force drive keeps its last command until it times out
        run_on = rates * (COMMAND_TIMEOUT + _BRAKING_TIME)
        keep((lengths - stretches * 0.5) * stroke + run_on, -measures.reach, measures.reach)
    if measures.springing:  # as a servo's tension changes, its link springs and its force rings
        changes = (tensions[0] - tensions[-1].before(None))[:, :-1] * force
        fastest, strongest = measures.top_link_speed, _RINGING_FORCE * force
        keep(rates.before(at_rest) + changes * measures.springing, -fastest, fastest)
        keep(tensions[0][:, :-1] * force + changes * _RINGING, -strongest, strongest)

    stiffness = stroke * measures.stiffness
    springs = (lengths - stretches * 0.5) * stiffness
    first_springs = (lengths - stretches - stretches.before(at_rest) * 0.5) * stiffness
    instants = (tensions[0], first_springs, rates.before(at_rest)), (tensions[-1], springs, rates)
    for tension, spring, rate in instants:
        actuators = tension[:, :-1] * force - spring - rate * measures.damping
        keep(actuators, -force, force)
        if measures.force_per_speed:
            keep(actuators - rate * measures.force_per_speed, -force, force)
    if not hops:  # in a stop no inertia helps a link against its spring
        low, high = static_tensions(*net_forces(measures, rests, 0.0), force)
        static = 0.5 * (low + high)
        losses = _SLOWED * (measures.damping + measures.force_per_speed)
        fastest = min(measures.link_speed, stroke * pace)
        for load, (_, spring, rate) in zip(static[[0, -1]], instants, strict=True):
            strained = np.abs(load) + 0.5 * stiffness + losses * fastest > force
            keep((spring + rate * losses - load)[strained], -force, force)

    if not measures.closing:
        drag, held, holds = measures.drags.sum(), room[0].any(axis=1), room[0] > 0.0
        whole = inertia.total() + most[0].sum(axis=1)
        if not hops:
            least_reaction = 0.0 if passage else _LEAST_REACTION * drag
            keep(whole, least_reaction, min(measures.whole_reaction, room.sum(2).max()))
        pulls = whole - (holds * most[0]).sum(axis=1)
        keep(pulls[held], -measures.whole_pull, measures.whole_pull)
        # As it lands, a segment's spike takes the force that was braking it.
        lands = rests & ~anchors(rests) & (measures.holds < 2.0 * force)
        spare = inertia + most[0] + measures.holds
        keep(spare[lands], 0.0, 2.0 * force + measures.holds.max())

    gains = np.zeros(max(each.columns.max() for each in (*tensions, advances, lengths)) + 1)
    gains[advances.columns[~rests]] = 1.0 / rests.size
    return Program(gains, ranges, equations, advances)


def _unknowns(rests: Bools, instants: int) -> list[Linear]:
    """Return the tensions at so many instants of a step, the advances, and the lengths.

    The period is folded in two, so that each step's unknowns are near those of the one before.
    """
    steps, count = rests.shape
    links = np.broadcast_to(np.arange(count) < count - 1, rests.shape)
    free = np.stack([links] * instants + [~rests, links], axis=1)
    folded = np.argsort(np.minimum(2 * np.arange(steps), 2 * (steps - np.arange(steps)) - 1))
    columns = np.empty(free.shape, int)
    columns[folded] = free[folded].cumsum().reshape(free.shape) - 1
    return [Linear.unknowns(each) for each in np.where(free, columns, -1).swapaxes(0, 1)]
