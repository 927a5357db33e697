"""The postures that can be reached from a motion's two ends without a step, by random walks.

The solver only slides a path, so its guess decides on which side of a shelf it passes. Walkers go
from postures that are already reached towards others, and slide along whatever they meet. That
takes them through narrow passages, which random postures would seldom hit.
"""

import itertools

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from lift_planner.planning.constraints.statics import pose_of, range_constraints
from lift_planner.planning.route import Route
from lift_planner.solver.interior_point import together
from lift_planner.solver.spline import evenly
from worm_common.arrays import Floats, Ints

FIRST, LAST, ISLAND = range(3)
"""Camps: joined to a first pose, to a last one, or to neither."""
WALKERS, STRIDES, EXPLORERS = 72, 9, 24
"""In a round so many take so many steps, and so many more set out from what was just added."""
STRIDE, TOUCH, TOLERANCE = 0.3, 0.15, 0.004
"""[rad]: the longest step, the distance at which two postures join, and the breach allowed."""
BEND = 0.3
"""A step aims this much times its square inside each rule, since the rules are curved."""
NEAREST_RULES, YIELD = 10, 0.003
"""A step heeds so many rules, and its aim has this weight beside each."""
COST = 2.2
"""Of an input of a walker's step, beside one of the solver's: walkers heed every pair."""
FLATTEST = 0.02
"""Added to each rule's slope, since some are flat."""
SCOUTS = 300
"""So many of a camp's newest postures look for the other camps."""
WANDER = 0.9
"""[rad] from a known posture to a random aim, in each link."""
BLURS = (6.0, 6.0, 6.0, 4.0, 4.0, 3.0, 3.0, 2.0, 2.0, 1.0)
"""Steps along a way over which it is pulled straight, round after round."""
ROUGHLY_NEAREST = 0.3
"""A neighbour may be this share farther than the nearest, which makes the search much quicker."""
LONGER, SHORTER, STUCK = 1.5, 0.5, 0.15
"""A walker's stride grows by the first after a step, and shrinks by the second after a miss. It
takes another aim once the rules leave it under the third share of its stride."""


class Flood:
    """`poses`, each with the number of its connected group in `groups`, and its camp in `camps`."""

    def __init__(self, route: Route, random: np.random.Generator) -> None:
        self.route, self._random = route, random
        self._rules = route.rules() & range_constraints(route.lifter)
        self.poses = np.zeros((0, route.lifter.count + 1))
        self._steps = np.zeros((0, 2), int)
        self._roots: list[Ints] = [np.zeros(0, int)] * 3
        self._fresh: list[int] = []
        self._trees: list[tuple[Ints, KDTree]] = []
        self._meetings: list[tuple[Ints, Ints, Floats]] = []
        self.groups = self.camps = np.zeros(0, int)

    def add(self, poses: Floats, camp: int) -> None:
        """Walk from these poses too, at the flood's own stance."""
        poses = np.column_stack([poses[:, :-1], np.full(len(poses), self.route.stance)])
        self._roots[camp] = np.append(self._roots[camp], len(self.poses) + np.arange(len(poses)))
        self._fresh += self._roots[camp][len(self._roots[camp]) - len(poses) :].tolist()
        self.poses = np.vstack([self.poses, poses])

    def spread(self, ceiling: float) -> Floats | None:
        """Walk on with strains up to `ceiling`. Return a way from end to end, once there is one."""
        meetings = self._meet()
        if not self._joined():
            self._walk(*self._aims(meetings), ceiling)
            self._meet()
        return self._straightened(self._shortest(), ceiling) if self._joined() else None

    def _meet(self) -> list[tuple[Ints, Ints, Floats]]:
        """Join the groups that touch. Return scouts, their nearest in other camps, and how far."""
        if len(self.camps) == len(self.poses):
            return self._meetings
        self._label()
        members = [own for camp in range(3) if len(own := np.flatnonzero(self.camps == camp))]
        self._trees = [(own, KDTree(self.poses[own], balanced_tree=False)) for own in members]
        self._meetings = []
        for (own, tree), (others, _) in itertools.permutations(self._trees, 2):
            scouts = others[-SCOUTS:]
            apart, nearest = tree.query(self.poses[scouts], eps=ROUGHLY_NEAREST)
            self._meetings.append((scouts, own[nearest], apart))
            touching = np.column_stack([scouts, own[nearest]])[apart < TOUCH]
            self._steps = np.vstack([self._steps, touching])
        if (self.camps == ISLAND).any():
            own, tree = self._trees[-1]
            pairs = own[tree.query_pairs(TOUCH, output_type="ndarray")]
            apart = self.groups[pairs[:, 0]] != self.groups[pairs[:, 1]]
            self._steps = np.vstack([self._steps, pairs[apart]])
        self._label()
        return self._meetings

    def _graph(self) -> csr_matrix:
        one, other = self._steps.T
        lengths = np.linalg.norm(self.poses[one] - self.poses[other], axis=1) + 1e-9
        return csr_matrix((lengths, (one, other)), shape=(len(self.poses),) * 2)

    def _label(self) -> None:
        self.groups = connected_components(self._graph(), directed=False)[1]
        self.camps = np.full(len(self.poses), ISLAND)
        for camp in LAST, FIRST:
            self.camps[np.isin(self.groups, self.groups[self._roots[camp]])] = camp

    def _joined(self) -> bool:
        return bool((self.camps[self._roots[LAST]] == FIRST).any())

    def _aims(self, meetings: list[tuple[Ints, Ints, Floats]]) -> tuple[Ints, Floats]:
        """Return where walkers begin and where they head: half for other camps, half anywhere."""
        random, lifter, starts, aims = self._random, self.route.lifter, [], []
        count = WALKERS // (2 * len(meetings))
        for scouts, nearest, apart in meetings:
            closest = np.argsort(apart * random.uniform(0.5, 1.5, len(apart)) ** 2)[: count // 2]
            chosen = np.append(closest, random.integers(len(apart), size=count // 3))
            starts.append(nearest[chosen])
            aims.append(self.poses[scouts[chosen]])
        count = (WALKERS - sum(map(len, starts))) // len(self._trees)
        for own, tree in self._trees:
            angles = random.uniform(lifter.lower, lifter.upper, (count, lifter.count))
            anywhere = pose_of(angles, self.poses[0, -1])
            anywhere[::2] = self._wandered(self.poses[random.choice(own, count)[::2]])
            starts.append(own[tree.query(anywhere, eps=ROUGHLY_NEAREST)[1]])
            aims.append(anywhere)
        if self._fresh:
            starts.append(np.resize(self._fresh, EXPLORERS))
            aims.append(self._wandered(self.poses[starts[-1]]))
            self._fresh = []
        return np.concatenate(starts), np.concatenate(aims)

    def _wandered(self, poses: Floats) -> Floats:
        return poses + _no_step(self._random.normal(0.0, WANDER, poses[:, :-1].shape))

    def _walk(self, at: Ints, aims: Floats, ceiling: float) -> None:
        walkers, count = _Walkers(self, self.poses[at], ceiling), len(self.poses)
        poses, steps = [self.poses], [self._steps]
        for _ in range(STRIDES):
            moved, stuck = walkers.towards(aims)
            reached = count + np.arange(moved.sum())
            poses.append(walkers.poses[moved])
            steps.append(np.column_stack([at[moved], reached]))
            at[moved], count = reached, count + len(reached)
            aims[stuck] = self._wandered(walkers.poses[stuck])
        self.poses, self._steps = np.vstack(poses), np.vstack(steps)

    def _shortest(self) -> Floats:
        lengths, before, _ = dijkstra(
            self._graph(), False, self._roots[LAST], return_predecessors=True, min_only=True
        )
        way = [min(self._roots[FIRST], key=lengths.__getitem__)]
        while before[way[-1]] >= 0:
            way.append(before[way[-1]])
        return self.poses[way]

    def _straightened(self, way: Floats, ceiling: float) -> Floats:
        for blur in BLURS:
            length = np.linalg.norm(np.diff(way, axis=0), axis=1).sum()
            way = evenly(way, int(length / TOUCH) + 3)
            walkers = _Walkers(self, way[1:-1], ceiling)
            aims = gaussian_filter1d(way, blur, axis=0, mode="nearest")[1:-1]
            walkers.towards(aims)
            way[1:-1] = walkers.poses
        return way

    def nearest_rules(self, poses: Floats, ceiling: float) -> tuple[Floats, Floats]:
        """Return how far [rad] each pose is past its nearest rules, and their slopes."""
        route = self.route
        constraints = together(self._rules, route.strains.shifted(-ceiling), route.gaps.roughly)
        values, slopes, _ = constraints(np.pad(poses, ((0, 0), (0, 1))))
        route.effort.spend(COST * poses.size)
        slopes = slopes[..., :-2]
        steepness = np.sqrt(np.einsum("pri,pri->pr", slopes, slopes)) + FLATTEST
        values = values / steepness
        kept = np.arange(len(poses))[:, None], np.argsort(-values, axis=1)[:, :NEAREST_RULES]
        return values[kept], slopes[kept] / steepness[kept][..., None]


class _Walkers:
    def __init__(self, flood: Flood, poses: Floats, ceiling: float) -> None:
        self.poses, self._flood, self._ceiling = poses.copy(), flood, ceiling
        self._past, self._slopes = flood.nearest_rules(poses, ceiling)
        self._strides = np.full((len(poses), 1), STRIDE)

    def towards(self, aims: Floats) -> tuple[np.ndarray, np.ndarray]:
        """Take one step each. Return who has moved, and who can get no nearer."""
        strides, slopes = self._strides, self._slopes
        step = wanted = _at_most((aims - self.poses)[:, :-1], strides)
        past = self._past + BEND * (wanted**2).sum(axis=1, keepdims=True)
        met = np.zeros(past.shape, bool)
        for done in range(4):  # least squares on the rules that the step would break
            met = (past + (slopes @ step[..., None])[..., 0] > 0.0) | (met & (done > 1))
            across = (slopes * met[..., None]).swapaxes(1, 2)
            square = across @ slopes + YIELD * np.eye(step.shape[1])
            pull = YIELD * wanted[..., None] - across @ past[..., None]
            step = np.linalg.solve(square, pull)[..., 0]
        tried = self.poses + _no_step(_at_most(step, strides))
        past, slopes = self._flood.nearest_rules(tried, self._ceiling)
        # One that begins past a rule may work its way out.
        moved = past[:, 0] < np.maximum(TOLERANCE, 0.5 * self._past[:, 0])
        self.poses[moved], self._past[moved] = tried[moved], past[moved]
        self._slopes[moved] = slopes[moved]
        self._strides = np.where(
            moved[:, None], np.minimum(LONGER * strides, STRIDE), SHORTER * strides
        )
        return moved, np.linalg.norm(step, axis=1) < STUCK * strides[:, 0]


def _at_most(steps: Floats, lengths: Floats) -> Floats:
    return steps * lengths / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), lengths)


def _no_step(turns: Floats) -> Floats:
    """Return changes of pose that leave the stance as it is."""
    return np.pad(turns, ((0, 0), (0, 1)))
