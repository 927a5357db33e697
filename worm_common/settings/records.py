"""Settings records: frozen dataclasses that check their own values, and their YAML form.

A record's annotations are its schema. YAML scalars stay text until a field gives them a type,
so `1e-3`, `2` and `0,5` are all numbers, `010` is ten, and a joint may be named `no`.
"""

import dataclasses
import difflib
import functools
import math
import numbers
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

import yaml

from worm_common.errors import InputError
from worm_common.settings.user_code import name_of
from worm_common.settings.yaml_text import NOT_TEXT, normal_key, not_text

_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclasses.dataclass(frozen=True)
class Range:
    """Bounds of a number, for `Annotated`. Both ends are allowed."""

    low: float = -math.inf
    high: float = math.inf


Positive = Annotated[float, Range(1e-9, 1e9)]
NonNegative = Annotated[float, Range(0.0, 1e9)]


class SettingError(InputError):
    """A bad value, with the path of keys that leads to it."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{self.key}: {self.problem}" if self.key else self.problem

    def under(self, parent: str) -> "SettingError":
        """Return the same error as the record that holds this one sees it."""
        joint = "." if self.key and not self.key.startswith("[") else ""
        return SettingError(parent + joint + self.key, self.problem)


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of a record. Each field is converted to its annotated type and checked on creation."""

    def __post_init__(self) -> None:
        for name, hint in schema(type(self)).items():
            object.__setattr__(self, name, convert_key(name, getattr(self, name), hint))
        self.check()

    def check(self) -> None:
        """Raise `SettingError` if fields disagree with each other."""


Record = TypeVar("Record", bound=Settings)


def from_mapping(kind: type[Record], values: Any) -> Record:
    """Build a record from a mapping whose keys may be in any letter case."""
    if not isinstance(values, Mapping):
        example = next(iter(schema(kind)))
        raise SettingError("", f"expected keys such as `{example}: ...`, got {_show(values)}.")
    given = {_field_name(kind, str(key)): value for key, value in values.items()}
    for field in dataclasses.fields(kind):
        required = field.default is field.default_factory is dataclasses.MISSING
        if required and field.name not in given:
            raise SettingError(field.name, "this key is required.")
    return kind(**given)


def convert_key(key: str, value: Any, hint: Any) -> Any:
    """Like `convert`, with an error that names `key`."""
    try:
        return convert(value, hint)
    except SettingError as error:
        raise error.under(key) from None


def convert(value: Any, hint: Any) -> Any:
    """Return `value` as the type `hint`, or raise `SettingError`."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return _within(convert(value, arguments[0]), arguments[1])
    if origin in (typing.Union, types.UnionType):
        if value is None and type(None) in arguments:
            return None
        if callable(value) and any(typing.get_origin(kind) is Callable for kind in arguments):
            return value
        # `float | tuple[float, ...]` takes one number or a list.
        lists = [kind for kind in arguments if typing.get_origin(kind) is tuple]
        return convert(value, lists[0] if lists and _is_list(value) else arguments[0])
    if origin is tuple:
        return _items(value, arguments)
    if origin is Literal:
        return _choice(value, {str(option).lower(): option for option in arguments})
    if hint is bool:
        return _choice(value, _BOOLEANS)
    if hint in (int, float):
        return _number(value, hint)
    if hint is str:
        if not isinstance(value, str):
            raise SettingError("", f"expected text, got {_show(value)}.")
        if found := NOT_TEXT.search(value):
            raise SettingError("", f"{not_text(found[0])}.")
        return value
    return value if isinstance(value, hint) else from_mapping(hint, {} if value is None else value)


def to_yaml(record: Settings) -> str:
    """Write a record with every value filled in, in the form that `from_mapping` reads back."""
    return yaml.safe_dump(to_plain(record), sort_keys=False, allow_unicode=True)


def to_plain(value: Any) -> Any:
    """Return a record as dicts, lists and scalars. A user's callable becomes its name."""
    if callable(value):
        return name_of(value)
    if isinstance(value, Settings):
        return {name: to_plain(getattr(value, name)) for name in schema(type(value))}
    return [to_plain(item) for item in value] if isinstance(value, tuple) else value


def _read_schema(kind: type[Settings]) -> dict[str, Any]:
    hints = typing.get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


schema: Callable[..., dict[str, Any]] = functools.cache(_read_schema)
"""Gives the annotation of each field of a record."""


def _field_name(kind: type[Settings], key: str) -> str:
    name, known = normal_key(key), schema(kind)
    if name in known:
        return name
    if name.isdecimal():
        raise SettingError(key, "unknown key. Inside { } a comma ends a value: write 1.5, not 1,5.")
    close = difflib.get_close_matches(name, known, n=1)
    advice = f"Did you mean `{close[0]}`?" if close else f"The keys are {', '.join(known)}."
    raise SettingError(key, f"unknown key. {advice}")


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _items(value: Any, hints: tuple[Any, ...]) -> tuple[Any, ...]:
    if value is None and hints[-1] is Ellipsis:
        return ()
    if not _is_list(value):
        raise SettingError("", f"expected a list such as [a, b], got {_show(value)}.")
    values = list(value)
    if hints[-1] is Ellipsis:
        hints = hints[:1] * len(values)
    if len(values) != len(hints):
        raise SettingError("", f"expected {len(hints)} values, got {len(values)}.")
    pairs = enumerate(zip(values, hints, strict=True))
    return tuple(convert_key(f"[{index}]", item, hint) for index, (item, hint) in pairs)


def _choice(value: Any, options: Mapping[str, Any]) -> Any:
    word = _show(value).strip("` ").lower()
    if word not in options:
        raise SettingError("", f"expected one of {', '.join(options)}, got {_show(value)}.")
    return options[word]


def _number(value: Any, kind: type) -> float:
    if isinstance(value, str) and _THOUSANDS_OR_DECIMAL.fullmatch(value.strip()):
        readings = f"{value.replace(',', '.')} or {value.replace(',', '')}"
        raise SettingError("", f"{_show(value)} is ambiguous. Write {readings}.")
    number = math.nan
    if isinstance(value, str | numbers.Real) and not isinstance(value, bool):
        try:
            number = float(str(value).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            number = math.nan
    if not math.isfinite(number):
        raise SettingError("", f"expected a finite number such as 2 or 1e-3, got {_show(value)}.")
    if kind is int and not number.is_integer():
        raise SettingError("", f"expected a whole number, got {_show(value)}.")
    return kind(number)


def _within(number: float, bounds: Range) -> float:
    if not bounds.low <= number <= bounds.high:
        raise SettingError("", f"must be from {bounds.low:g} to {bounds.high:g}, got {number:g}.")
    return number


def _show(value: Any) -> str:
    if isinstance(value, Mapping):
        return "a set of keys"
    if _is_list(value):
        return "a list"
    return "nothing" if value is None else f"`{str(value)[:40]}`"
