"""Kinematics, statics and dynamics of a body that holds a payload.

x points forward from the ankle and z up from the floor. Angles are joint angles [rad] along the
last axis, and any axes before it are kept, so one call serves a posture or a whole path.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lift_planner.body.body import Body
from lift_planner.body.parts import Mass
from worm_common.arrays import Floats
from worm_common.settings.records import convert_key

GRAVITY = 9.81
MIN_FLOOR_SHARE = 0.2
"""The floor must bear this share of the weight at all times, so that the foot never lifts."""


class Loads(NamedTuple):
    """What the joints and the floor bear, in N m, N and m.

    `ratios` are shares of the torque limits. `outputs` are the paper's: the ratios, with the
    ankle's raised to the ZMP's share of the way to the heel or the toe.
    """

    torques: Floats
    ratios: Floats
    outputs: Floats
    floor_force: Floats
    heel_force: Floats
    toe_force: Floats
    zmp: Floats
    floor_shear: Floats


class Lifter:
    """A body with a point `payload` [kg] at its wrist, as arrays in SI units."""

    def __init__(self, body: Body, payload: float) -> None:
        self.payload: float = convert_key("payload", payload, Mass)
        links = body.links
        self.body, self.count = body, len(links)
        self.masses = np.array([link.mass for link in links])
        self.lengths = np.array([link.length for link in links])
        self.centres = np.array([link.centre for link in links])
        """[m] along + i across each link."""
        self.inertias = np.array(
            [k.mass * k.length**2 / 12 if k.inertia is None else k.inertia for k in links]
        )
        self.max_torques = np.array([link.max_torque for link in links])
        self.max_speeds = np.radians([link.max_speed_deg for link in links])
        self.lower, self.upper = np.radians([link.range_deg for link in links]).T.copy()
        self.end = np.radians(body.end_posture_deg)
        self.height = body.height
        self.weight = GRAVITY * (self.payload + float(self.masses.sum()) + body.foot_mass)
        self.foot_moment = GRAVITY * body.foot_mass * body.foot_com
        self.carried = self.payload + _from_wrist(self.masses) - self.masses
        """[kg] beyond the end of each link."""
        self.moments = self.masses * self.centres + self.carried * self.lengths
        """[kg m] c_j in the static torque T_i = g sum(j >= i) Re(c_j exp(i phi_j))."""

    def torque_levers(self) -> np.ndarray:
        """Return the matrix [N m] whose product with exp(i phi) has the static torques."""
        return np.triu(np.tile(GRAVITY * self.moments, (self.count, 1)))

    def points(self, angles: ArrayLike) -> Floats:
        """Return (x, z) of the ankle and of each link's end, with shape (..., links + 1, 2)."""
        ends = np.cumsum(self.lengths * np.exp(1j * np.cumsum(angles, axis=-1)), axis=-1)
        chain = np.concatenate([np.zeros_like(ends[..., :1]), ends], axis=-1)
        return np.stack([chain.real, chain.imag + self.body.ankle_height], axis=-1)

    def statics(self, angles: ArrayLike) -> Loads:
        """Return the loads at rest: equations 1 to 9 of the paper, with the signs of statics."""
        axes = np.exp(1j * np.cumsum(angles, axis=-1))
        torques = _from_wrist(GRAVITY * (self.moments * axes).real)
        return self._loads(torques, np.full(torques.shape[:-1], 1j * self.weight))

    def dynamics(self, angles: ArrayLike, speeds: ArrayLike, accelerations: ArrayLike) -> Loads:
        """Return the loads in motion, by Newton and Euler. Vectors are complex: x + iz."""
        tilt, spin, spin_up = (np.cumsum(v, axis=-1) for v in (angles, speeds, accelerations))
        axis = np.exp(1j * tilt)
        swing = (1j * spin_up - spin**2) * axis  # acceleration of a point 1 m along the link
        at_ends = np.cumsum(self.lengths * swing, axis=-1) + 1j * GRAVITY
        on_links = self.masses * (at_ends + (self.centres - self.lengths) * swing)
        at_joints = _from_wrist(on_links) + self.payload * at_ends[..., -1:]
        levered = self.centres.conj() * on_links + self.lengths * (at_joints - on_links)
        torques = _from_wrist((axis.conj() * levered).imag + self.inertias * spin_up)
        return self._loads(torques, at_joints[..., 0] + 1j * GRAVITY * self.body.foot_mass)

    def load_acceleration(self, angles: Floats, speeds: Floats, accelerations: Floats) -> Floats:
        """Return the size [m/s^2] of the grip's acceleration."""
        tilt, spin, spin_up = (np.cumsum(v, axis=-1) for v in (angles, speeds, accelerations))
        return np.abs((self.lengths * (1j * spin_up - spin**2) * np.exp(1j * tilt)).sum(axis=-1))

    def clearance(self, zmp: Floats) -> Floats:
        """Return how far [m] the ZMP is inside the foot. It is negative outside."""
        return np.minimum(zmp - self.body.heel, self.body.toe - zmp)

    def _loads(self, torques: Floats, from_floor: np.ndarray) -> Loads:
        heel, toe, force, shear = self.body.heel, self.body.toe, from_floor.imag, from_floor.real
        moment = torques[..., 0] + self.foot_moment - self.body.ankle_height * shear
        zmp = moment / force
        ratios = np.abs(torques) / self.max_torques
        outputs = ratios.copy()
        outputs[..., 0] = np.maximum(ratios[..., 0], np.maximum(zmp / toe, zmp / heel))
        toe_force = (moment - heel * force) / (toe - heel)
        return Loads(torques, ratios, outputs, force, force - toe_force, toe_force, zmp, shear)


def _from_wrist(values: np.ndarray) -> np.ndarray:
    """Return the sum over each link and those beyond it."""
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]
