"""How long the ground has stayed the same, and so whether a stop for a better gait would pay."""

import math

import numpy as np

from gait_manager.ours.rating import WORTH_A_STOP
from gait_manager.ours.waves.measures import Measures
from worm_control.model.signals import TICK

_NEW_GROUND = 0.15
"""The share by which the drags must change for the ground to count as new."""
_FIRST_WAIT, _LONGEST_WAIT = 0.4, 10.0
"""[s] on new ground before a search for a table: as long as any ground has lasted, within these."""
_PATIENCE = 2.5
"""The next search waits until the ground has lasted so many times as long."""
_SETTLING = 3.0
"""[s]. Ground that seemed to last for less was the estimate settling."""
_LEAST_GAIN = 0.04
"""Less could be the estimate's noise."""
_SMALL_DRAG = 0.25
"""Under this share of an actuator's force, a drag matters only by what it leaves of that force."""


class GroundWatch:
    """Ground that has lasted for some time is expected to last as long again."""

    def __init__(self) -> None:
        self._ground: Measures | None = None
        self._steady_for, self._longest, self._wait = 0.0, 0.0, _FIRST_WAIT

    def tick(self) -> None:
        self._steady_for += TICK

    def see(self, measures: Measures) -> None:
        if not _same_drags(measures, self._ground, _NEW_GROUND):
            self._longest = max(self._longest, self._steady_for)
            self._wait = min(max(self._longest, _FIRST_WAIT), _LONGEST_WAIT)
            self._ground, self._steady_for = measures, 0.0

    def stop_margin(self, lost_time: float) -> float:
        """Return how many times faster a gait must be to repay a stop that loses so long [s]."""
        stops = 2 if self._longest > _SETTLING else 1  # ground that changes will ask for another
        gain = max(stops * lost_time / (self._steady_for + TICK), _LEAST_GAIN)
        return min(1.0 + gain, WORTH_A_STOP**stops)

    def is_ripe(self) -> bool:
        return self._steady_for >= self._wait

    def note_search(self) -> None:
        self._wait = _PATIENCE * self._steady_for


def agree(new: Measures, old: Measures | None, share: float) -> bool:
    if not (old and _same_drags(new, old, share)):
        return False
    names = "masses", "holds", "stroke", "link_speed", "force"
    pairs = ((np.sum(getattr(new, name)), np.sum(getattr(old, name))) for name in names)
    return all(math.isclose(a, b, rel_tol=share) for a, b in pairs)


def _same_drags(new: Measures, old: Measures | None, share: float) -> bool:
    if not old:
        return False
    scale = np.abs(old.drags).sum() + _SMALL_DRAG * old.force
    return bool(np.abs(new.drags - old.drags).sum() <= share * scale)
