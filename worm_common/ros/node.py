"""The base of every node: health on /diagnostics, plain services, and honest parameters."""

import dataclasses
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from rclpy.timer import Timer
from std_srvs.srv import Trigger

from worm_common.errors import InputError, WormError
from worm_common.memory import machine_folder, recall, remember, usual_memory
from worm_common.settings import Record, Settings, convert_key

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For readings: a node that has fallen behind skips to the newest."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
Health = tuple[bytes, str]


class _Live(NamedTuple):
    kind: Any
    check: Callable[[Any], object]
    apply: Callable[[Any], object]


def _nothing(_: object) -> None:
    pass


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
        self._live: dict[str, _Live] = {}
        self.ending = False
        launched = setting(self, "launch_memory", "")
        self._live_file = launch_folder(self) / f"{name}.json" if launched else None
        self._live_values: dict[str, Any] = recall(self._live_file) or {}
        self.add_on_set_parameters_callback(self._check_parameters)
        self.add_post_set_parameters_callback(self._apply_parameters)
        self.create_steady_timer(0.1, self._report)

    def health(self) -> Health:
        """Return the level and its cause."""
        return OK, "running"

    def figures(self) -> dict[str, float | str]:
        """Return the values that go with the health report."""
        return {}

    def park(self) -> bool:
        """Work towards the end, and say whether the drives may go. It is polled once `ending`."""
        return True

    def live_parameter(
        self,
        name: str,
        kind: Any,
        first: Any = None,
        check: Callable[[Any], object] = _nothing,
        apply: Callable[[Any], object] = _nothing,
    ) -> None:
        """Let a parameter be set while the node runs. Any other would be ignored, so is refused.

        A value must be of the type `kind`, and `check` may raise a `WormError` to refuse it.
        `apply` gets each accepted value, beginning with `first`, or else the one given at launch.
        A node that a launch respawns gets the last accepted value instead.
        """
        self._live[name] = _Live(kind, check, apply)
        given = self.get_parameter_or(name, Parameter(name)).value
        if self.has_parameter(name):  # or one given as 2 would refuse 2.5
            self.undeclare_parameter(name)
        if (value := self._live_values.get(name, given if first is None else first)) is not None:
            self.set_live(name, value)

    def live_fields(self, kind: type[Settings], but: str = "") -> None:
        """Make a live parameter of each field of a record, for `settings` to read when needed."""
        hints = typing.get_type_hints(kind, include_extras=True)
        for field in dataclasses.fields(kind):
            if field.name != but:
                self.live_parameter(field.name, hints[field.name])

    def set_live(self, name: str, value: Any) -> None:
        """Set a live parameter, or raise why it is refused."""
        result = self.set_parameters_atomically([Parameter(name, value=value)])
        if not result.successful:
            raise InputError(result.reason)

    def create_steady_timer(self, period: float, callback: Callable[[], None]) -> Timer:
        """Create a timer that runs on when /clock stops."""
        return self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    async def pause(self, duration: float) -> None:
        """Let the node run on for `duration` [s], from a callback in a reentrant group."""
        over = Future()

        def ring() -> None:
            timer.cancel()
            over.set_result(None)

        timer = self.create_steady_timer(duration, ring)
        await over
        self.destroy_timer(timer)

    def create_trigger(self, name: str, action: Callable[[], str]) -> None:
        """Offer a service that answers with what `action` returns, or with why it failed."""

        def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = action(), True
            except WormError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, answer)

    def _check_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                name = parameter.name
                if name in self._live:
                    self._live[name].check(self._converted(parameter))
                elif parameter.value != self.get_parameter_or(name, Parameter(name)).value:
                    others = ", ".join(self._live) or "none"
                    raise InputError(
                        f"{name} would be ignored: give it when the node starts, if it is one of"
                        f" its parameters. Those that can change now: {others}."
                    )
        except WormError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply_parameters(self, parameters: list[Parameter]) -> None:
        for parameter in parameters:
            if parameter.name in self._live:
                value = self._live_values[parameter.name] = self._converted(parameter)
                self._live[parameter.name].apply(value)
        if self._live_file:
            remember(self._live_file, self._live_values)

    def _converted(self, parameter: Parameter) -> Any:
        kind, value = self._live[parameter.name].kind, parameter.value
        optional = type(None) in typing.get_args(kind)
        return convert_key(parameter.name, None if optional and value == "" else value, kind)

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


def memory_folder(node: Node) -> Path:
    """Return the machine's folder for what must outlive every process."""
    return machine_folder(setting(node, "memory", str(usual_memory())), node.get_namespace())


def launch_folder(node: Node) -> Path:
    """Return its folder for what a respawned node must know, and a new launch must not."""
    folder = setting(node, "launch_memory", "")
    return machine_folder(folder, node.get_namespace()) if folder else memory_folder(node)
