"""The pieces that the launch files are made of."""

import atexit
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from launch.action import Action
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handler import EventHandler
from launch.events import ExecutionComplete
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from worm_bringup.builtin import CONFIG
from worm_common.ros.parameter_help import meaning
from worm_common.settings.records import convert_key
from worm_common.settings.yaml_text import parse_yaml

OWN_TRANSFORMS = [("/tf", "tf"), ("/tf_static", "tf_static")]
Arguments = Mapping[str, tuple[str | bool, str]]
"""Each argument's default and help text. Read one that is true or false with `is_on`."""


def describe(
    processes: Callable[[dict[str, str]], list[Action]], arguments: Arguments
) -> LaunchDescription:
    """Declare the arguments, and start what `processes` makes of their values."""
    words = ["true", "false", "True", "False", "1", "0"]
    declared = (
        DeclareLaunchArgument(name, default_value=default, description=text)
        if isinstance(default, str)
        else DeclareLaunchArgument(
            name, default_value=str(default).lower(), description=text, choices=words
        )
        for name, (default, text) in arguments.items()
    )
    start = OpaqueFunction(function=lambda context: processes(context.launch_configurations))
    return LaunchDescription([*declared, start])


def parameter_arguments(node: str, defaults: Mapping[str, object]) -> Arguments:
    """Return the arguments that pass on these parameters of a node."""
    return {
        name: (default if isinstance(default, bool) else str(default), meaning(node, name))
        for name, default in defaults.items()
    }


def is_on(value: str) -> bool:
    return value.lower() in ("true", "1")


def numbers(arguments: Mapping[str, str], name: str, kind: Any) -> dict[str, list[float]]:
    """Return an argument such as `[1, 2.5]` as a parameter, or none if it is empty."""
    text = arguments[name]
    return {name: list(convert_key(name, parse_yaml(text, name), kind))} if text else {}


def this_computer_only() -> SetEnvironmentVariable:
    """Keep the traffic of the processes that start after this off the network."""
    return SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")


def failure(cause: str) -> list[Action]:
    """Return the actions that end the launch with this cause, and with the exit code 1."""

    def fail(_: LaunchContext) -> None:
        raise RuntimeError(cause)

    # In an event of its own, since the error would skip the other handlers of the present one.
    event = ExecutionComplete(action=(failing := OpaqueFunction(function=fail)))
    handler = EventHandler(matcher=lambda other: other is event, entities=failing)
    return [RegisterEventHandler(handler), EmitEvent(event=event)]


def then(*actions: Action, advice: str = "") -> Callable[[Any, LaunchContext], list[Action]]:
    """Return an `on_exit` that goes on with `actions`, or ends the launch if the process failed."""

    def on_exit(exited: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        cause = f"{exited.process_name} has ended with code {exited.returncode}. {advice}"
        return failure(cause.strip()) if exited.returncode else list(actions)

    return on_exit


def own_node(
    name: str,
    namespace: str,
    parameters: Mapping[str, Any],
    remappings: Sequence[tuple[str, str]] = (),
    required: bool = True,
    **options: Any,
) -> Node:
    """Start one of this package's nodes. The end of a required node ends the launch.

    Any other is started again, idle, while ros2_control goes on holding the joints.
    `options` go to launch's `Node`.
    """
    return Node(
        package="worm_bringup",
        executable=f"worm_{name}",
        exec_name=f"worm_{name}",  # or the log names it after its prefix
        namespace=namespace,
        parameters=[{key: _as_given(value) for key, value in parameters.items()}],
        remappings=[*OWN_TRANSFORMS, *remappings],
        output="screen",
        respawn=not required,
        respawn_delay=1.0,
        **{"on_exit": then(Shutdown()) if required else None, **options},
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
        on_exit=then(Shutdown()),
    )


def rviz(layout: str, namespace: str, scale: float = 1.0, prefix: str = "") -> Node:
    """Start rviz with a file from config/rviz, for a machine `scale` times that file's size.

    `prefix` goes before the names of its frames.
    """
    content = yaml.safe_load((CONFIG / "rviz" / layout).read_bytes())
    manager = content["Visualization Manager"]
    view = manager["Views"]["Current"]
    if prefix:
        for owner, key in (manager["Global Options"], "Fixed Frame"), (view, "Target Frame"):
            owner[key] = prefix + owner[key]
        for display in manager["Displays"]:
            if display["Class"].endswith("/RobotModel"):
                display["TF Prefix"] = prefix.removesuffix("/")
    view["Distance"] *= scale
    view["Focal Point"]["Z"] *= scale
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=["-d", str(temporary_yaml(content))],
        remappings=OWN_TRANSFORMS,
    )


def temporary_folder() -> Path:
    """Make a folder that lasts as long as the launch."""
    folder = tempfile.mkdtemp(prefix="worm_")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def temporary_yaml(content: Mapping[str, Any]) -> Path:
    path = temporary_folder() / "settings.yaml"
    path.write_text(yaml.safe_dump(content), encoding="utf-8")
    return path


def _as_given(value: Any) -> Any:
    """Stop launch from parsing text as YAML."""
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value
