"""A design: a placed linkage, its crank's timing, and the gait that it was fitted to."""

import dataclasses
import functools
from typing import Any

import numpy as np

from jansen_leg.fitting.metrics import area_percent, rms, shape_rms
from jansen_leg.gait import knee
from jansen_leg.gait.human import HumanLeg
from jansen_leg.linkage.dimensions import TURN_STEPS, Linkage, Placement, transmission_angles
from jansen_leg.linkage.kinematics import FOOT
from jansen_leg.plane import Points
from jansen_leg.timing import CrankProfile, Drive
from worm_common.settings.records import SettingError, convert_key


def stride_fractions(count: int) -> Any:
    return np.arange(count) / count


@dataclasses.dataclass(frozen=True, eq=False)
class Design:
    """Lengths are in m, and the hip is the origin. The linkage makes a full turn."""

    linkage: Linkage
    placement: Placement = dataclasses.field(default_factory=Placement)
    profile: CrankProfile | None = None
    target: Points | None = None
    leg: HumanLeg | None = None
    drive: Drive = "one-leg"

    def __post_init__(self) -> None:
        self.linkage.check_full_turn()
        object.__setattr__(self, "drive", convert_key("drive", self.drive, Drive))
        if self.drive == "one-shaft" and not self.crank.suits_one_shaft():
            raise SettingError(
                "drive",
                "this speed profile puts a second leg on its shaft out of time."
                " Use two-motors, or fit again with --drive one-shaft.",
            )

    @property
    def steady(self) -> CrankProfile:
        """The crank at constant speed."""
        return CrankProfile(self.placement.phase_deg, self.placement.direction)

    @property
    def crank(self) -> CrankProfile:
        """How the crank is to be driven."""
        return self.profile or self.steady

    @functools.cached_property
    def leg_in_reach(self) -> HumanLeg | None:
        """The human leg, if it is known and can follow the foot all the way round."""
        return self.leg if self.leg and self.leg.overreach(self.path()) <= 0.0 else None

    def stride(self, points: int, crank: CrankProfile | None = None) -> Points:
        """Return the joints at even times through a stride."""
        angles = (crank or self.crank).angle(stride_fractions(points))
        return self.linkage.positions(angles, self.placement)

    def path(self, points: int = TURN_STEPS) -> Points:
        """Return the foot at even times through a stride, at constant crank speed."""
        return self.stride(points, self.steady)[FOOT]

    def figures(self) -> dict[str, float]:
        """Measure the design. Errors need a target, and joint errors also a leg in reach."""
        joints = self.linkage.turn(TURN_STEPS, self.placement)
        slowest, fastest = self.crank.speed_range()
        figures = {
            "min_transmission_deg": float(transmission_angles(joints).min()),
            "min_crank_speed": slowest,
            "max_crank_speed": fastest,
        }
        if self.leg is not None:
            figures["reach_margin_mm"] = -1e3 * self.leg.overreach(joints[FOOT])
        if self.target is None:
            return figures
        foot = self.stride(len(self.target))[FOOT]
        figures |= {
            "shape_rms_mm": 1e3 * shape_rms(joints[FOOT], self.target),
            "area_percent": area_percent(joints[FOOT], self.target),
            "timed_rms_mm": 1e3 * rms(self.path(len(self.target)) - self.target),
            "profile_rms_mm": 1e3 * rms(foot - self.target),
        }
        if self.leg is not None and (beyond := self.leg.overreach(self.target)) > 1e-9:
            figures["target_out_of_reach_mm"] = 1e3 * beyond
        if leg := self.leg_in_reach:
            errors = np.subtract(leg.nearest_angles(foot), leg.nearest_angles(self.target))
            figures["hip_rms_deg"], figures["knee_rms_deg"] = map(rms, np.degrees(errors))
            figures["knee_acceleration_ratio"] = knee.acceleration_ratio(
                leg, np.abs(self.stride(TURN_STEPS)[FOOT]), self.target
            )
        return figures
