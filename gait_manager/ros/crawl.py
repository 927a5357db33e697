"""The `~/crawl` action."""

from collections.abc import Callable

from worm_bringup.action import Crawl

from gait_manager.runs import Runs
from gait_manager.speed_limit import SpeedLimit
from gait_manager.trip import Trip
from worm_common.errors import InfeasibleError
from worm_common.ros.actions import Goal, offer_action
from worm_common.ros.node import HealthNode


class CrawlAction:
    """A goal ends at rest. `obstacle` says why the worm cannot go, and `silence` who is mute."""

    def __init__(
        self,
        node: HealthNode,
        runs: Runs,
        limit: SpeedLimit,
        obstacle: Callable[[], str],
        silence: Callable[[], str],
    ) -> None:
        self._runs, self._limit, self._obstacle = runs, limit, obstacle
        self._silence = silence
        self._trip: Trip | None = None
        offer_action(node, Crawl, "~/crawl", self._crawl)

    def take_over(self) -> None:
        """While there is a goal, set the run's speed for the latest estimate."""
        if (trip := self._trip) and self._runs.run:
            trip.follow(self._runs.estimate)
            self._runs.speed = trip.speed(self._limit.cap)
            self._runs.stopping |= trip.arrived or self._limit.commanded

    async def _crawl(self, goal: Goal) -> str:
        runs, request = self._runs, goal.request
        trip = Trip(
            request.distance, request.max_speed, runs.estimate, runs.manager.body.rest_length
        )
        self._limit.check_backward(trip.goal < 0.0)
        if hindrance := self._hindrance():
            raise InfeasibleError(f"Cannot crawl: {hindrance}.")
        if not runs.run or runs.stopping:
            runs.start()
        self._trip = trip
        try:
            cause = await self._until_at_rest(goal, trip)
        finally:
            self._trip = None
        goal.result.distance, goal.result.duration = trip.distance, trip.duration
        progress = f"{trip.distance:.3f} m of {trip.goal:g} m in {trip.duration:.2f} s"
        if cause := cause or runs.fault or ("" if trip.arrived else "stop was called"):
            raise InfeasibleError(f"Ended after {progress}: {cause.rstrip('.')}.")
        return f"Crawled {progress}."

    async def _until_at_rest(self, goal: Goal, trip: Trip) -> str:
        """Return what cut the trip short, if it was not the manager or `stop`."""
        runs, cause, speed = self._runs, "", 0.0
        run = runs.run
        while runs.run == run:
            distance, duration = trip.distance, trip.duration
            await goal.report(
                distance=distance,
                remaining=trip.remaining,
                speed=speed,
                limited_by=runs.manager.limited_by() or "",
            )
            if trip.duration > duration:
                speed = (trip.distance - distance) / (trip.duration - duration)
            if not (cause or trip.arrived):
                cause = "cancelled" if goal.cancelled else self._hindrance()
            runs.stopping |= bool(cause)
            if self._silence():  # then no word of rest will come
                break
        return cause

    def _hindrance(self) -> str:
        if self._runs.arrived:
            return "it is at the end of its route"
        if self._limit.commanded:
            return "cmd_vel is in command. To take it back, set follow_cmd_vel to false"
        return self._obstacle() or ("" if self._limit.cap else "max_speed is 0")
