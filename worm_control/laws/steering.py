"""The steering law. The head goes where it points, so it points along the route, and back to it."""

import math
from dataclasses import dataclass

from worm_common.compiling.decorators import kernel
from worm_control.model.bends import SIDE_SHARE, SWERVING_SHARE, tightest_radius, wrapped
from worm_control.model.body import Body
from worm_control.model.route import TOLERANCE, Route, heading_at, locate, point_at
from worm_control.model.signals import Estimate
from worm_control.model.storage import clip

_RETURN = 1.0
"""Rest lengths of travel in which an offset from the route shrinks to 1/e."""
_RETURN_LAGS = 3.0
"""At speed it takes so many of the steering's lags more, which keeps that loop well damped."""
_STEEPEST_RETURN = math.radians(30.0)
_MOST_OWED = math.radians(10.0)
"""Of a heading that the steering could not reach. More is forgotten, so that it cannot wind up."""
_LOST = 3.0 * TOLERANCE


@dataclass
class Helm:
    heading: float = 0.0  # by odometry, that an arc has reached


@kernel
def note_progress(route: Route, body: Body, estimate: Estimate) -> None:
    """Put into the estimate where the head is on its route, and how that bends around there."""
    state, header = route.state, estimate.header
    if len(route.east):
        locate(route, header.east, header.north)
        here = point_at(route, state.progress)
        header.way_left, header.route_error = state.length - state.progress, state.offset
        header.curvature_ahead = route.curvatures[here]
        header.curvature_change, header.sweep = route.curvature_changes[here], route.sweeps[here]
    else:
        header.way_left, header.route_error, header.curvature_change = math.inf, 0.0, 0.0
        header.sweep = math.inf
        header.curvature_ahead = min(abs(state.curvature), 1.0 / tightest_radius(body))
    header.off_route = abs(header.route_error) > _LOST * body.rest_length


@kernel
def heading_for(route: Route, body: Body, ahead: float) -> float:
    """Return the heading for a head that goes `ahead` [m] before its steering answers."""
    back = math.atan2(route.state.offset, _RETURN * body.rest_length + _RETURN_LAGS * ahead)
    back = clip(back, -_STEEPEST_RETURN, _STEEPEST_RETURN)
    return heading_at(route, route.state.progress + ahead) - back


@kernel
def steering_angle(
    helm: Helm, route: Route, body: Body, estimate: Estimate, speed: float, advance: float
) -> float:
    """Return the angle [rad] for a head that has `speed`, and has just gone `advance` [m]."""
    header, steering = estimate.header, estimate.bends[0]
    lag = body.transport_lag + header.lateness + body.drive_lag
    ahead = max(speed, 0.0) * lag
    if len(route.east):
        helm.heading = header.yaw
        turn = wrapped(heading_for(route, body, ahead) - header.map_yaw)
    else:
        curvature = math.copysign(header.curvature_ahead, route.state.curvature)
        owed = clip(helm.heading + curvature * advance - header.yaw, -_MOST_OWED, _MOST_OWED)
        helm.heading, turn = header.yaw + owed, owed + curvature * ahead
    swerve = SIDE_SHARE * SWERVING_SHARE * body.max_side_force / estimate.masses[0]
    most = lag * swerve / max(speed, 1e-9)
    # The first link turns meanwhile, and takes the head with it.
    turn = clip(turn, -most, most) - ahead * math.sin(steering) / max(estimate.lengths[0], 1e-9)
    return clip(steering + turn, -body.max_steering, body.max_steering)
