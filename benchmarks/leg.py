"""The leg's speed, beside pylinkage's kinematics and scipy's differential evolution."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import best_time, report, run_command
from scipy.optimize import differential_evolution

from jansen_leg import TABLE_1, Limits, fit_linkage, joint_motion, read_gait, transmission_angles
from jansen_leg.fitting.candidates import Candidates, log_lengths
from jansen_leg.fitting.metrics import shape_rms
from jansen_leg.fitting.nearest import nearest
from jansen_leg.fitting.problem import Goal
from jansen_leg.fitting.starts import draw_starts
from jansen_leg.linkage.kinematics import JOINTS, joint_positions
from jansen_leg.plane import by_length, even_turn
from worm_bringup.builtin import CONFIG

EXAMPLE = CONFIG / "leg" / "example_path.csv"
RECORDED = Path(__file__).parents[2] / "shared" / "data" / "gait" / "paths"
PEER_ALLOWANCE = 15.0
"""Differential evolution is stopped at this multiple of our time."""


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


def evolve(target, wanted, allowance):
    """Return the time that the peer ran for, and the least error that it reached in that time.

    Its cost runs on our compiled kernels, for a whole population at once and without derivatives.
    It begins from our own starts.
    """
    limits, samples, turns = Limits(), by_length(target, 48), even_turn(48)

    def candidates(genes):
        return Candidates(genes[:, :-1], np.copysign(1.0, genes[:, -1]), np.ones(len(genes)))

    def cost(genes):
        population = candidates(genes.T)
        joints = joint_positions(population.geometries(), turns)
        foot, tiled = joints[-1], np.tile(samples, (joints.shape[1], 1))
        gaps = np.abs(np.hstack([tiled - nearest(tiled, foot)[1], foot - nearest(foot, tiled)[1]]))
        lengths = np.exp(log_lengths(population.values)[0])
        excesses = [
            np.radians(limits.min_transmission_deg - transmission_angles(joints).min(axis=(0, 2))),
            lengths.max(axis=1) - limits.max_length,
            limits.min_length - lengths.min(axis=1),
            np.ptp(joints.real, axis=(0, 2)) - limits.box,
            np.ptp(joints.imag, axis=(0, 2)) - limits.box,
            target.imag.min() - limits.floor - joints.imag.min(axis=(0, 2)),
        ]
        total = np.sqrt(np.mean(gaps**2, axis=1)) + 0.1 * np.maximum(excesses, 0.0).sum(axis=0)
        return np.nan_to_num(total, nan=10.0)

    errors, started, judging = [], time.perf_counter(), 0.0

    def is_done(genes, convergence):
        nonlocal judging
        now = time.perf_counter()
        foot = joint_positions(candidates(genes[None]).geometries(), even_turn(720))[-1, 0]
        errors.append(shape_rms(foot, target))
        judging += time.perf_counter() - now
        return errors[-1] <= wanted or time.perf_counter() - started - judging > allowance

    starts = draw_starts(Goal(target, False, limits), 100, np.random.default_rng(0))
    lengths, ratios = np.log([limits.min_length, limits.max_length]), (-2.5, 2.5)
    bounds = (
        [(-2, 2)] * 2 + [(-7, 7), (-14, 14)] + [(0.05, 3.09)] * 2 + [lengths] * 8 + [ratios] * 2
    )
    with np.errstate(all="ignore"):
        differential_evolution(
            cost,
            [*bounds, (-1, 1)],
            init=np.column_stack([starts.values, starts.hands / 2]),
            maxiter=10**6,
            tol=0.0,
            mutation=(0.5, 0.9),
            recombination=0.95,
            seed=0,
            callback=is_done,
            polish=False,
            updating="deferred",
            vectorized=True,
        )
    return time.perf_counter() - started - judging, np.nanmin(errors)


def fits():
    for file in [*sorted(RECORDED.glob("*.csv")), EXAMPLE]:
        gait = read_gait(file)
        ours = min((fit_linkage(gait) for _ in range(2)), key=lambda fit: fit.seconds)
        error = 1e-3 * ours.measurements()["rms_mm"]
        seconds, reached = evolve(gait.path, error, PEER_ALLOWANCE * ours.seconds)
        outcome = "reached it" if reached <= error else f"was stopped at {1e3 * reached:.2f} mm"
        note = f"{1e3 * error:.2f} mm; the peer {outcome}"
        report(f"leg fit, {file.stem}", ours.seconds, "differential_evolution", seconds, note)
    report("leg fit, timed", fit_linkage(gait, timed=True).seconds)
    report("leg fit, the report's method", fit_linkage(gait, "report").seconds)


def commands():
    run_command("leg", "fit", "example")  # so that only the cold run below compiles
    with tempfile.TemporaryDirectory() as out:
        for name, arguments in {"read": ["example"], "path": [], "build": ["--out", out]}.items():
            seconds, megabytes, _ = min(run_command("leg", name, *arguments) for _ in range(2))
            report(f"`worm leg {name}`", seconds, note=f"{megabytes:.0f} MB")
    for case, options in {"cold": {"cold": True}, "warm": {}, "no numba": {"numba": False}}.items():
        seconds, megabytes, output = run_command("leg", "fit", "example", "--json", **options)
        note = f"{megabytes:.0f} MB; the fit itself {json.loads(output)['seconds']:.2f} s"
        report(f"`worm leg fit example`, {case}", seconds, note=note)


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
        seconds, megabytes, _ = run_command("leg", "read", file.name)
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
