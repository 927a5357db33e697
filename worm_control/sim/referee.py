"""The one judge of a run, whether `worm sim`, the ROS simulator or a recording gave it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.route import GOAL_TOLERANCE
from worm_control.model.settings import Robot
from worm_control.sim.physics import Chain, mean_distance
from worm_control.sim.plane import goal_distance

RUNNING, FINISHED, TIMED_OUT, SLIDING, AT_REST = range(5)
_REST_TIME = 0.25
_LONGEST_STOP = 30.0
_ROUND_OFF = 1e-9


class Peaks(NamedTuple):
    """The largest of each limited quantity. The names are those of `limits_passed`."""

    spike: float
    actuator: float
    strain: float
    link_speed: float
    side_force: float = 0.0


def peaks_of(chain: Chain) -> Peaks:
    state = chain.state
    strain = state.peak_swing / state.rest_length
    forces = state.peak_spike, state.peak_actuator
    side_force = chain.plane.state.peak_side_force
    return Peaks(*map(float, (*forces, strain, state.peak_link_speed, side_force)))


def limits_passed(peaks: Peaks, truth: Robot) -> list[str]:
    speed = truth.max_link_speed or math.inf
    forces = truth.max_spike_force, truth.max_actuator_force
    limits = Peaks(*forces, truth.max_strain, speed, truth.max_side_force)
    pairs = zip(Peaks._fields, peaks, limits, strict=True)
    return [name for name, peak, limit in pairs if peak > limit * (1.0 + _ROUND_OFF)]


def outcome(verdict: int, passed: list[str], cause: str, progress: str) -> tuple[str, str]:
    """Return the status and its reason. `cause` is why the worm gave up, if it says."""
    if verdict == FINISHED and passed:
        return "over_limit", f"it got there, but passed its limit on {', '.join(passed)}"
    if verdict == FINISHED:
        return "finished", ""
    if verdict == TIMED_OUT:
        return "timed_out", progress
    if verdict == SLIDING:
        return "stopped", ": ".join(filter(None, ["sliding, with no spike to hold it", cause]))
    return "stopped", cause or f"the cause is unknown: {progress}"


@dataclass
class Referee:
    """What only the simulator can know: the true error, the distance, and any sliding."""

    length: float  # of the course; infinite to run for the whole `duration`
    duration: float
    settling_time: float  # errors before this do not count
    rest_speed: float
    and_back: bool = False
    slide_time: float = 1.0  # [s] without a segment at rest that end the run
    verdict: int = RUNNING
    returning: bool = False  # the worm has reached the end, and is to back out
    stop_time: float = math.inf  # when the worm gave up, or took itself to be at its goal
    held_at: float = 0.0  # when a segment last stood on the ground
    moved_at: float = 0.0
    peak_error: float = 0.0
    square_error: float = 0.0
    errors: int = 0


@kernel
def measure_error(referee: Referee, chain: Chain, wanted_lengths: Floats) -> None:
    if chain.state.time >= referee.settling_time:
        square, x = 0.0, chain.positions
        for j in range(len(wanted_lengths)):
            square += (x[j] - x[j + 1] - wanted_lengths[j]) ** 2
        referee.peak_error = max(referee.peak_error, math.sqrt(square))
        referee.square_error += square
        referee.errors += 1


@kernel
def judge(referee: Referee, chain: Chain) -> None:
    time, distance = chain.state.time - chain.state.faults_from, mean_distance(chain)
    slowest = fastest = chain.speeds[0]
    for speed in chain.speeds:
        slowest, fastest = min(slowest, speed), max(fastest, abs(speed))
    # Bristles give way backward while the worm crawls; then the fastest segment goes forward.
    if slowest <= 0.0 and not _slides_back(chain):
        referee.held_at = time
    if fastest > referee.rest_speed:
        referee.moved_at = time
    referee.returning = referee.and_back and (referee.returning or distance >= referee.length)
    arrived = distance <= 0.0 if referee.returning else distance >= referee.length
    at_goal = False
    if chain.plane.state.judges_route:  # there the worm must also stop
        near = GOAL_TOLERANCE * chain.state.rest_length
        arrived, at_goal = False, max(referee.length - distance, goal_distance(chain.plane)) <= near
    if time - referee.held_at >= referee.slide_time - _ROUND_OFF and not _is_braked(chain):
        referee.verdict = SLIDING
    elif referee.stop_time <= time:
        rested = time - max(referee.moved_at, referee.stop_time) >= _REST_TIME
        if rested or time > referee.stop_time + _LONGEST_STOP:
            referee.verdict = FINISHED if at_goal else AT_REST
    elif referee.held_at == time and arrived:
        referee.verdict = FINISHED
    elif time >= referee.duration - 1e-7:
        referee.verdict = FINISHED if math.isinf(referee.length) else TIMED_OUT


@kernel
def _is_braked(chain: Chain) -> bool:
    drag = momentum = 0.0
    for i in range(len(chain.speeds)):
        drag += chain.weights[i] + chain.drags[i]
        momentum += chain.masses[i] * chain.speeds[i]
    return 0.0 < momentum < 0.5 * _LONGEST_STOP * drag


@kernel
def _slides_back(chain: Chain) -> bool:
    momentum = 0.0
    for i in range(len(chain.speeds)):
        if chain.speeds[i] == 0.0:
            return False
        momentum += chain.masses[i] * chain.speeds[i]
    return momentum < 0.0
