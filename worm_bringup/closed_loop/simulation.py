"""The whole closed loop of a scenario, in one process: to its end, or sample by sample."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from gait_manager.causes import explain
from worm_bringup.closed_loop import assembly
from worm_bringup.closed_loop.result import GaitChange, Result, judged
from worm_bringup.scenario import Scenario
from worm_common.compiling.decorators import precompile, uncompiled
from worm_common.errors import InputError
from worm_control.controller import control_built_in
from worm_control.estimation.estimator import restart_peaks
from worm_control.model.gaits.gait import advance_gait
from worm_control.model.reference import LEAD
from worm_control.model.signals import TICK, has_arrived
from worm_control.plugins import control_function, gait_function
from worm_control.sim.loop import (
    CONTINUOUS_RATE,
    DriveFunction,
    Loop,
    new_loop,
    run_built_in,
    run_samples,
)
from worm_control.sim.physics import mean_distance
from worm_control.sim.plane import goal_distance
from worm_control.sim.referee import AT_REST, peaks_of
from worm_control.sim.sensors import NOISE_ROWS, draw_noise
from worm_control.sim.simulator import drive
from worm_control.sim.trace import ROW_TIME, Recording, column_names, new_trace, write_row

MAX_TRACE_VALUES = 400_000_000


def simulate(
    scenario: Scenario, trace: bool = False, progress: Callable[[float, float], None] | None = None
) -> Result:
    """Run a scenario. Memory stays flat unless `trace` asks for the record of every 5 ms."""
    run = Run(scenario, trace)
    while not run.ended:
        run.advance(NOISE_ROWS)
        if progress:
            progress(run.share_done(), 1.0)
    return run.result()


class Run:
    """One run of a scenario. The manager decides between stretches of the compiled loop."""

    def __init__(self, scenario: Scenario, trace: bool = False) -> None:
        columns = column_names(scenario.robot.segments, scenario.robot.steering is not None)
        values = scenario.duration / ROW_TIME * len(columns)
        if trace and values > MAX_TRACE_VALUES:
            longest = scenario.duration * MAX_TRACE_VALUES / values
            raise InputError(f"duration: a trace of this robot is limited to {longest:.0f} s.")
        self.scenario = assembly.with_ranked_gaits(scenario)
        running = _at_the_laws_rate(self.scenario)
        body, reacts = assembly.body_of(running), running.manager_name == "paper"
        self.loop = new_loop(
            assembly.build_simulator(running, body),
            assembly.build_controller(running, body),
            assembly.build_gait(running, body),
            assembly.build_referee(running, body),
            new_trace(body.segments, body.period, NOISE_ROWS if trace else 0, body.steers),
            lead=LEAD if running.manager_name == "predictive" else 0.0,
        )
        self.manager = assembly.build_manager(running, body)
        self.samples, self._seconds = 0, 0.0
        # The paper's manager must see all of a period.
        self._tick = max(1, round((ROW_TIME if reacts else TICK) / body.period))
        self._film: list[np.ndarray] = []
        self._move = assembly.drive_function(
            running, self.loop.simulator, self._film if trace else None
        )
        self._refusal = assembly.route_problem(running)
        if self._refusal:
            self.loop.referee.verdict = AT_REST
        self._run_samples = _runner(running, self.loop, self._move)
        self._random = np.random.default_rng(scenario.sensors.seed)
        self._changes: list[GaitChange] = []
        self._blocks: list[np.ndarray] | None = [] if trace else None
        self._write_row()

    @property
    def ended(self) -> bool:
        return bool(self.loop.referee.verdict)

    def advance(self, samples: int) -> None:
        """Go on for so many samples, or until the run ends."""
        started, end, loop = time.perf_counter(), self.samples + samples, self.loop
        while self.samples < end and not self.ended:
            since_noise, since_tick = self.samples % NOISE_ROWS, (self.samples - 1) % self._tick
            if since_noise == 0:
                draw_noise(loop.simulator.sensing, self._random)
                self._keep_rows()
            if since_tick == 0 and self.samples:
                self._decide()
            count = min(self._tick - since_tick, NOISE_ROWS - since_noise, end - self.samples)
            self._run_samples(loop, count)
            self.samples += count
        self._seconds += time.perf_counter() - started

    def share_done(self) -> float:
        chain, referee = self.loop.simulator.chain, self.loop.referee
        return max(chain.state.time / referee.duration, self.distance() / self._length())

    def result(self) -> Result:
        """Return the figures so far."""
        loop, body = self.loop, self.manager.body
        chain, referee, estimate = (
            loop.simulator.chain,
            loop.referee,
            loop.controller.estimator.estimate,
        )
        if loop.trace.state.frames:
            self._write_row()
        self._keep_rows()
        age = chain.state.time - estimate.header.time + body.delay * body.period
        errors = referee.peak_error, math.sqrt(referee.square_error / max(referee.errors, 1))
        return judged(
            self.scenario,
            int(referee.verdict),
            self._refusal or explain(self.manager.cause) or self._missed_goal(),
            peaks_of(chain),
            errors if referee.errors else None,
            time_s=round(float(chain.state.time), 9),
            distance_m=self.distance(),
            energy_j=float(chain.state.work),
            head_distance_m=float(chain.positions[0]),
            peak_link_power_w=[float(power) for power in chain.peak_powers],
            peak_gain=float(loop.state.peak_gain),
            limited_by=self.manager.limited_by(),
            odometry_error_m=float(
                estimate.header.head_position - chain.positions[0] + chain.speeds[0] * age
            ),
            failed_spikes=tuple(i for i, failed in enumerate(estimate.failed_spikes) if failed),
            gait_changes=self._changes[1:],
            seconds=self._seconds,
            trace=Recording(np.concatenate(self._blocks), body.segments) if self._blocks else None,
            film=np.array(self._film) if self._film else None,
            **self._steering_figures(),
        )

    def _steering_figures(self) -> dict[str, Any]:
        plane, figures = self.loop.simulator.chain.plane, {}
        if plane.state.steers:
            figures["peak_side_force_n"] = float(plane.state.peak_side_force)
            figures["peak_steering_deg"] = math.degrees(plane.state.peak_steering)
        if plane.state.judges_route:
            figures["route_error_m"] = float(plane.state.peak_route_error)
            figures["goal_error_m"] = float(uncompiled(goal_distance)(plane))
        return figures

    def _missed_goal(self) -> str:
        if not has_arrived(self.manager.body, self.loop.controller.estimator.estimate):
            return ""
        miss = uncompiled(goal_distance)(self.loop.simulator.chain.plane)
        hint = "" if self.manager.body.has_pose else ": odometry drifts, so use `sensors.pose`"
        return f"it came to rest {miss:.3g} m from its goal{hint}"

    def _decide(self) -> None:
        loop, manager = self.loop, self.manager
        estimate, gait, referee = loop.controller.estimator.estimate, loop.gait.state, loop.referee
        now = float(estimate.header.time)
        if referee.returning:  # as an operator would
            manager.speed = -abs(manager.speed)
        if self.scenario.course.route and has_arrived(manager.body, estimate):
            manager.speed, referee.stop_time = 0.0, min(referee.stop_time, now)
        manager.choose(estimate, loop.gait, loop.order)
        uncompiled(restart_peaks)(estimate)
        if manager.cause.kind:
            referee.stop_time = min(referee.stop_time, now)
        if gait.changes > len(self._changes):
            self._changes += [GaitChange(now, int(gait.resting))] * (
                gait.changes - len(self._changes)
            )

    def distance(self) -> float:
        distance = float(uncompiled(mean_distance)(self.loop.simulator.chain))
        return self._length() - distance if self.loop.referee.returning else distance

    def _length(self) -> float:
        return float(self.loop.referee.length) * (2.0 if self.scenario.course.and_back else 1.0)

    def _write_row(self) -> None:
        loop = self.loop
        if self._blocks is not None:
            estimated = loop.controller.estimator.estimate.header
            arguments = loop.simulator.chain, loop.motion.lengths, estimated, loop.gait
            uncompiled(write_row)(loop.trace, *arguments)

    def _keep_rows(self) -> None:
        trace = self.loop.trace
        if self._blocks is not None:
            self._blocks.append(trace.rows[: trace.state.count].copy())
            trace.state.count = 0


def _at_the_laws_rate(scenario: Scenario) -> Scenario:
    """The paper's law is continuous, so its samples must be quick for the robot and its gait."""
    if scenario.law_name != "paper":
        return scenario
    robot = scenario.robot
    fixed_pace = robot.segments * ((scenario.gait.frequency or 0.0) if scenario.gait else 0.0)
    rate = CONTINUOUS_RATE * max(1, round(robot.rest_length**-0.5), math.ceil(fixed_pace / 4.0))
    sensors = dataclasses.replace(scenario.sensors, rate=min(rate, 20_000.0))
    return dataclasses.replace(scenario, sensors=sensors)


def _runner(scenario: Scenario, loop: Loop, move: DriveFunction) -> Callable[[Loop, int], None]:
    """A user's gait or law, or MuJoCo, is Python. The same loop then runs uncompiled around it."""
    parts: dict[str, Any] = {
        "advance": gait_function(scenario.gait_part, scenario.robot, loop.simulator.reading),
        "control": control_function(scenario.law_part, scenario.robot),
        "move": move,
    }
    if list(parts.values()) == [advance_gait, control_built_in, drive]:
        return precompile(run_built_in, loop, 0)
    return functools.partial(uncompiled(run_samples), **parts)
