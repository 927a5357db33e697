"""The fastest wave for a given schedule and pace, as a linear program.

Its limits are those that `instant.misfit` checks, at both ends of each step. The program only
proposes: a wave runs at the pace that its rating then allows.

A quantity here is an array whose last axis holds its slope by each unknown, and then a constant.
The unknowns are the advances and the links' first lengths, in strokes, and the anchors' forces.
"""

import math
from typing import NamedTuple

import numpy as np

from gait_manager.ours.conditions import Conditions
from gait_manager.ours.waves.schedule import Schedule
from worm_common.arrays import Floats
from worm_control.model.body import Body
from worm_control.model.signals import EstimateHeader

_LEAST_ADVANCE, _MOST_ADVANCE = 0.15, 8.0
"""In a link's usual step, and in strokes. A segment that paused would be taken for an anchor."""
_USUAL_STEP = 1.0 / 3.0
"""In strokes, of a link that its speed limit does not hold back."""
_LEAST_REACTION = 0.5
"""The share of the body's drag that the spikes bear at all times. With none the body would hop on
slicker ground, and a spike that has failed could go unseen."""
_NO_ROOM = 1e-3
"""An anchor with under this share of an actuator's force to give counts as giving none."""


class Measures(NamedTuple):
    """What a wave must fit, for each segment in the order of travel or for all."""

    masses: Floats
    drags: Floats
    holds: Floats
    pushes: Floats
    slides: Floats
    closing: float  # [s] of a clamp, or 0 for spikes
    stroke: float
    link_speed: float
    acceleration: float
    force: float
    whole_reaction: float
    whole_pull: float
    stiffness: float
    damping: float
    force_per_speed: float


class Program(NamedTuple):
    gains: Floats  # of the mean advance
    rows: Floats  # each must lie within 0 and 1
    advances: Floats  # in each step, of each segment


def take_measures(
    conditions: Conditions, body: Body, learned: EstimateHeader, link_speed: float, caution: float
) -> Measures:
    limits = conditions.limits
    force = min(limits.force_share * body.max_force, limits.tension)
    return Measures(
        masses=np.array(conditions.masses) * limits.haste**2,
        drags=np.array(conditions.drags) * caution,
        holds=np.array(conditions.holds),
        pushes=np.array(conditions.pushes) + (caution - 1.0) * np.array(conditions.drags),
        slides=np.array(conditions.slides),
        closing=limits.closing * limits.haste,
        stroke=2.0 * limits.swing,
        link_speed=link_speed,
        acceleration=limits.acceleration,
        force=force - learned.link_friction,
        whole_reaction=limits.whole_reaction,
        whole_pull=limits.whole_pull,
        stiffness=learned.stiffness,
        damping=learned.damping * limits.haste,
        force_per_speed=force * limits.haste / body.no_load_speed,
    )


def wave_program(measures: Measures, schedule: Schedule, pace: float) -> Program:
    """The schedule must be one that `stands`."""
    count, stroke, force = len(measures.masses), measures.stroke, measures.force
    places, moves = schedule.places(count), schedule.moves(count)
    most, room = _net_forces(measures, schedule, pace)
    holds = room > _NO_ROOM * force
    # One advance of each segment follows from the stride, and one anchor's force from the others'.
    last_move = places == schedule.rest
    strongest = np.arange(count) == room.argmax(axis=2)[..., None]
    sizes = (moves & ~last_move).sum(), 1, count - 1, (holds & ~strongest).sum()
    free_moves, stride, first_lengths, free_holds, one = np.split(
        np.eye(sum(sizes) + 1), np.cumsum(sizes)
    )
    advances = np.zeros((*moves.shape, one.size))
    advances[moves & ~last_move] = free_moves
    advances += last_move[..., None] * (stride - advances.sum(axis=0))
    stretches = advances[:, :-1] - advances[:, 1:]
    lengths = first_lengths + stretches.cumsum(axis=0)
    accelerations = (advances - np.roll(advances, 1, axis=0)) * (stroke * pace**2)

    loads = measures.masses[:, None] * accelerations + most[..., None] * one
    reactions, whole = np.zeros(loads.shape), loads.sum(axis=2)
    reactions[holds & ~strongest] = force * free_holds
    reactions[strongest] = (whole - reactions.sum(axis=2)).reshape(-1, one.size)
    rates = _at_both_ends(stretches) * (stroke * pace)
    springs = _at_both_ends(lengths - 0.5 * stretches) * (stroke * measures.stiffness)
    actuators = (reactions - loads).cumsum(axis=2)[:, :, :-1] - springs - measures.damping * rates

    rows: list[Floats] = []

    def keep(quantity: Floats, low: float, high: float) -> None:
        if high < math.inf:
            flat = quantity.reshape(-1, one.size)
            rows.append((flat[flat[:, :-1].any(axis=1)] - low * one) / (high - low))

    least = _LEAST_ADVANCE * min(measures.link_speed / (stroke * pace), _USUAL_STEP)
    keep(advances[moves], least, _MOST_ADVANCE)
    keep(lengths, -0.5, 0.5)
    keep(rates[1], -measures.link_speed, measures.link_speed)
    keep(reactions[holds] / room[holds][:, None], 0.0, 1.0)
    keep(actuators, -force, force)
    if measures.force_per_speed:
        keep(actuators - measures.force_per_speed * rates, -force, force)
    if measures.acceleration < _MOST_ADVANCE * stroke * pace**2:
        keep(accelerations, -measures.acceleration, measures.acceleration)
    # In a stop no inertia helps a link against its spring.
    low, high = _static_tensions(*_net_forces(measures, schedule, 0.0), force)
    tensions = np.broadcast_to(0.5 * (low + high), springs.shape[:-1])
    strained = np.abs(tensions) + 0.5 * stroke * measures.stiffness > force
    keep(tensions[strained][:, None] * one - springs[strained], -force, force)
    if not measures.closing:
        drag, lands = measures.drags.sum(), places == schedule.rest - 1
        keep(whole, _LEAST_REACTION * drag, min(measures.whole_reaction, room.sum(axis=2).max()))
        resting = (holds * most).sum(axis=2)[..., None] * one
        keep(whole - resting, -measures.whole_pull, measures.whole_pull)
        # As it lands, a segment's spike takes the force that was braking it.
        spare = loads[0] + measures.holds[:, None] * one
        keep(spare[lands & (measures.holds < 2.0 * force)], 0.0, 2.0 * force + measures.holds.max())
    return Program(stride[0, :-1] / len(moves), np.concatenate(rows), advances)


def stands(measures: Measures, schedule: Schedule, pace: float) -> bool:
    """Say whether each step bears the drags alone, as it must in a stop, with clamps at `pace`."""
    if 2.0 * measures.closing * pace > schedule.rest - 1:  # each clamp must shut fully
        return False
    most, room = _net_forces(measures, schedule, pace)
    if not (room > _NO_ROOM * measures.force).any(axis=2).all():
        return False
    low, high = _static_tensions(most, room, measures.force)
    return bool((low <= high + 1e-9 * measures.force).all())


def _net_forces(measures: Measures, schedule: Schedule, pace: float) -> tuple[Floats, Floats]:
    """Return the most forward force that each segment takes from its links, and how much less.

    On clamps that differs between a step's start and its end, which are the first axis.
    """
    count = len(measures.masses)
    rests = schedule.anchors(count)[None].astype(float)
    closed = rests * (
        schedule.closures(count, measures.closing * pace) if measures.closing else 1.0
    )
    most = measures.drags + closed * (measures.pushes - measures.drags)
    least = closed * (measures.slides - measures.holds) - measures.slides
    return most, rests * np.maximum(most - least, 0.0)


def _static_tensions(most: Floats, room: Floats, force: float) -> tuple[Floats, Floats]:
    """Return the range of each link's tension with which the whole body bears its drags."""
    bounds = np.append(np.full(most.shape[2] - 1, force), 0.0)

    def reach(rises: Floats, falls: Floats) -> Floats:
        """Return the most tension, if it rises by at most so much past each segment, or falls."""
        risen, fallen = rises.cumsum(axis=2), falls.cumsum(axis=2)
        from_head = risen + np.minimum.accumulate(bounds - risen, axis=2).clip(max=0.0)
        from_tail = np.minimum.accumulate((bounds + fallen)[..., ::-1], axis=2)[..., ::-1] - fallen
        return np.minimum(from_head, from_tail)[..., :-1]

    return -reach(most, room - most), reach(room - most, most)


def _at_both_ends(values: Floats) -> Floats:
    """Return what holds at the start and at the end of each step, from what does at the end."""
    return np.array([np.roll(values, 1, axis=0), values])
