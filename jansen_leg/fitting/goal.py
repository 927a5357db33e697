"""What a fit is asked for."""

import dataclasses

import numpy as np

from jansen_leg.fitting.limits import Limits
from jansen_leg.gait.human import HumanLeg
from jansen_leg.plane import Points
from jansen_leg.timing import Drive
from worm_common.arrays import Ints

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
