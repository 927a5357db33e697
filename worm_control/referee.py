"""What only the simulator can know: the true error, the distance, and whether the worm slides."""

import math
from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.physics import Chain, mean_distance

RUNNING, FINISHED, TIMED_OUT, SLIDING, AT_REST = range(5)
_REST_TIME = 0.25
_LONGEST_STOP = 30.0


@dataclass
class Referee:
    length: float  # of the course; infinite to run for the whole `duration`
    duration: float
    settling_time: float  # errors before this do not count
    rest_speed: float
    slide_time: float = 1.0  # [s] without a segment at rest that end the run
    verdict: int = RUNNING
    stop_time: float = math.inf  # when the worm gave up
    held_at: float = 0.0  # when a segment last stood on the ground
    moved_at: float = 0.0
    peak_error: float = 0.0
    square_error: float = 0.0
    errors: int = 0


@kernel
def judge(referee: Referee, chain: Chain, wanted_lengths: Floats) -> None:
    time, x = chain.header.time, chain.positions
    if time >= referee.settling_time:
        square = 0.0
        for j in range(len(wanted_lengths)):
            square += (x[j] - x[j + 1] - wanted_lengths[j]) ** 2
        referee.peak_error = max(referee.peak_error, math.sqrt(square))
        referee.square_error += square
        referee.errors += 1
    slowest = fastest = chain.speeds[0]
    for speed in chain.speeds:
        slowest, fastest = min(slowest, speed), max(fastest, abs(speed))
    # Bristles give way backward while the worm crawls; then the fastest segment goes forward.
    if slowest <= 0.0 and not _slides_back(chain):
        referee.held_at = time
    if fastest > referee.rest_speed:
        referee.moved_at = time
    coasts_to_rest = referee.stop_time <= time and _is_braked(chain)
    if time - referee.held_at >= referee.slide_time - 1e-9 and not coasts_to_rest:
        referee.verdict = SLIDING
    elif referee.stop_time <= time:
        rested = time - max(referee.moved_at, referee.stop_time) >= _REST_TIME
        if rested or time > referee.stop_time + _LONGEST_STOP:
            referee.verdict = AT_REST
    elif referee.held_at == time and mean_distance(chain) >= referee.length:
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
