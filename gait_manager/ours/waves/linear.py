"""Arrays of quantities that each depend linearly on a few of many unknowns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from worm_common.arrays import Floats


@dataclass(frozen=True)
class Linear:
    """The last axis runs over a quantity's terms. A term with a column of -1 is a constant."""

    columns: np.ndarray
    slopes: Floats

    @classmethod
    def unknowns(cls, columns: np.ndarray) -> "Linear":
        """Those with a column of -1 are 0."""
        return cls(columns[..., None], (columns[..., None] >= 0).astype(float))

    def __getitem__(self, index: Any) -> "Linear":
        return Linear(self.columns[index], self.slopes[index])

    def __add__(self, other: "Linear | Floats | float") -> "Linear":
        if not isinstance(other, Linear):
            constants = np.broadcast_to(other, self.slopes.shape[:-1])[..., None]
            other = Linear(np.full(constants.shape, -1), constants)
        columns = np.concatenate([self.columns, other.columns], axis=-1)
        return Linear(columns, np.concatenate([self.slopes, other.slopes], axis=-1))

    def __sub__(self, other: "Linear | Floats | float") -> "Linear":
        return self + other * -1.0

    def __mul__(self, factors: Floats | float) -> "Linear":
        return Linear(self.columns, self.slopes * np.asarray(factors)[..., None])

    def before(self, first: Floats | float | None) -> "Linear":
        """Return each one's forerunner on the first axis. The first's is `first`, or the last."""
        earlier = self[np.arange(-1, len(self.columns) - 1)]
        if first is not None:
            earlier.columns[0], earlier.slopes[0] = -1, 0.0
            earlier.slopes[0, ..., 0] = first
        return earlier

    def total(self) -> "Linear":
        """Return the sums over all axes but the first."""
        rows = len(self.columns)
        return Linear(self.columns.reshape(rows, -1), self.slopes.reshape(rows, -1))

    def at(self, unknowns: Floats) -> Floats:
        return (np.append(unknowns, 1.0)[self.columns] * self.slopes).sum(axis=-1)
