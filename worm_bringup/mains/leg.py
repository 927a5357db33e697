"""Entry point of the leg's node."""

import dataclasses
import sys

from rclpy.node import Node

from jansen_leg.design_file import load_design
from jansen_leg.gait.options import GaitOptions
from jansen_leg.limits import Limits
from jansen_leg.player import PlayOptions
from jansen_leg.ros.node import NAME, LegNode
from worm_bringup.cli.leg import design_source
from worm_common.ros.node import run_node, setting
from worm_common.settings import Settings


def leg_kinematics() -> None:
    def build(parameters: Node) -> Node:
        return LegNode(
            load_design(design_source(setting(parameters, "design", "example"))),
            PlayOptions(**_given(parameters, _keys(PlayOptions))),
            fit_command,
            setting(parameters, "preview", False),
        )

    run_node(NAME, build)


def fit_command(node: Node) -> list[str]:
    """Return `worm leg fit` with the node's parameters as the options of the same names."""
    keys = ["method", "seed", *_keys(GaitOptions), *_keys(Limits)]
    values = _given(node, [key for key in keys if key != "bounds"])
    options = [f"--{key.replace('_', '-')}={value}" for key, value in values.items()]
    options += [f"--bound={bound}" for bound in setting(node, "bounds", (), tuple[str, ...])]
    options += ["--timed"] * setting(node, "timed", False)
    gait = setting(node, "gait", "example")
    return [sys.executable, "-m", "worm_bringup", "leg", "fit", "--json", *options, "--", gait]


def _keys(record: type[Settings]) -> list[str]:
    return [field.name for field in dataclasses.fields(record)]


def _given(node: Node, keys: list[str]) -> dict:
    values = {key: node.get_parameter(key).value for key in keys if node.has_parameter(key)}
    return {key: value for key, value in values.items() if value not in (None, "")}
