"""A robot on steady ground, reduced to the numbers that bound its speed."""

import math
from typing import NamedTuple

import numpy as np

from worm_control.model.settings import GRAVITY, Robot

FORCE_SHARE, ANCHOR_SHARE, RANGE_SHARE, SPEED_SHARE = 0.93, 0.88, 0.95, 0.9
"""The shares of the limits that a gait may use, since any real one leaves some to its feedback."""


class Crawler(NamedTuple):
    """Tuples run in the order of travel. Forces [N] on a segment are net forces from its links."""

    masses: tuple[float, ...]
    drags: tuple[float, ...]  # forward, to keep it moving
    slides: tuple[float, ...]  # backward, that it bears at rest with an open clamp
    holds: tuple[float, ...]  # backward, that it bears as an anchor
    clamp_force: float  # or 0
    clamp_time: float  # or 0
    stiffness: float
    damping: float
    swing: float  # [m] either way from the rest length
    link_speed: float
    force: float  # of an actuator, less the friction in its link
    force_per_speed: float  # [N s/m] that a motor loses
    shortest_period: float  # [s] of a motion that the drives' lag still lets through

    @property
    def segments(self) -> int:
        return len(self.masses)


def crawler_of(robot: Robot, slope_deg: float, friction: float, heading: int = 1) -> Crawler:
    """`slope_deg` rises toward the head. With a `heading` of -1 the tail leads."""
    masses, slope = np.array(robot.masses, float), math.radians(slope_deg)
    weights = heading * masses * GRAVITY * math.sin(slope)
    normals = masses * GRAVITY * math.cos(slope) + robot.preload
    frictions = friction * normals
    frictions[-1] += robot.tether_drag
    grips = np.full(robot.segments, float(robot.max_spike_force))
    if robot.bristle_friction is not None:
        grips = np.minimum(grips, max(robot.bristle_friction, friction) * normals)
    holds = ANCHOR_SHARE * grips - weights + (frictions if robot.clamps else 0.0)
    per_segment = masses, frictions + weights, frictions - weights, holds
    masses_, drags, slides, holds_ = (tuple(values[::heading].tolist()) for values in per_segment)
    force, servos = FORCE_SHARE * robot.max_actuator_force, robot.drive == "position"
    return Crawler(
        masses_,
        drags,
        slides,
        holds_,
        clamp_force=ANCHOR_SHARE * robot.max_spike_force if robot.clamps else 0.0,
        clamp_time=robot.clamp_time if robot.clamps else 0.0,
        stiffness=float(robot.stiffness),
        damping=float(robot.damping),
        swing=RANGE_SHARE * robot.max_strain * robot.rest_length,
        link_speed=SPEED_SHARE * (robot.max_link_speed or math.inf),
        force=force - robot.link_friction,
        force_per_speed=force / (robot.no_load_speed or math.inf),
        shortest_period=math.tau * (robot.drive_lag if servos else robot.force_lag),
    )
