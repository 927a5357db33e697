"""The worm in our simulator, shown in rviz. It starts crawling by itself."""

from launch import LaunchDescription

from worm_bringup import launching
from worm_bringup.launching import worm
from worm_common.errors import InputError
from worm_control.pose import description

ARGUMENTS = {
    "scenario": ("ramp", "A YAML file, or ramp, desk, xl330, pipe, slalom, or paper-0 to -5."),
    **worm.ARGUMENTS,
    "namespace": ("", "Separates this worm from others."),
    "real_time_factor": ("1.0", "How fast simulated time runs, if the computer keeps up."),
    "rviz": (True, "Show the worm in rviz."),
    "lockstep": (True, "The simulator waits for each command."),
    "autostart": (True, "Crawl without a call to gait_manager/start."),
}


def generate_launch_description() -> LaunchDescription:
    return launching.describe(processes, ARGUMENTS)


def processes(arguments: dict[str, str]) -> list:
    scenario, namespace = worm.named_scenario(arguments), arguments["namespace"]
    if namespace.strip("/") == "robot":
        raise InputError("namespace:=robot is the real robot's. Give the simulator another.")
    parameters = worm.scenario_parameters(scenario, arguments) | {
        "lockstep": launching.is_on(arguments["lockstep"]),
        "autostart": launching.is_on(arguments["autostart"]),
        "real_time_factor": arguments["real_time_factor"],
        "memory": str(launching.temporary_folder()),  # this worm lasts as long as the launch
        "park": False,
    }
    truth, clock = parameters | worm.whole_scenario(scenario), [("/clock", "clock")]
    nodes = [
        launching.own_node("simulator", namespace, truth, clock),
        *(launching.own_node(name, namespace, parameters, clock) for name in worm.CONTROL_NODES),
        launching.own_node("odometry", namespace, parameters, required=False),
    ]
    if scenario.robot.steering:
        nodes.append(launching.own_node("pilot", namespace, parameters, required=False))
    model = description(scenario.robot)
    return [
        launching.this_computer_only(),
        *worm.in_the_stack(nodes, scenario, model, arguments, namespace),
    ]
