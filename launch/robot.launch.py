"""The worm's control nodes on ros2_control. Nothing moves until gait_manager/start is called."""

from launch import LaunchDescription

from worm_bringup import launching
from worm_bringup.closed_loop import assembly
from worm_bringup.drives import dynamixel, ros2_control
from worm_bringup.launching import worm
from worm_bringup.launching.hardware import TO_DRIVES, Hardware, hardware_arguments
from worm_common.errors import InputError
from worm_control.model.joints import FAULT_STRAIN, JointMap
from worm_control.pose import description

ARGUMENTS = {
    **hardware_arguments("sim"),
    "scenario": ("ramp", "A YAML file that describes the robot, or a built-in such as xl330."),
    **worm.ARGUMENTS,
    "namespace": ("", "By default `robot` with real hardware, and `robot_sim` without."),
    "command_delay_samples": ("1", "Control periods from a command to the drives."),
    "imu_rpy_deg": ("", "How the IMU is turned on the head, as [roll, pitch, yaw]."),
    "rviz": (False, "Show the worm in rviz."),
    "check": (False, "Check each drive at low force instead of crawling."),
}


def generate_launch_description() -> LaunchDescription:
    return launching.describe(processes, ARGUMENTS)


def processes(arguments: dict[str, str]) -> list:
    hardware = Hardware(arguments, "robot")
    if hardware.preview:
        raise InputError("hardware:=none: the worm's preview is sim.launch.py.")
    scenario = assembly.for_hardware(worm.named_scenario(arguments))
    if hardware.name == "mock" or hardware.emulated:  # which have joints, and no other sensor
        scenario = assembly.without_sensors(scenario)
    parameters = worm.scenario_parameters(scenario, arguments) | {
        "command_delay_samples": arguments["command_delay_samples"],
        "drives_node": ros2_control.DRIVE_CONTROLLER,
    }
    parameters |= launching.numbers(arguments, "imu_rpy_deg", tuple[float, float, float])
    joints, truth = JointMap(scenario.robot), parameters | worm.whole_scenario(scenario)
    drives = joints.drives(assembly.body_of(scenario))
    model, actions = hardware.bring_up(description(scenario.robot), drives, emulation=truth)
    if hardware.on_dynamixel:
        dynamixel.check_one_turn(joints.sensed, joints.ranges(FAULT_STRAIN))
    nodes = []
    if hardware.name == "sim":
        nodes.append(hardware.far_side("simulator", truth | {"behind_ros2_control": True}))
    names = ["drive_check"] if launching.is_on(arguments["check"]) else worm.CONTROL_NODES
    nodes += [hardware.node(name, parameters) for name in names]
    nodes.append(hardware.observer("odometry", parameters))
    if scenario.robot.steering:
        nodes.append(hardware.observer("pilot", parameters))
    place = hardware.namespace, TO_DRIVES[1]
    return [*actions, *worm.in_the_stack(nodes, scenario, model, arguments, *place)]
