"""What the user can say about a gait file."""

import dataclasses
from typing import Annotated, Literal

from jansen_leg.gait.human import HumanLeg, Segment
from worm_common.errors import InputError
from worm_common.settings.records import Range, SettingError, Settings

MEAN = "mean"
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_SPELT_OUT = {"": "m", "centi": "cm", "milli": "mm"}


@dataclasses.dataclass(frozen=True)
class GaitOptions(Settings):
    """`ankle`, `knee` and `hip` are the labels of markers or of columns of angles.

    `stride` counts the good strides; `mean` takes their mean. The last four settle conventions:
    the unit of length, the way that a positive pelvis tilt leans, what a positive hip angle is,
    and whether the file's axes or the floor that was walked on is level.
    """

    side: Literal["right", "left"] = "right"
    stride: Annotated[int, Range(1, 1e6)] | Literal["mean"] = 1
    ankle: str | None = None
    knee: str | None = None
    hip: str | None = None
    thigh: Segment | None = None
    shank: Segment | None = None
    units: Literal["m", "cm", "mm"] | None = None
    tilt: Literal["forward", "backward"] | None = None
    hip_positive: Literal["flexion", "extension"] = "flexion"
    level: Literal["file", "floor"] | None = None

    def __post_init__(self) -> None:
        mean = str(self.stride).strip().lower() == MEAN
        object.__setattr__(self, "stride", 1 if mean else self.stride)
        super().__post_init__()
        object.__setattr__(self, "stride", MEAN if mean else self.stride)

    def check(self) -> None:
        if (self.thigh is None) != (self.shank is None):
            raise SettingError("thigh and shank", "give both lengths, or neither.")

    @property
    def leg(self) -> HumanLeg | None:
        return HumanLeg(self.thigh, self.shank) if self.thigh and self.shank else None

    def metres_per_unit(self, named: str) -> float | None:
        """Return the size of the unit that the file has `named`, or else of the user's."""
        stem, metre, _ = named.replace("meter", "metre").partition("metre")
        unit = (_SPELT_OUT.get(stem, named) if metre else named) or self.units
        if unit is not None and unit not in METRES:
            raise InputError(f"unknown units `{unit[:20]}`. Use m, cm or mm.")
        if self.units not in (None, unit):
            raise InputError(f"the file's units are {unit}, but {self.units} was asked for.")
        return None if unit is None else METRES[unit]
