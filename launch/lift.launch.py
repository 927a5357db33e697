"""The lifter: a preview in rviz, or its joints driven through ros2_control."""

import dataclasses
import functools

from launch import LaunchDescription

from lift_planner import Lifter, Pace, Start, Task
from lift_planner.body.body import find_body
from lift_planner.body.description import drives, robot_description
from lift_planner.execution.parking import is_unparked
from lift_planner.execution.player import Following
from lift_planner.task.scene import find_scene
from worm_bringup import launching
from worm_bringup.builtin import LIFT_BODIES, LIFT_SCENES
from worm_bringup.launching.hardware import Hardware, hardware_arguments
from worm_common.errors import InputError

PARAMETERS = {
    "payload": 20,
    "body": "paper",
    **dict.fromkeys(("load_at", "place_at", "box", "scene", "park_posture_deg"), ""),
    "collisions": True,
    "fastest": False,
    "min_duration": 0,
    "max_strain": Pace().max_strain,
    **dataclasses.asdict(Following()),
}
ARGUMENTS = {
    **hardware_arguments("none"),
    **launching.parameter_arguments("lift_planner", PARAMETERS),
    "namespace": ("", "By default `lift` with real hardware, and `lift_sim` without."),
    "rviz": (True, "Show the lifter in rviz."),
}


def generate_launch_description() -> LaunchDescription:
    return launching.describe(processes, ARGUMENTS)


def task_parameters(arguments: dict[str, str]) -> dict:
    """Return what describes the load and the scene, or refuse it before anything starts."""
    given = {"scene": arguments["scene"], "collisions": launching.is_on(arguments["collisions"])}
    for name in ("load_at", "place_at", "box"):
        given |= launching.numbers(arguments, name, tuple[float, float])
    scene = find_scene(arguments["scene"], LIFT_SCENES)
    Task(given.get("place_at"), given.get("box"), scene, given["collisions"])
    Start(given.get("load_at", (0.0, 0.0)))
    return given


def processes(arguments: dict[str, str]) -> list:
    hardware = Hardware(arguments, "lift")
    if hardware.on_dynamixel:
        raise InputError(
            "hardware:=dynamixel is for XL330 servos, and drops their torque at each start, which"
            " would drop the lifter. Give hardware:=FILE, with a <ros2_control> block of your own."
        )
    lifter = Lifter(find_body(arguments["body"], LIFT_BODIES), arguments["payload"])
    fastest = launching.is_on(arguments["fastest"])
    pace = Pace(arguments["max_strain"], min_duration=arguments["min_duration"], fastest=fastest)
    parameters = {
        "body": arguments["body"],
        "preview": hardware.preview,
        "payload": lifter.payload,
        **dataclasses.asdict(pace),
        **dataclasses.asdict(Following(arguments["max_lag_deg"], arguments["max_delay"])),
        **task_parameters(arguments),
    }
    if park := launching.numbers(arguments, "park_posture_deg", tuple[float, ...]):
        lifter.body.check_posture("park_posture_deg", tuple(park["park_posture_deg"]))
        parameters |= park
    joints = drives(lifter.body)
    folders = hardware.memory_folder, hardware.launch_folder
    unparked = functools.partial(is_unparked, *folders, hardware.simulated)
    model, actions = hardware.bring_up(robot_description(lifter.body), joints, unparked)
    if hardware.name == "sim":
        actions.append(hardware.servos(joints))
    actions += [
        hardware.node("lift_planner", parameters),
        launching.state_publisher(model, hardware.namespace),
    ]
    if launching.is_on(arguments["rviz"]):
        actions.append(launching.rviz("lift.rviz", hardware.namespace, lifter.height))
    return actions
