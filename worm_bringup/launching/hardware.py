"""The launch argument `hardware:=`, which means the same for all three machines."""

import functools
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.action import Action
from launch.actions import ExecuteProcess, RegisterEventHandler
from launch.event_handlers import OnProcessIO
from launch_ros.actions import Node

from worm_bringup import launching
from worm_bringup.drives import dynamixel, ros2_control
from worm_bringup.drives.hardware_names import checked_hardware, installed_plugins
from worm_bringup.drives.own_block import is_block_file, read_blocks
from worm_bringup.launching.ending import Ending, Role
from worm_common.dynamixel.health import WATCHED
from worm_common.errors import InputError
from worm_common.safety.drives import COMMANDS_TOPIC, STATES_TOPIC, Drives
from worm_common.safety.memory import machine_folder, usual_memory

TO_DRIVES = ("commands", f"{ros2_control.DRIVE_CONTROLLER}/joint_trajectory")
SIMULATED_DRIVES = [(topic, f"sim/{topic}") for topic in (STATES_TOPIC, COMMANDS_TOPIC, "commands")]
"""Simulated drives have topics of their own, so that they share none with real ones."""
PRIORITIES = {
    "servo_bus": 45,
    "simulator": 45,
    "servo": 45,
    "adaptive_controller": 40,
    "leg_kinematics": 40,
    "reference_generator": 30,
}
"""Below the 50 of ros2_control's control thread."""
_OTHER_NODES_PRIORITY, _MANAGERS_PRIORITY = 20, 35
_STARTING_DESCRIPTION = "hardware/robot_description"
_DRIVER_START_LIMIT = "30"
"""[s] for the controller manager to come up."""
_DRIVER_HAS_FAILED = b"Could not load and initialize hardware"
_NO_DRIVER = "The driver did not load. Its own message is above: check its parameters and its port."
Remappings = Sequence[tuple[str, str]]


def hardware_arguments(default: str) -> launching.Arguments:
    """Return the arguments that `Hardware` reads, but for `namespace`."""
    preview = "none (a preview), " if default == "none" else ""
    return {
        "hardware": (
            default,
            f"{preview}sim, mock, topic, dynamixel, the name of a ros2_control plugin, or an .xml"
            " or .urdf file with a <ros2_control> block.",
        ),
        "port": ("", "The serial port for hardware:=dynamixel, or sim for emulated servos."),
        "hardware_parameters": ("", "A YAML file of the plugin's parameters."),
        "real_time": (True, "With ros2_control, run the control nodes at real-time priority."),
    }


class Hardware:
    """What drives a machine. The default namespace is `machine`, with `_sim` unless it is real."""

    def __init__(self, arguments: Mapping[str, str], machine: str) -> None:
        self.name = checked_hardware(arguments["hardware"], installed_plugins())
        self._parameter_file = arguments["hardware_parameters"]
        self.on_dynamixel, self._port = self.name == "dynamixel", arguments["port"]
        if self._port and not self.on_dynamixel:
            raise InputError(f"port:={self._port} would be ignored without hardware:=dynamixel.")
        if self._parameter_file and is_block_file(self.name):
            raise InputError(f"hardware_parameters would be ignored. Put them in {self.name}.")
        self.preview, self.emulated = self.name == "none", self._port.lower() == "sim"
        # Emulated servos may also run apart from the launch, behind a port of their own.
        self._on_terminal = self.emulated or Path(self._port).resolve().is_relative_to("/dev/pts")
        self.simulated = self.emulated or self.name in ("none", "sim", "mock")
        self.namespace = arguments["namespace"] or machine + "_sim" * self.simulated
        self._real_time = launching.is_on(arguments["real_time"]) and not self.preview
        self._ending = Ending(self.simulated)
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
        self,
        description: str,
        drives: Drives,
        unparked: Callable[[], bool] = lambda: False,
        emulation: Mapping[str, object] | None = None,
    ) -> tuple[str, list[Action]]:
        """Return the URDF to publish, and the actions that come before the machine's own nodes.

        At the launch's end the drives hold on for as long as `unparked` is true. `emulation` has
        the parameters that tell emulated servos what they move.
        """
        actions: list[Action] = [launching.this_computer_only()] if self.simulated else []
        if self.preview:
            return description, actions
        self._ending.unparked = unparked
        listener = OnProcessIO(on_stdout=_notice_failed_driver, on_stderr=_notice_failed_driver)
        actions += [self._ending.action(), RegisterEventHandler(listener)]
        actions.append(self._own(Role.STAYS, "safety", {}, ()))
        if self.on_dynamixel:
            description, processes = self._dynamixel(description, drives, emulation or {})
            return description, [*actions, *processes]
        if is_block_file(self.name):
            blocks = read_blocks(self.name, description, drives, installed_plugins())
            description = ros2_control.with_blocks(description, blocks)
        else:
            topics = self.namespace + "/sim" * self.simulated
            description = ros2_control.with_hardware(
                description, drives, self.name, topics, self._parameter_file
            )
        return description, [*actions, *self._controller_manager(description, drives)]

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
        halts = role is not Role.STAYS or name == "servo_watch"
        priority = PRIORITIES.get(name, _OTHER_NODES_PRIORITY) * (self._real_time and halts)
        parameters = {**self._common, **parameters, "priority": priority}
        required = self.preview or role is Role.HOLDS
        make = functools.partial(
            launching.own_node, name, self.namespace, parameters, remappings, required
        )
        return make() if self.preview else self._ending.process(role, make)

    def _dynamixel(
        self, description: str, drives: Drives, emulation: Mapping[str, object]
    ) -> tuple[str, list[Action]]:
        port = str(launching.temporary_folder() / "port") if self.emulated else self._port
        servos = dynamixel.Servos(drives, port, self._parameter_file)
        description = ros2_control.with_blocks(description, [servos.block()])
        wiring = {"port": port, "joints": list(servos.ids), "ids": list(servos.ids.values())}
        reader, gpios = ros2_control.REGISTER_READER, list(map(dynamixel.gpio_name, servos.ids))
        topics = [("registers", f"{reader}/dynamic_joint_states")]
        watch = self._own(Role.STAYS, "servo_watch", wiring, topics)
        registers = {"joints": gpios, "interfaces": list(WATCHED)}
        driver = self._controller_manager(description, drives, registers)
        if not self.emulated:
            dynamixel.check_port(port)
            return description, [watch, *driver]
        # The driver gives up on a port that is not there within a second.
        wait = ["sh", "-c", 'until [ -e "$0" ]; do sleep 0.1; done', port]
        return description, [
            watch,
            self.far_side("servo_bus", {**emulation, **wiring}, ()),
            ExecuteProcess(cmd=wait, name="wait_for_port", on_exit=launching.then(*driver)),
        ]

    def _controller_manager(
        self, description: str, drives: Drives, registers: Mapping[str, Any] | None = None
    ) -> list[Node]:
        """The controller holds the joints where it finds them, so it waits for their report."""
        settings = launching.temporary_yaml(ros2_control.controller_settings(drives, registers))
        joints = {"joints": [joint.name for joint in drives.joints]}
        reader, driver = "joint_state_broadcaster", ros2_control.DRIVE_CONTROLLER
        if states := ros2_control.states_topic(description):
            # This plugin sends commands from the moment that it loads, so it must wait too.
            topics = [("readings", states), ("description", _STARTING_DESCRIPTION)]
            spawner = self._spawner(settings, [reader, driver])
            return [
                self._manager(settings, [("robot_description", _STARTING_DESCRIPTION)]),
                self._waiter(joints | {"description": description}, topics, spawner),
            ]
        if registers:
            # ROBOTIS' driver has read every servo by now. The machine may start once the registers
            # are found sound, so they come last.
            controllers = reader, driver, ros2_control.REGISTER_READER
            return [self._manager(settings, []), self._spawner(settings, controllers)]
        spawner = self._spawner(settings, [driver])
        waiter = self._waiter(joints, [("readings", "joint_states")], spawner)
        return [self._manager(settings, []), self._spawner(settings, [reader], waiter)]

    def _manager(self, settings: Path, remappings: Remappings) -> Node:
        # It raises only its control thread's priority, but commands pass through its other threads.
        raise_all = f"chrt --fifo {_MANAGERS_PRIORITY}"
        allowed = (
            self._real_time
            and not self._on_terminal
            and subprocess.run([*raise_all.split(), "true"], capture_output=True).returncode == 0
        )
        # The driver waits busily, so in real time it would starve the kernel's pseudo-terminal.
        ordinary = [{"thread_priority": 0}] * self._on_terminal
        make = functools.partial(
            Node,
            package="controller_manager",
            executable="ros2_control_node",
            namespace=self.namespace,
            parameters=[settings, *ordinary],
            remappings=remappings,
            exec_name="ros2_control_node",
            output="screen",
            on_exit=_after_manager,
        )
        return self._ending.process(Role.HOLDS, make, raise_all * allowed)

    def _waiter(self, parameters: Mapping[str, object], topics: Remappings, then: Node) -> Node:
        name = "wait_for_drives"
        return launching.own_node(
            name, self.namespace, parameters, topics, on_exit=launching.then(then)
        )

    def _spawner(self, settings: Path, controllers: Sequence[str], *then: Node) -> Node:
        limit = "--controller-manager-timeout", _DRIVER_START_LIMIT
        return Node(
            package="controller_manager",
            executable="spawner",
            namespace=self.namespace,
            arguments=[*controllers, "--param-file", str(settings), *limit],
            on_exit=launching.then(*then, advice="The controllers did not start: see above."),
        )


def _after_manager(exited: Any, context: Any) -> list[Action]:
    if context.is_shutdown:
        return []
    cause = f"The controller manager has died, with code {exited.returncode}."
    return launching.failure(f"{cause} The drives are left to their own watchdog.")


def _notice_failed_driver(output: Any) -> list[Action]:
    """The manager would stay up, and wait for another description."""
    return launching.failure(_NO_DRIVER) if _DRIVER_HAS_FAILED in output.text else []
