"""The sizes of a machine's parts, and where each lies across it. Units are SI.

Depth runs outward from the plane of the person's leg. The frame is the outermost part.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from jansen_leg.linkage.parts import FRAME, Part, parts_on
from jansen_leg.machine.materials import STEEL, Material, bush_outside
from jansen_leg.machine.outline import Outline
from jansen_leg.plane import Points

LAYER_GAP = 0.01
"""Room for a bush's flange, a circlip and the end of a pin."""
HUB_ROOM = 0.06
"""Between the frame and the crank, for the shaft's inner bearing and the crank's hub."""
PERSON_GAP = 0.04
_BESIDE_ANKLE = 0.06
"""From the middle of the ankle to the plate that the foot hangs from."""
FOOT_MOUNT_MASS = 0.8
FLANGE_BOLTS = 4
_HIP_SHARE = 0.275
"""Of the width across the hips, from a hip joint to the skin beside it."""
_SPACER_WALL = 0.003


class Body(NamedTuple):
    """A part's mass, and its centre and inertia in the part's own axes."""

    mass: float
    centre: complex
    inertia: float


class Sizes(NamedTuple):
    """`layers` count inward from the crank, which is 0. `shaft` is at O and B, `pin` elsewhere."""

    material: Material
    thickness: float
    widths: Mapping[str, float]
    pin: float
    shaft: float
    layers: Mapping[str, int]
    hip_width: float

    def diameter(self, pin: str) -> float:
        return self.shaft if pin in FRAME.pins else self.pin

    def hole(self, pin: str) -> float:
        return bush_outside(self.diameter(pin))

    def spacer(self, pin: str) -> float:
        """Return the outer diameter of whatever lies on a pin between its parts."""
        return self.hole(pin) + 2.0 * _SPACER_WALL

    @property
    def bolt_circle(self) -> float:
        """The diameter of the ring of bolts that holds a flange on the shaft or on B."""
        return 3.0 * self.shaft

    @property
    def bolt(self) -> float:
        return 1e-3 * min((3, 4, 5, 6, 8, 10, 12, 16), key=lambda mm: abs(mm - 400.0 * self.shaft))

    @property
    def between_hips(self) -> float:
        """From one hip joint to the other."""
        return (1.0 - 2.0 * _HIP_SHARE) * self.hip_width

    @property
    def inner_face(self) -> float:
        return _HIP_SHARE * self.hip_width + PERSON_GAP

    @property
    def stirrup_depth(self) -> float:
        return min(_BESIDE_ANKLE + self.thickness / 2.0, self.inner_face - self.thickness / 2.0)

    def depth(self, part: Part) -> float:
        """Return the depth of a part's middle."""
        pitch = self.thickness + LAYER_GAP
        crank = self.inner_face + self.thickness / 2.0 + pitch * max(self.layers.values())
        if part == FRAME:
            return crank + self.thickness + HUB_ROOM
        return crank - pitch * self.layers[part.name]

    def pin_ends(self, pin: str) -> tuple[float, float]:
        """Return the least and the greatest depth of a pin. G reaches in to the foot."""
        depths = [self.depth(part) for part in parts_on(pin)]
        if pin == "G":
            depths.append(self.stirrup_depth)
        beyond = self.thickness / 2.0 + 0.4 * LAYER_GAP
        return min(depths) - beyond, max(depths) + beyond

    def pin_mass(self, pin: str) -> float:
        inner, outer = self.pin_ends(pin)
        return STEEL.density * math.pi / 4.0 * self.hole(pin) ** 2 * (outer - inner)

    def outline(self, part: Part, pose: Points) -> Outline:
        """Return a part's outline in its own axes, given one pose of the joints."""
        return Outline(part.local(pose, part.holes(pose)), self.widths[part.name] / 2.0)

    def body(self, part: Part, pose: Points) -> Body:
        area, centre, second = self.outline(part, pose).moments()
        per_area = self.material.density * self.thickness
        return Body(per_area * area, centre, per_area * second)
