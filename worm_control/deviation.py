"""How far the worm is from its reference, link by link and segment by segment."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.dynamics import find_anchors, relative_to_anchors, segment_motion
from worm_control.signals import Motion, Reading, new_motion
from worm_control.storage import scalars, zeros

_POSITION_ONLY_GAINS = 0.3, 0.05


@dataclass
class DeviationHeader:
    norm: float = 0.0
    anchor_count: int = 0


class Deviation(NamedTuple):
    header: DeviationHeader
    wanted: Motion  # at the time of the measurement
    wanted_speeds: Floats
    wanted_accelerations: Floats
    anchors: Floats
    length_errors: Floats
    rate_errors: Floats
    position_errors: Floats
    speed_errors: Floats


def new_deviation(body: Body) -> Deviation:
    count = body.segments
    return Deviation(
        header=scalars(DeviationHeader()),
        wanted=new_motion(body),
        wanted_speeds=zeros(count),
        wanted_accelerations=zeros(count),
        anchors=zeros(count),
        length_errors=zeros(count - 1),
        rate_errors=zeros(count - 1),
        position_errors=zeros(count),
        speed_errors=zeros(count),
    )


@kernel
def length_filter_gain(body: Body) -> float:
    """Return the steady Kalman gain for a length whose rate is measured too."""
    if body.position_noise == 0.0:
        return 1.0
    return min(max(body.velocity_noise / body.position_noise, 10.0) * body.period, 1.0)


@kernel
def compare(
    deviation: Deviation, body: Body, reading: Reading, failed_spikes: Floats, elapsed: float
) -> None:
    """Filter the errors, which unlike the lengths change slowly, and find the anchors."""
    wanted, errors, rate_errors = deviation.wanted, deviation.length_errors, deviation.rate_errors
    has_rates, gain, square = reading.header.has_rates, length_filter_gain(body), 0.0
    for j in range(len(errors)):
        measured = reading.lengths[j] - wanted.lengths[j]
        if has_rates:
            rate_error = reading.rates[j] - wanted.rates[j]
            errors[j] += 0.5 * elapsed * (rate_errors[j] + rate_error)
            errors[j] += gain * (measured - errors[j])
            rate_errors[j] = rate_error
        else:
            errors[j] += elapsed * rate_errors[j]
            surprise = measured - errors[j]
            errors[j] += _POSITION_ONLY_GAINS[0] * surprise
            rate_errors[j] += _POSITION_ONLY_GAINS[1] * surprise / elapsed
        square += errors[j] * errors[j]
    deviation.header.norm = math.sqrt(square)
    speeds, anchors = deviation.wanted_speeds, deviation.anchors
    segment_motion(wanted.rates, wanted.accelerations, speeds, deviation.wanted_accelerations)
    deviation.header.anchor_count = find_anchors(speeds, failed_spikes, anchors)


@kernel
def locate_errors(deviation: Deviation) -> None:
    """Work out each segment's error from those of the links."""
    relative_to_anchors(deviation.length_errors, deviation.anchors, deviation.position_errors)
    relative_to_anchors(deviation.rate_errors, deviation.anchors, deviation.speed_errors)
