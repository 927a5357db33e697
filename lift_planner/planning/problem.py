"""From what the user asks for to a route and its ends."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lift_planner.body.body import Body
from lift_planner.body.model import Lifter
from lift_planner.body.parts import MAX_MASS
from lift_planner.body.solids import default_box, first_arm_link
from lift_planner.errors import ImpossibleError
from lift_planner.planning.constraints.gaps import GapConstraints
from lift_planner.planning.constraints.statics import (
    Constraints,
    at_spot,
    balance_constraints,
    joint_angles,
    pose_of,
    range_constraints,
    ratio_constraints,
    wrist_constraints,
)
from lift_planner.planning.constraints.strains import Strains
from lift_planner.planning.reasons import require_balance, require_room, require_strength
from lift_planner.planning.route import HOLDS, Route
from lift_planner.planning.search.postures import FAR_AWAY, PostureSearch
from lift_planner.solver.effort import Effort
from lift_planner.task.scene import Block
from lift_planner.task.task import Limits, Pace, Start, Task
from lift_planner.task.workspace import MAX_SAG, Box, Workspace
from worm_common.arrays import Floats

END_MARGIN = 0.38
"""The share of the foot that the ZMP keeps from each end, once a gentle lift has come to rest."""
SPARE_MARGIN = 0.008
"""A share of the foot. A gentle lift leaves it at rest, so that it can start and stop."""
MAX_STOOP = np.radians(8.0)
"""At the end the legs and the trunk stay this near to standing, if they can."""
CROUCH_MARGIN, CROUCH_STRAIN_PRICE = 0.25, 0.2
"""The like for a crouch to park in, which must be easy to get into."""
MISJUDGED = (0.9, 1.1)
"""A gentle lift keeps its margin at rest with these shares of its payload too."""
STRAIN_PRICE = 0.05
"""The share of the height that the end posture gives up for a whole share of strain."""
HIGHEST_STARTS = 12
"""The highest posture has few local optima, so it needs fewer starts than a grip."""
CROUCH_ROOM = 3.0
"""A crouch keeps so many times each clearance, so that there is a way into it."""


class End(NamedTuple):
    """One end of a motion: fixed joint `angles`, or a `spot` x + iz [m] for the load.

    At a spot, each of `holders` is a lifter that must stand there, and its ZMP's margin.
    With `ahead`, the robot stands behind the spot.
    """

    angles: Floats | None = None
    spot: complex | None = None
    holders: tuple[tuple[Lifter, float], ...] = ()
    ahead: bool = False

    def constraints(self, lifter: Lifter) -> Constraints | None:
        if self.spot is None:
            return None
        balances = [balance_constraints(*holder) for holder in self.holders]
        behind = Constraints.of(
            -self.spot.real / lifter.height, np.zeros((1, lifter.count)), stance=1.0
        )
        return Constraints.joined([at_spot(lifter, self.spot), *balances, *[behind] * self.ahead])

    def height(self, lifter: Lifter) -> float:
        return float(lifter.points(self.angles)[-1, 1]) if self.spot is None else self.spot.imag  # type: ignore[arg-type]


class Problem(NamedTuple):
    route: Route
    first: End
    last: End

    def poses(self) -> list[Floats | None]:
        """Return the fixed pose of each end, or None."""
        stance = self.route.stance or 0.0
        return [None if end.angles is None else pose_of(end.angles, stance) for end in self[1:]]


def box_for(body: Body, task: Task, heights: list[float]) -> Box | None:
    """Return the task's box. The default one is no taller than its lowest end leaves room for."""
    if not task.collisions:
        return None
    width, height = default_box(body)
    return Box(complex(*(task.box or (width, min([height, *(2.0 * z for z in heights)])))) / 2.0)


def lift_problem(
    lifter: Lifter, start: Start, pace: Pace, task: Task, loose: tuple[Block, ...] = ()
) -> Problem:
    """Return the problem of one lift, or raise `ImpossibleError` if a fixed end rules it out."""
    body, posture = lifter.body, start.posture(lifter)
    stance = None if start.roams else start.stance
    unladen = (
        (Lifter(body, 0.0), Limits.of(body, pace).margin if posture is None else body.zmp_margin),
    )
    first = End(posture, start.spot, unladen * start.balanced_grip, start.roams and task.collisions)
    if posture is not None:
        x, z = lifter.points(posture)[-1] + [start.stance, 0.0]
        require_strength(lifter, posture, "at the start", pace.max_strain)
        for holder in [(lifter, body.zmp_margin), *first.holders]:
            advice = f"This planner does not step: let it choose the grip at {x:.3f},{z:.3f}."
            require_balance(*holder, posture, "at the start", advice)
    last = End()
    if task.place_at is not None:  # the robot lets go there, and must not then fall over
        last = End(None, complex(*task.place_at), unladen)
    elif body.end_deg:
        last = End(lifter.end)
        require_balance(lifter, body.zmp_margin, lifter.end, "at the end", "Choose another end.")
    heights = [end.height(lifter) for end in (first, last) if end is first or task.place_at]
    box = box_for(body, task, heights)
    space = Workspace.around(body, box, task.scene.blocks(), loose) if box else Workspace(body)
    if not pace.fastest and start.spot is not None and space.supports(start.spot):
        first = first._replace(holders=unladen)
    if task.place_at is None and not body.end_deg:
        last = End(_highest(_route(lifter, pace, space, stance, []), pace))
    problem = move_problem(lifter, first, last, pace, space, stance)
    require_room(problem.route.space)
    return problem


def move_problem(
    lifter: Lifter, first: End, last: End, pace: Pace, space: Workspace, stance: float | None
) -> Problem:
    """Return the problem of a motion between two ends. A `stance` [m] of None is free."""
    low, high = sorted([first.height(lifter), last.height(lifter)])
    # A load that starts near the top cannot rise out of its sag.
    if last.spot is not None or high - low > 2.0 * MAX_SAG * lifter.height:
        space = space.above(low)
    route = _route(lifter, pace, space, stance, [first, last])
    if space.box or (not pace.fastest and lifter.payload > 0.0):
        route = replace(route, limits=route.limits._replace(lowest=low))
    return Problem(
        replace(route, grip=first.constraints(lifter), place=last.constraints(lifter)), first, last
    )


def _route(
    lifter: Lifter, pace: Pace, space: Workspace, stance: float | None, ends: list[End]
) -> Route:
    body, limits = lifter.body, Limits.of(lifter.body, pace)
    fixed = np.reshape([end.angles for end in ends if end.angles is not None], (-1, lifter.count))
    spots = [end.spot for end in ends if end.spot is not None]
    space = space.resting_at(spots, fixed, FAR_AWAY * lifter.height if stance is None else stance)
    spare = 0.0 if pace.fastest else SPARE_MARGIN * body.foot
    # An end that the user fixed may stand outside the wide margin, but not outside the narrow one.
    room = lifter.clearance(lifter.statics(fixed).zmp).min(initial=np.inf)
    limits = limits._replace(margin=max(min(limits.margin, room - spare), body.zmp_margin))
    spare = float(np.clip(room - limits.margin, 0.0, spare))
    scaled = None if stance is None else stance / lifter.height
    poses = pose_of(fixed, FAR_AWAY if scaled is None else scaled)
    gaps = GapConstraints.of(space, lifter).allowing(poses)
    misjudged = []
    for share in () if pace.fastest else MISJUDGED:
        other = Lifter(body, min(share * lifter.payload, MAX_MASS))
        room = other.clearance(other.statics(fixed).zmp).min(initial=np.inf)
        misjudged.append((other, min(limits.margin, room)))
    degree = 3 if pace.fastest else 4
    heavier = misjudged[-1][0] if misjudged else None
    strains = Strains.of(lifter, limits.max_strain, heavier, gaps, poses)
    return Route(
        lifter,
        limits,
        space,
        gaps,
        strains,
        degree,
        scaled,
        spare=spare,
        misjudged=tuple(misjudged),
        effort=Effort(len(gaps)),
    )


def crouch(lifter: Lifter, pace: Pace, space: Workspace, stance: float) -> Floats | None:
    """Return the joint angles with the lowest centre of mass that are balanced and clear."""
    route = _route(lifter, pace, space, stance, [])
    height = Constraints.of(0.0, -1j * lifter.moments[None] / (lifter.height * lifter.body.mass))
    ratios = ratio_constraints(lifter).scaled(CROUCH_STRAIN_PRICE)
    cost = replace(ratios, cos=ratios.cos + height.cos, sin=ratios.sin + height.sin)
    rules = route.standing() & balance_constraints(lifter, CROUCH_MARGIN * lifter.body.foot)
    gaps = route.gaps
    roomy = replace(gaps, clearance=CROUCH_ROOM * gaps.clearance, least=CROUCH_ROOM * gaps.least)
    best = PostureSearch(route, cost, rules, roomy).best()
    return None if best is None else np.clip(joint_angles(best), lifter.lower, lifter.upper)


def _highest(route: Route, pace: Pace) -> Floats:
    """Return the joint angles that hold the load highest: straight up, if that keeps the rules."""
    lifter = route.lifter
    middle = 0.0 if pace.fastest else END_MARGIN * lifter.body.foot
    erect = np.append(np.pi / 2.0, np.zeros(lifter.count - 1))
    pose = pose_of(erect, FAR_AWAY if route.stance is None else route.stance)
    # Each torque's share, times a small price, is added to the load's depth.
    ratios, depth = (
        ratio_constraints(lifter).scaled(STRAIN_PRICE),
        wrist_constraints(lifter, 0.0, [-np.pi / 2]),
    )
    cost = replace(ratios, cos=ratios.cos + depth.cos, sin=ratios.sin + depth.sin)
    legs = np.eye(lifter.count)[: first_arm_link(lifter.body)]
    at_rest = np.cumsum(np.radians(lifter.body.rest_posture_deg))
    upright = Constraints.of(-legs @ at_rest, linear=legs).both_ways().shifted(-MAX_STOOP)
    for posture in (
        [upright, balance_constraints(lifter, middle)],
        [balance_constraints(lifter, middle)],
        [],
    ):
        rules = Constraints.joined([route.standing(), *posture])
        clear = (route.gaps.lacking(pose) <= 0.0).all()
        if clear and (rules & range_constraints(lifter)).at(pose).max() < HOLDS:
            return erect
        if (best := PostureSearch(route, cost, rules).best(starts=HIGHEST_STARTS)) is not None:
            return np.clip(joint_angles(best), lifter.lower, lifter.upper)
    raise ImpossibleError(
        "no posture at all holds the box in balance, with room all round. Use a smaller box or a "
        "lighter load, or stand further from the scene.",
        "collision" if len(route.gaps) else "balance",
    )
