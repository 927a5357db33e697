"""The test of a loose spike, once the worm has stopped: press its segment back, ever harder.

A sound spike holds, and its cell shows the load. Only this test names a spike as failed.
"""

import math
from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.estimation.faults.cells import CELL_SAMPLES, cell_would_show, least_rise
from worm_control.estimation.faults.evidence import Evidence
from worm_control.estimation.faults.spikes import UNSTATED_PLAY
from worm_control.model.body import Body
from worm_control.model.forces import (
    loop_lag,
    normal_force,
    resistances,
    servo_compliance,
    spike_strength,
)
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, spike_in_doubt
from worm_control.model.storage import fill

_STEP, _STEP_LAGS, _SHORTEST_STEP = 0.2, 4.0, 0.1
"""The press grows by so many weights in so many lags of the loop, or in so many seconds."""
_CLEAR_RISES, _BEYOND_FRICTION = 2.2, 0.5
"""The hardest press beyond friction: in a cell's least rises, or with no cell in weights."""
_LEAST_PRESS, _STRAY = 0.1, 0.25
"""A test shows nothing under so many weights, or once a link has moved by so many ranges."""
_BRACING = 0.6
"""The share of the other segments' drag that the press may lean on."""
_SERVO_STEP, _SERVO_RETURN = 0.1, 3.0
"""Servos press by this share of a spike's strength in a lag, and let go so many times faster."""


@dataclass
class SpikeTest:
    segment: int = -1
    press: float = 0.0  # [N] of load that force drives are to put on it
    shift: float = 0.0  # [m] by which servos are to move it back
    time: float = 0.0  # for which the worm has rested
    hardest_for: float = 0.0
    slid_before: bool = False


@kernel
def try_spike(
    test: SpikeTest,
    evidence: Evidence,
    body: Body,
    estimate: Estimate,
    rates: Floats,
    rests: bool,
    elapsed: float,
) -> None:
    """Go on with the test. Meanwhile `watch_cells` clears the spike as soon as its cell rises."""
    if test.segment < 0 and not rests:
        return
    spike, lag = spike_in_doubt(estimate), loop_lag(body, estimate.header)
    step_time = max(_STEP_LAGS * lag, _SHORTEST_STEP)
    stroke = (
        _SERVO_STEP
        * min(spike_strength(body, estimate.header), body.max_force)
        * servo_compliance(body)
    )
    stroke *= elapsed / (lag + body.drive_lag)
    if spike < 0 or spike != test.segment or not rests:
        test.press = test.time = test.hardest_for = 0.0
        test.shift = max(test.shift - _SERVO_RETURN * stroke, 0.0)
        test.slid_before = False
        test.segment = test.segment if test.shift else spike
        return
    test.time += elapsed
    if test.time < step_time:
        fill(evidence.stretches, 0.0)
        fill(estimate.drag_offsets, 0.0)  # they took a failed spike for a change of the ground
        return
    play, load = (
        estimate.header.backlash + UNSTATED_PLAY * body.rest_length,
        _hardest(body, estimate, spike),
    )
    slid, futile = False, load < _LEAST_PRESS * GRAVITY * estimate.masses[spike]
    if body.position_drive:
        test.shift = min(test.shift + stroke, play)
        test.hardest_for += elapsed if test.shift == play else 0.0
    else:
        weight = GRAVITY * estimate.masses[spike]
        test.press = min(test.press + _STEP * weight * elapsed / step_time, load)
        test.hardest_for += elapsed if test.press == load else 0.0
        for j in range(len(rates)):
            evidence.stretches[j] += rates[j] * elapsed
        noise = 3.0 * body.velocity_noise * math.sqrt(body.period * test.time)
        fall = _fall_behind(evidence.stretches, estimate, spike)
        moved = abs(evidence.stretches[max(spike - 1, 0)])
        moved = max(moved, abs(evidence.stretches[min(spike, len(rates) - 1)]))
        # The press is open-loop. It ends if the model is so wrong that others move instead.
        strays = moved > _STRAY * body.max_swing + noise
        slid = fall > play + estimate.header.backlash + noise or (strays and fall > 0.4 * moved)
        futile |= strays
    if slid and not test.slid_before:  # once may be noise, or a neighbour's twitch
        test.slid_before, test.press, test.time, test.hardest_for = True, 0.0, 0.0, 0.0
    elif slid or futile or test.hardest_for > step_time + 2.0 * CELL_SAMPLES * body.period:
        # Friction holds a segment that has not yet fallen through its backlash.
        surplus = load - estimate.header.friction * normal_force(body, estimate, spike)
        shown = abs(evidence.mean_loads[spike]) > 0.6 * load
        if not shown and (slid or (cell_would_show(body, estimate, spike, surplus) and not futile)):
            estimate.failed_spikes[spike] = 1.0
        else:
            estimate.loose_spikes[spike] = 0.0
            evidence.acquittals[spike] += 1.0
        evidence.slips[spike] = evidence.slip_speeds[spike] = 0.0


@kernel
def _fall_behind(stretches: Floats, estimate: Estimate, spike: int) -> float:
    """Return how far the segment has gone back. A neighbour that went forward must not count."""
    least = math.inf
    for way in -1, 1:
        gap, i = 0.0, spike + way
        while 0 <= i <= len(stretches) and (abs(i - spike) <= 2 or least == math.inf):
            gap -= way * stretches[min(i, i - way)]
            least = least if estimate.loose_spikes[i] else min(least, gap)
            i += way
    return least if least < math.inf else 0.0


@kernel
def _hardest(body: Body, estimate: Estimate, spike: int) -> float:
    """Return the greatest load [N] of the test. The other segments must not move under it."""
    learned, weight = estimate.header, GRAVITY * estimate.masses[spike]
    bracing = weight * estimate.slope_sines[spike]
    for i in range(body.segments):
        if not estimate.loose_spikes[i]:
            doubt = learned.friction_doubt * normal_force(body, estimate, i)
            bracing += _BRACING * max(resistances(body, estimate, i)[0] - doubt, 0.0)
    enough = learned.friction * normal_force(body, estimate, spike)
    if body.has_spike_force:  # any more would only stretch the links of a failed spike
        enough += _CLEAR_RISES * least_rise(body, estimate, spike)
    else:
        enough += _BEYOND_FRICTION * weight
    most = 0.5 * min(spike_strength(body, learned), body.max_force)
    return min(enough, most, math.inf if body.clamps else bracing)
