"""The `~/lift` action: plan a lift, run it, and report until the robot is at rest."""

from typing import TYPE_CHECKING, Any

from worm_bringup.action import Lift

from lift_planner.execution.player import LEAD, Player
from lift_planner.ros.requests import PlanRequests, summary
from lift_planner.ros.worker import Ready
from worm_common.errors import InfeasibleError
from worm_common.ros.actions import Goal, offer_action

if TYPE_CHECKING:
    from lift_planner.ros.node import LiftNode

_LEFT_OUT = Lift.Goal().payload


class LiftAction:
    """A goal is the start of its own lift, and of no later one."""

    def __init__(self, node: "LiftNode", requests: PlanRequests) -> None:
        self._node, self._requests = node, requests
        offer_action(node, Lift, "~/lift", self._lift)

    async def _lift(self, goal: Goal) -> str:
        node = self._node
        try:
            ready = await self._plan(goal)
            if goal.request.plan_only:
                return f"{summary(ready)} Nothing has moved."
            await self._follow(goal, node.run_once(ready))
            return f"{summary(ready)} Done."
        finally:
            goal.result.holding = node.holding

    async def _plan(self, goal: Goal) -> Ready:
        request, result = goal.request, goal.result

        async def wait() -> None:
            await goal.report(stage="planning")
            if goal.cancelled:
                self._requests.cancel(interrupt=True)

        names = "load_at", "place_at", "box", "scene"
        given: dict[str, Any] = {name: value for name in names if (value := getattr(request, name))}
        if request.payload != _LEFT_OUT:
            given["payload"] = request.payload
        ready = await self._requests.plan(given, wait)
        assert ready.routine.lift is not None
        _, worst = ready.routine.lift.headline
        result.peak_share, result.peak_joint = float(worst.value), worst.part
        result.duration = float(sum(stage.motion.duration for stage in ready.routine.stages))
        return ready

    async def _follow(self, goal: Goal, player: Player) -> None:
        node, whole, done = self._node, goal.result.duration, 0.0
        began_at = node.now + LEAD
        while node.player is player:
            if not player.stopping:
                done = min(max(node.now - began_at, 0.0), whole)
            await goal.report(stage=node.stage(), progress=done / whole, remaining=whole - done)
            if goal.cancelled and node.player is player:
                node.stop()
            if player.stopping and node.reading_problem():  # then no word of rest will come
                break
        if node.completed is not player:
            stop = "the node is ending" if node.ending else "stop was called"
            cause = node.interlock.fault or ("cancelled" if goal.cancelled else stop)
            raise InfeasibleError(f"The lift ended early: {cause.rstrip('.')}.")
