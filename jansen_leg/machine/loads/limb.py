"""The person's leg as a load: limp, hanging from a hip that is held, and moved by its ankle."""

from typing import NamedTuple

import numpy as np

from jansen_leg.gait.human import HumanLeg
from jansen_leg.plane import Points, cross, dot

GRAVITY = 9.81


class Segment(NamedTuple):
    """Shares of the body's mass and of the segment's length. The centre is from its upper end."""

    mass: float
    centre: float
    gyration: float


# Dempster's figures, as Winter tabulates them. The foot is a point at the ankle.
THIGH, SHANK = Segment(0.100, 0.433, 0.323), Segment(0.0465, 0.433, 0.302)
FOOT_MASS = 0.0145


def mass_at_ankle(leg: HumanLeg | None, body_mass: float) -> float:
    """Return the mass that rides on the ankle. A leg of unknown lengths is all put there.

    Its thigh then counts by a third, as a rod that swings from its far end does.
    """
    return body_mass * (FOOT_MASS + (0.0 if leg else SHANK.mass + THIGH.mass / 3.0))


def ankle_force(
    leg: HumanLeg, body_mass: float, ankle: Points, velocity: Points, acceleration: Points
) -> Points:
    """Return the force on the ankle that moves thigh and shank, by virtual work."""
    thigh = leg.knee_for(ankle)
    shank = ankle - thigh
    bend = cross(thigh, shank)

    def turning(motion: Points) -> tuple[Points, Points]:
        return dot(motion, shank) / bend, -dot(motion, thigh) / bend

    rates = turning(velocity)
    gains = turning(acceleration + rates[0] ** 2 * thigh + rates[1] ** 2 * shank)
    knee, below = (
        (1j * g - r**2) * arm for g, r, arm in zip(gains, rates, (thigh, shank), strict=True)
    )
    on_thigh = THIGH.mass * (THIGH.centre * knee + 1j * GRAVITY)
    on_shank = SHANK.mass * (knee + SHANK.centre * below + 1j * GRAVITY)
    about_hip = cross(thigh, THIGH.centre * on_thigh + on_shank)
    about_hip += THIGH.mass * (THIGH.gyration * leg.thigh) ** 2 * gains[0]
    about_knee = cross(shank, SHANK.centre * on_shank)
    about_knee += SHANK.mass * (SHANK.gyration * leg.shank) ** 2 * gains[1]
    return np.asarray(body_mass * (about_hip * shank - about_knee * thigh) / bend)
