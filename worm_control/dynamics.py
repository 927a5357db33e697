"""The forces that a motion needs: used by the controller to act, and by the manager to predict.

A segment's *drag* is the force that keeps it moving at constant speed, its weight down the slope
plus friction. An *anchor* is a segment at rest on a working spike. Links can push an anchor
forward with up to its drag before it slides, so its reaction, the spike's force plus the friction
not yet in use, must not be negative.
"""

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.storage import clip

_AT_REST = 2e-3
"""A segment rests when it is this share as fast as the fastest."""


@kernel
def drive_force(body: Body, feed_forward: float, feedback: float) -> float:
    """Return what a drive applies: it bounds its own feedback, and then the sum."""
    bounded = clip(feedback, -body.max_drive_feedback, body.max_drive_feedback)
    return clip(feed_forward + bounded, -body.max_force, body.max_force)


@kernel
def spike_limit(body: Body, normal_force: float) -> float:
    """Return the most that a spike may carry: its strength, or a bristle's friction."""
    return min(body.max_spike, body.bristle_friction * max(normal_force, 1e-12))


@kernel
def segment_motion(
    rates: Floats, link_accelerations: Floats, speeds: Floats, accelerations: Floats
) -> None:
    """Turn the links' motion into the segments', with the slowest segment at rest."""
    speed = acceleration = slowest = slowest_acceleration = 0.0
    speeds[0] = accelerations[0] = 0.0
    for j in range(len(rates)):
        speed -= rates[j]
        acceleration -= link_accelerations[j]
        speeds[j + 1], accelerations[j + 1] = speed, acceleration
        if speed < slowest:
            slowest, slowest_acceleration = speed, acceleration
    for i in range(len(speeds)):
        speeds[i] -= slowest
        accelerations[i] -= slowest_acceleration


@kernel
def find_anchors(speeds: Floats, failed_spikes: Floats, anchors: Floats) -> int:
    """Flag the anchors and return their number."""
    fastest, count = 0.0, 0
    for speed in speeds:
        if speed > fastest:
            fastest = speed
    for i in range(len(speeds)):
        if speeds[i] <= _AT_REST * fastest and not failed_spikes[i]:
            anchors[i] = 1.0
            count += 1
        else:
            anchors[i] = 0.0
    return count


@kernel
def share_load(drags: Floats, anchors: Floats, anchor_count: int, shares: Floats) -> None:
    """Give each anchor its share of the ground's whole reaction.

    Each run of adjacent anchors carries, in equal parts, the drag of a length of the body around
    it. That length is the run's fair part, as far as the neighbouring runs allow. So spikes share
    evenly in a steady gait, and no load travels far where the gait or the slope changes.
    """
    count, left = len(drags), anchor_count
    total = start = 0.0
    first = 0
    while first < count:
        last = first
        while last < count and anchors[last]:
            last += 1
        following = last
        while following < count and not anchors[following]:
            shares[following] = 0.0
            following += 1
        if last > first:
            end = clip(start + (count - start) * (last - first) / left, last, following)
            load = 1e-12
            for i in range(int(start), min(int(end) + 1, count)):
                if drags[i] > 0.0:
                    load += drags[i] * (min(end, i + 1.0) - max(start, i))
            for i in range(first, last):
                shares[i] = load / (last - first)
            total, start, left = total + load, end, left - (last - first)
        first = following
    if anchor_count:
        for i in range(count):
            shares[i] /= total


@kernel
def inverse_dynamics(demands: Floats, shares: Floats, tensions: Floats) -> float:
    """Find the link tensions that give each segment its demand [N], and return the whole reaction.

    A demand is mass times acceleration, plus drag. Anchor i reacts with `shares[i]` of the whole.
    """
    reaction = tension = 0.0
    for demand in demands:
        reaction += demand
    for j in range(len(tensions)):
        tension += shares[j] * reaction - demands[j]
        tensions[j] = tension
    return reaction


@kernel
def relative_to_anchors(link_errors: Floats, anchors: Floats, errors: Floats) -> None:
    """Turn link errors into how far each segment is ahead of where its anchors want it.

    An error in the distance between two anchors cannot be mended, so its links share it evenly.
    With no anchor, errors count from their mean.
    """
    count, last, total = len(errors), -1, 0.0
    errors[0] = 0.0
    for i in range(count):
        if i:
            errors[i] = errors[i - 1] - link_errors[i - 1]
        total += errors[i]
        if anchors[i]:
            surplus = errors[i]
            for k in range(last + 1, i + 1):
                errors[k] -= surplus if last < 0 else surplus * (k - last) / (i - last)
            last = i
    if last < 0:
        for i in range(count):
            errors[i] -= total / count
