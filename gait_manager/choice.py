"""Which gait: each candidate's steady speed on the hardest ground under the body."""

import math

from gait_manager.causes import Cause
from gait_manager.loads import limit_step
from gait_manager.outlook import (
    UNRATED,
    WEIGHING_TIME,
    Predictive,
    highest_pace,
    least_drag,
    set_ground,
    stroke_of,
)
from worm_common.compile import inlined, kernel
from worm_control.body import Body
from worm_control.gaits import next_step, settle
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate
from worm_control.storage import copy

_PROBING_FRICTION = 0.6  # the most that is assumed until friction is known
_RATINGS_PER_TICK = 3
_SWITCHING_GAIN = 1.05


@inlined
def choose(manager: Predictive, body: Body, estimate: Estimate, cause: Cause) -> None:
    """Rate a few candidates whose ground has changed, and take the fastest."""
    header, speeds, friction = manager.header, manager.speeds, manager.forecast.ground.friction
    hardest, drag, failures, mass = 0, -math.inf, 0.0, 0.0
    for i in range(len(manager.sines)):
        if manager.sines[i] + friction * manager.cosines[i] > drag:
            hardest, drag = i, manager.sines[i] + friction * manager.cosines[i]
        failures += estimate.failed_spikes[i] * (i + 1)
        mass += estimate.masses[i]
    braking = least_drag(estimate)
    if estimate.header.learned < 1.0:
        drag, braking = manager.sines[hardest], -1.0
    if (
        abs(drag - header.rated_drag) > 0.01 + 0.02 * abs(drag)
        or abs(braking - header.rated_braking) > 0.2 * abs(braking)
        or abs(mass - header.rated_mass) > 0.02 * mass
        or failures != header.rated_failures
    ):
        if abs(drag - header.rated_drag) > 0.1 or failures != header.rated_failures:
            for row in range(len(speeds)):
                speeds[row] = UNRATED
            header.next_rated = 0
        header.rated_drag, header.rated_braking = drag, braking
        header.rated_mass, header.rated_failures, header.unrated = mass, failures, len(speeds)
        manager.gentlest.kind = 0
        _rate(manager, body, estimate, header.chosen, hardest)
    for _ in range(min(header.unrated, _RATINGS_PER_TICK)):
        _rate(manager, body, estimate, header.next_rated, hardest)
        header.next_rated = (header.next_rated + 1) % len(speeds)
        header.unrated -= 1
    best = header.chosen
    for row in range(len(speeds)):
        if speeds[row] > speeds[best]:
            best = row
    if speeds[best] > _SWITCHING_GAIN * speeds[header.chosen] and speeds[best] > 0.0:
        header.chosen = best
    if header.unrated == 0 and speeds[best] <= 0.0 and header.watched > WEIGHING_TIME:
        gentlest = manager.gentlest
        cause.kind, cause.needed, cause.allowed = gentlest.kind, gentlest.needed, gentlest.allowed
        cause.slope = math.atan2(manager.sines[hardest], manager.cosines[hardest])
        cause.friction = friction
        for i in range(len(estimate.failed_spikes)):
            if estimate.failed_spikes[i]:
                cause.part = i


@kernel
def _rate(manager: Predictive, body: Body, estimate: Estimate, row: int, hardest: int) -> None:
    """Rate a candidate by its steady speed and, until friction is known, by how much it bears."""
    forecast, order, masses = manager.forecast, manager.trial_order, estimate.masses
    least, probing = least_drag(estimate), estimate.header.learned < 1.0
    copy(manager.patterns[row], order.resting)
    order.header.stroke = stroke_of(manager, body, estimate, row)
    limits, friction, speed = forecast.limits, forecast.ground.friction, 0.0
    for trial in range(4 if probing else 1):
        if probing:
            forecast.ground.friction = max(_PROBING_FRICTION * (1.0 - trial / 3.0), friction)
        forecast.ground.braking = 0.0
        for i in range(len(masses)):
            set_ground(manager, masses[i], i, hardest)
            forecast.ground.braking += masses[i] * GRAVITY * least
        pace = highest_pace(manager, body, estimate, row, least)
        settle(manager.trial, order)
        shortage, needed, allowed = 0, 0.0, 1.0
        for _ in range(math.ceil(manager.wavelengths[row])):
            next_step(manager.trial, order)
            limit_step(forecast, body, estimate, manager.trial, pace)
            pace = limits.pace
            if limits.needed * allowed > needed * limits.allowed:
                shortage, needed, allowed = limits.shortage, limits.needed, limits.allowed
        speed = pace * order.header.stroke * manager.moving_shares[row] * 0.01**trial
        if speed > 0.0:
            break
    forecast.ground.friction, manager.speeds[row] = friction, speed
    if speed == 0.0:
        limits.shortage, limits.needed, limits.allowed = shortage, needed, allowed
        note_shortage(manager)


@kernel
def note_shortage(manager: Predictive) -> None:
    limits, gentlest = manager.forecast.limits, manager.gentlest
    nearer = limits.needed * gentlest.allowed < gentlest.needed * limits.allowed
    if limits.shortage and (nearer or not gentlest.kind):
        gentlest.kind = limits.shortage
        gentlest.needed, gentlest.allowed = limits.needed, limits.allowed
