"""The `leg_kinematics` node: it drives the cranks, and shows the linkages as they are measured."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from std_msgs.msg import Float64

from jansen_leg.design import Design
from jansen_leg.export.urdf import driven_joints, robot_description
from jansen_leg.player import CrankPlayer, PlayOptions
from jansen_leg.ros.display import Display
from jansen_leg.ros.fits import Fits
from jansen_leg.timing import Cadence
from worm_common.errors import InfeasibleError, WormError
from worm_common.ros.guarded import GuardedNode
from worm_common.ros.messages import drive_command
from worm_common.safety.interlock import JointError, JointSample

NAME = "leg_kinematics"


class LegNode(GuardedNode):
    """A `preview` starts by itself and takes up each new fit. A real linkage can do neither."""

    def __init__(
        self,
        design: Design,
        play: PlayOptions,
        fit_command: Callable[["LegNode", dict[str, str]], Sequence[str]],
        preview: bool = False,
        **options: Any,
    ) -> None:
        self._player = CrankPlayer(design.crank, play)
        self.drive, self._cranks = design.drive, driven_joints(design)
        super().__init__(NAME, self._cranks, [(-math.inf, math.inf)] * len(self._cranks), **options)
        self._preview = self._starts_itself = preview
        self._latest: JointSample | None = None
        self._must_hold = False
        self._display = Display(self, design)
        self._fits = Fits(self, partial(fit_command, self), self._take_up if preview else None)
        self._description = self.create_client(
            SetParameters, "robot_state_publisher/set_parameters"
        )
        self.live_parameter(
            "cadence",
            Cadence,
            play.cadence,
            check=lambda cadence: self._player.check_cadence(cadence),
            apply=lambda cadence: self._player.walk(cadence),
        )
        self.live_parameter("output", str)
        self.create_subscription(Float64, "cadence", self._on_cadence, 1)
        self.create_subscription(Float64, "crank_angle", self._on_crank_angle, 1)
        self.create_trigger("~/start", self._start)
        self.create_trigger("~/stop", self._stop)

    def step(self, sample: JointSample) -> None:
        self._latest, angles = sample, list(sample.positions)
        self._starts_itself &= not self.interlock.emergency
        if self._starts_itself and not self.interlock.running and not self.reading_problem():
            self._start()
        if self.interlock.running:
            self._drive(sample.time, angles)
        if self._must_hold and not self.reading_problem():  # an old reading would pull it back
            self.commands.publish(drive_command(self._cranks, angles))
        self._must_hold = False
        self._display.show_cranks(sample.time, angles)

    def hold(self) -> None:
        self._must_hold = True

    def park(self) -> bool:
        """Brake softly. The crank then stays where it is: someone may be strapped to the foot."""
        self._stop()
        return not self.interlock.running

    def figures(self) -> dict[str, float | str]:
        return super().figures() | {"cadence [steps/min]": self._player.cadence}

    def destroy_node(self) -> None:
        self._fits.close()
        super().destroy_node()

    def _drive(self, time: float, angles: Sequence[float]) -> None:
        try:
            self.commands.publish(drive_command(self._cranks, self._player.step(time, angles)))
        except JointError as error:
            self.halt(str(error))
        if self._player.stopping and self._player.at_rest:
            self.interlock.stop()

    def _start(self) -> str:
        was_running = self.interlock.running
        self.arm()
        if self._latest is None:
            self.interlock.stop()
            raise InfeasibleError("Cannot start: no sound reading of the crank has come yet.")
        if not was_running:
            self._player.begin(self._latest.time, list(self._latest.positions))
        self._player.stopping, self._starts_itself = False, self._preview
        self._player.walk(self._player.cadence)
        return f"Speeding up to {self._player.cadence:g} steps a minute."

    def _stop(self) -> str:
        self._player.stopping, self._starts_itself = True, False
        return "Coming to rest."

    def _on_cadence(self, message: Float64) -> None:
        try:
            self.set_live("cadence", message.data)
        except WormError as error:
            self.get_logger().warning(f"Ignored {error}", throttle_duration_sec=1.0)

    def _on_crank_angle(self, message: Float64) -> None:
        try:
            self._player.go_to(message.data)
        except WormError as error:
            self.get_logger().warning(f"Ignored {error}", throttle_duration_sec=1.0)

    def _take_up(self, design: Design) -> None:
        options = dataclasses.replace(self._player.options, cadence=self._player.cadence)
        self._player = CrankPlayer(design.crank, options)
        self.interlock.stop()
        self._display.show_design(design)
        model = robot_description(design, options.max_speed)
        description = Parameter("robot_description", value=model)
        if self._description.service_is_ready():
            request = SetParameters.Request(parameters=[description.to_parameter_msg()])
            self._description.call_async(request)
