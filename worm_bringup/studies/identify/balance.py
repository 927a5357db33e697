"""Fit the force balance of the segments that move, which needs no model of a spike.

Each round fits the model, and with that model sees better who moves and who holds.
"""

import math

import numpy as np

from worm_bringup.studies.identify.agreement import BLOCKS, Agreement, Prior
from worm_bringup.studies.identify.anchors import grip
from worm_bringup.studies.identify.model import MASSES, RUBBING, TIMING, Model, Unknowns
from worm_bringup.studies.identify.motion import SURE, Movement, noise_of, spread
from worm_bringup.studies.identify.view import Roles, View
from worm_common.arrays import Bools, Floats

MASS_FACTOR = 3.0
"""The most by which a fitted mass differs from the stated one."""
_MASS_DOUBT, _WEIGHED = 0.2, 0.005
"""Shares by which a mass may be off: if the log contradicts the stated masses, and if not."""
_WRONG_MASS, _PLAIN_RUBBING = 0.07, 0.01
"""Shares of a mass and of an actuator's force that a controller's answer to noise cannot feign."""
_BLURS = 0, 1, 3, 7
"""Windows by which each view is wider. Narrow ones see inertia; wide ones have little noise."""
_ROUNDS = 4
_FAST = 0.4
"""Of the fastest segment's speed."""
_EARLIEST = 0.1
"""[s] by which forces may be logged after their effect."""
_UNHEARD_OF = 10.0
"""Times the forces' spread. No spring or damper gives that much, so its prior says nothing."""
_ROUGHEST, _SLOWEST = 3.0, 0.1
"""The same for the ground's friction, and [s] for a drive's lag."""
_FALLBACK = 1e-3
"""The say in the body's acceleration of a segment that is free, but not clearly moving."""
_HELD = 1e6
"""The weight of a prior that leaves no choice."""


class Balance:
    """`values` and `stated` are rows for the `model`."""

    def __init__(self, movement: Movement, forces: Floats) -> None:
        self.movement, robot = movement, movement.scenario.robot
        self.model = Model(movement, forces)
        friction, groups = movement.scenario.course.friction, self.model.group_count
        stated = Unknowns(robot.stiffness, robot.damping, robot.link_friction, friction, 0, 0, 0)
        self.stated = np.append(stated, np.zeros(groups))
        force = max(float(forces.std()), 1e-6 * robot.max_actuator_force)
        stretch, rate = float(movement.lengths.std()), float(movement.rates.std())
        links = _UNHEARD_OF * force / stretch, _UNHEARD_OF * force / rate
        widest = Unknowns(*links, force, _ROUGHEST, force, _SLOWEST, _SLOWEST**2)
        self._priors = np.append(widest, np.full(groups, _MASS_DOUBT))
        self.values, self._doubts = self.stated.copy(), self._priors.copy()
        self._bounds = np.outer([-math.inf, math.inf], np.ones(len(self.stated)))
        self._bounds[:, MASSES] = [[-math.log(MASS_FACTOR)], [math.log(MASS_FACTOR)]]
        self._bounds[0, TIMING] = -_EARLIEST, -(movement.log.period**2)
        self._force_noise = noise_of(forces)
        self.masses_differ = self.links_rub = True

    @property
    def unknowns(self) -> Unknowns:
        return Unknowns(*self.values[: MASSES.start].tolist())

    @property
    def doubts(self) -> Unknowns:
        return Unknowns(*self._doubts[: MASSES.start].tolist())

    @property
    def masses(self) -> Floats:
        return self.model.masses(self.values)

    def fit(self) -> bool:
        """Return False if too few segments move."""
        movement, views = self.movement, [View(self.model, blur) for blur in _BLURS]
        speeds, holding = np.abs(movement.speeds), np.ones_like(movement.loaded)
        # The slowest segment may be slipping back, so at first only the fast count as moving.
        pressed = speeds < _FAST * speeds.max(axis=1, keepdims=True)
        for done in range(_ROUNDS):
            self.roles = self._roles(pressed, holding)
            for view in views:
                view.witness(self.roles)
            telling = [view for view in views if view.compared.any(axis=1).sum() >= BLOCKS]
            if not telling:
                return False
            # Until the ground's part is known, the whole mass would grow to explain it away.
            self._solve(telling, whole_mass=done == _ROUNDS - 1)
            if done == _ROUNDS - 1:
                self._trust_what_is_stated(telling)
            if not movement.scenario.robot.clamps:  # they neither slip back nor let the body coast
                pressed, holding = self._follow()
                if self._bristles_slip():
                    movement.expect_slips()
        return True

    def every_sample(self, blur: int) -> View:
        view = View(self.model, blur, thinned=False)
        view.witness(self.roles)
        return view

    def _roles(self, pressed: Bools, holding: Bools) -> Roles:
        movement, slopes = self.movement, self.movement.slopes()
        backward = (movement.speeds < -movement.still) & bool(movement.scenario.robot.clamps)
        return Roles(
            moving=movement.moving() & movement.throughout(~pressed),
            resting=movement.resting() & holding,
            dragged=movement.throughout(movement.slipping) & movement.usable[:, None],
            headings=np.where(backward, -1.0, 1.0),
            sines=np.sin(slopes),
            cosines=np.cos(slopes),
        )

    def _bristles_slip(self) -> bool:
        movement = self.movement
        if movement.spikes is None:
            return False
        return isinstance(grip(movement, self.masses), tuple)

    def _trust_what_is_stated(self, views: list[View]) -> None:
        """A steady gait barely tells mass from friction, or a link's friction from its damping."""
        off = np.abs(self.values - self.stated)
        off[RUBBING] = abs(max(self.values[RUBBING], 0.0) - self.stated[RUBBING])
        sure, strength = off > SURE * self._doubts, self.movement.scenario.robot.max_actuator_force
        self.masses_differ = bool((sure & (off > _WRONG_MASS))[MASSES].any())
        self.rubbing_shows = views[0].tells_rubbing_from_damping()
        telling = self.rubbing_shows or off[RUBBING] > _PLAIN_RUBBING * strength
        self.links_rub = bool(sure[RUBBING] and telling)
        if not self.masses_differ:
            self._keep_stated(MASSES, _WEIGHED)
        if not self.links_rub:
            self._keep_stated(RUBBING, 1e-9)
        self._solve(views)

    def _keep_stated(self, which: int | slice, doubt: float) -> None:
        self._priors[which], self.values[which] = doubt, self.stated[which]

    def _follow(self) -> tuple[Bools, Bools]:
        """Find the body's speed. Return where the ground presses a segment, and where it holds."""
        movement, speeds = self.movement, self.movement.speeds
        touched = ~movement.throughout(~movement.loaded)
        # The fastest segment is surely free, and so is any that tells the same.
        fastest = np.where(touched, -np.inf, speeds).argmax(axis=1)[:, None]
        pressures, acting = [], self.model.acting(self.values)
        for blur in 1, 0:
            view = self.every_sample(blur)
            forces = view.forces(acting)
            implied = view.centre_accelerations(self.values, forces)
            excess = np.take_along_axis(implied, fastest, axis=1) - implied
            noise = spread(view.misfits(self.values, forces)) if view.compared.any() else math.inf
            pressures.append(excess > SURE * noise)
        wide, pressed = pressures
        free = ~(pressed | touched)
        # Friction turns round on one that stops or falls back, so the clearly moving come first.
        # Their say fades in and out, or the noise would not cancel over time.
        clear = (speeds > movement.still) & ~(wide if movement.spikes is None else touched)
        say = movement.smooth(movement.throughout(clear).astype(float)) + _FALLBACK * free
        with np.errstate(invalid="ignore"):
            acceleration = (implied * say).sum(axis=1) / say.sum(axis=1)
        holds = movement.throughout(movement.loaded | pressed) | movement.throughout(
            wide, movement.width // 2
        )
        movement.follow(holds, acceleration)
        return movement.throughout(wide), holds

    def _solve(self, views: list[View], whole_mass: bool = True) -> None:
        """Fit the values, the whole mass only if asked."""
        precision = np.eye(len(self.stated))
        precision[MASSES, MASSES] += 0.0 if whole_mass else _HELD / self.model.group_count**2
        prior = Prior(self.stated, self._priors, precision, self._bounds)
        agreement = Agreement(self.model, views, prior, self.values)
        for _ in range(2):  # the first fit shows how large the noise is
            agreement.weigh_noise(self._force_noise)
            agreement.descend()
        self.values, self._doubts = agreement.values.copy(), agreement.doubts()
