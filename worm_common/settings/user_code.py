"""Finding the user's own code, which a file of settings names as `module:name`.

Settings are data. A name is looked up only in the files that the user gave as plugins and among
installed entry points. It is never imported for being named, and no folder goes on `sys.path`.
"""

import functools
import sys
import traceback
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from worm_common.errors import InputError
from worm_common.files import read_bytes

ENTRY_POINTS = "worm_bringup.plugins"
MAX_PLUGIN_BYTES = 10_000_000
Part = str | Callable[..., Any]
"""A built-in's name, `module:name`, or the user's callable itself."""
Plugins = dict[str, types.ModuleType]


@dataclass(frozen=True)
class Named:
    """A plugin's callable, under the name by which the settings asked for it."""

    name: str
    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


def load_plugins(files: Iterable[str | Path]) -> Plugins:
    """Run each Python file, once in a process. `mine.py` is the module of `mine:name`."""
    plugins: Plugins = {}
    for path in map(Path, files):
        module = _run_file(path.resolve(), read_bytes(path, MAX_PLUGIN_BYTES))
        if plugins.setdefault(path.stem, module) is not module:
            raise InputError(f"{path}: another plugin is also named `{path.stem}`. Rename one.")
    return plugins


def bind(part: Part, plugins: Plugins) -> Part:
    """Return the callable that `part` names in one of `plugins`, or else `part` as it is."""
    if isinstance(part, str) and ":" in part and (module := plugins.get(_stem(part))):
        return Named(part, _public_callable(module, part))
    return part


def resolve(part: Part) -> Callable[..., Any]:
    """Return a callable as it is, and for `module:name` the installed entry point."""
    if not isinstance(part, str):
        return part
    from importlib.metadata import entry_points

    module, _, name = part.partition(":")
    for entry in entry_points(group=ENTRY_POINTS):
        if entry.module == module and entry.attr in (None, name):
            try:
                found = entry.load()
            except Exception as error:
                raise failure(f"`{part}`", error) from error
            return found if entry.attr else _public_callable(found, part)
    file = f"{_stem(part)}.py"
    raise InputError(
        f"`{part}` is code, which runs only if you name its file: add --plugin {file} "
        f"(plugin:={file} in a launch, plugins=['{file}'] in load_scenario)."
    )


def is_users(part: Part) -> bool:
    return not isinstance(part, str) or ":" in part


def name_of(part: Part) -> str:
    """Return a part as a file names it. Parameters show, so that no file silently drops them."""
    if isinstance(part, str):
        return part
    if isinstance(part, Named):
        return part.name
    if isinstance(part, functools.partial):
        given = [*map(repr, part.args), *(f"{k}={v!r}" for k, v in part.keywords.items())]
        return f"{name_of(part.func)}({', '.join(given)})"
    return f"{part.__module__}:{getattr(part, '__qualname__', None) or repr(part)}"


def failure(what: str, error: BaseException) -> InputError:
    """Return an exception in the user's code as one line, with the place that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames[1:] if frame.filename != __file__]
    place = f" at {theirs[0].filename}, line {theirs[0].lineno}" if theirs else ""
    return InputError(f"{what} failed{place}: {type(error).__name__}: {error}")


def _stem(name: str) -> str:
    return name.partition(":")[0].rpartition(".")[2]


@functools.cache
def _run_file(path: Path, source: bytes) -> types.ModuleType:
    # Under its own name a later plugin can import it, but it must not hide another module.
    name = path.stem
    if not name.isidentifier() or name in sys.modules or find_spec(name):
        name = f"_plugin_{len(sys.modules)}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise failure(f"The plugin {path.name}", error) from error
    return module


def _public_callable(module: types.ModuleType, part: str) -> Callable[..., Any]:
    offered = {
        name: value for name, value in vars(module).items() if callable(value) and name[0] != "_"
    }
    name = part.partition(":")[2]
    if name not in offered:
        known = ", ".join(offered) or "none"
        raise InputError(f"{module.__file__} has no function `{name}`. It has {known}.")
    return offered[name]
