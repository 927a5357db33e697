"""Plans, for `~/plan`, clicks and goals. The node runs on while it waits for a plan."""

import functools
from collections.abc import Awaitable, Callable, Mapping
from concurrent import futures
from pathlib import Path
from typing import Annotated, Any, Protocol

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from lift_planner.body.body import Body
from lift_planner.body.description import FOOT
from lift_planner.body.parts import Angle, Mass
from lift_planner.execution.routine import GRIP_TIME, Mover, Situation
from lift_planner.planning.plan import Plan
from lift_planner.planning.problem import box_for
from lift_planner.ros.display import Display
from lift_planner.ros.worker import Ready, Worker
from lift_planner.task.scene import find_scene
from lift_planner.task.task import Distance, Pace, Start, Task
from worm_common.arrays import Floats
from worm_common.errors import InfeasibleError, InputError, WormError
from worm_common.ros.node import LATCHED, HealthNode
from worm_common.ros.parameters import setting, settings
from worm_common.settings.records import Positive, Range, convert_key

GripTime = Annotated[float, Range(0.2, 60.0)]
Torques = tuple[Positive, ...]
Posture = tuple[Angle, ...]
Place = tuple[float, float]
MaybePair = tuple[float, ...]
"""Two numbers, or none for the default: a parameter cannot be unset."""
Given = Mapping[str, Any]
Wait = Callable[[], Awaitable[None]]
_POLL = 0.05


class Robot(Protocol):
    def at_rest(self) -> Situation:
        """Return the posture and the load in hand, or raise why no plan can start now."""

    def accept(self, ready: Ready) -> bool:
        """Take a plan, and say whether it runs at once."""


class PlanRequests:
    """A request reads from the node's parameters whatever it is not `given`."""

    def __init__(
        self, node: HealthNode, robot: Robot, body: Body, display: Display, scenes: Path
    ) -> None:
        self._node, self._robot, self._body, self._display = node, robot, body, display
        self._height, self._scenes = body.height, scenes
        self._worker = Worker()
        self._job: futures.Future[Any] | None = None
        self._wanted = False
        self.refusal, self._parking_is_due = "", False
        self._trajectory = node.create_publisher(JointTrajectory, "~/trajectory", LATCHED)
        waiting = ReentrantCallbackGroup()  # these wait for the worker while all else runs on
        self._plan_service = self._answering(self._plan_and_accept)
        node.create_service(Trigger, "~/plan", self._plan_service, callback_group=waiting)
        choose = self._answering(self._choose_stance)
        node.create_service(Trigger, "~/choose_stance", choose, callback_group=waiting)
        node.create_subscription(
            PointStamped, "clicked_point", self._click, 1, callback_group=waiting
        )
        node.live_fields(Pace)
        node.live_parameter("payload", Mass)
        node.live_parameter("grip_time", GripTime)
        node.live_parameter("load_at", Place, check=Start)
        node.live_parameter("max_torques", Torques, check=self._limited_body)
        node.live_parameter("park_posture_deg", Posture, check=self._check_park)
        node.live_parameter("place_at", MaybePair, check=lambda at: Task(place_at=at or None))
        node.live_parameter("box", MaybePair, check=lambda box: Task(box=box or None))
        node.live_parameter("scene", str, check=lambda name: find_scene(name, scenes))
        node.live_parameter("collisions", bool)
        node.live_parameter("stance", Distance)
        display.show_scene(self._task({}).scene, self.stance)

    @property
    def stance(self) -> float:
        """The ankle's x [m] in the frame of the scene and the load."""
        return setting(self._node, "stance", 0.0, Distance)

    @property
    def busy(self) -> bool:
        return self._job is not None or self._parking_is_due

    def close(self) -> None:
        self._worker.close()

    def cancel(self, interrupt: bool = False) -> None:
        """Drop the plan that is being made, if there is one. To `interrupt` it slows the next."""
        if interrupt and self._job and self._wanted:
            self._worker.interrupt()
        self._wanted = self._parking_is_due = False

    async def plan(self, given: Given, wait: Wait | None = None) -> Ready:
        """Plan a lift from where the robot rests, and show it. `wait` passes the time."""
        self._check_free()
        now, mover = self._robot.at_rest(), self._mover(given)
        job = functools.partial(mover.lift, now, *self._load(given))
        self._display.show_scene(mover.task.scene, mover.stance)
        ready: Ready = await self._solve(job, wait)
        self._trajectory.publish(ready.message)
        assert ready.routine.lift is not None
        self._display.show_plan(ready.routine.lift, _peak(ready.routine.lift))
        return ready

    def park(self, last_grip: Floats) -> None:
        """Plan to empty the hand and rest in `park_posture_deg`, or else in `last_grip` [rad]."""
        self._parking_is_due = True
        self._node.executor.create_task(self._park, last_grip)

    async def _park(self, last_grip: Floats) -> None:
        if not self._parking_is_due:
            return
        self._parking_is_due = False
        try:
            chosen = setting(self._node, "park_posture_deg", (), Posture)
            park = np.radians(chosen) if chosen else last_grip
            job = functools.partial(self._mover({}).park, self._robot.at_rest(), park, bool(chosen))
            self._robot.accept(await self._solve(job))
        except WormError as error:
            self._refuse(str(error))

    async def _click(self, message: PointStamped) -> None:
        if message.header.frame_id not in ("", FOOT):
            self._refuse(f"Give the load in the frame {FOOT}, not {message.header.frame_id}.")
            return
        x, z = message.point.x + self.stance, message.point.z
        try:
            box = box_for(self._body, self._task({}), [])
            lowest = box.half.imag if box else 0.0
            on_floor = -0.02 * self._height < z < lowest  # a click may land just under it
            self._node.set_live("load_at", [x, lowest if on_floor else z])
        except WormError as error:
            self._refuse(str(error))
            return
        await self._plan_service(Trigger.Request(), Trigger.Response())

    def _answering(self, work: Callable[[], Awaitable[str]]) -> Callable[..., Awaitable[Any]]:
        async def answer(_: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            try:
                response.message, response.success = await work(), True
                self._node.get_logger().info(response.message)
            except WormError as error:
                response.message = str(error)
                self._refuse(response.message)
            return response

        return answer

    def _check_free(self) -> None:
        if self.busy:
            raise InfeasibleError("Busy with another plan.")
        if self._node.ending:
            raise InfeasibleError("Cannot plan: the node is ending.")

    async def _plan_and_accept(self) -> str:
        ready = await self.plan({})
        state = "Running." if self._robot.accept(ready) else "Call start to run it."
        return f"{summary(ready)} {state}"

    async def _choose_stance(self) -> str:
        self._check_free()
        lift = await self._solve(functools.partial(self._mover({}).best_stance, *self._load({})))
        return (
            f"Stand at x = {lift.foot_x[0]:.3f} m, for a true peak of {lift.headline[1].value:.1%}."
            " The robot does not step: move it there, and then set the parameter stance."
        )

    async def _solve(self, task: Callable[[], Any], wait: Wait | None = None) -> Any:
        job = self._job = self._worker.submit(task)
        self._wanted, self.refusal = True, ""
        try:
            while not job.done():
                await (wait() if wait else self._node.pause(_POLL))
        finally:
            self._job = None
        if not self._wanted:
            raise InfeasibleError("A stop, a fault or its client cancelled the plan.")
        return job.result()

    def _value(self, given: Given, name: str, default: Any, kind: Any = None) -> Any:
        if name in given:
            return convert_key(name, given[name], kind or type(default))
        return setting(self._node, name, default, kind)

    def _load(self, given: Given) -> tuple[float, Place]:
        """Return the payload, and where it waits."""
        usual = self.stance + 0.2 * self._height, 0.1 * self._height
        value = functools.partial(self._value, given)
        return value("payload", 20.0, Mass), value("load_at", usual, Place)

    def _task(self, given: Given) -> Task:
        value = functools.partial(self._value, given)
        place_at, box = (value(name, (), MaybePair) or None for name in ("place_at", "box"))
        scene = find_scene(value("scene", ""), self._scenes)
        return Task(place_at, box, scene, value("collisions", True))

    def _mover(self, given: Given) -> Mover:
        body = self._limited_body(setting(self._node, "max_torques", (), Torques))
        grip_time = setting(self._node, "grip_time", GRIP_TIME, GripTime)
        return Mover(body, settings(self._node, Pace), self._task(given), self.stance, grip_time)

    def _limited_body(self, limits: Torques) -> Body:
        body = self._body
        if len(limits) not in (0, len(body.links)):
            raise InputError(f"max_torques: expected {len(body.links)} values, got {len(limits)}.")
        for joint, limit in zip(body.joints, limits, strict=False):
            body = body.with_link(joint, max_torque=limit)
        return body

    def _check_park(self, angles_deg: Posture) -> None:
        if angles_deg:
            self._body.check_posture("park_posture_deg", angles_deg)

    def _refuse(self, reason: str) -> None:
        self.refusal = reason
        self._node.get_logger().warning(reason)
        self._display.show_caption(reason)


def summary(ready: Ready) -> str:
    lift = ready.routine.lift
    assert lift is not None and lift.trajectory is not None
    return f"{_peak(lift)}, a lift of {lift.trajectory.duration:.2f} s."


def _peak(lift: Plan) -> str:
    kind, worst = lift.headline
    return f"{lift.lifter.payload:g} kg, {kind} {worst.value:.1%} at {worst.part}"
