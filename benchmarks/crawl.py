"""The worm: against scipy's solve_ivp, by size and duration, and through the command."""

import math
import tempfile
import time

import numpy as np
from harness import best_time, report, run_command
from scipy.integrate import solve_ivp

from gait_manager import rank_gaits
from worm_bringup import load_scenario, simulate
from worm_control import Robot

ENDLESS = "course={length: null, sections: [{start: 0, slope_deg: 30}]}"


def example_1_in_scipy():
    """Return the head's distance in the paper's Example 1, with its spike force of eq. 2."""
    count, stroke, weight = 10, 0.4, 0.5 * 9.806
    pace = count * math.sqrt(weight / (2 * math.pi * stroke * count * (count - 1)))
    moving = 1.0 - np.eye(count)[(1 - np.arange(count)) % count]
    stretches = -stroke * np.diff(moving, axis=1)
    starts = 1.0 + np.cumsum(stretches, axis=0) - stretches
    tensions = np.zeros(count + 1)

    def slope(time, state):
        x, v, (gain, inside) = state[:count], state[count:-2], state[-2:]
        step, phase = divmod(time * pace, 1.0)
        angle, row = 2 * math.pi * phase, int(step) % count
        lengths, rates = x[:-1] - x[1:], v[:-1] - v[1:]
        errors = lengths - starts[row] - stretches[row] * (phase - math.sin(angle) / (2 * math.pi))
        rate_errors = rates - stretches[row] * (pace * (1 - math.cos(angle)))
        tensions[1:-1] = 10 * (lengths - 1) + 5 * rates + gain * (errors + rate_errors)
        forces = tensions[:-1] - tensions[1:] - weight
        forces[(v <= 0) & (forces < 0)] = 0.0
        excess = math.sqrt(errors @ errors) - 0.05
        if excess >= 0:  # the clock of the time inside the tube runs down at once
            adapting = 500 * excess ** (2 if excess >= 1 else 0.5), -1000 * inside
        else:
            adapting = -0.2 * gain * (inside >= 2), 1.0
        return np.concatenate([np.maximum(v, 0), forces, adapting])

    first = np.concatenate([-np.arange(count), np.zeros(count), [10, 0]])
    return solve_ivp(slope, (0, 40), first, rtol=1e-6, atol=1e-8, t_eval=[40]).y[0, -1]


def computing_time(*overrides, source="ramp"):
    return min(simulate(load_scenario(source, overrides)).seconds for _ in range(3))


def library():
    started = time.perf_counter()
    head = example_1_in_scipy()
    peer = time.perf_counter() - started
    ours = simulate(load_scenario("paper-1")).head_distance_m
    note = f"head {ours:.2f} m and {head:.2f} m"
    report("paper-1, library", computing_time(source="paper-1"), "solve_ivp", peer, note)
    report("ramp, library", computing_time())
    for count, duration in (10, 30), (10, 300), (100, 30), (400, 30):
        seconds = computing_time(ENDLESS, f"robot.segments={count}", f"duration={duration}")
        note = f"{1e6 * seconds / count / duration:.0f} us a segment and second"
        report(f"{count} segments for {duration} s, library", seconds, note=note)
    report("ranking of 10 segments, library", best_time(lambda: rank_gaits(Robot()), 2))


def commands():
    with tempfile.TemporaryDirectory() as out:
        cases = {
            "worm --help": (["--help"], {}),
            "worm sim": (["sim"], {}),
            "worm sim, first run": (["sim"], {"cold": True}),
            "worm sim, without numba": (["sim"], {"numba": False}),
            "worm sim --out": (["sim", "--out", out], {}),
            "worm sim, 100 segments": (["sim", "--set", "robot.segments=100"], {}),
            "worm sim, 100 segments, without numba": (
                ["sim", "--set", "robot.segments=100"],
                {"numba": False},
            ),
            "worm sim, 10000 s": (["sim", "--set", ENDLESS, "--set", "duration=10000"], {}),
            "worm sim paper-1": (["sim", "paper-1"], {}),
            "worm sim paper-1, without numba": (["sim", "paper-1"], {"numba": False}),
            "worm gaits": (["gaits"], {}),
            "worm compare": (["compare"], {}),
            "worm sweep, 200 runs": (["sweep", "--vary", "robot.mass=0.5:2:200"], {}),
        }
        run_command("sim")  # so that only the first run below compiles
        run_command("gaits", "--segments", 3)
        for name, (arguments, options) in cases.items():
            seconds, memory, _ = run_command(*arguments, **options)
            report(name, seconds, note=f"{memory:.0f} MB")


def main():
    commands()
    library()


if __name__ == "__main__":
    main()
