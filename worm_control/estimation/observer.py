"""The motion of a worm whose forces are known: move the twin, and correct it by the reading.

What a correction says about a moving segment's force goes two ways. At once it becomes the
segment's drag offset, which absorbs an edge, a bump or a wrong parameter. And over time it teaches
the parameters.
"""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.estimation.parameters import (
    DAMPING,
    DURATION,
    FORCE_LAG,
    FRICTION,
    IMPULSE,
    LINK_FRICTION,
    MASS,
    STIFFNESS,
    Learner,
    learn,
)
from worm_control.estimation.twin import Twin, new_twin
from worm_control.model.body import Body, catch_factor
from worm_control.model.forces import link_rate, loop_lag, normal_force, rubbing
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, Reading
from worm_control.model.storage import clip, zeros

SURPRISE = 0.3 * GRAVITY
"""[m/s^2] by which a segment's acceleration commonly differs from the twin's."""
_FREE, _FIRM = 0.01, 20.0
"""How much the twin's speed counts beside a link's reading: in motion, and pressed to rest."""
_OFFSET_GAIN = 0.15
"""The share of an unexplained force that becomes drag offset in one lag of the loop."""
_PULSE_GAIN, _CLEAR = 0.5, 10.0
"""The same early in a move, if one sample's surprise is this many times the noise."""
_LARGEST_OFFSET = 1.5
"""In normal forces plus weights along a wall: no ground explains more."""


class Observer(NamedTuple):
    before: Twin  # as it stood at the last reading
    misfits: Floats  # each link's rate less the twin's
    surprises: Floats  # how much of that is new in this sample
    leftovers: Floats  # what the correction left of it
    corrections: Floats  # to each segment's speed
    pivots: Floats
    moving_times: Floats
    unloaded: Floats  # flags where a load cell lacks the load that the twin expects
    jolts: Floats  # [m/s] at which each segment has just fallen through its backlash
    jolt_times: Floats  # [s] until its spike has surely caught it


def new_observer(body: Body) -> Observer:
    sizes = [body.segments - 1] * 3 + [body.segments] * 6
    return Observer(new_twin(body), *map(zeros, sizes))


@kernel
def note_falls(observer: Observer, twin: Twin, body: Body, backlash: float, elapsed: float) -> None:
    """The twin only roughly knows when a spike catches, so readings then say little of forces."""
    for i in range(len(twin.speeds)):
        observer.jolt_times[i] -= elapsed
        if observer.before.play[i] > 0.0 and min(twin.speeds[i], observer.before.speeds[i]) < 0.0:
            fall = max(-twin.speeds[i], -observer.before.speeds[i], observer.jolts[i])
            catch = backlash / catch_factor(backlash, body.rest_length)
            catching = 4.0 * catch / max(fall, math.sqrt(SURPRISE * backlash))
            observer.jolts[i], observer.jolt_times[i] = fall, catching + 2.0 * elapsed
        elif observer.jolt_times[i] <= 0.0:
            observer.jolts[i] = 0.0


@kernel
def compare(observer: Observer, twin: Twin, reading: Reading, estimate: Estimate) -> None:
    """Find the corrections to the segments' speeds that best explain the links' misfits.

    Readings give only differences of speeds. The common part comes from trusting the twin most
    where it presses a segment firmly to rest. That least-squares problem is tridiagonal.
    """
    v, misfits, links = twin.speeds, observer.misfits, len(twin.lengths)
    corrections, pivots, masses = observer.corrections, observer.pivots, estimate.masses
    for i in range(links + 1):
        firmness = min(twin.reserves[i] / (masses[i] * SURPRISE), 0.0 if observer.jolts[i] else 1.0)
        firmness *= 1.0 - observer.unloaded[i]
        pivots[i], corrections[i] = _FREE + _FIRM * firmness**2, 0.0
        if i < links:
            misfits[i] = reading.rates[i] - link_rate(estimate, v, i)
            observer.surprises[i] = misfits[i] - observer.leftovers[i]
            pivots[i] += 1.0
            corrections[i] += misfits[i]
        if i:
            pivots[i] += 1.0 - 1.0 / pivots[i - 1]
            corrections[i] += corrections[i - 1] / pivots[i - 1] - misfits[i - 1]
    for i in range(links, -1, -1):
        corrections[i] = (corrections[i] + (corrections[i + 1] if i < links else 0.0)) / pivots[i]


@kernel
def correct(
    observer: Observer, twin: Twin, body: Body, estimate: Estimate, reading: Reading, elapsed: float
) -> None:
    """Move the twin toward the reading, by steady Kalman gains."""
    v, corrections, drift = twin.speeds, observer.corrections, SURPRISE * elapsed
    gain = _kalman_gain(drift, body.velocity_noise)
    for i in range(len(v)):
        change = gain * corrections[i]
        if v[i] == 0.0 and abs(corrections[i]) < 3.0 * body.velocity_noise:
            change = 0.0
        elif v[i] >= 0.0 and not (observer.unloaded[i] or body.clamps or estimate.loose_spikes[i]):
            change = max(change, -v[i])
        v[i] += change
        corrections[i] = change
    length_gain = _kalman_gain((body.velocity_noise + 0.5 * drift) * elapsed, body.position_noise)
    for j in range(len(twin.lengths)):
        # Near rest the twin's speeds are biased, so a length follows the measured rates alone.
        twin.lengths[j] += 0.5 * elapsed * (observer.leftovers[j] + observer.misfits[j])
        observer.leftovers[j] = reading.rates[j] - link_rate(estimate, v, j)
        twin.lengths[j] += length_gain * (reading.lengths[j] - twin.lengths[j])


@kernel
def _kalman_gain(drift: float, noise: float) -> float:
    """For a random walk of `drift` a sample, read with `noise`."""
    return 2.0 * drift / (drift + math.sqrt(drift**2 + 4.0 * noise**2))


@kernel
def explain(
    observer: Observer, twin: Twin, learner: Learner, body: Body, estimate: Estimate, elapsed: float
) -> None:
    """Turn the corrections into drag offsets, and into balances for the learner."""
    before, v, learned, links = observer.before, twin.speeds, estimate.header, len(twin.lengths)
    lag, corrections = loop_lag(body, learned), observer.corrections
    # Afloat, the readings cannot tell the ground's forces from the body's own speed.
    grounded = False
    for i in range(links + 1):
        grounded = grounded or (twin.reserves[i] > 0.0 and not observer.jolts[i])
    creep = 0.1 * SURPRISE * elapsed
    stretch = rate = rub = lagging = 0.0
    for i in range(links + 1):
        stretch_ahead, rate_ahead, rub_ahead, lagging_ahead = stretch, rate, rub, lagging
        stretch = rate = rub = lagging = 0.0
        if i < links:
            stretch = 0.5 * (twin.lengths[i] + before.lengths[i]) - body.rest_length
            cosine = estimate.bend_cosines[i]
            rate = (v[i] - corrections[i]) * cosine - v[i + 1] + corrections[i + 1]
            rate = 0.5 * (rate + before.speeds[i] * cosine - before.speeds[i + 1])
            rub, lagging = rubbing(body, learned, rate), twin.forces[i] - before.forces[i]
        predicted, mass = v[i] - corrections[i], estimate.masses[i]
        moves = predicted != 0.0 and not twin.closures[i]
        observer.moving_times[i] = observer.moving_times[i] + elapsed if moves else 0.0
        offset, normal = estimate.drag_offsets[i], normal_force(body, estimate, i)
        calm = grounded and max(observer.jolts[max(i - 1, 0) : i + 2]) == 0.0
        if corrections[i] and calm:
            share = _OFFSET_GAIN * elapsed / max(min(lag, observer.moving_times[i]), elapsed)
            if observer.moving_times[i] <= 2.0 * elapsed:  # a pulse must learn within its samples
                clarity = SURPRISE * elapsed / (_CLEAR * max(body.velocity_noise, 1e-9))
                share = max(share, _PULSE_GAIN * min(clarity, 1.0))
            most = _LARGEST_OFFSET * (mass * GRAVITY + body.preload)
            change = share * mass * corrections[i] / elapsed
            estimate.drag_offsets[i] = clip(offset - change, -most, most)
        # Near rest, noise decides whether the twin moves, and the real segment may be stuck.
        learns = (
            calm and moves and min(abs(predicted), abs(v[i])) > 3.0 * body.velocity_noise + creep
        )
        if learns:
            balance, side = learner.balances[i], math.copysign(elapsed, predicted)
            sliding = estimate.slope_sines[i] * elapsed
            sliding += learned.friction * estimate.slope_cosines[i] * side
            inertia = predicted - before.speeds[i] + GRAVITY * sliding
            spring, damper = (stretch - stretch_ahead) * elapsed, (rate - rate_ahead) * elapsed
            rubbed, late = (rub - rub_ahead) * elapsed, lagging_ahead - lagging
            balance[FRICTION] += normal * side
            balance[STIFFNESS] += spring
            balance[DAMPING] += damper
            balance[LINK_FRICTION] += rubbed
            balance[FORCE_LAG] += late
            balance[MASS] += inertia
            balance[DURATION] += elapsed
            balance[IMPULSE] += (
                learned.friction * normal * side
                + learned.stiffness * spring
                + learned.damping * damper
                + learned.link_friction * rubbed
                + learned.force_lag * late
                + mass * (inertia - corrections[i])
                + offset * elapsed
            )
        if learner.balances[i][DURATION] > 0.0:
            learn(learner, body, estimate, i, not learns)
