"""Seeded random robots and courses, and what a run on them must satisfy."""

import math

import numpy as np

from worm_bringup import Scenario
from worm_control.model.settings import GRAVITY, Course, Plant, Robot, Section, Sensors


def random_scenario(seed):
    """4 to 40 segments, desk-top to the paper's size, from gentle descents to 60 degrees."""
    random = np.random.default_rng(seed)
    count = int(random.integers(4, 41))
    size = random.uniform()
    rest_length, mass = 0.08 * 12.5**size, 0.1 * 10**size * random.uniform(0.7, 1.4)
    weight = mass * GRAVITY
    robot = Robot(
        segments=count,
        mass=mass,
        stiffness=random.uniform(0.0, 3.0) * weight / rest_length,
        damping=random.uniform(0.0, 8.0) * mass / math.sqrt(rest_length),
        rest_length=rest_length,
        max_strain=random.uniform(0.2, 0.45),
        max_actuator_force=weight * math.exp(random.uniform(math.log(2), math.log(20))),
        max_spike_force=weight * math.exp(random.uniform(math.log(2), math.log(20))),
        max_link_speed=random.uniform(0.5, 4.0) * rest_length if random.uniform() < 0.3 else None,
    )
    friction = random.choice([0.0, random.uniform(0.1, 0.6)], p=[0.3, 0.7])
    lowest = -0.7 * math.degrees(math.atan(friction)) if friction else 5.0
    length = rest_length * (20 + count)
    starts = [0.0, *np.sort(random.uniform(0.1, 0.8, random.integers(0, 3))) * length]
    slopes = [
        0.0 if friction and random.uniform() < 0.2 else random.uniform(lowest, 60) for _ in starts
    ]
    course = Course(length, friction, sections=tuple(map(Section, starts, slopes)))
    masses = mass * random.uniform(0.8, 1.2, count) if random.uniform() < 0.5 else None
    return Scenario(
        duration=3000, robot=robot, course=course, plant=Plant(masses), sensors=Sensors(seed=seed)
    )


def broken_limits(result):
    """Return each limit that the run passed, with the share of it that was used."""
    robot = result.scenario.robot
    shares = {
        "spike": result.peak_spike_n / robot.max_spike_force,
        "actuator": result.peak_actuator_n / robot.max_actuator_force,
        "strain": result.peak_strain / robot.max_strain,
        "tube": result.peak_error_m / (0.05 * robot.rest_length),
        "link speed": result.peak_link_speed / (robot.max_link_speed or math.inf),
    }
    return {name: round(share, 2) for name, share in shares.items() if share > 1.0}


def stop_is_true(result):
    """A stop must blame a part that the worst ground does load heavily, on any gait."""
    robot, course = result.scenario.robot, result.scenario.course
    slopes = np.radians([section.slope_deg for section in course.sections])
    masses = result.scenario.plant.masses or robot.masses
    drag = max(masses) * GRAVITY * (np.sin(slopes) + course.friction * np.cos(slopes)).max()
    if "actuators" in result.reason:  # the wave needs one link to carry two segments
        return 2 * drag > 0.7 * robot.max_actuator_force
    return "spikes" in result.reason and 2 * drag > 0.7 * robot.max_spike_force
