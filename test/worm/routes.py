"""Seeded routes of arcs and straights, for the built-in robots with a steering joint."""

import dataclasses
import math

import numpy as np

from worm_bringup import load_scenario
from worm_control import Course, Section, Steering

STEERING = Steering(max_angle_deg=40, max_rate_deg=120)
WIDEST_ON_A_SLOPE = math.radians(100)
"""From straight uphill. On spikes nothing but friction brakes a descent."""


def tightest_promised(robot):
    return 1.5 * math.sqrt(robot.segments) * robot.rest_length


def drawn(pieces, step):
    """Return the points of pieces that are each a length and a turn [rad] to the left."""
    counts = [max(math.ceil(length / step), 1) for length, _ in pieces]
    lengths, turns = np.repeat(np.array(pieces) / np.array(counts)[:, None], counts, axis=0).T
    headings = np.cumsum(turns) - 0.5 * turns
    moves = lengths * np.sinc(turns / math.tau) * np.exp(1j * headings)
    return tuple((float(z.real), float(z.imag)) for z in [0j, *np.cumsum(moves)])


def seeded_route(robot, seed, widest=math.inf, bends=6):
    """Half of the bends are as tight as promised, and half follow the last with no straight."""
    random, least = np.random.default_rng(seed), tightest_promised(robot)
    pieces, heading = [(random.uniform(0.1, 1.0) * least, 0.0)], 0.0
    for _ in range(bends):
        turn = random.choice([-1.0, 1.0]) * math.radians(random.uniform(30, 180))
        turn = -turn if abs(heading + turn) > max(widest, abs(heading - turn)) else turn
        turn = float(np.clip(heading + turn, -widest, widest)) - heading
        radius = least * max(random.uniform(0.0, 2.0), 1.0)
        pieces += [(radius * abs(turn), turn), (max(random.uniform(-2, 2), 0.0) * least, 0.0)]
        heading += turn
    return drawn(pieces, 0.5 * robot.rest_length)


def steering_scenario(source, slope_deg=0.0, overrides=()):
    scenario = load_scenario(source, ["duration=900", *overrides])
    worst = max(scenario.robot.worst_slope_deg, slope_deg)
    steering = scenario.robot.steering or STEERING
    robot = dataclasses.replace(scenario.robot, steering=steering, worst_slope_deg=worst)
    course = Course(friction=0.3, sections=(Section(0.0, slope_deg),))
    return dataclasses.replace(scenario, robot=robot, course=course)


def along(scenario, route):
    return dataclasses.replace(scenario, course=dataclasses.replace(scenario.course, route=route))


def on_a_route(source, seed, slope_deg=0.0, overrides=(), bends=6):
    scenario = steering_scenario(source, slope_deg, [f"sensors.seed={seed}", *overrides])
    widest = WIDEST_ON_A_SLOPE if slope_deg else math.inf
    return along(scenario, seeded_route(scenario.robot, seed, widest, bends))


def straightened(scenario):
    """Return the same robot with no steering, on as long a way straight ahead."""
    return dataclasses.replace(
        scenario,
        robot=dataclasses.replace(scenario.robot, steering=None),
        course=dataclasses.replace(scenario.course, route=None, length=scenario.course.way),
    )


def circling(scenario, radius):
    """Return a route of two and a half laps, by the second of which the turn is steady."""
    turn = 2.5 * math.tau
    return along(scenario, drawn([(radius * turn, turn)], 0.2 * scenario.robot.rest_length))


def tail_error(result, radius):
    """Return the share by which the tail's mean radius in the last lap is off the closed form."""
    robot, trace = result.scenario.robot, result.trace
    places = trace["east"][:, -1] + 1j * (trace["north"][:, -1] - radius)
    angles = np.maximum.accumulate(np.unwrap(np.angle(places)))
    lap = np.linspace(angles[-1] - 1.1 * math.tau, angles[-1] - 0.1 * math.tau, 360)
    closed_form = math.sqrt(radius**2 - (robot.segments - 1) * robot.rest_length**2)
    return float(np.interp(lap, angles, np.abs(places)).mean() / closed_form - 1.0)
