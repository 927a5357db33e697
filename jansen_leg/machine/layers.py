"""The order of the layers, such that nothing strikes anything in a whole turn."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jansen_leg.design import Design
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.parts import MOVING, Part, parts_on
from jansen_leg.machine.outline import distances
from jansen_leg.plane import Points, cross, extent
from worm_common.arrays import Ints
from worm_common.errors import InfeasibleError

_POSES = 360
_ROOM = 0.005
"""Share of the linkage's size that stays clear: for drift, and the poses between samples."""
_OUTSIDE, _INSIDE = -1, len(MOVING)
"""The layers of the frame and of the person."""


class Clearances:
    """How near each pin and each part come to the centre lines of the other parts."""

    def __init__(self, designs: Sequence[Design]) -> None:
        joints = np.hstack([design.linkage.turn(_POSES, design.placement) for design in designs])
        self._room = _ROOM * extent(joints[:, 0])
        self._pins = {
            (pin, part): float(distances(place, part.holes(joints)).min())
            for pin, place in zip(JOINTS, joints, strict=True)
            for part in MOVING
            if pin not in part.pins
        }
        self._parts = {
            (first, second): self._between(first, second, joints)
            for first, second in itertools.combinations(MOVING, 2)
            if not set(first.pins) & set(second.pins)
        }

    def best_order(
        self, widths: Mapping[str, float], spacers: Mapping[str, float], forces: Mapping[str, float]
    ) -> dict[str, int]:
        """Return each part's layer: the order that bends the pins least under their `forces`.

        Parts that never meet may share a layer.
        """
        layers, spans, lengths = _layouts()
        strikes = {}
        for (pin, part), distance in self._pins.items():
            if distance < (widths[part.name] + spacers[pin]) / 2.0 + self._room:
                first, last = spans[pin]
                strikes[f"pin {pin} strikes {part.name}"] = (first <= layers[part]) & (
                    layers[part] <= last
                )
        for (one, other), distance in self._parts.items():
            if distance < (widths[one.name] + widths[other.name]) / 2.0 + self._room:
                strikes[f"{one.name} strikes {other.name}"] = layers[one] == layers[other]
        bending = sum(forces[pin] * length for pin, length in lengths.items())
        counts = sum(strikes.values(), np.zeros_like(lengths["O"]))
        best = np.argmin(np.where(counts == counts.min(), bending, np.inf))
        if counts[best]:
            strike = next(name for name, struck in strikes.items() if struck[best])
            raise InfeasibleError(f"no order of layers lets the crank turn: at best, {strike}")
        return {part.name: int(layers[part][best]) for part in MOVING}

    def _between(self, first: Part, second: Part, joints: Points) -> float:
        one, other = first.holes(joints)[:, None], second.holes(joints)[None]
        along, other_along = np.roll(one, -1, 0) - one, np.roll(other, -1, 1) - other
        if np.any(
            (cross(along, other - one) * cross(along, other + other_along - one) < 0.0)
            & (cross(other_along, one - other) * cross(other_along, one + along - other) < 0.0)
        ):
            return 0.0
        pairs = (first, second), (second, first)
        return min(self._pins[pin, part] for holder, part in pairs for pin in holder.pins)


@functools.cache
def _layouts() -> tuple[dict[Part, Ints], dict[str, tuple[Ints, Ints]], dict[str, Ints]]:
    """Return, for every order, each part's layer, each pin's span, and that span's length."""
    orders = _orders().astype(np.int8)
    layers = dict(zip(MOVING, orders.T.copy(), strict=True))
    spans, inside = {pin: _span(pin, layers) for pin in JOINTS}, orders.max(axis=1) + 1
    return layers, spans, {pin: np.minimum(b, inside) - a for pin, (a, b) in spans.items()}


def _span(pin: str, layers: Mapping[Part, Ints]) -> tuple[Ints, Ints]:
    """Return the first and the last layer that a pin passes through, in each order."""
    on: list[Any] = [layers.get(part, _OUTSIDE) for part in parts_on(pin)] + [_INSIDE] * (
        pin == "G"
    )
    return functools.reduce(np.minimum, on), functools.reduce(np.maximum, on)


def _orders() -> Ints:
    """Return every layers[order, part] with the crank outermost and no layer empty.

    Two parts on one pin are never in one layer.
    """
    orders = np.zeros((1, 1), int)
    for count, part in enumerate(MOVING[1:], start=1):
        choices = np.arange(len(MOVING))
        orders = np.column_stack([orders.repeat(len(choices), 0), np.tile(choices, len(orders))])
        joined = [at for at in range(count) if set(MOVING[at].pins) & set(part.pins)]
        orders = orders[(orders[:, joined] != orders[:, -1:]).all(axis=1)]
    return orders[(np.diff(np.sort(orders, axis=1), axis=1) <= 1).all(axis=1)]
