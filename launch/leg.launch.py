"""The Jansen leg: a preview in rviz, or its cranks driven through ros2_control.

This is no medical device.
"""

import dataclasses

from launch import LaunchDescription

from jansen_leg.export.urdf import driven_joints, robot_description
from jansen_leg.player import CrankPlayer, PlayOptions
from worm_bringup import launching
from worm_bringup.builtin import driven_design
from worm_bringup.drives import dynamixel
from worm_bringup.drives.wearer import check_wearer
from worm_bringup.launching.hardware import Hardware, hardware_arguments
from worm_common.safety.drives import COMMANDS_TOPIC, STATES_TOPIC, DrivenJoint, Drives

PLAY_ARGUMENTS = dataclasses.asdict(PlayOptions())
ARGUMENTS = {
    **hardware_arguments("none"),
    **launching.parameter_arguments("leg_kinematics", {"design": "example", "drive": ""}),
    "wearer": (
        "",
        "The measured [thigh, shank] in m of whoever is in the linkage, or none. By default the"
        " design's own, which a real motor refuses if they are a guess or missing.",
    ),
    "namespace": ("", "By default `leg` with real hardware, and `leg_sim` without."),
    **launching.parameter_arguments("leg_kinematics", PLAY_ARGUMENTS),
    "rviz": (True, "Show the leg in rviz."),
}
# The preview's node talks to a servo directly, on topics that no real motor has.
PREVIEW_NODE = [("commands", "preview/commands"), ("joint_states", "preview/joint_states")]
PREVIEW_SERVO = [
    ("commands", "preview/commands"),
    (STATES_TOPIC, "preview/joint_states"),
    (COMMANDS_TOPIC, "preview/unused"),
]


def generate_launch_description() -> LaunchDescription:
    return launching.describe(processes, ARGUMENTS)


def processes(arguments: dict[str, str]) -> list:
    hardware = Hardware(arguments, "leg")
    design = driven_design(arguments["design"], arguments["drive"])
    if arguments["wearer"] or not hardware.simulated:
        check_wearer(design, arguments["wearer"])
    play = PlayOptions(**{key: arguments[key] for key in PLAY_ARGUMENTS})
    if hardware.on_dynamixel:
        play = dataclasses.replace(play, max_speed=min(play.max_speed, dynamixel.CRANK_SPEED))
    CrankPlayer(design.crank, play)  # refuses too fast a cadence before anything starts
    torque = dynamixel.CRANK_TORQUE if hardware.on_dynamixel else 0.0
    joints = [DrivenJoint(name, 0.0, play.max_speed, torque) for name in driven_joints(design)]
    cranks = Drives(tuple(joints))
    model, actions = hardware.bring_up(robot_description(design, play.max_speed), cranks)
    parameters = {"design": arguments["design"], "drive": design.drive, "preview": hardware.preview}
    parameters |= dataclasses.asdict(play)
    if hardware.preview:
        actions.append(hardware.servos(cranks, PREVIEW_SERVO))
        actions.append(hardware.node("leg_kinematics", parameters, PREVIEW_NODE))
    else:
        actions.append(hardware.node("leg_kinematics", parameters))
    if hardware.name == "sim":
        actions.append(hardware.servos(cranks))
    shown = [("joint_states", "linkage_states")]
    actions.append(launching.state_publisher(model, hardware.namespace, shown))
    if launching.is_on(arguments["rviz"]):
        actions.append(launching.rviz("leg.rviz", hardware.namespace))
    return actions
