"""The peer for the lift planner: the same problems, written in CasADi and solved by IPOPT.

Both solvers are built once and get exact sparse derivatives. Building them is not timed.
"""

import casadi as ca
import numpy as np

from lift_planner.body.model import GRAVITY, MIN_FLOOR_SHARE
from lift_planner.planning import spline

OPTIONS = {
    "print_time": False,
    "ipopt": {"print_level": 0, "sb": "yes", "tol": 1e-4, "max_iter": 300},
}


class Problem:
    """Control points in joint angles, and one more variable, which is minimised."""

    def __init__(self, lifter, x, z, points, samples):
        self.lifter, self.points = lifter, points
        self.control, self.last = ca.SX.sym("control", lifter.count, points), ca.SX.sym("last")
        self.rows, self.ceiling = [], ca.SX.sym("ceiling")
        which, weights = spline.basis(points, samples)
        self.samples = [self.control[:, list(k)] @ w.T for k, w in zip(which, weights, strict=True)]
        tilts = ca.cumsum(self.control[:, 0])
        self.keep(ca.dot(lifter.lengths, ca.sin(tilts)), z, z)
        if x is not None:
            self.keep(ca.dot(lifter.lengths, ca.cos(tilts)), x, x)

    def keep(self, value, low, high):
        self.rows.append((value, np.full(value.numel(), low), np.full(value.numel(), high)))

    def keep_static(self, angles, peak):
        lifter, body, tilts = self.lifter, self.lifter.body, ca.cumsum(angles)
        torques = ca.cumsum((GRAVITY * lifter.moments * ca.cos(tilts))[::-1])[::-1]
        ratios = torques / lifter.max_torques
        self.keep(ca.vertcat(ratios - peak, -ratios - peak), -np.inf, 0.0)
        margin = body.zmp_margin
        self.keep(torques[0] / lifter.weight, body.heel + margin, body.toe - margin)
        self.keep(ca.cumsum(lifter.lengths * ca.sin(tilts)), 0.0, np.inf)

    def keep_dynamic(self, angles, speeds, accelerations):
        lifter, body = self.lifter, self.lifter.body
        tilt, spin, spin_up = map(ca.cumsum, (angles, speeds, accelerations))
        cos, sin = ca.cos(tilt), ca.sin(tilt)
        swing = (-spin_up * sin - spin**2 * cos, spin_up * cos - spin**2 * sin)
        levered = []
        for part, gravity in zip(swing, (0.0, GRAVITY), strict=True):
            at_ends = ca.cumsum(lifter.lengths * part) + gravity
            on_links = lifter.masses * (at_ends + (lifter.centres - lifter.lengths) * part)
            at_joints = ca.cumsum(on_links[::-1])[::-1] + lifter.payload * at_ends[-1]
            levered.append(lifter.centres * on_links + lifter.lengths * (at_joints - on_links))
        own = cos * levered[1] - sin * levered[0] + lifter.inertias * spin_up
        torques, floor = ca.cumsum(own[::-1])[::-1], at_joints[0]
        self.keep(torques / lifter.max_torques, -1.0, 1.0)
        self.keep(speeds / lifter.max_speeds, -1.0, 1.0)
        self.keep(floor / lifter.weight, MIN_FLOOR_SHARE, np.inf)
        ahead = torques[0] - (body.toe - body.zmp_margin) * floor
        behind = (body.heel + body.zmp_margin) * floor - torques[0]
        self.keep(ca.vertcat(ahead, behind) / lifter.weight, -np.inf, 0.0)

    def solver(self):
        """Return a function of (control, last, ceiling) that gives the first two, or None."""
        lifter, (rows, low, high) = self.lifter, zip(*self.rows, strict=True)
        variables = ca.vertcat(ca.vec(self.control), self.last)
        problem = {"x": variables, "p": self.ceiling, "f": self.last, "g": ca.vertcat(*rows)}
        ipopt = ca.nlpsol("lift", "ipopt", problem, OPTIONS)
        bounds = {
            "lbx": [*np.tile(lifter.lower, self.points - 1), *lifter.end, 0.05],
            "ubx": [*np.tile(lifter.upper, self.points - 1), *lifter.end, 100.0],
            "lbg": np.concatenate(low),
            "ubg": np.concatenate(high),
        }

        def solve(control, last, ceiling=0.0):
            found = ipopt(x0=np.append(control, last), p=ceiling, **bounds)["x"].full().ravel()
            if ipopt.stats()["success"]:
                return found[:-1].reshape(self.points, -1), found[-1]
            return None

        return solve


def planner(lifter, x, z):
    """Return a function of (peak to reach, seed) that gives (starts, peak, duration).

    It uses our planner's splines and our coarsest grids, and skips our check and our last stage.
    """
    shape = Problem(lifter, x, z, points=11, samples=4)
    for sample in shape.samples:
        shape.keep_static(sample[:, 0], shape.last)
    timing = Problem(lifter, x, z, points=23, samples=3)
    for sample in timing.samples:
        timing.keep_static(sample[:, 0], timing.ceiling)
        timing.keep_dynamic(sample[:, 0], sample[:, 1] / timing.last, sample[:, 2] / timing.last**2)
    least_peak, least_time = shape.solver(), timing.solver()

    def plan(goal, seed):
        random = np.random.default_rng(seed)
        for starts in range(1, 101):
            guess = np.linspace(random.uniform(lifter.lower, lifter.upper), lifter.end, 11)
            path = least_peak(guess, 1.0)
            if path and path[1] <= goal:
                motion = least_time(spline.resampled(path[0], 23), 3.0, 1.01 * path[1])
                if motion:
                    return starts, path[1], motion[1]
        raise RuntimeError("IPOPT did not reach the peak from 100 starts")

    return plan
