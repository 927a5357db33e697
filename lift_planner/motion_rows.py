"""The limits on a body in motion, as rows for the solver."""

import numpy as np

from lift_planner.interior import Evaluate, Linearised
from lift_planner.model import GRAVITY, MIN_FLOOR_SHARE, Lifter
from lift_planner.rows import Rows, joint_matrix
from worm_common.arrays import Floats


class MotionRows:
    """Rows for a motion that is scaled to a time of 1. The last input is the log of its duration.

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
        self._count, self.torque_rows = count, slice(2 * count)
        speed_shares = joint_matrix(count) / lifter.max_speeds[:, None]
        self._speeds = Rows.of(0.0, linear=speed_shares).both_ways()

    def split(self, tilts: Floats, spins: Floats, spin_ups: Floats) -> tuple[Floats, Floats]:
        """Return the rows at rest, and what the motion adds to them when it lasts 1 s."""
        cos, sin, level = self._couplings(tilts)
        moving = (cos * spin_ups[..., None, :] + sin * spins[..., None, :] ** 2).sum(axis=-1)
        return self._gravity * level.real @ self._weights.T + self._offset, moving @ self._weights.T

    def forces(self, inputs: Floats) -> Linearised:
        """Return the torque, ZMP and floor-force rows, in the tilts and their two derivatives."""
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

    def speed_shares(self, spins: Floats) -> Floats:
        """Return each joint's share of its speed limit, with both signs."""
        return self._speeds.at(spins)

    def speeds(self, inputs: Floats) -> Linearised:
        """Return the speed rows, in the tilts' first derivatives."""
        pace = np.exp(-inputs[..., -1:])
        shares = self.speed_shares(inputs[..., :-1]) * pace
        slopes = self._speeds.linear * pace[..., None]
        slopes[..., -1] = -shares
        return Linearised(shares - 1.0, slopes, lambda _: np.zeros_like(inputs))

    def _couplings(self, tilts: Floats) -> tuple[Floats, Floats, np.ndarray]:
        axes = np.exp(1j * np.concatenate([tilts, np.zeros_like(tilts[..., :1])], axis=-1))
        between = axes[..., :, None] * axes[..., None, :-1].conj()
        return self._inertia * between.real, self._inertia * between.imag, axes


def lasting(duration: float, evaluate: Evaluate, minimised: slice = slice(0)) -> Evaluate:
    """Fix the duration [s] of rows. The last input then caps the `minimised` ones."""

    def fixed(inputs: Floats) -> Linearised:
        timed = inputs.copy()
        timed[..., -1] = np.log(duration)
        values, slopes, curvature = evaluate(timed)
        values[..., minimised] += 1.0 - inputs[..., -1:]
        slopes[..., -1] = 0.0
        slopes[..., minimised, -1] = -1.0
        others = np.append(np.ones(inputs.shape[-1] - 1), 0.0)
        return Linearised(values, slopes, lambda weights: curvature(weights) * others)

    return fixed
