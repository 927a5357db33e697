"""Mutable state that is quick both compiled and as plain Python.

numba wants numpy arrays and records. Plain Python is several times faster on lists and ordinary
objects. So kernels only index, call `len` and use attributes, which both forms support.
"""

import dataclasses
import functools
import operator
from collections.abc import Iterable
from typing import Any, TypeVar, cast

import numpy as np

from worm_common.arrays import Floats
from worm_common.compiling.decorators import JIT, kernel

Fields = TypeVar("Fields")


def vector(values: Iterable[float]) -> Floats:
    floats = [float(value) for value in values]
    return np.array(floats) if JIT else cast(Floats, floats)


def zeros(size: int) -> Floats:
    return np.zeros(size) if JIT else cast(Floats, [0.0] * size)


def table(rows: int, columns: int) -> Floats:
    """Return zeros to index as `[row][column]`."""
    return np.zeros((rows, columns)) if JIT else cast(Floats, [zeros(columns) for _ in range(rows)])


def scalars(fields: Fields) -> Fields:
    """Return a dataclass of floats, ints and bools in a form that kernels can change in place."""
    if not JIT:
        return fields
    source: Any = fields
    kinds: Any = tuple((field.name, field.type) for field in dataclasses.fields(source))
    layout = _record_type(kinds)
    return cast(
        Fields, np.array([tuple(getattr(source, name) for name in layout.names)], layout)[0]
    )


@functools.cache
def _record_type(layout: tuple[tuple[str, Any], ...]) -> Any:
    """Return a record with a property for each field. `np.record` finds one ten times slower."""

    def field(name: str) -> property:
        return property(
            operator.itemgetter(name), lambda self, value: self.__setitem__(name, value)
        )

    # numba asks for `data` in every call, and numpy would describe all the fields anew.
    members: Any = {"data": functools.cached_property(vars(np.generic)["data"].__get__)}
    scalar = type("Scalars", (np.void,), members | {name: field(name) for name, _ in layout})
    return np.dtype((scalar, np.dtype(list(layout), align=True)))


def scalar_values(fields: Any) -> dict[str, Any]:
    """Return the names and plain Python values of what `scalars` made."""
    return dict(zip(fields.dtype.names, fields.item(), strict=True)) if JIT else dict(vars(fields))


@kernel
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@kernel
def fill(target: Floats, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@kernel
def clip(value: float, low: float, high: float) -> float:
    return low if value < low else (high if value > high else value)


@kernel
def reverse(values: Floats) -> None:
    for i in range(len(values) // 2):
        values[i], values[-1 - i] = values[-1 - i], values[i]


@kernel
def flag(condition: bool) -> float:
    return 1.0 if condition else 0.0
