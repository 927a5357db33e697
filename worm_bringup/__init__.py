"""Wiring: scenarios, the closed loop without ROS, the `worm` command, and the launches."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Result": "result",
    "Scenario": "scenario",
    "load_scenario": "scenario",
    "simulate": "simulation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that `worm --help` does not wait for numpy."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
