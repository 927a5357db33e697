"""A node that is asked to end in the middle of a run has the manager end that run first."""

from rclpy.node import Node
from std_srvs.srv import Trigger


class StopRequest:
    def __init__(self, node: Node) -> None:
        self._client, self._sent = node.create_client(Trigger, "gait_manager/stop"), False

    def send_once(self) -> None:
        """Without a manager there is no need: the gait then expires."""
        if not self._sent and self._client.service_is_ready():
            self._client.call_async(Trigger.Request())
            self._sent = True
