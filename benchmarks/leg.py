"""The leg's speed, beside pylinkage's kinematics and multi-start scipy `least_squares`."""

import contextlib
import functools
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.optimize import least_squares

from benchmarks.harness import best_time, report, run_command
from jansen_leg import (
    TABLE_1,
    Gait,
    Limits,
    Machine,
    fit_linkage,
    fit_people,
    joint_motion,
    read_gait,
)
from jansen_leg.design import Design
from jansen_leg.fitting.costs.crank import first_profiles, with_profile
from jansen_leg.fitting.costs.problem import Detail, Problem
from jansen_leg.fitting.goal import Goal
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.linkage.kinematics import JOINTS
from jansen_leg.linkage.statics import Change
from jansen_leg.plane import even_turn
from worm_bringup.builtin import CONFIG
from worm_common.errors import InputError

EXAMPLE = CONFIG / "leg" / "example_path.csv"
RECORDED = Path(__file__).parents[2] / "shared" / "data" / "gait"
FIVE = ["WinterTableA1.txt", "walk1.trc", "Gait.c3d", "Winter_normal.csv", "subject01_walk1_ik.mot"]
SEEDS = range(3)
PEER_ALLOWANCE = 10.0
"""The peer is stopped at this multiple of our time."""
NEAR_ENOUGH = 1.05
PEER_STAGES = (
    (24, 0.03, Detail.SHAPE, 25),
    (48, 0.15, Detail.TOLERANCE, 30),
    (64, 0.5, Detail.KNEE, 30),
    (96, 1.2, Detail.KNEE, 30),
    (240, 4.0, Detail.KNEE, 30),
)
"""Crank angles, stiffness, detail and evaluations, as in our own rounds."""
PROMISING = 1.3
"""A start goes on to the next stage if its cost is within this of the stage's best so far."""


def pylinkage_leg(steps):
    import pylinkage

    leg = TABLE_1["default"]
    at = dict(zip(JOINTS, leg.turn(1)[:, 0], strict=True))
    parts = {"O": pylinkage.Ground(0, 0), "B": pylinkage.Ground(-leg.a, -leg.b)}
    crank = pylinkage.Crank(parts["O"], leg.c, angular_velocity=2 * np.pi / steps)
    parts["A"] = crank.output
    for pin, start, end, near, far in ("CBAfd", "DBCgh", "EBAmk", "FDEnp", "GEFqr"):
        lengths = getattr(leg, near), getattr(leg, far)
        parts[pin] = pylinkage.RRRDyad(
            parts[start], parts[end], *lengths, x=at[pin].real, y=at[pin].imag
        )
    peer = pylinkage.Linkage(list((parts | {"A": crank}).values()))
    peer.set_input_velocity(crank, omega=1.0)
    foot = peer.step_fast(steps)[:, -1] @ [1, 1j]
    assert np.allclose(foot, np.roll(leg.turn(steps)[-1], -1)), "the peer traces another path"
    return peer


def kinematics(steps):
    leg, peer, angles = TABLE_1["default"], pylinkage_leg(steps), np.angle(even_turn(steps))
    report(
        f"leg positions, {steps} crank angles",
        best_time(lambda: leg.turn(steps), 200),
        "pylinkage step_fast",
        best_time(lambda: peer.step_fast(steps), 200),
    )
    report(
        f"leg positions, velocities and accelerations, {steps} crank angles",
        best_time(lambda: joint_motion(leg, angles), 50),
        "pylinkage step_fast_with_kinematics",
        best_time(lambda: peer.step_fast_with_kinematics(steps), 50),
    )


def cpu_time(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def descend(problem, start, evaluations):
    """Run MINPACK's Levenberg-Marquardt on our compiled residuals and their exact slopes."""

    @functools.lru_cache(maxsize=1)
    def model(values):
        errors, slopes, excesses, limits = (
            part[0] for part in problem.linearise(start._replace(values=np.array([values])))
        )
        residuals = np.append(errors, np.maximum(excesses, 0.0))
        jacobian = np.hstack([slopes, limits * (excesses > 0.0)]).T
        return np.nan_to_num(residuals, nan=1.0), np.nan_to_num(jacobian)

    with np.errstate(all="ignore"):
        found = least_squares(
            lambda values: model(tuple(values))[0],
            start.values[0],
            lambda values: model(tuple(values))[1],
            method="lm",
            x_scale=1.0,
            ftol=1e-4,
            max_nfev=evaluations,
        )
    return start._replace(values=found.x[None]), found.cost


def multi_start(gait, seed, wanted_mm, allowance):
    """Return the least error of the designs that the peer finds within the limits.

    It takes our own starts, best first, and stops at `wanted_mm` or after `allowance` [s].
    """
    started, goal = time.process_time(), Goal(gait.path, False, Limits(), gait.leg)
    problems = [Problem(goal, *stage[:3]) for stage in PEER_STAGES]
    starts, best, least = draw_starts(goal, 1000, np.random.default_rng(seed)), {}, np.inf
    for row in range(len(starts.values)):
        candidate = starts.pick([row])
        for problem, (*_, detail, evaluations) in zip(problems, PEER_STAGES, strict=True):
            if detail >= Detail.TIMING and candidate.values.shape[1] == len(Change):
                candidate = first_profiles(goal, candidate)
            candidate, cost = descend(problem, candidate, evaluations)
            best[problem] = min(best.get(problem, np.inf), cost)
            if cost > PROMISING * best[problem]:
                break
        else:
            with contextlib.suppress(InputError):
                design = Design(*candidate.placed(0, goal.limits), None, gait.path, gait.leg)
                design = with_profile(design, goal, candidate.values[0, len(Change) :])
                if not goal.limits.breaches(design):
                    least = min(least, design.figures()["shape_rms_mm"])
        if least <= wanted_mm or time.process_time() - started > allowance:
            break
    return least


def resampled(gait, points):
    return Gait(signal.resample(gait.path, points), gait.leg)


def fits():
    """These are CPU times, and means over the seeds."""
    files = [RECORDED / name for name in FIVE] if RECORDED.is_dir() else []
    gaits = {
        file.name: read_gait(file) for file in [*files, EXAMPLE.with_name("example_angles.csv")]
    }
    fit_linkage(read_gait(EXAMPLE))  # loads the kernels
    for name, gait in gaits.items():
        runs = []
        for seed in SEEDS:
            ours, fit = cpu_time(functools.partial(fit_linkage, gait, seed=seed))
            wanted = NEAR_ENOUGH * fit.measurements()["rms_mm"]
            peer = functools.partial(multi_start, gait, seed, wanted, PEER_ALLOWANCE * ours)
            seconds, reached = cpu_time(peer)
            runs.append((ours, seconds, wanted / NEAR_ENOUGH, reached > wanted))
        ours, seconds, error, stopped = np.mean(runs, axis=0)
        note = f"{error:.2f} mm; the peer was stopped short in {stopped:.0%} of the seeds"
        report(f"leg fit, {name}", ours, "multi-start least_squares", seconds, note)
    for case, work in {
        "leg fit, timed": lambda: fit_linkage(gait, timed=True),
        "leg fit, one shaft": lambda: fit_linkage(gait, drive="one-shaft"),
        "leg fit, the report's method": lambda: fit_linkage(gait, "report"),
        "leg fit, a path of 100 points": lambda: fit_linkage(resampled(gait, 100)),
        "leg fit, a path of 1,000 points": lambda: fit_linkage(resampled(gait, 1000)),
        "leg fit, five people": lambda: fit_people((5 * list(gaits.values()))[:5]),
        "leg fit, ten people": lambda: fit_people((10 * list(gaits.values()))[:10]),
        "leg, sizing the parts and the motor": lambda: Machine([fit.design]).figures(),
    }.items():
        report(case, cpu_time(work)[0])


def commands():
    with tempfile.TemporaryDirectory() as out:
        for name, arguments in {
            "read": ["example"],
            "path": [],
            "build": ["--design", "example", "--out", out],
        }.items():
            seconds, megabytes, _ = min(
                run_command("leg", name, *arguments, numba=False) for _ in range(2)
            )
            report(f"`worm leg {name}`", seconds, note=f"{megabytes:.0f} MB")
    with tempfile.TemporaryDirectory() as out:
        for case, more in {"": [], " --out": ["--out", out]}.items():
            seconds, megabytes, output = run_command(
                "leg", "fit", "example", "--json", *more, cold=True
            )
            note = f"{megabytes:.0f} MB; the fit itself {json.loads(output)['seconds']:.2f} s"
            report(f"`worm leg fit example{case}`, first run", seconds, note=note)


def long_recording(frames, markers=28):
    ankle = 1e3 * np.resize(read_gait(EXAMPLE).path, frames) + 1000j
    values = np.full((frames, 2 + 3 * markers), 1000.0)
    values[:, :4] = np.transpose(
        [np.arange(frames), np.arange(frames) / 100, ankle.real + 1e3, ankle.imag]
    )
    labels = ["RANK", "RHIP", *(f"M{number}" for number in range(2, markers))]
    header = "Units\nmm\nFrame#\tTime\t" + "\t\t\t".join(labels) + "\n\t" + "\tX\tY\tZ" * markers
    with tempfile.NamedTemporaryFile(suffix=".trc") as file:
        np.savetxt(file.name, values, "%.4f", "\t", header=header, comments="")
        seconds, megabytes, _ = run_command("leg", "read", file.name, numba=False)
        note = f"{megabytes:.0f} MB for a file of {Path(file.name).stat().st_size / 1e6:.0f} MB"
    report(f"`worm leg read`, {frames} frames of {markers} markers", seconds, note=note)


def main():
    commands()
    for frames in (10_000, 100_000):
        long_recording(frames)
    for steps in (720, 7200):
        kinematics(steps)
    fits()


if __name__ == "__main__":
    main()
