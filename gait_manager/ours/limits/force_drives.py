"""What force drives leave of the robot's limits: a surprise acts until the loop answers it."""

import math

from gait_manager.ours.conditions import SPEED_SHARE, Conditions
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.forces import (
    hastened_lag,
    loop_lag,
    quiet_time,
)
from worm_control.model.joints import FAULT_STRAIN
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate

_ANSWER_LAGS = 3.0
"""Lags of the loop for which a segment moves as if a surprise went unanswered."""
_SURGING = 0.7
"""The share of that time for which its speed grows, if an IMU tells of the edge."""
_LEAST_SURPRISE = 0.3 * GRAVITY
_LEAST_SHARE, _LEAST_SPEED = 0.3, 0.22
"""With under this share of the range left, or this part of it of the link speed, it pulses. Only
then are pulses the faster."""
_LEARNING_SPEED = 0.3
"""The share of their speed that links keep while only the filter's doubt would forbid it."""
_CREEP = 0.1
"""The share of their speed that links on clamps keep, however hard an edge would shake them."""
_PULSE_SHARE = 0.6
"""The share of each that a surprise in the middle of a pulse may take."""
_SHIFT_RESERVE = 1.4
"""Two surprises may follow one another, as at both edges of a bump."""
_MODEL_SHIFT = 0.3
"""Ranges by which a link strays, for each share by which the forces are off."""
_PULSE_ACCELERATION, _PLAYS_IN_A_PULSE = 1.5 * GRAVITY, 4.0
_OVERSHOOT = 2.5
"""The share by which a link passes its planned speed, for each second of its actuator's lag."""
_PROOF_SAMPLES = 2.0
"""That it takes to name a dead actuator."""
_RUN_ON = 0.36
"""Ranges that a link of a tailored wave, far quicker than a plain one's, may run on unnoticed."""
_FAULT_ROOM, _UNNOTICED_SHARE = FAULT_STRAIN - 1.0, 0.82
"""Ranges by which a dead link may run out, and the share of its way before the braking begins."""


@kernel
def allow_for_force_drives(conditions: Conditions, body: Body, estimate: Estimate) -> None:
    limits, learned = conditions.limits, estimate.header
    lag = limits.loop_lag = loop_lag(body, learned)
    limits.haste *= 1.0 + learned.model_doubt
    limits.shortest_step = 2.0 * body.period + 2.0 * (learned.force_lag + learned.lag_doubt)
    surprise = _LEAST_SURPRISE  # at a crest, a segment's drag can vanish
    tail = body.segments - 1 if limits.heading > 0 else 0
    for i in range(body.segments):
        tether = body.tether_drag if i == tail else 0.0  # but its tether's cannot
        surprise = max(surprise, (conditions.felt_drags[i] - tether) / conditions.masses[i])
    # Pulses teach the filter next to nothing. So its doubt slows the links, but does not stop them.
    sure_answer = _ANSWER_LAGS * max(lag - learned.lag_doubt, quiet_time(body) / 1.5)
    sure_surge = _surge(body, estimate, surprise, sure_answer)
    doubt = GRAVITY * (learned.friction_doubt + learned.model_doubt)
    surprise = math.hypot(surprise, doubt)
    answer = _ANSWER_LAGS * max(lag, quiet_time(body) / 1.5)
    shift = _drift(body, estimate, surprise, answer)[0]
    surge = _surge(body, estimate, surprise, answer)
    noise = math.sqrt(body.position_noise * body.velocity_noise * body.period)
    # A force that saturates on its way is a whole lag late, as fast as a fall through the range.
    shift += (learned.force_lag + learned.lag_doubt) * math.sqrt(GRAVITY * body.max_swing)
    shift += _MODEL_SHIFT * learned.model_doubt * body.max_swing
    swing = (
        body.max_swing
        - learned.backlash
        - _SHIFT_RESERVE * shift
        - 4.0 * min(noise, body.position_noise)
    )
    calm = body.max_link_speed - 3.0 * body.velocity_noise
    calm -= 2.0 * math.sqrt(GRAVITY * learned.backlash)  # a pressed segment falls through it
    link_speed = max(calm - surge, min(calm - sure_surge, _LEARNING_SPEED * body.max_link_speed))
    least = _LEAST_SHARE * (1.3 if limits.pulse else 1.0)
    limits.out_of_hand = body.clamps and min(swing, link_speed) <= 0.0
    if body.clamps:  # they take longer than a pulse, and stop any segment that runs away
        edge = GRAVITY * math.sin(body.worst_slope)  # it may go over any, uphill or down
        edge = max(edge, max(conditions.climbs), -min(conditions.climbs))
        edge_speed = calm - _surge(body, estimate, edge, sure_answer)
        swing = max(swing, 2.0 * least * body.max_swing)
        link_speed = min(max(link_speed, least * body.max_link_speed), edge_speed)
        link_speed = max(link_speed, _CREEP * body.max_link_speed)
    too_slow = link_speed < _LEAST_SPEED * least * body.max_link_speed
    if body.clamps or (swing > least * body.max_swing and not too_slow):
        limits.swing, limits.link_speed = (
            min(limits.swing, swing),
            min(link_speed, SPEED_SHARE * body.max_link_speed, body.no_load_speed)
            / (1.0 + _OVERSHOOT * learned.force_lag),
        )
        limits.acceleration = _FAULT_ROOM * body.max_swing / _drift(body, estimate, 1.0, answer)[0]
        notice = lag + _PROOF_SAMPLES * quiet_time(body)
        unnoticed = _drift(body, estimate, 2.0, notice)[0]
        limits.tailored_link_speed = min(
            _RUN_ON * body.max_swing / (notice + learned.force_lag),
            limits.link_speed / (1.0 + _OVERSHOOT * learned.force_lag),  # it changes more abruptly
        )
        room = _UNNOTICED_SHARE * ((1.0 + _FAULT_ROOM) * body.max_swing - limits.swing)
        limits.tension = max(body.mass * room / unnoticed, 3.0 * max(conditions.masses) * surprise)
        limits.pulse = 0.0
    else:
        _go_in_pulses(conditions, body, estimate, surprise, answer)


@kernel
def _go_in_pulses(
    conditions: Conditions, body: Body, estimate: Estimate, surprise: float, answer: float
) -> None:
    limits, learned = conditions.limits, estimate.header
    # A pulse must outlast the actuators' lag, and gain well over what the spike then gives back.
    shortest = math.sqrt(_PLAYS_IN_A_PULSE * learned.backlash / _PULSE_ACCELERATION)
    shortest = max(shortest, 2.0 * hastened_lag(body, learned) + learned.lag_doubt)
    samples = math.ceil(shortest / body.period + 0.01)
    while (samples + 1) * body.period < 0.5 * answer:
        shift, surge = _drift(body, estimate, surprise, 3.0 * (samples + 1) * body.period)
        if shift > _PULSE_SHARE * body.max_swing or surge > _PULSE_SHARE * body.max_link_speed:
            break
        samples += 1
    limits.tension = math.inf
    limits.pulse, limits.pulse_rest = (
        samples * body.period,
        loop_lag(body, learned) + learned.force_lag,
    )
    limits.swing = 0.5 * (1.0 - _PULSE_SHARE) * body.max_swing
    limits.link_speed = (1.0 - _PULSE_SHARE) * body.max_link_speed
    limits.acceleration = _PULSE_ACCELERATION
    if _drift(body, estimate, surprise, 3.0 * limits.pulse)[0] > body.max_swing:
        limits.swing *= _PULSE_SHARE  # no pulse can be shorter, so it must be smaller


@kernel
def _surge(body: Body, estimate: Estimate, push: float, answer: float) -> float:
    return (_SURGING if body.has_imu else 1.0) * _drift(body, estimate, push, answer)[1]


@kernel
def _drift(body: Body, estimate: Estimate, push: float, time: float) -> tuple[float, float]:
    """Return how far and how fast an end segment goes under `push` [m/s^2], against its link."""
    learned = estimate.header
    trust = max(1.0 - 2.0 * learned.model_doubt, 0.0) / body.mass
    damping, stiffness = trust * learned.damping * time, trust * learned.stiffness * time**2
    shift = 0.5 * push * time**2 / (1.0 + 0.4 * damping + 0.2 * stiffness)
    return shift, push * time / (1.0 + 0.7 * damping + 0.3 * stiffness)
