"""One recursive least-squares filter for the model, on each moving segment's balance of impulses.

All segments share five parameters, and each has its own mass. Given the shared ones, the masses
are independent of each other. So each is kept as `base + coupling . shared`, with a variance of
its own, and an exact Kalman update costs the same on a body of any length.
"""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate
from worm_control.model.storage import clip, fill, table, vector, zeros

FRICTION, STIFFNESS, DAMPING, LINK_FRICTION, FORCE_LAG, MASS, IMPULSE, DURATION = range(8)
"""The columns of a balance: the impulse that a unit of each parameter takes, and their total."""
_SHARED = MASS
_WINDOW = 0.04
"""[s] of motion in one balance: long enough that the change of speed outweighs its noise."""
_BODY_WINDOW = 0.24
"""[s] in a balance of the whole body, at most. Until the first few, the worm must go slowly."""

# How far a builder's description may be off, as standard deviations.
_MASS_DOUBT, _LINK_DOUBT, _FRICTION_DOUBT = 0.2, 0.6, 0.3
_LAG_DOUBT, _UNSTATED_LAG, _UNSTATED_FORCE = 0.3, 0.006, 0.05  # a share, [s], and in weights
_USUAL_FRICTION = 0.2
"""Where learning starts if none is stated. With 0 the twin would float on level ground."""
_IMU_ERROR = 0.1
"""By which an IMU's bias can take the friction below 0. Any less, and the twin would float."""
_ROUGHNESS = 0.1 * GRAVITY
"""[m/s^2] that the model leaves unexplained even when its parameters are right."""
_BODY_ROUGHNESS = 0.03 * GRAVITY
"""The same for the whole body, whose balance has no link in it. On clamps it is as rough, since
it misses their flights and takes the friction for too low."""
_FRICTION_DRIFT, _SLOPE_DRIFT = 0.01, 0.05
"""In a second of motion. With no IMU, friction has to follow the slope as well."""
_OUTLIER = 2.0
"""Deviations past which a balance counts for less and less: an edge or a fault lies in it."""
_BELIEVABLE = 2.5
"""The factor from the description past which an estimate is not believed."""


class Learner(NamedTuple):
    shared: Floats
    covariance: Floats
    stated_masses: Floats
    bases: Floats
    couplings: Floats
    variances: Floats
    balances: Floats  # a row for each segment, summed since its last update
    regressors: Floats
    gains: Floats


def new_learner(body: Body, masses: tuple[float, ...]) -> Learner:
    unstated, count = _UNSTATED_FORCE * body.mass * GRAVITY, body.segments
    stated = [
        body.expected_friction or _USUAL_FRICTION,
        body.stiffness,
        body.damping,
        body.link_friction,
    ]
    doubts = [
        _FRICTION_DOUBT * (1.0 if body.has_imu else 1.5),
        _LINK_DOUBT * body.stiffness + unstated / body.max_swing,
        _LINK_DOUBT * body.damping + unstated / math.sqrt(GRAVITY * body.max_swing),
        _LINK_DOUBT * body.link_friction + unstated,
        _LAG_DOUBT * body.force_lag + _UNSTATED_LAG,
    ]
    covariance = table(_SHARED, _SHARED)
    for k, doubt in enumerate(doubts):
        covariance[k][k] = doubt**2
    return Learner(
        shared=vector([*stated, body.force_lag]),
        covariance=covariance,
        stated_masses=vector(masses),
        bases=vector(masses),
        couplings=table(count, _SHARED),
        variances=vector((_MASS_DOUBT * mass) ** 2 for mass in masses),
        balances=table(count, DURATION + 1),
        regressors=zeros(_SHARED),
        gains=zeros(_SHARED),
    )


@kernel
def learn(learner: Learner, body: Body, estimate: Estimate, segment: int, closing: bool) -> None:
    """Use a segment's balance once it is long enough, or when its motion is `closing`."""
    balance = learner.balances[segment]
    duration = balance[DURATION]
    if duration < _WINDOW and not (closing and duration > 0.0):
        return
    shared, covariance, coupling = learner.shared, learner.covariance, learner.couplings[segment]
    regressors, gains, inertia = learner.regressors, learner.gains, balance[MASS]
    drift = _FRICTION_DRIFT if body.has_imu else _SLOPE_DRIFT
    covariance[FRICTION][FRICTION] += drift**2 * duration / body.segments
    own = learner.variances[segment]
    noise = estimate.masses[segment] ** 2 * (
        (_ROUGHNESS * duration) ** 2 + 2.0 * body.segments * body.velocity_noise**2
    )
    # A pulse is over before the force has settled, and the lag then acts far from linearly.
    noise += (_LAG_DOUBT * body.force_lag * balance[FORCE_LAG]) ** 2
    surprise = misfit = balance[IMPULSE] - inertia * learner.bases[segment]
    for k in range(_SHARED):
        regressors[k] = balance[k] + inertia * coupling[k]
        surprise -= regressors[k] * shared[k]
    spread = inertia**2 * own
    for k in range(_SHARED):
        gains[k] = 0.0
        for other in range(_SHARED):
            gains[k] += covariance[k][other] * regressors[other]
        spread += gains[k] * regressors[k]
    noise = max(noise, (surprise / _OUTLIER) ** 2 - spread)
    own_gain = inertia * own / (inertia**2 * own + noise)
    for k in range(_SHARED):
        shared[k] += gains[k] * surprise / (spread + noise)
        coupling[k] -= own_gain * regressors[k]
        for other in range(_SHARED):
            covariance[k][other] -= gains[k] * gains[other] / (spread + noise)
    learner.bases[segment] += own_gain * misfit
    learner.variances[segment] *= 1.0 - own_gain * inertia
    fill(balance, 0.0)


@kernel
def apply_learning(learner: Learner, body: Body, estimate: Estimate, segment: int) -> None:
    """Put the shared parameters, their doubts and one segment's mass into the estimate."""
    header, shared, covariance = estimate.header, learner.shared, learner.covariance
    shared[FRICTION] = max(shared[FRICTION], -_IMU_ERROR if body.has_imu else 0.0)
    header.friction = shared[FRICTION]
    header.stiffness = max(shared[STIFFNESS], body.stiffness / _BELIEVABLE)
    header.damping = max(shared[DAMPING], body.damping / _BELIEVABLE)
    header.link_friction = max(shared[LINK_FRICTION], 0.0)
    shared[FORCE_LAG] = max(shared[FORCE_LAG], (1.0 - _LAG_DOUBT) * body.force_lag)
    header.force_lag = shared[FORCE_LAG]
    mass, stated = learner.bases[segment], learner.stated_masses[segment]
    for k in range(_SHARED):
        mass += learner.couplings[segment][k] * shared[k]
    estimate.masses[segment] = clip(mass, stated / _BELIEVABLE, stated * _BELIEVABLE)
    header.friction_doubt = math.sqrt(covariance[FRICTION][FRICTION])
    header.lag_doubt = math.sqrt(covariance[FORCE_LAG][FORCE_LAG])
    # A link's parameter matters as far as its force compares with a segment's weight.
    weight = body.mass * GRAVITY
    spring = header.stiffness + weight / body.max_swing
    damper = header.damping + weight / math.sqrt(GRAVITY * body.max_swing)
    header.model_doubt = math.sqrt(
        covariance[STIFFNESS][STIFFNESS] / spring**2
        + covariance[DAMPING][DAMPING] / damper**2
        + sum(learner.variances) / (body.segments * body.mass**2)
    )


@kernel
def learn_friction(
    learner: Learner, body: Body, estimate: Estimate, impulse: float, normal: float, elapsed: float
) -> None:
    """Learn friction alone, from the whole body's balance: `impulse` = friction * `normal`."""
    balance, covariance = learner.balances[0], learner.covariance
    balance[IMPULSE] += impulse
    balance[FRICTION] += normal
    balance[DURATION] += elapsed
    if balance[DURATION] >= min(_WINDOW * body.segments, _BODY_WINDOW):
        variance = covariance[FRICTION][FRICTION] + _SLOPE_DRIFT**2 * balance[DURATION]
        roughness = _ROUGHNESS if body.clamps else _BODY_ROUGHNESS
        noise = (body.segments * body.mass * roughness * balance[DURATION]) ** 2
        gain = variance * balance[FRICTION] / (variance * balance[FRICTION] ** 2 + noise)
        header = estimate.header
        header.friction += gain * (balance[IMPULSE] - header.friction * balance[FRICTION])
        covariance[FRICTION][FRICTION] = variance * (1.0 - gain * balance[FRICTION])
        header.friction_doubt = math.sqrt(covariance[FRICTION][FRICTION])
        fill(balance, 0.0)
