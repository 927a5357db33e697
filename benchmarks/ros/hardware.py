"""ros2_control on real processes: fault injection, a soak, and the loop's latency and CPU share.

Needs a sourced ROS 2 with ros2_control, and this package built by colcon:

    test/on_loopback.sh python -m benchmarks.ros.hardware ramp [--load] | faults | soak
"""

import argparse
import itertools
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil
from faults.injector import SIGNALS
from faults.leg import LegInjector
from faults.lift import LiftInjector
from faults.worm import WormInjector
from rig import Rig

MACHINES = {"worm": WormInjector, "leg": LegInjector, "lift": LiftInjector}
SOAK_WORM = """
duration: 100000
robot: {segments: 6}
sensors: {rate: 100}
course: {length: null, sections: [{start: 0, slope_deg: 30}]}
"""


def ramp(folder, options):
    with Rig(folder, "robot_sim") as rig:
        for _ in range(os.cpu_count() if options.load else 0):
            rig.run(sys.executable, "-c", "while True: pass")
        processes = start(rig, real_time=not options.ordinary_priority)
        rig.until(
            lambda: rig.figures.get("status", "running") != "running" or own_errors(rig),
            patience=300,
        )
        shares = {name: process.cpu_percent() for name, process in processes.items()}
        print(figures(rig, "run time", "peak", "latency", "distance"))
        print("CPU [% of a core]:", shares, "errors:", own_errors(rig))


def inject(folder, options):
    random.seed(0)
    print("| process | signal | safe after: median, worst | moved on return | passed |")
    with MACHINES[options.machine](folder) as rig:
        for victim, number in itertools.product(rig.victims, SIGNALS):
            trials = [rig.trial(victim, number, random.random()) for _ in range(options.trials)]
            delays = sorted(trial.safe_after for trial in trials)
            times = f"{delays[len(delays) // 2]:.3f} s, {delays[-1]:.3f} s"
            times += ", a controlled stop" * all(trial.controlled_stop for trial in trials)
            moved = max(trial.moved_on_return for trial in trials)
            passed = f"{sum(trial.passed for trial in trials)} of {len(trials)}"
            print(f"| {victim} | {number.name} | {times} | {moved:.4f} | {passed} |", flush=True)
            for trial in trials:
                if not trial.passed:
                    print(trial, file=sys.stderr)
        print(figures(rig, "peak"))


def soak(folder, options):
    scenario = Path(folder) / "soak.yaml"
    scenario.write_text(SOAK_WORM)
    with Rig(folder, "robot_sim") as rig:
        processes, began, halts = start(rig, scenario=scenario), time.monotonic(), 0
        for minute in range(5, options.minutes + 1, 5):
            while time.monotonic() < began + 60 * minute:
                rig.wait(5)
                halts += rig.call("gait_manager/start").success  # fails while the worm runs
            memory = {name: round(p.memory_info().rss / 1e6, 1) for name, p in processes.items()}
            progress = f"{minute} min, {rig.figure('distance [m]'):.0f} m, {halts} halts"
            print(f"{progress}; MB: {memory}; errors: {own_errors(rig)}", flush=True)
        print(figures(rig, "peak", "latency"))


def start(rig, **arguments):
    rig.launch("robot", **arguments)
    rig.until_driven()
    rig.insist("gait_manager/start")
    names = *WormInjector.victims, "worm_odometry", "worm_simulator"
    processes = {name: psutil.Process(rig.pid(name)) for name in names}
    for process in processes.values():
        process.cpu_percent()
    return processes


def figures(rig, *prefixes):
    return {key: value for key, value in rig.figures.items() if key.startswith(prefixes)}


def own_errors(rig):
    return [error for error in rig.errors if not error[0].startswith("controller_manager")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=["ramp", "faults", "soak"])
    parser.add_argument("--load", action="store_true", help="keep every core busy")
    parser.add_argument("--ordinary-priority", action="store_true")
    parser.add_argument("--machine", choices=MACHINES, default="worm", help="for faults")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"ramp": ramp, "faults": inject, "soak": soak}[options.run](folder, options)
