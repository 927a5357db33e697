"""Fit the force balance of the segments that move.

Only links, weight and friction act on a moving segment, so each tells the acceleration of the
body's centre. So does a segment at rest, and one that slips back on a measured force. The fit makes
them agree, and needs no model of a spike.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d
from scipy.optimize import least_squares

from worm_bringup.studies.identify.anchors import grip
from worm_bringup.studies.identify.motion import SURE, Movement, noise_of, spread
from worm_common.arrays import Floats
from worm_control.model.settings import GRAVITY

_MASS_DOUBT, _WEIGHED = 0.2, 0.005
"""Shares by which a mass may be off: if the log contradicts the stated masses, and if not."""
_WRONG_MASS, _PLAIN_RUBBING = 0.07, 0.01
"""Shares of a mass and of an actuator's force that a controller's answer to noise cannot feign."""
_MASS_GROUPS = 20
"""A longer body's masses are fitted in so many groups, which keeps the time linear."""
_BLURS = 0, 1, 3, 7
"""Windows by which each view is wider. Narrow ones see inertia; wide ones have little noise."""
_ROWS_A_WINDOW = 3
_BLOCKS = 20
"""Parts of the log whose disagreement gives the uncertainty."""
_OUTLIER = 3.0
_ROUNDS = 4
_FAST = 0.4
"""Of the fastest segment's speed."""
MASS_FACTOR = 3.0
"""The most by which a fitted mass differs from the stated one."""
_EARLIEST = 0.1
"""[s] by which forces may be logged after their effect."""
_ALIKE = 0.8
"""The squared correlation above which two effects are not told apart."""


class Unknowns(NamedTuple):
    stiffness: float
    damping: float
    link_friction: float
    friction: float
    tension: float  # at the rest length: a force sensor's bias, or a spring's preload
    delay: float  # [s] from a logged force to its effect, in the mean
    lag_squared: float  # how far that effect is spread out in time


_MASSES = slice(len(Unknowns._fields), None)
_TIMING = slice(Unknowns._fields.index("delay"), _MASSES.start)
_RUBBING = Unknowns._fields.index("link_friction")


class View:
    """The log through one width of window. `values` are as in `Balance`."""

    def __init__(self, balance: "Balance", blur: int, thinned: bool = True) -> None:
        movement = balance.movement
        self._balance, self._robot = balance, movement.scenario.robot
        self._box = 2 * (blur * movement.width // 4) + 1
        stride = max((blur + 1) * movement.width // _ROWS_A_WINDOW, 1) if thinned else 1
        self.rows = np.arange(0, len(movement.lengths), stride)
        free, self.resting, self._dragged = (
            movement.throughout(holds, self._box - 1 - movement.width // 2)[self.rows]
            for holds in (balance.moving, balance.resting, balance.dragged)
        )
        self.moving = free | self._dragged
        witnesses = self.moving | self.resting
        self._counts = witnesses.sum(axis=1, keepdims=True)
        self.heard = witnesses & (self._counts > 1) & self.moving.any(axis=1, keepdims=True)
        rubbing = np.clip(movement.rates / (SURE * movement.rate_noise), -1.0, 1.0)
        backward = (movement.speeds < -movement.still) & bool(self._robot.clamps)
        self._stretches = self._see(movement.lengths - self._robot.rest_length)
        self._rates, self._rubbing = self._see(movement.rates), self._see(rubbing)
        self._headings = self._see(np.where(backward, -1.0, 1.0))
        self._sines, self.cosines = (self._see(f(balance.slopes)) for f in (np.sin, np.cos))
        self._accelerations = self._see(movement.shape_accelerations)
        self._grips = (
            0.0 if movement.spikes is None else self._see(movement.smooth(movement.spikes))
        )
        self.forces = functools.lru_cache(4)(lambda *timing: self._see(balance.forces(*timing)))
        shares = self.moving * self.heard / self._counts.clip(1)
        links = np.convolve(np.ones(len(movement.masses) - 1), [1.0, 1.0])
        self._own = links * (shares * (self._counts - 1)).sum(axis=0)
        self._shared = (shares[:, 1:] * self.moving[:, :-1]).sum(axis=0)
        box = np.full(self._box, 1.0 / self._box)
        window = np.convolve(np.convolve(movement.window, box), box)
        self._passband = 2.0 * np.abs(fft.rfft(window, balance.size)) ** 2 / balance.size

    def centre_accelerations(self, values: Floats, dragged: np.ndarray | bool = False) -> Floats:
        """Return what each segment would tell if it moved freely, or were `dragged` back."""
        robot, masses = self._robot, self._balance.masses(values)
        stiffness, damping, rubbing, friction, tension, *timing = values[: _MASSES.start]
        tensions = self.forces(*timing) + tension + rubbing * self._rubbing
        tensions += stiffness * self._stretches + damping * self._rates
        drags = friction * (masses * GRAVITY * self.cosines + robot.preload)
        drags[:, -1] += robot.tether_drag
        ground = np.where(dragged, self._grips, -drags * self._headings)
        pulls = ground - np.diff(tensions, axis=1, prepend=0.0, append=0.0)
        return pulls / masses - GRAVITY * self._sines - self._accelerations

    def misfits(self, values: Floats) -> Floats:
        """Return each witness's disagreement [m/s^2] with the others."""
        at_rest = -self._accelerations * self.resting
        told = np.where(self.moving, self.centre_accelerations(values, self._dragged), at_rest)
        return (told - told.sum(axis=1, keepdims=True) / self._counts.clip(1))[self.heard]

    def actuator_pulls(self, values: Floats) -> Floats:
        """Return the actuators' net forward force on each segment."""
        return -np.diff(self.forces(*values[_TIMING]), axis=1, prepend=0.0, append=0.0)

    def noise_gain(self, values: Floats) -> float:
        """Return the misfits' variance for white noise of 1 N on the logged forces."""
        balance = self._balance
        lightness = 1.0 / balance.masses(values)
        spatial = self._own @ lightness**2 + 2.0 * self._shared @ (lightness[1:] * lightness[:-1])
        passed = self._passband @ np.abs(balance.response(*values[_TIMING])) ** 2
        return float(spatial * passed / self.heard.sum())

    def tells_rubbing_from_damping(self) -> bool:
        """Links that all run at one speed do not."""
        rates, signs = (
            np.diff(x, axis=1, prepend=0.0, append=0.0)[self.heard]
            for x in (self._rates, self._rubbing)
        )
        return bool((rates @ signs) ** 2 < _ALIKE * (rates @ rates) * (signs @ signs))

    def _see(self, signal: Floats) -> Floats:
        for _ in range(2):
            signal = uniform_filter1d(signal, self._box, axis=0)
        return signal[self.rows]


class Balance:
    """`values` are the `Unknowns`, and then the logarithms of the masses' factors."""

    def __init__(self, movement: Movement, forces: Floats) -> None:
        self.movement, robot = movement, movement.scenario.robot
        groups = min(robot.segments, _MASS_GROUPS)
        self._groups = np.arange(robot.segments) * groups // robot.segments
        friction = movement.scenario.course.friction
        stated = Unknowns(robot.stiffness, robot.damping, robot.link_friction, friction, 0, 0, 0)
        self.stated = np.append(stated, np.zeros(groups))
        force = max(float(forces.std()), 1e-6 * robot.max_actuator_force)
        stretch, rate = float(movement.lengths.std()), float(movement.rates.std())
        widest = Unknowns(10 * force / stretch, 10 * force / rate, force, 3.0, force, 0.1, 0.01)
        self._priors = np.append(widest, np.full(groups, _MASS_DOUBT))
        self.values, self._doubts = self.stated.copy(), self._priors.copy()
        self._bounds = np.outer([-math.inf, math.inf], np.ones(len(self.stated)))
        self._bounds[:, _MASSES] = [[-math.log(MASS_FACTOR)], [math.log(MASS_FACTOR)]]
        self._bounds[0, _TIMING] = -_EARLIEST, -(movement.log.period**2)
        self.size = fft.next_fast_len(len(forces), real=True)
        padded = np.pad(movement.smooth(forces), ((0, self.size - len(forces)), (0, 0)), "edge")
        self._spectrum = fft.rfft(padded, axis=0)
        self._turns = 2j * math.pi * fft.rfftfreq(self.size, movement.log.period)
        self._force_noise = noise_of(forces)
        self.response = functools.lru_cache(4)(self._response)
        self.forces = functools.lru_cache(4)(self._delayed_forces)
        self.masses_differ = self.links_rub = True

    @property
    def unknowns(self) -> Unknowns:
        return Unknowns(*self.values[: _MASSES.start].tolist())

    @property
    def doubts(self) -> Unknowns:
        return Unknowns(*self._doubts[: _MASSES.start].tolist())

    def masses(self, values: Floats) -> Floats:
        return self.movement.masses * np.exp(values[_MASSES])[self._groups]

    def fit(self) -> bool:
        """Fit, and with that model see better who moves and who holds. False if too few move."""
        movement = self.movement
        speeds, holding = np.abs(movement.speeds), np.ones_like(movement.loaded)
        # The slowest segment may be slipping back, so at first only the fast count as moving.
        pressed = speeds < _FAST * speeds.max(axis=1, keepdims=True)
        for done in range(_ROUNDS):
            self.moving = movement.moving() & movement.throughout(~pressed)
            self.resting, self.slopes = movement.resting() & holding, movement.slopes()
            self.dragged = movement.throughout(movement.slipping) & movement.usable[:, None]
            # Until the ground's part is known, the whole mass would grow to explain it away.
            if not self._solve(whole_mass=done == _ROUNDS - 1):
                return False
            if done == _ROUNDS - 1:
                self._trust_what_is_stated()
            if not movement.scenario.robot.clamps:  # they neither slip back nor let the body coast
                pressed, holding = self._follow()
                if self._bristles_slip():
                    movement.expect_slips()
        return True

    def _bristles_slip(self) -> bool:
        movement = self.movement
        if movement.spikes is None:
            return False
        return isinstance(grip(movement, self.masses(self.values)), tuple)

    def _trust_what_is_stated(self) -> None:
        """A steady gait barely tells mass from friction, or a link's friction from its damping."""
        off = np.abs(self.values - self.stated)
        sure, strength = off > SURE * self._doubts, self.movement.scenario.robot.max_actuator_force
        self.masses_differ = bool((sure & (off > _WRONG_MASS))[_MASSES].any())
        telling = self.rubbing_shows or off[_RUBBING] > _PLAIN_RUBBING * strength
        self.links_rub = bool(sure[_RUBBING] and telling)
        if not self.masses_differ:
            self._keep_stated(_MASSES, _WEIGHED)
        if not self.links_rub:
            self._keep_stated(_RUBBING, 1e-9)
        self._solve()

    def _keep_stated(self, which: int | slice, doubt: float) -> None:
        self._priors[which], self.values[which] = doubt, self.stated[which]

    def _follow(self) -> tuple[np.ndarray, np.ndarray]:
        """Find the body's speed. Return where the ground presses a segment, and where it holds."""
        movement, speeds = self.movement, self.movement.speeds
        touched = ~movement.throughout(~movement.loaded)
        # The fastest segment is surely free, and so is any that tells the same.
        fastest = np.where(touched, -np.inf, speeds).argmax(axis=1)[:, None]
        pressures = []
        for blur in 1, 0:
            view = View(self, blur, thinned=False)
            told = view.centre_accelerations(self.values)
            excess = np.take_along_axis(told, fastest, axis=1) - told
            noise = spread(view.misfits(self.values)) if view.heard.any() else math.inf
            pressures.append(excess > SURE * noise)
        wide, pressed = pressures
        free = ~(pressed | touched)
        # Friction turns round on one that stops or falls back, so the clearly moving come first.
        # Their say fades in and out, or the noise would not cancel over time.
        clear = (speeds > movement.still) & ~(wide if movement.spikes is None else touched)
        heard = movement.smooth(movement.throughout(clear).astype(float)) + 1e-3 * free
        with np.errstate(invalid="ignore"):
            acceleration = (told * heard).sum(axis=1) / heard.sum(axis=1)
        holds = movement.throughout(movement.loaded | pressed) | movement.throughout(
            wide, movement.width // 2
        )
        movement.follow(holds, acceleration)
        return movement.throughout(wide), holds

    def _solve(self, whole_mass: bool = True) -> bool:
        """Fit the values, the whole mass only if asked. False if no view has enough rows."""
        views = [View(self, blur) for blur in _BLURS]
        views = [view for view in views if view.heard.any(axis=1).sum() >= _BLOCKS]
        if not views:
            return False
        self.rubbing_shows = views[0].tells_rubbing_from_damping()

        def gains(values: Floats) -> Floats:
            return np.array([view.noise_gain(values) for view in views])

        def residuals(steps: Floats, force_variance: float, others: Floats) -> Floats:
            values = self.stated + steps * self._priors
            # With fixed weights a heavier, slower model would win, for passing less of the noise.
            noises = np.sqrt(others + force_variance * gains(values))
            misfits = np.concatenate(
                [v.misfits(values) / n for v, n in zip(views, noises, strict=True)]
            )
            # Cauchy's loss, on the log alone. Windows overlap, so a row counts for less than one.
            softened = np.sign(misfits) * _OUTLIER * np.sqrt(np.log1p((misfits / _OUTLIER) ** 2))
            return np.append(
                softened / math.sqrt(_ROWS_A_WINDOW),
                [*steps, 0.0 if whole_mass else 1e3 * steps[_MASSES].mean()],
            )

        for _ in range(2):  # the first fit shows how large the noise is
            noises = np.array([max(spread(view.misfits(self.values)), 1e-6) for view in views])
            force_variance = min(self._force_noise**2, *noises**2 / gains(self.values))
            others = np.maximum(noises**2 - force_variance * gains(self.values), 0.0)
            start = (self.values - self.stated) / self._priors
            solved = least_squares(
                residuals,
                start,
                bounds=((self._bounds - self.stated) / self._priors),
                x_scale="jac",
                ftol=1e-3,
                max_nfev=12,
                args=(force_variance, others),
            )
            self.values = self.stated + solved.x * self._priors
        self._doubts = self._priors * _scatter(solved.jac, solved.fun, views)
        return True

    def _response(self, delay: float, lag_squared: float) -> np.ndarray:
        """A lag's spread counts apart from its delay, so that both have a slope at no lag."""
        turns, lag = self._turns, math.sqrt(abs(lag_squared))
        spread_out = (np.exp(turns * lag) / (1.0 + turns * lag)) ** math.copysign(1, lag_squared)
        held = np.cosh(0.5 * turns * self.movement.log.period)  # a force lasts for its sample
        return np.exp(-turns * delay) * spread_out * held

    def _delayed_forces(self, *timing: float) -> Floats:
        forces = fft.irfft(self._spectrum * self.response(*timing)[:, None], self.size, axis=0)
        return forces[: len(self.movement.lengths)]


def _scatter(jacobian: Floats, residuals: Floats, views: list[View]) -> Floats:
    """Return standard deviations from how much the log's parts pull the fit different ways."""
    times = np.concatenate([view.rows[np.nonzero(view.heard)[0]] for view in views])
    blocks = np.zeros((_BLOCKS, jacobian.shape[1]))
    scores = (jacobian * residuals[:, None])[: len(times)]
    np.add.at(blocks, (times - times.min()) * _BLOCKS // (np.ptp(times) + 1), scores)
    inverse = np.linalg.inv(jacobian.T @ jacobian)
    scatter = blocks.T @ blocks + np.eye(jacobian.shape[1])
    variances = np.maximum(np.diag(inverse @ scatter @ inverse), 0.5 * np.diag(inverse))
    return np.sqrt(variances)
