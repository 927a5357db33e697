"""The robust least squares that makes the witnesses of every view agree.

Slopes are summed into the normal equations view by view, so a long log needs no large matrix.
Values are moved in `steps`: their distances from the stated ones, in widths of their priors.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from worm_bringup.studies.identify.model import TIMING, Acting, Model
from worm_bringup.studies.identify.motion import spread
from worm_bringup.studies.identify.view import ROWS_A_WINDOW, View
from worm_common.arrays import Floats

BLOCKS = 20
"""Parts of the log whose disagreement gives the uncertainty."""
_OUTLIER = 3.0
"""Standard deviations from which a misfit counts for ever less, by Cauchy's loss."""
_MOST_STEPS, _SETTLED = 12, 1e-3
"""A descent ends with the step that gains under this share of the cost."""
_NUDGE = 1e-7
"""Of a prior's width, for the slopes that are taken by differences."""
_LEAST_NOISE = 1e-6
"""[m/s^2], for a log that has none."""


class Prior(NamedTuple):
    """`precision` weighs the steps, and `bounds` has the least and the greatest values."""

    stated: Floats
    widths: Floats
    precision: Floats
    bounds: Floats


class _Trial(NamedTuple):
    values: Floats
    acting: Acting
    forces: list[Floats]
    misfits: list[Floats]


class Agreement:
    """Fits `values`, and gives their standard deviations as `doubts`."""

    def __init__(self, model: Model, views: Sequence[View], prior: Prior, values: Floats) -> None:
        self._model, self._views, self._prior = model, views, prior
        self._at = self._trial(values)

    @property
    def values(self) -> Floats:
        return self._at.values

    def weigh_noise(self, force_noise: float) -> None:
        """Split the present misfits into the noise of the forces, and the rest."""
        variances = np.array([max(spread(each), _LEAST_NOISE) for each in self._at.misfits]) ** 2
        gains = self._gains(self.values, self._at.acting)
        self._force_variance = min(force_noise**2, *variances / gains)
        self._other_variances = np.maximum(variances - self._force_variance * gains, 0.0)

    def descend(self) -> None:
        """Take Gauss-Newton steps, each halved until it gains."""
        prior, cost = self._prior, self._cost(self._at)
        for _ in range(_MOST_STEPS):
            self._linearise()
            gradient = self._scores.sum(axis=0) + prior.precision @ self._steps(self.values)
            low, high = prior.bounds
            free = np.where(gradient > 0.0, self.values > low, self.values < high)
            step = np.zeros(len(free))
            step[free] = -np.linalg.solve(self._curvature[free][:, free], gradient[free])
            for share in 0.5 ** np.arange(_MOST_STEPS):
                trial = self._trial(np.clip(self.values + share * step * prior.widths, low, high))
                gain = cost - self._cost(trial)
                if gain > 0.0:
                    self._at, cost = trial, cost - gain
                    break
            if gain < _SETTLED * cost:
                return

    def doubts(self) -> Floats:
        """Return standard deviations from how much the log's parts pull the fit different ways."""
        inverse = np.linalg.inv(self._curvature)
        # The last step has taken out what the parts had in common.
        scores = self._scores - self._scores.mean(axis=0)
        scatter = scores.T @ scores + np.eye(len(inverse))
        variances = np.maximum(np.diag(inverse @ scatter @ inverse), 0.5 * np.diag(inverse))
        return self._prior.widths * np.sqrt(variances)

    def _trial(self, values: Floats) -> _Trial:
        acting = self._model.acting(values)
        forces = [view.forces(acting) for view in self._views]
        misfits = [view.misfits(values, f) for view, f in zip(self._views, forces, strict=True)]
        return _Trial(values, acting, forces, misfits)

    def _steps(self, values: Floats) -> Floats:
        return (values - self._prior.stated) / self._prior.widths

    def _gains(self, values: Floats, acting: Acting) -> Floats:
        return np.array([view.noise_gain(values, acting) for view in self._views])

    def _noises(self, values: Floats, acting: Acting) -> Floats:
        """With fixed weights a heavier, slower model would win, for passing less of the noise."""
        return np.sqrt(self._other_variances + self._force_variance * self._gains(values, acting))

    def _cost(self, trial: _Trial) -> float:
        noises, steps = self._noises(trial.values, trial.acting), self._steps(trial.values)
        losses = (_loss(m / noise).sum() for m, noise in zip(trial.misfits, noises, strict=True))
        return float(sum(losses) + steps @ self._prior.precision @ steps)

    def _linearise(self) -> None:
        """Find half the cost's curvature by the steps, and half its gradient in each block."""
        at, widths = self._at, self._prior.widths
        nudged = at.values + np.diag(_NUDGE * widths)
        actings = [at.acting] * len(widths)
        actings[TIMING] = map(self._model.acting, nudged[TIMING])
        noises = self._noises(at.values, at.acting)
        noise_slopes = (np.array([*map(self._noises, nudged, actings)]) - noises) / _NUDGE
        first = min(view.samples[0] for view in self._views)
        last = max(view.samples[-1] for view in self._views)
        edges = np.linspace(first, last + 1, BLOCKS + 1)
        self._curvature, self._scores = (
            self._prior.precision.copy(),
            np.zeros((BLOCKS, len(widths))),
        )
        for index, view in enumerate(self._views):
            forces, sizes = at.forces[index], at.misfits[index] / noises[index]
            timing_slopes = [
                (view.forces(acting) - forces) / (_NUDGE * width)
                for acting, width in zip(actings[TIMING], widths[TIMING], strict=True)
            ]
            slopes = view.misfit_slopes(at.values, forces, timing_slopes)
            # A misfit counts as the root of its loss, which has this slope.
            roots = np.copysign(np.sqrt(_loss(sizes)), sizes)
            pulls = sizes / (1.0 + (sizes / _OUTLIER) ** 2) / ROWS_A_WINDOW
            softness = np.full(len(sizes), math.sqrt(1.0 / ROWS_A_WINDOW))
            np.divide(pulls, roots, out=softness, where=roots != 0.0)
            softness /= noises[index]
            for slope, width, change in zip(slopes, widths, noise_slopes[:, index], strict=True):
                slope[:] = (width * slope - change * sizes) * softness
            self._curvature += slopes @ slopes.T
            cuts = np.searchsorted(view.samples, edges)
            for block, part in enumerate(map(slice, cuts, cuts[1:])):
                self._scores[block] += slopes[:, part] @ roots[part]


def _loss(sizes: Floats) -> Floats:
    """Cauchy's. Windows overlap, so a misfit counts for less than one."""
    return _OUTLIER**2 / ROWS_A_WINDOW * np.log1p((sizes / _OUTLIER) ** 2)
