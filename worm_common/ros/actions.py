"""Action servers for a node with one thread: a goal's work waits in short naps."""

from collections.abc import Awaitable, Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from worm_common.errors import InfeasibleError, WormError
from worm_common.ros.node import HealthNode

_FEEDBACK_PERIOD = 0.1
_RESULT_LIFETIME = 900
"""[s] for which a client can still fetch a result."""


class Goal:
    """One request. Its work fills `result`, which the client gets however the goal ends."""

    def __init__(self, node: HealthNode, kind: Any, handle: Any) -> None:
        self._node, self._kind, self._handle = node, kind, handle
        self.request, self.result = handle.request, kind.Result()

    @property
    def cancelled(self) -> bool:
        return bool(self._handle.is_cancel_requested)

    async def report(self, **feedback: Any) -> None:
        """Send feedback, and let the node run on until the next is due."""
        self._handle.publish_feedback(self._kind.Feedback(**feedback))
        await self._node.pause(_FEEDBACK_PERIOD)
        if self._node.leaving:
            raise InfeasibleError("The node has ended.")


def offer_action(
    node: HealthNode, kind: Any, name: str, work: Callable[[Goal], Awaitable[str]]
) -> None:
    """Serve one goal at a time. `work` returns the result's message, or raises why it fell short.

    No goal is rejected, since a rejection cannot say why. It is aborted with its reason instead.
    """

    async def execute(handle: Any) -> Any:
        goal = Goal(node, kind, handle)
        node.open_goals += 1
        try:
            if node.open_goals > 1:
                raise InfeasibleError("Busy with another goal. Wait for its end, or cancel it.")
            goal.result.message = await work(goal)
            handle.succeed()
        except (WormError, OSError) as error:
            goal.result.message = str(error)
            (handle.canceled if goal.cancelled else handle.abort)()
        finally:
            node.open_goals -= 1
        node.get_logger().info(goal.result.message)
        return goal.result

    ActionServer(
        node,
        kind,
        name,
        execute,
        callback_group=ReentrantCallbackGroup(),
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        result_timeout=_RESULT_LIFETIME,
    )
