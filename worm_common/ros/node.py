"""The base of every node: health on /diagnostics, plain services, and a quiet start and end."""

import dataclasses
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from worm_common.errors import WormError
from worm_common.settings import Record, Settings, convert_key

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For readings: a node that has fallen behind skips to the newest."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
Health = tuple[bytes, str]


class HealthNode(Node):
    """Reports `health` once a second, and within 0.1 s when its level changes."""

    def __init__(self, name: str, **options: Any) -> None:
        # Parameters take the type that the user gave; `setting` then converts and checks them.
        super().__init__(
            name,
            automatically_declare_parameters_from_overrides=True,
            allow_undeclared_parameters=True,
            **options,
        )
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reported: Health = (OK, "")
        self._ticks = 0
        self.create_steady_timer(0.1, self._report)

    def health(self) -> Health:
        """Return the level and its cause."""
        return OK, "running"

    def figures(self) -> dict[str, float | str]:
        """Return the values that go with the health report."""
        return {}

    def create_steady_timer(self, period: float, callback: Callable[[], None]) -> None:
        """Create a timer that runs on when /clock stops."""
        self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def create_trigger(self, name: str, action: Callable[[], str]) -> None:
        """Offer a service that answers with what `action` returns, or with why it failed."""

        def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = action(), True
            except WormError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, answer)

    def _report(self) -> None:
        level, message = self.health()
        if self.get_parameter("use_sim_time").value and not self.get_clock().now().nanoseconds:
            level, message = WARN, "use_sim_time is on: waiting for /clock"
        self._ticks += 1
        changed = level != self._reported[0] or (level == ERROR and message != self._reported[1])
        if not changed and self._ticks % 10:
            return
        if changed and level == ERROR:
            self.get_logger().error(message)
        self._reported = level, message
        values = [KeyValue(key=key, value=str(value)) for key, value in self.figures().items()]
        status = DiagnosticStatus(
            level=level, name=self.get_fully_qualified_name(), message=message, values=values
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def setting(node: Node, name: str, default: Any, kind: Any = None) -> Any:
    """Return a parameter as the type `kind` (that of `default`), so `2` serves as 2.0."""
    value = node.get_parameter_or(name, Parameter(name)).value
    return default if value is None else convert_key(name, value, kind or type(default))


def settings(node: Node, kind: type[Record]) -> Record:
    """Build a record from the parameters that are named as its fields."""
    return kind(**given_parameters(node, kind))


def given_parameters(node: Node, kind: type[Settings]) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(kind))
    values = {name: node.get_parameter_or(name, Parameter(name)).value for name in names}
    return {name: value for name, value in values.items() if value not in (None, "")}


def _run_in_real_time(node: Node, priority: int) -> None:
    """Put every thread, the middleware's too, ahead of ordinary processes."""
    try:
        for thread in Path("/proc/self/task").iterdir():
            os.sched_setscheduler(int(thread.name), os.SCHED_FIFO, os.sched_param(priority))
    except PermissionError:
        node.get_logger().warning("No right to real-time priority: other programs can delay me.")


def run_node(name: str, build: Callable[[Node], Node]) -> None:
    """Spin the node that `build` makes until SIGINT or SIGTERM.

    `build` gets a short-lived node of the same name, to read its parameters with `setting`.
    """
    ending: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: ending.append(number))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        parameters = Node(
            name,
            automatically_declare_parameters_from_overrides=True,
            start_parameter_services=False,
            enable_rosout=False,
        )
        # First, or the graph files the real node's topics under this one, and loses them with it.
        parameters.destroy_node()
        node = build(parameters)
        if priority := setting(parameters, "priority", 0):
            _run_in_real_time(node, priority)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not ending:
            executor.spin_once()
        node.destroy_node()
    except WormError as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    finally:
        rclpy.try_shutdown()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)  # launch repeats the terminal's Ctrl-C
