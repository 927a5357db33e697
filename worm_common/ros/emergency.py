"""The emergency stop's service and topic, and the node that takes them while another is down."""

import math
import time
from collections.abc import Callable
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from std_msgs.msg import Bool, Empty, String

from worm_common.errors import InfeasibleError
from worm_common.ros.node import LATCHED, NEWEST, OK, WARN, Health, HealthNode
from worm_common.ros.parameters import memory_folder
from worm_common.safety.interlock import State
from worm_common.safety.memory import StopLatch

STOP, STATE, HEARTBEAT = "emergency_stop", "state", "heartbeat"
HEARTBEAT_PERIOD = 0.1
_DOWN_AFTER = 5.0 * HEARTBEAT_PERIOD


def stop_latch(node: HealthNode) -> StopLatch:
    """Return the latch of the node's machine. A namespace or a domain tells two machines apart."""
    return StopLatch(memory_folder(node) / f"{STOP}.{node.context.get_domain_id()}")


def take_emergency_stops(node: HealthNode, stop: Callable[[], None]) -> None:
    """Call `stop` for each call of the service, and for each `true` on the topic."""

    def answer() -> str:
        try:
            stop()
        except OSError as error:
            raise InfeasibleError(f"The stop cannot be stored. Cut the power: {error}.") from None
        return "Stopped. Call `reset`, then start again."

    def hear(message: Bool) -> None:
        try:
            if message.data:
                answer()
        except InfeasibleError as error:
            node.get_logger().error(str(error))

    node.create_trigger(STOP, answer)
    # No one subscription hears a best-effort button, a reliable one surely, and a latched one late.
    for quality in (qos_profile_sensor_data, QoSProfile(depth=10), LATCHED):
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        node.create_subscription(Bool, STOP, hear, quality, event_callbacks=quiet)


class SafetyNode(HealthNode):
    """`worm_safety`: a second taker of the emergency stop, and `state` while its owner is down."""

    def __init__(self, **options: Any) -> None:
        super().__init__("worm_safety", **options)
        self._latch, self._heard_at = stop_latch(self), -math.inf
        self._state: Publisher | None = None
        take_emergency_stops(self, self._stop)
        self.create_subscription(Empty, HEARTBEAT, self._hear, NEWEST)
        self.create_steady_timer(_DOWN_AFTER / 2.0, self._stand_in)

    def health(self) -> Health:
        return (WARN, "the node that commands the drives is down") if self._state else (OK, "ready")

    def _stop(self) -> None:
        self._latch.set()
        self._latch.flush()

    def _hear(self, _: Empty) -> None:
        self._heard_at = time.monotonic()
        if self._state:  # a late subscriber must not get this node's last word too
            self.destroy_publisher(self._state)
            self._state = None

    def _stand_in(self) -> None:
        if math.isinf(self._heard_at):
            self._heard_at = time.monotonic() + 1.0  # for discovery, after a restart of this node
        elif time.monotonic() - self._heard_at > _DOWN_AFTER:
            self._state = self._state or self.create_publisher(String, STATE, LATCHED)
            state = State.EMERGENCY_STOP if self._latch.is_set() else State.DOWN
            self._state.publish(String(data=state.value))
