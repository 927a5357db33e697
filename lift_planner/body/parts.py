"""The records that a body file is made of. Units are kg, m, N m and degrees.

A point on a link is [along, across] from its joint: along the link, and a quarter turn on from
there, in the sense that turns x towards z. On an upright link, across points backwards.
"""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

from worm_common.settings.records import Range, SettingError, Settings

MAX_SHAPES, MAX_MASS = 12, 1e5
Angle = Annotated[float, Range(-360.0, 360.0)]
Length = Annotated[float, Range(1e-3, 20.0)]
Size = Annotated[float, Range(0.0, 20.0)]
Offset = Annotated[float, Range(-20.0, 20.0)]
Mass = Annotated[float, Range(0.0, MAX_MASS)]


@dataclass(frozen=True)
class Shape(Settings):
    """All that lies within `radius` of the line from `start` to `end`, seen from the side.

    `side` is its nearest and farthest distance from the robot's middle plane. Parts whose sides
    do not overlap pass each other. Without one, arms pass outside the rest of the body.
    """

    name: str
    start: tuple[Offset, Offset]
    end: tuple[Offset, Offset]
    radius: Size
    side: tuple[Size, Size] | None = None


@dataclass(frozen=True)
class Head(Settings):
    """A ball on the trunk's line, `beyond` the shoulder. A radius of 0 is no head."""

    radius: Size
    beyond: Size = 0.0


@dataclass(frozen=True)
class Drive(Settings):
    """One of the robot's own joints, whose position is `offset_deg` + `sign` * the link's angle.

    Where a slanted axis makes that a curve, `curve_deg` lists [angle, position] along it instead.
    """

    joint: str
    sign: int = 1
    offset_deg: Annotated[float, Range(-720.0, 720.0)] = 0.0
    curve_deg: tuple[tuple[Angle, Angle], ...] = ()

    def check(self) -> None:
        if abs(self.sign) != 1:
            raise SettingError("sign", f"expected 1 or -1, got {self.sign}.")
        if len(self.curve_deg) == 1 or any(a[0] >= b[0] for a, b in pairwise(self.curve_deg)):
            raise SettingError("curve_deg", "expected two or more points with rising angles.")


@dataclass(frozen=True)
class Link(Settings):
    """One link and the joint at its root. For a pair of limbs, masses and torques are of both.

    `com` is the centre of mass, along the link or as [along, across], and `inertia` [kg m^2] is
    about it. Left out, they are a uniform rod's. The link is a rod of `radius`, or else `shapes`.
    """

    joint: str
    mass: Mass
    length: Length
    max_torque: Annotated[float, Range(1e-6, 1e9)]
    range_deg: tuple[Angle, Angle]
    com: Offset | tuple[Offset, Offset] | None = None
    inertia: Annotated[float, Range(0.0, 1e9)] | None = None
    max_speed_deg: Annotated[float, Range(1.0, 1e4)] = 240.0
    radius: Size | None = None
    shapes: tuple[Shape, ...] = ()
    drives: tuple[Drive, ...] = ()

    @property
    def centre(self) -> complex:
        """The centre of mass as along + i across."""
        if self.com is None:
            return complex(self.length / 2.0)
        return complex(*self.com) if isinstance(self.com, tuple) else complex(self.com)

    def check(self) -> None:
        if not re.fullmatch(r"[^\x00-\x1f]{1,64}", self.joint.strip()):
            raise SettingError("joint", "expected a name of 1 to 64 characters on one line.")
        low, high = self.range_deg
        if high - low < 1.0:
            raise SettingError("range_deg", "expected [low, high], at least 1 degree apart.")
        extent = max([self.length, *(abs(complex(*s.end)) + s.radius for s in self.shapes)])
        if abs(self.centre) > 2.0 * extent:
            far = f"{abs(self.centre):g} m is far off a link of {self.length:g} m."
            raise SettingError("com", far)
        if len(self.shapes) > MAX_SHAPES:
            raise SettingError("shapes", f"expected at most {MAX_SHAPES}, got {len(self.shapes)}.")
        for drive in self.drives:
            if drive.curve_deg and (low < drive.curve_deg[0][0] or high > drive.curve_deg[-1][0]):
                raise SettingError("range_deg", f"it passes the ends of {drive.joint}'s curve.")


@dataclass(frozen=True)
class Mount(Settings):
    """A link of the URDF, with a position [m] and a roll, pitch and yaw [rad]."""

    link: str
    xyz: tuple[Offset, Offset, Offset]
    rpy: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class HeldJoint(Settings):
    """A joint that stays still, at a `position` in the URDF's units, rad or m."""

    joint: str
    position: float = 0.0


@dataclass(frozen=True)
class Robot(Settings):
    """The URDF that a body was made from, and how the plane lies in it.

    `foot` places one foot's link in the planner's frame. Each of `hands` is the grip, in the frame
    of its link. `packages` are folders in which to look for meshes.
    """

    urdf: str
    foot: Mount
    hands: tuple[Mount, ...]
    held: tuple[HeldJoint, ...] = ()
    packages: tuple[str, ...] = ()

    def check(self) -> None:
        if not self.hands:
            raise SettingError("hands", "expected at least one.")
