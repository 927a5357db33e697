"""A lift that has passed its check, and the figures that describe it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lift_planner.check import Worst
from lift_planner.model import Lifter, Loads
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats


@dataclass(frozen=True)
class Plan:
    """Waypoints `angles` [rad] (k, joints), and the ankle's x [m] in the world at each.

    `worst` is what the check found, by quantity. `seconds` is the planning time. RDK's plans have
    no `lower_bound` on the peak, and only timed plans have a `trajectory`.
    """

    lifter: Lifter
    angles: Floats
    foot_x: Floats
    worst: dict[str, Worst]
    seconds: float
    lower_bound: float | None = None
    trajectory: Trajectory | None = None

    @property
    def peak(self) -> float:
        """The largest share of its limit that any joint bears at rest, anywhere on the path."""
        return self.worst["static_torque_share"].value

    @property
    def frailest_joint(self) -> str:
        return self.worst["static_torque_share"].part

    @property
    def peak_output(self) -> float:
        """The paper's largest output, at rest, over the waypoints that are balanced."""
        loads = self.lifter.statics(self.angles)
        return float(loads.outputs[self.lifter.clearance(loads.zmp) >= 0.0].max(initial=0.0))

    def loads(self) -> Loads:
        """Return the loads at each waypoint, with inertia if the plan is timed."""
        if self.trajectory is None:
            return self.lifter.statics(self.angles)
        return self.lifter.dynamics(*self.trajectory.at(self.trajectory.times))

    def summary(self) -> dict[str, Any]:
        """Return the plan as plain values, for JSON."""
        values = {
            "status": "lifted",
            "payload_kg": self.lifter.payload,
            "joints": self.lifter.body.joints,
            "peak": self.peak,
            "frailest_joint": self.frailest_joint,
            "lower_bound": self.lower_bound,
            "peak_output": self.peak_output,
            "seconds": self.seconds,
            "worst": {name: worst._asdict() for name, worst in self.worst.items()},
            "path_deg": np.degrees(self.angles).tolist(),
            "foot_x_m": self.foot_x.tolist(),
            "time_s": None,
        }
        if self.trajectory is not None:
            values |= {
                "time_s": self.trajectory.times.tolist(),
                "speed_deg_s": np.degrees(self.trajectory.speeds).tolist(),
                "duration_s": self.trajectory.duration,
                "dynamic_peak": self.worst["torque_share"].value,
            }
        return values

    def columns(self) -> dict[str, list[float]]:
        """Return the angles, speeds and loads at each waypoint, by name."""
        loads, motion = self.loads(), self.trajectory
        steps = np.arange(len(self.angles))
        columns: dict[str, Any] = {"step": steps} if motion is None else {"time_s": motion.times}
        by_joint = {"angle_deg": np.degrees(self.angles)}
        if motion is not None:
            by_joint["speed_deg_s"] = np.degrees(motion.speeds)
        by_joint |= {"torque_nm": loads.torques, "ratio": loads.ratios}
        for quantity, values in by_joint.items():
            names = [f"{quantity}_{joint}" for joint in self.lifter.body.joints]
            columns |= dict(zip(names, values.T, strict=True))
        columns |= {
            "foot_x_m": self.foot_x,
            "zmp_m": loads.zmp,
            "heel_force_n": loads.heel_force,
            "toe_force_n": loads.toe_force,
        }
        return {name: values.tolist() for name, values in columns.items()}
