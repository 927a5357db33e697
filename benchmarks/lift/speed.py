"""The lift planner: beside CasADi with IPOPT, and the command. Calls are timed in CPU."""

import functools
import tempfile
import time
from unittest import mock

from benchmarks.harness import report, run_command
from lift_planner import (
    START_A,
    Pace,
    Scene,
    Start,
    Surface,
    Task,
    find_capacity,
    plan_lift,
    plan_rdk,
)
from lift_planner.planning import optimal

LOW, FREE = Start(load_at=(0.4, 0.197)), Start(load_height=0.197)
TASKS = [(20, LOW), (45, LOW), (45, FREE)]


def main():
    commands()
    beside_ipopt()
    sizes()


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def watched(name, *arguments, **options):
    """Plan, and return the plan, its time, and the time and arguments of each call of a stage."""
    stage, calls = getattr(optimal, name), []

    def watch(*given):
        found, seconds = timed(lambda: stage(*given))
        calls.append((seconds, given, found))
        return found

    with mock.patch.object(optimal, name, watch):
        return *timed(lambda: plan_lift(*arguments, **options)), calls


def beside_ipopt():
    """IPOPT takes over one part of a plan, from our start, and is charged our time for the rest."""
    from benchmarks.lift import ipopt

    plan_lift(20, LOW)  # imports
    for payload, start in TASKS:
        case = f"{payload} kg from {start.load_at or 'a free stance'}"
        plan, ours, calls = watched("gentlest", payload, start)
        own, (route, rough, *_), _ = min(calls, key=lambda call: call[2].peak)
        own += sum(seconds for seconds, *_ in watched("polished", payload, start)[2])
        peak, valid, built, solved = ipopt.gentle(route, rough)
        note = (
            f"true peak {plan.peak:.3f}, IPOPT's {peak:.3f}{'' if valid else ', not clear'}; "
            f"that part alone {own:.2f} s and {solved:.2f} s, after {built:.1f} s to build"
        )
        report(f"lift: default plan, {case}", ours, "IPOPT", ours - own + solved, note)

        thin = {"pace": Pace(fastest=True), "task": Task(collisions=False)}
        plan, ours, [(own, (problem, ends, _), _)] = watched("_timed", payload, start, **thin)
        peak, true, duration, built, solved = ipopt.fastest(problem.route, ends[0])
        note = (
            f"peaks {plan.peak:.3f} and {plan.headline[1].value:.2f} in "
            f"{plan.trajectory.duration:.2f} s, IPOPT's {peak:.3f} and {true:.2f} "
            f"in {duration:.2f} s, after {built:.1f} s to build"
        )
        report(f"lift: fastest plan, {case}", ours, "IPOPT", ours - own + solved, note)


def sizes():
    seconds = min(plan_rdk(45, Start(angles_deg=START_A)).seconds for _ in range(20))
    report("lift: RDK, its longest simulation", seconds, note="580 steps and the check")
    for duration in (4.8, 48):
        plan = functools.partial(plan_lift, 20, LOW, pace=Pace(min_duration=duration))
        report(f"lift: a lift of {duration} s", timed(plan)[1])
    for count in (2, 16):
        beside = [Surface((0.95, 1.2), 0.1 * k + 0.3) for k in range(count - 1)]
        task = Task((0.5, 1.25), scene=Scene(shelves=[Surface((0.4, 0.9), 1.1), *beside]))
        plan = functools.partial(plan_lift, 20, Start(load_at=(0.4, 0.15)), task=task)
        report(f"lift: onto one of {count} shelves", timed(plan)[1])
    fastest = functools.partial(plan_lift, 20, LOW, pace=Pace(fastest=True))
    report("lift: the fastest, with collisions", timed(fastest)[1])
    for collisions in (True, False):
        found, seconds = timed(lambda c=collisions: find_capacity(FREE, task=Task(collisions=c)))
        report(f"lift: capacity, collisions {collisions}", seconds, note=f"{found.payload:.1f} kg")


def commands():
    paper = "lift plan --method rdk --payload 45 --start A --json"
    run_command(*paper.split())  # so that only the first run below compiles
    plan = "lift plan --payload 20 --load-at 0.4,0.2"
    with tempfile.TemporaryDirectory() as out:
        for case, arguments, options in [
            ("worm lift plan", f"{plan} --json", {}),
            ("worm lift plan --out, first run", f"{plan} --out {out}", {"cold": True}),
            ("worm lift verify", f"lift verify {out}", {}),
            ("worm lift plan --out, 48 s", f"{plan} --min-duration 48 --out {out}", {}),
            ("worm lift verify, 48 s", f"lift verify {out}", {}),
            ("worm lift capacity", "lift capacity --load-height 0.197 --json", {}),
            ("worm lift plan --method rdk, first run", paper, {"cold": True}),
            ("worm lift plan --method rdk", paper, {}),
            ("worm lift plan --method rdk, without numba", paper, {"numba": False}),
        ]:
            seconds, megabytes, _ = run_command(*arguments.split(), **options)
            report(case, seconds, note=f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
