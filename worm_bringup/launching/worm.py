"""What sim.launch.py and robot.launch.py share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.action import Action
from launch.actions import ExecuteProcess, GroupAction
from launch_ros.actions import SetParameter, SetRemap
from launch_ros.parameter_descriptions import ParameterValue

from worm_bringup import launching
from worm_bringup.builtin import SCENARIO_FILE
from worm_bringup.closed_loop import assembly
from worm_bringup.drives.ros2_control import absolute
from worm_bringup.scenario import Scenario, load_scenario, plugin_files, require_code
from worm_bringup.studies.recorded.bag import TOPICS
from worm_common.errors import InputError
from worm_common.output.results import staged
from worm_common.settings.records import to_plain, to_yaml

CONTROL_NODES = "reference_generator", "adaptive_controller", "gait_manager"
ARGUMENTS = {
    "plugin": ("", "Python files with the code that the scenario names, as A,B."),
    "record": ("", "A new folder to record a bag in, for `worm report`."),
    "frame_prefix": ("", "Goes before each frame's name, and puts the frames on the shared /tf."),
    "imu_topic": ("imu", "Where the IMU publishes."),
    "spike_topic": ("spike_states", "Where the spikes' load cells publish."),
    "pose_topic": ("pose", "Where the head's pose sensor publishes."),
    "cmd_vel_topic": ("cmd_vel", "Where the speed commands come from."),
}
_MOVABLE = {
    "imu": "imu_topic",
    "spike_states": "spike_topic",
    "pose": "pose_topic",
    "cmd_vel": "cmd_vel_topic",
}


def named_scenario(arguments: Mapping[str, str]) -> Scenario:
    """Load `scenario:=`. Its code runs only if it is installed, or named in `plugin:=`."""
    scenario = load_scenario(arguments["scenario"], plugins=plugin_files(arguments["plugin"]))
    require_code(scenario)
    assembly.require_route(scenario)
    return scenario


def scenario_parameters(scenario: Scenario, arguments: Mapping[str, str]) -> dict[str, Any]:
    """Return the parameters that give a node the user's plugins, and what it may know."""
    known = assembly.without_truth(assembly.with_ranked_gaits(scenario))
    return whole_scenario(known) | {"plugin": ",".join(plugin_files(arguments["plugin"]))}


def whole_scenario(scenario: Scenario) -> dict[str, Any]:
    """Return the parameter that gives a simulator the truth too."""
    return {"scenario": str(launching.temporary_yaml(to_plain(scenario)))}


def in_the_stack(
    nodes: Sequence[Action],
    scenario: Scenario,
    description: str,
    arguments: Mapping[str, str],
    namespace: str,
    commands: str = "commands",
) -> list[Action]:
    """Start `nodes` on the user's topics and frames, with the display and the recorder.

    `commands` is the topic on which the drives take theirs.
    """
    prefix = _frame_prefix(arguments["frame_prefix"])
    moved = {topic: arguments[argument] or topic for topic, argument in _MOVABLE.items()}
    settings: list[Action] = [SetRemap(topic, place) for topic, place in moved.items()]
    if prefix:  # the first rule that matches wins, and these come before a node's own
        settings += [SetRemap(shared, shared) for shared, _ in launching.OWN_TRANSFORMS]
        settings.append(SetParameter("frame_prefix", ParameterValue(prefix, value_type=str)))
        moved |= {own: shared for shared, own in launching.OWN_TRANSFORMS}
    shown = [launching.state_publisher(description, namespace, [("joint_states", "shape")])]
    if launching.is_on(arguments["rviz"]):
        robot = scenario.robot
        scale = (robot.segments + 2) * robot.rest_length / 12.0  # the layout suits the paper's worm
        layout = "worm_steering.rviz" if robot.steering else "worm.rviz"
        shown.append(launching.rviz(layout, namespace, scale, prefix))
    topics = [moved.get(topic, topic) for topic in (*TOPICS, commands)]
    recorder = _recorder(arguments["record"], scenario, namespace, topics)
    return [GroupAction([*settings, *nodes, *shown]), *recorder]


def _frame_prefix(given: str) -> str:
    """`left` and `left/` both give `left/odom`, which is the only form that rviz can show."""
    name = given.strip().strip("/")
    if not re.fullmatch(r"[\w/]*", name, re.ASCII):
        raise InputError(f"frame_prefix: `{given}` may have only letters, digits, _ and /.")
    return name and f"{name}/"


def _recorder(folder: str, scenario: Scenario, namespace: str, topics: list[str]) -> list[Action]:
    """Record a bag for `worm report` in a new `folder`, with the scenario beside it."""
    if not folder:
        return []
    bag = Path(folder).expanduser().resolve() / "bag"
    if bag.exists():
        raise InputError(f"record: {bag} already holds a recording. Name a new folder.")
    with staged(bag.parent, "record") as scratch:
        (scratch / SCENARIO_FILE).write_text(to_yaml(scenario), encoding="utf-8")
    topics = [topic if topic[0] == "/" else absolute(namespace, topic) for topic in topics]
    command = ["ros2", "bag", "record", "--output", str(bag), "/diagnostics", *topics]
    return [ExecuteProcess(cmd=command, name="recorder")]
