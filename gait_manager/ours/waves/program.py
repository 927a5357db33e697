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
from worm_common.arrays import Bools, Floats
from worm_control.model.body import Body
from worm_control.model.signals import EstimateHeader

_LEAST_ADVANCE, _MOST_ADVANCE = 0.06, 3.0
"""In strokes. A segment that paused in the middle of its move would be taken for an anchor."""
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
    clamps: bool
    stroke: float
    link_speed: float
    acceleration: float
    force: float
    whole_reaction: float
    stiffness: float
    damping: float
    force_per_speed: float


class Schedule(NamedTuple):
    steps: int
    rest: int
    spacing: int

    def places(self, segments: int) -> np.ndarray:
        """Return each segment's place in its pattern, in each step. The first `rest` are rests."""
        return (self.spacing * np.arange(segments) - np.arange(self.steps)[:, None]) % self.steps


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
        pushes=np.array(conditions.pushes),
        slides=np.array(conditions.slides),
        clamps=bool(body.clamps),
        stroke=2.0 * limits.swing,
        link_speed=link_speed,
        acceleration=limits.acceleration,
        force=force - learned.link_friction,
        whole_reaction=limits.whole_reaction,
        stiffness=learned.stiffness,
        damping=learned.damping * limits.haste,
        force_per_speed=force * limits.haste / body.no_load_speed,
    )


def wave_program(measures: Measures, schedule: Schedule, pace: float) -> Program | None:
    """Return None if the schedule cannot be taken slowly, as it must be in a stop."""
    count, stroke, force = len(measures.masses), measures.stroke, measures.force
    places = schedule.places(count)
    moves = places >= schedule.rest
    most, room = _net_forces(measures, moves)
    holds = room > _NO_ROOM * force
    if not (holds.any(axis=2).all() and _stands(most, room, force)):
        return None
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

    keep(advances[moves], _LEAST_ADVANCE, _MOST_ADVANCE)
    keep(lengths, -0.5, 0.5)
    keep(rates[1], -measures.link_speed, measures.link_speed)
    keep(reactions[holds] / room[holds][:, None], 0.0, 1.0)
    keep(actuators, -force, force)
    if measures.force_per_speed:
        keep(actuators - measures.force_per_speed * rates, -force, force)
    if measures.acceleration < _MOST_ADVANCE * stroke * pace**2:
        keep(accelerations, -measures.acceleration, measures.acceleration)
    if not measures.clamps:
        drag = measures.drags.sum()
        keep(whole, _LEAST_REACTION * drag, min(measures.whole_reaction, room.sum(axis=2).max()))
    return Program(stride[0, :-1] / schedule.steps, np.concatenate(rows), advances)


def _net_forces(measures: Measures, moves: Bools) -> tuple[Floats, Floats]:
    """Return the most forward force that each segment takes from its links, and how much less."""
    rests = ~moves & ~np.roll(moves, 1, axis=0)
    changing = np.array([np.roll(moves, 2, axis=0), np.roll(moves, -1, axis=0)]) & measures.clamps
    most = np.where(rests & ~changing, measures.pushes, measures.drags)
    least = np.where(changing, -measures.slides, -measures.holds)
    return most, rests * (most - least)


def _stands(most: Floats, room: Floats, force: float) -> bool:
    low = high = np.zeros(most.shape[:2])  # the push that the segments so far can need from behind
    for i, bound in enumerate([force] * (most.shape[2] - 1) + [0.0]):
        low = np.maximum(low + most[..., i] - room[..., i], -bound)
        high = np.minimum(high + most[..., i], bound)
        if (low > high).any():
            return False
    return True


def _at_both_ends(values: Floats) -> Floats:
    """Return what holds at the start and at the end of each step, from what does at the end."""
    return np.array([np.roll(values, 1, axis=0), values])
