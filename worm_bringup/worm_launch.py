"""What sim.launch.py and robot.launch.py share."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from launch.action import Action
from launch.actions import ExecuteProcess

from worm_bringup import launching
from worm_bringup.builtin import CONFIG
from worm_bringup.report import SCENARIO_FILE, TOPICS
from worm_bringup.scenario import Scenario
from worm_common.errors import InputError
from worm_common.settings import to_yaml
from worm_control.settings import Robot

CONTROL_NODES = "reference_generator", "adaptive_controller", "gait_manager"


def scenario_parameters(scenario: Scenario, source: str) -> dict[str, Any]:
    """Return the parameters that give every node this scenario, which was loaded from `source`."""
    path = launching.temporary_yaml(dataclasses.asdict(scenario))
    return {"scenario": str(path), "plugin_folder": str(Path(source).resolve().parent)}


def display(
    robot: Robot, description: str, namespace: str, parameters: Mapping[str, Any], rviz: bool
) -> Sequence[Action]:
    """Start odometry, robot_state_publisher and, if asked, rviz with a view to suit the robot."""
    actions = [
        launching.own_node("odometry", namespace, parameters, required=False),
        launching.state_publisher(description, namespace, [("joint_states", "shape")]),
    ]
    if rviz:
        layout = yaml.safe_load((CONFIG / "rviz" / "worm.rviz").read_text(encoding="utf-8"))
        view = layout["Visualization Manager"]["Views"]["Current"]
        view["Distance"] = (1.1 * robot.segments + 2.0) * robot.rest_length
        actions.append(launching.rviz(launching.temporary_yaml(layout), namespace))
    return actions


def recorder(folder: str, scenario: Scenario, namespace: str) -> Sequence[Action]:
    """Record a bag for `worm report` in a new `folder`, with the scenario beside it."""
    if not folder:
        return []
    bag = Path(folder).expanduser().resolve() / "bag"
    if bag.exists():
        raise InputError(f"record: {bag} already holds a recording. Name a new folder.")
    bag.parent.mkdir(parents=True, exist_ok=True)
    (bag.parent / SCENARIO_FILE).write_text(to_yaml(scenario), encoding="utf-8")
    topics = ["/".join(["", *filter(None, namespace.split("/")), topic]) for topic in TOPICS]
    command = ["ros2", "bag", "record", "--output", str(bag), "/diagnostics", *topics]
    return [ExecuteProcess(cmd=command, name="recorder")]
