"""Who steers: `cmd_vel`, or the last route. The later order wins."""

from std_msgs.msg import Bool
from worm_bringup.msg import Route

from gait_manager.ros.commands import SpeedCommands
from gait_manager.speed_limit import Clocks
from worm_common.ros.node import LATCHED, HealthNode


class SteeringOrders:
    def __init__(self, node: HealthNode, commands: SpeedCommands) -> None:
        self._commands, self._on_arc = commands, False
        self._told: bool | None = None
        self._routes = node.create_publisher(Route, "route", 10)
        self._arrivals = node.create_publisher(Bool, "goal_reached", LATCHED)
        node.create_subscription(Route, "route", self._hear_route, 10)

    def update(self, now: Clocks, arrived: bool) -> None:
        """A worm that is told to stop keeps its arc while it brakes."""
        limit = self._commands.limit
        if (curvature := limit.curvature(now)) is not None:
            self._routes.publish(Route(curvature=curvature))
            self._on_arc = True
        elif self._on_arc and not limit.commanded:
            self._routes.publish(Route())
            self._on_arc = False
        if arrived != self._told:
            self._told = arrived
            self._arrivals.publish(Bool(data=arrived))

    def _hear_route(self, route: Route) -> None:
        if route.east:
            self._on_arc = False
            self._commands.give_way()
