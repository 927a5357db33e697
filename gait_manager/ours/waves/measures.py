"""What a tailored gait must fit, and whether a schedule can bear it at all."""

from typing import NamedTuple

import numpy as np

from gait_manager.ours.conditions import Conditions
from gait_manager.ours.waves.rate import FASTEST_SEGMENT
from gait_manager.ours.waves.schedule import anchors, closures
from gait_manager.ours.waves.step_fit import CLAMPED_FALL
from worm_common.arrays import Bools, Floats
from worm_control.model.body import Body
from worm_control.model.signals import EstimateHeader

_FAR_END = 1.7
"""How much faster than the body its moving segments may be."""
_SPRINGING = 1.5
"""A table reverses a link's load more sharply than a plain wave does, by about this factor."""
_OVERSHOOT = 0.75
"""Lags of the loop for which a force drive goes on speeding up, as no mass is quite known."""
_TURNING = 1.3
"""A factor on the masses of a worm that steers. A bend changes each segment's speed and the wave's
stroke, and a wave with no room for that would land hard."""
_TENSION_SHARE = 0.92
"""Of what a link that dies may carry. In a table it may do so at the end of its stroke."""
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
    segment_speed: float  # from which the body can stop with a dead actuator
    top_link_speed: float  # with its springing
    springing: float
    overshoot: float  # [s] for which a link may go on speeding up
    acceleration: float
    reach: float  # [m] within which a link must stop if its commands cease, or infinite
    braking: float  # [m/s^2] of the moving segments, with which clamps must be able to stop
    force: float
    whole_reaction: float
    whole_pull: float
    stiffness: float
    damping: float
    force_per_speed: float


def take_measures(
    conditions: Conditions,
    body: Body,
    learned: EstimateHeader,
    link_speed: float,
    caution: float,
    reach: float,
) -> Measures:
    limits = conditions.limits
    force = min(limits.force_share * body.max_force, _TENSION_SHARE * limits.tension)
    return Measures(
        masses=np.array(conditions.masses) * limits.haste**2 * (_TURNING if body.steers else 1.0),
        drags=np.array(conditions.drags) * caution,
        holds=np.array(conditions.holds),
        pushes=np.array(conditions.pushes) + (caution - 1.0) * np.array(conditions.drags),
        slides=np.array(conditions.slides),
        closing=limits.closing * limits.haste,
        stroke=2.0 * limits.swing,
        link_speed=link_speed,
        segment_speed=FASTEST_SEGMENT * limits.stopping_speed,
        top_link_speed=limits.link_speed,
        springing=_SPRINGING * limits.springing,
        overshoot=_OVERSHOOT * limits.loop_lag,
        acceleration=limits.acceleration,
        reach=reach,
        braking=_FAR_END * CLAMPED_FALL * limits.braking,
        force=force - learned.link_friction,
        whole_reaction=limits.whole_reaction,
        whole_pull=limits.whole_pull,
        stiffness=learned.stiffness,
        damping=learned.damping * limits.haste,
        force_per_speed=force * limits.haste / body.no_load_speed,
    )


def stands(measures: Measures, rests: Bools, pace: float) -> bool:
    """Say whether each step bears the drags alone, as it must in a stop, with clamps at `pace`."""
    lengths = rests.sum(axis=0)
    if lengths.max() == len(rests) or not rests.any(axis=1).all():
        return False
    if 2.0 * measures.closing * pace > lengths[lengths > 0].min() - 1:  # a clamp must shut fully
        return False
    most, room = net_forces(measures, rests, pace)
    if not room.any(axis=2).all():
        return False
    if not _bears(most, room, measures.force):
        return False
    if not measures.closing:
        return True
    most, room = net_forces(measures, rests, 0.0)
    return _bears(most - ~rests * measures.masses * measures.braking, room, measures.force)


def _bears(most: Floats, room: Floats, force: float) -> bool:
    low, high = static_tensions(most, room, force)
    return bool((low <= high + 1e-9 * force).all())


def net_forces(measures: Measures, rests: Bools, pace: float) -> tuple[Floats, Floats]:
    """Return the most forward force that each segment takes from its links, and how much less.

    On clamps that differs between a step's start and its end, which are the first axis.
    """
    holds = anchors(rests)
    closed = closures(holds, measures.closing * pace) if measures.closing else 1.0 * holds[None]
    most = measures.drags + closed * (measures.pushes - measures.drags)
    room = most - closed * (measures.slides - measures.holds) + measures.slides
    return most, np.where(holds & (room > _NO_ROOM * measures.force), room, 0.0)


def static_tensions(most: Floats, room: Floats, force: float) -> tuple[Floats, Floats]:
    """Return the range of each link's tension with which the whole body bears its drags."""
    bounds = np.append(np.full(most.shape[2] - 1, force), 0.0)

    def reach(rises: Floats, falls: Floats) -> Floats:
        """Return the most tension, if it rises by at most so much past each segment, or falls."""
        risen, fallen = rises.cumsum(axis=2), falls.cumsum(axis=2)
        from_head = risen + np.minimum.accumulate(bounds - risen, axis=2).clip(max=0.0)
        from_tail = np.minimum.accumulate((bounds + fallen)[..., ::-1], axis=2)[..., ::-1] - fallen
        return np.minimum(from_head, from_tail)[..., :-1]

    return -reach(most, room - most), reach(room - most, most)
