"""From a scenario to the objects that do the work, for `worm sim` and the nodes alike."""

import dataclasses
import math

from gait_manager.manager import Manager, new_manager
from gait_manager.settings import StepGait
from worm_bringup.scenario import Scenario
from worm_common.errors import InputError
from worm_common.user_code import is_users
from worm_control.body import Body, describe
from worm_control.controller import Controller, feedforward_controller, paper_controller
from worm_control.gaits import KINDS, PAPER, Gait, new_gait, swing_per_stroke
from worm_control.physics import new_chain
from worm_control.settings import Sensors
from worm_control.simulator import Simulator, new_simulator

STOPPING_MARGIN = 0.35
"""The share of a link's range that hardware leaves free, for the overshoot of an unplanned stop."""
_LEAST_PAPER_RATE = 2000.0


def for_hardware(scenario: Scenario) -> Scenario:
    """Refuse what real drives cannot run, and shorten the stroke unless the user has set it."""
    robot, rate = scenario.robot, scenario.sensors.rate
    if scenario.law_name == "paper" and rate < _LEAST_PAPER_RATE:
        problem = f"needs drives at {_LEAST_PAPER_RATE:g} Hz or more, and sensors.rate is {rate:g}"
        raise InputError(f"The paper's control law {problem}. Use `method: wave`.")
    margin = STOPPING_MARGIN * (0.4 if robot.drive == "position" else 1.0)
    swing = (1.0 - margin) * robot.max_strain * robot.rest_length
    stroke = scenario.pacing.max_stroke or swing / swing_per_stroke(
        KINDS.get(scenario.gait_name, PAPER)
    )
    return dataclasses.replace(
        scenario, pacing=dataclasses.replace(scenario.pacing, max_stroke=stroke)
    )


def without_sensors(scenario: Scenario) -> Scenario:
    """Return the scenario for a robot that senses only its joints."""
    sensors = dataclasses.replace(scenario.sensors, spike_force=False, imu=False)
    return dataclasses.replace(scenario, sensors=sensors)


def sensors_of(scenario: Scenario) -> Sensors:
    """The paper's law runs as published, with ideal sensors."""
    if scenario.law_name != "paper":
        return scenario.sensors
    return Sensors(scenario.sensors.rate, 0, 0.0, 0.0)


def body_of(scenario: Scenario, latency: int = 0) -> Body:
    return describe(scenario.robot, sensors_of(scenario), latency)


def force_clip(scenario: Scenario) -> float:
    limit, clip = scenario.robot.max_actuator_force, scenario.transition.clip
    if scenario.law_name != "paper":
        return limit
    return math.inf if clip is None or scenario.gait else clip * limit


def build_simulator(scenario: Scenario, body: Body) -> Simulator:
    chain = new_chain(scenario.robot, scenario.course, scenario.plant, scenario.faults)
    return new_simulator(body, chain, scenario.law_name == "paper", force_clip(scenario))


def build_controller(scenario: Scenario, body: Body) -> Controller:
    if scenario.law_name != "paper":
        return feedforward_controller(scenario.robot, body)
    learns = scenario.manager_name == "predictive"
    return paper_controller(scenario.robot, body, scenario.tracking, force_clip(scenario), learns)


def build_gait(scenario: Scenario, body: Body) -> Gait:
    return new_gait(body, KINDS.get(scenario.gait_name, PAPER))


def build_manager(scenario: Scenario, body: Body) -> Manager:
    if is_users(scenario.manager_part):
        problem = f"expected predictive or paper, got `{scenario.manager_name}`"
        raise InputError(f"parts.manager: {problem}. Only a gait or a law can be your own.")
    kind = KINDS.get(scenario.gait_name, PAPER)
    gaits = [scenario.gait] if scenario.gait else with_ranked_gaits(scenario).transition.gaits
    chosen = () if scenario.manager_name == "predictive" else gaits
    return new_manager(body, kind, scenario.pacing, scenario.transition, chosen)


def with_ranked_gaits(scenario: Scenario) -> Scenario:
    """Fill in the gaits that the paper's manager shifts among, if it runs and none are given."""
    transition, robot = scenario.transition, scenario.robot
    if scenario.manager_name != "paper" or transition.gaits:
        return scenario
    from gait_manager.ranking import best_gaits

    counts = transition.counts(robot.segments)
    if scenario.gait_name == "wave":  # one wave, whose rest must last two steps
        gaits = [StepGait(tuple(range(n)), "l") for n in sorted({max(n, 2) for n in counts})]
    else:
        gaits = best_gaits(robot, scenario.tracking, counts)
    return dataclasses.replace(
        scenario, transition=dataclasses.replace(transition, gaits=tuple(gaits))
    )
