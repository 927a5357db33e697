"""A lift that has passed its check, and the figures that describe it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lift_planner.body.body import without_defaults
from lift_planner.body.joints import JointMap
from lift_planner.body.model import Lifter, Loads
from lift_planner.planning.check import Worst
from lift_planner.task.task import Task
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats


@dataclass(frozen=True)
class Plan:
    """Waypoints `angles` [rad] (k, joints), and the ankle's x [m] in the world at each.

    `worst` is what the check found, by quantity. `seconds` is the planning time. RDK's plans have
    no `lower_bound` on the peak, and only timed plans have a `trajectory`. The `task` has its box.
    """

    lifter: Lifter
    angles: Floats
    foot_x: Floats
    worst: dict[str, Worst]
    seconds: float
    lower_bound: float | None = None
    trajectory: Trajectory | None = None
    task: Task = Task(collisions=False)  # noqa: RUF009, it is frozen
    fastest: bool = False

    @property
    def static_peak(self) -> float:
        """The largest share of its limit that any joint bears at rest, anywhere on the path."""
        return self.worst["static_torque_share"].value

    @property
    def peak(self) -> float:
        """The share that was minimised: the true one, unless the plan is untimed or fastest."""
        return self._minimised().value

    @property
    def frailest_joint(self) -> str:
        return self._minimised().part

    @property
    def headline(self) -> tuple[str, Worst]:
        """What the joints really bear, and its name."""
        if self.trajectory is None:
            return "static peak", self.worst["static_torque_share"]
        return "true peak", self.worst["torque_share"]

    def _minimised(self) -> Worst:
        at_rest = self.trajectory is None or self.fastest
        return self.worst["static_torque_share" if at_rest else "torque_share"]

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
            "static_peak": self.static_peak,
            "lower_bound": self.lower_bound,
            "peak_output": self.peak_output,
            "seconds": self.seconds,
            "worst": {name: worst._asdict() for name, worst in self.worst.items()},
            "path_deg": np.degrees(self.angles).tolist(),
            "foot_x_m": self.foot_x.tolist(),
            "time_s": None,
            "task": without_defaults(self.task),
            "body": without_defaults(self.lifter.body),
        }
        if self.trajectory is not None:
            values |= {
                "time_s": self.trajectory.times.tolist(),
                "speed_deg_s": np.degrees(self.trajectory.speeds).tolist(),
                "duration_s": self.trajectory.duration,
                "dynamic_peak": self.worst["torque_share"].value,
                "joint_trajectory": self._message(self.trajectory),
            }
        return values

    def _message(self, motion: Trajectory) -> dict[str, Any]:
        """Return the fields of a JointTrajectory, in the robot's own joints."""
        joints = JointMap(self.lifter.body)
        times, positions, speeds = (part.tolist() for part in joints.motion(motion))
        stamps = [divmod(round(time * 1e9), 10**9) for time in times]
        points = [
            {"positions": at, "velocities": speed, "time_from_start": {"sec": s, "nanosec": ns}}
            for at, speed, (s, ns) in zip(positions, speeds, stamps, strict=True)
        ]
        return {"joint_names": joints.names, "points": points}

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
