"""The lift planner: the library beside CasADi with IPOPT, and the command."""

import time

import numpy as np
from harness import best_time, report, run_command

from lift_planner import (
    PAPER_BODY,
    START_A,
    Body,
    Lifter,
    Link,
    Pace,
    Start,
    find_capacity,
    plan_lift,
    plan_rdk,
)

TASKS = [
    (20, 0.4, 0.197),
    (45, 0.4, 0.197),
    (20, 0.201, 0.14),
    (20, None, 0.197),
    (45, None, 0.197),
]
PEER_SEEDS = 5
LOW = Start(load_at=(0.4, 0.197))


def main():
    commands()
    rdk()
    timed_plans()
    sizes()


def rdk():
    seconds = min(plan_rdk(45, Start(angles_deg=START_A)).seconds for _ in range(20))
    report("lift: RDK, its longest simulation", seconds, note="580 steps and the check")


def timed_plans():
    from lift_ipopt import planner

    for payload, x, z in TASKS:
        start = Start(load_height=z) if x is None else Start(load_at=(x, z))
        peer, runs = planner(Lifter(PAPER_BODY, payload), x, z), []
        for seed in range(PEER_SEEDS):
            plan, began = plan_lift(payload, start), time.perf_counter()
            starts, _, duration = peer(plan.peak, seed)
            runs.append((plan.seconds, time.perf_counter() - began, starts, duration))
        ours, theirs, starts, duration = np.mean(runs, axis=0)
        case = f"lift: timed plan, {payload} kg at {'any x' if x is None else x}, {z}"
        note = f"a lift of {plan.trajectory.duration:.2f} s; IPOPT's of {duration:.2f} s"
        report(case, ours, "IPOPT", theirs, f"{note}, in {starts:.1f} starts")


def sizes():
    slow = Pace(min_duration=10)
    report("lift: a 10 s lift", best_time(lambda: plan_lift(20, LOW, pace=slow)))
    links = [Link(f"j{index}", 6.4, 0.16, 500, (-60, 60)) for index in range(1, 12)]
    snake = Body([Link("ankle", 6.4, 0.16, 600, (45, 135)), *links], heel=-0.06, toe=0.2)
    report("lift: 12 links, the most", best_time(lambda: plan_lift(20, LOW, snake), 1))
    report("lift: capacity", best_time(lambda: find_capacity(Start(load_height=0.197)), 2))


def commands():
    paper = "lift plan --method rdk --payload 45 --start A --json"
    run_command(*paper.split())  # so that only the first run below compiles
    for case, arguments, options in [
        ("worm lift plan", "lift plan --payload 20 --load-at 0.4,0.197 --json", {}),
        ("worm lift capacity", "lift capacity --load-height 0.197 --json", {}),
        ("worm lift plan --method rdk, first run", paper, {"cold": True}),
        ("worm lift plan --method rdk", paper, {}),
        ("worm lift plan --method rdk, without numba", paper, {"numba": False}),
    ]:
        seconds, megabytes, _ = run_command(*arguments.split(), **options)
        report(case, seconds, note=f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
