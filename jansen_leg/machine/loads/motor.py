"""What the crank asks of its motor through a stride."""

from typing import NamedTuple

import numpy as np

from jansen_leg.linkage.parts import FRAME, Part, parts_on
from jansen_leg.machine.loads.bending import bend
from jansen_leg.machine.loads.dynamics import HOLES, Dynamics, Forces
from jansen_leg.machine.materials import BUSH_FRICTION
from jansen_leg.machine.sizes import Sizes
from worm_common.arrays import Floats

_RESERVE = 1.25
"""Over the torque with friction, in the motor to order."""


class Duty(NamedTuple):
    """Torque [N m] and speed [rad/s] at even times, both positive the way that the crank turns.

    `friction` is the estimated torque of the bushes, which `torque` leaves out.
    """

    torque: Floats
    friction: Floats
    speed: Floats

    def with_second_leg(self) -> "Duty":
        """Add a leg on the same shaft, half a stride behind."""
        torque, friction = (values + np.roll(values, len(values) // 2) for values in self[:2])
        return Duty(torque, friction, self.speed)

    def figures(self) -> dict[str, float]:
        power, whole = self.torque * self.speed, self.torque + self.friction
        figures = {
            "peak_torque_nm": np.abs(self.torque).max(),
            "rms_torque_nm": np.sqrt(np.mean(self.torque**2)),
            "friction_torque_nm": self.friction.mean(),
            "peak_crank_speed_rad_s": self.speed.max(),
            "mean_crank_speed_rad_s": self.speed.mean(),
            "peak_power_w": np.abs(power).max(),
            "peak_driving_power_w": max(power.max(), 0.0),
            "peak_braking_power_w": max(-power.min(), 0.0),
            "mean_driving_power_w": np.maximum(power, 0.0).mean(),
            "mean_braking_power_w": np.maximum(-power, 0.0).mean(),
            "order_peak_torque_nm": _RESERVE * np.abs([whole, self.torque]).max(),
            "order_continuous_torque_nm": _RESERVE * np.sqrt(np.mean(whole**2)),
            "order_speed_rpm": self.speed.max() * 30.0 / np.pi,
        }
        return {key: float(value) for key, value in figures.items()}


def leg_duty(dynamics: Dynamics, forces: Forces, sizes: Sizes, direction: int) -> Duty:
    """Each pin is held in the outermost of its parts, and the others rub on it.

    A couple presses a bush at its two ends, two thirds of its length apart.
    """
    positions, velocities, _ = dynamics.motion
    speed = np.abs(dynamics.speeds)

    def turning(part: Part) -> Floats:
        (start, end, *_), (first, second, *_) = part.holes(positions), part.holes(velocities)
        return ((second - first) / (end - start)).imag

    power, couples = np.zeros(len(speed)), bend(positions, forces, sizes).couples
    for (part, pin), force, couple in zip(HOLES, forces.on_holes, couples, strict=True):
        if pin != FRAME.pins[0]:  # the shaft runs in ball bearings
            holder = max(parts_on(pin), key=sizes.depth)
            pressing = np.abs(force) + 3.0 * np.abs(couple) / sizes.thickness
            sliding = sizes.diameter(pin) / 2.0 * np.abs(turning(part) - turning(holder))
            power += BUSH_FRICTION * pressing * sliding
    return Duty(direction * forces.torque, power / np.maximum(speed, 1e-300), speed)
