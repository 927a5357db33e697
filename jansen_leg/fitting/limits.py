"""What makes a linkage buildable, and the exact check that every fitted one passes."""

import dataclasses
import math
from typing import Annotated, Literal

import numpy as np

from jansen_leg.design import Design, stride_fractions
from jansen_leg.gait import knee
from jansen_leg.linkage.dimensions import BARS, Linkage, Offset, transmission_angles
from jansen_leg.linkage.kinematics import DIMENSIONS, FOOT
from jansen_leg.linkage.tolerance import outward_drift
from worm_common.settings.records import NonNegative, Positive, Range, SettingError, Settings

_CHECKED_STEPS = 2880
Dimension = Literal["a", "b", "c", "d", "f", "g", "h", "k", "m", "n", "p", "q", "r"]
Tolerance = Annotated[float, Range(0.0, 2.0)]


@dataclasses.dataclass(frozen=True)
class Limits(Settings):
    """Lengths are in m. `bounds` holds (name, low, high) for dimensions with their own range.

    The other lengths, and the distance between the fixed pivots, are `min_length` to `max_length`.
    The joints stay in an upright square of side `box`, and at most `floor` under the target.
    In every build whose dimensions are within `tolerance_mm`, the foot stays `reach_margin` inside
    the reach of a known leg, and the knee's peak acceleration within `knee_acceleration` times the
    recording's.
    """

    min_transmission_deg: Annotated[float, Range(1.0, 80.0)] = 30.0
    min_length: Annotated[float, Range(1e-3, 100.0)] = 0.03
    max_length: Annotated[float, Range(1e-3, 100.0)] = 1.0
    box: Positive = 1.5
    floor: NonNegative = 0.05
    reach_margin: Annotated[float, Range(0.0, 0.05)] = 0.0
    bounds: tuple[tuple[Dimension, Offset, Offset], ...] = ()
    tolerance_mm: Tolerance = 0.1
    knee_acceleration: Annotated[float, Range(0.5, 1000.0)] = 1.5

    def check(self) -> None:
        if self.min_length >= self.max_length:
            raise SettingError("min_length", f"must be under max_length, {self.max_length:g} m.")
        for name, low, high in self.bounds:
            if low > high:
                raise SettingError(f"bound on {name}", f"{low:g} m is over {high:g} m.")
            if name in BARS and low < 1e-3:
                raise SettingError(f"bound on {name}", f"a link is 0.001 m or more, got {low:g}.")
        low, high = self.frame_range()
        if low > high:
            raise SettingError("bounds on a and b", "no distance between the pivots fits them.")

    def range_of(self, name: str) -> tuple[float, float]:
        usual = (self.min_length, self.max_length) if name in BARS else (-math.inf, math.inf)
        return {str(key): (low, high) for key, low, high in self.bounds}.get(name, usual)

    def frame_range(self) -> tuple[float, float]:
        """Return the range of the distance between the fixed pivots."""
        ranges = np.array([self.range_of("a"), self.range_of("b")])
        low = math.hypot(*np.clip(0.0, *ranges.T))
        high = math.hypot(*np.max(np.abs(ranges), axis=1))
        if math.isfinite(high):
            return max(low, min(self.min_length, high), 1e-3), high
        return max(low, self.min_length), self.max_length

    def keeping(self, linkage: Linkage, free: str) -> "Limits":
        """Return these limits with every dimension but those in `free` held at its length."""
        if unknown := [name for name in free if name not in DIMENSIONS]:
            raise SettingError(
                "free", f"no length `{unknown[0]}`. Choose from {', '.join(DIMENSIONS)}."
            )
        held = [(name, size, size) for name, size in linkage.dimensions.items() if name not in free]
        if clash := [name for name, _, _ in self.bounds if name not in free]:
            raise SettingError(f"bound on {clash[0]}", "that length is not free.")
        return dataclasses.replace(self, bounds=(*self.bounds, *held))  # type: ignore[arg-type]

    def breaches(self, design: Design) -> list[str]:
        """Return the limits that a design breaks."""
        linkage, target = design.linkage, design.target
        joints = linkage.turn(_CHECKED_STEPS, design.placement)
        found = []
        if (angle := transmission_angles(joints).min()) < self.min_transmission_deg:
            found.append(f"the transmission angle falls to {angle:.1f} deg")
        sizes = {name: (size, self.range_of(name)) for name, size in linkage.dimensions.items()}
        sizes["the frame"] = math.hypot(linkage.a, linkage.b), self.frame_range()
        for name, (size, (low, high)) in sizes.items():
            if not low - 1e-12 <= size <= high + 1e-12:
                found.append(f"{name} is {size:.4f} m, outside {low:g} to {high:g} m")
        if (side := max(np.ptp(joints.real), np.ptp(joints.imag))) > self.box:
            found.append(f"the joints need a box of {side:.3f} m")
        if target is not None and (depth := target.imag.min() - joints.imag.min()) > self.floor:
            found.append(f"a joint goes {depth:.3f} m below the target")
        return found + self.dangers(design)

    def dangers(self, design: Design) -> list[str]:
        """Return what the worst build within the tolerance would do to the leg."""
        worst, found = worst_build(design, self.tolerance_mm), []
        if (beyond := 1e3 * self.reach_margin - worst.get("worst_reach_margin_mm", math.inf)) > 0.0:
            found.append(
                f"a build within the tolerance goes {beyond:.2f} mm beyond the leg's reach"
            )
        if (ratio := worst.get("worst_knee_acceleration_ratio", 0.0)) > self.knee_acceleration:
            found.append(f"the knee's acceleration reaches {ratio:.2f} times the recording's")
        return found


def worst_build(design: Design, tolerance_mm: float) -> dict[str, float]:
    """Measure the builds that reach most and least far. A design with no leg has no figures."""
    if design.leg is None:
        return {}
    angles = design.crank.angle(stride_fractions(_CHECKED_STEPS))
    distances = np.abs(design.linkage.positions(angles, design.placement)[FOOT])
    drift = outward_drift(design.linkage, angles, 1e-3 * tolerance_mm, design.placement)
    margin = -design.leg.overreach(np.append(distances + drift, distances - drift))
    figures = {"worst_reach_margin_mm": 1e3 * margin}
    if design.target is not None and margin > 0.0:
        figures["worst_knee_acceleration_ratio"] = max(
            knee.acceleration_ratio(design.leg, distances, design.target, farther)
            for farther in (-drift, 0.0, drift)
        )
    return figures
