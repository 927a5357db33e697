"""How well the worm steers: `python -m benchmarks.worm.steering [COUNT] [SEED] [MUJOCO_COUNT]`.

Each built-in robot follows COUNT seeded routes on level ground and across 15 degrees, and the first
MUJOCO_COUNT of them in MuJoCo too. Then come steady turns, and 3 * COUNT robots drawn at random.
"""

import dataclasses
import math
import statistics
import sys

import numpy as np
from worm import routes
from worm.steady_worms import _draw

from worm_bringup import Scenario, simulate
from worm_control import Course, Section, Sensors, Steering

ROBOTS = "ramp", "desk", "xl330"
LEAST_SHARE = 0.7
LONGEST_RUN = 400.0
"""[s]. A random robot that takes longer on the straight is left out."""


def measured(scenario):
    """Return the run's errors in rest lengths and its share of the straight speed, or None."""
    straight = routes.straightened(dataclasses.replace(scenario, physics="builtin"))
    straight = simulate(dataclasses.replace(straight, duration=LONGEST_RUN))
    if straight.status != "finished":
        return None
    result, size = simulate(scenario), scenario.robot.rest_length
    if result.status != "finished":
        print(f"seed {scenario.sensors.seed}: {result.reason}", file=sys.stderr)
    errors = result.route_error_m / size, result.goal_error_m / size
    return result.status == "finished", *errors, result.speed_m_s / straight.speed_m_s


def row(case, scenarios):
    runs = list(filter(None, map(measured, scenarios)))
    finished, off, goal, shares = zip(*runs, strict=True)
    speed = f"{statistics.median(shares):.0%}, {min(shares):.0%}"
    slow = sum(share < LEAST_SHARE for share in shares)
    cells = f"{sum(finished)} of {len(runs)}", f"{max(off):.2f}", f"{max(goal):.2f}", speed, slow
    print("|", " | ".join(map(str, [case, *cells])), "|", flush=True)


def random_robot(seed):
    """Every other one crosses the slope. The robot knows its ground as well as `desk` does."""
    random = np.random.default_rng(seed)
    robot = _draw(random)[0]
    slope, friction = 15.0 * (seed % 2), random.uniform(0.15, 0.5)
    robot = dataclasses.replace(
        robot,
        steering=Steering(random.uniform(35, 60), random.uniform(60, 300)),
        worst_slope_deg=slope,
        expected_friction=friction if robot.drive == "position" else 0.0,
    )
    route = routes.seeded_route(robot, seed, 0.5 * math.pi if slope else math.inf, 4)
    course = Course(friction=friction, sections=(Section(0.0, slope),), route=route)
    return Scenario(
        duration=5 * LONGEST_RUN, robot=robot, course=course, sensors=Sensors(seed=seed)
    )


def main(count=20, first_seed=1000, mujoco_count=2):
    seeds = range(first_seed, first_seed + count)
    print("| case | within limits | off the route | from the goal | speed | under 70% |")
    print("| --- | --- | --- | --- | --- | --- |")
    cases = [("", [], seeds), (", no pose sensor", ["sensors.pose=false"], seeds)]
    cases += [(", MuJoCo", ["physics=mujoco"], seeds[:mujoco_count])] * bool(mujoco_count)
    for name, overrides, some in cases:
        for source in ROBOTS:
            with_imu = [*overrides, *["sensors.imu=true"] * ("pose" in name)]
            for slope in 0.0, 15.0:
                scenarios = (routes.on_a_route(source, seed, slope, with_imu) for seed in some)
                row(f"`{source}`, {slope:g} deg{name}", scenarios)
    row("random robots", map(random_robot, range(first_seed, first_seed + 3 * count)))
    for physics in ["builtin", "mujoco"][: 1 + bool(mujoco_count)]:
        for source in ROBOTS:
            scenario = routes.steering_scenario(source, 0.0, [f"physics={physics}"])
            for times in (1, 1.5, 3) if physics == "builtin" else (1,):
                radius = times * routes.tightest_promised(scenario.robot)
                result = simulate(routes.circling(scenario, radius), trace=True)
                error = routes.tail_error(result, radius)
                print(f"{source}, {physics}, R {radius:.3g} m: {result.status}, tail {error:+.2%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
