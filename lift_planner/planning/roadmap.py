"""A rough way round obstacles, as the solver's first guess.

The solver only slides a path, so the guess decides on which side of a shelf it passes. Random
balanced postures are joined to their neighbours, and only the cheapest way's steps are examined.
Nothing is forbidden outright: a way that grazes something is still a good guess.
"""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from lift_planner.body.model import GRAVITY
from lift_planner.planning.ends import Ends
from lift_planner.planning.route import Route
from lift_planner.planning.rows import joint_angles, pose_of, range_rows, ratio_rows
from worm_common.arrays import Floats

DRAWS, NODES, NEIGHBOURS, PUSHES = 4000, 800, 14, 4
ROUNDS, STEPS = 24, 7
SPREAD = 0.35
"""[rad] by which postures scatter about the straight way."""
TRAP_DEPTH, TRAP_WIDTH = 0.1, 0.5
"""A trap counts as an overlap of so many heights, that fades over so many radians."""
RULE_WEIGHT = 0.15
"""Balance is reckoned in feet and gaps in heights. This brings them to one scale."""
OVERLAP_PRICE, STRAIN_PRICE = 400.0, 8.0
"""A step costs its length, times 1 + these for each body height of overlap and share of strain."""


def rough_way(route: Route, ends: Ends, random: np.random.Generator, traps: list[Floats]) -> Floats:
    """Return poses from the first of `ends` to the last, to be joined by straight lines.

    It shuns the `traps`: poses at which earlier ways proved too narrow.
    """
    drawn = _draw(route, ends, random)
    drawn = drawn[(route.rules() & range_rows(route.lifter)).at(drawn).max(axis=1) < 0.01]
    drawn = _pushed_clear(route, drawn[:NODES])
    tolls = _tolls(route, ends, drawn, traps)
    poses, tolls = np.vstack([ends.first, ends.last, drawn]), np.append([1, 1], tolls)
    points = route.lifter.points(joint_angles(poses)) / route.lifter.height
    places = np.column_stack([points.reshape(len(poses), -1), 2.0 * points[:, -1], 0.1 * poses])
    _, near = KDTree(places).query(places, min(NEIGHBOURS + 1, len(poses)))
    every = np.arange(len(poses))
    # Each end also reaches for every posture, so that there is always some way.
    edges = np.column_stack([np.repeat(every, near.shape[1]), near.ravel()])
    edges = np.vstack([edges, *(np.column_stack([0 * every + end, every]) for end in (0, 1))])
    one, other = np.divmod(np.unique(np.sort(edges, axis=1) @ [len(poses), 1]), len(poses))
    lengths = np.linalg.norm(places[one] - places[other], axis=1) + 1e-9
    lengths *= 1.0 + lengths**2  # a long step is unlikely to be clear
    costs, known = lengths * (tolls[one] + tolls[other]) / 2.0, np.zeros(len(one), dtype=bool)
    costs += lengths * OVERLAP_PRICE * route.gaps.cuts(poses[one], poses[other])
    keys, best = one * len(poses) + other, (np.inf, [0, 1])
    for _ in range(ROUNDS):
        graph = csr_matrix((costs, (one, other)), shape=(len(poses), len(poses)))
        _, before = dijkstra(graph, directed=False, indices=1, return_predecessors=True)
        way = [0]
        while way[-1] != 1:
            way.append(before[way[-1]])
        used = np.searchsorted(keys, np.sort([way[:-1], way[1:]], axis=0).T @ [len(poses), 1])
        fresh = used[~known[used]]
        steps = np.linspace(poses[one[fresh]], poses[other[fresh]], STEPS + 2)[1:-1]
        costs[fresh], known[fresh] = (
            lengths[fresh] * _tolls(route, ends, steps, traps).max(axis=0),
            True,
        )
        best = min(best, (costs[used].sum(), way))
        if not len(fresh):
            break
    return poses[best[1]]


def _draw(route: Route, ends: Ends, random: np.random.Generator) -> Floats:
    """Return postures from anywhere and from near the ends, each tipped at the ankle to balance."""
    lifter, body, margin = route.lifter, route.lifter.body, route.limits.margin
    first, last = joint_angles(ends.first), joint_angles(ends.last)
    along = np.clip(random.uniform(-0.3, 1.3, (DRAWS, 1)), 0.0, 1.0)
    scatter = random.normal(size=(DRAWS, lifter.count)) * random.uniform(0.2, 2.0, (DRAWS, 1))
    angles = np.clip(first + along * (last - first) + SPREAD * scatter, lifter.lower, lifter.upper)
    angles[::2] = random.uniform(lifter.lower, lifter.upper, angles[::2].shape)
    lever = GRAVITY * np.exp(1j * np.cumsum(angles, axis=1)) @ lifter.moments
    moment = random.uniform(body.heel + margin, body.toe - margin, DRAWS) * lifter.weight
    upright = np.arccos(np.clip((moment - lifter.foot_moment) / np.abs(lever), -1.0, 1.0))
    angles[:, 0] += np.angle(np.exp(1j * upright) / lever)
    return pose_of(angles, ends.first[-1])


def _pushed_clear(route: Route, poses: Floats) -> Floats:
    """Push postures out of their worst breach, again and again. That fills the narrow passages."""
    lifter, rules = route.lifter, route.rules()
    broken = np.arange(len(poses))
    for _ in range(PUSHES):
        inputs = np.pad(poses[broken], ((0, 0), (0, 1)))
        gaps, gap_slopes, _ = route.gaps.linearised(poses[broken])
        rows, slopes, _ = rules(inputs)
        values = np.hstack([2.0 * route.gaps.clearance - gaps, RULE_WEIGHT * rows])
        slopes = np.concatenate([gap_slopes, RULE_WEIGHT * slopes], axis=1)[..., :-2]
        # The least turn that mends all of them at once, as far as their slopes tell.
        slopes = slopes * (values > 0.0)[..., None]
        square = slopes.swapaxes(1, 2) @ slopes + 1e-3 * np.eye(lifter.count)
        turns = np.linalg.solve(square, -slopes.swapaxes(1, 2) @ values[..., None])[..., 0]
        angles = joint_angles(poses[broken]) + np.diff(np.clip(turns, -0.4, 0.4), prepend=0.0)
        poses[broken] = pose_of(np.clip(angles, lifter.lower, lifter.upper), poses[0, -1])
        broken = broken[values.max(axis=1) > 0.0]
    return poses


def _tolls(route: Route, ends: Ends, poses: Floats, traps: list[Floats]) -> Floats:
    overlap = (route.gaps.least - route.gaps.gaps(poses)).max(axis=-1, initial=0.0)
    overlap += RULE_WEIGHT * np.maximum(route.rules().at(poses).max(axis=-1), 0.0)
    for trap in traps:
        overlap += TRAP_DEPTH * np.exp(
            -((poses - trap)[..., :-1] ** 2).sum(axis=-1) / TRAP_WIDTH**2
        )
    strain = ratio_rows(route.lifter).at(poses).max(axis=-1) / max(ends.bound, 0.05) - 1.0
    return 1.0 + OVERLAP_PRICE * overlap + STRAIN_PRICE * np.maximum(strain, 0.0)
