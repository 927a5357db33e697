"""What the builder can say about a machine."""

import dataclasses
from typing import Annotated

from jansen_leg.fitting.limits import Tolerance
from jansen_leg.machine.materials import MaterialName
from jansen_leg.timing import Cadence
from worm_common.settings.records import Range, Settings

Force = Annotated[float, Range(-1e6, 1e6)]
Millimetres = Annotated[float, Range(0.1, 1000.0)]


@dataclasses.dataclass(frozen=True)
class BuildOptions(Settings):
    """`load` is a push on the foot [N], forward and up, besides the limb's weight and inertia.

    `body_mass` is in kg, and `hip_width`, across the person, in m. A size that is not given is
    chosen.
    """

    load: tuple[Force, Force] = (0.0, -100.0)
    cadence: Cadence = 100.0
    tolerance_mm: Tolerance = 0.1
    pin_mm: Millimetres | None = None
    width_mm: Millimetres | None = None
    thickness_mm: Millimetres | None = None
    material: MaterialName = "plywood"
    body_mass: Annotated[float, Range(0.0, 300.0)] = 70.0
    hip_width: Annotated[float, Range(0.0, 1.0)] = 0.4
    kerf_mm: Annotated[float, Range(0.0, 6.0)] = 0.2
