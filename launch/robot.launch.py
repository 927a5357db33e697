"""The worm's control nodes on ros2_control. Nothing moves until gait_manager/start is called."""

from launch import LaunchDescription

from worm_bringup import assembly, launching, ros2_control, worm_launch
from worm_bringup.scenario import load_scenario
from worm_control.joints import JointMap
from worm_control.pose import description

ARGUMENTS = {
    "hardware": ("sim", "sim, mock, topic, or the name of a ros2_control plugin."),
    "hardware_parameters": ("", "A YAML file of the plugin's parameters."),
    "scenario": ("ramp", "A YAML file that describes the robot, or ramp or desk."),
    "namespace": ("robot", "Separates this worm from others."),
    "record": ("", "A new folder to record a bag in, for `worm report`."),
    "command_delay_samples": ("1", "Control periods from a command to the drives."),
}
PRIORITIES = {"simulator": 45, "adaptive_controller": 40, "reference_generator": 30}
"""Below ros2_control's 50. The other nodes get 20."""


def generate_launch_description() -> LaunchDescription:
    return launching.describe(
        processes,
        ARGUMENTS,
        launching.switch("rviz", False, "Show the worm in rviz."),
        launching.switch("real_time", True, "Give the control nodes real-time priority."),
        launching.switch("check", False, "Check each drive at low force instead of crawling."),
    )


def processes(arguments: dict[str, str]) -> list:
    hardware, namespace = arguments["hardware"], arguments["namespace"]
    scenario = assembly.for_hardware(load_scenario(arguments["scenario"]))
    parameters = worm_launch.scenario_parameters(scenario, arguments["scenario"]) | {
        "command_delay_samples": arguments["command_delay_samples"],
        "drives_node": ros2_control.DRIVE_CONTROLLER,
    }
    drives = JointMap(scenario.robot).drives(assembly.body_of(scenario))
    real_time = launching.is_on(arguments["real_time"])
    # Simulated drives have topics of their own, so that they share none with real ones.
    simulated = hardware in ("sim", "mock")
    model = ros2_control.with_hardware(
        description(scenario.robot),
        drives,
        hardware,
        f"{namespace}/sim" if simulated else namespace,
        arguments["hardware_parameters"],
    )
    actions = [launching.this_computer_only()] if simulated else []
    if hardware == "sim":
        far_side = parameters | {
            "behind_ros2_control": True,
            "priority": PRIORITIES["simulator"] * real_time,
        }
        actions.append(
            launching.own_node("simulator", namespace, far_side, launching.SIMULATED_DRIVES)
        )
    if hardware == "mock":  # which has joints, and no other sensor
        scenario = assembly.without_sensors(scenario)
        parameters |= worm_launch.scenario_parameters(scenario, arguments["scenario"])
    nodes = ["drive_check"] if launching.is_on(arguments["check"]) else worm_launch.CONTROL_NODES
    rviz = launching.is_on(arguments["rviz"])
    return [
        *actions,
        *launching.controller_manager(drives, namespace, real_time),
        *(
            launching.own_node(
                name,
                namespace,
                parameters | {"priority": PRIORITIES.get(name, 20) * real_time},
                [launching.TO_DRIVES],
                required=False,
            )
            for name in nodes
        ),
        *worm_launch.display(scenario.robot, model, namespace, parameters, rviz),
        *worm_launch.recorder(arguments["record"], scenario, namespace),
    ]
