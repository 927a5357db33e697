"""The forces in the linkage's plane through a stride, with every part's weight and inertia."""

from typing import NamedTuple

import numpy as np

from jansen_leg.design import Design, stride_fractions
from jansen_leg.fitting.limits import worst_build
from jansen_leg.linkage.kinematics import FOOT, JOINTS
from jansen_leg.linkage.motion import joint_motion
from jansen_leg.linkage.parts import CRANK, FRAME, MOVING
from jansen_leg.machine.loads.limb import GRAVITY, ankle_force, mass_at_ankle
from jansen_leg.machine.options import BuildOptions
from jansen_leg.machine.sizes import FOOT_MOUNT_MASS, Sizes
from jansen_leg.plane import Points, cross
from jansen_leg.timing import strides_per_second
from worm_common.arrays import Floats

HOLES = [(part, pin) for part in MOVING for pin in part.pins]
FREE_PINS = [pin for pin in JOINTS if pin not in FRAME.pins]


class Forces(NamedTuple):
    """The motor's torque toward a rising crank angle, and what each pin puts on each of HOLES.

    `foot` is what the foot mount puts on G.
    """

    torque: Floats
    on_holes: Points
    foot: Points

    def on_pins(self) -> Floats:
        """Return the largest force that any one part puts on each pin, or that the frame takes."""
        rows = []
        for pin in JOINTS:
            forces = self.on_holes[[at for at, (_, hole) in enumerate(HOLES) if hole == pin]]
            rows.append(np.abs([*forces, forces.sum(axis=0) * (pin in FRAME.pins)]).max(axis=0))
        return np.array(rows)


class Dynamics:
    """A design's motion at even times through a stride, ready to be given masses.

    The limb has joints only if every build is within its reach: a straight knee takes any force.
    """

    def __init__(self, design: Design, options: BuildOptions, instants: int) -> None:
        self.fractions, rate = stride_fractions(instants), strides_per_second(options.cadence)
        self.angles, self.speeds, gains = (
            design.crank.angle(self.fractions, order) * rate**order for order in range(3)
        )
        self.motion = joint_motion(
            design.linkage, self.angles, self.speeds, gains, design.placement
        )
        margin = worst_build(design, options.tolerance_mm).get("worst_reach_margin_mm", 0.0)
        self.leg = design.leg if margin > 0.0 else None
        self.mass_at_foot = FOOT_MOUNT_MASS * (options.body_mass > 0.0)
        self.mass_at_foot += mass_at_ankle(self.leg, options.body_mass)
        ankle = [values[FOOT] for values in self.motion]
        self._foot = complex(*options.load) - self.mass_at_foot * (ankle[2] + 1j * GRAVITY)
        if self.leg:
            self._foot -= ankle_force(self.leg, options.body_mass, *ankle)
        self._hand = -1.0 if design.placement.mirror else 1.0
        self._inverse = np.linalg.inv(self._balances())

    def forces(self, sizes: Sizes) -> Forces:
        positions, _, accelerations = self.motion
        needs = []
        for part in MOVING:
            (start, end, *_), (first, second, *_) = part.holes(positions), part.holes(accelerations)
            body = sizes.body(part, positions[:, 0])
            along = body.centre / np.abs(end - start)
            force = body.mass * (first + along * (second - first) + 1j * GRAVITY)
            spin = body.inertia * ((second - first) / (end - start)).imag
            needs += [force.real, force.imag, spin + cross(along * (end - start), force)]
        for pin in FREE_PINS:
            spare = -sizes.pin_mass(pin) * (accelerations[JOINTS.index(pin)] + 1j * GRAVITY)
            spare += self._foot * (pin == "G")
            needs += [spare.real, spare.imag]
        solved = np.einsum("iuv,vi->ui", self._inverse, np.array(needs))
        return Forces(self._hand * solved[-1], solved[:-1:2] + 1j * solved[1::2], self._foot)

    def _balances(self) -> Floats:
        """Return [instant, equation, unknown]: three equations for a part, and two for a pin.

        The unknowns are x and y of each force in HOLES, and last the torque.
        """
        positions, count = self.motion.positions, 2 * len(HOLES) + 1
        matrix = np.zeros((positions.shape[1], count, count))
        for at, (part, pin) in enumerate(HOLES):
            row, unknowns = 3 * MOVING.index(part), slice(2 * at, 2 * at + 2)
            arm = positions[JOINTS.index(pin)] - part.holes(positions)[0]
            matrix[:, row : row + 2, unknowns] = np.eye(2)
            matrix[:, row + 2, unknowns] = np.transpose([-arm.imag, arm.real])
            if pin in FREE_PINS:
                row = 3 * len(MOVING) + 2 * FREE_PINS.index(pin)
                matrix[:, row : row + 2, unknowns] = np.eye(2)
        matrix[:, 3 * MOVING.index(CRANK) + 2, -1] = 1.0
        return matrix
