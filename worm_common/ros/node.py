"""The base of every node: health on /diagnostics, plain services, and timers."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from rclpy.timer import Timer
from std_srvs.srv import Trigger

from worm_common.errors import WormError
from worm_common.ros.parameters import ParameterNode

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For readings: a node that has fallen behind skips to the newest."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
Health = tuple[bytes, str]
_HEALTH_PERIOD, _CHECKS_A_REPORT = 0.1, 10


class HealthNode(ParameterNode):
    """Reports `health` once a second, and within 0.1 s when its level changes."""

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reported: Health = (OK, "")
        self._ticks = 0
        self.ending = False  # it has been asked to, and parks
        self.leaving = False  # it has parked, or been forced to go
        self.open_goals = 0
        self.create_steady_timer(_HEALTH_PERIOD, self._report)

    def health(self) -> Health:
        """Return the level and its cause."""
        return OK, "running"

    def figures(self) -> dict[str, float | str]:
        """Return the values that go with the health report."""
        return {}

    def park(self) -> bool:
        """Work towards the end, and say whether the drives may go. It is polled once `ending`."""
        return True

    def create_steady_timer(self, period: float, callback: Callable[[], None]) -> Timer:
        """Create a timer that runs on when /clock stops."""
        return self.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    async def pause(self, duration: float) -> None:
        """Let the node run on for `duration` [s], from a callback in a reentrant group."""
        over = Future()

        def ring() -> None:
            timer.cancel()
            over.set_result(None)

        timer = self.create_steady_timer(duration, ring)
        await over
        self.destroy_timer(timer)

    def create_trigger(self, name: str, action: Callable[[], str]) -> None:
        """Offer a service that answers with what `action` returns, or with why it failed."""

        def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = action(), True
            except WormError as error:
                response.message = str(error)
            return response

        self.create_service(Trigger, name, answer)

    def _report(self) -> None:
        level, message = self.health()
        if self.get_parameter("use_sim_time").value and not self.get_clock().now().nanoseconds:
            level, message = WARN, "use_sim_time is on: waiting for /clock"
        self._ticks += 1
        changed = level != self._reported[0] or (level == ERROR and message != self._reported[1])
        if not changed and self._ticks % _CHECKS_A_REPORT:
            return
        if changed and level == ERROR:
            self.get_logger().error(message)
        self._reported = level, message
        values = [KeyValue(key=key, value=str(value)) for key, value in self.figures().items()]
        status = DiagnosticStatus(
            level=level, name=self.get_fully_qualified_name(), message=message, values=values
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
