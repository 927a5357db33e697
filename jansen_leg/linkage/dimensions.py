"""A Jansen linkage's thirteen dimensions, and where it stands beside the hip."""

import dataclasses
import functools
import math
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike

from jansen_leg.linkage.kinematics import (
    DIMENSIONS,
    GEOMETRY,
    JOINTS,
    Geometries,
    fill_geometry,
    joint_positions,
)
from jansen_leg.linkage.loops import every, kernel_cross, kernel_dot
from jansen_leg.plane import Points, even_turn
from worm_common.arrays import Floats
from worm_common.compiling.decorators import compiled
from worm_common.errors import InputError
from worm_common.settings.records import Range, SettingError, Settings

TURN_STEPS = 720
"""Crank angles at which a whole turn is measured."""

BARS = {"c": "OA", "d": "AC", "f": "BC", "g": "BD", "h": "CD", "k": "AE", "m": "BE"}
BARS |= {"n": "DF", "p": "EF", "q": "EG", "r": "FG"}
"""The two pins of each length."""

HINGES = {"ACB": "df", "AEB": "km", "DFE": "np"}
"""The joints whose angle changes, between the two that locate them, with their two lengths."""
_HINGE_JOINTS = [[JOINTS.index(joint) for joint in hinge] for hinge in HINGES]

Length = Annotated[float, Range(1e-4, 1e4)]
Offset = Annotated[float, Range(-1e4, 1e4)]
Direction = Literal[1, -1]


@dataclasses.dataclass(frozen=True)
class Placement(Settings):
    """Joint J stands at x + iy + exp(i rotation) M(J), where M flips x if `mirror`.

    At constant speed, the crank angle at stride fraction t is phase + direction 360 t degrees.
    """

    x: Offset = 0.0
    y: Offset = 0.0
    rotation_deg: Offset = 0.0
    mirror: bool = False
    phase_deg: Offset = 0.0
    direction: Direction = 1


@dataclasses.dataclass(frozen=True)
class Linkage(Settings):
    """The pivot B is at (-a, -b) from the crank's axle O. BARS names the other lengths.

    Arrays of joints have one row for each of OABCDEFG and one column for each crank angle [rad].
    """

    a: Offset
    b: Offset
    c: Length
    d: Length
    f: Length
    g: Length
    h: Length
    k: Length
    m: Length
    n: Length
    p: Length
    q: Length
    r: Length

    def check(self) -> None:
        if math.hypot(self.a, self.b) < 1e-4:
            raise SettingError("", "a and b are both zero, so the two fixed pivots coincide.")
        for plate, names in (("BCD", "fgh"), ("EFG", "pqr")):
            sides = [getattr(self, name) for name in names]
            if 2.0 * max(sides) > sum(sides) * (1.0 + 1e-15):
                raise SettingError(
                    "",
                    f"links {self._named(names)} cannot form the plate {plate} at any crank angle:"
                    " one is longer than the other two together.",
                )

    @property
    def dimensions(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in DIMENSIONS}

    def scaled(self, factor: float) -> "Linkage":
        return Linkage(**{name: value * factor for name, value in self.dimensions.items()})

    @functools.lru_cache(maxsize=32)  # noqa: B019 (records are small, and hash by value)
    def geometry(self, placement: Placement | None = None) -> Geometries:
        """Return the form that the kernels take."""
        place = placement or Placement()
        geometries = np.zeros(1, GEOMETRY)
        origin, rotation = complex(place.x, place.y), math.radians(place.rotation_deg)
        values = np.array(list(self.dimensions.values()))
        fill_geometry(geometries, values, origin, rotation, place.mirror)
        return geometries

    def positions(self, angles: ArrayLike, placement: Placement | None = None) -> Points:
        """Return the joints at any crank angles."""
        return self._assemble(np.exp(1j * np.ravel(angles)), placement)

    def turn(self, steps: int = TURN_STEPS, placement: Placement | None = None) -> Points:
        """Return the joints at `steps` even crank angles from zero."""
        return self._assemble(even_turn(steps), placement)

    def check_full_turn(self) -> None:
        """Raise if the crank jams anywhere, however briefly."""
        farthest_from_b = math.atan2(self.b, self.a)
        self.positions(farthest_from_b + np.linspace(0.0, 2.0 * np.pi, 2 * TURN_STEPS + 1))

    def _assemble(self, turns: Points, placement: Placement | None) -> Points:
        joints = joint_positions(self.geometry(placement), turns)[:, 0]
        if not np.isfinite(joints[-1].sum()):
            raise self._jam(joints, turns)
        return joints

    def _jam(self, joints: Points, turns: Points) -> InputError:
        column = int(np.argmin(np.isfinite(joints[-1])))
        at = dict(zip(JOINTS, joints[:, column], strict=True))
        where = f"at crank angle {np.degrees(np.angle(turns[column])) % 360:.1f} deg"
        hinge = next(hinge for hinge in HINGES if not np.isfinite(at[hinge[1]]))
        start, pin, end = list(hinge)
        first, second = (getattr(self, name) for name in HINGES[hinge])
        span = abs(at[start] - at[end])
        if span < 1e-9 * first and first == second:
            return InputError(f"dead point {where}: {start} meets {end}, so {pin} is not located.")
        return InputError(
            f"links {self._named(HINGES[hinge])} cannot assemble {where}: pins {start} and {end}"
            f" are {span:.4g} apart, and the links reach from {abs(first - second):.4g} to"
            f" {first + second:.4g}. Change one of them, or shorten the crank c."
        )

    def _named(self, names: str) -> str:
        return " and ".join(f"{name} = {getattr(self, name):.4g}" for name in names)


def transmission_angles(joints: Points) -> Floats:
    """Return each of the HINGES' angles [deg] from a straight line: 90 is best, 0 a dead point."""
    return np.degrees(np.arcsin(np.sqrt(np.minimum(_squared_sines(joints), 1.0))))


def off_dead_points(linkage: Linkage, angles: ArrayLike, placement: Placement | None) -> Points:
    """Return the joints, or raise if two bars are in line: there, rates and forces are endless."""
    joints = linkage.positions(angles, placement)
    sines = _squared_sines(joints)
    if sines.min(initial=1.0) < 1e-12:
        row, column = np.unravel_index(sines.argmin(), sines.shape)
        raise InputError(
            f"dead point at crank angle {np.degrees(np.ravel(angles)[column]) % 360:.1f} deg:"
            f" links {' and '.join(list(HINGES.values())[row])} are in line."
        )
    return joints


def _squared_sines(joints: Points) -> Floats:
    poses = np.ascontiguousarray(joints).reshape(len(JOINTS), -1)
    sines = np.empty((len(HINGES), poses.shape[1]))
    for row, (start, pin, end) in zip(sines, _HINGE_JOINTS, strict=True):
        _fill_squared_sines(poses[start], poses[pin], poses[end], row)
    return sines.reshape(len(HINGES), *joints.shape[1:])


@compiled
def _fill_squared_sines(starts: Points, corners: Points, ends: Points, sines: Floats) -> None:
    for at in every(len(sines)):
        first, second = starts[at] - corners[at], ends[at] - corners[at]
        area = kernel_cross(first, second)
        sines[at] = area * area / (kernel_dot(first, first) * kernel_dot(second, second))


TABLE_1 = {
    "default": Linkage(38, 7.8, 15, 50, 41.5, 40.1, 55.8, 61.9, 39.3, 39.4, 36.7, 49, 65.7),
    "report": Linkage(
        39.72, 3.19, 13.03, 39.29, 43.3, 40.35, 68.47, 64.53, 39.37, 48.58, 36.73, 35.8, 56.23
    ),
}
"""Jansen's own lengths, and those that the report fitted. They have no unit."""
