"""A node as a process: a quiet start, real-time priority, and an end that parks the machine."""

import os
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from worm_common.errors import WormError
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import ReadingNode, setting
from worm_common.safety.interrupts import Interrupts
from worm_common.settings.records import Range

_Priority = Annotated[int, Range(0, 99)]
_BARE = {"start_parameter_services": False, "enable_rosout": False}
_ENDING = signal.SIGINT, signal.SIGTERM
_LAST_WORDS = 0.3
"""[s] that an ending node has for the result of a goal to get out."""


def run_node(name: str, build: Callable[[ReadingNode], HealthNode]) -> None:
    """Spin the node that `build` makes until a signal comes, and then until it has parked.

    `build` gets a short-lived node of the same name, to read its parameters with `setting`.
    """
    interrupts = Interrupts()
    # Until it spins there is nothing to park. An exception could be lost inside the compiler.
    interrupts.listen(*_ENDING, then=lambda: os._exit(0))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        # With no node left, the middleware shuts down and starts again. Fast DDS can hang there.
        placeholder = Node(f"_starting_{os.getpid()}", use_global_arguments=False, **_BARE)
        parameters = ReadingNode(name, **_BARE)
        # First, or the graph files the real node's topics under this one, and loses them with it.
        parameters.destroy_node()
        interrupts.ctrl_c_forces = setting(parameters, "ctrl_c_forces", True)
        node = build(parameters)
        placeholder.destroy_node()
        priority = setting(parameters, "priority", 0, _Priority)
        parks = setting(parameters, "park", True)
        node.fix_parameters(parameters)
        if priority:
            _run_in_real_time(node, priority)
        interrupts.listen(*_ENDING)
        _spin(node, interrupts, parks)
        node.destroy_node()
    except WormError as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    finally:
        rclpy.try_shutdown()
        for number in _ENDING:
            signal.signal(number, signal.SIG_IGN)  # launch repeats the terminal's Ctrl-C


def _spin(node: HealthNode, interrupts: Interrupts, parks: bool) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not (interrupts.asked or node.ending):
        executor.spin_once()
    node.ending, owes_result = True, bool(node.open_goals)
    while parks and not interrupts.forced and not node.park():
        executor.spin_once()
    # A client waits for ever for a result that is not sent.
    node.leaving, deadline = True, time.monotonic() + _LAST_WORDS
    while owes_result and time.monotonic() < deadline:
        executor.spin_once()


def _run_in_real_time(node: Node, priority: int) -> None:
    """Put every thread, the middleware's too, ahead of ordinary processes."""
    try:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setscheduler(int(thread.name), os.SCHED_FIFO, os.sched_param(priority))
    except PermissionError:
        node.get_logger().warning("No right to real-time priority: other programs can delay me.")
