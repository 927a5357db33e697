"""`hardware:=dynamixel`: the block for ROBOTIS' driver, with one XL330-M288 on each joint."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

from worm_bringup.drives.plugin_parameters import Parameters, read_plugin_parameters
from worm_bringup.drives.ros2_control import PLUGINS, add_parameters, new_block
from worm_common.dynamixel import xl330
from worm_common.dynamixel.health import WATCHED
from worm_common.errors import InputError
from worm_common.output import urdf
from worm_common.safety.drives import DrivenJoint, Drives

WATCHDOG = 0.5
"""[s] of silence until a servo ignores goals. It has stopped long before, at the last one."""
CRANK_TORQUE, CRANK_SPEED = 0.75 * xl330.STALL_TORQUE, 0.7 * xl330.NO_LOAD_SPEED
"""[N m] and [rad/s] for the leg. The servo limits its voltage, so less torque is less speed."""
_SLOWEST_ADAPTER = 2  # [ms]
_IDS = range(253)
_OURS = ("type", "Operating Mode", "Bus Watchdog", "Reboot", "Torque Enable", "Drive Mode")
"""What the safety of the machine rests on."""


def gpio_name(joint: str) -> str:
    return f"{joint}_servo"


class Servos:
    """The servos on `port`. `parameter_file` adds the driver's parameters, and registers."""

    def __init__(self, drives: Drives, port: str, parameter_file: str = "") -> None:
        if drives.interface != "position":
            raise InputError(
                "hardware:=dynamixel needs `robot.drive: position`. Start from scenario:=xl330."
            )
        names = [joint.name for joint in drives.joints]
        own, given = read_plugin_parameters(parameter_file, names) if parameter_file else ({}, {})
        self.port, self._own = port, own
        self._registers = {
            joint.name: _registers(joint, number, given.get(joint.name, {}), parameter_file)
            for number, joint in enumerate(drives.joints, start=1)
        }
        self.ids = {name: int(registers["ID"]) for name, registers in self._registers.items()}
        if len(set(self.ids.values()) & set(_IDS)) < len(names):
            listed = ", ".join(f"{name} has {number}" for name, number in self.ids.items())
            raise InputError(f"{parameter_file}: each servo needs its own ID, 0 to 252: {listed}.")
        if "port_name" in own:
            raise InputError(f"{parameter_file}: give the port as port:=, not as port_name.")

    def block(self) -> Element:
        count = str(len(self.ids))
        parameters = {
            "port_name": self.port,
            "baud_rate": "1000000",
            "number_of_joints": count,
            "number_of_transmissions": count,
            "dynamixel_model_folder": "/param/dxl_model",
            "disable_torque_at_init": "true",  # a killed manager leaves it on
        }
        system = new_block(PLUGINS["dynamixel"], parameters | self._own)
        for name in self.ids:
            joint = urdf.add(system, "joint", name=name)
            urdf.add(joint, "command_interface", name="position")
            urdf.add(joint, "state_interface", name="position")
        for name, registers in self._registers.items():
            gpio = urdf.add(system, "gpio", name=gpio_name(name))
            add_parameters(gpio, registers)
            urdf.add(gpio, "command_interface", name="Goal Position")
            for register in WATCHED:
                urdf.add(gpio, "state_interface", name=register)
        return system


def check_one_turn(names: Sequence[str], ranges: Sequence[tuple[float, float]]) -> None:
    """A servo forgets whole turns at each start, so a rack must stay within one."""
    for name, ends in zip(names, ranges, strict=True):
        if max(map(abs, ends)) >= math.pi:
            raise InputError(
                f"{name} would turn its servo from {ends[0]:.2f} to {ends[1]:.2f} rad, and a servo"
                " knows its place only within 3.14 rad of count 2048. Set the joint's `offset` to"
                " the link's length at that count, or use a larger pinion."
            )


def check_port(port: str, adapters: Path = Path("/sys/bus/usb-serial/devices")) -> None:
    """Refuse a port on which the driver would fail or crawl. This does not open it."""
    if not port:
        raise InputError("hardware:=dynamixel needs port:=/dev/ttyUSB0, say, or port:=sim.")
    if not Path(port).is_char_device():
        raise InputError(f"port:={port} is no serial port. Is the adapter plugged in?")
    if not os.access(port, os.R_OK | os.W_OK):
        raise InputError(f"port:={port} is not yours to use. Join the group dialout, and log in.")
    timer = adapters / Path(port).resolve().name / "latency_timer"
    if timer.exists() and (latency := int(timer.read_text())) > _SLOWEST_ADAPTER:
        raise InputError(
            f"port:={port} holds each answer back for {latency} ms, too long for the control loop."
            f" Run: echo 1 | sudo tee {timer}"
        )


def _registers(joint: DrivenJoint, number: int, given: Parameters, file: str) -> Parameters:
    if joint.max_effort > xl330.STALL_TORQUE:
        raise InputError(
            f"{joint.name} may need {joint.max_effort:.3g} N m, and an XL330 stalls at"
            f" {xl330.STALL_TORQUE}. Set the joint's `ratio` to 1 / its pinion's radius in m, as in"
            " the scenario xl330, or lower `max_actuator_force`."
        )
    # The XL330 measures its supply's current, not its motor's. So only the voltage bounds a stall.
    most_pwm = math.floor(xl330.FULL_PWM * joint.max_effort / xl330.STALL_TORQUE)
    spellings = {name.lower(): name for name in (*xl330.REGISTERS, *_OURS, "ID")}
    given = {spellings.get(key.lower().replace("_", " "), key): given[key] for key in given}
    for name, value in given.items():
        if name in _OURS:
            raise InputError(f"{file}: {name} cannot change. For that, give a block of your own.")
        if not value.removeprefix("-").isdecimal():
            raise InputError(f"{file}: {name} of {joint.name} must be a whole number: `{value}`.")
    if int(given.get("PWM Limit", 0)) > most_pwm:
        raise InputError(f"{file}: a PWM Limit over {most_pwm} passes the limit of {joint.name}.")
    # The driver rounds a goal down. Half a count more keeps a held joint from creeping.
    goal_offset = -(xl330.ZERO + 0.5) * xl330.COUNT
    return {
        "type": "dxl",
        "ID": str(number),
        "Reboot": "1",  # clears an error, a tripped watchdog, and a crank's count of turns
        "Operating Mode": str(xl330.MANY_TURNS),
        "Drive Mode": "0",
        "Homing Offset": "0",
        "Return Delay Time": "0",
        "PWM Limit": str(most_pwm),
        "Goal PWM": given.get("PWM Limit", str(most_pwm)),
        "Position P Gain": str(xl330.REGISTERS["Position P Gain"].initial),
        "Bus Watchdog": str(round(WATCHDOG / xl330.WATCHDOG_STEP)),
        "[unit info]": f"Goal Position,{xl330.COUNT!r},rad,signed,{goal_offset!r}",
    } | given
