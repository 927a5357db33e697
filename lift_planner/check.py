"""The last word on a plan. It sees only the waypoints, and shares no formula with the solver.

The solver works on splines of tilts with Lagrange's equations. This works on joint angles with
Newton's and Euler's, on a grid at least ten times as fine.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lift_planner.errors import GaveUpError
from lift_planner.model import MIN_FLOOR_SHARE, Lifter
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

STEPS_PER_WAYPOINT = 10
MAX_TURN = np.radians(0.25)
RANGE_TOLERANCE_DEG = 0.01
LENGTH_TOLERANCE = 5e-4
"""As a share of the body's height, or of the foot for the ZMP: 1 mm and 0.13 mm on the paper's."""


class Worst(NamedTuple):
    """The worst value of one quantity, whose it is, and the time [s] or waypoint where it is."""

    part: str
    value: float
    limit: float
    where: float


class _Rule(NamedTuple):
    """`values` (samples, parts) stay under `limit` if `sign` is 1, and over it if that is -1."""

    quantity: str
    parts: Sequence[str]
    values: Floats
    sign: int
    limit: float
    tolerance: float
    advice: str


def check_path(lifter: Lifter, angles: Floats, margin: float) -> dict[str, Worst]:
    """Check straight moves between waypoints at rest, with the ZMP `margin` [m] inside the foot.

    Return the worst of each quantity, or raise `GaveUpError`.
    """
    turn = np.abs(np.diff(angles, axis=0)).max(initial=0.0)
    steps = max(int(np.ceil(turn / MAX_TURN)), 4) if np.isfinite(turn) else 1
    where = np.arange((len(angles) - 1) * steps + 1) / steps
    fine = np.column_stack([np.interp(where, range(len(angles)), joint) for joint in angles.T])
    return _enforce(
        _static_rules(lifter, fine, margin),
        where,
        lambda at: f"{at / max(len(angles) - 1, 1):.0%} of the way",
    )


def check_trajectory(
    lifter: Lifter, motion: Trajectory, max_strain: float = 1.0
) -> dict[str, Worst]:
    """Check a motion from rest to rest. Return each quantity's worst, or raise `GaveUpError`."""
    count = len(motion.times)
    where = np.arange((count - 1) * STEPS_PER_WAYPOINT + 1) / STEPS_PER_WAYPOINT
    times = np.interp(where, range(count), motion.times)
    angles, speeds, accelerations = motion.at(times)
    loads = lifter.dynamics(angles, speeds, accelerations)
    joints, margin = lifter.body.joints, lifter.body.zmp_margin
    shares, slower = np.abs(speeds) / lifter.max_speeds, "Ask for a longer duration."
    at_ends = np.where(np.isin(where, (0, count - 1))[:, None], shares, 0.0)
    floor_shares = loads.floor_force[:, None] / lifter.weight
    rules = [
        *_static_rules(lifter, angles, margin),
        _Rule("torque_share", joints, loads.ratios, 1, max_strain, 0.0, slower),
        _Rule("speed_share", joints, shares, 1, 1.0, 0.0, slower),
        _Rule("end_speed_share", joints, at_ends, 1, 0.0, 1e-6, "A lift starts and ends at rest."),
        _Rule("floor_force_share", ["balance"], floor_shares, -1, MIN_FLOOR_SHARE, 0.0, slower),
        _zmp_rule("zmp_clearance_m", lifter, loads.zmp, margin, slower),
    ]
    return _enforce(rules, times, lambda at: f"{at:.3f} s")


def check_grip(lifter: Lifter, angles: Floats, x: float | None, z: float) -> None:
    """Raise `GaveUpError` unless the wrist is at the load. An `x` of None is anywhere."""
    wrist_x, wrist_z = lifter.points(angles)[-1]
    miss = np.hypot(0.0 if x is None else wrist_x - x, wrist_z - z)
    if not miss <= LENGTH_TOLERANCE * lifter.height:
        raise GaveUpError(f"its grip misses the load by {miss:.3g} m. Move the load.", "reach")


def _static_rules(lifter: Lifter, angles: Floats, margin: float) -> list[_Rule]:
    joints, loads = lifter.body.joints, lifter.statics(angles)
    room = np.degrees(np.minimum(angles - lifter.lower, lifter.upper - angles))
    heights, sunk = lifter.points(angles)[:, 1:, 1], LENGTH_TOLERANCE * lifter.height
    lighter = "Lighten the load or raise that joint's torque limit."
    nearer = "Bring the load nearer or reduce the margin."
    return [
        _Rule(
            "range_clearance_deg", joints, room, -1, 0.0, RANGE_TOLERANCE_DEG, "Widen that range."
        ),
        _Rule("floor_clearance_m", joints, heights, -1, 0.0, sunk, "Raise the load."),
        _Rule("static_torque_share", joints, loads.ratios, 1, 1.0, 0.0, lighter),
        _zmp_rule("static_zmp_clearance_m", lifter, loads.zmp, margin, nearer),
    ]


def _zmp_rule(quantity: str, lifter: Lifter, zmp: Floats, margin: float, advice: str) -> _Rule:
    tolerance = LENGTH_TOLERANCE * lifter.body.foot
    return _Rule(
        quantity, ["balance"], lifter.clearance(zmp)[:, None], -1, margin, tolerance, advice
    )


def _enforce(
    rules: list[_Rule], places: Floats, describe: Callable[[float], str]
) -> dict[str, Worst]:
    found = {}
    for rule in rules:
        sample, part = divmod(int(np.argmax(rule.sign * rule.values)), len(rule.parts))
        value, place = float(rule.values[sample, part]), float(places[sample])
        if not rule.sign * (value - rule.limit) <= rule.tolerance:  # NaN fails too
            raise GaveUpError(
                f"its best try fails the check at {describe(place)}: "
                f"{rule.quantity} ({rule.parts[part]}) is {value:.4g}, and the limit is "
                f"{rule.limit:.4g}. {rule.advice}",
                rule.parts[part],
            )
        found[rule.quantity] = Worst(rule.parts[part], value, rule.limit, place)
    return found
