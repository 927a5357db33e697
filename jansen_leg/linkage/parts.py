"""The rigid parts of the linkage, and how they hang together as a tree."""

from typing import NamedTuple

from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.plane import Points


class Part(NamedTuple):
    """A part turns on its `parent` about its first pin. Its x axis points to its second pin."""

    name: str
    pins: str
    parent: str

    def holes(self, joints: Points) -> Points:
        return joints[[JOINTS.index(pin) for pin in self.pins]]

    def local(self, joints: Points, point: Points | complex) -> Points:
        """Return a point in the part's own axes, given one pose of the joints."""
        origin, toward = self.holes(joints)[:2]
        return (point - origin) * abs(toward - origin) / (toward - origin)


PARTS = (
    Part("frame", "OB", ""),
    Part("crank", "OA", "frame"),
    Part("link_d", "AC", "crank"),
    Part("link_k", "AE", "crank"),
    Part("plate_bcd", "BCD", "frame"),
    Part("link_m", "BE", "frame"),
    Part("link_n", "DF", "plate_bcd"),
    Part("plate_efg", "EFG", "link_m"),
)
FRAME, CRANK, *_, FOOT_PLATE = PARTS
MOVING = PARTS[1:]


def parts_on(pin: str) -> list[Part]:
    return [part for part in PARTS if pin in part.pins]
