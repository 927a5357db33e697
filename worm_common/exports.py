"""A package's top-level names, imported on first use so that numba loads only if needed."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def on_first_use(
    package: str, modules: dict[str, list[str]]
) -> tuple[list[str], Callable[[str], Any]]:
    """Return `__all__` and `__getattr__` for a package, given the names in each of its modules."""
    homes = {name: module for module, names in modules.items() for name in names}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"{package} has no {name}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return list(homes), find
