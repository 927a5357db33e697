"""What a gait must fit just now: the ground under each segment, and the robot's usable limits.

Poorer parts show here as tighter limits. Arrays run in the order of travel: item 0 leads.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.model.body import SERVO_SAG, Body
from worm_control.model.forces import (
    LEAST_DRAG,
    Loads,
    hastened_lag,
    loop_lag,
    new_loads,
    normal_force,
    quiet_time,
    resistances,
    sharing_need,
    spike_hold,
    spike_strength,
)
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import TICK, Estimate
from worm_control.model.storage import scalars, zeros

FORCE_SHARE, ANCHOR_SHARE, RANGE_SHARE, SPEED_SHARE = 0.93, 0.88, 0.95, 0.9
"""The shares of the limits that a gait may plan on. The rest is for the feedback."""
_UNSEEN_DESCENT = 0.25 * GRAVITY
"""[m/s^2] that the ground ahead may pull with: 30 degrees down, with a friction of 0.3."""
_BRAKING_SHARE, _BRAKING_DELAY = 0.8, 0.12
"""The share of the drag that a stop uses, and the time [s] until it begins."""
_RESERVE = 0.5
"""The share of the tail's drag that the whole body must keep, as it goes over an edge."""
_SMOOTHING = 0.25
"""[s] over which the segments' drags are averaged."""
_ANSWER_LAGS = 3.0
"""Lags of the loop for which a segment moves as if a surprise went unanswered."""
_LEAST_SURPRISE = 0.3 * GRAVITY
_LEAST_SHARE = 0.3
"""With less than this left of the range or the link speed, the worm goes in short pulses."""
_PULSE_SHARE = 0.6
"""The share of each that a surprise in the middle of a pulse may take."""
_SERVO_BRAKING = 0.6
"""The share of the drag with which a wave on servos may slow the body. A stop has the rest."""
_RING_TIMES = 3.5
"""Most of the period of a chain held at one end, which is 4 sqrt(mass * compliance)."""
_JOLT_RESERVE = 1.7
"""A jolt may meet the ringing that the last one left."""
_SHARED_LOAD = 0.5
"""The share of a spike's strength that servos plan on, as their sag is only roughly known."""
_SHIFT_RESERVE = 1.4
"""Two surprises may follow one another, as at both edges of a bump."""
_MODEL_SHIFT = 0.3
"""Ranges by which a link strays, for each share by which the forces are off."""
_PULSE_ACCELERATION, _PLAYS_IN_A_PULSE = 1.5 * GRAVITY, 4.0
_TOGETHER_ROOM, _WAVE_ROOM = 0.25, 0.68
"""A dead link parts the body by speed^2 / drag. The others give this share of their ranges."""
_PROOF_SAMPLES = 2.0
"""That it takes to name a dead actuator."""
_FAULT_ROOM = 0.6
"""The share of the range by which a link may overshoot before a fault is answered."""


@dataclass
class Limits:
    swing: float = 0.0  # [m] either way from the rest length
    link_speed: float = 0.0
    acceleration: float = 0.0
    tension: float = math.inf  # [N] whose sudden loss can still be answered within the range
    shortest_step: float = 0.0  # [s]
    pulse: float = 0.0  # [s] of a step if the worm must go in pulses, or else 0
    pulse_rest: float = 0.0  # [s] until a pulse has been seen
    haste: float = 1.0  # how much quicker than planned a gait must still fit
    whole_reaction: float = math.inf  # [N] that all anchors together may take
    least_reaction: float = 0.0  # and must
    braking: float = 0.0  # [m/s^2]
    coasting: float = 0.0  # the same, at most
    stopping_speed: float = 0.0
    together_speed: float = 0.0  # from which that gait can stop with a dead actuator
    sure_share: float = 1.0  # of that speed, while the friction is in doubt
    slides: bool = False  # one more link's length, and nothing would stop it
    out_of_hand: bool = False  # any surprise would pass a limit, and clamps allow no pulses
    heading: int = 0
    turn_force: float = math.inf  # what a turn has lowered `tension` to
    turn_speed: float = math.inf  # and `stopping_speed`


class Conditions(NamedTuple):
    limits: Limits
    masses: Floats
    offsets: Floats  # [N] of the estimate's drag offsets that last
    felt_drags: Floats  # [N]
    drags: Floats  # the most that they may be, here and on the ground just ahead
    holds: Floats  # [N] backward that each segment bears as an anchor
    pushes: Floats  # and forward
    slides: Floats  # [N] backward that it bears with no spike or clamp
    loads: Loads
    speeds: Floats
    accelerations: Floats
    anchors: Floats
    lengths: Floats


def new_conditions(body: Body) -> Conditions:
    count = body.segments
    ground, motion = (zeros(count) for _ in range(7)), (zeros(count) for _ in range(3))
    return Conditions(scalars(Limits()), *ground, new_loads(count), *motion, zeros(count - 1))  # type: ignore[call-arg, arg-type]


@kernel
def feel_ground(
    conditions: Conditions, body: Body, estimate: Estimate, heading: int, foresight: int
) -> None:
    """Give each segment its own drag, or the worst of the `foresight` segments ahead of it."""
    limits, learned, count = conditions.limits, estimate.header, body.segments
    limits.heading, total, worst, worst_place = heading, 0.0, 0.0, 0
    share = ANCHOR_SHARE - (0.0 if body.position_drive else 0.5 * learned.model_doubt)
    for place in range(count):
        i = place if heading > 0 else count - 1 - place
        passing = estimate.drag_offsets[i] - conditions.offsets[i]
        conditions.offsets[i] += passing * TICK / _SMOOTHING
        passing *= 1.0 - TICK / _SMOOTHING
        forward, backward = resistances(body, estimate, i)
        forward, backward, mass = forward - passing, backward + passing, estimate.masses[i]
        drag, slide = (forward, backward) if heading > 0 else (backward, forward)
        conditions.masses[place], conditions.slides[place] = mass, slide
        if body.has_imu:  # no ground has less than no friction
            drag = max(drag, mass * (heading * GRAVITY * estimate.slope_sines[i] - LEAST_DRAG))
        conditions.felt_drags[place] = drag
        climb = heading * GRAVITY * estimate.slope_sines[i]
        if not body.has_imu:
            climb = drag / mass
        if place == 0 or climb >= worst or place - worst_place > foresight:
            worst, worst_place = climb, place
        drag = max(
            drag + mass * (worst - climb), mass * LEAST_DRAG if not body.clamps else -math.inf
        )
        if foresight and not body.position_drive:
            drag += 2.0 * learned.friction_doubt * normal_force(body, estimate, i)
        if body.position_drive:  # no feedback would notice a heavier load
            if not (body.has_spike_force and learned.friction_doubt < 0.1):
                drag += learned.friction_doubt * normal_force(body, estimate, i)
            if not (body.has_imu or body.has_spike_force):
                drag += estimate.masses[i] * GRAVITY * math.sin(body.worst_slope)
        conditions.drags[place], total = drag, total + drag
        grip = 0.0 if estimate.failed_spikes[i] else share * body.max_spike
        conditions.pushes[place] = drag + (grip if body.clamps else 0.0)
        if body.clamps or estimate.failed_spikes[i]:
            conditions.holds[place] = slide + grip
        else:
            conditions.holds[place] = spike_hold(body, estimate, i, share)
            conditions.holds[place] -= mass * (worst - climb)
    limits.whole_reaction = limits.acceleration = math.inf
    if body.position_drive and not body.clamps:
        _allow_for_stiff_servos(conditions, body, total)


@kernel
def _allow_for_stiff_servos(conditions: Conditions, body: Body, total_drag: float) -> None:
    """One spike may carry all, unless the law makes them share. And each takes over with a jolt."""
    limits, strength = conditions.limits, ANCHOR_SHARE * spike_strength(body)
    # A stiff body that lifts off lands hard.
    limits.least_reaction = total_drag - _SERVO_BRAKING * max(
        sum(conditions.felt_drags), 0.3 * total_drag
    )
    load = min(total_drag, strength)
    if sharing_need(body, total_drag) < 1.0:
        limits.whole_reaction = strength
    else:
        load = _SHARED_LOAD * strength
        for i in range(body.segments):
            conditions.holds[i] = min(conditions.holds[i], load - 0.5 * conditions.drags[i])
    # A body that sags onto its next spike at acceleration a adds sqrt(2 M a load) to the load.
    mass = sum(conditions.masses)
    limits.acceleration = (strength - load) ** 2 / (
        2.0 * _JOLT_RESERVE * mass * max(load, mass * LEAST_DRAG)
    )


@kernel
def allow_for_parts(conditions: Conditions, body: Body, estimate: Estimate, trust: float) -> None:
    """Leave room for how far a surprise moves a segment before the loop answers it."""
    limits, learned = conditions.limits, estimate.header
    # A bristle that is asked too much only slips.
    cushioned = body.position_drive and learned.bristle_friction < math.inf
    limits.haste = (1.0 + (0.0 if cushioned else learned.model_doubt)) / trust
    limits.swing = RANGE_SHARE * body.max_swing - body.backlash
    limits.link_speed = min(SPEED_SHARE * body.max_link_speed, body.no_load_speed)
    lag = loop_lag(body, learned)
    if body.position_drive:
        # A change of speed must outlast the ringing of the body on its servos' stiffness.
        compliance = body.segments * SERVO_SAG * body.rest_length / body.max_force
        ringing = _RING_TIMES * math.sqrt(compliance * sum(conditions.masses))
        limits.shortest_step = max(3.0 * body.period, 1.5 * body.drive_lag, ringing)
        # A servo that is quicker than its commands goes in jerks, from each to the next.
        jerkiness = max(0.5 + body.period / body.drive_lag, 1.0)
        limits.link_speed /= jerkiness
        limits.haste *= jerkiness
        return
    limits.shortest_step = 2.0 * body.period + 2.0 * (learned.force_lag + learned.lag_doubt)
    surprise = _LEAST_SURPRISE  # at a crest, a segment's drag can vanish
    for i in range(body.segments):
        surprise = max(surprise, conditions.felt_drags[i] / conditions.masses[i])
    surprise += GRAVITY * (learned.friction_doubt + learned.model_doubt)
    answer = _ANSWER_LAGS * max(lag, quiet_time(body) / 1.5)
    shift, surge = _drift(body, estimate, surprise, answer)
    noise = math.sqrt(body.position_noise * body.velocity_noise * body.period)
    # A force that saturates on its way is a whole lag late, as fast as a fall through the range.
    shift += (learned.force_lag + learned.lag_doubt) * math.sqrt(GRAVITY * body.max_swing)
    shift += _MODEL_SHIFT * learned.model_doubt * body.max_swing
    swing = (
        body.max_swing
        - body.backlash
        - _SHIFT_RESERVE * shift
        - 4.0 * min(noise, body.position_noise)
    )
    link_speed = body.max_link_speed - surge - 3.0 * body.velocity_noise
    link_speed -= 2.0 * math.sqrt(GRAVITY * body.backlash)  # a pressed segment falls through it
    least = _LEAST_SHARE * (1.3 if limits.pulse else 1.0)
    limits.out_of_hand = body.clamps and min(swing, link_speed) <= 0.0
    if body.clamps:  # they take longer than a pulse, and stop any segment that runs away
        swing, link_speed = (
            max(swing, 2.0 * least * body.max_swing),
            max(link_speed, least * body.max_link_speed),
        )
    if swing > least * body.max_swing and link_speed >= least * body.max_link_speed:
        limits.swing, limits.link_speed = (
            min(limits.swing, swing),
            min(limits.link_speed, link_speed),
        )
        limits.acceleration = _FAULT_ROOM * body.max_swing / _drift(body, estimate, 1.0, answer)[0]
        unnoticed = _drift(body, estimate, 2.0, lag + _PROOF_SAMPLES * quiet_time(body))[0]
        room = (1.0 + _FAULT_ROOM) * body.max_swing - limits.swing
        limits.tension = max(
            0.5 * body.mass * room / unnoticed, 3.0 * max(conditions.masses) * surprise
        )
        limits.pulse = 0.0
        return
    # A pulse must outlast the actuators' lag, and gain well over what the spike then gives back.
    shortest = math.sqrt(_PLAYS_IN_A_PULSE * body.backlash / _PULSE_ACCELERATION)
    shortest = max(shortest, hastened_lag(learned) + learned.lag_doubt)
    samples = math.ceil(shortest / body.period + 0.01)
    while (samples + 1) * body.period < 0.5 * answer:
        shift, surge = _drift(body, estimate, surprise, 3.0 * (samples + 1) * body.period)
        if shift > _PULSE_SHARE * body.max_swing or surge > _PULSE_SHARE * body.max_link_speed:
            break
        samples += 1
    limits.tension = math.inf
    limits.pulse, limits.pulse_rest = samples * body.period, lag + learned.force_lag
    limits.swing = 0.5 * (1.0 - _PULSE_SHARE) * body.max_swing
    limits.link_speed = (1.0 - _PULSE_SHARE) * body.max_link_speed
    limits.acceleration = _PULSE_ACCELERATION
    if _drift(body, estimate, surprise, 3.0 * limits.pulse)[0] > body.max_swing:
        limits.swing *= _PULSE_SHARE  # no pulse can be shorter, so it must be smaller


@kernel
def _drift(body: Body, estimate: Estimate, push: float, time: float) -> tuple[float, float]:
    """Return how far and how fast an end segment goes under `push` [m/s^2], against its link."""
    learned = estimate.header
    trust = max(1.0 - 2.0 * learned.model_doubt, 0.0) / body.mass
    damping, stiffness = trust * learned.damping * time, trust * learned.stiffness * time**2
    shift = 0.5 * push * time**2 / (1.0 + 0.4 * damping + 0.2 * stiffness)
    return shift, push * time / (1.0 + 0.7 * damping + 0.3 * stiffness)


@kernel
def allow_for_stopping(conditions: Conditions, body: Body, estimate: Estimate) -> None:
    """Spikes cannot brake. Go no faster than drag can stop, should a descent begin just ahead."""
    limits, drags, masses = conditions.limits, conditions.felt_drags, conditions.masses
    mass, doubt = sum(masses), GRAVITY * estimate.header.friction_doubt
    mean, lead = sum(drags) / mass, drags[0] / masses[0]
    limits.coasting = max(sum(conditions.drags) / mass + doubt, LEAST_DRAG)
    limits.braking = _BRAKING_SHARE * max(mean - doubt, LEAST_DRAG)
    if body.position_drive:
        limits.braking *= 1.0 - _SERVO_BRAKING
    if body.clamps:
        limits.braking, limits.stopping_speed = max(limits.braking, _LEAST_SURPRISE), math.inf
        limits.together_speed = math.inf
        return
    ahead = (sum(drags) - drags[-1]) / mass + lead * masses[-1] / mass
    # Once the head is on ground that does not brake, only the body behind it can stop the worm.
    descends = lead + 2.0 * doubt < LEAST_DRAG
    reserve = max(_RESERVE * drags[-1] / masses[-1], LEAST_DRAG) if descends else 0.0
    limits.slides = descends and ahead < reserve
    energy, drag = 0.0, max(mean, LEAST_DRAG)
    room = body.segments * body.max_swing * drag
    limits.together_speed = math.sqrt(_TOGETHER_ROOM * room)
    limits.sure_share = math.sqrt(max(mean - doubt, LEAST_DRAG) / drag)
    for i in range(body.segments - 1, -1, -1):
        energy += _BRAKING_SHARE * drag * body.rest_length
        drag -= (drags[i] - min(lead, -_UNSEEN_DESCENT) * masses[i]) / mass
        if drag <= reserve:
            break
    wait = (
        _BRAKING_SHARE * max(mean, LEAST_DRAG) * (_BRAKING_DELAY + loop_lag(body, estimate.header))
    )
    limits.stopping_speed = math.sqrt(wait**2 + 2.0 * energy) - wait
    if not body.position_drive:
        limits.stopping_speed = min(limits.stopping_speed, math.sqrt(_WAVE_ROOM * room))
