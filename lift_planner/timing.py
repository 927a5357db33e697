"""The quickest rest-to-rest motion near a path, within the dynamic limits.

Shape and duration are optimised together: a path that was shaped for statics alone is ten times
slower. The minimised variable is the logarithm of the duration.
"""

from typing import NamedTuple

import numpy as np

from lift_planner import spline
from lift_planner.interior import Blocks, Linearised, minimise
from lift_planner.model import GRAVITY, MIN_FLOOR_SHARE, Lifter
from lift_planner.paths import DENSE, Path, Route
from lift_planner.postures import HOLDS
from lift_planner.rows import Rows, joint_angles, joint_matrix, ratio_rows
from worm_common.arrays import Floats

POINTS, SAMPLES = 23, 3
PAD = 2e-3
"""Rows are tightened by this much for what happens between samples."""
SPARE = 2e-3
"""The share of each limit that stays unused, for rounding and for waypoints' differences."""


class Motion(NamedTuple):
    """Control points in tilts, and the time [s] in which to play them."""

    control: Floats
    duration: float


class DynamicRows:
    """Torque, ZMP and floor-force rows, in tilts, their two derivatives and the log duration.

    Lagrange's form: link j needs  sum_k M_jk (cos(p_j - p_k) p_k'' + sin(p_j - p_k) p_k'^2)  beyond
    its static torque. The floor's force has the same form, as a link that is always level.
    """

    def __init__(self, lifter: Lifter, max_ratio: float) -> None:
        body, count = lifter.body, lifter.count
        coupling = np.triu(np.outer(lifter.lengths, lifter.moments), 1)
        own = (
            lifter.inertias + lifter.masses * lifter.centres**2 + lifter.carried * lifter.lengths**2
        )
        self._inertia = np.vstack([coupling + coupling.T + np.diag(own), lifter.moments])
        self._gravity = np.append(GRAVITY * lifter.moments, lifter.weight)
        torque = np.triu(np.ones((count, count + 1)))
        torque[:, -1] = 0.0
        floor = np.eye(count + 1)[-1]
        shares = torque / (max_ratio * lifter.max_torques[:, None])
        tipping = np.array(
            [
                torque[0] - (body.toe - body.zmp_margin) * floor,
                (body.heel + body.zmp_margin) * floor - torque[0],
            ]
        ) / (lifter.weight * body.foot)
        self._weights = np.vstack([shares, -shares, tipping, -floor / lifter.weight])
        self._offset = np.append(np.full(2 * count, -1.0), [0.0, 0.0, MIN_FLOOR_SHARE])
        self._count = count

    def split(self, tilts: Floats, spins: Floats, spin_ups: Floats) -> tuple[Floats, Floats]:
        """Return the rows at rest, and what the motion adds to them when it lasts 1 s."""
        cos, sin, level = self._couplings(tilts)
        moving = (cos * spin_ups[..., None, :] + sin * spins[..., None, :] ** 2).sum(axis=-1)
        return self._gravity * level.real @ self._weights.T + self._offset, moving @ self._weights.T

    def __call__(self, inputs: Floats) -> Linearised:
        n = self._count
        tilts, spins, spin_ups = (inputs[..., None, k * n : (k + 1) * n] for k in range(3))
        cos, sin, level = self._couplings(tilts[..., 0, :])
        pace = np.exp(-2.0 * inputs[..., -1:, None])
        cos, sin = cos * pace, sin * pace
        moving = (cos * spin_ups + sin * spins**2) @ np.ones(n)
        turning = sin * spin_ups - cos * spins**2
        own = turning @ np.ones(n) + self._gravity * level.imag
        turning[..., range(n), range(n)] -= own[..., :n]
        slopes = np.concatenate(
            [turning, 2.0 * sin * spins, cos, -2.0 * moving[..., None]], axis=-1
        )
        resting = self._gravity * level.real

        def curvature(weights: Floats) -> Floats:
            on_links = weights @ self._weights
            bend = np.zeros_like(inputs)
            bend[..., :n] = -(on_links * resting)[..., :n]
            bend[..., n : 2 * n] = 2.0 * (on_links[..., None, :] @ sin)[..., 0, :]
            bend[..., -1] = 4.0 * (on_links * moving).sum(axis=-1)
            return bend

        values = (resting + moving) @ self._weights.T + self._offset
        return Linearised(values, self._weights @ slopes, curvature)

    def _couplings(self, tilts: Floats) -> tuple[Floats, Floats, np.ndarray]:
        axes = np.exp(1j * np.concatenate([tilts, np.zeros_like(tilts[..., :1])], axis=-1))
        between = axes[..., :, None] * axes[..., None, :-1].conj()
        return self._inertia * between.real, self._inertia * between.imag, axes


def quickest(route: Route, path: Path, ceiling: float, max_ratio: float) -> Motion:
    """Return a quick motion whose static peak is at most `ceiling`, starting from a valid `path`.

    With inertia, no joint passes `max_ratio` of its limit.
    """
    dynamics = DynamicRows(
        route.lifter, max(max_ratio * (1.0 - SPARE), (max_ratio + path.peak) / 2)
    )
    best = Motion(path.control, _least_duration(route.lifter, dynamics, path.control))
    control = spline.resampled(path.control, POINTS)
    for samples in (SAMPLES, 2 * SAMPLES, 4 * SAMPLES):
        control, promised = _solve(route, dynamics, control, ceiling, samples)
        found = route.judge(control)
        duration = _least_duration(route.lifter, dynamics, control)
        if found.valid and found.peak <= ceiling:
            best = min(best, Motion(control, duration), key=lambda motion: motion.duration)
            if duration < 1.05 * promised:
                break
    return best


def _solve(
    route: Route, dynamics: DynamicRows, guess: Floats, ceiling: float, samples: int
) -> Motion:
    lifter, (points, joints) = route.lifter, guess.shape
    which, weights = spline.basis(points, samples)
    pad = PAD * spline.freedom(points, samples)
    statics = ratio_rows(lifter).shifted(ceiling * (pad - 1.0))
    statics &= route.padded_rules(points, samples, PAD)

    def padded_dynamics(inputs: Floats) -> Linearised:
        rows = dynamics(inputs)
        return rows._replace(values=rows.values + pad)

    # A spline is no faster than the steps between its control points.
    neighbours = np.arange(points - 1)[:, None] + np.arange(2)
    steps = np.tile([[[-1.0, 1.0]]], (points - 1, 1, 1)) * spline.span_count(points)
    speed_shares = joint_matrix(joints) / lifter.max_speeds[:, None]
    speed_weights = Rows.of(0.0, linear=speed_shares).both_ways().linear

    def speeds(inputs: Floats) -> Linearised:
        pace = np.exp(-inputs[..., -1:])
        shares = inputs @ speed_weights.T * pace
        slopes = speed_weights * pace[..., None]
        slopes[..., -1] = -shares
        return Linearised(shares - 1.0, slopes, lambda _: np.zeros_like(inputs))

    groups = [
        Blocks(*spline.solver_inputs(which, weights[:, :1], points, joints), statics),
        Blocks(*spline.solver_inputs(which, weights, points, joints), padded_dynamics),
        Blocks(*spline.solver_inputs(neighbours, steps, points, joints), speeds),
        *route.control_blocks(points),
    ]
    travel = np.abs(np.diff(guess, axis=0) @ speed_shares.T).max() * spline.span_count(points)
    leisurely = 2.0 * max(travel, 2.0 * np.sqrt(lifter.height / GRAVITY))
    x, _ = minimise(
        groups,
        np.append(guess, np.log(leisurely))[None],
        route.free(points),
        1e-6 * spline.bending(points, joints),
        barrier=(1e-3, 1e-5),
        iterations=60,
        damping=1.0,
    )
    return Motion(x[0, :-1].reshape(points, joints), float(np.exp(x[0, -1])))


def _least_duration(lifter: Lifter, dynamics: DynamicRows, control: Floats) -> float:
    """Return the time in which a spline just meets its limits: inertia goes as 1 / time^2."""
    tilts, spins, spin_ups = spline.sample(control, DENSE)
    resting, moving = dynamics.split(tilts, spins, spin_ups)
    by_inertia = np.sqrt(max((moving / np.maximum(-resting, HOLDS)).max(), 0.0))
    by_speed = (np.abs(joint_angles(spins)) / lifter.max_speeds).max()
    return float(max(by_inertia, by_speed) * (1.0 + SPARE))
