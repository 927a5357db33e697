"""The two-link human leg that hangs from the hip, at the origin, and follows the foot point."""

import dataclasses
from typing import Annotated

import numpy as np

from jansen_leg.plane import Points
from worm_common.arrays import Floats
from worm_common.errors import InfeasibleError
from worm_common.settings.records import Range, Settings

Segment = Annotated[float, Range(0.01, 2.0)]


@dataclasses.dataclass(frozen=True)
class HumanLeg(Settings):
    """Lengths are in m and angles in rad. Flexion is positive at the hip and at the knee."""

    thigh: Segment
    shank: Segment

    @property
    def reach(self) -> float:
        return self.thigh + self.shank

    def knee_position(self, hip: Floats) -> Points:
        return -1j * self.thigh * np.exp(1j * hip)

    def ankle_position(self, hip: Floats, knee: Floats) -> Points:
        return self.knee_position(hip) - 1j * self.shank * np.exp(1j * (hip - knee))

    def knee_for(self, ankle: Points) -> Points:
        """Return where the knee is when the ankle is as near as it can be to this place."""
        return self.knee_position(self.nearest_angles(ankle)[0])

    def overreach(self, ankle: Points) -> float:
        """Return how far the worst point is out of reach, or minus the margin that is left."""
        distance = np.abs(ankle)
        return float(
            max(distance.max() - self.reach, abs(self.thigh - self.shank) - distance.min())
        )

    def angles(self, ankle: Points) -> tuple[Floats, Floats]:
        """Return the hip and knee angles, or raise if the ankle is out of reach."""
        if (excess := self.overreach(ankle)) > 1e-9:
            raise InfeasibleError(
                f"the ankle goes {1e3 * excess:.1f} mm out of the reach of a {self.thigh:.3f} m"
                f" thigh and a {self.shank:.3f} m shank."
            )
        return self.nearest_angles(ankle)

    def knee_angle(self, distance: Floats) -> Floats:
        """Return the knee's angle with the ankle at a distance from the hip; 0 beyond reach."""
        cosine = (distance**2 - self.thigh**2 - self.shank**2) / (2.0 * self.thigh * self.shank)
        return np.arccos(np.clip(cosine, -1.0, 1.0))

    def nearest_angles(self, ankle: Points) -> tuple[Floats, Floats]:
        """Like `angles`, but the straight leg points at an ankle that it cannot reach."""
        knee = self.knee_angle(np.abs(ankle))
        return np.angle(1j * ankle * (self.thigh + self.shank * np.exp(1j * knee))), knee
