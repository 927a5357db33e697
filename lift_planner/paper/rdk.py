"""Repeatedly direct kinematics (RDK): the greedy, static planner of Liu et al. (2010)."""

import itertools
import time

import numpy as np

from lift_planner.body.body import PAPER_BODY, Body
from lift_planner.body.model import GRAVITY, Lifter
from lift_planner.errors import GaveUpError
from lift_planner.planning.check import check_path
from lift_planner.planning.plan import Plan
from lift_planner.planning.reasons import require_strength
from lift_planner.task.task import Limits, Start
from worm_common.arrays import Floats
from worm_common.settings.records import SettingError

MAX_LINKS = 8
MILLIMETRE = 1e-3 / 1.949
"""As a share of the paper's body's height, so that tolerances scale with the body."""
ARRIVED = 5.0 * MILLIMETRE
"""Steps of one degree end up to this far under the top. Any lower is a dead end."""


def plan_rdk(payload: float, start: Start, body: Body = PAPER_BODY, datum: str = "wrist") -> Plan:
    """Raise `datum` (`wrist`, or a joint's name) by the best of 3^n one-degree moves at a time.

    A start that is off balance makes the robot step first. Raise `NoLiftError` at a dead end.
    """
    lifter = Lifter(body, payload)
    posture = start.posture(lifter)
    if posture is None:
        raise SettingError("angles_deg", "the paper's method needs the angles to start from.")
    if lifter.count > MAX_LINKS:
        raise SettingError("method", f"rdk takes up to {MAX_LINKS} links, not {lifter.count}.")
    named = datum.lower() != "wrist" or datum in body.joints
    point = body.index("datum", datum) if named else lifter.count
    if point == 0:
        raise SettingError("datum", f"{datum} stays on the floor. Name a joint that can rise.")
    require_strength(lifter, posture, "at the start")

    from lift_planner.paper.rdk_steps import Chain, greedy_steps

    lower, upper = np.array([link.range_deg for link in body.links]).T.copy()
    chain = Chain(
        *(lifter.lengths, GRAVITY * lifter.moments, lifter.max_torques, lower, upper),
        *(lifter.weight, lifter.foot_moment, body.ankle_height, body.heel, body.toe),
        *(point - 1, MILLIMETRE * lifter.height),
    )
    options = np.array(list(itertools.product((-1, 0, 1), repeat=lifter.count)))
    degrees = np.array(start.angles_deg)
    greedy_steps(chain, degrees, options[:1] * 0)  # compiles, so that the time leaves that out

    began = time.perf_counter()
    turns = options[[len(options) // 2, *greedy_steps(chain, degrees, options)]]
    angles = np.radians(degrees + np.cumsum(turns, axis=0))
    clearance = lifter.clearance(lifter.statics(angles).zmp)
    _require_end(lifter, angles[-1], clearance[-1], point, datum)
    stepping = np.minimum(np.arange(len(angles)), np.argmax(clearance >= 0.0))
    load_x = lifter.points(angles[stepping])[:, -1, 0]
    worst = check_path(lifter, angles, Limits(min(clearance[0], 0.0)))
    if clearance[0] < 0.0:
        check_path(lifter, angles[stepping[-1] :], Limits(0.0))
    return Plan(lifter, angles, load_x[0] - load_x, worst, time.perf_counter() - began)


def _require_end(lifter: Lifter, end: Floats, clearance: float, point: int, datum: str) -> None:
    advice = "Try another start, or the optimal method."
    if clearance < 0.0:
        stuck = f"RDK cannot regain balance: the ZMP stays {-clearance:.3g} m off the foot."
        raise GaveUpError(f"{stuck} {advice}", "balance")
    reached, goal = lifter.points([end, lifter.end])[:, point, 1]
    if reached < goal - ARRIVED * lifter.height:
        stuck = f"RDK is at a dead end, with the {datum} at {reached:.3f} m of {goal:.3f} m."
        raise GaveUpError(f"{stuck} {advice}", "reach")
