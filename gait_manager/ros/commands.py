"""`cmd_vel` and the parameters that bound it."""

import math
from collections.abc import Callable

from geometry_msgs.msg import Twist, TwistStamped

from gait_manager.speed_limit import Abilities, Clocks, SpeedLimit
from worm_common.errors import InputError
from worm_common.ros.node import NEWEST, HealthNode
from worm_common.ros.parameters import launch_folder, setting
from worm_common.settings.records import NonNegative

_TOPICS = {"cmd_vel": Twist, "cmd_vel_stamped": TwistStamped}
_FOLLOW = "follow_cmd_vel"


class SpeedCommands:
    """Feeds a `SpeedLimit`. A best-effort subscription hears publishers of either reliability."""

    def __init__(
        self,
        node: HealthNode,
        cap: float,
        now: Callable[[], Clocks],
        running: Callable[[], bool],
        abilities: Abilities | None = None,
    ) -> None:
        self._node, self._now, self._running = node, now, running
        limit = self.limit = SpeedLimit(cap, launch_folder(node) / "commanded.json", abilities)
        self.unheard = ""
        cap = setting(node, "max_speed", cap, NonNegative)
        follow = limit.commanded or setting(node, _FOLLOW, False)
        finite = cap if math.isfinite(cap) else None
        node.live_parameter("max_speed", NonNegative, finite, limit.check_cap, limit.set_cap)
        node.live_parameter(_FOLLOW, bool, follow, self._check_follow, limit.set_commanded)
        backward = setting(node, "backward", False)
        node.live_parameter("backward", bool, backward, limit.check_backward, limit.set_backward)
        takers = {Twist: self._take, TwistStamped: lambda message: self._take(message.twist)}
        self._topics = {
            node.create_subscription(kind, topic, takers[kind], NEWEST).topic_name: kind
            for topic, kind in _TOPICS.items()
        }
        node.create_steady_timer(1.0, self.look_for_unheard)

    def look_for_unheard(self) -> None:
        """Whoever sends the wrong type believes that they are in command, so the worm waits."""
        self.unheard = ""
        for topic, kind in self._topics.items():
            for source in self._node.get_publishers_info_by_topic(topic):
                if (sent := source.topic_type.rsplit("/", 1)[-1]) != kind.__name__:
                    self.unheard = (
                        f"{source.node_name} is unheard: it sends {sent} on {topic}."
                        " Send Twist on cmd_vel, or TwistStamped on cmd_vel_stamped"
                    )
                    self._follow()

    def give_way(self) -> None:
        """Another order has come. The next command takes over again."""
        if self.limit.commanded:
            self.limit.set_commanded(False)
            self._node.set_live(_FOLLOW, False)

    def _take(self, twist: Twist) -> None:
        linear, angular = ((part.x, part.y, part.z) for part in (twist.linear, twist.angular))
        self._follow()
        self.limit.command(linear, angular, self._now())

    def _follow(self) -> None:
        if not self.limit.commanded:
            self._node.set_live(_FOLLOW, True)

    def _check_follow(self, follow: bool) -> None:
        if self.limit.commanded and not follow and self._running():
            raise InputError(f"{_FOLLOW}: the worm would go off at its cap. Call stop first.")
