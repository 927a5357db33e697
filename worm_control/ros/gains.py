"""The drives' gains as the parameters that joint_trajectory_controller names them by."""

from rcl_interfaces.srv import SetParametersAtomically
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.task import Future

from worm_control.model.joints import JointMap
from worm_control.model.signals import Command


def gain_parameters(joints: JointMap, command: Command) -> dict[str, float]:
    return {
        f"gains.{name}.{term}": float(gains[j]) / joints.scales[j] ** 2
        for j, name in enumerate(joints.names)
        for term, gains in (("p", command.p_gains), ("d", command.d_gains))
    }


class GainSender:
    """Sends the gains when they have changed by 1%, one request at a time."""

    def __init__(self, node: Node, drives_node: str, joints: JointMap, command: Command) -> None:
        self._joints, self._command, self._sent = joints, command, command.p_gains[0]
        self._client = node.create_client(
            SetParametersAtomically, f"{drives_node}/set_parameters_atomically"
        )
        self._request: Future | None = None

    def update(self) -> None:
        gain = self._command.p_gains[0]
        idle = self._request is None or self._request.done()
        if abs(gain - self._sent) > 0.01 * gain and idle and self._client.service_is_ready():
            gains = gain_parameters(self._joints, self._command).items()
            parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in gains]
            self._request = self._client.call_async(
                SetParametersAtomically.Request(parameters=parameters)
            )
            self._sent = gain
