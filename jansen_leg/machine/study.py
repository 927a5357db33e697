"""A machine for one design or several, and one stride of it: motion, loads and drift."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jansen_leg.design import Design
from jansen_leg.fitting.limits import Limits, worst_build
from jansen_leg.linkage.dimensions import HINGES, TURN_STEPS, transmission_angles
from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.parts import FRAME, PARTS
from jansen_leg.linkage.tolerance import foot_drift
from jansen_leg.machine.loads.bending import bend
from jansen_leg.machine.loads.dynamics import HOLES, Dynamics
from jansen_leg.machine.loads.motor import leg_duty
from jansen_leg.machine.loads.strength import utilisations
from jansen_leg.machine.options import BuildOptions
from jansen_leg.machine.sizes import Sizes
from jansen_leg.machine.sizing import choose_sizes, moving_mass
from jansen_leg.machine.stand import plan_stands
from worm_common.arrays import Floats
from worm_common.errors import InputError

_ON_FRAME = [at for at, (_, pin) in enumerate(HOLES) if pin in FRAME.pins]


class Machine:
    """Parts that serve every one of `designs`. Raises `InfeasibleError` if none can."""

    def __init__(self, designs: Sequence[Design], options: BuildOptions | None = None) -> None:
        _check_one_machine(designs)
        self.designs, self.options = designs, options or BuildOptions()
        self.sizes = choose_sizes(designs, self.options)
        self.studies = [Study(design, self.options, self.sizes) for design in designs]
        push = max(
            np.abs(study.forces.on_holes[_ON_FRAME].sum(axis=0).real).max()
            for study in self.studies
        )
        self.stands = plan_stands(designs, self.sizes, push)
        self.legs = 1 if designs[0].drive == "one-leg" else 2

    def figures(self) -> dict[str, Any]:
        """Return the sizes, and the worst of each figure over the designs."""
        sizes = self.sizes
        each = [study.figures() for study in self.studies]
        return {
            key: _worst(key, [one[key] for one in each if key in one])
            for one in each
            for key in one
        } | {
            "drive": self.designs[0].drive,
            "thickness_mm": round(1e3 * sizes.thickness, 6),
            "pin_mm": round(1e3 * sizes.pin, 6),
            "shaft_mm": round(1e3 * sizes.shaft, 6),
            "widths_mm": {name: round(1e3 * width, 6) for name, width in sizes.widths.items()},
            "layers": dict(sizes.layers),
            "depths_mm": {part.name: round(1e3 * sizes.depth(part), 6) for part in PARTS},
        }


class Study:
    """Arrays have one column for each of `fractions`, which are even times through the stride."""

    def __init__(
        self, design: Design, options: BuildOptions | None = None, sizes: Sizes | None = None
    ) -> None:
        self.design, self.options = design, options or BuildOptions()
        self.sizes = sizes or choose_sizes([design], self.options)
        self.dynamics = Dynamics(design, self.options, TURN_STEPS)
        self.fractions, self.motion = self.dynamics.fractions, self.dynamics.motion
        self.forces = self.dynamics.forces(self.sizes)
        self.duty = leg_duty(self.dynamics, self.forces, self.sizes, design.crank.direction)
        if design.drive == "one-shaft":
            self.duty = self.duty.with_second_leg()
        tolerance = 1e-3 * self.options.tolerance_mm
        self.drift = foot_drift(design.linkage, self.dynamics.angles, tolerance, design.placement)

    def figures(self) -> dict[str, Any]:
        positions, tolerance = self.motion.positions, self.options.tolerance_mm
        used: dict[str, float] = {}
        for use in utilisations(self.dynamics, self.sizes):
            used[use.part] = max(used.get(use.part, 0.0), float(use.share))
        return {
            **self.duty.figures(),
            "peak_ankle_force_n": float(np.abs(self.forces.foot).max()),
            "peak_pin_forces_n": dict(
                zip(JOINTS, self.forces.on_pins().max(axis=1).tolist(), strict=True)
            ),
            "moving_mass_kg": moving_mass(self.sizes, positions[:, 0]),
            "strength_used": used,
            "sway_mm": 1e3 * float(np.abs(bend(positions, self.forces, self.sizes).sway).max()),
            "worst_drift_mm": 1e3 * float(self.drift.worst.max()),
            "rms_drift_mm": 1e3 * float(np.sqrt(np.mean(self.drift.rms**2))),
            "most_sensitive_length": self.drift.most_sensitive,
            **worst_build(self.design, tolerance),
            "dangers": Limits(tolerance_mm=tolerance).dangers(self.design),
        }

    def columns(self) -> dict[str, Floats]:
        """Return every curve, named with its unit."""
        columns = {
            "stride_fraction": self.fractions,
            "crank_deg": np.degrees(self.dynamics.angles),
            "crank_rad_s": self.dynamics.speeds,
            "torque_nm": self.forces.torque,
            "motor_torque_nm": self.duty.torque,
            "friction_torque_nm": self.duty.friction,
            "motor_power_w": self.duty.torque * self.duty.speed,
            "worst_drift_mm": 1e3 * self.drift.worst,
        }
        foot = self.motion.positions[FOOT]
        if self.design.leg_in_reach:
            columns["hip_deg"], columns["knee_deg"] = np.degrees(
                self.design.leg_in_reach.nearest_angles(foot)
            )
        for hinge, angles in zip(HINGES, transmission_angles(self.motion.positions), strict=True):
            columns[f"transmission_{hinge}_deg"] = angles
        pin_forces = self.forces.on_pins()
        for row, joint in enumerate(JOINTS):
            for values, (symbol, unit) in zip(
                self.motion, (("", "m"), ("v", "m_s"), ("a", "m_s2")), strict=True
            ):
                columns[f"{joint}_{symbol}x_{unit}"] = values[row].real
                columns[f"{joint}_{symbol}y_{unit}"] = values[row].imag
            columns[f"{joint}_force_n"] = pin_forces[row]
        return columns


def _check_one_machine(designs: Sequence[Design]) -> None:
    """Only two-hole bars can be swapped from one person to the next."""
    first, *others = designs
    for design in others:
        sizes, mine = first.linkage.dimensions, design.linkage.dimensions
        differing = [name for name in "abfghpqr" if abs(sizes[name] - mine[name]) > 1e-6]
        if differing or (design.drive, design.placement.mirror) != (
            first.drive,
            first.placement.mirror,
        ):
            what = ", ".join(differing) or "drive or mirror"
            raise InputError(f"these designs are not one machine: they differ in {what}.")


def _worst(key: str, values: list[Any]) -> Any:
    if isinstance(values[0], dict):
        return {name: max(value[name] for value in values) for name in values[0]}
    if isinstance(values[0], list):
        return [item for value in values for item in value]
    return min(values) if "margin" in key else max(values)
