"""The referee of `worm sim` in a simulator node, which also does what an operator would."""

import math

from rcl_interfaces.srv import SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger
from worm_bringup.msg import Route

from worm_common.ros.node import LATCHED
from worm_control.model.settings import Robot
from worm_control.sim.physics import Chain, mean_distance
from worm_control.sim.plane import steering_figures
from worm_control.sim.referee import (
    AT_REST,
    RUNNING,
    Referee,
    judge,
    limits_passed,
    outcome,
    peaks_of,
)


class Judging:
    """The run, and the times of its faults, count from `begin`. `limits` is the true robot."""

    def __init__(self, node: Node, referee: Referee, chain: Chain, limits: Robot | None) -> None:
        self._referee, self._chain, self._limits = referee, chain, limits
        self._cause, self._ended_at, self._turned = "", math.inf, False
        chain.state.faults_from = math.inf
        self._stop = node.create_client(Trigger, "gait_manager/stop")
        self._turn = node.create_client(SetParameters, "gait_manager/set_parameters")
        node.create_subscription(String, "stop_reason", self._hear_cause, LATCHED)
        self._arrived = self._redirected = False
        if chain.plane.state.steers:
            node.create_subscription(Bool, "goal_reached", self._hear_arrival, LATCHED)
            node.create_subscription(Route, "route", self._hear_route, 10)

    @property
    def begun(self) -> bool:
        return math.isfinite(self._chain.state.faults_from)

    def begin(self) -> None:
        self._chain.state.faults_from = self._chain.state.time

    def watch(self) -> bool:
        """Judge the latest motion, and say whether that has ended the run."""
        referee = self._referee
        if not self.begun or referee.verdict:
            return False
        judge(referee, self._chain)
        if referee.returning and not self._turned and self._turn.service_is_ready():
            backward = Parameter("backward", value=True).to_parameter_msg()
            self._turn.call_async(SetParameters.Request(parameters=[backward]))
            self._turned = True
        if referee.verdict:
            self._ended_at = self._chain.state.time
            # At its goal the worm has stopped by itself, and waits for the next.
            if not (self._cause or self._arrived) and self._stop.service_is_ready():
                self._stop.call_async(Trigger.Request())
        return bool(referee.verdict)

    def figures(self) -> dict[str, float | str]:
        """The peaks go on after the finish line, so a bad stop there still counts."""
        referee, peaks = self._referee, peaks_of(self._chain)
        passed = limits_passed(peaks, self._limits) if self._limits else []
        time, distance = self._run_time(), float(mean_distance(self._chain))
        status, reason = "running", ""
        if referee.verdict:
            progress = f"at {distance:.3g} m after {time:.4g} s"
            missed = "it came to rest away from its goal" if self._arrived else ""
            status, reason = outcome(referee.verdict, passed, self._cause or missed, progress)
        return {
            "run time [s]": round(time, 3),
            "status": status,
            "finished": str(status == "finished"),
            "reason": reason,
            "limits passed": " ".join(passed),
            "distance [m]": round(distance, 4),
            "peak spike [N]": round(peaks.spike, 3),
            "peak actuator [N]": round(peaks.actuator, 3),
            "peak strain": round(peaks.strain, 4),
            "peak link speed [m/s]": round(peaks.link_speed, 4),
            "energy [J]": round(self._chain.state.work, 3),
            **steering_figures(self._chain.plane),
        }

    def _run_time(self) -> float:
        state = self._chain.state
        return float(max(min(state.time, self._ended_at) - state.faults_from, 0.0))

    def _hear_arrival(self, message: Bool) -> None:
        if message.data and not self._redirected:
            self._arrived, self._referee.stop_time = True, self._run_time()

    def _hear_route(self, _: Route) -> None:
        """Once a user steers, the scenario's route, finish line and duration no longer hold."""
        self._redirected, self._referee.length, self._referee.duration = True, math.inf, math.inf
        self._chain.plane.state.judges_route = False
        if not self._cause:
            self._referee.stop_time = math.inf

    def _hear_cause(self, message: String) -> None:
        """A new start clears the cause, and a run that had come to rest then goes on."""
        referee, self._cause = self._referee, message.data
        if not self._cause and referee.verdict == AT_REST:
            referee.verdict, self._ended_at = RUNNING, math.inf
            referee.held_at = self._run_time()
        referee.stop_time = self._run_time() if self._cause else math.inf
