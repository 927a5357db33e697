"""Honest parameters: each is described and checked, and one that would be ignored is refused."""

import dataclasses
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from worm_common.errors import InputError, WormError
from worm_common.ros.parameter_help import meaning
from worm_common.safety.memory import machine_folder, recall, remember, usual_memory
from worm_common.settings.records import Record, Settings, convert_key, schema

_RCLPYS_OWN = "use_sim_time", "start_type_description_service"


class _Live(NamedTuple):
    kind: Any
    check: Callable[[Any], object]
    apply: Callable[[Any], object]


def _nothing(_: object) -> None:
    pass


class ReadingNode(Node):
    """Parameters take the type that the user gave. `setting` converts them, and notes each here."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(
            name,
            automatically_declare_parameters_from_overrides=True,
            allow_undeclared_parameters=True,
            **options,
        )
        self.consulted: dict[str, tuple[Any, Any]] = {}


class ParameterNode(ReadingNode):
    """Only a `live_parameter` can change while it runs."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._live: dict[str, _Live] = {}
        self._declaring = False
        launched = setting(self, "launch_memory", "")
        self._live_file = launch_folder(self) / f"{name}.json" if launched else None
        self._live_values: dict[str, Any] = recall(self._live_file) or {}
        self.add_pre_set_parameters_callback(lambda given: list(map(self._as_its_kind, given)))
        self.add_on_set_parameters_callback(self._check_parameters)
        self.add_post_set_parameters_callback(self._apply_parameters)

    def live_parameter(
        self,
        name: str,
        kind: Any,
        first: Any = None,
        check: Callable[[Any], object] = _nothing,
        apply: Callable[[Any], object] = _nothing,
    ) -> None:
        """Let a parameter be set while the node runs.

        A value must be of the type `kind`, and `check` may raise a `WormError` to refuse it.
        `apply` gets each accepted value, beginning with `first`, or else the one given at launch.
        A node that a launch respawns gets the last accepted value instead.
        """
        given = _value(self, name)
        self._declare(name, kind, None, read_only=False)
        self._live[name] = _Live(kind, check, apply)
        if (value := self._live_values.get(name, given if first is None else first)) is not None:
            self.set_live(name, value)

    def live_fields(self, kind: type[Settings], but: str = "") -> None:
        """Make a live parameter of each field of a record, for `settings` to read when needed."""
        for name, hint in schema(kind).items():
            if name != but:
                self.live_parameter(name, hint)

    def set_live(self, name: str, value: Any) -> None:
        """Set a live parameter, or raise why it is refused."""
        result = self.set_parameters_atomically([Parameter(name, value=value)])
        if not result.successful:
            raise InputError(result.reason)

    def fix_parameters(self, reader: ReadingNode) -> None:
        """Declare all the others as read-only, with the values that it and `reader` have used."""
        given = {name: (object, p.value) for name, p in self.get_parameters_by_prefix("").items()}
        for name, (kind, value) in (given | reader.consulted | self.consulted).items():
            if name not in self._live and name not in _RCLPYS_OWN:
                self._declare(name, kind, value, read_only=True)

    def _declare(self, name: str, kind: Any, value: Any, read_only: bool) -> None:
        descriptor = _describe(kind)
        descriptor.description, descriptor.read_only = meaning(self.get_name(), name), read_only
        if self.has_parameter(name):
            self.undeclare_parameter(name)
        self._declaring = True
        self.declare_parameter(name, _storable(value), descriptor, ignore_override=True)
        self._declaring = False
        descriptor.type = descriptor.type or _type_of(kind).value  # for one that has no value yet

    def _as_its_kind(self, parameter: Parameter) -> Parameter:
        """Store 2 as 2.0 where a float is meant."""
        try:
            value = self._converted(parameter) if parameter.name in self._live else None
        except WormError:
            return parameter  # the check names the cause
        value = _storable(value)
        return parameter if value is None else Parameter(parameter.name, value=value)

    def _check_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                name = parameter.name
                if name in self._live:
                    self._live[name].check(self._converted(parameter))
                elif parameter.value != _value(self, name) and not self._declaring:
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


def setting(node: ReadingNode, name: str, default: Any, kind: Any = None) -> Any:
    """Return a parameter as the type `kind` (that of `default`), so `2` serves as 2.0."""
    given, kind = _value(node, name), kind or type(default)
    value = default if given is None else convert_key(name, given, kind)
    node.consulted[name] = kind, value
    return value


def settings(node: ReadingNode, kind: type[Record]) -> Record:
    """Build a record from the parameters that are named as its fields."""
    record = kind(**given_parameters(node, kind))
    node.consulted |= {name: (hint, getattr(record, name)) for name, hint in schema(kind).items()}
    return record


def given_parameters(node: Node, kind: type[Settings]) -> dict[str, Any]:
    values = {name: _value(node, name) for name in schema(kind)}
    return {name: value for name, value in values.items() if value not in (None, "")}


def memory_folder(node: ReadingNode) -> Path:
    """Return the machine's folder for what must outlive every process."""
    return machine_folder(setting(node, "memory", str(usual_memory())), node.get_namespace())


def launch_folder(node: ReadingNode) -> Path:
    """Return its folder for what a respawned node must know, and a new launch must not."""
    folder = setting(node, "launch_memory", "")
    return machine_folder(folder, node.get_namespace()) if folder else memory_folder(node)


def _value(node: Node, name: str) -> Any:
    return node.get_parameter_or(name, Parameter(name)).value


def _storable(value: Any) -> Any:
    """An empty list has no type, and so counts as not set."""
    return list(value) or None if isinstance(value, tuple | range) else value


def _type_of(kind: Any) -> Parameter.Type:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return Parameter.Type.STRING
    if origin is tuple:
        return Parameter.Type[f"{_type_of(arguments[0]).name}_ARRAY"]
    if origin:
        return _type_of(arguments[0])
    return Parameter.Type.from_parameter_value(kind() if kind in (bool, int, float, str) else None)


def _describe(kind: Any) -> ParameterDescriptor:
    """Typing is dynamic, or rclpy would refuse an integer for a float."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _describe(arguments[0])
    descriptor = ParameterDescriptor(dynamic_typing=True)
    if origin is Literal:
        descriptor.additional_constraints = f"One of {', '.join(map(str, arguments))}."
    elif origin is Annotated:
        number, (low, high) = arguments[0], map(arguments[0], dataclasses.astuple(arguments[1]))
        if number is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor
