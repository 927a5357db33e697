"""Share of the best known speed: `python -m benchmarks.worm.gait_quality [COUNT] [SEED] [JOBS]`.

The linear program's results stay in the user's cache, so only the first run waits for them.
"""

import statistics
import sys
from collections import defaultdict

from joblib import Parallel, delayed
from worm.steady_worms import kind_of, steady_scenario

from gait_manager.best_known import best_known
from worm_bringup import simulate

LEAST_SHARE = 0.7


def outcome(seed):
    """Return the robot's kind, its share, and its line. A run that fails has a share of 0."""
    scenario = steady_scenario(seed)
    robot, slope = scenario.robot, scenario.course.sections[0].slope_deg
    result, best = simulate(scenario), best_known(robot, slope, scenario.course.friction)
    kind = " on ".join(kind_of(robot))
    line = (
        f"{seed:4} {kind:18} {robot.segments:2} x {robot.rest_length:.2f} m {slope:3.0f} deg "
        f"{result.share_of_best:4.0%} of {best.speed:6.3f} m/s  {result.limited_by or '':11} "
        f"best: {best.schedule}, {best.period:.2f} s  {result.reason}"
    )
    return kind, result.share_of_best if result.status == "finished" else 0.0, line


def main(count=200, first_seed=0, jobs=-1):
    runs = Parallel(jobs, prefer="threads", return_as="generator")
    shares = defaultdict(list)
    for kind, share, line in runs(map(delayed(outcome), range(first_seed, first_seed + count))):
        print(line.rstrip(), flush=True)
        shares[kind].append(share)
    everyone = [share for some in shares.values() for share in some]
    for kind, some in [*sorted(shares.items()), ("all", everyone)]:
        good = sum(share >= LEAST_SHARE for share in some)
        print(
            f"{kind}: median {statistics.median(some):.0%}, least {min(some):.0%}; "
            f"{good} of {len(some)} reach {LEAST_SHARE:.0%}, and {some.count(0.0)} fail"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
