"""The launch argument `hardware:=`, which means the same for all three machines."""

import subprocess
from collections.abc import Mapping, Sequence

from launch.action import Action
from launch.actions import Shutdown
from launch_ros.actions import Node

from worm_bringup import launching, ros2_control
from worm_common.drives import COMMANDS_TOPIC, STATES_TOPIC, Drives

TO_DRIVES = ("commands", f"{ros2_control.DRIVE_CONTROLLER}/joint_trajectory")
SIMULATED_DRIVES = [(topic, f"sim/{topic}") for topic in (STATES_TOPIC, COMMANDS_TOPIC, "commands")]
"""Simulated drives have topics of their own, so that they share none with real ones."""
PRIORITIES = {
    "simulator": 45,
    "servo": 45,
    "adaptive_controller": 40,
    "leg_kinematics": 40,
    "reference_generator": 30,
}
"""Below ros2_control's 50. The other nodes get 20."""


def hardware_arguments(default: str) -> launching.Arguments:
    """Return the arguments that `Hardware` reads, but for `namespace`."""
    preview = "none (a preview), " if default == "none" else ""
    return {
        "hardware": (default, f"{preview}sim, mock, topic, or the name of a ros2_control plugin."),
        "hardware_parameters": ("", "A YAML file of the plugin's parameters."),
        "real_time": (True, "With ros2_control, run the control nodes at real-time priority."),
    }


class Hardware:
    """What drives a machine. The default namespace is `machine`, with `_sim` unless it is real."""

    def __init__(self, arguments: Mapping[str, str], machine: str) -> None:
        self.name, self._parameter_file = arguments["hardware"], arguments["hardware_parameters"]
        self.preview, self.simulated = self.name == "none", self.name in ("none", "sim", "mock")
        self.namespace = arguments["namespace"] or machine + "_sim" * self.simulated
        self._real_time = launching.is_on(arguments["real_time"]) and not self.preview

    def bring_up(self, description: str, drives: Drives) -> tuple[str, list[Action]]:
        """Return the URDF to publish, and the actions that come before the machine's own nodes."""
        actions: list[Action] = [launching.this_computer_only()] if self.simulated else []
        if self.preview:
            return description, actions
        topics = self.namespace + "/sim" * self.simulated
        description = ros2_control.with_hardware(
            description, drives, self.name, topics, self._parameter_file
        )
        return description, [*actions, *self._controller_manager(drives)]

    def node(
        self,
        name: str,
        parameters: Mapping[str, object],
        remappings: Sequence[tuple[str, str]] = (TO_DRIVES,),
    ) -> Node:
        """Start a control node. ros2_control must outlive it, to hold the joints."""
        return self._prioritised(name, parameters, remappings, required=self.preview)

    def far_side(
        self,
        name: str,
        parameters: Mapping[str, object],
        remappings: Sequence[tuple[str, str]] = SIMULATED_DRIVES,
    ) -> Node:
        """Start the node that stands in for the drives."""
        return self._prioritised(name, parameters, remappings, required=True)

    def servos(
        self, drives: Drives, remappings: Sequence[tuple[str, str]] = SIMULATED_DRIVES
    ) -> Node:
        parameters = {
            "joints": [joint.name for joint in drives.joints],
            "initial_positions": [float(joint.initial) for joint in drives.joints],
            "max_speeds": [float(joint.max_speed) for joint in drives.joints],
            "rate": drives.rate,
        }
        return self.far_side("servo", parameters, remappings)

    def _prioritised(
        self,
        name: str,
        parameters: Mapping[str, object],
        remappings: Sequence[tuple[str, str]],
        required: bool,
    ) -> Node:
        parameters = {**parameters, "priority": PRIORITIES.get(name, 20) * self._real_time}
        return launching.own_node(name, self.namespace, parameters, remappings, required)

    def _controller_manager(self, drives: Drives) -> list[Node]:
        # It raises only its control thread's priority, but commands pass through its other threads.
        raise_all = "chrt --fifo 35"
        allowed = (
            self._real_time
            and subprocess.run([*raise_all.split(), "true"], capture_output=True).returncode == 0
        )
        settings = launching.temporary_yaml(ros2_control.controller_settings(drives))
        manager = Node(
            package="controller_manager",
            executable="ros2_control_node",
            namespace=self.namespace,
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
            namespace=self.namespace,
            arguments=[*controllers, "--param-file", str(settings)],
            # Without its controllers, the machine would wait for joint states for ever.
            on_exit=lambda exited, _: [Shutdown()] if exited.returncode else [],
        )
        return [manager, spawner]
