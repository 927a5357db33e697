"""What sim.launch.py and robot.launch.py share."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch.action import Action
from launch.actions import ExecuteProcess

from worm_bringup import launching
from worm_bringup.bag import SCENARIO_FILE, TOPICS
from worm_bringup.ros2_control import absolute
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
) -> list[Action]:
    """Start odometry, robot_state_publisher and, if asked, rviz with a view to suit the robot."""
    actions: list[Action] = [
        launching.own_node("odometry", namespace, parameters, required=False),
        launching.state_publisher(description, namespace, [("joint_states", "shape")]),
    ]
    if rviz:
        scale = (robot.segments + 2) * robot.rest_length / 12.0  # the layout suits the paper's worm
        actions.append(launching.rviz("worm.rviz", namespace, scale))
    return actions


def recorder(folder: str, scenario: Scenario, namespace: str) -> list[Action]:
    """Record a bag for `worm report` in a new `folder`, with the scenario beside it."""
    if not folder:
        return []
    bag = Path(folder).expanduser().resolve() / "bag"
    if bag.exists():
        raise InputError(f"record: {bag} already holds a recording. Name a new folder.")
    bag.parent.mkdir(parents=True, exist_ok=True)
    (bag.parent / SCENARIO_FILE).write_text(to_yaml(scenario), encoding="utf-8")
    topics = [absolute(namespace, topic) for topic in TOPICS]
    command = ["ros2", "bag", "record", "--output", str(bag), "/diagnostics", *topics]
    return [ExecuteProcess(cmd=command, name="recorder")]
