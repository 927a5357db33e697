"""The limits on a body in motion, as constraints for the solver."""

import numpy as np

from lift_planner.body.model import GRAVITY, MIN_FLOOR_SHARE, Lifter
from lift_planner.planning.constraints.statics import Constraints, joint_matrix
from lift_planner.solver.interior_point import Evaluate, Linearised
from lift_planner.task.task import Limits
from worm_common.arrays import Floats

SIDES = 8
"""Of the polygon that stands in for the circle of the load's greatest acceleration."""


class MotionConstraints:
    """For a motion that is scaled to a time of 1. The last input is the log of its duration.

    Lagrange's form: with B_jk = H_jk exp(i (p_k - p_j)), link j needs the sum over k of
    Re(B_jk) p_k'' - Im(B_jk) p_k'^2  beyond its static torque. The floor's push and shear, and the
    load's acceleration up and forward, have the same form, as four links that are always level.
    """

    def __init__(
        self, lifter: Lifter, limits: Limits, ringing: float = 1.0, weight: float = 1.0
    ) -> None:
        """The ZMP's constraints count inertia `ringing` times over, and are scaled by `weight`."""
        body, count, moments, lengths = lifter.body, lifter.count, lifter.moments, lifter.lengths
        coupling = np.triu(np.outer(lengths, moments), 1)
        own = lifter.inertias + lifter.masses * abs(lifter.centres) ** 2
        links = coupling + coupling.conj().T + np.diag(own + lifter.carried * lengths**2)
        self._inertia = np.vstack([links, moments, 1j * moments, lengths, 1j * lengths])
        self._gravity = np.append(GRAVITY * moments, [lifter.weight, 0.0, 0.0, 0.0])
        torque = np.pad(np.triu(np.ones((count, count))), ((0, 0), (0, 4)))
        push, shear, up, forward = np.eye(count + 4)[count:]
        shares = torque / (limits.max_strain * lifter.max_torques[:, None])
        moment, tipping = torque[0] - body.ankle_height * shear, lifter.weight * body.foot
        constraints = [
            *((share, -1.0) for share in (*shares, *-shares)),
            ((moment - (body.toe - limits.margin) * push) / tipping, lifter.foot_moment / tipping),
            (
                ((body.heel + limits.margin) * push - moment) / tipping,
                -lifter.foot_moment / tipping,
            ),
            (-push / lifter.weight, MIN_FLOOR_SHARE),
        ]
        if np.isfinite(limits.friction):
            constraints += [
                ((way * shear - limits.friction * push) / lifter.weight, 0.0) for way in (1, -1)
            ]
        if np.isfinite(limits.load_acceleration):
            most = limits.load_acceleration * np.cos(np.pi / SIDES)
            ways = np.exp(2j * np.pi * np.arange(SIDES) / SIDES) / most
            constraints += [(way.real * forward + way.imag * up, -1.0) for way in ways]
        self._weights, self._offset = map(np.array, zip(*constraints, strict=True))
        self.scales = np.ones(len(constraints))
        self.scales[2 * count : 2 * count + 2] = weight
        self._weights, self._offset = (
            self.scales[:, None] * self._weights,
            self.scales * self._offset,
        )
        self._extra = np.zeros_like(self._weights)
        self._extra[2 * count : 2 * count + 2] = (ringing - 1.0) * self._weights[2 * count :][:2]
        self._count, self.torque_constraints = count, slice(2 * count)
        speed_shares = joint_matrix(count) / lifter.max_speeds[:, None]
        self._speeds = Constraints.of(0.0, linear=speed_shares).both_ways()

    def split(self, poses: Floats, spins: Floats, spin_ups: Floats) -> tuple[Floats, Floats]:
        """Return the constraints at rest, and what the motion adds to them when it lasts 1 s."""
        cos, sin, hanging = self._couplings(poses[..., :-1])
        moving = (cos * spin_ups[..., None, :-1] + sin * spins[..., None, :-1] ** 2).sum(axis=-1)
        return hanging.real @ self._weights.T + self._offset, moving @ self._weights.T

    def forces(self, inputs: Floats) -> Linearised:
        """Return the constraints on forces, in the tilts and their two derivatives."""
        n = self._count
        tilts, spins, spin_ups = (inputs[..., None, k * n : (k + 1) * n] for k in range(3))
        cos, sin, hanging = self._couplings(tilts[..., 0, :])
        pace = np.exp(-2.0 * inputs[..., -1:, None])
        cos, sin = cos * pace, sin * pace
        moving = (cos * spin_ups + sin * spins**2) @ np.ones(n)
        turning = sin * spin_ups - cos * spins**2
        turning[..., range(n), range(n)] -= (turning @ np.ones(n))[..., :n]
        shared = moving[..., None] * [0.0, -2.0]
        weighted = self._weights + self._extra
        slopes = weighted @ np.concatenate([turning, 2.0 * sin * spins, cos, shared], axis=-1)
        slopes[..., :n] -= self._weights[:, :n] * hanging.imag[..., None, :n]

        def curvature(weights: Floats) -> Floats:
            on_links = weights @ self._weights
            bend = np.zeros_like(inputs)
            bend[..., :n] = -(on_links * hanging.real)[..., :n]
            bend[..., n : 2 * n] = 2.0 * (on_links[..., None, :] @ sin)[..., 0, :]
            bend[..., -1] = 4.0 * (on_links * moving).sum(axis=-1)
            return bend

        values = hanging.real @ self._weights.T + moving @ weighted.T + self._offset
        return Linearised(values, slopes, curvature)

    def speed_shares(self, spins: Floats) -> Floats:
        """Return each joint's share of its speed limit, with both signs."""
        return self._speeds.at(spins)

    def speeds(self, inputs: Floats) -> Linearised:
        """Return the speed constraints, in the tilts' first derivatives."""
        pace = np.exp(-inputs[..., -1:])
        shares = self.speed_shares(inputs[..., :-1]) * pace
        slopes = self._speeds.linear * pace[..., None]
        slopes[..., -1] = -shares
        return Linearised(shares - 1.0, slopes, lambda _: np.zeros_like(inputs))

    def _couplings(self, tilts: Floats) -> tuple[Floats, Floats, np.ndarray]:
        axes = np.ones((*tilts.shape[:-1], self._count + 4), complex)
        axes[..., : self._count] = np.exp(1j * tilts)
        between = self._inertia * axes[..., :, None].conj() * axes[..., None, : self._count]
        return between.real, -between.imag, self._gravity * axes


def lasting(
    duration: float, evaluate: Evaluate, minimised: slice = slice(0), unit: float = 1.0
) -> Evaluate:
    """Fix the duration [s] of constraints. The last input over `unit` caps the `minimised` ones."""

    def fixed(inputs: Floats) -> Linearised:
        timed = inputs.copy()
        timed[..., -1] = np.log(duration)
        values, slopes, curvature = evaluate(timed)
        values[..., minimised] += 1.0 - inputs[..., -1:] / unit
        slopes[..., -1] = 0.0
        slopes[..., minimised, -1] = -1.0 / unit
        others = np.append(np.ones(inputs.shape[-1] - 1), 0.0)
        return Linearised(values, slopes, lambda weights: curvature(weights) * others)

    return fixed
