"""What the bag of a worm that steers adds to its report. Places are as the controller estimated."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from worm_bringup.scenario import Scenario
from worm_common.arrays import Floats
from worm_control.model.route import GOAL_TOLERANCE, locate, new_route
from worm_control.sim.trace import Recording


def in_plane(straight: Recording, at: Callable[[str], Floats], rest_length: float) -> Recording:
    """Return the trace with its bends. `at` gives a quantity at each row. No skid has a sensor."""
    gearings, bends = at("estimate.gearings"), at("estimate.bends")
    lengths, rates = -np.diff(straight["x"], axis=1), straight.link_rates()
    lags = np.cumsum(np.pad(rates / gearings[:, 1:], ((0, 0), (1, 0))), axis=1)
    straight["v"][:] = gearings * (lags.max(axis=1, keepdims=True) - lags)
    straight["reference"][:] = rest_length + gearings[:, 1:] * (straight["reference"] - rest_length)
    links = lengths * np.exp(1j * (at("estimate.map_yaw") - np.cumsum(bends, axis=1)))
    head = at("estimate.east") + 1j * at("estimate.north")
    places = head - np.cumsum(np.pad(links, ((0, 0), (1, 0))), axis=1)
    added = places.real, places.imag, np.full(places.shape, math.nan), np.degrees(bends[:, :1])
    return Recording(np.hstack([straight.rows, *added]), straight.segments)


def arrival(scenario: Scenario, trace: Recording) -> int | None:
    """Return the row at which the head has stopped at the end of the scenario's route, if any."""
    course, near = scenario.course, GOAL_TOLERANCE * scenario.robot.rest_length
    assert course.route and course.way
    misses = np.hypot(*(np.column_stack([trace["east_0"], trace["north_0"]]) - course.route[-1]).T)
    there = (misses < near) & (trace["x_0"] > 0.9 * course.way - near) & (trace["frequency"] == 0.0)
    return int(there.argmax()) if there.any() else None


def steering_figures(scenario: Scenario, trace: Recording) -> dict[str, Any]:
    if not trace.steers:
        return {}
    figures = {"peak_steering_deg": float(np.abs(trace["steering_deg"]).max())}
    if points := scenario.course.waypoints:
        route = new_route(points, scenario.robot.rest_length, trace.segments, False)
        offsets = []
        for east, north in zip(trace["east_0"], trace["north_0"], strict=True):
            locate(route, east, north)
            offsets.append(abs(float(route.state.offset)))
        figures["route_error_m"] = max(offsets)
        figures["goal_error_m"] = math.dist(points[-1], (east, north))
    return figures
