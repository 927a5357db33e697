"""A machine's `Drives` as ros2_control wants them: the URDF block and the controllers' settings."""

from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from worm_bringup.drives.plugin_parameters import read_plugin_parameters
from worm_common.output import urdf
from worm_common.safety.drives import COMMAND_TIMEOUT, COMMANDS_TOPIC, STATES_TOPIC, Drives

DRIVE_CONTROLLER = "drive_controller"
_QUANTITIES = ("position", "velocity", "effort")
_TOPIC_PLUGIN = "joint_state_topic_hardware_interface/JointStateTopicSystem"
TOPIC_PLUGINS = _TOPIC_PLUGIN, "topic_based_ros2_control/TopicBasedSystem"  # its former name
PLUGINS = {
    "sim": _TOPIC_PLUGIN,
    "topic": _TOPIC_PLUGIN,
    "mock": "mock_components/GenericSystem",
    "dynamixel": "dynamixel_hardware_interface/DynamixelHardware",
}
REGISTER_READER = "servo_registers"


def plugin_of(block: Element) -> str:
    return block.findtext("hardware/plugin", "").strip()


def states_topic(description: str) -> str:
    """Return the topic on which the URDF's drives report, or "" if they are not behind topics."""
    for block in fromstring(description).iterfind("ros2_control"):
        if plugin_of(block) in TOPIC_PLUGINS:
            path = "hardware/param[@name='joint_states_topic']"
            return block.findtext(path, "/robot_joint_states").strip()
    return ""


def new_block(plugin: str, parameters: Mapping[str, str]) -> Element:
    system = Element("ros2_control", name="drives", type="system")
    device = urdf.add(system, "hardware")
    urdf.add(device, "plugin").text = plugin
    add_parameters(device, parameters)
    return system


def with_blocks(description: str, blocks: Iterable[Element]) -> str:
    robot = fromstring(description)
    robot.extend(blocks)
    return urdf.to_text(robot)


def with_hardware(
    description: str, drives: Drives, hardware: str, namespace: str, parameter_file: str = ""
) -> str:
    """Return the URDF with a ros2_control block for `sim`, `mock`, `topic` or a plugin's name."""
    plugin = PLUGINS.get(hardware, hardware)
    names = [joint.name for joint in drives.joints]
    parameters, joint_parameters = (
        read_plugin_parameters(parameter_file, names) if parameter_file else ({}, {})
    )
    if plugin == _TOPIC_PLUGIN:
        parameters = {
            "joint_commands_topic": absolute(namespace, COMMANDS_TOPIC),
            "joint_states_topic": absolute(namespace, STATES_TOPIC),
            "trigger_joint_command_threshold": "-1",  # or commands stop while the joints rest
        } | parameters
    system = new_block(plugin, parameters)
    for driven in drives.joints:
        joint = urdf.add(system, "joint", name=driven.name)
        add_parameters(joint, joint_parameters.get(driven.name, {}))
        urdf.add(joint, "command_interface", name=drives.interface)
        for name in state_interfaces(drives, plugin):
            state = urdf.add(joint, "state_interface", name=name)
            if hardware == "mock":
                initial = driven.initial if name == "position" else 0.0
                add_parameters(state, {"initial_value": f"{initial:.9g}"})
    return with_blocks(description, [system])


def starting_from(description: str, positions: Mapping[str, float]) -> str:
    """Return the URDF with every interface at rest at these positions, in place of NaN."""
    robot = fromstring(description)
    for joint in robot.iterfind("ros2_control/joint"):
        for interface in [*joint.iter("command_interface"), *joint.iter("state_interface")]:
            is_position = interface.get("name") == "position"
            value = positions.get(joint.attrib["name"], 0.0) if is_position else 0.0
            add_parameters(interface, {"initial_value": repr(float(value))})
    return urdf.to_text(robot)


def controller_settings(
    drives: Drives, registers: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return the parameter file of the manager and its controllers, valid in any namespace.

    `registers` are the parameters of a second broadcaster, for the states of `<gpio>` parts.
    """
    names = [joint.name for joint in drives.joints]
    trajectory: dict[str, Any] = {
        "joints": names,
        "command_interfaces": [drives.interface],
        "state_interfaces": state_interfaces(drives)[:2],
        "cmd_timeout": COMMAND_TIMEOUT,
        "allow_nonzero_velocity_at_trajectory_end": True,
        # Hold the measured position. ODrive's plugin starts with a command of 0.
        "set_last_command_interface_value_as_state_on_activation": False,
    }
    if drives.interface == "effort":
        trajectory["gains"] = {
            joint.name: {
                "p": float(joint.p_gain),
                "d": float(joint.d_gain),
                "u_clamp_max": float(joint.max_feedback or joint.max_effort),
                "u_clamp_min": -float(joint.max_feedback or joint.max_effort),
            }
            for joint in drives.joints
        }
    broadcaster = "joint_state_broadcaster/JointStateBroadcaster"
    nodes: dict[str, dict[str, Any]] = {
        "controller_manager": {
            "update_rate": round(drives.rate),
            DRIVE_CONTROLLER: {"type": "joint_trajectory_controller/JointTrajectoryController"},
            "joint_state_broadcaster": {"type": broadcaster},
        },
        DRIVE_CONTROLLER: trajectory,
        "joint_state_broadcaster": {"joints": list(names), "interfaces": state_interfaces(drives)},
    }
    if registers:
        nodes["controller_manager"][REGISTER_READER] = {"type": broadcaster}
        nodes[REGISTER_READER] = {**registers, "use_local_topics": True}
    return {f"/**/{node}": {"ros__parameters": values} for node, values in nodes.items()}


def absolute(namespace: str, topic: str) -> str:
    return "/".join(["", *filter(None, namespace.split("/")), topic])


def state_interfaces(drives: Drives, plugin: str = "") -> list[str]:
    # The topic plugin shuts down if the far side reports a value that has no interface.
    needs_all = drives.interface == "effort" or plugin in TOPIC_PLUGINS
    return list(_QUANTITIES) if needs_all else ["position"]


def add_parameters(parent: Element, parameters: Mapping[str, str]) -> None:
    for name, value in parameters.items():
        urdf.add(parent, "param", name=name).text = value
