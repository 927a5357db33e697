"""One stride of a design under a builder's assumptions: motion, loads and drift."""

import dataclasses
from typing import Annotated, Any

import numpy as np

from jansen_leg.design import Design, stride_fractions
from jansen_leg.kinematics import FOOT, JOINTS
from jansen_leg.linkage import HINGES, TURN_STEPS, transmission_angles
from jansen_leg.loads import foot_loads
from jansen_leg.motion import joint_motion
from jansen_leg.timing import Cadence, strides_per_second
from jansen_leg.tolerance import foot_drift
from worm_common.arrays import Floats
from worm_common.settings import Range, Settings

Force = Annotated[float, Range(-1e6, 1e6)]
Millimetres = Annotated[float, Range(0.1, 1000.0)]


@dataclasses.dataclass(frozen=True)
class BuildOptions(Settings):
    """`load` is the force on the foot [N], forward and up. The default is about a leg's weight.

    Pins are 8 mm unless the linkage is small, and links are three pins wide.
    """

    load: tuple[Force, Force] = (0.0, -100.0)
    cadence: Cadence = 100.0
    tolerance_mm: Annotated[float, Range(0.0, 2.0)] = 0.1
    pin_mm: Millimetres | None = None
    width_mm: Millimetres | None = None


class Study:
    """Arrays have one column for each of `fractions`, which are even times through the stride."""

    def __init__(self, design: Design, options: BuildOptions | None = None) -> None:
        self.design, self.options = design, options or BuildOptions()
        self.fractions = stride_fractions(TURN_STEPS)
        rate = strides_per_second(self.options.cadence)
        self.angles, self.speeds, accelerations = (
            design.crank.angle(self.fractions, order) * rate**order for order in range(3)
        )
        linkage, placement = design.linkage, design.placement
        self.motion = joint_motion(linkage, self.angles, self.speeds, accelerations, placement)
        self.loads = foot_loads(linkage, self.angles, complex(*self.options.load), placement)
        self.drift = foot_drift(linkage, self.angles, 1e-3 * self.options.tolerance_mm, placement)

    def figures(self) -> dict[str, Any]:
        return {
            "peak_crank_speed_rad_s": float(np.abs(self.speeds).max()),
            "peak_torque_nm": float(np.abs(self.loads.torque).max()),
            "peak_power_w": float(np.abs(self.loads.torque * self.speeds).max()),
            "peak_pin_forces_n": dict(
                zip(JOINTS, self.loads.pin_forces.max(axis=1).tolist(), strict=True)
            ),
            "worst_drift_mm": 1e3 * float(self.drift.worst.max()),
            "rms_drift_mm": 1e3 * float(np.sqrt(np.mean(self.drift.rms**2))),
            "most_sensitive_length": self.drift.most_sensitive,
        }

    def columns(self) -> dict[str, Floats]:
        """Return every curve, named with its unit."""
        columns = {
            "stride_fraction": self.fractions,
            "crank_deg": np.degrees(self.angles),
            "crank_rad_s": self.speeds,
            "torque_nm": self.loads.torque,
            "worst_drift_mm": 1e3 * self.drift.worst,
        }
        foot = self.motion.positions[FOOT]
        if self.design.leg_in_reach:
            columns["hip_deg"], columns["knee_deg"] = np.degrees(
                self.design.leg_in_reach.nearest_angles(foot)
            )
        for hinge, angles in zip(HINGES, transmission_angles(self.motion.positions), strict=True):
            columns[f"transmission_{hinge}_deg"] = angles
        for row, joint in enumerate(JOINTS):
            for values, (symbol, unit) in zip(
                self.motion, (("", "m"), ("v", "m_s"), ("a", "m_s2")), strict=True
            ):
                columns[f"{joint}_{symbol}x_{unit}"] = values[row].real
                columns[f"{joint}_{symbol}y_{unit}"] = values[row].imag
            columns[f"{joint}_force_n"] = self.loads.pin_forces[row]
        return columns
