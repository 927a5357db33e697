"""The launch argument `hardware:=`, which means the same for all three machines."""

import functools
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.action import Action
from launch.actions import Shutdown
from launch_ros.actions import Node

from worm_bringup import launching, ros2_control
from worm_bringup.ending import Ending, Role
from worm_bringup.hardware_choice import checked_hardware, installed_plugins
from worm_common.drives import COMMANDS_TOPIC, STATES_TOPIC, Drives
from worm_common.memory import machine_folder, usual_memory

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
_STARTING_DESCRIPTION = "hardware/robot_description"
_DRIVER_START_LIMIT = "30"
"""[s] for the controller manager to come up. It never does if its driver fails to load."""
Remappings = Sequence[tuple[str, str]]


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
        self.name = checked_hardware(arguments["hardware"], installed_plugins())
        self._parameter_file = arguments["hardware_parameters"]
        self.preview, self.simulated = self.name == "none", self.name in ("none", "sim", "mock")
        self.namespace = arguments["namespace"] or machine + "_sim" * self.simulated
        self._real_time = launching.is_on(arguments["real_time"]) and not self.preview
        self._ending = Ending()
        passing = launching.temporary_folder()
        lasting = passing if self.preview else usual_memory()
        self.launch_folder: Path = machine_folder(passing, self.namespace)
        self.memory_folder: Path = machine_folder(lasting, self.namespace)
        self._common = {
            "memory": str(lasting),
            "launch_memory": str(passing),
            "simulated": self.simulated,
            "park": not self.preview,
            "ctrl_c_forces": False,  # the launch counts them: it may be ending for another reason
        }

    def bring_up(
        self, description: str, drives: Drives, unparked: Callable[[], bool] = lambda: False
    ) -> tuple[str, list[Action]]:
        """Return the URDF to publish, and the actions that come before the machine's own nodes.

        At the launch's end the drives hold on for as long as `unparked` is true.
        """
        actions: list[Action] = [launching.this_computer_only()] if self.simulated else []
        if self.preview:
            return description, actions
        topics = self.namespace + "/sim" * self.simulated
        description = ros2_control.with_hardware(
            description, drives, self.name, topics, self._parameter_file
        )
        self._ending.unparked = unparked
        return description, [
            *actions,
            self._ending.action(),
            self._own(Role.STAYS, "safety", {}, ()),
            *self._controller_manager(description, drives),
        ]

    def node(
        self, name: str, parameters: Mapping[str, object], remappings: Remappings = (TO_DRIVES,)
    ) -> Node:
        """Start a control node. ros2_control must outlive it, to hold the joints."""
        return self._own(Role.PARKS, name, parameters, remappings)

    def observer(self, name: str, parameters: Mapping[str, object]) -> Node:
        """Start a node that commands nothing, and goes on reporting while the machine parks."""
        return self._own(Role.STAYS, name, parameters, ())

    def far_side(
        self, name: str, parameters: Mapping[str, object], remappings: Remappings = SIMULATED_DRIVES
    ) -> Node:
        """Start the node that stands in for the drives."""
        return self._own(Role.HOLDS, name, parameters, remappings)

    def servos(self, drives: Drives, remappings: Remappings = SIMULATED_DRIVES) -> Node:
        parameters = {
            "joints": [joint.name for joint in drives.joints],
            "initial_positions": [float(joint.initial) for joint in drives.joints],
            "max_speeds": [float(joint.max_speed) for joint in drives.joints],
            "rate": drives.rate,
        }
        return self.far_side("servo", parameters, remappings)

    def _own(
        self, role: Role, name: str, parameters: Mapping[str, object], remappings: Remappings
    ) -> Node:
        priority = PRIORITIES.get(name, 20) * (self._real_time and role is not Role.STAYS)
        parameters = {**self._common, **parameters, "priority": priority}
        required = self.preview or role is Role.HOLDS
        make = functools.partial(
            launching.own_node, name, self.namespace, parameters, remappings, required
        )
        return make() if self.preview else self._ending.process(role, make)

    def _controller_manager(self, description: str, drives: Drives) -> list[Node]:
        """The controller holds the joints where it finds them, so it waits for their report."""
        settings = launching.temporary_yaml(ros2_control.controller_settings(drives))
        joints = {"joints": [joint.name for joint in drives.joints]}
        reader, driver = "joint_state_broadcaster", ros2_control.DRIVE_CONTROLLER
        if ros2_control.is_over_topics(self.name):
            # This plugin sends commands from the moment that it loads, so it must wait too.
            states = "sim/" * self.simulated + STATES_TOPIC
            topics = [("readings", states), ("description", _STARTING_DESCRIPTION)]
            spawner = self._spawner(settings, [reader, driver])
            return [
                self._manager(settings, [("robot_description", _STARTING_DESCRIPTION)]),
                self._waiter(joints | {"description": description}, topics, spawner),
            ]
        spawner = self._spawner(settings, [driver])
        waiter = self._waiter(joints, [("readings", "joint_states")], spawner)
        return [self._manager(settings, []), self._spawner(settings, [reader], waiter)]

    def _manager(self, settings: Path, remappings: Remappings) -> Node:
        # It raises only its control thread's priority, but commands pass through its other threads.
        raise_all = "chrt --fifo 35"
        allowed = (
            self._real_time
            and subprocess.run([*raise_all.split(), "true"], capture_output=True).returncode == 0
        )
        make = functools.partial(
            Node,
            package="controller_manager",
            executable="ros2_control_node",
            namespace=self.namespace,
            parameters=[settings],
            remappings=remappings,
            exec_name="ros2_control_node",
            output="screen",
            on_exit=Shutdown(),
        )
        return self._ending.process(Role.HOLDS, make, raise_all * allowed)

    def _waiter(self, parameters: Mapping[str, object], topics: Remappings, then: Node) -> Node:
        name = "wait_for_drives"
        return launching.own_node(name, self.namespace, parameters, topics, on_exit=_then(then))

    def _spawner(self, settings: Path, controllers: Sequence[str], *then: Node) -> Node:
        limit = "--controller-manager-timeout", _DRIVER_START_LIMIT
        return Node(
            package="controller_manager",
            executable="spawner",
            namespace=self.namespace,
            arguments=[*controllers, "--param-file", str(settings), *limit],
            on_exit=_then(*then),
        )


def _then(*actions: Action) -> Callable[[Any, Any], list[Action]]:
    """Go on after a step of the start. If it failed, the machine would wait for ever."""
    return lambda exited, _: [Shutdown()] if exited.returncode else list(actions)
