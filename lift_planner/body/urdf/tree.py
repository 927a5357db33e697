"""A URDF as a tree of links and joints, with its forward kinematics."""

import functools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from scipy.spatial.transform import Rotation

from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.files import read_bytes

MAX_BYTES, MAX_JOINTS = 20_000_000, 1000
TURNING = ("revolute", "continuous")


class Joint(NamedTuple):
    """`origin` is the 4 x 4 pose of the child in the parent. `mimic` is (joint, factor, offset)."""

    name: str
    kind: str
    parent: str
    child: str
    origin: Floats
    axis: Floats
    lower: float
    upper: float
    effort: float
    speed: float
    mimic: tuple[str, float, float] | None

    @property
    def moves(self) -> bool:
        return self.kind in (*TURNING, "prismatic")

    @property
    def zero(self) -> float:
        """The position in range that is nearest to 0."""
        return min(max(0.0, self.lower), self.upper)

    def pose(self, position: float) -> Floats:
        step = np.eye(4)
        if self.kind in TURNING:
            step[:3, :3] = turned(self.axis, position)
        elif self.moves:
            step[:3, 3] = position * self.axis
        return self.origin @ step


class Inertial(NamedTuple):
    """The centre of mass, and the inertia about it, are in the link's frame."""

    mass: float
    centre: Floats
    inertia: Floats


class Tree:
    """`joints` are in order from the `root` out. `robot` is the XML."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).absolute()
        try:
            self.robot = fromstring(read_bytes(path, MAX_BYTES))
        except (ParseError, LookupError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise self.error(f"not well-formed XML: {error}.") from None
        if self.robot.tag != "robot":
            raise self.error(f"a URDF begins with <robot>, and this with <{self.robot.tag}>.")
        if any("xacro" in str(element.tag) for element in self.robot.iter()):
            raise self.error("it has xacro macros. Expand them first: xacro FILE > robot.urdf")
        self.links = {link.get("name", ""): link for link in self.robot.findall("link")}
        found = [self._joint(element) for element in self.robot.findall("joint")]
        if len(found) > MAX_JOINTS:
            raise self.error(f"it has {len(found)} joints, and the limit is {MAX_JOINTS}.")
        self.above = {joint.child: joint for joint in found}
        roots = [name for name in self.links if name not in self.above]
        self.root, self.joints = "".join(roots[:1]), {}
        reached = roots[:1]
        for link in reached if len(self.above) == len(found) else ():
            for joint in found:
                if joint.parent == link:
                    self.joints[joint.name] = joint
                    reached.append(joint.child)
        if len(roots) != 1 or len(self.joints) != len(found):
            raise self.error("its links do not form one tree, with one name for each joint.")
        # A sweep turns few joints, and asks for the others' poses again and again.
        self._pose = functools.lru_cache(4 * len(found))(lambda j, at: self.joints[j].pose(at))
        self.inertials = {name: self._inertial(link) for name, link in self.links.items()}

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path.name}: {problem}")

    def frames(self, positions: Mapping[str, float]) -> dict[str, Floats]:
        """Return each link's pose in the root. Joints that are not given are at their zero."""
        poses = {self.root: np.eye(4)}
        for joint in self.joints.values():
            step = self._pose(joint.name, self.position(joint, positions))
            poses[joint.child] = poses[joint.parent] @ step
        return poses

    def position(self, joint: Joint, positions: Mapping[str, float]) -> float:
        if joint.mimic is None or joint.mimic[0] not in self.joints:
            return positions.get(joint.name, joint.zero)
        leader, factor, offset = joint.mimic
        return offset + factor * positions.get(leader, self.joints[leader].zero)

    def beyond(self, link: str) -> list[str]:
        """Return a link and all that hang from it."""
        found = {link: None}
        for joint in self.joints.values():
            if joint.parent in found:
                found[joint.child] = None
        return list(found)

    def between(self, first: str, last: str) -> list[tuple[Joint, int]]:
        """Return the joints from one link to another: with 1 if parent to child, and else -1."""
        up, down = self._to_root(first), self._to_root(last)
        shared = set(up) & set(down)
        steps = [(self.joints[name], -1) for name in up if name not in shared]
        return steps + [(self.joints[name], 1) for name in reversed(down) if name not in shared]

    def rigid(self, link: str) -> str:
        """Return the topmost link that is fixed to this one."""
        while link in self.above and not self.above[link].moves:
            link = self.above[link].parent
        return link

    def numbers(self, element: Element | None, key: str, default: tuple[float, ...]) -> Floats:
        """Return an attribute's numbers, as many as `default` has."""
        text = None if element is None else element.get(key)
        if element is None or text is None:
            return np.array(default, dtype=float)
        try:
            values = np.array(text.split(), dtype=float)
        except ValueError:
            values = np.zeros(0)
        if len(values) != len(default) or np.isnan(values).any():
            expected = f"expected {len(default)} number{'s' * (len(default) > 1)}"
            raise self.error(f'<{element.tag} {key}="{text[:40]}">: {expected}, such as 0.5.')
        return np.clip(values, -1e9, 1e9)

    def number(self, element: Element | None, key: str, default: float = 0.0) -> float:
        return float(self.numbers(element, key, (default,))[0])

    def origin(self, element: Element) -> Floats:
        origin = element.find("origin")
        return pose(*(self.numbers(origin, key, (0.0, 0.0, 0.0)) for key in ("xyz", "rpy")))

    def _to_root(self, link: str) -> list[str]:
        names = []
        while link in self.above:
            names.append(self.above[link].name)
            link = self.above[link].parent
        return names

    def _joint(self, element: Element) -> Joint:
        name, kind = element.get("name", ""), element.get("type", "")
        ends = [end.get("link", "") for tag in ("parent", "child") for end in element.findall(tag)]
        if len(ends) != 2 or not set(ends) <= set(self.links):
            raise self.error(f"the joint `{name}` needs a parent and a child among the links.")
        axis, limit = self.numbers(element.find("axis"), "xyz", (1, 0, 0)), element.find("limit")
        lower, upper = self.number(limit, "lower"), self.number(limit, "upper")
        if kind == "continuous":
            lower, upper = -math.pi, math.pi
        copied = element.find("mimic")
        mimic = None
        if copied is not None:
            factor, offset = self.number(copied, "multiplier", 1.0), self.number(copied, "offset")
            mimic = (copied.get("joint", ""), factor, offset)
        return Joint(
            *(name, kind, ends[0], ends[1], self.origin(element)),
            *(axis / (np.linalg.norm(axis) or 1.0), lower, upper),
            *(self.number(limit, "effort"), self.number(limit, "velocity"), mimic),
        )

    def _inertial(self, link: Element) -> Inertial:
        element = link.find("inertial")
        if element is None:
            return Inertial(0.0, np.zeros(3), np.zeros((3, 3)))
        frame, tensor = self.origin(element), element.find("inertia")
        own = [[self.number(tensor, "i" + min(a + b, b + a)) for a in "xyz"] for b in "xyz"]
        inertia = frame[:3, :3] @ own @ frame[:3, :3].T
        return Inertial(self.number(element.find("mass"), "value"), frame[:3, 3], inertia)


def turned(axis: Floats, angle: float) -> Floats:
    """Return the rotation about a unit axis, by Rodrigues' formula."""
    x, y, z = axis
    cross = np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
    return np.eye(3) + math.sin(angle) * cross + (1.0 - math.cos(angle)) * cross @ cross


def pose(xyz: Floats | tuple[float, ...], rpy: Floats | tuple[float, ...]) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), xyz
    return matrix


def xyz_rpy(matrix: Floats) -> tuple[list[float], list[float]]:
    """Return a pose as a URDF writes it. Roll is found last, so a pitch of 90 degrees is exact."""
    yaw = math.atan2(matrix[1, 0], matrix[0, 0])
    rest = turned(np.array([0.0, 0.0, 1.0]), -yaw) @ matrix[:3, :3]
    rpy = [math.atan2(-rest[1, 2], rest[1, 1]), math.atan2(-rest[2, 0], rest[0, 0]), yaw]
    return matrix[:3, 3].tolist(), rpy


def moved(frame: Floats, points: Floats) -> Floats:
    return points @ frame[:3, :3].T + frame[:3, 3]


def inverse(frame: Floats) -> Floats:
    return np.asarray(np.linalg.inv(frame), float)
