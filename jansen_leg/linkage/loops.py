"""Loops over (row, column) that numba compiles, and that numpy runs as one array operation.

A kernel written with these functions, and no `if`, is quick with and without numba.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from jansen_leg.plane import cross, dot
from worm_common.compiling.decorators import JIT, inlined

kernel_dot, kernel_cross = inlined(dot), inlined(cross)

if JIT:

    @inlined
    def every(count: int) -> Iterable[Any]:
        """Return the indices of one axis."""
        return range(count)

    @inlined
    def of_row(values: Any, row: Any) -> Any:
        """Return a value that is the same along a whole row."""
        return values[row]

    @inlined
    def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
        return if_true if condition else if_false

    @inlined
    def pair(real: Any, imaginary: Any) -> Any:
        return complex(real, imaginary)

else:

    def every(count: int) -> Iterable[Any]:
        return (slice(None),)

    def of_row(values: Any, row: Any) -> Any:
        return values[row, None]

    def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
        return np.where(condition, if_true, if_false)

    def pair(real: Any, imaginary: Any) -> Any:
        return real + 1j * imaginary
