"""When a machine may move, and whether its joint readings can be trusted."""

import math
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from worm_common.errors import InfeasibleError, WormError


class State(Enum):
    """What a machine is doing, as its topic `state` says it."""

    WAITING = "waiting"  # for sound readings
    READY = "ready"
    RUNNING = "running"
    PARKING = "parking"
    FAULT = "fault"
    EMERGENCY_STOP = "emergency_stop"
    DOWN = "down"  # the node that commands the drives is dead or frozen


class Interlock:
    """Nothing moves until `start`. A fault holds until the next start, an emergency until reset."""

    def __init__(self) -> None:
        self.running = False
        self.emergency = False
        self.fault = ""

    def start(self) -> None:
        if self.emergency:
            raise InfeasibleError("The emergency stop is latched. Call `reset` first.")
        self.running, self.fault = True, ""

    def stop(self) -> None:
        self.running = False

    def halt(self, cause: str) -> None:
        """Stop for a fault. The first cause stays, since the later ones follow from it."""
        self.running, self.fault = False, self.fault or cause

    def emergency_stop(self) -> None:
        self.running, self.emergency, self.fault = False, True, "emergency stop"

    def reset(self) -> None:
        """Release the emergency stop. This moves nothing."""
        if self.emergency:
            self.emergency, self.fault = False, ""


class JointError(WormError):
    """A joint reading that must not be acted on."""


class JointSample(NamedTuple):
    """One reading, in the order of the watched joints. Unmeasured rates and efforts are None."""

    time: float
    positions: list[float]
    velocities: list[float] | None
    efforts: list[float] | None


class JointReader:
    """Orders readings by joint name, and finds those that are incomplete or out of sequence."""

    def __init__(
        self, names: Sequence[str], ranges: Sequence[tuple[float, float]], max_gap: float
    ) -> None:
        """`max_gap` [s] is the largest step between stamps, either way, that is not a jump."""
        self.names, self._ranges, self._max_gap = list(names), ranges, max_gap
        self.reordered = 0
        self._time: float | None = None

    def read(
        self,
        time: float,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float] = (),
        efforts: Sequence[float] = (),
    ) -> JointSample | None:
        """Return the sample, or None for one that a newer one has overtaken."""
        step = self._max_gap if self._time is None else time - self._time
        if -self._max_gap <= step <= 0.0:
            self.reordered += step < 0.0
            return None
        self._time = time
        if abs(step) > self._max_gap:
            raise JointError(f"time jumped by {step:+.3f} s in the joint states")
        ordered = by_name(self.names, names, positions, "position")
        if ordered is None:
            raise JointError(f"no position for {', '.join(self.names)}")
        for name, position, (low, high) in zip(self.names, ordered, self._ranges, strict=True):
            if not low <= position <= high:
                raise JointError(
                    f"{name} is out of range: {position:.4g} is not in {low:.4g} to {high:.4g}"
                )
        rates = by_name(self.names, names, velocities, "velocity")
        return JointSample(time, ordered, rates, by_name(self.names, names, efforts, "effort"))


def by_name(
    wanted: Sequence[str], names: Sequence[str], values: Sequence[float], quantity: str
) -> list[float] | None:
    """Return the values of the `wanted` joints, or None if `quantity` is measured on none."""
    if len(values) not in (0, len(names)):
        raise JointError(f"{len(values)} {quantity} values came with {len(names)} joint names")
    if not len(values):
        return None
    if names == wanted:
        ordered = list(values)
    else:
        named = dict(zip(names, values, strict=True))
        if missing := [name for name in wanted if name not in named]:
            raise JointError(f"{', '.join(missing)} missing from the joint states")
        ordered = [named[name] for name in wanted]
    if math.isfinite(sum(ordered)):
        return ordered
    if all(map(math.isnan, ordered)):
        return None
    broken = [name for name, value in zip(wanted, ordered, strict=True) if not math.isfinite(value)]
    raise JointError(f"the {quantity} of {', '.join(broken)} is NaN or infinite")
