"""The lifter: a preview in rviz, or its joints driven through ros2_control."""

import dataclasses
from pathlib import Path

import yaml
from launch import LaunchDescription

from lift_planner import Lifter, Pace
from lift_planner.body import find_body
from lift_planner.description import drives, robot_description
from lift_planner.player import Following
from worm_bringup import launching, ros2_control
from worm_bringup.builtin import CONFIG

GENTLE_DURATION = "3"
PLANNER_PRIORITY, SERVO_PRIORITY = 20, 40
ARGUMENTS = {
    "payload": ("20", "The load's mass in kg."),
    "body": ("paper", "paper, desk, or a YAML file."),
    "hardware": ("none", "none (a preview), sim, mock, topic, or a ros2_control plugin."),
    "hardware_parameters": ("", "A YAML file of the plugin's parameters."),
    "namespace": ("", "By default `lift` with real hardware, and `lift_sim` without."),
    "min_duration": ("", f"Of each motion, in s. By default {GENTLE_DURATION}, or 0 in a preview."),
    "max_strain": (str(Pace().max_strain), "The cap on torque over limit, with inertia."),
    "max_lag_deg": (str(Following().max_lag_deg), "How far a joint may stray before a halt."),
    "max_delay": (str(Following().max_delay), "How long a joint may trail its commands, in s."),
}


def generate_launch_description() -> LaunchDescription:
    return launching.describe(
        processes,
        ARGUMENTS,
        launching.switch("rviz", True, "Show the lifter in rviz."),
        launching.switch("real_time", True, "With hardware, run the nodes at real-time priority."),
    )


def processes(arguments: dict[str, str]) -> list:
    hardware = arguments["hardware"]
    preview, simulated = hardware == "none", hardware in ("none", "sim", "mock")
    namespace = arguments["namespace"] or ("lift_sim" if simulated else "lift")
    lifter = Lifter(find_body(arguments["body"], CONFIG / "lift"), arguments["payload"])
    duration = arguments["min_duration"] or ("0" if preview else GENTLE_DURATION)
    real_time = launching.is_on(arguments["real_time"]) and not preview
    parameters = {
        "body": arguments["body"],
        "preview": preview,
        "priority": PLANNER_PRIORITY * real_time,
        "payload": lifter.payload,
        **dataclasses.asdict(Pace(arguments["max_strain"], min_duration=duration)),
        **dataclasses.asdict(Following(arguments["max_lag_deg"], arguments["max_delay"])),
    }
    description, joints = robot_description(lifter.body), drives(lifter.body)
    actions = [launching.this_computer_only()] if simulated else []
    if not preview:
        topics = f"{namespace}/sim" if simulated else namespace
        description = ros2_control.with_hardware(
            description, joints, hardware, topics, arguments["hardware_parameters"]
        )
        actions += launching.controller_manager(joints, namespace, real_time)
    if hardware == "sim":
        servos = {
            "joints": lifter.body.joints,
            "initial_positions": lifter.end.tolist(),
            "max_speeds": lifter.max_speeds.tolist(),
            "priority": SERVO_PRIORITY * real_time,
        }
        actions.append(launching.own_node("servo", namespace, servos, launching.SIMULATED_DRIVES))
    actions += [
        # The controller must outlive the planner, to finish the stop in its last command.
        launching.own_node("lift_planner", namespace, parameters, [launching.TO_DRIVES], preview),
        launching.state_publisher(description, namespace),
    ]
    if launching.is_on(arguments["rviz"]):
        actions.append(launching.rviz(layout(lifter.height), namespace))
    return actions


def layout(height: float) -> Path:
    """Return the rviz file, with its view scaled to a body of this height [m]."""
    content = yaml.safe_load((CONFIG / "rviz" / "lift.rviz").read_text())
    view = content["Visualization Manager"]["Views"]["Current"]
    view["Distance"] *= height
    view["Focal Point"]["Z"] *= height
    return launching.temporary_yaml(content)
