"""`hardware_parameters:=FILE`: the parameters of a hardware driver."""

import re
from collections.abc import Sequence
from typing import Any

from worm_common.errors import InputError
from worm_common.settings.records import SettingError
from worm_common.settings.yaml_text import normal_key, read_yaml

Parameters = dict[str, str]


def read_plugin_parameters(
    path: str, joints: Sequence[str]
) -> tuple[Parameters, dict[str, Parameters]]:
    """Return the plugin's own parameters, and those of each joint that has any.

    The names are the plugin's, so they keep their letter case.
    """
    try:
        if not (own := _mapping("", read_yaml(path))):  # as a failed save leaves it
            raise SettingError("", "the file has no keys. For the defaults, leave it out.")
        key = next((key for key in own if normal_key(key) == "joints"), "joints")
        by_joint = _mapping(key, own.pop(key, None))
        if unknown := [name for name in by_joint if name not in joints]:
            raise SettingError(key, f"no joint `{unknown[0]}`. The joints are {', '.join(joints)}.")
        return _texts(own), {name: _texts(_mapping(name, by_joint[name])) for name in by_joint}
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


def _mapping(key: str, values: Any) -> dict[str, Any]:
    if not isinstance(values, dict | None):
        raise SettingError(key, "expected `name: value` lines.")
    return {str(name): value for name, value in (values or {}).items()}


def _texts(values: dict[str, Any]) -> Parameters:
    return {name: _text(name, value) for name, value in values.items()}


def _text(name: str, value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ",".join(value)
    if not isinstance(value, str):
        raise SettingError(name, "expected a value, or a list such as [1, 2].")
    if re.fullmatch(r"[+-]?\d+,\d+", value):  # a plugin would read 0,5 as 0
        readings = f"{value.replace(',', '.')}, or [{value.replace(',', ', ')}] for a list"
        raise SettingError(name, f"`{value}` is ambiguous. Write {readings}.")
    return value
