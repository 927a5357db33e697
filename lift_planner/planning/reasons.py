"""Why a lift is impossible: the limit that a posture it must pass cannot meet."""

from typing import NoReturn

import numpy as np

from lift_planner.body.model import Lifter
from lift_planner.errors import GaveUpError, ImpossibleError
from lift_planner.planning.check import LENGTH_TOLERANCE
from lift_planner.planning.constraints.statics import (
    Constraints,
    at_spot,
    balance_constraints,
    floor_constraints,
    joint_angles,
    pose_of,
    ratio_constraints,
    wrist_constraints,
)
from lift_planner.planning.constraints.strains import RESERVE
from lift_planner.planning.route import HOLDS, Path, Route
from lift_planner.planning.search.ends import Ends
from lift_planner.planning.search.postures import STARTS, Postures, PostureSearch
from lift_planner.task.workspace import Workspace
from worm_common.arrays import Floats

TIGHT = 2e-3
"""[heights] of room to spare, under which a pair is named as what makes a way narrow."""
DIRECTIONS = 32
"""The largest distance along so many directions is the distance itself, to 0.5%."""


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


def require_reserve(route: Route, pose: Floats, place: str) -> None:
    """Raise `ImpossibleError` if this pose overloads a joint, as planned or with a heavier load."""
    lifter = route.lifter
    require_strength(lifter, joint_angles(pose), place, route.limits.max_strain)
    if (spent := route.strains.reserve().at(pose)).max(initial=0.0) > 1.0:
        heavier, joint = route.misjudged[-1][0], int(spent.argmax()) % lifter.count
        share = heavier.statics(joint_angles(route.gaps.sagging(pose))).ratios[:, joint].max()
        raise ImpossibleError(
            f"if the load is {heavier.payload:.4g} kg and not {lifter.payload:g}, "
            f"{lifter.body.joints[joint]} needs {share:.1%} of its torque {place}. A plan may "
            f"take {RESERVE:.0%}. Lighten the load or raise that joint's torque limit.",
            lifter.body.joints[joint],
        )


def explain_wall(route: Route, doors: Postures) -> NoReturn:
    """Raise why the best of the postures that every motion must pass one of is not good enough."""
    lifter, pose = route.lifter, doors.poses[0]
    x, z = lifter.points(joint_angles(pose))[-1] + [pose[-1] * lifter.height, 0.0]
    where = f"with the hands at {x:.2f},{z:.2f}"
    if np.isfinite(doors.values[0]):
        require_reserve(route, pose, f"at the least on any way through, {where}")
    short = route.gaps.lacking(pose)
    tight = [route.space.pairs[k].name for k in np.argsort(-short)[:2] if short[k] > -TIGHT]
    raise ImpossibleError(
        f"no way from the start to the end is both clear and balanced. The widest is too narrow "
        f"{where}{', for ' * bool(tight)}{', and for '.join(tight)}. Make room, stand further "
        "back, or use a smaller box.",
        "collision" if tight else "balance",
    )


def require_balance(lifter: Lifter, margin: float, angles: Floats, place: str, advice: str) -> None:
    """Raise `ImpossibleError` if the ZMP of this posture is past the `margin` [m]."""
    body, zmp = lifter.body, float(lifter.statics(angles).zmp)
    if balance_constraints(lifter, margin).at(pose_of(angles)).max() > HOLDS:
        raise ImpossibleError(
            f"with {lifter.payload:g} kg the robot is off balance {place}: the ZMP is at "
            f"{zmp:.4f} m, outside {body.heel + margin:.4g} to {body.toe - margin:.4g} m. {advice}",
            "balance",
        )


def require_room(space: Workspace) -> None:
    """Raise `ImpossibleError` if things overlap at an end that the user fixed."""
    worst = min(space.pairs, key=lambda pair: pair.resting, default=None)
    if worst and worst.resting < -LENGTH_TOLERANCE * space.body.height:
        raise ImpossibleError(
            f"{worst.name} overlap by {-worst.resting:.3g} m at the start or the end. "
            "Positions are of the box's centre. Move it, or use a smaller box.",
            "collision",
        )


def steadiest_grip(route: Route, spot: complex, holders: list[tuple[Lifter, float]]) -> Floats:
    """Return a pose with the wrist at `spot` and each lifter in its margin, or raise why none."""
    lifter, bare = route.lifter, route.gaps.only(np.zeros(len(route.gaps), dtype=bool))
    floor, held = floor_constraints(lifter), at_spot(lifter, spot)
    where = f"at {spot.real:g},{spot.imag:g}"
    roams = route.stance is None
    directions = np.pi / 2 + np.linspace(0, 2 * np.pi, 2 if roams else DIRECTIONS, endpoint=False)
    nearest = PostureSearch(route, wrist_constraints(lifter, spot, directions), floor, bare).best()
    if nearest is None:
        raise ImpossibleError("no posture is above the floor. Widen the joints' ranges.", "floor")
    x, z = lifter.points(joint_angles(nearest))[-1] + [(route.stance or 0.0) * lifter.height, 0.0]
    miss = abs(complex(spot.real if roams else x, z) - spot)
    if miss > 4.0 * HOLDS * lifter.height:
        raise ImpossibleError(
            f"the load {where} is {miss:.3g} m out of reach. The wrist gets no nearer than "
            f"({x:.3f}, {z:.3f}) m. Move the load or widen the joints' ranges.",
            "reach",
        )
    tipping = Constraints.joined([balance_constraints(*holder) for holder in holders])
    clear = PostureSearch(route, tipping, floor).best(held, 2 * STARTS) if len(route.gaps) else None
    steadiest = (
        clear if clear is not None else PostureSearch(route, tipping, floor, bare).best(held)
    )
    if steadiest is None:
        raise GaveUpError("it found no grip for a load on the edge of its reach. Move it.", "reach")
    if clear is None and len(route.gaps):
        short = route.gaps.lacking(steadiest)
        raise ImpossibleError(
            f"no posture holds the box {where} with room all round. In the steadiest, "
            f"{route.space.pairs[short.argmax()].name} are {short.max() * lifter.height:.3g} m too "
            "near. Move the load, or use a smaller box.",
            "collision",
        )
    place = f"even in the steadiest {'clear ' * (clear is not None)}grip {where}"
    for holder in holders:
        advice = "Move the load towards the foot, lighten it, or reduce the margin."
        require_balance(*holder, joint_angles(steadiest), place, advice)
    return steadiest


def explain_no_ends(route: Route) -> NoReturn:
    """Raise why there is no lift, though each end can be held by itself."""
    if route.stance is None and (route.place is not None or route.space.blocks):
        raise ImpossibleError(
            "no one stance serves both the start and the end, and this planner does not step. "
            "Bring them nearer to each other.",
            "reach",
        )
    raise GaveUpError("it found no grip for a load on the edge of its reach. Move it.", "reach")


def explain_no_path(route: Route, ends: list[Ends], path: Path) -> None:
    """Raise `ImpossibleError` if the place where the best `path` fails is one that no lift avoids.

    Between the `ends`, each joint passes every height, and each link every tilt. So hold each
    such figure as it is at that place, and search all the postures that have it.
    """
    lifter, poses, ratios = route.lifter, path.poses(), ratio_constraints(route.lifter)
    worst = poses[ratios.at(poses).max(axis=1).argmax()]
    heights, tilts = (
        floor_constraints(lifter).scaled(-1.0),
        Constraints.of(0.0, linear=np.eye(lifter.count)),
    )
    names = [*lifter.body.joints[1:], "the load"]
    places = [
        f"{n} at {lifter.height * z:.3g} m" for n, z in zip(names, heights.at(worst), strict=True)
    ]
    places += [
        f"the link after {joint} at {tilt:.0f} degrees"
        for joint, tilt in zip(lifter.body.joints, np.degrees(worst), strict=False)
    ]
    figures = heights & tilts
    figures = figures.shifted(-figures.at(worst))
    pairs = np.array([(each.first, each.last) for each in ends])
    crossed = np.flatnonzero((figures.at(pairs).prod(axis=1) < 0.0).all(axis=0))
    if not len(crossed):
        return
    gates = [figures.only([int(figure)]).both_ways() for figure in crossed]
    if route.stance is None:  # the robot must pass there without a step
        assert route.grip is not None
        search = PostureSearch(route, ratios)
        last = (
            route.place
            or Constraints.of(-ends[0].last[:-1], linear=np.eye(lifter.count)).both_ways()
        )
        found = []
        for gate, alone in zip(
            gates, search.through(gates, [STARTS // 2] * len(gates)), strict=True
        ):
            middles = np.vstack([alone.poses, worst])
            seeds = np.stack(
                [np.insert(pairs[k % len(pairs)], 1, m, axis=0) for k, m in enumerate(middles)]
            )
            seeds[..., -1] = seeds[:, :1, -1]
            shared = search.from_one_stance(seeds, [route.grip, gate, last])
            found.append(shared._replace(poses=shared.poses[:, 1]))
    else:
        found = PostureSearch(route, ratios).through(gates, [STARTS] * len(gates))
    best, figure = max(zip(found, crossed, strict=True), key=lambda pair: pair[0].values[0])
    if np.isinf(best.values[0]):
        raise ImpossibleError(
            f"the lift must pass with {places[figure]}, where no posture is balanced. "
            "Lighten the load or reduce the margin.",
            "balance",
        )
    place = f"in the best posture with {places[figure]}"
    require_strength(lifter, joint_angles(best.poses[0]), place, route.limits.max_strain)
