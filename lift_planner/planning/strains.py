"""How near the joints are to the most that a plan may ask of them. 1 is that most."""

from dataclasses import dataclass, replace

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.planning.gap_rows import GapRows
from lift_planner.planning.interior import Linearised, together
from lift_planner.planning.rows import Rows, ratio_rows
from worm_common.arrays import Floats

RESERVE = 0.97
"""The share of a limit that a misjudged load may take at rest. The rest is for inertia."""
SUFFICES = 0.995


@dataclass(frozen=True)
class Strains:
    """The rows `planned`, and then those of a `heavier` load: as planned, and as the servos sag."""

    planned: Rows
    heavier: Rows
    gaps: GapRows

    @classmethod
    def of(
        cls, lifter: Lifter, max_strain: float, heavier: Lifter | None, gaps: GapRows, ends: Floats
    ) -> "Strains":
        """Fixed `ends` that leave less than the reserve set the most for the heavier load."""
        planned = ratio_rows(lifter).scaled(1.0 / max_strain)
        if heavier is None:
            return cls(planned, planned.only([]), gaps)
        ratios = ratio_rows(heavier)
        needed = ratios.at(gaps.sagging(ends)).max(initial=0.0) / RESERVE
        return cls(planned, ratios.scaled(1.0 / max(RESERVE, needed)), gaps)

    def at(self, poses: Floats) -> Floats:
        both = self.heavier.at(self.gaps.sagging(poses))
        return np.concatenate([self.planned.at(poses), *both], axis=-1)

    def shifted(self, by: Floats | float) -> "Strains":
        return replace(self, planned=self.planned.shifted(by), heavier=self.heavier.shifted(by))

    def minimised(self) -> "Strains":
        return replace(self, planned=self.planned.minimised(), heavier=self.heavier.minimised())

    def sufficing(self) -> "Strains":
        """Return a cost that is flat just within the limits, so that no rule gives way to it."""
        floor = Rows.of(SUFFICES, np.zeros((1, len(self.gaps.lengths))))
        return replace(self, planned=self.planned & floor)

    def reserve(self) -> "Strains":
        """Return the heavier load's rows alone."""
        return replace(self, planned=self.planned.only([]))

    def __call__(self, inputs: Floats) -> Linearised:
        return together(self.planned, self.heavier, self._sagging)(inputs)

    def _sagging(self, inputs: Floats) -> Linearised:
        """The sag's own slopes are left out, as for the gaps."""
        poses = self.gaps.sagging(inputs[..., :-1])[1]
        return self.heavier(np.concatenate([poses, inputs[..., -1:]], axis=-1))
