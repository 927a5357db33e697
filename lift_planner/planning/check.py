"""The last word on a plan. It sees only the waypoints, and shares no formula with the solver.

The solver works on splines of tilts with Lagrange's equations. This works on joint angles with
Newton's and Euler's, on a grid at least ten times as fine.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lift_planner.body.model import GRAVITY, MIN_FLOOR_SHARE, Lifter
from lift_planner.errors import GaveUpError
from lift_planner.task.task import Limits
from lift_planner.task.workspace import CHECKED_SHARE, Workspace
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats

STEPS_PER_WAYPOINT = 10
MAX_TURN = np.radians(0.25)
RANGE_TOLERANCE_DEG = 0.01
GAP_STEP = 2e-3
"""The share of the body's height that any joint moves between two checks of the gaps."""
LENGTH_TOLERANCE = 5e-4
"""As a share of the body's height, or of the foot for the ZMP: 1 mm and 0.13 mm on the paper's."""


class Worst(NamedTuple):
    """The worst value of one quantity, whose it is, and the time [s] or waypoint where it is."""

    part: str
    value: float
    limit: float | None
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


def check_path(lifter: Lifter, angles: Floats, limits: Limits) -> dict[str, Worst]:
    """Check straight moves between waypoints at rest. Return each worst, or raise `GaveUpError`."""
    turn = np.abs(np.diff(angles, axis=0)).max(initial=0.0)
    steps = max(int(np.ceil(turn / MAX_TURN)), 4) if np.isfinite(turn) else 1
    where = np.arange((len(angles) - 1) * steps + 1) / steps
    rules = _static_rules(lifter, _between(angles, where), limits)
    return _enforce(rules, where, lambda at: f"{at / max(len(angles) - 1, 1):.0%} of the way")


def check_trajectory(
    lifter: Lifter, motion: Trajectory, max_strain: float = 1.0, limits: Limits | None = None
) -> dict[str, Worst]:
    """Check a motion from rest to rest. Return each quantity's worst, or raise `GaveUpError`.

    Without `limits` it has those of the fastest lifts.
    """
    limits = limits or Limits(lifter.body.zmp_margin)
    count = len(motion.times)
    where = np.arange((count - 1) * STEPS_PER_WAYPOINT + 1) / STEPS_PER_WAYPOINT
    times = np.interp(where, range(count), motion.times)
    angles, speeds, accelerations = motion.at(times)
    loads = lifter.dynamics(angles, speeds, accelerations)
    joints, strain = lifter.body.joints, min(max_strain, limits.max_strain)
    shares, slower = np.abs(speeds) / lifter.max_speeds, "Ask for a longer duration."
    at_ends = np.where(np.isin(where, (0, count - 1))[:, None], shares, 0.0)
    floor_shares = loads.floor_force[:, None] / lifter.weight
    friction = np.abs(loads.floor_shear / loads.floor_force)[:, None]
    swing = lifter.load_acceleration(angles, speeds, accelerations)[:, None] / GRAVITY
    most = limits.load_acceleration / GRAVITY
    rules = [
        *_static_rules(lifter, angles, limits),
        _Rule("torque_share", joints, loads.ratios, 1, strain, 0.0, slower),
        _Rule("speed_share", joints, shares, 1, 1.0, 0.0, slower),
        _Rule("end_speed_share", joints, at_ends, 1, 0.0, 1e-6, "A lift starts and ends at rest."),
        _Rule("floor_force_share", ["balance"], floor_shares, -1, MIN_FLOOR_SHARE, 0.0, slower),
        _zmp_rule("zmp_clearance_m", lifter, loads.zmp, limits.margin, slower),
        _Rule("friction", ["balance"], friction, 1, limits.friction, 0.0, slower),
        _Rule("load_acceleration_g", ["load"], swing, 1, most, 0.0, slower),
    ]
    return _enforce(rules, times, lambda at: f"{at:.3f} s")


def check_gaps(
    space: Workspace, lifter: Lifter, angles: Floats, places: Floats, stance: float
) -> dict[str, Worst]:
    """Check that nothing meets, on steps far shorter than a clearance. `places` label waypoints.

    Return the least gap but for what the load rests on, or raise `GaveUpError`.
    """
    if not space.pairs:
        return {}
    moves = np.linalg.norm(np.diff(lifter.points(angles), axis=0), axis=-1).max(axis=1)
    along = np.append(0.0, np.cumsum(moves + 1e-12)) / (GAP_STEP * lifter.height)
    where = np.interp(np.linspace(0.0, along[-1], int(along[-1]) + 2), along, range(len(angles)))
    wanted, least = np.array([(pair.clearance, pair.least) for pair in space.pairs]).T
    gaps = space.gaps(_between(angles, where), stance, beyond=2.0 * wanted.max())
    floor = np.minimum(CHECKED_SHARE * least, least)
    tolerance = np.where(least < wanted, LENGTH_TOLERANCE * lifter.height, 1e-9)
    sample, pair = np.unravel_index(np.argmin(gaps - floor + tolerance), gaps.shape)
    if not gaps[sample, pair] >= floor[pair] - tolerance[pair]:
        raise GaveUpError(
            f"in its best try, {space.pairs[pair].name} come within {gaps[sample, pair]:.3g} m, "
            f"{where[sample] / (len(angles) - 1):.0%} of the way. Make room, or use a smaller box.",
            "collision",
        )
    gaps[:, (least < wanted) | (wanted == 0.0)] = np.inf
    sample, pair = np.unravel_index(np.argmin(gaps), gaps.shape)
    gap, at = float(gaps[sample, pair]), float(np.interp(where[sample], range(len(places)), places))
    worst = Worst(space.pairs[pair].name, gap, float(floor[pair]), at)
    return {"gap_m": worst} if np.isfinite(gap) else {}


def check_reach(lifter: Lifter, angles: Floats, spot: complex) -> None:
    """Raise `GaveUpError` unless the wrist is at `spot`, x + iz [m] from under the ankle."""
    miss = abs(complex(*lifter.points(angles)[-1]) - spot)
    if not miss <= LENGTH_TOLERANCE * lifter.height:
        raise GaveUpError(f"its grip misses the load by {miss:.3g} m. Move the load.", "reach")


def _between(angles: Floats, where: Floats) -> Floats:
    return np.column_stack([np.interp(where, range(len(angles)), joint) for joint in angles.T])


def _static_rules(lifter: Lifter, angles: Floats, limits: Limits) -> list[_Rule]:
    joints, loads = lifter.body.joints, lifter.statics(angles)
    room = np.degrees(np.minimum(angles - lifter.lower, lifter.upper - angles))
    heights, sunk = lifter.points(angles)[:, 1:, 1], LENGTH_TOLERANCE * lifter.height
    lighter = "Lighten the load or raise that joint's torque limit."
    nearer, higher = "Bring the load nearer or reduce the margin.", "Raise the load."
    return [
        _Rule(
            "range_clearance_deg", joints, room, -1, 0.0, RANGE_TOLERANCE_DEG, "Widen that range."
        ),
        _Rule("floor_clearance_m", joints, heights, -1, 0.0, sunk, higher),
        _Rule("load_height_m", ["floor"], heights[:, -1:], -1, limits.lowest, sunk / 2, higher),
        _Rule("static_torque_share", joints, loads.ratios, 1, 1.0, 0.0, lighter),
        _zmp_rule("static_zmp_clearance_m", lifter, loads.zmp, limits.margin, nearer),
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
        limit = float(rule.limit) if np.isfinite(rule.limit) else None
        found[rule.quantity] = Worst(rule.parts[part], value, limit, place)
    return found
