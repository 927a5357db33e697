"""What the parts of the loop tell each other: reading -> estimate -> order -> reference -> command.

The nodes send the same records as messages. Segment 0 is the head. Link j joins segments j - 1
and j, and is item j - 1 of a link array. A positive actuator force contracts its link. A flag in
an array is 1.0 or 0.0.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.settings import Robot
from worm_control.model.storage import scalars, vector, zeros

TICK = 0.05
"""[s] between two estimates, and so between two orders."""
LONGEST_PATTERN = 48
"""Steps in a period of a wave, on a body that has fewer segments than this."""
MOST_TAILORED = 640
"""Segments times steps, in a wave that has a pattern for each segment."""
_ARRIVAL = 0.45
"""Rest lengths before the end of its route at which the worm is told to stop."""


class Motion(NamedTuple):
    """Link lengths [m] and their two derivatives at one instant, and which clamps are to close."""

    lengths: Floats
    rates: Floats
    accelerations: Floats
    clamps: Floats


@dataclass
class ReadingHeader:
    time: float = 0.0  # of arrival: the values are `delay` samples older
    slope: float = 0.0  # [rad] at the head
    has_rates: bool = True
    lateness: float = 0.0  # [s] by which the answer will miss its place in the drives' cycle
    # On a worm that steers:
    steering: float = 0.0  # [rad] to the left
    bank: float = 0.0  # [rad] by which the ground rises to the head's left
    yaw: float = 0.0  # the IMU's, about the ground's normal, from any zero; or NaN
    fix_time: float = -1.0  # when the pose sensor last saw the head
    fix_east: float = 0.0
    fix_north: float = 0.0
    fix_yaw: float = 0.0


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
    steering: Floats  # one angle


@dataclass
class EstimateHeader:
    time: float = 0.0
    active: bool = False  # the controller is commanding the drives
    settled: bool = True  # no link is moving
    head_position: float = 0.0  # along the ground
    head_x: float = 0.0
    head_z: float = 0.0
    friction: float = 0.0  # with no IMU, the slope counts as friction too
    stiffness: float = 0.0
    damping: float = 0.0
    link_friction: float = 0.0
    force_lag: float = 0.0
    drive_lag: float = 0.0
    bristle_friction: float = math.inf  # as stated, or as low as slipping has shown
    backlash: float = 0.0  # as stated, or as much as the spikes' jolts have shown
    friction_doubt: float = 0.0  # standard deviations
    model_doubt: float = 0.0  # of a predicted force, as a share of it
    lag_doubt: float = 0.0
    error: float = 0.0  # the peak of the error norm since the last estimate
    spike_peak: float = 0.0  # over the same time
    gain: float = 0.0
    lateness: float = 0.0  # [s] that a busy computer adds to the loop
    worst_link: int = 0  # the number of the link that is furthest from its reference
    suspect_actuator: int = 0  # one that the worm is stopping to test, or 0
    failed_actuator: int = 0  # the same, once it has failed that test
    overloaded: bool = False  # the paper's gain has grown past all use
    # On a worm that steers:
    head_y: float = 0.0
    yaw: float = 0.0  # by odometry, as `head_x`, `head_y` and `head_z` are
    bank: float = 0.0
    east: float = 0.0  # the head's pose on the map, along the ground
    north: float = 0.0
    map_yaw: float = 0.0
    way_left: float = math.inf  # [m] to the end of the route
    route_error: float = 0.0  # [m] to its left
    off_route: bool = False  # so far that the steering or the pose must be wrong
    curvature_ahead: float = 0.0  # [1/m], the sharpest that is near
    curvature_change: float = 0.0  # [1/m^2], the quickest
    sweep: float = 0.0  # [rad] through which the whole of the present bend turns
    turned: float = 0.0  # [rad] by all links together, either way, since the start
    swept: float = 0.0  # [m^2] of ground that they have swept in doing so


class Estimate(NamedTuple):
    header: EstimateHeader
    masses: Floats
    slope_sines: Floats
    slope_cosines: Floats
    drag_offsets: Floats  # [N] that moving each segment takes beyond what slope and friction say
    loose_spikes: Floats  # flags of those in doubt, which count as holding nothing
    failed_spikes: Floats  # and of those that then failed their test
    lengths: Floats
    spike_forces: Floats
    actuator_forces: Floats
    actuator_impulses: Floats  # the integral of |force| since the start
    bends: Floats  # [rad] of each link, from the segment ahead. The first is the steering angle
    bend_cosines: Floats
    gearings: Floats  # each segment's speed over the head's, while no link moves


@dataclass
class OrderHeader:
    time: float = 0.0
    pace: float = 0.0  # steps a second; 0 is the order to stop
    stroke: float = 0.0  # [m] of a link's travel; in the paper's gait, half of that
    heading: int = 1  # -1 to go backward, which takes clamps
    shift: float = 0.0  # [m] of the middle of the links' stroke from their rest length
    flies: bool = False  # at times the body coasts
    # A gait in steps:
    steps: int = 1  # in a period
    rows: int = 1  # of so many `steps` in `pattern`: one for all segments, or one for each
    spacing: int = 1  # steps by which each segment follows the one ahead, or 0 in a table
    lead_steps: int = 0  # of `lead_in` for each segment, or 0 if there is none
    entry: int = 0  # the place in `pattern` at which the head then goes on
    pace_limit: float = math.inf  # applies at once
    rise: float = 0.0  # bounds on the change of pace [1/s^2]
    fall: float = 0.0
    direction: int = 1  # where the paper's resting set moves: 1 to the tail, -1 to the head
    reshapes: bool = False  # a start from rest begins at `shape`, not where the gait stopped
    at_period_end: bool = False  # take effect only when the period ends
    # All links together:
    ends: int = 0  # segments that hold at each end, or 0 for a gait in steps
    link_speed: float = 0.0
    push: float = 0.0  # [m/s^2] of the links while an end holds
    turn: float = 0.0  # the same while they reverse
    coasting: float = 0.0  # [m/s^2] at which the body slows when nothing holds
    front_heavy: float = 0.0  # the share by which the masses speed the body while links extend


class Order(NamedTuple):
    """Which gait, and how fast."""

    header: OrderHeader
    pattern: Floats  # a segment's advances in strokes, from a period's last step on; 0 is a rest
    lead_in: Floats  # the same for whole periods that take a wave from rest into its `pattern`
    shape: Floats
    supports: Floats  # [m/s^2] that the body can gain in the next steps, by their number in a ring


def new_motion(body: Body) -> Motion:
    links = body.segments - 1
    closed = vector([float(body.clamps)] * body.segments)
    return Motion(vector([body.rest_length] * links), zeros(links), zeros(links), closed)


def new_reading(body: Body) -> Reading:
    at_rest = new_motion(body)
    header = scalars(ReadingHeader(has_rates=not body.position_drive))
    return Reading(header, at_rest.lengths, at_rest.rates, zeros(body.segments))


def new_command(body: Body) -> Command:
    links = body.segments - 1
    gains = vector([body.p_gain] * links), vector([body.d_gain] * links)
    return Command(new_motion(body), zeros(links), gains[0], gains[1], zeros(1))


def new_estimate(robot: Robot) -> Estimate:
    count = robot.segments
    header = EstimateHeader(
        friction=robot.expected_friction,
        stiffness=robot.stiffness,
        damping=robot.damping,
        link_friction=robot.link_friction,
        backlash=0.0 if robot.clamps else robot.backlash,
        force_lag=robot.force_lag if robot.drive == "force" else 0.0,
        drive_lag=robot.drive_lag,
        bristle_friction=math.inf if robot.bristle_friction is None else robot.bristle_friction,
    )
    return Estimate(
        header=scalars(header),
        masses=vector(robot.masses),
        slope_sines=zeros(count),
        slope_cosines=vector([1.0] * count),
        drag_offsets=zeros(count),
        loose_spikes=zeros(count),
        failed_spikes=zeros(count),
        lengths=vector([robot.rest_length] * (count - 1)),
        spike_forces=zeros(count),
        actuator_forces=zeros(count - 1),
        actuator_impulses=zeros(count - 1),
        bends=zeros(count - 1),
        bend_cosines=vector([1.0] * (count - 1)),
        gearings=vector([1.0] * count),
    )


@kernel
def spike_in_doubt(estimate: Estimate) -> int:
    """Return a loose spike that the worm must stop to test, or -1."""
    for i in range(len(estimate.loose_spikes)):
        if estimate.loose_spikes[i] and not estimate.failed_spikes[i]:
            return i
    return -1


def has_arrived(body: Body, estimate: Estimate) -> bool:
    return bool(estimate.header.way_left <= _ARRIVAL * body.rest_length)


def new_pattern(body: Body) -> Floats:
    return zeros(max(body.segments, MOST_TAILORED))


def new_order(body: Body) -> Order:
    shape, supports = zeros(body.segments - 1), zeros(LONGEST_PATTERN)
    return Order(scalars(OrderHeader()), new_pattern(body), new_pattern(body), shape, supports)


@kernel
def copy_pattern(source: Floats, target: Floats, size: int) -> None:
    for k in range(size):
        target[k] = source[k]
