"""What a log shows of the spikes: their play, their grip, and the friction against them."""

import math

import numpy as np

from worm_bringup.studies.identify.motion import Movement, spread
from worm_common.arrays import Floats
from worm_control.model.settings import GRAVITY

_LEAST_EVENTS = 8
_PLATEAU = 0.15
"""A bristle slips at one force: to this share, and no hold in the log is as much harder."""


def backlash(movement: Movement) -> tuple[float, float] | None:
    """Return how far [m] a segment falls from its foremost place until its spike bears a load."""
    # Raw places are noisy but not blurred, and their noise averages out.
    raw = movement.centre[:, None] + movement.raw_shape
    # The odd rows say when a segment is foremost and the even rows where, or noise would add.
    odd = raw.copy()
    odd[2:-1:2] = 0.5 * (raw[1:-2:2] + raw[3::2])
    smooth = movement.smooth(movement.smooth(odd))
    loaded, events = movement.loaded[:-1] & movement.loaded[1:], []
    for i, moves in enumerate(movement.moving().T):
        bites = np.flatnonzero(loaded[:, i])
        apart = np.diff(bites) > movement.width
        for left, bite in zip(bites[:-1][apart], bites[1:][apart], strict=True):
            if moves[left:bite].any() and movement.usable[left : bite + 1].all():
                first = left + left % 2
                foremost = first + 2 * smooth[first : bite + 1 : 2, i].argmax()
                fall = raw[foremost, i] - raw[bite - 1 : bite + 1, i].mean()
                step = movement.speeds[bite, i] * movement.log.period
                events.append((fall, smooth[foremost, i] - smooth[left, i], step))
    falls, advances, steps = np.reshape(events, (-1, 3)).T
    # After a short advance a spike has not let go of all its play.
    whole = advances > 2.0 * falls.clip(0.0)
    if whole.sum() < _LEAST_EVENTS:
        return None
    fall, doubt = _middle(falls[whole], int(whole.sum()))
    return max(fall, 0.0), math.hypot(doubt, 0.3 * float(np.median(steps[whole])))


def grip(movement: Movement, masses: Floats) -> tuple[float, float] | float:
    """Return the friction at which bristles slipped, or else the most that one is seen to hold."""
    assert movement.spikes is not None
    ratios = movement.smooth(movement.spikes) / movement.normals(masses)
    known = np.broadcast_to(movement.usable[:, None], ratios.shape)
    most = float(np.quantile(ratios[known], 0.995)) if known.any() else 0.0
    slips = known & movement.throughout((movement.speeds < -movement.still) & (ratios > 0.0))
    events = int((slips[1:] & ~slips[:-1]).sum())
    if events < _LEAST_EVENTS:
        return most
    ratio, doubt = _middle(ratios[slips], events)
    level = spread(ratios[slips] - ratio) < _PLATEAU * ratio and most < (1.0 + _PLATEAU) * ratio
    return (ratio, doubt) if level else most


def friction(movement: Movement) -> tuple[float, float] | None:
    """Return the ground's friction from the whole body's balance, which needs no link's force."""
    robot, masses, slopes = movement.scenario.robot, movement.masses, movement.slopes()
    moving, held = movement.moving(), movement.resting() & movement.throughout(movement.loaded)
    rows = (moving | held).all(axis=1) & moving.any(axis=1) & held.any(axis=1)
    if movement.spikes is None or robot.clamps or rows.sum() < _LEAST_EVENTS * movement.width:
        return None
    acceleration = -(movement.shape_accelerations * held)[rows].sum(axis=1) / held[rows].sum(axis=1)
    pushes = (movement.smooth(movement.spikes) - GRAVITY * masses * np.sin(slopes)).sum(axis=1)
    drags = pushes[rows] - masses.sum() * acceleration - robot.tether_drag * moving[rows, -1]
    normals = ((GRAVITY * masses * np.cos(slopes) + robot.preload) * moving)[rows].sum(axis=1)
    parts = [part.mean() for part in np.array_split(drags / normals, _LEAST_EVENTS)]
    return float(np.mean(parts)), float(np.std(parts)) / math.sqrt(_LEAST_EVENTS - 1)


def _middle(values: Floats, independent: int) -> tuple[float, float]:
    """Return the median, and its standard deviation."""
    middle = float(np.median(values))
    return middle, spread(values - middle) * math.sqrt(0.5 * math.pi / independent)
