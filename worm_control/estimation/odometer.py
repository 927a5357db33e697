"""A position that never jumps, from a controller that counts from zero each time that it starts."""

import cmath
from collections.abc import Sequence
from pathlib import Path

from worm_common.safety.memory import recall, remember


class Odometer:
    """`file` carries the count through a restart of this process too."""

    def __init__(self, file: Path | None = None, turns: bool = False) -> None:
        self._file, self._turns = file, turns
        stored = recall(file) or {}
        self._source: float | None = stored.get("source")
        self._offset: list[float] = stored.get("offset", [])
        self._place: list[float] = stored.get("place", [])

    def place(self, source: float, counted: Sequence[float]) -> list[float]:
        """Return what `source` has `counted`, continued from where the last source ended.

        A worm that steers counts its x, y and yaw as the last three, and a new count is turned too.
        """
        is_new, last = source != self._source, self._place or counted
        if self._turns:
            *others, x, y, yaw = counted
            turn = last[-1] - yaw if is_new else self._offset[-1]
            place = complex(x, y) * cmath.exp(1j * turn)
            counted = [*others, place.real, place.imag, yaw]
        if is_new:
            self._source = source
            self._offset = [float(end - begin) for end, begin in zip(last, counted, strict=True)]
        self._place = [float(a + b) for a, b in zip(counted, self._offset, strict=True)]
        if self._file and (is_new or self._place != last):
            stored = {"source": source, "offset": self._offset, "place": self._place}
            remember(self._file, stored)
        return self._place
