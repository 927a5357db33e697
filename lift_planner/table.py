"""A plan as a CSV table, one row for each waypoint."""

import csv
from pathlib import Path

import numpy as np

from lift_planner.plan import Plan


def write_csv(plan: Plan, path: Path) -> None:
    """Write angles, speeds and loads. A joint's name never leads a cell, so it stays text."""
    loads, motion = plan.loads(), plan.trajectory
    steps = np.arange(len(plan.angles))
    columns: dict[str, np.ndarray] = {"step": steps} if motion is None else {"time_s": motion.times}
    by_joint = {"angle_deg": np.degrees(plan.angles)}
    if motion is not None:
        by_joint["speed_deg_s"] = np.degrees(motion.speeds)
    by_joint |= {"torque_nm": loads.torques, "ratio": loads.ratios}
    for quantity, values in by_joint.items():
        names = [f"{quantity}_{joint}" for joint in plan.lifter.body.joints]
        columns |= dict(zip(names, values.T, strict=True))
    columns |= {
        "foot_x_m": plan.foot_x,
        "zmp_m": loads.zmp,
        "heel_force_n": loads.heel_force,
        "toe_force_n": loads.toe_force,
    }
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        csv.writer(file).writerows([columns, *rows])
