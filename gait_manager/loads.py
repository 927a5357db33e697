"""The fastest pace at which one step of a gait keeps its loads within limits, without simulating.

At pace w, every force is `a w^2 + b w + c`: inertia, damping, and the drag and the springs.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.causes import ACTUATORS, NONE, SPIKES
from worm_common.arrays import Floats
from worm_common.compile import inlined, kernel
from worm_control.body import Body
from worm_control.dynamics import (
    find_anchors,
    inverse_dynamics,
    segment_motion,
    share_load,
    spike_limit,
)
from worm_control.feedforward import DAMPING
from worm_control.gaits import RAMP, WAVE, Gait, peak_link_rate, step_motion
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate, Motion, new_motion
from worm_control.storage import fill, scalars, zeros

ACTUATOR_USE, SPIKE_USE = 0.93, 0.88
"""Shares of the limits that a plan may use. The rest is for feedback."""
UNEVEN_BRAKING, PLANNED_BRAKING, ALL_BRAKING = 0.45, 0.35, 0.85
"""Shares of the drag, the only brake there is: for uneven momentum, for slowing, and in all."""
_LEAST_SLACK = 0.03
_SERVO_JOLT = 0.35
_HARDEST_BRAKING = 1.3
"""In spike limits. A segment that stops early is pressed onto its spike by its braking force."""
_PHASES = (RAMP, 1.0 - RAMP, 1.0 - 0.5 * RAMP), (0.27, 0.73, 0.38)  # where each gait's loads peak


@dataclass
class StepLimits:
    pace: float = 0.0
    push: float = 0.0  # the rise of pace [1/s^2] that would use all that the static loads leave
    momentum: float = 0.0  # at a pace of 1
    slowing: float = 0.0  # the force [N] that uneven momentum takes from the brake, at a pace of 1
    shortage: int = NONE  # what the static loads alone are too much for
    needed: float = 0.0
    allowed: float = 0.0


@dataclass
class GroundHeader:
    braking: float = 0.0  # [N] the whole body's drag
    surprise: float = 0.0  # [N] to keep free for a steeper slope ahead
    friction: float = 0.0


class Forecast(NamedTuple):
    """Set `ground`, `drags` and `normals`, call `limit_step`, and read `limits`."""

    limits: StepLimits
    ground: GroundHeader
    drags: Floats
    normals: Floats
    motion: Motion
    speeds: Floats
    accelerations: Floats
    anchors: Floats
    shares: Floats
    demands: Floats
    static: Floats
    tensions: Floats


def new_forecast(body: Body) -> Forecast:
    count = body.segments
    return Forecast(
        limits=scalars(StepLimits()),
        ground=scalars(GroundHeader()),
        drags=zeros(count),
        normals=zeros(count),
        motion=new_motion(body),
        speeds=zeros(count),
        accelerations=zeros(count),
        anchors=zeros(count),
        shares=zeros(count),
        demands=zeros(count),
        static=zeros(count - 1),
        tensions=zeros(count - 1),
    )


@kernel
def limit_step(
    forecast: Forecast, body: Body, estimate: Estimate, gait: Gait, highest: float
) -> None:
    """Find the limits of the step that `gait` is in, looking no further than the pace `highest`."""
    limits = forecast.limits
    # After a change of gait, a step may still have the old, longer stroke.
    limits.pace = min(highest, 1.05 * usable_link_speed(body) / max(peak_link_rate(gait), 1e-12))
    limits.push, limits.shortage = math.inf, NONE
    limits.momentum = limits.slowing = limits.needed = 0.0
    limits.allowed = 1.0
    # Position servos cannot share a load: any one anchor may end up with all of it.
    for case in range(2 if body.position_drive else 1):
        spare = 0.0
        for index, phase in enumerate(_PHASES[0] if gait.header.kind == WAVE else _PHASES[1]):
            step_motion(gait, phase, 1.0, 0.0, forecast.motion)
            rates, accelerations = forecast.motion.rates, forecast.motion.accelerations
            segment_motion(rates, accelerations, forecast.speeds, forecast.accelerations)
            if index == 0:
                spare = _stand(forecast, body, estimate, case)
            _limit_phase(forecast, body, estimate.masses, spare, index == 1)
    if limits.shortage:
        limits.pace = 0.0


@kernel
def usable_link_speed(body: Body) -> float:
    """Noise shakes a link, and so does a change of slope until the feedback has caught it."""
    crest = max(0.85 * math.sin(body.worst_slope), 0.4)  # in g
    jolt = 0.0 if body.position_drive else crest * GRAVITY * body.prompt_lag
    speed = 0.9 * body.max_link_speed - 3.0 * body.velocity_noise - jolt
    return max(speed, 0.2 * body.max_link_speed)


@kernel
def _reserve(body: Body) -> float:
    """Return the force [N] that noise in the readings may add to a link's."""
    if body.position_drive:
        return 0.0
    return 4.0 * math.hypot(body.p_gain * body.position_noise, body.d_gain * body.velocity_noise)


@kernel
def _usable(slack: float, surprise: float) -> float:
    return max(slack - surprise, 0.3 * slack)


@kernel
def _note_load(limits: StepLimits, kind: int, needed: float, allowed: float) -> None:
    allowed = max(allowed * (1.0 - _LEAST_SLACK), 1e-12)
    if needed > allowed and needed / allowed > limits.needed / limits.allowed:
        limits.shortage, limits.needed, limits.allowed = kind, needed, allowed


@inlined
def _stand(forecast: Forecast, body: Body, estimate: Estimate, case: int) -> float:
    """Find the static tensions, and return how much more reaction [N] the spikes can give."""
    anchors, shares, ground = forecast.anchors, forecast.shares, forecast.ground
    count = find_anchors(forecast.speeds, estimate.failed_spikes, anchors)
    share_load(forecast.drags, anchors, count, shares)
    if body.position_drive and count:
        chosen = -1
        for i in range(len(anchors)):
            if anchors[i] and (case or chosen < 0):
                chosen = i
        fill(shares, 0.0)
        shares[chosen] = 1.0
    reaction, spare = inverse_dynamics(forecast.drags, shares, forecast.static), math.inf
    # Noise adds up along the segments that hang on one anchor.
    group_noise = 0.8 * DAMPING / body.loop_lag * body.velocity_noise * body.mass
    noise = _reserve(body) + group_noise * (len(anchors) / max(count, 1) - 1.0) ** 1.5
    if count == 0:
        _note_load(forecast.limits, SPIKES, max(reaction, 1.0), 0.0)
    for i in range(len(shares)):
        if shares[i] > 0.0:
            load = shares[i] * reaction - ground.friction * forecast.normals[i]
            allowed = SPIKE_USE * spike_limit(body, forecast.normals[i]) - noise
            _note_load(forecast.limits, SPIKES, load, allowed)
            spare = min(spare, _usable(allowed - load, ground.surprise) / shares[i])
    return max(spare, 0.0)


@inlined
def _limit_phase(
    forecast: Forecast, body: Body, masses: Floats, spare: float, speeding: bool
) -> None:
    limits, ground, motion = forecast.limits, forecast.ground, forecast.motion
    demands, tensions, pace = forecast.demands, forecast.tensions, limits.pace
    for i in range(len(masses)):
        demands[i] = masses[i] * forecast.accelerations[i]
        if -demands[i] * pace * pace > _HARDEST_BRAKING * body.max_spike:
            pace = math.sqrt(_HARDEST_BRAKING * body.max_spike / -demands[i])
    reaction = inverse_dynamics(demands, forecast.shares, tensions)
    limits.slowing = max(limits.slowing, -reaction)
    if body.position_drive:  # a servo that overshoots throws the whole body onto one spike
        jolt = 0.0
        for acceleration in forecast.accelerations:
            jolt = max(jolt, _SERVO_JOLT * body.segments * body.mass * abs(acceleration))
        if (reaction + jolt) * pace * pace > spare:
            pace = math.sqrt(spare / (reaction + jolt))
    bearable = spare if reaction > 0.0 else UNEVEN_BRAKING * ground.braking
    if abs(reaction) * pace * pace > bearable:
        pace = math.sqrt(bearable / abs(reaction))
    allowed = ACTUATOR_USE * body.max_force - _reserve(body)
    for j in range(len(tensions)):
        static = forecast.static[j] - body.stiffness * (motion.lengths[j] - body.rest_length)
        if abs(static) > 0.9 * allowed:
            _note_load(limits, ACTUATORS, abs(static), allowed)
        inertia, damping = tensions[j], -body.damping * motion.rates[j]
        dynamic = (inertia * pace + damping) * pace
        if dynamic < 0.0:
            static, inertia, damping, dynamic = -static, -inertia, -damping, -dynamic
        slack = max(_usable(allowed - static, ground.surprise), 1e-12)
        if dynamic > slack:
            pace = 2.0 * slack / (damping + math.sqrt(max(damping**2 + 4.0 * inertia * slack, 0.0)))
    limits.pace = pace
    if speeding:
        for i in range(len(masses)):
            demands[i] = masses[i] * forecast.speeds[i]
        momentum = max(inverse_dynamics(demands, forecast.shares, tensions), 1e-12)
        limits.momentum = max(limits.momentum, momentum)
        push = spare / momentum
        for j in range(len(tensions)):
            spring = body.stiffness * abs(motion.lengths[j] - body.rest_length)
            slack = max(allowed - abs(forecast.static[j]) - spring, _LEAST_SLACK * allowed)
            if abs(tensions[j]) * push > slack:
                push = slack / abs(tensions[j])
        limits.push = min(limits.push, push)
