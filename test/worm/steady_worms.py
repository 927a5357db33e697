"""Seeded robots on one steady slope, each of which the linear program can make crawl."""

import math

import numpy as np

from gait_manager.best_known import best_known
from worm_bringup import Scenario
from worm_control import Course, Robot, Section, Sensors
from worm_control.model.settings import GRAVITY

PERIODS = 30


def steady_scenario(seed):
    """Servos or force drives; spikes, bristles or clamps; 3 to 20 segments; default sensors."""
    random = np.random.default_rng(seed)
    best = None
    while best is None:
        robot, slope, friction = _draw(random)
        best = best_known(robot, slope, friction)
    full_strokes = 4 * robot.max_strain * robot.rest_length / (robot.max_link_speed or math.inf)
    time = PERIODS * max(best.period, full_strokes)
    course = Course(time * best.speed, friction, sections=(Section(0.0, slope),))
    return Scenario(duration=20 * time, robot=robot, course=course, sensors=Sensors(seed=seed))


def kind_of(robot):
    anchor = "clamps" if robot.clamps else "bristles" if robot.bristle_friction else "spikes"
    return "servos" if robot.drive == "position" else "force", anchor


def _draw(random):
    def between(low, high):
        return float(math.exp(random.uniform(math.log(low), math.log(high))))

    def sometimes(chance, value, otherwise=0.0):
        return value if random.uniform() < chance else otherwise

    size = random.uniform()  # from the desk robot to the paper's
    length, mass = 0.08 * 12.5**size, 0.1 * 10**size * random.uniform(0.7, 1.4)
    weight, servos = mass * GRAVITY, random.uniform() < 0.5
    force, link_speed = weight * between(4, 25), length * between(1.0, 3.0)
    anchor = random.choice(["spikes", "bristles", "clamps"], p=[0.4, 0.3, 0.3])
    friction = random.uniform(0.1, 0.5)
    if anchor == "spikes":
        slope, parts = sometimes(0.7, random.uniform(5, 60)), {}
        friction = sometimes(0.7, friction) if slope > 15 else friction
    elif anchor == "bristles":
        slope = sometimes(0.5, random.uniform(0, 20))
        parts = {"bristle_friction": friction * between(2.5, 10), "preload": sometimes(0.3, weight)}
    else:
        slope = sometimes(0.7, random.uniform(-90, 90))
        parts = {"anchor": "clamp", "clamp_time": between(0.02, 0.1)}
    robot = Robot(
        segments=int(random.integers(3, 21)),
        mass=mass,
        stiffness=random.uniform(0, 2) * weight / length,
        damping=random.uniform(0, 6) * mass / math.sqrt(length),
        rest_length=length,
        max_strain=random.uniform(0.2, 0.4),
        max_actuator_force=force,
        max_spike_force=weight * between(4, 25),
        max_link_speed=link_speed if servos else sometimes(0.75, link_speed, None),
        drive="position" if servos else "force",
        drive_lag=random.uniform(0.02, 0.05),
        expected_friction=friction if servos else 0.0,
        worst_slope_deg=abs(slope),
        no_load_speed=sometimes(0.2, 3 * link_speed, None),
        tether_drag=sometimes(0.15, 0.5 * weight),
        **parts,
    )
    return robot, slope, friction
