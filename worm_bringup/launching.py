"""The pieces that the launch files are made of."""

import atexit
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from worm_bringup import ros2_control
from worm_bringup.builtin import CONFIG
from worm_common.drives import COMMANDS_TOPIC, STATES_TOPIC, Drives

OWN_TRANSFORMS = [("/tf", "tf"), ("/tf_static", "tf_static")]
TO_DRIVES = ("commands", f"{ros2_control.DRIVE_CONTROLLER}/joint_trajectory")
SIMULATED_DRIVES = [(topic, f"sim/{topic}") for topic in (STATES_TOPIC, COMMANDS_TOPIC, "commands")]


def describe(
    processes: Callable[[dict[str, str]], list[Any]],
    arguments: Mapping[str, tuple[str, str]],
    *switches: DeclareLaunchArgument,
) -> LaunchDescription:
    """Declare each argument's default and help text, and start what `processes` makes of them."""
    declared = (
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    )
    start = OpaqueFunction(function=lambda context: processes(context.launch_configurations))
    return LaunchDescription([*declared, *switches, start])


def switch(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    """Declare a true/false argument. Read it with `is_on`."""
    words = ["true", "false", "True", "False", "1", "0"]
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), description=description, choices=words
    )


def is_on(value: str) -> bool:
    return value.lower() in ("true", "1")


def this_computer_only() -> SetEnvironmentVariable:
    """Keep the traffic of the processes that start after this off the network."""
    return SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")


def own_node(
    name: str,
    namespace: str,
    parameters: Mapping[str, Any],
    remappings: Sequence[tuple[str, str]] = (),
    required: bool = True,
) -> Node:
    """Start one of this package's nodes. The end of a required node ends the launch.

    Any other is started again, idle, while ros2_control goes on holding the joints.
    """
    return Node(
        package="worm_bringup",
        executable=f"worm_{name}",
        namespace=namespace,
        parameters=[{key: _as_given(value) for key, value in parameters.items()}],
        remappings=[*OWN_TRANSFORMS, *remappings],
        output="screen",
        on_exit=Shutdown() if required else None,
        respawn=not required,
        respawn_delay=1.0,
    )


def state_publisher(
    description: str, namespace: str, remappings: Sequence[tuple[str, str]] = ()
) -> Node:
    return Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        namespace=namespace,
        parameters=[{"robot_description": _as_given(description), "publish_frequency": 30.0}],
        remappings=[*OWN_TRANSFORMS, *remappings],
        on_exit=Shutdown(),
    )


def rviz(
    layout: str | Path,
    namespace: str,
    sim_time: bool = False,
    remappings: Sequence[tuple[str, str]] = (),
) -> Node:
    """Start rviz with a file from config/rviz, or any other by its full path."""
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(CONFIG / "rviz" / layout)],
        parameters=[{"use_sim_time": sim_time}],
        remappings=[*OWN_TRANSFORMS, *remappings],
    )


def controller_manager(drives: Drives, namespace: str, real_time: bool = True) -> list[Node]:
    """Start ros2_control on the `robot_description` of this namespace."""
    # It raises only its control thread's priority, but commands pass through its other threads.
    raise_all = "chrt --fifo 35"
    allowed = (
        real_time
        and subprocess.run([*raise_all.split(), "true"], capture_output=True).returncode == 0
    )
    settings = temporary_yaml(ros2_control.controller_settings(drives))
    manager = Node(
        package="controller_manager",
        executable="ros2_control_node",
        namespace=namespace,
        parameters=[settings],
        exec_name="ros2_control_node",
        prefix=raise_all if allowed else None,
        output="screen",
        on_exit=Shutdown(),
    )
    controllers = ["joint_state_broadcaster", ros2_control.DRIVE_CONTROLLER]
    spawner = Node(
        package="controller_manager",
        executable="spawner",
        namespace=namespace,
        arguments=[*controllers, "--param-file", str(settings)],
    )
    return [manager, spawner]


def temporary_yaml(content: Mapping[str, Any]) -> Path:
    """Write a file that lasts as long as the launch."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(content, file)
    path = Path(file.name)
    atexit.register(path.unlink)
    return path


def _as_given(value: Any) -> Any:
    """Stop launch from parsing text as YAML."""
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
