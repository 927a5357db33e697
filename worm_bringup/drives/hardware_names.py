"""What `hardware:=` may be. ros2_control would wait for ever for a plugin that it cannot find."""

import difflib
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from worm_bringup.drives.own_block import is_block_file
from worm_bringup.drives.ros2_control import PLUGINS
from worm_common.errors import InputError

_INDEX = "hardware_interface__pluginlib__plugin"


def installed_plugins() -> set[str]:
    """Return the names of the hardware plugins that the sourced workspaces have."""
    from ament_index_python import get_resource, get_resources

    names = set()
    for package in get_resources(_INDEX):
        files, prefix = get_resource(_INDEX, package)
        for file in files.splitlines():
            classes = ElementTree.parse(Path(prefix, file)).iter("class")
            names |= {entry.get("name") or entry.get("type", "") for entry in classes}
    return names


def checked_hardware(given: str, installed: Collection[str]) -> str:
    """Return one of our words, an installed plugin's name, or the name of a block's file."""
    words = ["none", *PLUGINS]
    name = given.lower() if given.lower() in words else given
    if name == "none" or PLUGINS.get(name, name) in installed or is_block_file(name):
        return name
    if name in words:
        raise InputError(f"hardware:={name} needs the plugin {PLUGINS[name]}: install its package.")
    choices = [*words, *sorted(installed)]
    close = difflib.get_close_matches(given, choices, n=1)
    advice = f"Did you mean `{close[0]}`?" if close else f"The choices are {', '.join(choices)}."
    raise InputError(f"hardware:={given} is no installed plugin, and no .xml or .urdf. {advice}")
