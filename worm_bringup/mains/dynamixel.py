"""Entry points of the nodes for Dynamixel servos."""

import functools
from pathlib import Path

from rclpy.node import Node

from worm_bringup.drives.dynamixel import gpio_name
from worm_common.dynamixel.bus import Bus, FreeShafts, Mechanism
from worm_common.dynamixel.health import ServoWatch, roll_call
from worm_common.errors import InputError
from worm_common.ros.drives.servo_bus import ServoBusNode
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import setting
from worm_common.ros.process import run_node


def servo_watch() -> None:
    from worm_common.ros.drives.servo_watch import ServoWatchNode

    def build(parameters: Node) -> HealthNode:
        port, ids = _wiring(parameters)
        watch = ServoWatch(ids, functools.partial(roll_call, port))
        return ServoWatchNode(watch, {gpio_name(joint): joint for joint in ids})

    run_node("servo_watch", build)


def servo_bus() -> None:
    def build(parameters: Node) -> HealthNode:
        port, ids = _wiring(parameters)
        mechanism = _worm(parameters) or FreeShafts(len(ids))
        if len(mechanism.angles()) != len(ids):
            raise InputError(f"joints: the scenario has {len(mechanism.angles())} links.")
        return ServoBusNode(Bus(list(ids.values()), mechanism), list(ids), Path(port))

    run_node("servo_bus", build)


def _wiring(parameters: Node) -> tuple[str, dict[str, int]]:
    port = setting(parameters, "port", "")
    joints = setting(parameters, "joints", (), tuple[str, ...])
    ids = setting(parameters, "ids", range(1, len(joints) + 1), tuple[int, ...])
    if not port or not joints or len(set(ids)) != len(joints):
        raise InputError("Give `port` and `joints`, and in `ids` a different one for each joint.")
    return port, dict(zip(joints, ids, strict=True))


def _worm(parameters: Node) -> Mechanism | None:
    if not (source := setting(parameters, "scenario", "")):
        return None
    from worm_bringup.closed_loop import assembly
    from worm_bringup.scenario import load_scenario, plugin_files

    plugins = plugin_files(setting(parameters, "plugin", ""))
    return assembly.build_racks(load_scenario(source, plugins=plugins))
