"""The forces that a motion needs: used by the laws to act, and by the manager to predict.

A segment's *drag* is the force that keeps it moving forward: its weight down the slope plus
friction. A moving segment needs one exact net force from its links. An *anchor*, a segment at
rest, takes any force between the one that would drive it forward and the one that its spike or
clamp can hold. `Loads` states those bounds, and each link's, and finds tensions within them all.
"""

import math
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import SERVO_SAG, Body, catch_factor
from worm_control.model.settings import GRAVITY
from worm_control.model.signals import Estimate, EstimateHeader
from worm_control.model.storage import clip, zeros

AT_REST = 2e-3
"""A segment rests when it is this share as fast as the fastest."""
LEAST_DRAG = 0.03 * GRAVITY
"""[m/s^2] of braking under which a worm on spikes counts as sliding."""
_FLAT_DRAG = 0.3
"""In weights: what friction commonly adds to the drag of a slope."""
_SHAKE = 0.15 * GRAVITY
_LEAD = 3.0
"""A change of force is at first asked for this many times over. More would amplify noise."""
_FALSE_LAG = 0.005
"""[s] that noise can teach the filter. To lead a lag that is not there would kick the segments."""


class Loads(NamedTuple):
    least: Floats  # bounds on the net forward force from each segment's links
    most: Floats
    slackest: Floats  # bounds on each link's tension
    tightest: Floats
    lowest: Floats  # the same, narrowed to what the segments behind the link can take
    highest: Floats
    tensions: Floats


def new_loads(segments: int) -> Loads:
    return Loads(*map(zeros, [segments] * 2 + [segments - 1] * 5))


@kernel
def drive_force(body: Body, feed_forward: float, feedback: float) -> float:
    """Return what a drive applies: it bounds its own feedback, and then the sum."""
    bounded = clip(feedback, -body.max_drive_feedback, body.max_drive_feedback)
    return clip(feed_forward + bounded, -body.max_force, body.max_force)


@kernel
def hastened_lag(body: Body, learned: EstimateHeader) -> float:
    """Return what is left [s] of the actuators' lag when the law leads them."""
    return max(learned.force_lag / _LEAD, min(learned.force_lag, _FALSE_LAG - body.force_lag))


@kernel
def loop_lag(body: Body, learned: EstimateHeader) -> float:
    """Return the time [s] from a disturbance to the force that answers it."""
    return body.transport_lag + learned.lateness + hastened_lag(body, learned) + learned.lag_doubt


@kernel
def quiet_time(body: Body) -> float:
    """Return the shortest time [s] in which feedback can answer without shaking a segment."""
    return max(body.velocity_noise / _SHAKE, body.period)


@kernel
def servo_compliance(body: Body) -> float:
    """Return how far [m] a position servo gives way for each newton."""
    return SERVO_SAG * body.rest_length / body.max_force


@kernel
def rubbing(body: Body, learned: EstimateHeader, rate: float) -> float:
    """Return the sign of a link's friction. It fades out at rates that it could itself reverse."""
    reversible = 4.0 * learned.link_friction * body.period / body.lightest
    return clip(rate / (reversible + body.velocity_noise + 1e-3 * body.rest_length), -1.0, 1.0)


@kernel
def passive_tension(body: Body, learned: EstimateHeader, length: float, rate: float) -> float:
    tension = learned.stiffness * (length - body.rest_length) + learned.damping * rate
    if learned.link_friction > 0.0:
        tension += learned.link_friction * rubbing(body, learned, rate)
    return tension


@kernel
def link_rate(estimate: Estimate, speeds: Floats, link: int) -> float:
    return speeds[link] * estimate.bend_cosines[link] - speeds[link + 1]


@kernel
def motor_force(body: Body, rate: float) -> float:
    """Return the most force with which an actuator can drive its link at this rate."""
    return body.max_force * max(1.0 - abs(rate) / body.no_load_speed, 0.0)


@kernel
def bound_link(
    loads: Loads, link: int, body: Body, passive: float, rate: float, share: float
) -> None:
    """Bound a link's tension by `share` of its actuator's force."""
    driving, braking = share * motor_force(body, rate), share * body.max_force
    loads.slackest[link] = passive - (driving if rate > 0.0 else braking)
    loads.tightest[link] = passive + (braking if rate > 0.0 else driving)


@kernel
def normal_force(body: Body, estimate: Estimate, segment: int) -> float:
    return estimate.masses[segment] * GRAVITY * estimate.slope_cosines[segment] + body.preload


@kernel
def resistances(body: Body, estimate: Estimate, segment: int) -> tuple[float, float]:
    """Return the forces that move a segment forward and backward, if no spike or clamp holds."""
    friction = estimate.header.friction * normal_force(body, estimate, segment)
    if segment == body.segments - 1:
        friction += body.tether_drag
    weight = estimate.masses[segment] * GRAVITY * estimate.slope_sines[segment]
    weight += estimate.drag_offsets[segment]
    return friction + weight, friction - weight


@kernel
def weight_on_spike(body: Body, estimate: Estimate, segment: int) -> float:
    """Return what a spike carries with no pull from the links. With no IMU, the most it may be."""
    weight = estimate.masses[segment] * GRAVITY
    if body.has_imu:
        return weight * estimate.slope_sines[segment]
    return min(weight * math.sin(body.worst_slope), resistances(body, estimate, segment)[0])


@kernel
def spike_strength(body: Body, learned: EstimateHeader) -> float:
    """Return the load that a spike bears even when it must first catch a falling segment."""
    return body.max_spike / catch_factor(learned.backlash, body.rest_length)


@kernel
def spike_grip(body: Body, estimate: Estimate, segment: int) -> float:
    """Return the backward pull from the links at which a bristle slips."""
    if estimate.header.bristle_friction == math.inf:
        return math.inf
    grip = estimate.header.bristle_friction * normal_force(body, estimate, segment)
    return grip - weight_on_spike(body, estimate, segment)


@kernel
def spike_hold(body: Body, estimate: Estimate, segment: int, share: float) -> float:
    """Return the backward pull from the links that uses `share` of a spike's strength or grip."""
    most, friction = spike_strength(body, estimate.header), estimate.header.bristle_friction
    if friction < math.inf:
        most = min(most, friction * max(_gripping_force(body, estimate, segment), 1e-12))
    return share * most - weight_on_spike(body, estimate, segment)


@kernel
def _gripping_force(body: Body, estimate: Estimate, segment: int) -> float:
    """Return the normal force on a bristle. With no IMU, a great drag tells of a slope."""
    normal, weight = normal_force(body, estimate, segment), estimate.masses[segment] * GRAVITY
    if body.has_imu or body.position_drive:
        return normal
    climb = resistances(body, estimate, segment)[0] / weight - _FLAT_DRAG
    sine = clip(climb, 0.0, math.sin(body.worst_slope))
    return normal - weight * (1.0 - math.sqrt(1.0 - sine**2))


@kernel
def segment_speeds(rates: Floats, clamps: Floats, estimate: Estimate, speeds: Floats) -> float:
    """Turn link rates into speeds, and return the fastest.

    A closed clamp is at rest, and with none the slowest segment that has a sound spike.
    """
    speed, slowest, clamped = 0.0, math.inf, math.inf
    failed, gearings = estimate.loose_spikes, estimate.gearings
    for i in range(len(speeds)):
        if i:
            speed -= rates[i - 1] / gearings[i]
        speeds[i] = speed
        if clamps[i]:
            clamped = speed
        elif speed < slowest and not failed[i]:
            slowest = speed
    still = clamped if clamped < math.inf else (slowest if slowest < math.inf else 0.0)
    fastest = 0.0
    for i in range(len(speeds)):
        speeds[i] = (speeds[i] - still) * gearings[i]
        if abs(speeds[i]) > fastest:
            fastest = abs(speeds[i])
    return fastest


@kernel
def gear_segments(loads: Loads, gearings: Floats) -> None:
    """Turn the bounds into those of a straight worm, by the work that a force does per head's move.

    The links' bounds and tensions are geared likewise, each as the segment behind it.
    """
    for i in range(len(gearings)):
        loads.least[i] *= gearings[i]
        loads.most[i] *= gearings[i]


@kernel
def lift_off(loads: Loads, masses: Floats, shortfall: float) -> None:
    """Let the whole body accelerate by what the ground cannot give: it coasts."""
    total = sum(masses)
    for i in range(len(masses)):
        loads.least[i] += shortfall * masses[i] / total
        loads.most[i] += shortfall * masses[i] / total


@kernel
def fits(loads: Loads) -> bool:
    """Say whether any tensions keep all bounds, by carrying the possible range tail to head."""
    low = high = 0.0
    possible, slack = True, 1e-9 * (loads.tightest[0] - loads.slackest[0])
    for j in range(len(loads.tensions) - 1, -1, -1):
        low, high = low + loads.least[j + 1], high + loads.most[j + 1]
        slackest, tightest = loads.slackest[j], loads.tightest[j]
        if low > tightest + slack or high < slackest - slack or low > high + slack:
            possible = False
        loads.lowest[j] = low = clip(low, slackest, tightest)
        loads.highest[j] = high = clip(high, slackest, tightest)
    return possible and low + loads.least[0] <= slack and high + loads.most[0] >= -slack


@kernel
def share_load(loads: Loads) -> None:
    """After `fits`, write tensions that use the anchors as evenly as the links allow.

    Each first bears its own drag. One that was pushed forward would slide where that is less.
    """
    reaction, ahead = sum(loads.most), 0.0
    capacity, own_drags = reaction - sum(loads.least), 0.0
    for i in range(len(loads.most)):
        own_drags += clip(loads.most[i], 0.0, loads.most[i] - loads.least[i])
    for j in range(len(loads.tensions)):
        room, taken = loads.most[j] - loads.least[j], 0.0
        own = clip(loads.most[j], 0.0, room)
        if room > 0.0:
            taken = own * clip(reaction / max(own_drags, 1e-12), 0.0, 1.0)
            spare = max(capacity - own_drags, 1e-12)
            taken += (room - own) * clip((reaction - own_drags) / spare, 0.0, 1.0)
        tension = clip(ahead - loads.most[j] + taken, loads.lowest[j], loads.highest[j])
        reaction -= tension - ahead + loads.most[j]
        capacity, own_drags = capacity - room, own_drags - own
        loads.tensions[j] = ahead = tension
