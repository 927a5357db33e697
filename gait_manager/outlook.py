"""What our manager keeps, and its view of the ground and of the bounds on stroke and pace."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from gait_manager.candidates import candidates, spread_out
from gait_manager.causes import Cause
from gait_manager.loads import Forecast, new_forecast, usable_link_speed
from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.feedforward import STIFFNESS
from worm_control.gaits import Gait, new_gait, swing_per_stroke
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate, Order, new_order
from worm_control.storage import scalars, table, vector, zeros

WEIGHING_TIME = 0.1
LEAST_DRAG = 0.008  # in g: with less, a crawl cannot be told from a slide
UNRATED = -1.0
_PROBING_DRAG = 0.06  # in g: the least that is assumed until friction is known


@dataclass
class PredictiveHeader:
    max_stroke: float
    chosen: int = 0
    next_rated: int = 0
    unrated: int = 0  # how many ratings are out of date
    rated_drag: float = math.inf
    rated_braking: float = math.inf
    rated_failures: float = 0.0
    rated_mass: float = 0.0
    watched: float = 0.0
    caution: float = 1.0


class Predictive(NamedTuple):
    header: PredictiveHeader
    patterns: Floats
    moving_shares: Floats
    wavelengths: Floats
    stroke_shares: Floats
    speeds: Floats  # each candidate's rating
    sines: Floats  # the ground that the loads are planned for
    cosines: Floats
    gentlest: Cause
    forecast: Forecast
    trial: Gait
    trial_order: Order


def new_predictive(body: Body, kind: int, max_stroke: float) -> Predictive:
    count = body.segments
    gaits = candidates(body, kind, min(body.max_swing, swing_per_stroke(kind) * max_stroke))
    patterns = table(len(gaits), count)
    for row, (waves, resting, _) in enumerate(gaits):
        for index in spread_out(count, waves, resting):
            patterns[row][index] = 1.0
    return Predictive(
        header=scalars(PredictiveHeader(max_stroke)),
        patterns=patterns,
        moving_shares=vector(1.0 - resting / count for _, resting, _ in gaits),
        wavelengths=vector(count / waves for waves, _, _ in gaits),
        stroke_shares=vector(share for _, _, share in gaits),
        speeds=vector([UNRATED] * len(gaits)),
        sines=zeros(count),
        cosines=zeros(count),
        gentlest=scalars(Cause()),
        forecast=new_forecast(body),
        trial=new_gait(body, kind),
        trial_order=new_order(body),
    )


@kernel
def true_drag(estimate: Estimate, i: int) -> float:
    """Return a segment's drag in g, as learned. With no IMU, friction stands for the slope too."""
    return estimate.slope_sines[i] + estimate.header.friction * estimate.slope_cosines[i]


@kernel
def braking_drag(estimate: Estimate, i: int) -> float:
    if estimate.header.learned < 1.0:
        return max(estimate.slope_sines[i], _PROBING_DRAG)
    return true_drag(estimate, i)


@kernel
def least_drag(estimate: Estimate) -> float:
    least = math.inf
    for i in range(len(estimate.masses)):
        least = min(least, braking_drag(estimate, i))
    return max(least, LEAST_DRAG)


@kernel
def survey(manager: Predictive, body: Body, estimate: Estimate) -> None:
    """Set the slopes and the friction that loads are planned for."""
    friction, ground = max(estimate.header.friction, 0.0), manager.forecast.ground
    sine, cosine = math.sin(body.worst_slope), math.cos(body.worst_slope)
    for i in range(len(manager.sines)):
        manager.sines[i] = estimate.slope_sines[i] if body.has_imu else sine
        manager.cosines[i] = estimate.slope_cosines[i] if body.has_imu else cosine
    if not body.has_imu and not body.position_drive:
        friction = max(friction - sine, 0.0) / max(cosine, 0.1)
    ground.friction = friction
    steeper = sine + friction * cosine - manager.sines[0] - friction * manager.cosines[0]
    ground.surprise = 1.5 * body.mass * GRAVITY * max(steeper, 0.0)


@kernel
def set_ground(manager: Predictive, mass: float, i: int, like: int) -> None:
    """Put segment `i` on the ground that segment `like` is on now."""
    forecast = manager.forecast
    forecast.normals[i] = mass * GRAVITY * manager.cosines[like]
    forecast.drags[i] = (
        mass * GRAVITY * manager.sines[like] + forecast.ground.friction * forecast.normals[i]
    )


@kernel
def stroke_of(manager: Predictive, body: Body, estimate: Estimate, row: int) -> float:
    """Return the stroke that leaves room for the tracking error within a link's range."""
    sag = GRAVITY * body.prompt_lag**2 / STIFFNESS  # under an unforeseen load of 1 g
    unforeseen = 0.15 if estimate.header.learned >= 1.0 else 1.0
    margin = 0.015 * body.rest_length + 2.0 * body.position_noise + unforeseen * sag
    swing = max(body.max_swing - margin, 0.4 * body.max_swing)
    longest = min(swing / swing_per_stroke(manager.trial.header.kind), manager.header.max_stroke)
    return longest * manager.stroke_shares[row]


@kernel
def highest_pace(
    manager: Predictive, body: Body, estimate: Estimate, row: int, drag: float
) -> float:
    """Return the bound on the pace from everything but the forces."""
    stroke = stroke_of(manager, body, estimate, row)
    pace = 1.0 / max(
        18.0 * body.period,
        7.5 * body.loop_lag,
        8.0 * body.drive_lag if body.position_drive else 0.0,
    )
    swing = stroke * swing_per_stroke(manager.trial.header.kind)
    pace = min(pace, usable_link_speed(body) / (2.0 * swing))
    # Be able to stop before much of the body is over the edge of a descent.
    reach = 0.2 * (body.segments - 1) * body.rest_length
    pace = min(
        pace, math.sqrt(1.5 * GRAVITY * drag * reach) / (stroke * manager.moving_shares[row])
    )
    if estimate.header.learned < 1.0:
        pace = min(pace, math.sqrt(0.5 * GRAVITY * max(drag, 0.2) / stroke))
    return pace
