"""Entry point of the leg's node."""

import dataclasses
import sys
from typing import Annotated, Any, Literal

from rclpy.node import Node

from jansen_leg.fitting.limits import Limits
from jansen_leg.gait.options import GaitOptions
from jansen_leg.player import PlayOptions
from jansen_leg.ros.node import NAME, LegNode
from worm_bringup.builtin import driven_design
from worm_common.errors import InputError
from worm_common.ros.node import HealthNode
from worm_common.ros.parameters import given_parameters, setting, settings
from worm_common.ros.process import run_node
from worm_common.settings.records import Range, convert_key

_KINDS: dict[str, Any] = {
    "gait": str,
    "method": Literal["best", "report"],
    "seed": Annotated[int, Range(0, 2**53)],
    "timed": bool,
    "bounds": tuple[str, ...],
}


def leg_kinematics() -> None:
    def build(parameters: Node) -> HealthNode:
        node = LegNode(
            driven_design(
                setting(parameters, "design", "example"), setting(parameters, "drive", "")
            ),
            settings(parameters, PlayOptions),
            fit_command,
            setting(parameters, "preview", False),
        )
        accept_fit_parameters(node)
        return node

    run_node(NAME, build)


def accept_fit_parameters(node: HealthNode) -> None:
    """Let every parameter that `fit_command` reads be set while the node runs."""
    node.live_fields(GaitOptions, but="stride")
    node.live_parameter("stride", object, check=lambda stride: GaitOptions(stride=stride))
    node.live_fields(Limits, but="bounds")
    for name, kind in _KINDS.items():
        node.live_parameter(name, kind)


def fit_command(node: LegNode, given: dict[str, str]) -> list[str]:
    """Return `worm leg fit`, with what is `given`, or else the parameters, as its options."""
    known = {field.name for kind in (GaitOptions, Limits) for field in dataclasses.fields(kind)}
    if unknown := set(given) - (known := known | set(_KINDS)):
        raise InputError(
            f"options: no `{min(unknown)[:40]}`. There are {', '.join(sorted(known))}."
        )
    values = {name: setting(node, name, None, kind) for name, kind in _KINDS.items()}
    values |= given_parameters(node, GaitOptions) | given_parameters(node, Limits) | given
    gait, timed, bounds = (values.pop(name) for name in ("gait", "timed", "bounds"))
    values = {key: value for key, value in values.items() if value is not None}
    options = [f"--{key.replace('_', '-')}={value}" for key, value in values.items()]
    bounds = bounds.split() if isinstance(bounds, str) else bounds or ()
    options += [f"--bound={bound}" for bound in bounds]
    options += ["--timed"] * convert_key("timed", timed or False, bool)
    options += [f"--drive={node.drive}", "--json", "--percent"]
    return [sys.executable, "-m", "worm_bringup", "leg", "fit", *options, "--", gait or "example"]
