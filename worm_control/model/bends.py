"""How a worm bends. The head steers, and each other segment points along the link ahead of it.

With b_j the bend between link j and the heading of segment j - 1, and no segment slipping sideways:

    dl_j/dt = v_{j-1} cos(b_j) - v_j            d(heading_j)/dt = v_{j-1} sin(b_j) / l_j

Headings [rad] count from east toward north, and are not wrapped. b_1 is the steering angle.
"""

import math

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body

LEAST_GEARING = 0.5
"""The tail goes at least this share as far as the head. Tighter, its pushes go into the skids."""
SIDE_SHARE, SWERVING_SHARE = 0.88, 0.4
"""The share of a skid's limit that a turn may plan on, and the part of that for changing course."""
_STRETCH = 0.5
"""The share of its range by which the first link counts as stretched, for the steering's reach."""
_ROOM_TO_STEER = 1.1
"""Entering a circle takes a little more bend than keeping to it."""


@kernel
def trail(
    headings: Floats, before: Floats, lengths: Floats, advance: float, steering: float
) -> float:
    """Turn the segments, by the midpoint rule. Return the head's heading on its way.

    The head goes `advance` [m] while it turns to `steering`, and the links go from `before` to
    `lengths`.
    """
    bend = mean_steering = 0.5 * (headings[0] - headings[1] + steering)
    course = ahead = 0.0
    for j in range(len(lengths)):
        reach = advance / max(0.5 * (before[j] + lengths[j]), abs(advance), 1e-9)
        if j:
            bend = ahead - headings[j + 1]
            bend -= 0.5 * reach * math.sin(bend)
        turn = reach * math.sin(bend)
        ahead = headings[j + 1] + 0.5 * turn
        course = course if j else ahead + mean_steering
        headings[j + 1] += turn
        advance = advance * math.cos(bend) - (lengths[j] - before[j])
    headings[0] = headings[1] + steering
    return course


@kernel
def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@kernel
def usable_steering(body: Body) -> float:
    """Return the angle that a turn may need at the rest length. A longer link needs more."""
    stretch = 1.0 + _STRETCH * body.max_swing / body.rest_length
    return math.asin(math.sin(body.max_steering) / stretch)


@kernel
def tightest_radius(body: Body) -> float:
    """Return the radius [m] of the tightest circle that the head can keep to."""
    for_body = body.rest_length * math.sqrt((body.segments - 1) / (1.0 - LEAST_GEARING**2))
    return _ROOM_TO_STEER * max(for_body, body.rest_length / math.sin(usable_steering(body)))
