"""Seeded bodies and tasks that nobody tuned the planner on."""

import numpy as np

from lift_planner.body.body import Body, Link
from lift_planner.body.model import GRAVITY, Lifter


def random_body(random, links=None):
    """Return a chain of 3 to 8 links, from desk-top size to twice a person's."""
    count = links or int(random.integers(3, 9))
    height = float(np.exp(random.uniform(np.log(0.3), np.log(4.0))))
    lengths = random.uniform(0.6, 1.4, count)
    lengths *= height / lengths.sum()
    masses = random.uniform(0.4, 1.6, count) * 10.0 * height**3 / count
    level = GRAVITY * masses.sum() * height * np.linspace(0.45, 0.2, count)
    ranges = [(random.uniform(20, 60), random.uniform(100, 130))]
    for bend in random.choice([-1, 1], count - 1, p=[0.6, 0.4]):
        ranges.append(sorted([bend * random.uniform(100, 170), -bend * random.choice([0, 20, 90])]))
    chain = [
        Link(
            f"joint_{index}",
            masses[index],
            lengths[index],
            level[index] * random.uniform(0.5, 1.5),
            ranges[index],
            com=lengths[index] * random.uniform(0.3, 0.8),
            max_speed_deg=random.uniform(90, 400),
        )
        for index in range(count)
    ]
    return Body(chain, -height * random.uniform(0.03, 0.08), height * random.uniform(0.08, 0.16))


def random_task(random, body):
    """Return a payload, and a low posture in which the body holds it in balance."""
    lifter = Lifter(body, random.uniform(0.0, 0.5) * sum(link.mass for link in body.links))
    angles = random.uniform(lifter.lower, lifter.upper, (4000, lifter.count))
    heights, loads = lifter.points(angles)[..., 1], lifter.statics(angles)
    sound = (heights.min(axis=1) >= 0) & (lifter.clearance(loads.zmp) > body.zmp_margin)
    lowest = np.argsort(np.where(sound, heights[:, -1], np.inf))[: max(sound.sum() // 8, 1)]
    return lifter.payload, angles[random.choice(lowest)]
