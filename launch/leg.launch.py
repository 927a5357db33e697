"""The Jansen leg: a preview in rviz, or its crank driven through ros2_control.

This is no medical device.
"""

import dataclasses

from launch import LaunchDescription

from jansen_leg import load_design
from jansen_leg.description import CRANK, robot_description
from jansen_leg.player import CrankPlayer, PlayOptions
from worm_bringup import launching, ros2_control
from worm_bringup.cli.leg import design_source
from worm_common.drives import COMMANDS_TOPIC, STATES_TOPIC, DrivenJoint, Drives

RATE = 100.0
PRIORITY = 40
"""Below ros2_control's 50."""
PLAY_ARGUMENTS = {
    "cadence": "Steps a minute. A crank turn is two steps.",
    "acceleration": "Steps a minute gained each second.",
    "braking": "Steps a minute lost each second.",
    "max_speed": "The crank's speed limit in rad/s.",
    "max_lag_deg": "How far the crank may stray before the leg halts.",
    "max_delay": "How long the crank may trail its set-points, in s.",
}


def generate_launch_description() -> LaunchDescription:
    texts = {
        "design": ("example", "example, default, report, or a file from `worm leg fit`."),
        "hardware": ("none", "none (a preview), sim, mock, topic, or a ros2_control plugin."),
        "hardware_parameters": ("", "A YAML file of the plugin's parameters."),
        "namespace": ("", "By default `leg` with real hardware, and `leg_sim` without."),
        **{key: (str(getattr(PlayOptions(), key)), text) for key, text in PLAY_ARGUMENTS.items()},
    }
    return launching.describe(
        processes,
        texts,
        launching.switch("rviz", True, "Show the leg in rviz."),
        launching.switch("real_time", True, "With ros2_control, run at real-time priority."),
    )


def processes(arguments: dict[str, str]) -> list:
    design = load_design(design_source(arguments["design"]))
    play = PlayOptions(**{key: arguments[key] for key in PLAY_ARGUMENTS})
    CrankPlayer(design.crank, play)  # refuses too fast a cadence before anything starts
    hardware = arguments["hardware"]
    preview, simulated = hardware == "none", hardware in ("none", "sim", "mock")
    namespace = arguments["namespace"] or ("leg_sim" if simulated else "leg")
    timing = {"priority": PRIORITY * (launching.is_on(arguments["real_time"]) and not preview)}
    description = robot_description(design)
    actions = [launching.this_computer_only()] if simulated else []

    # A simulated motor has topics of its own, so that it shares none with a real one.
    if preview:
        wiring = [("commands", "preview/commands"), ("joint_states", "preview/joint_states")]
        to_servo = [wiring[0], (STATES_TOPIC, wiring[1][1]), (COMMANDS_TOPIC, "preview/unused")]
    else:
        wiring = [launching.TO_DRIVES]
        to_servo = launching.SIMULATED_DRIVES
        drives = Drives((DrivenJoint(CRANK, 0.0, play.max_speed, max_effort=0.0),), rate=RATE)
        topics = f"{namespace}/sim" if simulated else namespace
        description = ros2_control.with_hardware(
            description, drives, hardware, topics, arguments["hardware_parameters"]
        )
        actions += launching.controller_manager(drives, namespace, bool(timing["priority"]))
    if hardware in ("none", "sim"):
        motor = {"joints": [CRANK], "initial_positions": [0.0], "max_speeds": [play.max_speed]}
        actions.append(
            launching.own_node("servo", namespace, motor | timing | {"rate": RATE}, to_servo)
        )

    parameters = {"design": arguments["design"], "preview": preview, **dataclasses.asdict(play)}
    actions += [
        launching.own_node(
            "leg_kinematics", namespace, parameters | timing, wiring, required=preview
        ),
        launching.state_publisher(description, namespace, [("joint_states", "linkage_states")]),
    ]
    if launching.is_on(arguments["rviz"]):
        actions.append(launching.rviz("leg.rviz", namespace))
    return actions
