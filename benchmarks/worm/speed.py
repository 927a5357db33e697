"""The worm's library and commands: `python -m benchmarks.worm.speed [PART...]`.

The parts are `peers`, `library`, `commands` and `first`. The first two run with numba and then
without, in CPU time. Each feature has its usual size and ten times that.
"""

import importlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from worm.logged_runs import STATED, crawl, write_log

from benchmarks import ROOT
from benchmarks.harness import report, run_command
from benchmarks.worm import peers as crawl_peers
from gait_manager import rank_gaits
from worm_bringup import Simulation, load_scenario, simulate
from worm_bringup.studies.identify.fit import identify
from worm_bringup.studies.recorded.log import read_log
from worm_bringup.studies.steady import steady_gaits
from worm_common.compiling.decorators import JIT

MODE = "" if JIT else ", without numba"
ENDLESS = "course={length: null, sections: [{start: 0, slope_deg: 30}]}"
PAPERS_HEAD, AGREEMENT = 18.05, 0.01
"""[m] to which all engines converge, and the share within which a peer's run counts."""
STEPS = 2000


def slalom(bends):
    east = np.arange(0.0, 0.8 * bends, 0.1)
    route = np.column_stack([east, 0.15 * (1.0 - np.cos(np.pi * east / 0.8))])
    return "slalom", f"course.route={route.round(3).tolist()}", "duration=1000"


RUNS = {
    "ramp": ("ramp",),
    "10 segments for 30 s": ("ramp", ENDLESS, "duration=30"),
    "10 segments for 300 s": ("ramp", ENDLESS, "duration=300"),
    "100 segments for 30 s": ("ramp", ENDLESS, "duration=30", "robot.segments=100"),
    "clamps, 4 segments": ("pipe",),
    "clamps, 40 segments": ("pipe", "robot.segments=40"),
    "steering, 5 bends": slalom(5),
    "steering, 50 bends": slalom(50),
}


def timed(work, *arguments):
    """Return the CPU time and the result. A quick job is run again, with its code loaded."""
    for _ in range(2):
        started = time.process_time()
        result = work(*arguments)
        if (seconds := time.process_time() - started) > 2.0 and not JIT:
            break
    return seconds, result


def peers():
    """Each peer gets numba if we have it, and the coarsest setting at which it agrees."""
    compiler = [importlib.import_module("numba").njit] if JIT else []
    ours, result = timed(simulate, load_scenario("paper-1"))
    for name, job, settings in (
        ("solve_ivp, rtol", crawl_peers.in_scipy(*compiler), (1e-3, 1e-4, 1e-5, 1e-6)),
        ("MuJoCo, step", crawl_peers.in_mujoco(*compiler), (5e-3, 2e-3, 1e-3, 5e-4, 2e-4)),
    ):
        for setting in settings:
            seconds, head = timed(job, setting)
            if abs(head / PAPERS_HEAD - 1.0) < AGREEMENT:
                break
        note = f"head {result.head_distance_m:.2f} m and {head:.2f} m"
        report(f"paper-1{MODE}", ours, f"{name} {setting:g}", seconds, note)
    engines = [load_scenario("ramp", [f"physics={name}"]) for name in ("builtin", "mujoco")]
    (ours, _), (theirs, _) = (timed(simulate, scenario) for scenario in engines)
    report(f"ramp{MODE}", ours, "physics: mujoco", theirs)


def library():
    for name, (source, *overrides) in RUNS.items():
        seconds, result = timed(simulate, load_scenario(source, overrides))
        each = 1e6 * seconds / result.scenario.robot.segments / result.time_s
        report(
            f"{name}{MODE}", seconds, note=f"{result.status}, {each:.0f} us a segment and second"
        )
    for count in 10, 100:
        stepping(load_scenario("ramp", [ENDLESS, f"robot.segments={count}", "judge_limits=false"]))
    for count in (4, 40) if JIT else (4,):
        scenario = load_scenario("ramp", [f"robot.segments={count}"])
        seconds, _ = timed(steady_gaits, scenario, lambda *_: None)
        report(f"our gaits, {count} segments{MODE}", seconds)
    for count in (4, 10) if JIT else ():  # it grows as the cube, and plain it uses other processes
        seconds, _ = timed(rank_gaits, load_scenario("ramp", [f"robot.segments={count}"]).robot)
        report(f"the paper's ranking, {count} segments", seconds)
    with tempfile.TemporaryDirectory() as folder:
        stated = load_scenario("ramp", STATED)
        for duration in (30, 300) if JIT else ():  # it has no compiled code
            log = write_log(Path(folder, "log.csv"), crawl([], duration)[0])
            seconds, _ = timed(lambda log: identify(read_log(log, stated), stated), log)
            report(f"identify, a log of {duration} s", seconds)


def stepping(scenario):
    from worm_bringup.environment import WormEnv

    count, simulation, environment = (
        scenario.robot.segments,
        Simulation(scenario),
        WormEnv(scenario),
    )
    action = np.zeros(count - 1)
    for name, stepper, arguments in (
        ("steps of 5 ms by the controller", simulation, ()),
        ("steps of 5 ms by hand", simulation, (action,)),
        ("Gymnasium steps of 20 ms", environment, (action,)),
    ):

        def episode(stepper=stepper, arguments=arguments):
            stepper.reset()
            for _ in range(STEPS):
                stepper.step(*arguments)

        seconds, _ = timed(episode)
        note = f"{1e6 * seconds / STEPS:.0f} us each"
        report(f"{STEPS} {name}, {count} segments{MODE}", seconds, note=note)
    report(f"Gymnasium reset, {count} segments{MODE}", timed(environment.reset)[0])


def command(name, *arguments, **options):
    before = sum(os.times()[2:4])
    seconds, memory, _ = run_command(*arguments, **options)
    report(name, seconds, note=f"{sum(os.times()[2:4]) - before:.2f} s of CPU, {memory:.0f} MB")


def commands():
    run_command("compare", "--seeds", 1)  # so that none below compiles
    for name, (source, *overrides) in RUNS.items():
        arguments = "sim", source, *(word for each in overrides for word in ("--set", each))
        run_command(*arguments)  # the best known speed is sought once
        command(f"worm sim, {name}", *arguments)
    with tempfile.TemporaryDirectory() as out:
        for duration in 30, 300:
            run = Path(out, str(duration))
            sets = "--set", ENDLESS, "--set", f"duration={duration}"
            command(f"worm sim --out, {duration} s", "sim", *sets, "--out", run)
            command(f"worm identify, {duration} s", "identify", run / "trace.csv")
    for line in (
        "--help",
        "gaits --segments 4",
        "gaits",
        "compare",
        "sweep --vary robot.mass=0.5:2:20",
        "sweep --vary robot.mass=0.5:2:200",
    ):
        command(f"worm {line}", *line.split())


def first():
    """Time each command of the README with an empty cache."""
    lines = re.findall(r"^worm .*", (ROOT / "README.md").read_text(), re.MULTILINE)
    with tempfile.TemporaryDirectory() as out:
        for line in ["worm sim", "worm sim --out out/demo", *lines]:
            words = [word.replace("out/", f"{out}/") for word in shlex.split(line, comments=True)]
            command(f"first run: {line.partition('#')[0].strip()}", *words[1:], cold=True)


def main(parts):
    for part in peers, library, commands, first:
        if part.__name__ in parts or not parts:
            part()
            if part in (peers, library) and JIT:
                plain = os.environ | {"WORM_COMPILE": "0"}
                subprocess.run(
                    [sys.executable, "-m", __spec__.name, part.__name__], env=plain, check=True
                )


if __name__ == "__main__":
    main(sys.argv[1:])
