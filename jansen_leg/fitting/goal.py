"""What a fit is asked for, and the probe by which every part of its cost is measured."""

import dataclasses

import numpy as np

from jansen_leg.fitting.limits import Limits
from jansen_leg.gait.human import HumanLeg
from jansen_leg.linkage.kinematics import Geometries
from jansen_leg.linkage.statics import virtual_work
from jansen_leg.plane import Points, dot
from jansen_leg.timing import Drive
from worm_common.arrays import Floats, Ints

Terms = tuple[Floats, Floats]
"""Values[candidate, term] and their slopes[candidate, variable, term]."""

HARMONICS = 10


@dataclasses.dataclass(frozen=True)
class Goal:
    """What to match. `steady` holds the crank at constant speed. `leg` is kept from harm."""

    target: Points
    steady: bool
    limits: Limits
    leg: HumanLeg | None = None
    drive: Drive = "one-leg"

    @property
    def harmonics(self) -> Ints:
        """Those that the crank's speed profile may have."""
        step = 2 if self.drive == "one-shaft" else 1
        return np.arange(step, 0 if self.steady else HARMONICS + 1, step)

    @property
    def timed(self) -> bool:
        """True if no profile can keep the timing, so that the linkage itself must."""
        return self.steady or self.drive == "one-shaft"


def probe(
    geometries: Geometries,
    turns: Points,
    joints: Ints | int,
    directions: Points,
    origins: Points | complex = 0j,
) -> Terms:
    """Return how far joints are from `origins` along `directions`, whose lengths are weights."""
    shape = len(geometries), turns.shape[-1]
    positions, slopes = virtual_work(
        geometries, *(_filled(part, shape) for part in (turns, joints, directions))
    )
    return dot(positions - origins, directions), slopes


def _filled(values: np.ndarray | int, shape: tuple[int, int]) -> np.ndarray:
    return np.ascontiguousarray(values) if np.shape(values) == shape else np.full(shape, values)
