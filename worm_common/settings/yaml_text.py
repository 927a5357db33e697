"""YAML as plain data: dicts, lists, text and None. No file can hang or crash the reader."""

import json
import math
import re
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from worm_common.errors import InputError
from worm_common.files import read_bytes

MAX_FILE_BYTES = 1_000_000
MAX_VALUES = MAX_FILE_BYTES // 2
"""As many as the largest file can spell out, so that only aliases can pass it."""
NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAG = "tag:yaml.org,2002:"
_KINDS = {
    "scalar": ("str", "int", "float", "bool", "null", "merge"),
    "sequence": ("seq",),
    "mapping": ("map",),
}


def parse_yaml(text: str | bytes, source: str) -> Any:
    """Parse YAML into dicts, lists, strings and None. `source` names it in errors."""
    try:
        decoded = (
            text if isinstance(text, str) else text.decode(json.detect_encoding(text), "replace")
        )
        return yaml.load(decoded.replace("\N{NO-BREAK SPACE}", " ").expandtabs(2), _TextLoader)
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.context_mark, error.problem_mark) if mark]
        lines = " to ".join(dict.fromkeys(str(mark.line + 1) for mark in marks))
        raise InputError(f"{source}: broken YAML at line {lines}: {error.problem}.") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{source}: not text, at character {error.position}.") from None
    except (RecursionError, ValueError, OverflowError):
        raise InputError(f"{source}: broken YAML: nested too deeply, or a bad escape.") from None


def read_yaml(path: str | Path) -> Any:
    """Parse a YAML file as `parse_yaml` does."""
    return parse_yaml(read_bytes(path, MAX_FILE_BYTES), str(path))


def normal_key(key: str) -> str:
    """Return a key as records spell it: `Rest-Length` becomes `rest_length`."""
    return re.sub(r"[\s-]+", "_", key.strip().lower())


class _TextLoader(yaml.SafeLoader):
    yaml_implicit_resolvers: typing.ClassVar = {  # type: ignore[misc]
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_document(self, node: yaml.Node) -> Any:
        _check_node(node, {})
        return super().construct_document(node)


def _check_node(node: yaml.Node, sizes: dict[int, float]) -> float:
    """Refuse what PyYAML would crash on, hang on or drop. Count values with aliases spelt out."""
    if id(node) in sizes:
        return sizes[id(node)]
    sizes[id(node)] = math.inf  # if it is met again before its end, it contains itself
    kind = node.tag.removeprefix(_TAG)
    if kind not in _KINDS[node.id]:  # type: ignore[attr-defined]
        raise _broken(node, f"the tag `{node.tag.replace(_TAG, '!!')}` cannot be used here")
    children = node.value
    if isinstance(node, yaml.ScalarNode):
        if found := NOT_TEXT.search(node.value):
            raise _broken(node, not_text(found[0]))
        children = []
        if kind not in ("null", "merge"):
            node.tag = f"{_TAG}str"
    elif isinstance(node, yaml.MappingNode):
        _refuse_repeats(key for key, _ in node.value)
        children = [child for pair in node.value for child in pair]
    size = sizes[id(node)] = 1 + sum(_check_node(child, sizes) for child in children)
    if size > MAX_VALUES:
        raise _broken(node, f"its aliases repeat more than the limit of {MAX_VALUES:,} values")
    return size


def _refuse_repeats(keys: Iterable[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        name = normal_key(key.value) if isinstance(key.value, str) else id(key)
        if name in seen:
            raise _broken(key, f"the key `{name}` is given twice")
        seen.add(name)


def _broken(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def not_text(character: str) -> str:
    return f"\\u{ord(character):04x} is not a character of text. Type the character itself"
