"""The leg's speed: `python -m benchmarks.leg.speed [peers] [library] [commands]`."""

import tempfile
from pathlib import Path

import numpy as np
from leg import walks
from scipy import signal

from benchmarks import ROOT
from benchmarks.harness import report, report_command, run_command, run_parts, timed
from benchmarks.leg.peers import multi_start, pylinkage_leg
from jansen_leg import (
    TABLE_1,
    Gait,
    HumanLeg,
    Machine,
    fit_linkage,
    fit_people,
    joint_motion,
    read_gait,
)
from jansen_leg.plane import as_pairs, even_turn

RECORDED = ROOT.parent / "shared" / "data" / "gait"
"""The recordings of docs/leg.md, if they lie beside the checkout."""
FIVE = ["WinterTableA1.txt", "walk1.trc", "Gait.c3d", "Winter_normal.csv", "subject01_walk1_ik.mot"]
SEEDS = range(3)
PEER_ALLOWANCE = 10.0
"""The peer is stopped at this multiple of our time."""
NEAR_ENOUGH = 1.05
LENGTHS = "--thigh", walks.LEG.thigh, "--shank", walks.LEG.shank
PEOPLE = 10


def peers():
    for steps in 720, 7200:
        kinematics(steps)
    fit_linkage(walks.gait())  # loads the kernels
    for file in [RECORDED / name for name in FIVE if RECORDED.is_dir()] or [walks.EXAMPLE_ANGLES]:
        beside_least_squares(file)


def kinematics(steps):
    leg, peer, angles = TABLE_1["default"], pylinkage_leg(steps), np.angle(even_turn(steps))
    for case, ours, theirs in (
        ("positions", lambda: leg.turn(steps), peer.step_fast),
        ("positions and rates", lambda: joint_motion(leg, angles), peer.step_fast_with_kinematics),
    ):
        seconds, peer_seconds = timed(ours, repeats=100)[0], timed(theirs, steps, repeats=100)[0]
        report(f"leg {case}, {steps} angles", seconds, f"pylinkage {theirs.__name__}", peer_seconds)


def beside_least_squares(file):
    """The figures are means over the seeds."""
    gait, runs = read_gait(file), []
    for seed in SEEDS:
        ours, fit = timed(fit_linkage, gait, seed=seed)
        error = fit.measurements()["rms_mm"]
        seconds, reached = timed(
            multi_start, gait, seed, NEAR_ENOUGH * error, PEER_ALLOWANCE * ours
        )
        runs.append((ours, seconds, error, reached > NEAR_ENOUGH * error))
    ours, seconds, error, stopped = np.mean(runs, axis=0)
    note = f"{error:.2f} mm; the peer was stopped short in {stopped:.0%} of the seeds"
    report(f"leg fit, {file.name}", ours, "multi-start least_squares", seconds, note)


def library():
    gait = walks.gait()
    fit_linkage(gait)  # loads the kernels
    for points in 100, 1000:
        seconds, fit = timed(fit_linkage, Gait(signal.resample(gait.path, points), gait.leg))
        report(f"leg fit, a path of {points} points", seconds)
    for case, options in {
        "timed": {"timed": True},
        "one shaft": {"drive": "one-shaft"},
        "the report's method": {"method": "report"},
    }.items():
        report(f"leg fit, {case}", timed(fit_linkage, gait, **options)[0])
    gaits = [walks.gait(seed, leg_of(seed)) for seed in range(PEOPLE)]
    for some in gaits[::2], gaits:
        seconds, fits = timed(fit_people, some)
        worst = max(each.measurements()["rms_mm"] for each in fits)
        report(f"leg fit, {len(some)} people", seconds, note=f"{worst:.2f} mm at worst")
    for designs in [fit.design], [each.design for each in fits]:
        report(f"leg, parts and motor for {len(designs)}", timed(Machine, designs)[0])


def commands():
    run_command("leg", "fit", "example", "example", numba=True)  # so that none below compiles
    with tempfile.TemporaryDirectory() as folder:
        for frames in 10_000, 100_000:
            file = long_recording(Path(folder, "walk.trc"), frames)
            report_command(f"worm leg read, {frames} frames", "leg", "read", file)
        for points in 100, 1000:
            file = path_file(Path(folder, "path.csv"), signal.resample(walks.gait().path, points))
            report_command(f"worm leg fit, a path of {points} points", "leg", "fit", file, *LENGTHS)
        files = [
            path_file(Path(folder, f"{seed}.csv"), walks.gait(seed).path) for seed in range(PEOPLE)
        ]
        report_command(f"worm leg fit, {PEOPLE} people", "leg", "fit", *files, *LENGTHS)
        build = "leg", "build", "--design", "example"
        report_command("worm leg build", *build)
        report_command("worm leg build --out", *build, "--out", Path(folder, "out"))


def leg_of(person):
    """From 0.76 to 0.92 m."""
    return HumanLeg(*[0.38 + 0.08 * person / (PEOPLE - 1)] * 2)


def path_file(file, path):
    np.savetxt(file, as_pairs(path), "%.6f", ",", header="x,y", comments="")
    return file


def long_recording(file, frames, markers=28):
    ankle = 1e3 * np.resize(walks.gait().path, frames) + 1000j
    values = np.full((frames, 2 + 3 * markers), 1000.0)
    values[:, :4] = np.transpose(
        [np.arange(frames), np.arange(frames) / 100, ankle.real + 1e3, ankle.imag]
    )
    labels = ["RANK", "RHIP", *(f"M{number}" for number in range(2, markers))]
    header = "Units\nmm\nFrame#\tTime\t" + "\t\t\t".join(labels) + "\n\t" + "\tX\tY\tZ" * markers
    np.savetxt(file, values, "%.4f", "\t", header=header, comments="")
    return file


if __name__ == "__main__":
    run_parts(peers, library, commands)
