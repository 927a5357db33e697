"""The lift's speed: `python -m benchmarks.lift.speed [peers] [library] [commands]`."""

import tempfile
from unittest import mock

from lift.random_tasks import REAL_ROBOTS, ROBOT_DATA

from benchmarks.harness import report, report_command, run_parts, timed
from lift_planner import (
    START_A,
    Pace,
    Scene,
    Start,
    Surface,
    Task,
    find_capacity,
    import_urdf,
    plan_lift,
    plan_rdk,
    verify_plan,
)
from lift_planner.planning import optimal

LOW, FREE = Start(load_at=(0.4, 0.197)), Start(load_height=0.197)
TASKS = [(20, LOW), (45, LOW), (45, FREE)]
URDFS = {name: ROBOT_DATA / file for name, (file, *_) in REAL_ROBOTS.items() if ROBOT_DATA}
"""Real robots, if the package example-robot-data is there."""


def watched(name, *arguments, **options):
    """Plan, and return its time, the plan, and the time and arguments of each call of a stage."""
    stage, calls = getattr(optimal, name), []

    def watch(*given):
        seconds, found = timed(stage, *given)
        calls.append((seconds, given, found))
        return found

    with mock.patch.object(optimal, name, watch):
        return *timed(plan_lift, *arguments, **options), calls


def peers():
    """IPOPT takes over one part of a plan, from our start, and is charged our time for the rest."""
    from benchmarks.lift import ipopt

    plan_lift(20, LOW)  # imports
    for payload, start in TASKS:
        case = f"{payload} kg from {start.load_at or 'a free stance'}"
        ours, plan, calls = watched("gentlest", payload, start)
        own, (route, rough, *_), _ = min(calls, key=lambda call: call[2].peak)
        own += sum(seconds for seconds, *_ in watched("polished", payload, start)[2])
        peak, valid, built, solved = ipopt.gentle(route, rough)
        note = (
            f"true peak {plan.peak:.3f}, IPOPT's {peak:.3f}{'' if valid else ', not clear'}; "
            f"that part alone {own:.2f} s and {solved:.2f} s, after {built:.1f} s to build"
        )
        report(f"lift: default plan, {case}", ours, "IPOPT", ours - own + solved, note)

        thin = {"pace": Pace(fastest=True), "task": Task(collisions=False)}
        ours, plan, [(own, (problem, ends, _), _)] = watched("_timed", payload, start, **thin)
        peak, true, duration, built, solved = ipopt.fastest(problem.route, ends[0])
        note = (
            f"peaks {plan.peak:.3f} and {plan.headline[1].value:.2f} in "
            f"{plan.trajectory.duration:.2f} s, IPOPT's {peak:.3f} and {true:.2f} "
            f"in {duration:.2f} s, after {built:.1f} s to build"
        )
        report(f"lift: fastest plan, {case}", ours, "IPOPT", ours - own + solved, note)


def library():
    plan_lift(20, LOW)  # imports
    seconds, _ = timed(plan_rdk, 45, Start(angles_deg=START_A), repeats=20)
    report("lift: RDK, its longest simulation", seconds, note="580 steps and the check")
    for duration in 4.8, 48:
        seconds, plan = timed(plan_lift, 20, LOW, pace=Pace(min_duration=duration))
        report(f"lift: a lift of {duration} s", seconds)
        report(f"lift: its replay, {duration} s", timed(verify_plan, plan)[0])
    for count in 2, 16:
        beside = [Surface((0.95, 1.2), 0.1 * k + 0.3) for k in range(count - 1)]
        task = Task((0.5, 1.25), scene=Scene(shelves=[Surface((0.4, 0.9), 1.1), *beside]))
        seconds, _ = timed(plan_lift, 20, Start(load_at=(0.4, 0.15)), task=task)
        report(f"lift: onto one of {count} shelves", seconds)
    seconds, _ = timed(plan_lift, 20, LOW, pace=Pace(fastest=True))
    report("lift: the fastest, with collisions", seconds)
    for collisions in True, False:
        seconds, found = timed(find_capacity, FREE, task=Task(collisions=collisions))
        report(f"lift: capacity, collisions {collisions}", seconds, note=f"{found.payload:.1f} kg")
    for name, urdf in URDFS.items():
        report(f"lift: importing {name}", timed(import_urdf, urdf)[0])


def commands():
    paper = "plan --method rdk --payload 45 --start A --json"
    plan = "plan --payload 20 --load-at 0.4,0.2"
    with tempfile.TemporaryDirectory() as out:
        for case, arguments in {
            "plan": f"{plan} --json",
            "plan --out": f"{plan} --out {out}",
            "verify": f"verify {out}",
            "plan --out, 48 s": f"{plan} --min-duration 48 --out {out}",
            "verify, 48 s": f"verify {out}",
            "capacity": "capacity --load-height 0.197 --json",
            "plan --method rdk": paper,
        }.items():
            report_command(f"worm lift {case}", "lift", *arguments.split())
    for name, urdf in URDFS.items():
        report_command(f"worm lift import, {name}", "lift", "import", urdf)


if __name__ == "__main__":
    run_parts(peers, library, commands)
