"""Failed spikes and actuators, found from the sensors alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.deviation import Deviation
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate, Reading
from worm_control.storage import scalars, zeros

_DEAD_RECKONING = 0.1
"""[s] for which the body's speed is still known after the last spike let go."""
_SMOOTHING = 0.45


@dataclass
class WatchHeader:
    body_speed: float = 0.0
    unloaded_time: float = math.inf
    suspect: int = 0
    suspicion: int = 0


class Watch(NamedTuple):
    header: WatchHeader
    speeds: Floats
    slips: Floats
    surprises: Floats  # each link's acceleration less the model's
    commanded: Floats  # the part of the model's that its actuator should give
    efforts: Floats  # the size of the accelerations at its ends


def new_watch(body: Body) -> Watch:
    count, links = body.segments, body.segments - 1
    header = scalars(WatchHeader())
    return Watch(header, zeros(count), zeros(count), zeros(links), zeros(links), zeros(links))


@kernel
def watch_spikes(
    watch: Watch, body: Body, reading: Reading, estimate: Estimate, elapsed: float
) -> None:
    """Flag a spike whose segment slides backward with no force on it. Any force clears it."""
    header, speeds = watch.header, watch.speeds
    masses, forces = estimate.masses, reading.spike_forces
    mass = momentum = weight = 0.0
    loaded = 0
    for i in range(len(speeds)):
        speeds[i] = speeds[i - 1] - reading.rates[i - 1] if i else 0.0
        mass += masses[i]
        momentum += masses[i] * speeds[i]
        weight += masses[i] * GRAVITY * estimate.slope_sines[i]
        if forces[i] > forces[loaded]:
            loaded = i
    if forces[loaded] > 0.0:
        header.body_speed, header.unloaded_time = momentum / mass - speeds[loaded], 0.0
    else:
        header.body_speed -= 0.7 * elapsed * weight / mass
        header.unloaded_time += elapsed
    for i in range(len(speeds)):
        noise = body.velocity_noise * math.sqrt(1.0 + abs(i - loaded))
        backward = momentum / mass - header.body_speed - speeds[i] - 2.0 * noise
        if forces[i] > 0.0:
            estimate.failed_spikes[i] = watch.slips[i] = 0.0
        elif header.unloaded_time <= _DEAD_RECKONING:
            watch.slips[i] = max(watch.slips[i] + elapsed * backward, 0.0)
            tolerated = 0.002 * body.rest_length + 0.1 * body.period * (0.5 + 100.0 * noise)
            if watch.slips[i] > tolerated:
                estimate.failed_spikes[i] = 1.0


@kernel
def watch_actuators(
    watch: Watch,
    body: Body,
    estimate: Estimate,
    deviation: Deviation,
    forces: Floats,
    applied: Floats,
    link_accelerations: Floats,
) -> None:
    """Name the link that moves as the model says it would with no actuator.

    `forces` are those on the segments if every actuator gave what it was `applied`.
    """
    header, masses = watch.header, estimate.masses
    worst, ahead = 0, forces[0] / masses[0] - GRAVITY * estimate.slope_sines[0]
    for j in range(len(applied)):
        behind = forces[j + 1] / masses[j + 1] - GRAVITY * estimate.slope_sines[j + 1]
        commanded = applied[j] * (1.0 / masses[j] + 1.0 / masses[j + 1])
        surprise = link_accelerations[j] - (ahead - behind)
        watch.surprises[j] += _SMOOTHING * (surprise - watch.surprises[j])
        watch.commanded[j] += _SMOOTHING * (commanded - watch.commanded[j])
        watch.efforts[j] += _SMOOTHING * (abs(ahead) + abs(behind) - watch.efforts[j])
        if abs(watch.surprises[j]) > abs(watch.surprises[worst]):
            worst = j
        ahead = behind
    surprise, commanded = watch.surprises[worst], watch.commanded[worst]
    friction = max(estimate.header.friction, 0.0) if estimate.header.learned >= 1.0 else 1.0
    explained = GRAVITY * (0.5 + 1.5 * friction) + 3.2 * body.velocity_noise / body.period
    drift = abs(deviation.length_errors[worst] + 4.0 * body.loop_lag * deviation.rate_errors[worst])
    explained += 0.2 * watch.efforts[worst]
    dead = (
        abs(surprise) > explained
        and abs(surprise - commanded) < 0.5 * abs(commanded)
        and drift > 0.3 * body.tube * (1 + 2 * body.latency)
    )
    header.suspicion = header.suspicion + 1 if dead and header.suspect == worst else int(dead)
    header.suspect = worst
    if header.suspicion + (dead and abs(surprise) > 1.4 * explained) >= 2 + 3 * body.latency:
        estimate.header.failed_actuator = worst + 1


@kernel
def lost_link(body: Body, deviation: Deviation) -> int:
    """Return the number of the link that is furthest off its reference, if that is too far."""
    worst, errors = 0, deviation.length_errors
    for j in range(len(errors)):
        if abs(errors[j]) > abs(errors[worst]):
            worst = j
    limit = 0.3 if body.position_drive else 0.5
    return (
        worst + 1 if abs(errors[worst]) > limit * body.max_swing + 4.0 * body.position_noise else 0
    )
