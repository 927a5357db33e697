"""Entry point of the leg's node."""

import sys

from rclpy.node import Node

from jansen_leg.design_file import load_design
from jansen_leg.gait.options import GaitOptions
from jansen_leg.limits import Limits
from jansen_leg.player import PlayOptions
from jansen_leg.ros.node import NAME, LegNode
from worm_bringup.cli.leg import design_source
from worm_common.ros.node import given_parameters, run_node, setting, settings


def leg_kinematics() -> None:
    def build(parameters: Node) -> Node:
        return LegNode(
            load_design(design_source(setting(parameters, "design", "example"))),
            settings(parameters, PlayOptions),
            fit_command,
            setting(parameters, "preview", False),
        )

    run_node(NAME, build)


def fit_command(node: Node) -> list[str]:
    """Return `worm leg fit` with the node's parameters as the options of the same names."""
    values = {"method": setting(node, "method", "best"), "seed": setting(node, "seed", 0)}
    values |= given_parameters(node, GaitOptions) | given_parameters(node, Limits)
    values.pop("bounds", None)
    options = [f"--{key.replace('_', '-')}={value}" for key, value in values.items()]
    options += [f"--bound={bound}" for bound in setting(node, "bounds", (), tuple[str, ...])]
    options += ["--timed"] * setting(node, "timed", False)
    gait = setting(node, "gait", "example")
    return [sys.executable, "-m", "worm_bringup", "leg", "fit", "--json", *options, "--", gait]
