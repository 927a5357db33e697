"""`hardware:=FILE`: the user's own `<ros2_control>` blocks, checked against the machine."""

from collections.abc import Collection
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from worm_bringup.drives.ros2_control import TOPIC_PLUGINS, plugin_of, state_interfaces
from worm_common.errors import InputError
from worm_common.files import read_bytes
from worm_common.safety.drives import Drives

_MAX_BYTES = 5_000_000


def is_block_file(hardware: str) -> bool:
    return hardware.lower().endswith((".xml", ".urdf", ".xacro"))


def read_blocks(
    path: str, description: str, drives: Drives, installed: Collection[str]
) -> list[Element]:
    """Return a file's blocks. It is one block, or a URDF of which nothing else is used."""
    content = read_bytes(Path(path).expanduser(), _MAX_BYTES)
    try:
        root = fromstring(content)
    except (ParseError, LookupError, ValueError) as error:
        advice = "Give one <ros2_control> block, or several inside <robot>"
        raise InputError(f"{path}: not XML: {error}. {advice}.") from None
    blocks = list(root.iter("ros2_control"))
    joints = [joint.attrib["name"] for joint in fromstring(description).iterfind("joint")]
    problem = _file_problem(root, blocks, installed) or _joint_problem(blocks, drives, joints)
    if problem:
        raise InputError(f"{path}: {problem}.")
    return blocks


def _file_problem(root: Element, blocks: list[Element], installed: Collection[str]) -> str:
    text = "".join(tostring(block, encoding="unicode") for block in blocks)
    if any("xacro}" in part.tag for part in root.iter()) or "${" in text or "$(" in text:
        return "this is xacro. Expand it first: xacro FILE > block.urdf"
    if not blocks:
        return "there is no <ros2_control> block"
    for block in blocks:
        if not (block.get("name") and block.get("type") and plugin_of(block)):
            return "a <ros2_control> block needs a name, a type and <hardware><plugin>"
        if plugin_of(block) not in installed:
            choices = ", ".join(sorted(installed))
            return f"{plugin_of(block)} is no installed plugin. Installed are {choices}"
        if plugin_of(block) in TOPIC_PLUGINS and len(blocks) > 1:
            return f"{plugin_of(block)} must be the only block, since it delays the others' start"
    return ""


def _joint_problem(blocks: list[Element], drives: Drives, known: list[str]) -> str:
    joints = [joint for block in blocks for joint in block.iterfind("joint")]
    driven = [joint.name for joint in drives.joints]
    listed = f"The driven joints are {', '.join(driven)}"
    if unknown := [joint.get("name") for joint in joints if joint.get("name") not in known]:
        return f"the machine has no joint `{unknown[0]}`. {listed}"
    needed: list[tuple[str, str]] = [("command_interface", drives.interface)]
    needed += [("state_interface", name) for name in state_interfaces(drives, plugin_of(blocks[0]))]
    for name in driven:
        found = [joint for joint in joints if joint.get("name") == name]
        if len(found) != 1:
            return f"{name} is there {len(found)} times, and must be once. {listed}"
        for tag, interface in needed:
            if interface not in (part.get("name") for part in found[0].iterfind(tag)):
                return f'{name} needs <{tag} name="{interface}"/>'
    return ""
