"""From a scenario to the objects that do the work, for `worm sim` and the nodes alike."""

import dataclasses
import functools
import math

from gait_manager.manager import Manager
from gait_manager.settings import StepGait
from worm_bringup.scenario import Scenario
from worm_common.arrays import Floats
from worm_common.compiling.decorators import uncompiled
from worm_common.errors import InfeasibleError, InputError
from worm_common.settings.user_code import is_users
from worm_control.controller import OURS, PAPERS, USERS, Controller, new_controller
from worm_control.laws.rehearsal import tight_bend
from worm_control.model.body import Body, describe
from worm_control.model.gaits.state import KINDS, PAPER, Gait, new_gait, swing_per_stroke
from worm_control.model.joints import JointMap
from worm_control.model.route import new_route
from worm_control.model.settings import Sensors
from worm_control.model.storage import scalars
from worm_control.sim.loop import DriveFunction
from worm_control.sim.physics import Chain, Engine, move, new_chain
from worm_control.sim.racks import Racks
from worm_control.sim.referee import Referee
from worm_control.sim.sensors import new_sensing
from worm_control.sim.simulator import Simulator, drive, drive_with, new_simulator
from worm_control.sim.world import Course

STOPPING_MARGIN = 0.4
"""The share of a link's range that hardware leaves free, for the overshoot of an unplanned stop."""
_SERVOS_SHARE = 0.35
"""Of that margin, on position drives, which hold their last set-point."""
_STALL_CYCLES, _LONGEST_STALL = 0.8, 0.012
"""By how many cycles a busy computer may be late, and by how many seconds at most."""
_CLAMPS_SHARE = 0.82
"""Of a servo's speed on hardware, between clamps: those then also close out of time."""
SETTLING_TIME = 3.0
"""[s] at the start that the error figures of our law leave out."""
_LEAST_PAPER_RATE = 2000.0


def for_hardware(scenario: Scenario) -> Scenario:
    """Refuse what real drives cannot run, and leave room for a stop unless the user has set it."""
    robot, rate = scenario.robot, scenario.sensors.rate
    if scenario.law_name == "paper" and rate < _LEAST_PAPER_RATE:
        problem = f"needs drives at {_LEAST_PAPER_RATE:g} Hz or more, and sensors.rate is {rate:g}"
        raise InputError(f"The paper's control law {problem}. Use `method: wave`.")
    margin = STOPPING_MARGIN * (_SERVOS_SHARE if robot.drive == "position" else 1.0)
    stroke = scenario.pacing.max_stroke or (1.0 - margin) * _longest_stroke(scenario)
    link_speed = scenario.pacing.max_link_speed
    if robot.drive == "force":  # the drives' own loop must stop a segment within that margin
        body = body_of(scenario)
        braking = body.max_drive_feedback / max(robot.masses)
        link_speed = link_speed or math.sqrt(2.0 * braking * margin * body.max_swing)
    elif robot.max_link_speed:  # after a late cycle a servo's goal catches up in one step
        stall = min(_STALL_CYCLES / rate, _LONGEST_STALL)
        share = (_CLAMPS_SHARE if robot.clamps else 1.0) / (1.0 + stall / robot.drive_lag)
        link_speed = link_speed or share * robot.max_link_speed
    pacing = dataclasses.replace(scenario.pacing, max_stroke=stroke, max_link_speed=link_speed)
    return dataclasses.replace(scenario, pacing=pacing)


def without_truth(scenario: Scenario) -> Scenario:
    """Return what a control node may know: the route, but no ground, truth, faults or biases."""
    sensors = dataclasses.replace(scenario.sensors, seed=0, spike_bias=0.0, imu_bias_deg=0.0)
    sensors = dataclasses.replace(sensors, imu_drift_deg=0.0)
    keys = "method", "robot", "gait", "pacing", "tracking", "transition", "parts"
    known = {key: getattr(scenario, key) for key in keys}
    return Scenario(sensors=sensors, course=Course(route=scenario.course.route), **known)


def without_sensors(scenario: Scenario) -> Scenario:
    """Return the scenario for a robot that senses only its joints."""
    sensors = dataclasses.replace(scenario.sensors, spike_force=False, imu=False, pose=False)
    return dataclasses.replace(scenario, sensors=sensors)


def sensors_of(scenario: Scenario) -> Sensors:
    """The paper's law runs as published, with ideal sensors."""
    stated = scenario.sensors
    sensors = Sensors.ideal(stated.rate) if scenario.law_name == "paper" else stated
    pose = scenario.course.route is not None if stated.pose is None else stated.pose
    return dataclasses.replace(sensors, pose=pose and scenario.robot.steering is not None)


def body_of(scenario: Scenario, latency: int = 0) -> Body:
    return describe(scenario.robot, sensors_of(scenario), latency)


def force_clip(scenario: Scenario, limit: float) -> float:
    if scenario.law_name != "paper":
        return limit
    clip = scenario.transition.clip
    return math.inf if clip is None or scenario.gait else clip * limit


def build_simulator(scenario: Scenario, body: Body) -> Simulator:
    truth = scenario.truth
    chain = new_chain(truth, scenario.course, scenario.faults)
    sensing = new_sensing(scenario.robot, sensors_of(scenario), chain)
    max_force = force_clip(scenario, truth.max_actuator_force)
    return new_simulator(body, truth, chain, sensing, scenario.law_name == "paper", max_force)


def build_engine(scenario: Scenario, chain: Chain, film: list[Floats] | None = None) -> Engine:
    """Return our physics, or MuJoCo. Where that has three dimensions, its poses go to `film`."""
    if scenario.physics == "builtin":
        return move
    from worm_control.sim.mujoco_engine import MujocoEngine
    from worm_control.sim.mujoco_wheeled import WheeledEngine

    if scenario.robot.steering:
        return WheeledEngine(scenario.truth, scenario.course, chain, film)
    return MujocoEngine(scenario.truth, scenario.course, chain)


def drive_function(
    scenario: Scenario, simulator: Simulator, film: list[Floats] | None = None
) -> DriveFunction:
    """Return what moves the simulated body."""
    engine = build_engine(scenario, simulator.chain, film)
    return drive if engine is move else functools.partial(uncompiled(drive_with), engine=engine)


def build_racks(scenario: Scenario) -> Racks:
    """Return the true body, for emulated servos to move."""
    chain = new_chain(scenario.truth, scenario.course, scenario.faults)
    parts = JointMap(scenario.robot), body_of(scenario), scenario.course.way or math.inf, chain
    return Racks(*parts, build_engine(scenario, chain))


def build_referee(scenario: Scenario, body: Body) -> Referee:
    return scalars(
        Referee(
            length=scenario.course.way or math.inf,
            duration=scenario.duration,
            settling_time=0.0 if scenario.law_name == "paper" else SETTLING_TIME,
            rest_speed=max(1e-3 * scenario.robot.rest_length, 1.5 * body.velocity_noise),
            and_back=scenario.course.and_back,
        )
    )


def build_controller(scenario: Scenario, body: Body) -> Controller:
    law = {"feedforward": OURS, "paper": PAPERS}.get(scenario.law_name, USERS)
    max_force = force_clip(scenario, scenario.robot.max_actuator_force)
    controller = new_controller(scenario.robot, body, law, scenario.tracking, max_force)
    route = new_route(scenario.course.waypoints, body.rest_length, body.segments, True)
    return controller._replace(route=route)


def route_problem(scenario: Scenario) -> str:
    """Return why the robot cannot follow the scenario's route, or an empty string."""
    course = scenario.course
    if not (course.route and course.waypoints):
        return ""
    bend = tight_bend(course.waypoints, body_of(scenario))
    unlisted = len(course.waypoints) - len(course.route)
    return f"course.route[{max(bend.point - unlisted, 0)}]: {bend.problem}" if bend else ""


def require_route(scenario: Scenario) -> None:
    if problem := route_problem(scenario):
        raise InfeasibleError(f"{problem}.")


def build_gait(scenario: Scenario, body: Body) -> Gait:
    return new_gait(body, _kind(scenario))


def build_manager(scenario: Scenario, body: Body) -> Manager:
    pacing = scenario.pacing
    speed = math.inf if pacing.max_speed is None else pacing.max_speed
    stroke = min(_longest_stroke(scenario), pacing.max_stroke or math.inf)
    if scenario.manager_name == "predictive":
        from gait_manager.ours.manager import OurManager

        return OurManager(body, speed, _kind(scenario), pacing)
    if is_users(scenario.manager_part):
        from gait_manager.ours.conditions import RANGE_SHARE
        from gait_manager.plugins import UsersManager

        stroke = min(stroke, RANGE_SHARE * _longest_stroke(scenario))
        return UsersManager(body, speed, scenario.manager_part, scenario.robot, stroke)
    from gait_manager.paper.reactive import PaperManager

    gaits = [scenario.gait] if scenario.gait else with_ranked_gaits(scenario).transition.gaits
    return PaperManager(body, speed, gaits, scenario.transition, stroke)


def with_ranked_gaits(scenario: Scenario) -> Scenario:
    """Fill in the gaits that the paper's manager shifts among, if it runs and none are given."""
    transition, robot = scenario.transition, scenario.robot
    if scenario.manager_name != "paper" or transition.gaits:
        return scenario
    from gait_manager.ranking import best_gaits

    counts = transition.counts(robot.segments)
    if scenario.gait_name == "wave":  # one wave, whose rest must last two steps
        rests = sorted({min(max(n, 2), robot.segments - 1) for n in counts})
        gaits = [StepGait(tuple(range(n)), "l") for n in rests]
    else:
        gaits = best_gaits(robot, scenario.tracking, counts)
    return dataclasses.replace(
        scenario, transition=dataclasses.replace(transition, gaits=tuple(gaits))
    )


def _kind(scenario: Scenario) -> int:
    return KINDS.get(scenario.gait_name, PAPER)


def _longest_stroke(scenario: Scenario) -> float:
    swing = scenario.robot.max_strain * scenario.robot.rest_length
    return swing / uncompiled(swing_per_stroke)(_kind(scenario))
