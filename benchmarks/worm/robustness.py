"""Random robots with poor parts: `python -m benchmarks.worm.robustness [COUNT] [SEED]`.

A fifth as many again lose a spike, and as many an actuator.
"""

import sys

from joblib import Parallel, delayed
from worm.random_worms import blames_a_sound_part, random_scenario

from worm_bringup import simulate
from worm_control.model.joints import FAULT_STRAIN


def shortcomings(seed, failure):
    scenario, effects = random_scenario(seed, failure)
    result = simulate(scenario)
    found = {"blame a sound part": blames_a_sound_part(result)}
    if failure:
        named = result.failed_spikes or "has failed" in result.reason
        strained = result.peak_strain > FAULT_STRAIN * scenario.robot.max_strain
        found |= {"do not name it": not named, f"pass {FAULT_STRAIN} ranges": strained}
    else:
        arrived = result.status in ("finished", "over_limit")
        found |= {"do not finish": not arrived, "pass a limit": bool(result.limits_passed)}
    if any(found.values()):
        print(f"  {seed}, {', '.join(effects)}: {[k for k in found if found[k]]} {result.reason}")
    return found


def main(count=2000, first_seed=1_000_000):
    for failure, robots in (None, count), ("spike", count // 5), ("actuator", count // 5):
        seeds = range(first_seed, first_seed + robots)
        runs = Parallel(-1, prefer="threads")(delayed(shortcomings)(s, failure) for s in seeds)
        counts = ", ".join(f"{sum(run[key] for run in runs)} {key}" for key in runs[0])
        print(f"Of {robots} robots{f' with a failed {failure}' if failure else ''}: {counts}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
