"""`worm identify` on random robots: python -m benchmarks.worm.identify [COUNT] [SEED]."""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from worm.logged_runs import STATED, crawl, write_log

from benchmarks.harness import timed
from worm_bringup import load_scenario
from worm_bringup.studies.identify.fit import identify
from worm_bringup.studies.recorded.log import read_log

SECONDS = 30.0
COMMON = {"stiffness": (5, 20), "damping": (2.5, 10), "friction": (0.15, 0.5)}
ONE_OF = {"force_lag": (0.01, 0.025), "backlash": (0.005, 0.02), "bristle_friction": (1.0, 1.6)}


def main(count: int = 12, seed: int = 0) -> None:
    errors, longest = defaultdict(list), 0.0
    for index in range(count):
        random = np.random.default_rng([seed, index])
        part = list(ONE_OF)[index // 2 % len(ONE_OF)]
        true = {k: random.uniform(*span) for k, span in (COMMON | {part: ONE_OF[part]}).items()}
        body = [
            f"robot.segments={random.integers(4, 11)}",
            f"course.sections[0].slope_deg={random.uniform(0, 20)}",
        ]
        keys = [f"{'course' if k == 'friction' else 'plant'}.{k}={v}" for k, v in true.items()]
        physics = f"physics={['builtin', 'mujoco'][index % 2]}"
        columns, _ = crawl([*body, *keys, physics], SECONDS, seed=index)
        for name in columns:
            if name.startswith("actuator"):
                columns[name] = random.normal(columns[name], 0.9)
        stated = load_scenario("ramp", [*STATED, *body])
        with tempfile.TemporaryDirectory() as folder:
            log = read_log(write_log(Path(folder, "log.csv"), columns), stated)
        seconds, found = timed(identify, log, stated)
        longest = max(longest, seconds)
        for name, value in true.items():
            errors[name].append(found.values.get(name, np.nan) / value - 1.0)
    for name, shares in errors.items():
        print(f"{name:17}", " ".join(f"{share:+.1%}" for share in shares))
    print(f"At most {longest:.1f} s of CPU for {SECONDS:g} s of log.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
