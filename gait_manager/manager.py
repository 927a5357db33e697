"""Which gait, and how fast: one interface to our manager, the paper's, and a user's own."""

import abc
import math

from gait_manager.causes import NONE, Cause
from worm_control.model.body import Body
from worm_control.model.gaits.state import Gait
from worm_control.model.signals import Estimate, Order
from worm_control.model.storage import scalars


class Manager(abc.ABC):
    """`speed` [m/s] is the most that the user asks for, and below 0 to go backward."""

    def __init__(self, body: Body, speed: float) -> None:
        self.body, self.speed, self.cause = body, speed, scalars(Cause())
        self.time_allowed = math.inf  # [s] of wall time for one `choose`, where it can be cut short

    @abc.abstractmethod
    def choose(self, estimate: Estimate, gait: Gait, order: Order) -> None:
        """Write the order. Once there is a `cause`, it is to stop."""

    def restart(self) -> None:
        """Forget why the worm stopped."""
        self.cause.kind, self.cause.part = NONE, -1

    def limited_by(self) -> str | None:
        """Return what has bounded the speed for most of the time, if the manager knows."""
        return None
