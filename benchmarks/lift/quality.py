"""Seeded lifts, each replayed in MuJoCo: python -m benchmarks.lift.quality [ROBOT ...]

The robots are paper, g1, talos and romeo. All but the first need the package example-robot-data.
"""

import functools
import sys
import time
from collections import Counter

import numpy as np
from lift.random_tasks import KINDS, REAL_ROBOTS, ROBOT_DATA, random_job

from lift_planner import PAPER_BODY, NoLiftError, import_urdf, plan_lift, verify_plan

FIRST_SEED = 11000


@functools.cache
def seeded_robot(name):
    return import_urdf(ROBOT_DATA / REAL_ROBOTS[name][0]) if name in REAL_ROBOTS else PAPER_BODY


def seeded_job(name, seed):
    _, heaviest, lowest = REAL_ROBOTS.get(name, (None, 45.0, 0.0))
    kind = KINDS[seed % len(KINDS)]
    return random_job(np.random.default_rng(seed), seeded_robot(name), kind, heaviest, lowest)


def sweep(name):
    body, outcomes, figures = seeded_robot(name), Counter(), []
    for seed in range(FIRST_SEED, FIRST_SEED + (20 if name in REAL_ROBOTS else 100)):
        kind, began = KINDS[seed % len(KINDS)], time.process_time()
        payload, start, task = seeded_job(name, seed)
        try:
            plan = plan_lift(payload, start, body, task=task)
        except NoLiftError as error:
            outcomes[error.cause] += 1
            print(
                f"{name} {seed}, {kind}, {time.process_time() - began:.1f} s: {error}", flush=True
            )
            continue
        seconds, runs = time.process_time() - began, verify_plan(plan)
        faults = [fault for run in runs for fault in run.faults]
        outcomes["failed the replay" if faults else "passed"] += 1
        tilt, slip = (
            max(getattr(run, key).max() for run in runs) for key in ("tilts_deg", "slips")
        )
        over = plan.peak / plan.lower_bound - 1.0
        share = max(run.peaks.max() for run in runs)
        figures.append((seconds, plan.trajectory.duration, 100 * over, tilt, 1e3 * slip, share))
        print(f"{name} {seed}, {kind}: {np.round(figures[-1], 2).tolist()}", *faults, flush=True)
    print(f"{name}: {dict(outcomes)}; {sum(row[0] >= 2.0 for row in figures)} took 2 s or more")
    labels = ("CPU [s]", "duration [s]", "over the bound [%]", "tilt [deg]", "slip [mm]", "share")
    for label, values in zip(labels, np.transpose(figures), strict=True):
        print(f"  {label}: median {np.median(values):.2f}, at most {values.max():.2f}", flush=True)


if __name__ == "__main__":
    for robot in sys.argv[1:] or ["paper", *REAL_ROBOTS]:
        sweep(robot)
