"""How far the foot moves when the holes are not quite where they were drawn, to first order."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jansen_leg.linkage import Linkage, Placement, off_dead_points
from jansen_leg.loads import foot_work
from jansen_leg.plane import Points, dot, even_turn
from jansen_leg.statics import Change
from worm_common.arrays import Floats


class Drift(NamedTuple):
    """The foot's shift [m] at each crank angle, and the length that it depends on most.

    `worst` has every error at its limit with the worst signs. `rms` has them spread evenly.
    """

    worst: Floats
    rms: Floats
    most_sensitive: str


def foot_drift(
    linkage: Linkage, angles: ArrayLike, tolerance: float, placement: Placement | None = None
) -> Drift:
    """Let each hole be off by `tolerance` [m] along its link, and B, D and G across it too."""
    off_dead_points(linkage, angles, placement)
    in_x, in_y = (foot_work(linkage, angles, force, placement) for force in (1.0, 1j))
    moves: Points = in_x + 1j * in_y
    frame = math.hypot(linkage.a, linkage.b)
    per_metre = {
        **{name: moves[Change[name.upper()]] / getattr(linkage, name) for name in "cdkmn"},
        "f": (moves[Change.F] - moves[Change.UPPER_RATIO]) / linkage.f,
        "p": (moves[Change.P] - moves[Change.LOWER_RATIO]) / linkage.p,
        "g": moves[Change.UPPER_RATIO] / linkage.g,
        "h": moves[Change.UPPER_ANGLE] / linkage.g,
        "q": moves[Change.LOWER_RATIO] / linkage.q,
        "r": moves[Change.LOWER_ANGLE] / linkage.q,
        "a": moves[Change.FRAME] / frame,
        "b": moves[Change.FRAME_ANGLE] / frame,
    }
    shifts = tolerance * np.array(list(per_metre.values()))
    worst = np.abs(dot(shifts[..., None], even_turn(72))).sum(axis=0).max(axis=1)
    most_sensitive = max(per_metre, key=lambda name: np.abs(per_metre[name]).max())
    return Drift(worst, np.sqrt(np.sum(np.abs(shifts) ** 2, axis=0) / 3.0), most_sensitive)
