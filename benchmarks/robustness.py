"""Our method on random robots and courses: `python benchmarks/robustness.py [COUNT] [SEED]`."""

import sys
from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed

sys.path.append(str(Path(__file__).parents[1] / "test"))

from worm.random_worms import broken_limits, random_scenario, stop_is_true

from worm_bringup import simulate


def outcome(seed):
    result = simulate(random_scenario(seed))
    if broken := broken_limits(result):
        return f"FAILED: seed {seed} passed a limit: {broken}"
    if result.status == "finished":
        return "finished within limits"
    return (
        "stopped for a true reason"
        if stop_is_true(result)
        else f"FAILED: seed {seed}: {result.reason}"
    )


def main(count=200, first_seed=0):
    seeds = range(first_seed, first_seed + count)
    outcomes = Counter(Parallel(-1, prefer="threads")(map(delayed(outcome), seeds)))
    for text, number in outcomes.most_common():
        print(f"{number} of {count} random worms: {text}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
