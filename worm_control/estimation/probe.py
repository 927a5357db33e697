"""The test of a suspect actuator, once the worm has stopped: push it, and see whether it moves.

Evidence gathered at speed is enough to brake for. Only this test names an actuator as failed.
"""

import math
from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.estimation.twin import Twin
from worm_control.model.body import Body
from worm_control.model.forces import link_rate, loop_lag, resistances, spike_strength
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate

_FIRST_PUSH, _PUSHES = 1.0 * GRAVITY, 3
"""[m/s^2] beyond the drag. Each push that moves nothing is followed by one twice as hard."""
_REACH = 0.1
"""The share of its range by which a push moves a sound link."""
_CALM = 0.1
"""The test begins once no link is faster than this share of a fall through the range."""
_LONGEST_WAIT = 5.0


@dataclass
class Probe:
    force: float = 0.0  # [N] that the suspect is to give just now
    waited: float = 0.0
    pushes: int = 0
    pushed_for: float = 0.0
    side: float = 0.0
    rate_before: float = 0.0


@kernel
def try_suspect(
    probe: Probe,
    twin: Twin,
    body: Body,
    estimate: Estimate,
    rates: Floats,
    gait_rests: bool,
    elapsed: float,
) -> None:
    """`rates` are as measured: the twin takes the suspect for dead, and is slow to see it move."""
    learned, v, link = estimate.header, twin.speeds, estimate.header.suspect_actuator - 1
    rate, noise = link_rate(estimate, v, link), 4.0 * body.velocity_noise
    probe.waited += elapsed
    if probe.pushes == 0:
        calm = max(v) - min(v) < _CALM * math.sqrt(GRAVITY * body.max_swing) + 2.0 * noise
        if not ((calm and gait_rests) or probe.waited > _LONGEST_WAIT):
            return
        probe.pushes, probe.pushed_for = 1, 0.0
        probe.side = 1.0 if twin.lengths[link] > body.rest_length else -1.0
    if probe.pushed_for == 0.0:
        probe.rate_before = rate
    duration = max(math.sqrt(_REACH * body.max_swing / _FIRST_PUSH), 5.0 * noise / _FIRST_PUSH)
    duration += learned.force_lag
    mover = link + 1 if probe.side > 0.0 else link
    force = abs(resistances(body, estimate, mover)[0]) + 2.0 * learned.link_friction
    force += estimate.masses[mover] * _FIRST_PUSH * 2.0 ** (probe.pushes - 1)
    force += learned.stiffness * abs(twin.lengths[link] - body.rest_length)
    force = min(force, body.max_force, 0.5 * spike_strength(body))
    probe.force = probe.side * force if probe.pushed_for < duration else 0.0
    probe.pushed_for += elapsed
    if probe.side * (probe.rate_before - rates[link]) > 0.3 * _FIRST_PUSH * duration:
        learned.suspect_actuator = 0
    elif probe.pushed_for > duration + 2.0 * loop_lag(body, learned) + 3.0 * body.period:
        probe.pushes, probe.pushed_for = probe.pushes + 1, 0.0
    if probe.pushes > _PUSHES:
        learned.failed_actuator = learned.suspect_actuator
    if learned.failed_actuator or not learned.suspect_actuator:
        forget(probe)


@kernel
def forget(probe: Probe) -> None:
    probe.force = probe.waited = 0.0
    probe.pushes = 0
