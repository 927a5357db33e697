"""What sim.launch.py and robot.launch.py share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch.action import Action
from launch.actions import ExecuteProcess

from worm_bringup import assembly, launching
from worm_bringup.plugin_parameters import plugin_files
from worm_bringup.ros2_control import absolute
from worm_bringup.scenario import Scenario, load_scenario, require_code
from worm_bringup.studies.bag import SCENARIO_FILE, TOPICS
from worm_common.errors import InputError
from worm_common.results import staged
from worm_common.settings import to_plain, to_yaml
from worm_control.model.settings import Robot

CONTROL_NODES = "reference_generator", "adaptive_controller", "gait_manager"
PLUGIN_ARGUMENT = {"plugin": ("", "Python files with the code that the scenario names, as A,B.")}


def named_scenario(arguments: Mapping[str, str]) -> Scenario:
    """Load `scenario:=`. Its code runs only if it is installed, or named in `plugin:=`."""
    scenario = load_scenario(arguments["scenario"], plugins=plugin_files(arguments["plugin"]))
    require_code(scenario)
    return scenario


def scenario_parameters(scenario: Scenario, arguments: Mapping[str, str]) -> dict[str, Any]:
    """Return the parameters that give a node the user's plugins, and what it may know."""
    known = assembly.without_truth(assembly.with_ranked_gaits(scenario))
    return whole_scenario(known) | {"plugin": ",".join(plugin_files(arguments["plugin"]))}


def whole_scenario(scenario: Scenario) -> dict[str, Any]:
    """Return the parameter that gives a simulator the truth too."""
    return {"scenario": str(launching.temporary_yaml(to_plain(scenario)))}


def display(robot: Robot, description: str, namespace: str, rviz: bool) -> list[Action]:
    """Start robot_state_publisher and, if asked, rviz with a view to suit the robot."""
    actions: list[Action] = [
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
    with staged(bag.parent, "record") as scratch:
        (scratch / SCENARIO_FILE).write_text(to_yaml(scenario), encoding="utf-8")
    topics = [absolute(namespace, topic) for topic in TOPICS]
    command = ["ros2", "bag", "record", "--output", str(bag), "/diagnostics", *topics]
    return [ExecuteProcess(cmd=command, name="recorder")]
