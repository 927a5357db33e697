"""How near the joints are to the most that a plan may ask of them. 1 is that most."""

from dataclasses import dataclass, replace

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.planning.constraints.gaps import GapConstraints
from lift_planner.planning.constraints.statics import Constraints, ratio_constraints
from lift_planner.solver.interior_point import Linearised, together
from worm_common.arrays import Floats

RESERVE = 0.97
"""The share of a limit that a misjudged load may take at rest. The rest is for inertia."""
SUFFICES = 0.995


@dataclass(frozen=True)
class Strains:
    """Those of the `planned` load, and then of a `heavier` one: without sag, and with it."""

    planned: Constraints
    heavier: Constraints
    gaps: GapConstraints

    @classmethod
    def of(
        cls,
        lifter: Lifter,
        max_strain: float,
        heavier: Lifter | None,
        gaps: GapConstraints,
        ends: Floats,
    ) -> "Strains":
        """Fixed `ends` that leave less than the reserve set the most for the heavier load."""
        planned = ratio_constraints(lifter).scaled(1.0 / max_strain)
        if heavier is None:
            return cls(planned, planned.only([]), gaps)
        ratios = ratio_constraints(heavier)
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
        floor = Constraints.of(SUFFICES, np.zeros((1, len(self.gaps.lengths))))
        return replace(self, planned=self.planned & floor)

    def reserve(self) -> "Strains":
        """Return the heavier load's constraints alone."""
        return replace(self, planned=self.planned.only([]))

    def __call__(self, inputs: Floats) -> Linearised:
        return together(self.planned, self.heavier, self._sagging)(inputs)

    def _sagging(self, inputs: Floats) -> Linearised:
        """The sag's own slopes are left out, as for the gaps."""
        poses = self.gaps.sagging(inputs[..., :-1])[1]
        return self.heavier(np.concatenate([poses, inputs[..., -1:]], axis=-1))
