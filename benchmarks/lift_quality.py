"""How near the lift planner comes to its lower bound on seeded tasks. It takes a few minutes."""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from lift_planner import PAPER_BODY, Lifter, NoLiftError, Start, plan_lift

sys.path.insert(0, str(Path(__file__).parents[1] / "test" / "lift"))
from random_bodies import random_body, random_task


def paper_task(random):
    load = (random.uniform(-0.3, 0.7), random.uniform(0.0, 1.8) * random.choice([0.3, 1.0]))
    return PAPER_BODY, random.uniform(0.0, 120.0) * random.choice([0.4, 1.0]), load


def other_task(random):
    body = random_body(random)
    payload, posture = random_task(random, body)
    return body, payload, Lifter(body, payload).points(posture)[-1]


def sweep(name, draw, count):
    outcomes, figures = Counter(), []
    for seed in range(5000, 5000 + count):
        body, payload, load = draw(np.random.default_rng(seed))
        start = Start(load_at=load) if seed % 4 else Start(load_height=load[1])
        try:
            plan = plan_lift(payload, start, body)
        except NoLiftError as error:
            outcomes[error.cause] += 1
            continue
        outcomes["lifted"] += 1
        figures.append((plan.peak / plan.lower_bound, plan.trajectory.duration, plan.seconds))
    gaps, durations, seconds = np.transpose(figures)
    print(
        f"{name}: {dict(outcomes)}; {(gaps <= 1.03).sum()} within 3% of the bound, the worst "
        f"{gaps.max() - 1:.0%} over; lifts of {np.median(durations):.2f} s, at most "
        f"{durations.max():.2f} s; planned in {np.median(seconds):.2f} s, at most "
        f"{seconds.max():.2f} s"
    )


if __name__ == "__main__":
    sweep("the paper's body", paper_task, 300)
    sweep("random bodies of 3 to 8 links", other_task, 100)
