"""The description of a lifter: a planar chain of links on one foot, and its YAML file."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lift_planner.body.parts import (
    MAX_SHAPES,
    Angle,
    Head,
    Length,
    Link,
    Mass,
    Offset,
    Robot,
    Shape,
    Size,
)
from worm_common.errors import InputError
from worm_common.settings.records import Positive, SettingError, Settings, from_mapping
from worm_common.settings.yaml_text import read_yaml

MAX_LINKS = 12
VERSIONS = (1, 2)
"""Version 2 only adds keys."""
STIFFNESS = 20_000.0
"""[N m/rad] of the servos of the paper's body."""
DAMPING_TIME = 0.04
"""[s] of damping over stiffness on the paper's body, so 800 N m s/rad."""
NARROW_MARGIN = 1 / 13
"""The least share of the foot that the ZMP keeps from each end: 20 mm on the paper's body."""


@dataclass(frozen=True)
class Body(Settings):
    """Links from the ankle to the grip. The first angle is from the floor, the others relative.

    `heel`, `toe` and `foot_com` [m] are x from the ankle, and `foot_shapes` are in x and z from it.
    Plans keep the ZMP `margin` [m] inside the foot, and end at `end_deg`. Left out, the planner
    chooses both. The arms begin at the joint `shoulder`. The robot waits in the posture `rest_deg`.
    `stiffness` [N m/rad] is that of each link's position servos.
    """

    links: tuple[Link, ...]
    heel: Offset
    toe: Length
    margin: Size | None = None
    end_deg: tuple[Angle, ...] = ()
    version: int = VERSIONS[-1]
    ankle_height: Size = 0.0
    foot_mass: Mass = 0.0
    foot_com: Offset = 0.0
    foot_shapes: tuple[Shape, ...] = ()
    shoulder: str | None = None
    head: Head | None = None
    box: tuple[Size, Size] | None = None
    rest_deg: tuple[Angle, ...] = ()
    stiffness: Positive | None = None
    robot: Robot | None = None

    @property
    def joints(self) -> list[str]:
        return [link.joint for link in self.links]

    @property
    def foot(self) -> float:
        return self.toe - self.heel

    @property
    def zmp_margin(self) -> float:
        return NARROW_MARGIN * self.foot if self.margin is None else self.margin

    @property
    def end_posture_deg(self) -> tuple[float, ...]:
        """`end_deg`, or else `rest_deg`, or else straight up."""
        return self.end_deg or self.rest_deg or (90.0,) + (0.0,) * (len(self.links) - 1)

    @property
    def rest_posture_deg(self) -> tuple[float, ...]:
        return self.rest_deg or self.end_posture_deg

    @property
    def height(self) -> float:
        """[m] of the grip with every link upright: the measure of all that scales with size."""
        return self.ankle_height + sum(link.length for link in self.links)

    @property
    def mass(self) -> float:
        return self.foot_mass + sum(link.mass for link in self.links)

    @property
    def servo_stiffness(self) -> float:
        """Left out, it lets the body sag by the same angles as the paper's."""
        size = self.mass * self.height / (PAPER_BODY.mass * PAPER_BODY.height)
        return self.stiffness or STIFFNESS * size

    @property
    def servo_damping_time(self) -> float:
        """[s] of the servos' damping over their stiffness. It goes as a pendulum's period."""
        return float(DAMPING_TIME * (self.height / PAPER_BODY.height) ** 0.5)

    def check(self) -> None:
        if self.version not in VERSIONS:
            known = f"this release reads versions 1 and 2, not {self.version}."
            raise SettingError("version", known)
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
        self.check_posture("rest_deg" if self.rest_deg else "end_deg", self.rest_posture_deg)
        self.check_posture("end_deg", self.end_posture_deg)
        if self.shoulder is not None and self.index("shoulder", self.shoulder) == 0:
            raise SettingError("shoulder", "the arms cannot begin at the first joint.")
        if len(self.foot_shapes) > MAX_SHAPES:
            raise SettingError("foot_shapes", f"expected at most {MAX_SHAPES}.")
        own = [drive.joint for link in self.links for drive in link.drives]
        own += [held.joint for held in self.robot.held] if self.robot else []
        if twice := [name for name in own if own.count(name) > 1]:
            raise SettingError("links", f"the robot's joint `{twice[0]}` is given twice.")
        if (own or self.robot) and not all(link.drives for link in self.links):
            raise SettingError("links", "give `drives` for every link, or for none and no `robot`.")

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
        Link("ankle", 9.6, 0.463, 600.0, (45.0, 110.0), com=0.180, radius=0.06),
        Link("knee", 14.4, 0.450, 500.0, (0.0, 150.0), com=0.252, radius=0.08),
        Link("waist", 36.0, 0.416, 550.0, (-150.0, 20.0), com=0.392, radius=0.12),
        Link("shoulder", 8.5, 0.300, 400.0, (-210.0, 10.0), com=0.162, radius=0.04),
        Link("elbow", 8.5, 0.320, 400.0, (0.0, 150.0), com=0.160, radius=0.04),
    ),
    heel=-0.06,
    toe=0.2,
    shoulder="shoulder",
    head=Head(radius=0.1, beyond=0.2),
)
"""Table 1 of Liu, Kamiya, Seki and Hikizu (2010). Ranges, speeds and thickness are ours."""


def load_body(path: str | Path) -> Body:
    """Read a body from a YAML file whose keys are the fields of `Body` and `Link`."""
    values = read_yaml(path)
    try:
        if isinstance(values, dict):  # a later format's new keys are no spelling mistakes
            dataclasses.replace(PAPER_BODY, version=values.get("version", 1))
        body = from_mapping(Body, values)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None
    if body.robot is None:
        return body
    urdf = str(Path(path).absolute().parent / body.robot.urdf)
    return dataclasses.replace(body, robot=dataclasses.replace(body.robot, urdf=urdf))


def body_text(body: Body) -> str:
    """Return the YAML file that `load_body` reads back."""
    values = {"version": body.version} | without_defaults(body)
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)


def without_defaults(record: Any) -> Any:
    """Return a record as dicts and lists, without the keys that have their default."""
    if isinstance(record, Settings):
        values = [(field, getattr(record, field.name)) for field in dataclasses.fields(record)]
        return {
            field.name: without_defaults(value) for field, value in values if value != field.default
        }
    return [without_defaults(item) for item in record] if isinstance(record, tuple) else record


def find_body(source: str, examples: Path) -> Body:
    """Return the `paper` body, one of the `examples` by its name, or the one in a file."""
    if source.lower() == "paper":
        return PAPER_BODY
    named = {path.stem: path for path in examples.glob("*.yaml")}
    return load_body(named.get(source.lower(), source))
