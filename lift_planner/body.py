"""The description of a lifter: a planar chain of links on one foot, and its YAML file."""

import dataclasses
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from worm_common.errors import InputError
from worm_common.settings import Range, SettingError, Settings, from_mapping, read_yaml

MAX_LINKS = 12
Angle = Annotated[float, Range(-360.0, 360.0)]
Length = Annotated[float, Range(1e-3, 20.0)]
Mass = Annotated[float, Range(0.0, 1e5)]


@dataclass(frozen=True)
class Link(Settings):
    """One link and the joint at its root, in kg, m, N m, degrees and degrees a second.

    `com` runs from the joint to the centre of mass, and `inertia` [kg m^2] is about that centre.
    Left out, they are a uniform rod's.
    """

    joint: str
    mass: Mass
    length: Length
    max_torque: Annotated[float, Range(1e-6, 1e9)]
    range_deg: tuple[Angle, Angle]
    com: Annotated[float, Range(-20.0, 20.0)] | None = None
    inertia: Annotated[float, Range(0.0, 1e9)] | None = None
    max_speed_deg: Annotated[float, Range(1.0, 1e4)] = 240.0

    def check(self) -> None:
        if not re.fullmatch(r"[^\x00-\x1f]{1,64}", self.joint.strip()):
            raise SettingError("joint", "expected a name of 1 to 64 characters on one line.")
        if self.range_deg[1] - self.range_deg[0] < 1.0:
            raise SettingError("range_deg", "expected [low, high], at least 1 degree apart.")
        if self.com is not None and abs(self.com) > 2.0 * self.length:
            raise SettingError("com", f"{self.com:g} m is far off a link of {self.length:g} m.")


@dataclass(frozen=True)
class Body(Settings):
    """Links from the ankle to the wrist. The first angle is from the floor, the others relative.

    `heel` and `toe` [m] are x from the ankle. Plans keep the ZMP `margin` [m] inside them, a
    thirteenth of the foot if left out. They end at `end_deg`, straight up if left out.
    `version` is that of the file format.
    """

    links: tuple[Link, ...]
    heel: Annotated[float, Range(-20.0, 20.0)]
    toe: Length
    margin: Annotated[float, Range(0.0, 20.0)] | None = None
    end_deg: tuple[Angle, ...] = ()
    version: int = 1

    @property
    def joints(self) -> list[str]:
        return [link.joint for link in self.links]

    @property
    def foot(self) -> float:
        return self.toe - self.heel

    @property
    def zmp_margin(self) -> float:
        return self.foot / 13.0 if self.margin is None else self.margin

    @property
    def end_posture_deg(self) -> tuple[float, ...]:
        return self.end_deg or (90.0,) + (0.0,) * (len(self.links) - 1)

    def check(self) -> None:
        if self.version != 1:
            raise SettingError("version", f"this release reads version 1, not {self.version}.")
        if not 2 <= len(self.links) <= MAX_LINKS:
            raise SettingError("links", f"expected 2 to {MAX_LINKS} links, got {len(self.links)}.")
        if twice := [name for name in self.joints if self.joints.count(name) > 1]:
            raise SettingError("links", f"two joints are named `{twice[0]}`.")
        if sum(link.mass for link in self.links) < 1e-6:
            raise SettingError("links", "the body has no mass.")
        if self.heel > -1e-3:
            raise SettingError("heel", "it is behind the ankle, so its x is negative, as in -0.06.")
        if 2.0 * self.zmp_margin >= self.foot:
            foot = f"a foot of {self.foot:g} m"
            raise SettingError("margin", f"{self.margin:g} m at each end leaves nothing of {foot}.")
        self.check_posture("end_deg", self.end_posture_deg)

    def check_posture(self, key: str, degrees: tuple[float, ...]) -> None:
        """Raise `SettingError` under `key` unless there is one angle in range for each joint."""
        if len(degrees) != len(self.links):
            expected = f"{len(self.links)} angles ({', '.join(self.joints)})"
            raise SettingError(key, f"expected {expected}, got {len(degrees)}.")
        for link, angle in zip(self.links, degrees, strict=True):
            low, high = link.range_deg
            if not low <= angle <= high:
                raise SettingError(
                    key, f"{link.joint} at {angle:g} degrees is outside {low:g} to {high:g}."
                )

    def index(self, key: str, joint: str) -> int:
        """Return a joint's place in the chain, or raise `SettingError` under `key`."""
        for names in (self.joints, [name.lower() for name in self.joints]):
            for spelling in (joint, joint.strip().lower()):
                if spelling in names:
                    return names.index(spelling)
        raise SettingError(key, f"no joint `{joint}`. The joints are {', '.join(self.joints)}.")

    def with_link(self, joint: str, /, **changes: Any) -> "Body":
        """Return this body with one link changed, as in `with_link("waist", max_torque=300)`."""
        links, index = list(self.links), self.index(next(iter(changes), ""), joint)
        links[index] = dataclasses.replace(links[index], **changes)
        return dataclasses.replace(self, links=tuple(links))


PAPER_BODY = Body(
    links=(
        Link("ankle", 9.6, 0.463, 600.0, (45.0, 110.0), com=0.180),
        Link("knee", 14.4, 0.450, 500.0, (0.0, 150.0), com=0.252),
        Link("waist", 36.0, 0.416, 550.0, (-150.0, 20.0), com=0.392),
        Link("shoulder", 8.5, 0.300, 400.0, (-210.0, 10.0), com=0.162),
        Link("elbow", 8.5, 0.320, 400.0, (0.0, 150.0), com=0.160),
    ),
    heel=-0.06,
    toe=0.2,
)
"""Table 1 of Liu, Kamiya, Seki and Hikizu (2010). The ranges and speed limits are ours."""


def load_body(path: str | Path) -> Body:
    """Read a body from a YAML file whose keys are the fields of `Body` and `Link`."""
    values = read_yaml(path)
    try:
        if isinstance(values, dict):  # a later format's new keys are no spelling mistakes
            dataclasses.replace(PAPER_BODY, version=values.get("version", 1))
        return from_mapping(Body, values)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


def find_body(source: str, examples: Path) -> Body:
    """Return the `paper` body, one of the `examples` by its name, or the one in a file."""
    if source.lower() == "paper":
        return PAPER_BODY
    named = {path.stem: path for path in examples.glob("*.yaml")}
    return load_body(named.get(source.lower(), source))
