"""The lifter: a preview in rviz, or its joints driven through ros2_control."""

import dataclasses
import functools

from launch import LaunchDescription

from lift_planner import Lifter, Pace
from lift_planner.body import find_body
from lift_planner.description import drives, robot_description
from lift_planner.parking import is_unparked
from lift_planner.player import Following
from worm_bringup import launching
from worm_bringup.builtin import CONFIG
from worm_bringup.hardware import Hardware, hardware_arguments

GENTLE_DURATION = "3"
ARGUMENTS = {
    **hardware_arguments("none"),
    "payload": ("20", "The load's mass in kg."),
    "body": ("paper", "paper, desk, or a YAML file."),
    "namespace": ("", "By default `lift` with real hardware, and `lift_sim` without."),
    "min_duration": ("", f"Of each motion, in s. By default {GENTLE_DURATION}, or 0 in a preview."),
    "max_strain": (str(Pace().max_strain), "The cap on torque over limit, with inertia."),
    "max_lag_deg": (str(Following().max_lag_deg), "How far a joint may stray before a halt."),
    "max_delay": (str(Following().max_delay), "How long a joint may trail its commands, in s."),
    "park_posture_deg": ("", "Where Ctrl-C leaves it, as [a, b, ...]. By default its last grip."),
    "rviz": (True, "Show the lifter in rviz."),
}


def generate_launch_description() -> LaunchDescription:
    return launching.describe(processes, ARGUMENTS)


def processes(arguments: dict[str, str]) -> list:
    hardware = Hardware(arguments, "lift")
    lifter = Lifter(find_body(arguments["body"], CONFIG / "lift"), arguments["payload"])
    duration = arguments["min_duration"] or ("0" if hardware.preview else GENTLE_DURATION)
    parameters = {
        "body": arguments["body"],
        "preview": hardware.preview,
        "payload": lifter.payload,
        **dataclasses.asdict(Pace(arguments["max_strain"], min_duration=duration)),
        **dataclasses.asdict(Following(arguments["max_lag_deg"], arguments["max_delay"])),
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
