"""The peer for the lift planner: the same problems, written in CasADi and solved by IPOPT.

IPOPT gets our best ends, our first guess, our splines and grids, and exact sparse derivatives.
It is spared our swept constraints, and for the fastest lifts our check.
"""

import time

import casadi as ca
import numpy as np

from lift_planner.body.model import GRAVITY, MIN_FLOOR_SHARE
from lift_planner.planning.constraints.gaps import CHIMNEY, FUNNEL
from lift_planner.planning.constraints.statics import range_constraints, ratio_constraints
from lift_planner.planning.route import NEAR, SMOOTHING
from lift_planner.planning.search import paths
from lift_planner.planning.timing.fastest import EASE, EASING_SAMPLES, QUICK, QUICK_POINTS
from lift_planner.planning.timing.gentle import (
    GENTLE,
    GENTLE_POINTS,
    GENTLE_SAMPLES,
    HEADROOM,
)
from lift_planner.planning.timing.limits import RINGING, usual_duration
from lift_planner.planning.timing.support import creeping
from lift_planner.solver.spline import COARSE, Spline, evenly
from lift_planner.task.task import MAX_STATIC_OVER_TRUE
from lift_planner.task.workspace import MAX_SAG

IPOPT = {"print_level": 0, "sb": "yes", "tol": 1e-4, "max_iter": 300, "mu_init": 1e-3}
IPOPT |= {"acceptable_tol": 1e-2, "acceptable_iter": 5, "acceptable_constr_viol_tol": 1e-4}


class Problem:
    """Control points in tilts, the stance, and one more variable, which is minimised."""

    def __init__(self, route, spline, samples):
        self.began, self.route, self.spline = time.process_time(), route, spline
        self.tilts = ca.SX.sym("tilts", route.lifter.count, spline.points)
        self.stance, self.last = ca.SX.sym("stance"), ca.SX.sym("last")
        self.times, self.constraints = spline.grid(samples), []
        which, weights = spline.basis(self.times)
        self.samples = [self.tilts[:, list(k)] @ w.T for k, w in zip(which, weights, strict=True)]
        for point in range(spline.points):
            self.keep(range_constraints(route.lifter), self.tilts[:, point])
        self.keep(route.grip, self.tilts[:, 0])
        for sample in self.samples:
            self.keep(route.rules(), sample[:, 0])

    def keep(self, constraints, tilts):
        """Keep constraints at most 0. Two that are each other's negatives become one equality."""
        inputs = ca.vertcat(tilts, self.stance, self.last)
        table = np.column_stack(
            [constraints.cos, constraints.sin, constraints.linear, constraints.offset]
        ).round(12)
        values = ca.sparsify(ca.DM(table)) @ ca.vertcat(ca.cos(inputs), ca.sin(inputs), inputs, 1)
        for index, constraint in enumerate(table):
            twins = np.flatnonzero((table == -constraint).all(axis=1))
            if not len(twins) or twins[0] > index:
                self.constraints.append((values[index], 0.0 if len(twins) else -np.inf))

    def keep_clear(self, gaps):
        count = self.route.lifter.count
        tilts, stance = ca.SX.sym("tilts", count), ca.SX.sym("stance")
        lacking = ca.Function("lacking", [tilts, stance], [lacking_gaps(gaps, tilts, stance)])
        self.constraints += [
            (lacking(sample[:, 0], self.stance), -np.inf) for sample in self.samples
        ]

    def keep_dynamic(self, duration, strain, ringing=1.0):
        lifter, body, margin = self.route.lifter, self.route.lifter.body, self.route.limits.margin
        for sample in self.samples:
            tilt, spin, spin_up = sample[:, 0], sample[:, 1] / duration, sample[:, 2] / duration**2
            cos, sin, centres = ca.cos(tilt), ca.sin(tilt), lifter.centres.real
            swing, levered = (-spin_up * sin - spin**2 * cos, spin_up * cos - spin**2 * sin), []
            for part, gravity in zip(swing, (0.0, GRAVITY), strict=True):
                at_ends = ca.cumsum(lifter.lengths * part) + gravity
                on_links = lifter.masses * (at_ends + (centres - lifter.lengths) * part)
                at_joints = ca.cumsum(on_links[::-1])[::-1] + lifter.payload * at_ends[-1]
                levered.append(centres * on_links + lifter.lengths * (at_joints - on_links))
            own = cos * levered[1] - sin * levered[0] + lifter.inertias * spin_up
            torques, floor = ca.cumsum(own[::-1])[::-1], at_joints[0]
            shares, speeds = torques / lifter.max_torques, ca.diff(ca.vertcat(0, spin))
            resting = GRAVITY * ca.dot(lifter.moments.real, cos)
            moment = (resting + ringing * (torques[0] - resting)) / lifter.weight
            push = 1.0 + ringing * (floor / lifter.weight - 1.0)
            constraints = [
                shares - strain,
                -shares - strain,
                MIN_FLOOR_SHARE - floor / lifter.weight,
            ]
            constraints += [
                moment - (body.toe - margin) * push,
                (body.heel + margin) * push - moment,
            ]
            constraints += [speeds - lifter.max_speeds, -speeds - lifter.max_speeds]
            self.constraints.append((ca.vertcat(*constraints), -np.inf))

    def solve(self, guess, last, smoothing=SMOOTHING):
        """Return the control points, the last variable, and the CPU time [s] to build and solve."""
        count = guess.shape[1] - 1
        variables = ca.vertcat(ca.vec(self.tilts), self.stance, self.last)
        rough = ca.sparsify(ca.DM(smoothing[0] * self.spline.roughness(count, smoothing[1])))
        cost = self.last + ca.bilin(rough, variables, variables) / 2
        problem = {
            "x": variables,
            "f": cost,
            "g": ca.vertcat(*(constraint for constraint, _ in self.constraints)),
        }
        ipopt = ca.nlpsol("lift", "ipopt", problem, {"print_time": False, "ipopt": IPOPT})
        start = np.append(guess[:, :-1], [guess[0, -1], last])
        low, high = np.full((2, len(start)), [[-np.inf], [np.inf]])
        fixed = slice(-2 - count, -2 if self.route.stance is None else -1)
        low[fixed] = high[fixed] = start[fixed]
        low[-1] = 0.05
        least = np.concatenate(
            [np.full(constraint.numel(), bound) for constraint, bound in self.constraints]
        )
        built = time.process_time()
        x = ipopt(x0=start, lbx=low, ubx=high, lbg=least, ubg=0.0)["x"].full().ravel()
        control = np.column_stack([x[:-2].reshape(-1, count), np.full(len(guess), x[-2])])
        return control, x[-1], built - self.began, time.process_time() - built


def lacking_gaps(gaps, tilts, stance):
    """Return what `GapConstraints` computes. Vectors are pairs (x, z)."""

    def turned(values, angles):
        cos, sin = ca.cos(angles), ca.sin(angles)
        return values.real * cos - values.imag * sin, values.real * sin + values.imag * cos

    wrist, aloft = [ca.sum1(part) for part in turned(gaps.lengths + 0j, tilts)], [1.0] * 4
    for rest, (spot, in_scene) in enumerate(gaps.rests):
        x, z = wrist[0] + in_scene * stance - spot.real, wrist[1] - spot.imag
        for kind in range(4):
            square = x**2 / CHIMNEY**2 if kind & 2**rest else (x**2 + z**2) / FUNNEL**2
            aloft[kind] *= square / (1.0 + square)
    sagging = tilts + gaps.sag.real @ ca.cos(tilts) - gaps.sag.imag @ ca.sin(tilts)
    constraints = []
    for angles, allowed in ((tilts, 0.0), (sagging, MAX_SAG)):
        for k in range(len(gaps)):
            x, z = (ca.sum1(part) for part in turned(gaps.levers[k], angles))
            point = x + gaps.offset[k].real + gaps.shift[k] * stance, z + gaps.offset[k].imag
            edges = zip(gaps.units[k], gaps.links[k], strict=True)
            units = [turned(unit, angles[int(link)] if link >= 0 else 0.0) for unit, link in edges]
            growth = gaps.clearance[k] - gaps.least[k] + allowed * bool(gaps.bears[k])
            needed = gaps.clearance[k] - growth * (1.0 - aloft[int(gaps.bears[k])])
            constraints.append(needed + gaps.radius[k] - hexagon(point, units, gaps.sizes[k]))
    return ca.vertcat(*constraints)


def hexagon(point, units, sizes):
    squares, depths = [], []
    for k in np.flatnonzero(sizes):
        ux, uz = units[k]
        along, across = ux * point[0] + uz * point[1], ux * point[1] - uz * point[0]
        facing = ca.sign(across)
        for (vx, vz), size in (
            each for j, each in enumerate(zip(units, sizes, strict=True)) if j != k
        ):
            corner = size * facing * ca.sign(ux * vz - uz * vx)
            along, across = (
                along - corner * (ux * vx + uz * vz),
                across - corner * (ux * vz - uz * vx),
            )
        depths.append(facing * across)
        squares.append(ca.fmax(ca.fabs(along) - sizes[k], 0.0) ** 2 + across**2)
    deepest = ca.mmax(ca.vertcat(*depths))
    apart = ca.sqrt(ca.mmin(ca.vertcat(*squares)) + 1e-14)
    return apart if len(depths) == 1 else ca.if_else(deepest > 1e-6, apart, deepest)


def gentle(route, rough):
    """From our `rough` path, return the true peak, whether it is valid, and both CPU times [s]."""
    spline, duration = Spline(GENTLE_POINTS, route.degree), usual_duration(route.lifter.height)
    guess, problem = evenly(rough.poses(), spline.points), Problem(route, spline, GENTLE_SAMPLES)
    for sample in problem.samples:
        problem.keep(
            ratio_constraints(route.lifter).scaled(1.0 / MAX_STATIC_OVER_TRUE).minimised(),
            sample[:, 0],
        )
    for block in creeping(route, spline, guess, duration):
        problem.keep(block.evaluate, problem.tilts[:, block.columns[0, 0] // route.lifter.count])
    near = route.gaps.lacking(spline.sample(guess, problem.times)[0]).max(axis=0) > -NEAR
    problem.keep_clear(route.gaps.only(near))
    problem.keep_dynamic(duration, problem.last, RINGING)
    control, peak, *seconds = problem.solve(guess, rough.peak + HEADROOM, GENTLE["smoothing"])
    return peak, route.judge(spline, control).breach < 1e-3, *seconds


def fastest(route, ends):
    """Return the static and the true peak, the duration, and both CPU times [s]."""
    ratios, spline = ratio_constraints(route.lifter), Spline(paths.POINTS, route.degree)
    shape = Problem(route, spline, paths.SAMPLES)
    for sample in shape.samples:
        shape.keep(ratios.minimised(), sample[:, 0])
    control, peak, *first = shape.solve(evenly(np.array(ends[:2]), spline.points), 1.0)
    quick = Problem(route, Spline(QUICK_POINTS, route.degree), 3)
    for sample in quick.samples:
        quick.keep(ratios.shifted(-1.01 * peak), sample[:, 0])
    quick.keep_dynamic(quick.last, 1.0)
    guess = evenly(spline.sample(control, spline.grid(COARSE))[0], QUICK_POINTS)
    control, duration, *second = quick.solve(guess, 3.0, QUICK["smoothing"])
    eased = Problem(route, quick.spline, EASING_SAMPLES)
    for sample in eased.samples:
        eased.keep(ratios.shifted(-1.01 * peak), sample[:, 0])
    eased.keep_dynamic(EASE * duration, eased.last)
    _, true_peak, *third = eased.solve(control, 1.0, QUICK["smoothing"])
    return peak, true_peak, EASE * duration, *np.sum([first, second, third], axis=0)
