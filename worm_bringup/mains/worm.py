"""Entry points of the worm's nodes. Each takes a `scenario`, and compiles before it spins."""

import functools
from collections.abc import Callable
from typing import Annotated

from rclpy.node import Node

from worm_bringup.closed_loop import assembly
from worm_bringup.scenario import Scenario, load_scenario, plugin_files
from worm_common.compiling.decorators import precompile
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import setting
from worm_common.ros.process import run_node
from worm_common.settings.records import NonNegative, Positive, Range, SettingError
from worm_common.settings.user_code import is_users
from worm_control.model.body import Body
from worm_control.model.joints import JointMap
from worm_control.model.signals import new_command, new_estimate, new_motion, new_order, new_reading

Build = Callable[[Node, Scenario, Body], HealthNode]
_Samples = Annotated[int, Range(0, 100)]


def _main(name: str, knows_truth: bool = False) -> Callable[[Build], Callable[[], None]]:
    def with_scenario(build: Build, parameters: Node) -> HealthNode:
        plugins = plugin_files(setting(parameters, "plugin", ""))
        scenario = load_scenario(setting(parameters, "scenario", "ramp"), plugins=plugins)
        if not knows_truth:
            scenario = assembly.without_truth(scenario)
        latency = setting(parameters, "command_delay_samples", 0, _Samples)
        return build(parameters, scenario, assembly.body_of(scenario, latency))

    return lambda build: lambda: run_node(name, functools.partial(with_scenario, build))


def _lockstep_wait(parameters: Node) -> float:
    """Return the wall time [s] for which a node in lockstep waits for another, or 0."""
    in_lockstep = setting(parameters, "lockstep", False)
    return setting(parameters, "lockstep_wait", 2.0, NonNegative) if in_lockstep else 0.0


@_main("worm_simulator", knows_truth=True)
def simulator(parameters: Node, scenario: Scenario, body: Body) -> HealthNode:
    from worm_control.ros.simulator.own_clock import SimulatorNode
    from worm_control.ros.simulator.robot import World
    from worm_control.ros.simulator.wall_clock import HardwareSimulatorNode
    from worm_control.sim.physics import mean_distance
    from worm_control.sim.referee import judge
    from worm_control.sim.sensors import sense
    from worm_control.sim.simulator import accept_command

    state, referee = (
        assembly.build_simulator(scenario, body),
        assembly.build_referee(scenario, body),
    )
    move = assembly.drive_function(scenario, state)
    precompile(move, state, 0.0)
    precompile(sense, state.sensing, state.chain, state.reading)
    precompile(accept_command, state)
    precompile(judge, referee, state.chain)
    precompile(mean_distance, state.chain)
    limits = scenario.truth if scenario.judge_limits else None
    world = World(
        scenario.robot, limits, scenario.course, state, move, referee, scenario.sensors.seed
    )
    if setting(parameters, "behind_ros2_control", False):
        return HardwareSimulatorNode(world)
    speed = setting(parameters, "real_time_factor", 1.0, Positive)
    return SimulatorNode(world, lockstep_wait=2.0 * _lockstep_wait(parameters), speed=speed)


@_main("reference_generator")
def reference_generator(parameters: Node, scenario: Scenario, body: Body) -> HealthNode:
    from worm_control.model.gaits.state import stand
    from worm_control.model.generator import Generator
    from worm_control.model.reference import needed_until
    from worm_control.plugins import gait_function
    from worm_control.ros.reference import ReferenceNode

    gait, reading = assembly.build_gait(scenario, body), new_reading(body)
    advance = gait_function(scenario.gait_part, scenario.robot, reading)
    generator = Generator(body, gait, advance)
    advance(gait, generator.order, float(body.period), generator.motion)  # at rest: it compiles
    precompile(stand, gait, gait.lengths)
    precompile(needed_until, body, 0.0)
    sensed = reading if is_users(scenario.gait_part) else None
    return ReferenceNode(
        generator, JointMap(scenario.robot), 0.5 * _lockstep_wait(parameters), sensed
    )


@_main("adaptive_controller")
def adaptive_controller(parameters: Node, scenario: Scenario, body: Body) -> HealthNode:
    from worm_control import controller as control
    from worm_control.estimation.estimator import restart_peaks
    from worm_control.model import reference as ring
    from worm_control.plugins import control_function
    from worm_control.ros.controller import ControllerNode

    assembly.require_route(scenario)
    state = assembly.build_controller(scenario, body)
    step = control_function(scenario.law_part, scenario.robot)
    reading, reference = new_reading(body), ring.new_reference(body)
    precompile(step, state, reading, reference, new_command(body))
    precompile(control.stand_by, state, reading)
    precompile(restart_peaks, state.estimator.estimate)
    precompile(ring.append, reference, new_motion(body))
    precompile(ring.end_time, reference)
    precompile(ring.needed_until, body, 0.0)
    drives_node = setting(parameters, "drives_node", "worm_simulator")
    return ControllerNode(scenario.robot, state, step, drives_node, _lockstep_wait(parameters))


@_main("gait_manager")
def gait_manager(parameters: Node, scenario: Scenario, body: Body) -> HealthNode:
    from gait_manager.ros.node import GaitManagerNode
    from gait_manager.runs import Runs

    scenario = assembly.with_ranked_gaits(scenario)
    manager, gait = assembly.build_manager(scenario, body), assembly.build_gait(scenario, body)
    runs = Runs(manager, new_estimate(scenario.robot), gait)
    if not is_users(scenario.manager_part):  # a spare one compiles, so that ours starts afresh
        assembly.build_manager(scenario, body).choose(runs.estimate, gait, new_order(body))
    return GaitManagerNode(
        runs, setting(parameters, "autostart", False), _lockstep_wait(parameters)
    )


@_main("worm_odometry")
def odometry(_: Node, scenario: Scenario, body: Body) -> HealthNode:
    from worm_control.ros.odometry import OdometryNode

    return OdometryNode(scenario.robot, body)


@_main("worm_pilot")
def pilot(_: Node, scenario: Scenario, body: Body) -> HealthNode:
    from worm_control.laws.paths import Pose, to_goal
    from worm_control.ros.pilot import PilotNode

    if not body.steers:
        raise SettingError("robot.steering", "this robot cannot steer, so it needs no pilot.")
    to_goal(Pose(0j, 0.0), Pose(complex(body.rest_length), 0.0), body)  # it compiles
    return PilotNode(body, scenario.course.waypoints)


@_main("drive_check")
def drive_check(_: Node, scenario: Scenario, body: Body) -> HealthNode:
    from worm_control.ros.drive_check import DriveCheckNode

    return DriveCheckNode(body, JointMap(scenario.robot))
