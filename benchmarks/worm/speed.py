"""The worm's speed: `python -m benchmarks.worm.speed [peers] [library] [commands] [first_runs]`.

Each feature has its usual size and ten times that. The first two parts run again without numba.
"""

import importlib
import re
import shlex
import tempfile
from pathlib import Path

import numpy as np
from worm.logged_runs import STATED, crawl, write_log

from benchmarks import ROOT
from benchmarks.harness import (
    again_without_numba,
    report,
    report_command,
    run_command,
    run_parts,
    timed,
)
from benchmarks.worm.peers import in_mujoco, in_scipy
from gait_manager import rank_gaits
from worm_bringup import Simulation, load_scenario, simulate
from worm_bringup.studies.identify.fit import identify
from worm_bringup.studies.recorded.log import read_log
from worm_bringup.studies.steady import steady_gaits
from worm_common.compiling.decorators import JIT
from worm_control import Robot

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
PLAIN_RUNS = {name: run for name, run in RUNS.items() if name.startswith("10 segments")}
"""The others take minutes without numba."""
TEN_SEGMENTS = [*STATED, "robot.segments=10"]


def peers():
    """Each peer gets numba if we have it, and the coarsest setting at which it agrees."""
    compiler = [importlib.import_module("numba").njit] if JIT else []
    ours, result = loaded(simulate, load_scenario("paper-1"))
    for name, job, settings in (
        ("solve_ivp, rtol", in_scipy(*compiler), (1e-3, 1e-4, 1e-5, 1e-6)),
        ("MuJoCo, step", in_mujoco(*compiler), (5e-3, 2e-3, 1e-3, 5e-4, 2e-4)),
    ):
        for setting in settings:
            seconds, head = loaded(job, setting)
            if abs(head / PAPERS_HEAD - 1.0) < AGREEMENT:
                break
        note = f"head {result.head_distance_m:.2f} m and {head:.2f} m"
        report(f"paper-1{MODE}", ours, f"{name} {setting:g}", seconds, note)
    engines = [load_scenario("ramp", [f"physics={name}"]) for name in ("builtin", "mujoco")]
    (ours, _), (theirs, _) = (loaded(simulate, scenario) for scenario in engines)
    report(f"ramp{MODE}", ours, "physics: mujoco", theirs)
    again_without_numba(__spec__.name, "peers")


def library():
    for name, (source, *overrides) in (RUNS if JIT else PLAIN_RUNS).items():
        seconds, result = loaded(simulate, load_scenario(source, overrides))
        each = 1e6 * seconds / result.scenario.robot.segments / result.time_s
        note = f"{result.status}, {each:.0f} us a segment and second"
        report(f"{name}{MODE}", seconds, note=note)
    for count in (10, 100) if JIT else (10,):
        stepping(load_scenario("ramp", [ENDLESS, f"robot.segments={count}", "judge_limits=false"]))
    if JIT:
        studies()
    again_without_numba(__spec__.name, "library")


def studies():
    """Only the first of them has compiled code."""
    for count in 4, 40:
        scenario = load_scenario("ramp", [f"robot.segments={count}"])
        report(f"our gaits, {count} segments", loaded(steady_gaits, scenario, lambda *_: None)[0])
    for count in 4, 10, 40:
        seconds, ranked = timed(rank_gaits, Robot(count))
        report(f"the paper's ranking, {count} segments", seconds, note=f"{len(ranked)} gaits")
    with tempfile.TemporaryDirectory() as folder:
        stated = load_scenario("ramp", TEN_SEGMENTS)
        for duration in 30, 300:
            log = write_log(Path(folder, "log.csv"), crawl(TEN_SEGMENTS, duration)[0])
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

        seconds, _ = loaded(episode)
        note = f"{1e6 * seconds / STEPS:.0f} us each"
        report(f"{STEPS} {name}, {count} segments{MODE}", seconds, note=note)
    report(f"Gymnasium reset, {count} segments{MODE}", loaded(environment.reset)[0])


def commands():
    run_command("compare", "--seeds", 1, numba=True)  # so that none below compiles
    for name, (source, *overrides) in RUNS.items():
        arguments = "sim", source, *(word for each in overrides for word in ("--set", each))
        run_command(*arguments)  # the best known speed is sought once
        report_command(f"worm sim, {name}", *arguments)
    with tempfile.TemporaryDirectory() as out:
        for duration in 30, 300:
            run = Path(out, str(duration))
            sets = "--set", ENDLESS, "--set", f"duration={duration}"
            report_command(f"worm sim --out, {duration} s", "sim", *sets, "--out", run)
            for command in "identify", "report":
                report_command(f"worm {command}, {duration} s", command, run / "trace.csv")
    for line in (
        "--help",
        "gaits --segments 4",
        "gaits --segments 40",
        "compare --seeds 1",
        "compare --seeds 10",
        "sweep --vary robot.mass=0.5:2:20",
        "sweep --vary robot.mass=0.5:2:200",
    ):
        report_command(f"worm {line}", *line.split())


def first_runs():
    """Time each command of the README with an empty cache."""
    lines = re.findall(r"^worm [^#\n]*", (ROOT / "README.md").read_text(), re.MULTILINE)
    with tempfile.TemporaryDirectory() as out:
        for line in dict.fromkeys(["worm sim", "worm sim --out out/demo", *map(str.strip, lines)]):
            words = [word.replace("out/", f"{out}/") for word in shlex.split(line)]
            report_command(f"first run: {line}", *words[1:], cold=True)


def loaded(work, *arguments):
    """Time a job whose machine code is loaded: that takes a run of its own."""
    return timed(work, *arguments, repeats=1 + JIT)


if __name__ == "__main__":
    run_parts(peers, library, commands, first_runs)
