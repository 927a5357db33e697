"""The `lift_planner` node: plans on request, and plays the plan through the drives."""

import contextlib
import math
import time
from pathlib import Path
from typing import Any

import numpy as np
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from lift_planner.body.body import Body
from lift_planner.body.joints import JointMap
from lift_planner.body.model import Lifter
from lift_planner.execution.parking import Whereabouts
from lift_planner.execution.player import Following, Player
from lift_planner.execution.routine import Held, Situation, apart_from
from lift_planner.ros.display import Display
from lift_planner.ros.lifting import LiftAction
from lift_planner.ros.requests import PlanRequests
from lift_planner.ros.worker import Ready, trajectory_message
from worm_common.errors import InfeasibleError
from worm_common.ros.guarded import GuardedNode
from worm_common.ros.messages import drive_command, stamp
from worm_common.ros.node import LATCHED, OK, WARN, Health
from worm_common.ros.parameters import launch_folder, memory_folder, setting
from worm_common.safety.drives import COMMAND_TIMEOUT
from worm_common.safety.interlock import JointSample

NAME = "lift_planner"
COMMAND_PERIOD = 0.05


class LiftNode(GuardedNode):
    """A plan runs once the node is started, whichever of the two comes first."""

    def __init__(
        self,
        body: Body,
        following: Following,
        watch: bool = True,
        scenes: Path = Path(),
        **options: Any,
    ) -> None:
        """Without `watch` the node reads no joint states, and a subclass calls `step` itself.

        `scenes` is the folder of those that go by name.
        """
        self._empty, self._following = Lifter(body, 0.0), following
        slack = math.radians(following.max_lag_deg)
        self.joints = JointMap(body)
        ranges = [(low - slack, high + slack) for low, high in self.joints.ranges.tolist()]
        super().__init__(NAME, self.joints.names * watch, ranges, **options)
        self.player: Player | None = None
        self.completed: Player | None = None  # the last, if it ran to its end
        self._sample: JointSample | None = None
        simulated = setting(self, "simulated", False)
        lasting, passing = (memory_folder(self), launch_folder(self)) if watch else (None, None)
        self._whereabouts = Whereabouts(body.joints, lasting, passing, simulated)
        self._hand = self._whereabouts.hand
        self._parks = False  # the player's routine does
        self._may_park: bool | None = None  # decided at the first signal, and then by each start
        self._ready: Ready | None = None
        self._sent_at = self._shown_at = self._slept_at = -math.inf
        self._awake_at = time.monotonic()
        self._display = Display(self, body)
        self._requests = PlanRequests(self, self, body, self._display, scenes)
        self._single_run: Player | None = None
        LiftAction(self, self._requests)
        self._gripper = self.create_publisher(Bool, "gripping", LATCHED)
        if self._hand.held:
            self._gripper.publish(Bool(data=True))
        self.create_trigger("~/release", self._release)
        self.create_trigger("~/start", self._start)
        self.create_trigger("~/stop", self._stop_on_request)
        self.create_steady_timer(0.02, self._notice_sleep)

    def destroy_node(self) -> None:
        self._requests.close()
        super().destroy_node()

    def step(self, sample: JointSample) -> None:
        self._sample, now = sample, sample.time
        if player := self.player:
            self._grip(player.stage(now).held)
            if problem := player.straying(now, self.joints, np.array(sample.positions)):
                self.interlock.halt(problem)
                self.hold()
            elif player.finished(now):
                self.player, self.completed = None, None if player.stopping else player
                if player is self._single_run and not self.ending:
                    self.interlock.stop()
                if self._parks and not player.stopping:
                    self._whereabouts.note_parked()
            elif not player.stopping and now - self._sent_at >= COMMAND_PERIOD:
                self._send(player)
        if abs(now - self._shown_at) >= COMMAND_PERIOD:
            self._show(sample)

    def hold(self) -> None:
        moving, self.player, self._ready = self.player, None, None
        self._requests.cancel()
        if moving and self._sample:
            # Drives that follow are already on their way to their last set-point: leave them there.
            now, measured = self._sample.time, np.array(self._sample.positions)
            sent = self.joints.positions(moving.state(now)[0])
            astray = moving.straying(now, self.joints, measured)
            self.command(drive_command(self.joints.names, measured if astray else sent))

    def halt(self, cause: str) -> None:
        # If it was this process that slept, its last reading is old and the drives are braking.
        self._notice_sleep()
        if self.player and time.monotonic() - self._slept_at < 2.0 * COMMAND_TIMEOUT:
            self.interlock.halt(f"this node was frozen, so the drives braked: {cause}")
            self.player.stop()
        else:
            super().halt(cause)

    def park(self) -> bool:
        """Brake, put the load down and crouch. If that cannot be done, hold on and say why."""
        if self._may_park is None:
            # A robot that this launch never moved, or that is at fault, moves only for a start.
            self._may_park = self._whereabouts.has_moved and not self.interlock.fault
            self.stop()
        if self.drives_are_gone():
            return True
        if self.player or self._requests.busy:
            return False
        if (last_grip := self._whereabouts.last_grip) is None:
            return True
        if self._may_park and not self.reading_problem():
            self._may_park = False
            with contextlib.suppress(InfeasibleError):  # the next poll names the cause
                if not self.interlock.fault:
                    self.arm(to_park=True)
                    self._requests.park(last_grip)
        elif not self._may_park:
            cause = self.interlock.fault or self._requests.refusal or "it is not started"
            self.get_logger().error(
                f"Not parked, so the drives hold: {cause.rstrip('.')}. Call start to park,"
                " or support the robot and its load and press Ctrl-C again.",
                throttle_duration_sec=10.0,
            )
        return False

    def command(self, message: JointTrajectory) -> None:
        self.commands.publish(message)

    def health(self) -> Health:
        level, message = super().health()
        if level != OK:
            return level, message
        if self.player:
            return OK, self.stage()
        if self._requests.busy:
            return OK, "planning"
        if self._requests.refusal:
            return WARN, self._requests.refusal
        return OK, "waiting for a plan" if self.interlock.running else message

    @property
    def now(self) -> float:
        """The time [s] of the last reading."""
        return self._sample.time if self._sample else 0.0

    @property
    def holding(self) -> bool:
        return self._hand.held is not None

    def stage(self) -> str:
        assert self.player is not None
        return "stopping" if self.player.stopping else self.player.stage(self.now).name

    def run_once(self, ready: Ready) -> Player:
        """Run this plan now. A node that was not started is left so afterwards."""
        was_started = self.interlock.running
        self.arm()
        self._ready = ready
        self._begin()
        assert self.player is not None
        self._single_run = None if was_started else self.player
        return self.player

    def at_rest(self) -> Situation:
        if self.player:
            raise InfeasibleError("Busy with a lift. Wait for its end, or call stop.")
        if (problem := self.reading_problem()) or self._sample is None:
            raise InfeasibleError(f"Cannot plan: {problem or 'waiting for joint_states'}.")
        self._ready = None  # if the new plan fails, a start must not run an older one
        posture = self.joints.angles(self._sample.positions)
        askew = np.degrees(np.abs(self.joints.positions(posture) - self._sample.positions))
        if askew.max() > self._following.max_lag_deg:
            raise InfeasibleError(
                f"Cannot plan: {self.joints.names[askew.argmax()]} is {askew.max():.1f} degrees "
                "from any posture in the plane. Bring both sides of the robot to the same angles."
            )
        return Situation(posture, self._hand.held, self._whereabouts.left)

    def accept(self, ready: Ready) -> bool:
        self._ready = ready
        if self.interlock.running:
            self._begin()
        return self.interlock.running

    def _start(self) -> str:
        if self.player and not self.interlock.running:
            raise InfeasibleError("Cannot start: the robot is still coming to rest.")
        self.arm(to_park=True)
        self._single_run = None
        if self.ending:
            self._may_park = not (self.player or self._requests.busy)
            return "Parking."
        if self._ready is None:
            held = self._hand.held
            hand = f"{held.payload:g} kg in hand" if held else "an empty hand"
            return f"Started, assuming {hand}. The next plan will run."
        self._begin()
        return "Started the planned lift."

    def _stop_on_request(self) -> str:
        if self.ending:
            self._may_park = False
        return self.stop()

    def stop(self) -> str:
        self.interlock.stop()
        self._requests.cancel()
        self._ready = None
        if self.player and self._sample and not self.player.stopping:
            self.player.stop(self._sample.time)
            self._send(self.player)
        return "Stopping along the path." if self.player else "Stopped."

    def _release(self) -> str:
        if self.player or self._requests.busy:
            raise InfeasibleError("Busy with a lift. Wait for its end, or call stop.")
        self._ready = None
        self._grip(None)
        self._whereabouts.note_left(())  # it is taken out by hand, and the others too
        return "The gripper is open, and the hand counts as empty."

    def _begin(self) -> None:
        assert self._ready is not None and self._sample is not None
        (routine, brakes, _), self._ready = self._ready, None
        player = Player(routine, brakes, self._sample.time, self._following)
        if player.straying(self._sample.time, self.joints, np.array(self._sample.positions)):
            self.interlock.stop()
            raise InfeasibleError("The robot has moved since it was planned for. Plan again.")
        if routine.lift is not None:
            self._whereabouts.note_leaving(routine.lift.angles[0])
        self.player, self._parks = player, routine.lift is None
        self._send(player)

    def _send(self, player: Player) -> None:
        assert self._sample is not None
        self._sent_at = self._sample.time
        motion = player.command(self._sent_at)
        message = trajectory_message(self.joints, motion)
        message.header.stamp = stamp(motion.times[0])
        self.command(message)

    def _grip(self, held: Held | None) -> None:
        if (held is None) != (self._hand.held is None):
            if (load := held or self._hand.held) and self._sample:
                posture = held.grip if held else self.joints.angles(self._sample.positions)
                box = load.left_at(self._empty.body, posture, self._requests.stance)
                left = self._whereabouts.left
                self._whereabouts.note_left(apart_from(left, box) if held else left + box)
            self._hand.take(held)
            self._gripper.publish(Bool(data=held is not None))

    def _show(self, sample: JointSample) -> None:
        self._shown_at = now = sample.time
        held, posture = self._hand.held, self.joints.angles(sample.positions)
        if self.player:
            loads = self.player.stage(now).lifter.dynamics(*self.player.state(now))
        else:
            lifter = Lifter(self._empty.body, held.payload) if held else self._empty
            loads = lifter.statics(posture)
        self._display.show_loads(now, posture, loads, held is not None)

    def _notice_sleep(self) -> None:
        now = time.monotonic()
        if now - self._awake_at > 0.7 * COMMAND_TIMEOUT:
            self._slept_at = now
        self._awake_at = now
