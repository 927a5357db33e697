"""The force balance through one width of window: its misfits, their slopes and their noise.

Only links, weight and friction act on a moving segment, so each tells the acceleration of the
body's centre. So does a segment at rest, and one that slips back on a measured force.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from worm_bringup.studies.identify.model import MASSES, TIMING, Acting, Model
from worm_bringup.studies.identify.motion import SURE
from worm_common.arrays import Bools, Floats
from worm_control.model.links import on_segments
from worm_control.model.settings import GRAVITY

ROWS_A_WINDOW = 3
_ALIKE = 0.8
"""The squared correlation above which two effects are not told apart."""


class Roles(NamedTuple):
    """What each [sample, segment] is taken to do, and the ground that it does so on."""

    moving: Bools
    resting: Bools
    dragged: Bools
    headings: Floats
    sines: Floats
    cosines: Floats


class View:
    """The log through a window that is wider by `blur` windows. `witness` picks who is compared."""

    def __init__(self, model: Model, blur: int, thinned: bool = True) -> None:
        movement = model.movement
        self._model, self._robot = model, movement.scenario.robot
        self._box = 2 * (blur * movement.width // 4) + 1
        self._stride = max((blur + 1) * movement.width // ROWS_A_WINDOW, 1) if thinned else 1
        rubbing = np.clip(movement.rates / (SURE * movement.rate_noise), -1.0, 1.0)
        self._stretches = self._see(movement.lengths - self._robot.rest_length)
        self._rates, self._rubbing = self._see(movement.rates), self._see(rubbing)
        self._accelerations = self._see(movement.shape_accelerations)
        self._grips = (
            0.0 if movement.spikes is None else self._see(movement.smooth(movement.spikes))
        )
        box = np.full(self._box, 1.0 / self._box)
        window = np.convolve(np.convolve(movement.window, box), box)
        self._passband = 2.0 * np.abs(fft.rfft(window, model.fft_size)) ** 2 / model.fft_size

    def witness(self, roles: Roles) -> None:
        movement = self._model.movement
        margin = self._box - 1 - movement.width // 2
        free, self._resting, self._dragged = (
            np.asfortranarray(movement.throughout(holds, margin)[:: self._stride])
            for holds in (roles.moving, roles.resting, roles.dragged)
        )
        self.moving = free | self._dragged
        witnesses = self.moving | self._resting
        self._counts = witnesses.sum(axis=1, keepdims=True).clip(1)
        self.compared = witnesses & (self._counts > 1) & self.moving.any(axis=1, keepdims=True)
        self._rows, self._segments = np.nonzero(self.compared)
        self._places = self._rows + len(self.compared) * self._segments
        self._headings, self._sines, self._cosines = map(
            self._see, (roles.headings, roles.sines, roles.cosines)
        )
        shares = self.moving * self.compared / self._counts
        links = np.convolve(np.ones(len(movement.masses) - 1), [1.0, 1.0])
        self._own = links * (shares * (self._counts - 1)).sum(axis=0)
        self._shared = (shares[:, 1:] * self.moving[:, :-1]).sum(axis=0)

    @property
    def samples(self) -> np.ndarray:
        """The log's row for each misfit."""
        return self._stride * self._rows

    def forces(self, acting: Acting) -> Floats:
        return self._see(acting.forces)

    def centre_accelerations(
        self, values: Floats, forces: Floats, dragged: Bools | bool = False
    ) -> Floats:
        """Return what each segment would tell if it moved freely, or were `dragged` back."""
        pulls = self._pulls(values, forces, dragged)
        return pulls / self._model.masses(values) - GRAVITY * self._sines - self._accelerations

    def misfits(self, values: Floats, forces: Floats) -> Floats:
        """Return each witness's disagreement [m/s^2] with the others."""
        implied = self.centre_accelerations(values, forces, self._dragged)
        return self._from_mean(np.where(self.moving, implied, -self._accelerations * self._resting))

    def misfit_slopes(self, values: Floats, forces: Floats, timing_slopes: list[Floats]) -> Floats:
        """Return slopes[value, misfit], given those of the `forces` by the values of `TIMING`."""
        masses, (_, _, _, friction, _) = self._model.masses(values), values[: TIMING.start]
        rubbed = -self._headings * ~self._dragged
        normals, lightness = masses * GRAVITY * self._cosines, self.moving / masses
        pulls = [
            *map(on_segments, (self._stretches, self._rates, self._rubbing)),
            rubbed * (normals + self._robot.preload),
            on_segments(np.ones((1, len(masses) - 1))),
            *map(on_segments, timing_slopes),
        ]
        slopes = np.empty((len(values), len(self._rows)))
        for slope, pull in zip(slopes, pulls, strict=False):
            slope[:] = self._from_mean(pull * lightness)
        # A mass changes only what its own segment tells, and through that the mean.
        own = (friction * rubbed * normals - self._pulls(values, forces, self._dragged)) * lightness
        groups = self._model.groups
        for group, slope in enumerate(slopes[MASSES]):
            slope[:] = (-own[:, groups == group].sum(axis=1) / self._counts[:, 0])[self._rows]
        at_own = MASSES.start + groups[self._segments], np.arange(len(self._rows))
        slopes[at_own] += own.ravel("F")[self._places]
        return slopes

    def noise_gain(self, values: Floats, acting: Acting) -> float:
        """Return the misfits' variance for white noise of 1 N on the logged forces."""
        lightness = 1.0 / self._model.masses(values)
        spatial = self._own @ lightness**2 + 2.0 * self._shared @ (lightness[1:] * lightness[:-1])
        return float(spatial * (self._passband @ acting.passed) / len(self._rows))

    def tells_rubbing_from_damping(self) -> bool:
        """Links that all run at one speed do not."""
        rates, signs = (on_segments(x)[self.compared] for x in (self._rates, self._rubbing))
        return bool((rates @ signs) ** 2 < _ALIKE * (rates @ rates) * (signs @ signs))

    def _pulls(self, values: Floats, forces: Floats, dragged: Bools | bool) -> Floats:
        robot, masses = self._robot, self._model.masses(values)
        stiffness, damping, rubbing, friction, tension = values[: TIMING.start]
        tensions = forces + tension + rubbing * self._rubbing
        tensions += stiffness * self._stretches + damping * self._rates
        drags = friction * (masses * GRAVITY * self._cosines + robot.preload)
        drags[:, -1] += robot.tether_drag
        return np.where(dragged, self._grips, -drags * self._headings) + on_segments(tensions)

    def _from_mean(self, implied: Floats) -> Floats:
        means = implied.sum(axis=1, keepdims=True) / self._counts
        return (implied - means).ravel("F")[self._places]

    def _see(self, signal: Floats) -> Floats:
        """Each segment's samples end up side by side in memory: that is twice as quick."""
        for _ in range(2 if self._box > 1 else 0):
            signal = uniform_filter1d(signal.T, self._box).T
        return np.asfortranarray(signal[:: self._stride])
