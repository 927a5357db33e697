"""Where a worm that steers truly lies. East and north are measured along the ground."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel, uncompiled
from worm_control.model.bends import trail
from worm_control.model.route import Route, locate, new_route
from worm_control.model.settings import Robot, Steering
from worm_control.model.storage import clip, scalars, vector, zeros
from worm_control.sim.world import Course


@dataclass
class PlaneState:
    steers: bool
    max_steering: float
    max_steering_rate: float
    steering_lag: float
    judges_route: bool
    steering: float = 0.0
    steering_rate: float = 0.0  # until the servo next looks at its target
    travel: float = 0.0  # the head's, when the segments were last placed
    peak_steering: float = 0.0
    peak_side_force: float = 0.0
    peak_route_error: float = 0.0


class Plane(NamedTuple):
    """On a straight worm nothing here changes."""

    state: PlaneState
    east: Floats
    north: Floats
    headings: Floats
    cosines: Floats  # of each link's bend
    sines: Floats
    lengths: Floats  # when the segments were last placed
    new_lengths: Floats
    bank_sines: Floats  # by how much the ground rises to each segment's left
    side_loads: Floats  # [N] to the left that each skid gives against weight and inertia
    side_forces: Floats  # and in all
    route: Route


def new_plane(robot: Robot, course: Course) -> Plane:
    count, links, steering = robot.segments, robot.segments - 1, robot.steering or Steering()
    limits = math.radians(steering.max_angle_deg), math.radians(steering.max_rate_deg)
    return Plane(
        state=scalars(
            PlaneState(robot.steering is not None, *limits, robot.drive_lag, bool(course.route))
        ),
        east=vector(-i * robot.rest_length for i in range(count)),
        north=zeros(count),
        headings=zeros(count),
        cosines=vector([1.0] * links),
        sines=zeros(links),
        lengths=vector([robot.rest_length] * links),
        new_lengths=zeros(links),
        bank_sines=zeros(count),
        side_loads=zeros(count),
        side_forces=zeros(count),
        route=new_route(course.waypoints, robot.rest_length, count, False),
    )


@kernel
def aim_steering(plane: Plane, target: float, duration: float) -> None:
    """The servo trails its target by its lag, and no faster than its rate."""
    state = plane.state
    gap = clip(target, -state.max_steering, state.max_steering) - state.steering
    rate = -gap * math.expm1(-duration / state.steering_lag) / duration
    state.steering_rate = clip(rate, -state.max_steering_rate, state.max_steering_rate)


@kernel
def follow_head(plane: Plane, positions: Floats, duration: float) -> None:
    """Place the segments, once the chain has moved to `positions` along itself."""
    state, headings, lengths = plane.state, plane.headings, plane.new_lengths
    for j in range(len(lengths)):
        lengths[j] = positions[j] - positions[j + 1]
    advance, state.travel = positions[0] - state.travel, positions[0]
    state.steering += state.steering_rate * duration
    course = trail(headings, plane.lengths, lengths, advance, state.steering)
    plane.east[0] += advance * math.cos(course)
    plane.north[0] += advance * math.sin(course)
    for j in range(len(lengths)):
        plane.lengths[j] = lengths[j]
        plane.east[j + 1] = plane.east[j] - lengths[j] * math.cos(headings[j + 1])
        plane.north[j + 1] = plane.north[j] - lengths[j] * math.sin(headings[j + 1])
    note_shape(plane)


@kernel
def note_shape(plane: Plane) -> None:
    """Bring the bends and the peaks up to date with the segments' places and headings."""
    state, route = plane.state, plane.route
    for j in range(len(plane.cosines)):
        bend = plane.headings[j] - plane.headings[j + 1]
        plane.cosines[j], plane.sines[j] = math.cos(bend), math.sin(bend)
    state.peak_steering = max(state.peak_steering, abs(state.steering))
    if state.judges_route:
        locate(route, plane.east[0], plane.north[0])
        error = math.hypot(route.state.offset, max(route.state.progress - route.state.length, 0.0))
        state.peak_route_error = max(state.peak_route_error, error)


@kernel
def turn_rate(plane: Plane, speeds: Floats, segment: int) -> float:
    link = max(segment - 1, 0)
    rate = speeds[link] * plane.sines[link] / max(plane.lengths[link], 1e-9)
    return rate if segment else rate + plane.state.steering_rate


def steering_figures(plane: Plane) -> dict[str, float]:
    """Return what a simulator's node reports of the turns."""
    state, figures = plane.state, {}
    if state.steers:
        figures["east [m]"], figures["north [m]"] = plane.east[0], plane.north[0]
        figures["peak side force [N]"] = state.peak_side_force
    if state.judges_route:
        figures["off the route [m]"] = state.peak_route_error
        figures["from the goal [m]"] = uncompiled(goal_distance)(plane)
    return {name: round(float(value), 4) for name, value in figures.items()}


@kernel
def goal_distance(plane: Plane) -> float:
    route = plane.route
    return math.hypot(route.east[-1] - plane.east[0], route.north[-1] - plane.north[0])
