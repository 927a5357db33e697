"""What the parts of the loop tell each other. The nodes send the same records as messages.

Segment 0 is the head. Link j joins segments j - 1 and j, and is item j - 1 of a link array.
A positive actuator force contracts its link. A flag in an array is 1.0 or 0.0.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_control.body import Body
from worm_control.settings import Robot
from worm_control.storage import scalars, vector, zeros

TICK = 0.05
"""[s] between two estimates, and so between two orders."""


class Motion(NamedTuple):
    """Link lengths [m] and their two derivatives, at one instant."""

    lengths: Floats
    rates: Floats
    accelerations: Floats


@dataclass
class ReadingHeader:
    time: float = 0.0  # of arrival: the values are `delay` samples older
    slope: float = 0.0  # [rad] at the head
    has_rates: bool = True
    lateness: float = 0.0  # [s] by which the answer will miss its place in the drives' cycle


class Reading(NamedTuple):
    header: ReadingHeader
    lengths: Floats
    rates: Floats
    spike_forces: Floats


class Command(NamedTuple):
    """The drive adds its own feedback about `target` to `forces`."""

    target: Motion
    forces: Floats
    p_gains: Floats
    d_gains: Floats


@dataclass
class EstimateHeader:
    time: float = 0.0
    active: bool = False  # the controller is commanding the drives
    settled: bool = True  # no link is moving
    head_position: float = 0.0  # along the ground
    head_x: float = 0.0
    head_z: float = 0.0
    friction: float = 0.0
    learned: float = 0.0  # 0 to 1: how far friction is known
    error: float = 0.0  # the peak of the error norm since the last estimate
    spike_peak: float = 0.0  # over the same time
    gain: float = 0.0
    lateness: float = 0.0  # [s] that a busy computer adds to the loop
    failed_actuator: int = 0  # a link's number, or 0
    overloaded: bool = False  # the gain has grown past all use


class Estimate(NamedTuple):
    header: EstimateHeader
    masses: Floats
    slope_sines: Floats
    slope_cosines: Floats
    failed_spikes: Floats
    lengths: Floats
    spike_forces: Floats
    actuator_forces: Floats
    actuator_impulses: Floats  # the integral of |force| since the start


@dataclass
class OrderHeader:
    time: float = 0.0
    pace: float = 0.0  # steps a second
    pace_limit: float = math.inf  # applies at once
    rise: float = 0.0  # bounds on the change of pace [1/s^2]
    fall: float = 0.0
    stroke: float = 0.0  # [m] that a moving segment advances in a step
    direction: int = 1  # where the resting set moves: 1 to the tail, -1 to the head
    at_period_end: bool = False  # take effect only when the period ends


class Order(NamedTuple):
    """Which gait, and how fast."""

    header: OrderHeader
    resting: Floats


def new_motion(body: Body) -> Motion:
    links = body.segments - 1
    return Motion(vector([body.rest_length] * links), zeros(links), zeros(links))


def new_reading(body: Body) -> Reading:
    at_rest = new_motion(body)
    header = scalars(ReadingHeader(has_rates=not body.position_drive))
    return Reading(header, at_rest.lengths, at_rest.rates, zeros(body.segments))


def new_command(body: Body) -> Command:
    links = body.segments - 1
    gains = vector([body.p_gain] * links), vector([body.d_gain] * links)
    return Command(new_motion(body), zeros(links), *gains)


def new_estimate(robot: Robot) -> Estimate:
    count = robot.segments
    return Estimate(
        header=scalars(EstimateHeader(friction=robot.expected_friction)),
        masses=vector(robot.masses),
        slope_sines=zeros(count),
        slope_cosines=vector([1.0] * count),
        failed_spikes=zeros(count),
        lengths=vector([robot.rest_length] * (count - 1)),
        spike_forces=zeros(count),
        actuator_forces=zeros(count - 1),
        actuator_impulses=zeros(count - 1),
    )


def new_order(body: Body) -> Order:
    return Order(scalars(OrderHeader()), zeros(body.segments))
