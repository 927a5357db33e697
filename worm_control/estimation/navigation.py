"""Where the head is, which way it faces, and how the body is bent.

Odometry never jumps: it follows the head's travel, the steering joint and the IMU's yaw. The pose
on the map follows the same moves, and a pose sensor corrects it. The passive joints need no
sensor, since a trailer forgets a wrong bend within a few of its lengths.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.bends import trail, wrapped
from worm_control.model.body import Body
from worm_control.model.signals import Estimate, Reading
from worm_control.model.storage import scalars, table, zeros

OLDEST_FIX = 1.0
"""[s] by which a pose sensor may be late."""
_YAW_TIME = 0.1
"""[s] over which the IMU's yaw is averaged."""
_ZEROING_SAMPLES, _UNMOVED = 100.0, 0.02
"""The IMU's zero is its mean over so many samples, until the head has gone so many rest lengths."""
_SLIP = 0.05
"""Rest lengths by which odometry strays in one, as a random walk."""
VEER, _VEER_WITH_IMU = math.radians(2.0), math.radians(0.3)
"""The same for its heading."""
_UNKNOWN = 1e12
"""The variance before the first fix: the sensor's frame may lie anywhere."""
_LEAST_COSINE = 0.1
"""Of a bend. A folded body must not divide by zero."""


@dataclass
class NavigationState:
    travel: float = 0.0  # the head's `head_position` at the last reading
    advance: float = 0.0  # [m] since the one before
    east: float = 0.0  # by odometry, along the ground
    north: float = 0.0
    samples: int = 0
    moved: bool = False
    yaw_zero: float = 0.0
    twist: float = 0.0  # the map's heading less the odometry's
    place_variance: float = _UNKNOWN
    twist_variance: float = _UNKNOWN
    fixed_at: float = -1.0


class Navigation(NamedTuple):
    state: NavigationState
    headings: Floats  # by odometry
    past: Floats  # a ring of the head's east, north and heading by odometry


def new_navigation(body: Body) -> Navigation:
    rows = math.ceil(OLDEST_FIX / body.period) + 1 if body.has_pose else 1
    return Navigation(scalars(NavigationState()), zeros(body.segments), table(rows, 3))


@kernel
def navigate(
    navigation: Navigation,
    body: Body,
    estimate: Estimate,
    before: Floats,
    reading: Reading,
    elapsed: float,
) -> None:
    """Follow the head's last move, in which the links had the lengths `before`."""
    state, header, headings = navigation.state, estimate.header, navigation.headings
    advance = state.advance = header.head_position - state.travel
    state.travel, climb = header.head_position, estimate.slope_sines[0]
    header.head_z += advance * climb
    if not body.steers:
        header.head_x += advance * estimate.slope_cosines[0]
        return
    course = trail(headings, before, estimate.lengths, advance, reading.header.steering)
    # Seen from above, a move is shorter along the line of steepest ascent.
    shortening = advance * climb / (1.0 + estimate.slope_cosines[0])
    forward, left = advance - shortening * climb, -shortening * math.sin(header.bank)
    cosine, sine = math.cos(course), math.sin(course)
    header.head_x += forward * cosine - left * sine
    header.head_y += forward * sine + left * cosine
    state.east += advance * cosine
    state.north += advance * sine
    header.east += advance * math.cos(course + state.twist)
    header.north += advance * math.sin(course + state.twist)
    state.samples += 1
    if body.has_imu and not math.isnan(reading.header.yaw):
        _take_yaw(navigation, body, reading, elapsed)
    if body.has_pose:
        _take_fix(navigation, body, estimate, reading)
    header.yaw, header.map_yaw = headings[0], headings[0] + state.twist
    for j in range(len(before)):
        estimate.bends[j] = headings[j] - headings[j + 1]
        estimate.bend_cosines[j] = max(math.cos(estimate.bends[j]), _LEAST_COSINE)
        estimate.gearings[j + 1] = estimate.gearings[j] * estimate.bend_cosines[j]
        sideways = advance * abs(math.sin(estimate.bends[j]))
        length = max(0.5 * (estimate.lengths[j] + before[j]), 1e-9)
        header.turned += sideways / length
        header.swept += 0.5 * sideways * length
        advance = advance * estimate.bend_cosines[j] - (estimate.lengths[j] - before[j])


@kernel
def _take_yaw(navigation: Navigation, body: Body, reading: Reading, elapsed: float) -> None:
    state, headings = navigation.state, navigation.headings
    surprise = wrapped(reading.header.yaw - state.yaw_zero - headings[0])
    state.moved = state.moved or abs(state.travel) > _UNMOVED * body.rest_length
    if state.moved:
        headings[0] += surprise * min(elapsed / _YAW_TIME, 1.0)
        headings[1] = headings[0] - reading.header.steering
    else:
        state.yaw_zero += surprise / min(state.samples, _ZEROING_SAMPLES)


@kernel
def _take_fix(navigation: Navigation, body: Body, estimate: Estimate, reading: Reading) -> None:
    """Two scalar Kalman filters, on the pose as it was when the sensor saw it."""
    state, header, fix, past = navigation.state, estimate.header, reading.header, navigation.past
    now = past[state.samples % len(past)]
    now[0], now[1], now[2] = state.east, state.north, navigation.headings[0]
    links = abs(state.advance) / body.rest_length
    state.place_variance += links * (_SLIP * body.rest_length) ** 2
    state.twist_variance += links * (_VEER_WITH_IMU if body.has_imu else VEER) ** 2
    if fix.fix_time == state.fixed_at or not fix.time - fix.fix_time < OLDEST_FIX:
        return
    state.fixed_at = fix.fix_time
    age = int((fix.time - fix.fix_time) / body.period + 0.5) - body.delay
    then = past[(state.samples - min(max(age, 0), state.samples - 1)) % len(past)]
    gain = state.twist_variance / (state.twist_variance + body.pose_yaw_noise**2 + 1e-12)
    state.twist += gain * wrapped(fix.fix_yaw - state.twist - then[2])
    state.twist_variance = gain * body.pose_yaw_noise**2
    east, north = now[0] - then[0], now[1] - then[1]
    cosine, sine = math.cos(state.twist), math.sin(state.twist)
    gain = state.place_variance / (state.place_variance + body.pose_noise**2 + 1e-18)
    header.east += gain * (fix.fix_east + east * cosine - north * sine - header.east)
    header.north += gain * (fix.fix_north + east * sine + north * cosine - header.north)
    state.place_variance = gain * body.pose_noise**2
