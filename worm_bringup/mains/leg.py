"""Entry point of the leg's node."""

import sys

from rclpy.node import Node

from jansen_leg.fitting.limits import Limits
from jansen_leg.gait.options import GaitOptions
from jansen_leg.player import PlayOptions
from jansen_leg.ros.node import NAME, LegNode
from worm_bringup.cli.leg import driven_design
from worm_common.ros.node import HealthNode, given_parameters, setting, settings
from worm_common.ros.process import run_node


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
    kinds = {"gait": str, "method": str, "seed": int, "timed": bool, "bounds": tuple[str, ...]}
    for name, kind in kinds.items():
        node.live_parameter(name, kind)


def fit_command(node: LegNode) -> list[str]:
    """Return `worm leg fit` with the node's parameters as the options of the same names."""
    values = {"method": setting(node, "method", "best"), "seed": setting(node, "seed", 0)}
    values |= given_parameters(node, GaitOptions) | given_parameters(node, Limits)
    values.pop("bounds", None)
    values["drive"] = node.drive
    options = [f"--{key.replace('_', '-')}={value}" for key, value in values.items()]
    options += [f"--bound={bound}" for bound in setting(node, "bounds", (), tuple[str, ...])]
    options += ["--timed"] * setting(node, "timed", False)
    gait = setting(node, "gait", "example")
    return [sys.executable, "-m", "worm_bringup", "leg", "fit", "--json", *options, "--", gait]
