"""The `~/plan` service and clicked points. The node runs on while it waits for a plan."""

import functools
from collections.abc import Callable
from concurrent import futures
from typing import Annotated, Protocol

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from lift_planner.body import Angle, Body, Mass
from lift_planner.description import FOOT
from lift_planner.ros.display import Display
from lift_planner.ros.worker import Ready, Worker
from lift_planner.routine import Held, Routine, plan_parking, plan_routine
from lift_planner.task import Pace, Start
from worm_common.arrays import Floats
from worm_common.errors import InfeasibleError, InputError, WormError
from worm_common.ros.node import LATCHED, HealthNode, setting, settings
from worm_common.settings import Positive, Range

GripTime = Annotated[float, Range(0.2, 60.0)]
Torques = tuple[Positive, ...]
Posture = tuple[Angle, ...]
Place = tuple[float, float]


class Robot(Protocol):
    def at_rest(self) -> tuple[Floats, Held | None]:
        """Return the posture and the load in hand, or raise why no plan can start now."""

    def accept(self, ready: Ready) -> bool:
        """Take a plan, and say whether it runs at once."""


class PlanRequests:
    """Each request reads its load and its limits from the node's parameters."""

    def __init__(self, node: HealthNode, robot: Robot, body: Body, display: Display) -> None:
        self._node, self._robot, self._body, self._display = node, robot, body, display
        self._height = sum(link.length for link in body.links)
        self._worker = Worker()
        self._job: futures.Future[Ready] | None = None
        self._done, self._wanted = Future(), False
        self.refusal, self._parking_is_due = "", False
        self._trajectory = node.create_publisher(JointTrajectory, "~/trajectory", LATCHED)
        waiting = ReentrantCallbackGroup()  # these wait for the worker while all else runs on
        node.create_service(Trigger, "~/plan", self._answer, callback_group=waiting)
        node.create_subscription(
            PointStamped, "clicked_point", self._click, 1, callback_group=waiting
        )
        node.create_steady_timer(0.05, self._poll)
        node.live_fields(Pace)
        node.live_parameter("payload", Mass)
        node.live_parameter("grip_time", GripTime)
        node.live_parameter("load_at", Place, check=Start)
        node.live_parameter("max_torques", Torques, check=self._limited_body)
        node.live_parameter("park_posture_deg", Posture, check=self._check_park)

    @property
    def busy(self) -> bool:
        return self._job is not None or self._parking_is_due

    def close(self) -> None:
        self._worker.close()

    def cancel(self) -> None:
        """Drop the plan that is being made, if there is one."""
        self._wanted = self._parking_is_due = False

    def park(self, last_grip: Floats) -> None:
        """Plan to empty the hand and rest in `park_posture_deg`, or else in `last_grip` [rad]."""
        self._parking_is_due = True
        self._node.executor.create_task(self._park, last_grip)

    async def _park(self, last_grip: Floats) -> None:
        if not self._parking_is_due:
            return
        self._parking_is_due = False
        try:
            body, pace, grip_time = self._limits()
            chosen = setting(self._node, "park_posture_deg", (), Posture)
            park = np.radians(chosen) if chosen else last_grip
            task = functools.partial(
                plan_parking, body, *self._robot.at_rest(), park, pace, grip_time
            )
            self._robot.accept(await self._solve(task))
        except WormError as error:
            self._refuse(str(error))

    async def _click(self, message: PointStamped) -> None:
        if message.header.frame_id not in ("", FOOT):
            self._refuse(f"Give the load in the frame {FOOT}, not {message.header.frame_id}.")
            return
        x, z = message.point.x, message.point.z
        on_floor = -0.02 * self._height < z < 0.0  # a click on the floor may land just under it
        try:
            self._node.set_live("load_at", [x, 0.0 if on_floor else z])
        except WormError as error:
            self._refuse(str(error))
            return
        await self._answer(Trigger.Request(), Trigger.Response())

    async def _answer(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = await self._plan(), True
            self._node.get_logger().info(response.message)
        except WormError as error:
            response.message = str(error)
            self._refuse(response.message)
        return response

    async def _plan(self) -> str:
        if self.busy:
            raise InfeasibleError("Busy with another plan.")
        if self._node.ending:
            raise InfeasibleError("Cannot plan: the node is ending.")
        ready = await self._solve(self._task(*self._robot.at_rest()))
        state = "Running." if self._robot.accept(ready) else "Call start to run it."
        self._trajectory.publish(ready.message)
        lift, duration = ready.routine.lift, ready.routine.stages[-1].motion.duration
        assert lift is not None
        peak = f"{lift.lifter.payload:g} kg, static peak {lift.peak:.1%} at {lift.frailest_joint}"
        self._display.show_plan(lift, peak)
        return f"{peak} (lower bound {lift.lower_bound:.1%}), a lift of {duration:.2f} s. {state}"

    async def _solve(self, task: Callable[[], Routine]) -> Ready:
        job = self._job = self._worker.submit(task)
        self._done, self._wanted, self.refusal = Future(), True, ""
        await self._done
        self._job = None
        if not self._wanted:
            raise InfeasibleError("A stop or a fault cancelled the plan.")
        return job.result()

    def _task(self, posture: Floats, held: Held | None) -> Callable[[], Routine]:
        body, pace, grip_time = self._limits()
        payload = setting(self._node, "payload", 20.0, Mass)
        usual = 0.2 * self._height, 0.1 * self._height
        start = Start(setting(self._node, "load_at", usual, Place))
        return functools.partial(plan_routine, body, posture, held, payload, start, pace, grip_time)

    def _limits(self) -> tuple[Body, Pace, float]:
        body = self._limited_body(setting(self._node, "max_torques", (), Torques))
        return body, settings(self._node, Pace), setting(self._node, "grip_time", 0.5, GripTime)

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

    def _poll(self) -> None:
        if self._job and self._job.done() and not self._done.done():
            self._done.set_result(None)
