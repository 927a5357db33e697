"""`simulate`: the whole closed loop of a scenario, in one process."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gait_manager.causes import explain
from gait_manager.manager import Manager, decide
from worm_bringup import assembly
from worm_bringup.result import SETTLING_TIME, GaitChange, Result
from worm_bringup.scenario import Scenario
from worm_common.compile import inlined, kernel, precompile, uncompiled
from worm_common.errors import InputError
from worm_control import referee as verdicts
from worm_control.controller import control_built_in
from worm_control.estimator import restart_peaks
from worm_control.gaits import advance_gait
from worm_control.loop import CONTINUOUS_RATE, Loop, new_loop, run_built_in, run_samples
from worm_control.physics import mean_distance
from worm_control.plugins import control_function, gait_function
from worm_control.referee import Referee
from worm_control.reference import LEAD
from worm_control.settings import GRAVITY
from worm_control.signals import TICK
from worm_control.simulator import NOISE_ROWS, draw_noise
from worm_control.storage import scalars
from worm_control.trace import ROW_TIME, Recording, column_names, new_trace, write_row

MAX_TRACE_VALUES = 400_000_000


@dataclass
class Schedule:
    samples_per_tick: int
    gait_changes: int = 0
    peak_gain: float = 0.0


def simulate(
    scenario: Scenario, trace: bool = False, progress: Callable[[float, float], None] | None = None
) -> Result:
    """Run a scenario. Memory stays flat unless `trace` asks for the record of every 5 ms."""
    values = scenario.duration / ROW_TIME * len(column_names(scenario.robot.segments))
    if trace and values > MAX_TRACE_VALUES:
        longest = scenario.duration * MAX_TRACE_VALUES / values
        raise InputError(f"duration: a trace of this robot is limited to {longest:.0f} s.")
    scenario = assembly.with_ranked_gaits(scenario)
    loop, manager, schedule = assemble(scenario, trace)
    chain, state = loop.simulator.chain, loop.controller.estimator.estimate.header
    run = _runner(scenario)
    run(loop, manager, schedule, 0)  # compiles
    precompile(mean_distance, chain)
    if trace:
        write_row(loop.trace, chain, loop.motion.lengths, state, loop.gait)
    started = time.perf_counter()
    random, blocks, changes = np.random.default_rng(scenario.sensors.seed), [], []
    while not loop.referee.verdict:
        if loop.simulator.header.samples % NOISE_ROWS == 0:
            draw_noise(loop.simulator, random)
        run(loop, manager, schedule, NOISE_ROWS - loop.simulator.header.samples % NOISE_ROWS)
        if loop.gait.header.changes > schedule.gait_changes:
            if schedule.gait_changes:
                changes.append(GaitChange(float(chain.header.time), int(sum(loop.gait.pattern))))
            schedule.gait_changes = loop.gait.header.changes
        if trace:
            if loop.referee.verdict and loop.trace.header.frames:
                write_row(loop.trace, chain, loop.motion.lengths, state, loop.gait)
            blocks.append(loop.trace.rows[: loop.trace.header.count].copy())
            loop.trace.header.count = 0
        if progress:
            done = max(
                chain.header.time / scenario.duration, mean_distance(chain) / loop.referee.length
            )
            progress(done, 1.0)
    seconds = time.perf_counter() - started
    recording = Recording(np.concatenate(blocks), scenario.robot.segments) if trace else None
    return _result(scenario, loop, manager, schedule, changes, seconds, recording)


def assemble(scenario: Scenario, trace: bool) -> tuple[Loop, Manager, Schedule]:
    robot, as_published = scenario.robot, scenario.law_name == "paper"
    if as_published:
        fixed_pace = robot.segments * ((scenario.gait.frequency or 0.0) if scenario.gait else 0.0)
        rate = CONTINUOUS_RATE * max(1, round(robot.rest_length**-0.5), math.ceil(fixed_pace / 4.0))
        sensors = dataclasses.replace(scenario.sensors, rate=min(rate, 20_000.0))
        scenario = dataclasses.replace(scenario, sensors=sensors)
    body = assembly.body_of(scenario)
    referee = Referee(
        length=scenario.course.length or math.inf,
        duration=scenario.duration,
        settling_time=0.0 if as_published else SETTLING_TIME,
        rest_speed=max(1e-3 * robot.rest_length, 1.5 * body.velocity_noise),
    )
    predictive = scenario.manager_name == "predictive"
    loop = new_loop(
        assembly.build_simulator(scenario, body),
        assembly.build_controller(scenario, body),
        assembly.build_gait(scenario, body),
        scalars(referee),
        new_trace(robot.segments, body.period, NOISE_ROWS if trace else 0),
        lead=LEAD if predictive else 0.0,
    )
    tick = TICK if predictive else ROW_TIME  # the paper's manager must see all of a period
    schedule = scalars(Schedule(max(1, round(tick / body.period))))
    return loop, assembly.build_manager(scenario, body), schedule


@inlined
def _run(
    loop: Loop, manager: Manager, schedule: Schedule, count: int, run: Callable[[Loop, int], None]
) -> None:
    """Run for `count` samples, or until the gait changes or the run ends."""
    estimate, simulator = loop.controller.estimator.estimate, loop.simulator
    end = simulator.header.samples + count
    while simulator.header.samples < end:
        since_tick = (simulator.header.samples - 1) % schedule.samples_per_tick
        if since_tick == 0 and simulator.header.samples:
            decide(manager, estimate, loop.gait, loop.order)
            restart_peaks(estimate)
            if manager.cause.kind:
                loop.referee.stop_time = min(loop.referee.stop_time, simulator.chain.header.time)
        run(loop, min(schedule.samples_per_tick - since_tick, end - simulator.header.samples))
        schedule.peak_gain = max(schedule.peak_gain, estimate.header.gain)
        if loop.referee.verdict or loop.gait.header.changes > schedule.gait_changes:
            return


_run_built_in = inlined(uncompiled(run_built_in))  # each level of calls compiles all below it again


@kernel
def run_built_in_parts(loop: Loop, manager: Manager, schedule: Schedule, count: int) -> None:
    _run(loop, manager, schedule, count, _run_built_in)


def _runner(scenario: Scenario) -> Callable[[Loop, Manager, Schedule, int], None]:
    """A user's gait or law is Python, so the same loop then runs uncompiled around it."""
    gait = gait_function(scenario.gait_part, scenario.robot)
    control = control_function(scenario.law_part, scenario.robot)
    if gait is advance_gait and control is control_built_in:
        return run_built_in_parts

    def run(loop: Loop, count: int) -> None:
        uncompiled(run_samples)(loop, count, gait, control)

    return functools.partial(uncompiled(_run), run=run)


def _result(
    scenario: Scenario,
    loop: Loop,
    manager: Manager,
    schedule: Schedule,
    changes: list[GaitChange],
    seconds: float,
    recording: Recording | None,
) -> Result:
    chain, referee, body = loop.simulator.chain, loop.referee, manager.body
    estimate = loop.controller.estimator.estimate
    peaks, distance = chain.header, mean_distance(chain)
    status, reason = _outcome(referee, explain(manager.cause), distance)
    lifted = sum(chain.masses) * GRAVITY * distance
    estimate_age = peaks.time - estimate.header.time + body.delay * body.period
    head_then = chain.positions[0] - chain.speeds[0] * estimate_age
    return Result(
        scenario=scenario,
        status=status,
        reason=reason,
        time_s=round(float(peaks.time), 9),
        distance_m=float(distance),
        head_distance_m=float(chain.positions[0]),
        peak_spike_n=float(peaks.peak_spike),
        peak_actuator_n=float(peaks.peak_actuator),
        peak_error_m=float(referee.peak_error),
        rms_error_m=math.sqrt(referee.square_error / max(referee.errors, 1)),
        peak_strain=float(peaks.peak_swing / peaks.rest_length),
        peak_link_speed=float(peaks.peak_link_speed),
        peak_gain=float(schedule.peak_gain),
        cost_of_transport=float(peaks.work / lifted) if distance > 1e-9 else None,
        odometry_error_m=float(estimate.header.head_position - head_then),
        failed_spikes=tuple(i for i, failed in enumerate(estimate.failed_spikes) if failed),
        gait_changes=changes,
        seconds=seconds,
        trace=recording,
    )


def _outcome(referee: Referee, cause: str, distance: float) -> tuple[str, str]:
    if referee.verdict == verdicts.SLIDING:
        return "stopped", ": ".join(filter(None, ["sliding, with no spike to hold it", cause]))
    if referee.verdict == verdicts.TIMED_OUT:
        return "timed_out", f"{distance:.3g} m of {referee.length:g} m in {referee.duration:g} s"
    return ("finished", "") if referee.verdict == verdicts.FINISHED else ("stopped", cause)
