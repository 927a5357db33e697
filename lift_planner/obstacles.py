"""Why a lift is impossible: the limit that a posture it must pass cannot meet."""

from typing import NoReturn

import numpy as np

from lift_planner.errors import GaveUpError, ImpossibleError
from lift_planner.model import Lifter
from lift_planner.postures import HOLDS, PostureSearch
from lift_planner.rows import Rows, balance_rows, floor_rows, joint_angles, wrist_rows
from worm_common.arrays import Floats


def require_strength(lifter: Lifter, angles: Floats, place: str, max_strain: float = 1.0) -> None:
    """Raise `ImpossibleError` if a joint cannot hold this posture. `place` says which it is."""
    ratios = lifter.statics(angles).ratios
    joint = int(ratios.argmax())
    if ratios[joint] > max_strain:
        name, limit = lifter.body.joints[joint], lifter.max_torques[joint]
        allowed = "that joint's torque limit" if ratios[joint] > 1.0 else "the strain allowed"
        raise ImpossibleError(
            f"with {lifter.payload:g} kg, {name} needs {ratios[joint] * limit:.4g} N m {place}, "
            f"{ratios[joint]:.1%} of its {limit:g} N m. Lighten the load or raise {allowed}.",
            name,
        )


def require_balance(lifter: Lifter, angles: Floats, place: str, advice: str) -> None:
    """Raise `ImpossibleError` if the ZMP of this posture is past the margin."""
    body, zmp = lifter.body, float(lifter.statics(angles).zmp)
    if balance_rows(lifter).at(np.cumsum(angles)).max() > HOLDS:
        low, high = body.heel + body.zmp_margin, body.toe - body.zmp_margin
        raise ImpossibleError(
            f"with {lifter.payload:g} kg the robot is off balance {place}: the ZMP is at "
            f"{zmp:.4f} m, outside {low:.4g} to {high:.4g} m. {advice}",
            "balance",
        )


def explain_no_grip(lifters: list[Lifter], x: float | None, z: float) -> NoReturn:
    """Raise why no posture holds the wrist at (x, z) with each of `lifters` in balance."""
    lifter = lifters[0]
    # The largest distance along many directions is the distance itself, near enough.
    directions = np.pi / 2 + np.linspace(0, 2 * np.pi, 2 if x is None else 32, endpoint=False)
    distance = wrist_rows(lifter, x or 0.0, z, directions)
    nearest = PostureSearch(lifter, distance, floor_rows(lifter)).best()
    if nearest is None:
        raise ImpossibleError("no posture is above the floor. Widen the joints' ranges.", "floor")
    wrist = lifter.points(joint_angles(nearest))[-1]
    miss = float(np.hypot(0.0 if x is None else wrist[0] - x, wrist[1] - z))
    if miss > 4.0 * HOLDS * lifter.height:
        raise ImpossibleError(
            f"the load is {miss:.3g} m out of reach. The wrist gets no nearer than "
            f"({wrist[0]:.3f}, {wrist[1]:.3f}) m. Move the load or widen the joints' ranges.",
            "reach",
        )
    tipping = Rows.joined([balance_rows(each) for each in lifters])
    held = floor_rows(lifter) & wrist_rows(
        lifter, x or 0.0, z, directions[:: 1 if x is None else 8]
    )
    steadiest = PostureSearch(lifter, tipping, held).best()
    for each in lifters:
        if steadiest is not None:
            advice = "Move the load towards the foot, lighten it, or reduce the margin."
            require_balance(each, joint_angles(steadiest), "even in the steadiest grip", advice)
    raise GaveUpError("it found no grip for a load on the edge of its reach. Move it.", "reach")
