"""The test of a loose spike, once the worm has stopped: press its segment back, ever harder.

A sound spike holds, and its cell shows the load. Only this test names a spike as failed.
"""

import math
from dataclasses import dataclass

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.faults.cells import CELL_SAMPLES, cell_would_show, least_rise
from worm_control.estimation.faults.evidence import Evidence
from worm_control.estimation.faults.spikes import UNSTATED_PLAY, giving_way
from worm_control.model.body import Body
from worm_control.model.forces import (
    loop_lag,
    normal_force,
    resistances,
    servo_compliance,
    spike_strength,
)
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, EstimateHeader, spike_in_doubt
from worm_control.model.storage import copy, fill

_STEP, _STEP_LAGS, _SHORTEST_STEP = 0.2, 4.0, 0.1
"""The press grows by so many weights in so many lags of the loop, or in so many seconds."""
_CLEAR_RISES, _BEYOND_FRICTION = 2.2, 0.5
"""The hardest press beyond friction: in a cell's least rises, and in weights."""
_LEAST_PRESS, _STRAY = 0.1, 0.25
"""A test shows nothing under so many weights, or once a link has moved by so many ranges."""
_IN_PLACE, _LONGEST_RETURN = 0.08, 6.0
"""The press waits until each loose segment is within so many ranges of its place, or for so many
steps. Its way back would pass for a slide, of its own or of a neighbour."""
_MOST_FRICTION = 1.6
"""The factor by which friction may pass its estimate, when that was learned in pulses."""
_BRACING = 0.6
"""The share of the other segments' drag that the press may lean on."""
_GRIP_SHARE = 0.8
"""Of a bristle's stated grip. Pressed harder, a sound one would slip too."""
_SERVO_STEP, _SERVO_RETURN = 0.1, 3.0
"""Servos press by this share of a spike's strength in a lag, and let go so many times faster."""


@dataclass
class SpikeTest:
    segment: int = -1
    press: float = 0.0  # [N] of load that force drives are to put on it
    shift: float = 0.0  # [m] by which servos are to move it back
    time: float = 0.0  # for which the worm has rested
    hardest_for: float = 0.0
    repeats: bool = False  # it has slid once
    harder: bool = False  # the gentle press showed nothing


@kernel
def try_spike(
    test: SpikeTest,
    evidence: Evidence,
    body: Body,
    estimate: Estimate,
    rates: Floats,
    errors: Floats,
    rests: bool,
    elapsed: float,
) -> None:
    """Go on with the test. Meanwhile `watch_cells` clears the spike as soon as its cell rises."""
    if test.segment < 0 and not rests:
        return
    spike, learned = spike_in_doubt(estimate), estimate.header
    if spike < 0 or spike != test.segment or not rests:
        test.press = test.time = test.hardest_for = 0.0
        test.shift = max(test.shift - _SERVO_RETURN * _servo_speed(body, learned) * elapsed, 0.0)
        test.repeats = test.harder = False
        test.segment = test.segment if test.shift else spike
        return
    test.time += elapsed
    step_time = max(_STEP_LAGS * loop_lag(body, learned), _SHORTEST_STEP)
    waits = not (body.position_drive or test.press or _are_in_place(body, estimate, errors))
    if test.time < (_LONGEST_RETURN if waits else 1.0) * step_time:
        fill(evidence.stretches, 0.0)
        fill(estimate.drag_offsets, 0.0)  # they took a failed spike for a change of the ground
        return
    gentle = body.has_spike_force and not (body.position_drive or test.harder)
    load, weight = _hardest(body, estimate, spike, gentle), GRAVITY * estimate.masses[spike]
    slid = strays = False
    if body.position_drive:
        play = learned.backlash + UNSTATED_PLAY * body.rest_length
        test.shift = min(test.shift + _servo_speed(body, learned) * elapsed, play)
        test.hardest_for += elapsed if test.shift == play else 0.0
    else:
        test.press = min(test.press + _STEP * weight * elapsed / step_time, load)
        test.hardest_for += elapsed if test.press == load else 0.0
        for j in range(len(rates)):
            evidence.stretches[j] += rates[j] * elapsed
        slid, strays = _has_moved(test, evidence.stretches, body, estimate)
    futile = strays or load < _LEAST_PRESS * weight
    silent = test.hardest_for > step_time + 2.0 * CELL_SAMPLES * body.period
    # One slide may be noise, and the gentle press may have been lost in the model's errors.
    if (slid and not test.repeats) or (silent and gentle and not (slid or futile)):
        test.repeats, test.harder = test.repeats or slid, test.harder or not slid
        test.press = test.time = test.hardest_for = 0.0
    elif slid or futile or silent:
        # Friction holds a segment that has not yet fallen through its backlash.
        friction = learned.friction * (1.0 if body.position_drive else _MOST_FRICTION)
        surplus = load - friction * normal_force(body, estimate, spike)
        shown = abs(evidence.mean_loads[spike]) > 0.6 * load
        if not shown and (slid or (cell_would_show(body, estimate, spike, surplus) and not futile)):
            estimate.failed_spikes[spike] = 1.0
            copy(estimate.failed_spikes, estimate.loose_spikes)  # it has cast doubt on the others
        else:
            estimate.loose_spikes[spike] = 0.0
            evidence.spike_passes[spike] += 1.0
        evidence.slips[spike] = evidence.slip_speeds[spike] = 0.0


@kernel
def _are_in_place(body: Body, estimate: Estimate, errors: Floats) -> bool:
    for i in range(body.segments):
        if estimate.loose_spikes[i] and abs(giving_way(errors, i)) > _IN_PLACE * body.max_swing:
            return False
    return True


@kernel
def _servo_speed(body: Body, learned: EstimateHeader) -> float:
    force = _SERVO_STEP * min(spike_strength(body, learned), body.max_force)
    return force * servo_compliance(body) / (loop_lag(body, learned) + body.drive_lag)


@kernel
def _has_moved(
    test: SpikeTest, stretches: Floats, body: Body, estimate: Estimate
) -> tuple[bool, bool]:
    """Say whether the segment has slid back, and whether its links have gone too far to go on.

    The press is open-loop, and with a wrong model the neighbours may move instead.
    """
    spike, noise = test.segment, 3.0 * body.velocity_noise * math.sqrt(body.period * test.time)
    fall = _fall_behind(stretches, estimate, spike)
    moved = max(abs(stretches[max(spike - 1, 0)]), abs(stretches[min(spike, len(stretches) - 1)]))
    strays = moved > _STRAY * body.max_swing + noise
    play = 2.0 * estimate.header.backlash + UNSTATED_PLAY * body.rest_length
    return fall > play + noise or (strays and fall > 0.4 * moved), strays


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
def _hardest(body: Body, estimate: Estimate, spike: int, gentle: bool) -> float:
    """Return the greatest load [N] of the test. The other segments must not move under it."""
    learned, weight = estimate.header, GRAVITY * estimate.masses[spike]
    normal, bracing = normal_force(body, estimate, spike), weight * estimate.slope_sines[spike]
    for i in range(body.segments):
        if not estimate.loose_spikes[i]:
            doubt = learned.friction_doubt * normal_force(body, estimate, i)
            bracing += _BRACING * max(resistances(body, estimate, i)[0] - doubt, 0.0)
    enough = learned.friction * normal
    if body.has_spike_force:
        enough += _CLEAR_RISES * least_rise(body, estimate, spike)
    if not gentle:  # this stretches the links of a failed spike further
        enough += _BEYOND_FRICTION * weight
    most = 0.5 * min(spike_strength(body, learned), body.max_force)
    if body.bristle_friction < math.inf:
        most = min(most, _GRIP_SHARE * body.bristle_friction * normal)
    return min(enough, most, math.inf if body.clamps else bracing)
