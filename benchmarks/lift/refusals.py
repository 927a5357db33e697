"""Is a refusal true? python -m benchmarks.lift.refusals ROBOT SEED [SEED ...]

It looks for a way with none of the planner's searches or slopes: scipy's SLSQP from uniform random
starts for the ends, and then RRT-Connect between them. The limits are the planner's own. Seeds
that the planner can lift show how often this search finds a way that exists.
"""

import sys

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from benchmarks.lift.quality import seeded_job, seeded_robot
from lift_planner import Lifter, NoLiftError, Pace, plan_lift
from lift_planner.planning.constraints.statics import pose_of, range_constraints
from lift_planner.planning.problem import lift_problem

STARTS, STANCES, ROUNDS, BRANCHES, STRIDES = 100, 3, 120, 400, 8
STRIDE, FINE = 0.06, 0.005
"""[rad] between the postures that a tree checks, and between those of a way that it has found."""
MET, NUDGE = 1e-4, 1e-6


def breaches(route, poses, gate=None):
    """Return how far poses are past each limit: shares of a foot, a torque or a fifth of a body."""
    rules = route.rules() & range_constraints(route.lifter)
    parts = [rules.at(poses), route.strains.at(poses) - 1.0, 5.0 * route.gaps.lacking(poses)]
    return np.concatenate([*parts, *([5.0 * gate.at(poses)] if gate else [])], axis=-1)


def anywhere(route, count, random):
    lifter = route.lifter
    return pose_of(random.uniform(lifter.lower, lifter.upper, (count, lifter.count)))


def ends_within_limits(route, gate, spot, stance, random):
    """Return the poses that meet `gate`, of all that were reached. A `stance` of None is free."""
    size = route.lifter.count + 1

    def slopes(x):
        values = breaches(route, x[:-1] + NUDGE * np.eye(size + 1, size, k=-1), gate)
        return np.column_stack([(values[0] - values[1:]).T / NUDGE, np.ones(values.shape[1])])

    limits = {"type": "ineq", "fun": lambda x: x[-1] - breaches(route, x[:-1], gate), "jac": slopes}
    bounds = [(None, None)] * (size - 1) + [(stance, stance), (0.0, None)]
    starts = anywhere(route, STARTS, random)
    behind = spot.real / route.lifter.height - random.uniform(0.0, 0.4, STARTS)
    starts[:, -1] = behind if stance is None else stance
    found = [
        minimize(
            lambda x: (x[-1], np.eye(size + 1)[-1]),
            np.append(start, breaches(route, start, gate).max()),
            jac=True,
            method="SLSQP",
            bounds=bounds,
            constraints=limits,
            options={"maxiter": 40},
        ).x[:-1]
        for start in starts
    ]
    return np.array(found)[breaches(route, np.array(found), gate).max(axis=1) < MET]


def joined(route, roots, random):
    """Grow a tree from each end, and return the worst breach on a way that joins them, or None."""
    trees = [(poses, np.full(len(poses), -1)) for poses in roots]
    for turn in range(ROUNDS):
        (poses, parents), (others, their_parents) = trees[turn % 2], trees[1 - turn % 2]
        aims = anywhere(route, BRANCHES, random)
        aims[::3] = others[random.integers(len(others), size=len(aims[::3]))]
        newest = poses[-5 * BRANCHES :]
        aims[1::3] = random.normal(newest[random.integers(len(newest), size=len(aims[1::3]))], 0.4)
        aims[:, -1] = poses[0, -1]
        at = KDTree(poses, balanced_tree=False).query(aims, eps=1.0)[1]
        for _ in range(STRIDES):
            step = aims - poses[at]
            step *= STRIDE / np.maximum(np.linalg.norm(step, axis=1, keepdims=True), STRIDE)
            sound = breaches(route, poses[at] + step).max(axis=1, initial=0.0) < MET
            # A blocked branch tries another direction, so that it can work its way along a limit.
            aims[~sound, :-1] = random.normal(poses[at[~sound], :-1], 0.3)
            count, parents = len(poses), np.append(parents, at[sound])
            poses = np.vstack([poses, (poses[at] + step)[sound]])
            at[sound] = count + np.arange(sound.sum())
        trees[turn % 2] = poses, parents
        apart, nearest = KDTree(others, balanced_tree=False).query(poses[at], eps=1.0)
        for branch in np.argsort(apart)[:20]:
            if worst_between(route, poses[at[branch]], others[nearest[branch]], STRIDE) < MET:
                there = to_root(poses, parents, at[branch])[::-1]
                way = np.vstack([there, to_root(others, their_parents, nearest[branch])])
                return max(worst_between(route, *way[k : k + 2], FINE) for k in range(len(way) - 1))
    return None


def to_root(poses, parents, index):
    way = [index]
    while parents[way[-1]] >= 0:
        way.append(parents[way[-1]])
    return poses[way]


def worst_between(route, one, other, step):
    steps = int(np.linalg.norm(other - one) / step) + 2
    return breaches(route, np.linspace(one, other, steps)).max()


def search(body, payload, start, task, random):
    """Return what the search finds, in words."""
    try:
        problem = lift_problem(Lifter(body, payload), start, Pace(), task)
    except NoLiftError:
        return "no search is needed"
    route = problem.route

    def ends_at(stance):
        return [
            pose_of(end.angles[None], stance or 0.0)
            if gate is None
            else ends_within_limits(route, gate, end.spot, stance, random)
            for end, gate in ((problem.first, route.grip), (problem.last, route.place))
        ]

    roots = ends_at(route.stance)
    if not all(map(len, roots)):
        return "no posture for an end"
    stances = [route.stance]
    if route.stance is None:
        free = roots if route.place else roots[:1]
        span = max(each[:, -1].min() for each in free), min(each[:, -1].max() for each in free)
        stances = np.linspace(*span, 2 * STANCES + 1)[1::2]
    for stance in stances:
        roots = roots if route.stance is not None else ends_at(stance)
        if all(map(len, roots)) and (worst := joined(route, roots, random)) is not None:
            return f"A WAY, whose worst breach between its postures is {worst:.4f}"
    return "no way"


if __name__ == "__main__":
    name, *seeds = sys.argv[1:]
    for seed in map(int, seeds):
        body, (payload, start, task) = seeded_robot(name), seeded_job(name, seed)
        try:
            verdict = f"a plan of {plan_lift(payload, start, body, task=task).peak:.2f}"
        except NoLiftError as error:
            verdict = error.cause
        found = search(body, payload, start, task, np.random.default_rng(seed))
        print(f"{name} {seed}: the planner: {verdict}; this search: {found}", flush=True)
