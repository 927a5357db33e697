"""The best single postures under a route's rules, each found from many starts at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lift_planner.planning.constraints.gaps import GapConstraints
from lift_planner.planning.constraints.statics import Constraints, pose_of, range_constraints
from lift_planner.planning.constraints.strains import Strains
from lift_planner.planning.route import HOLDS, Route
from lift_planner.solver.interior_point import Blocks, Evaluate, minimise, together
from lift_planner.solver.spline import Spline
from worm_common.arrays import Floats, Ints

CLOUD = 4096
STARTS = 32
POOL = 12
"""Starts are chosen from this many times as many promising postures."""
BARRIER, HINT_BARRIER = 3e-2, 1e-3
"""A high first barrier lets a start roam. It would push a good one out of a narrow place."""
RULE_PRICE, GATE_PRICE = 0.5, 6.0
"""What a start's breach adds to its score: of a rule, and of its gate or a gap."""
FAR_AWAY = -100.0
"""A stance, in body heights, at which no scene matters."""
LAST_BARRIER, ITERATIONS, HEADROOM = 1e-5, 40, 0.3
"""Many starts are solved at once, so each is solved coarsely. Its cost begins the third over its
guess's, so that the first steps are free."""
TO_THE_ENDS = 0.6
"""The beta distribution of the cloud's angles. They gather at the ends of their ranges, as the best
postures do."""


class Postures(NamedTuple):
    """Poses, best first, and the value reached at each, infinite where a rule is broken."""

    poses: Floats
    values: Floats

    def within(self, most: float) -> "Postures":
        return Postures(self.poses[self.values <= most], self.values[self.values <= most])


class PostureSearch:
    """Minimises the largest of the `cost` constraints, within the route's rules or else these.

    With `strongest`, the route's strains stay under that too.
    """

    def __init__(
        self,
        route: Route,
        cost: Constraints | Strains,
        rules: Constraints | None = None,
        gaps: GapConstraints | None = None,
        strongest: float | None = None,
        seed: int = 0,
    ) -> None:
        lifter, rules = route.lifter, route.standing() if rules is None else rules
        self._effort = route.effort
        self._cost, self._rules = cost, rules & range_constraints(lifter)
        self._gaps, self._roams = route.gaps if gaps is None else gaps, route.stance is None
        self._strains = [] if strongest is None else [route.strains.shifted(-strongest)]
        spread = np.random.default_rng(seed).beta(TO_THE_ENDS, TO_THE_ENDS, (CLOUD, lifter.count))
        angles = lifter.lower + spread * (lifter.upper - lifter.lower)
        self._cloud = pose_of(angles, FAR_AWAY if route.stance is None else route.stance)
        self._scores = _largest(cost, self._cloud) + RULE_PRICE * _broken(rules, self._cloud)

    def through(
        self, gates: list[Constraints], starts: list[int], hints: Sequence[Floats] = ()
    ) -> list[Postures]:
        """Return the local optima that also meet each gate. `hints` are more starts for each.

        Those that break a rule come last, and the least breach first.
        """
        seeds, barriers = [], []
        for index, (gate, count) in enumerate(zip(gates, starts, strict=True)):
            own = [*hints[index]] if index < len(hints) else []
            seeds.append([*own, *self._seeds(gate, count)])
            barriers += [HINT_BARRIER] * len(own) + [BARRIER] * count
        starts = [len(own) for own in seeds]
        which = np.repeat(range(len(gates)), starts)[:, None]
        poses, values, breaches = self._solve(
            np.concatenate(seeds)[:, None], gates, which, np.array(barriers)
        )
        groups = np.split(np.arange(len(poses)), np.cumsum(starts)[:-1])
        orders = [own[np.lexsort([breaches[own], values[own]])] for own in groups]
        return [Postures(poses[order, 0], values[order]) for order in orders]

    def best(self, gate: Constraints | None = None, starts: int = STARTS) -> Floats | None:
        """Return the best pose, or None if none meets the rules."""
        anywhere = Constraints.of(-1.0, np.zeros((1, self._cloud.shape[1] - 1)))
        [found] = self.through([anywhere if gate is None else gate], [starts])
        return found.poses[0] if np.isfinite(found.values[0]) else None

    def from_one_stance(self, seeds: Floats, gates: list[Constraints]) -> Postures:
        """Return sets of poses (k, gates, pose), each of which meets the gates without a step."""
        seeds = seeds.copy()
        seeds[..., -1] = seeds[..., -1].mean(axis=1, keepdims=True)
        poses, values, _ = self._solve(seeds, gates, np.indices(seeds.shape[:2])[1])
        return Postures(poses[np.argsort(values)], np.sort(values))

    def _solve(
        self,
        seeds: Floats,
        gates: list[Constraints],
        which: Ints,
        barrier: Floats | float = BARRIER,
    ) -> tuple[Floats, Floats, Floats]:
        """Each of `seeds` (problems, poses, pose) must meet the gate that `which` names."""
        batch, count, joints = *seeds.shape[:2], seeds.shape[2] - 1
        inputs = Spline(count, 1).inputs(np.arange(count)[:, None], np.ones((count, 1, 1)), joints)
        cost = self._cost.minimised()
        shared: list[Evaluate] = (
            [cost & self._rules] if isinstance(cost, Constraints) else [cost, self._rules]
        )
        shared += [*self._strains, *[self._gaps.roughly] * bool(len(self._gaps))]

        def groups(problems: Ints) -> list[Blocks]:
            return [Blocks(*inputs, together(*shared, _stacked(gates, which[problems])))]

        highest = self._cost.at(seeds).max(axis=(1, 2))
        x, violation, _, work = minimise(
            groups(np.arange(batch)),
            np.column_stack(
                [seeds[..., :-1].reshape(batch, -1), seeds[:, 0, -1], highest + HEADROOM]
            ),
            np.append(np.ones(count * joints, dtype=bool), [self._roams, True]),
            barrier=(barrier, LAST_BARRIER),
            iterations=ITERATIONS,
            narrowed=groups,
        )
        self._effort.spend(work)
        stances = np.repeat(x[:, None, -2:-1], count, axis=1)
        poses = np.concatenate([x[:, :-2].reshape(batch, count, joints), stances], axis=-1)
        values = np.where(violation < HOLDS, self._cost.at(poses).max(axis=(1, 2)), np.inf)
        return poses, values, violation

    def _seeds(self, gate: Constraints, count: int) -> Floats:
        """Return promising postures near the gate that are far from each other."""
        cloud, by_stance = self._cloud, gate.linear[:, -2]
        if self._roams and (both := by_stance * np.isin(-gate.offset, gate.offset)).any():
            cloud = cloud.copy()  # stand where the constraints that hold both ways are met
            cloud[:, -1] -= gate.at(cloud) @ both / max(float(both @ both), 1.0)
        scores = self._scores + GATE_PRICE * _broken(gate, cloud)
        order = np.argsort(scores)[: 2 * POOL * count]
        self._effort.spend(CLOUD / 8 + 3 * len(order))
        overlap = -self._gaps.gaps(cloud[order]).min(axis=1, initial=0.0)
        pool = cloud[order[np.argsort(scores[order] + GATE_PRICE * overlap)[: POOL * count]]]
        return far_apart(pool, count)


def far_apart(pool: Floats, count: int) -> Floats:
    """Return the first pose of a pool, and again and again the farthest from all so far."""
    chosen, distance = [0], np.full(len(pool), np.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, ((pool - pool[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(int(distance.argmax()))
    return pool[chosen]


def _largest(constraints: Constraints | Strains, poses: Floats) -> Floats:
    return np.ascontiguousarray(constraints.at(poses).T).max(axis=0)


def _broken(constraints: Constraints, poses: Floats) -> Floats:
    return np.maximum(_largest(constraints, poses), 0.0)


def _stacked(gates: list[Constraints], which: np.ndarray) -> Constraints:
    """Return the gates numbered (problems, blocks), filled up with constraints that always hold."""
    size, inputs = max(len(gate.offset) for gate in gates), gates[0].cos.shape[-1]
    weights, offset = np.zeros((3, len(gates), size, inputs)), np.full((len(gates), size), -1.0)
    for index, gate in enumerate(gates):
        weights[:, index, : len(gate.offset)] = gate.cos, gate.sin, gate.linear
        offset[index, : len(gate.offset)] = gate.offset
    return Constraints(weights[0, which], weights[1, which], weights[2, which], offset[which])
