"""The fastest periodic motion for a given period and schedule, as a linear program.

The period has equal steps. Speeds v are constant in a step; stretches s, actuator forces u and
the anchors' forces S act where it begins. With r the links' rates, and r' their mean about there:

    m (v - v_before) / dt = T_ahead - T_behind - drag + S        T = c s + d r' + u
    s - s_before = dt r_before

A resting segment has v = 0 and its S is bounded; any other has v >= 0 and S = 0. The motor's line
is one more bound, on u - slope r'.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from gait_manager.best_known.crawler import Crawler
from gait_manager.best_known.schedule import Schedule, closures

_OPTIONS = {"presolve": False, "simplex_dual_edge_weight_strategy": "devex"}
"""Measured to be the quickest."""


class Gait(NamedTuple):
    speed: float  # [m/s], or 0 if nothing moves
    period: float
    schedule: Schedule
    growth: float = 0.0  # d log(speed) / d log(period)
    burden: float = 0.0  # -d log(speed) / d log(drags)


class Program:
    """Lengths are in swings, forces in those of an actuator, and times in `unit` seconds."""

    def __init__(self, crawler: Crawler, steps: int, unit: float) -> None:
        self._crawler, self._steps, self._unit = crawler, steps, unit
        count, force = crawler.segments, crawler.force
        self._speed = speed = crawler.swing / unit
        now, before = np.eye(steps), np.roll(np.eye(steps), -1, axis=1)
        link = np.eye(count - 1, count) - np.eye(count - 1, count, 1)

        def each(in_time: np.ndarray, in_body: np.ndarray) -> sparse.csr_matrix:
            return sparse.kron(sparse.csr_matrix(in_time), sparse.csr_matrix(in_body), "csr")

        pull, mean_rates = each(now, link.T), each(0.5 * (now + before), link)
        same = each(now, np.eye(count - 1))
        damping, stiffness = crawler.damping * speed, crawler.stiffness * crawler.swing
        # The columns are v, s and u. Each row gets a column of its own, which has its bounds.
        rows = [
            [damping / force * pull @ mean_rates, stiffness / force * pull, pull],
            [None, each(now - before, np.eye(count - 1)), None],
        ]
        limits = [0.0]
        if np.isfinite(crawler.link_speed):
            rows.append([each(now, link), None, None])
            limits.append(crawler.link_speed / speed)
        if crawler.force_per_speed:
            rows.append([-crawler.force_per_speed * speed / force * mean_rates, None, same])
            limits.append(1.0)
        fixed = sparse.bmat(rows)
        self._fixed = sparse.hstack([fixed, -sparse.identity(fixed.shape[0])], "csr")
        inertia = each(now - before, np.diag(crawler.masses)) * speed / (unit * force)
        advance = sparse.vstack([sparse.csr_matrix(inertia.shape), -each(before, link)], "csr")
        for part in inertia, advance:
            part.resize(self._fixed.shape)
        self._inertia, self._advance = inertia, advance
        links = steps * (count - 1)
        self._highest = np.concatenate(
            [np.zeros(steps * count), np.ones(2 * links), np.zeros(steps * count)]
            + [np.full(links, limit) for limit in limits]
        )
        self._speeds = slice(0, steps * count)
        self._anchors = slice(steps * count + 2 * links, 2 * steps * count + 2 * links)
        self._loads = np.zeros(fixed.shape[0])
        self._loads[self._speeds] = -np.tile(crawler.drags, steps) / force

    def solve(self, schedule: Schedule, period: float) -> Gait:
        crawler, step = self._crawler, period / self._steps
        clamp_steps = crawler.clamp_time / step
        rests = schedule.rests(crawler.segments, self._steps, round(2.0 * clamp_steps))
        lowest, highest = -self._highest, self._highest.copy()
        highest[self._speeds] = np.where(rests, 0.0, np.inf).ravel()
        lowest[self._anchors], highest[self._anchors] = self._grips(rests, clamp_steps)
        if highest[self._anchors].sum() < -self._loads.sum():  # the anchors cannot bear the body
            return Gait(0.0, period, schedule)
        costs = np.zeros(len(lowest))
        costs[self._speeds] = -1.0
        inertia, advance = self._inertia * (self._unit / step), self._advance * (step / self._unit)
        found = linprog(
            costs,
            A_eq=self._fixed + inertia + advance,
            b_eq=self._loads,
            bounds=np.column_stack([lowest, highest]),
            method="highs-ds",
            options=_OPTIONS,
        )
        if not found.success or found.fun > -1e-6:
            return Gait(0.0, period, schedule)
        # The multipliers give the optimum's derivative, which spares the search most solutions.
        change = -found.eqlin.marginals @ ((advance - inertia) @ found.x)
        if clamp_steps:
            nudge = 1e-6
            low, high = self._grips(rests, clamp_steps * (1.0 - nudge))
            change += found.lower.marginals[self._anchors] @ (low - lowest[self._anchors]) / nudge
            change += found.upper.marginals[self._anchors] @ (high - highest[self._anchors]) / nudge
        speed = -found.fun / rests.size * self._speed
        burden = -found.eqlin.marginals @ self._loads
        return Gait(float(speed), period, schedule, change / found.fun, burden / found.fun)

    def _grips(self, rests: np.ndarray, clamp_steps: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the bounds on S. A clamp counts only once it has closed."""
        crawler = self._crawler
        closed = closures(rests, clamp_steps) if clamp_steps else rests
        bears = closed * crawler.holds + (1.0 - closed) * crawler.slides
        low, high = -crawler.clamp_force * closed, rests * (bears + crawler.drags)
        return low.ravel() / crawler.force, high.ravel() / crawler.force
