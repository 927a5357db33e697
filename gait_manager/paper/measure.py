"""The paper's measure of a gait (eq. 7), on the paper's model, for many gaits in one set of arrays.

The model has masses, springs, dampers and ideal spikes. The paper's gain grows with the body's
length, and the simulator's steps would shrink with it. Backward Euler steps need not, and taking
them in the errors from the reference keeps them accurate. Arrays have a row for each gait.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg.lapack import dptsv

from gait_manager.paper.reactive import max_frequency
from gait_manager.settings import StepGait
from worm_common.arrays import Bools, Floats
from worm_common.compiling.decorators import uncompiled
from worm_control.model.links import on_segments
from worm_control.model.settings import GRAVITY, Robot, Tracking

_SLOPE_SINE = 0.5
_LOAD_WEIGHT = 4.0
_PERIODS = 3
"""In the transient part, and again in the stationary part."""
_SAMPLES_PER_STEP = 32
"""With so many, a score is within 2% of the simulator's."""


def weigh(
    robot: Robot,
    tracking: Tracking,
    gaits: Sequence[StepGait],
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Floats:
    """Return W[gait, part] for the transient and the stationary part, in the paper's units."""
    worms, steps = _Worms(robot, tracking.scaled_to(robot), gaits), _PERIODS * robot.segments
    costs = np.empty((len(gaits), 2))
    for part in range(2):
        peak_gains, peak_loads = worms.gains, np.zeros((len(gaits), 2 * robot.segments - 1))
        for step in range(part * steps, (part + 1) * steps):
            progress(step, 2 * steps)
            worms.begin_step(step)
            for sample in range(1, _SAMPLES_PER_STEP + 1):
                np.maximum(peak_loads, worms.move_to(sample / _SAMPLES_PER_STEP), out=peak_loads)
                peak_gains = np.maximum(peak_gains, worms.gains)
        costs[:, part] = peak_gains[:, 0] * robot.rest_length + _LOAD_WEIGHT * peak_loads.sum(1)
    return costs


class _Worms:
    """One worm for each gait, at rest on 30 degrees, to crawl at that gait's f_max."""

    def __init__(self, robot: Robot, law: Tracking, gaits: Sequence[StepGait]) -> None:
        count, stroke = robot.segments, robot.max_strain * robot.rest_length
        self._robot, self._law, self._masses = robot, vars(law), np.array(robot.masses)
        self._pattern = stroke * np.array(
            [[i not in g.resting for i in range(count)] for g in gaits]
        )
        self._tailward = np.array([[1 if gait.direction == "l" else -1] for gait in gaits])
        f_max = uncompiled(max_frequency)
        self._pace = count * np.array(
            [[f_max(count, len(g.resting), stroke, _SLOPE_SINE)] for g in gaits]
        )
        self._interval = 1.0 / (self._pace * _SAMPLES_PER_STEP)
        self._advances, self._speed_errors = np.zeros((2, len(gaits), count))
        self._stretches, self._stretching, self._errors = np.zeros((3, len(gaits), count - 1))
        self._time_inside = np.zeros((len(gaits), 1))
        self.gains = np.full((len(gaits), 1), law.initial_gain)

    def begin_step(self, step: int) -> None:
        count = self._robot.segments
        places = (np.arange(count) - self._tailward * step) % count
        self._advances = np.take_along_axis(self._pattern, places, axis=1)
        self._stretches += self._stretching
        self._stretching, self._held = _across_links(self._advances), self._advances == 0.0

    def move_to(self, phase: float) -> Floats:
        """Go on by a sample, to this share of the step. Return the spikes' and actuators' loads."""
        robot, gains, interval, kappa = self._robot, self.gains, self._interval, self._law["kappa"]
        angle = math.tau * phase
        rate, change = (
            self._pace * (1 - math.cos(angle)),
            self._pace**2 * math.tau * math.sin(angle),
        )
        wanted = self._advances * rate
        # A link's tension is this much, and `damping` times the rate that it ends the sample with.
        stiffness = robot.stiffness + gains
        damping = robot.damping + kappa * gains + interval * stiffness
        stretched = robot.stiffness * (phase - math.sin(angle) / math.tau)
        tensions = robot.stiffness * self._stretches + stiffness * self._errors
        tensions += self._stretching * (stretched + (robot.damping - damping) * rate)
        carried = (wanted + self._speed_errors) / interval - self._advances * change
        pushes = on_segments(tensions) + self._masses * (carried - GRAVITY * _SLOPE_SINE)
        inertias = self._masses / (interval * damping)
        speeds, spikes = _forward_only(inertias, pushes / damping, self._held)
        self._speed_errors = speeds - wanted
        rate_errors = _across_links(self._speed_errors)
        self._errors += interval * rate_errors
        self._adapt()
        return np.hstack([damping * spikes, gains * np.abs(self._errors + kappa * rate_errors)])

    def _adapt(self) -> None:
        """Eq. 4, as in `worm_control.laws.paper.adapt`."""
        law, interval = self._law, self._interval
        norms = np.sqrt(np.einsum("ij,ij->i", self._errors, self._errors))[:, None]
        excess = np.maximum(norms - law["tube"], 0.0) / self._robot.rest_length
        self._time_inside = (self._time_inside + interval) * (excess == 0.0)
        decay = law["sigma"] * (excess == 0.0) * (self._time_inside >= law["dwell"])
        growth = law["gamma"] * np.maximum(excess**2, np.sqrt(excess))
        self.gains = self.gains * np.exp(-interval * decay) + interval * growth


def _forward_only(inertias: Floats, pushes: Floats, held: Bools) -> tuple[Floats, Floats]:
    """Return the speeds and spike forces of chains with unit dampers, of which neither is negative.

    `held` is a guess at the spikes that bear a load, and is corrected in place. On a chain, each
    correction is nearer than the last, so no more are needed than there are segments.
    """
    count = held.shape[1]
    diagonals = inertias + np.array([1.0, *[2.0] * (count - 2), 1.0])
    speeds, spikes = np.empty(held.shape), np.empty(held.shape)
    rows: slice | np.ndarray = slice(None)
    for _ in range(count + 1):
        free = ~held[rows]
        # All chains make one tridiagonal system, with no link from a tail to the next head.
        links = free.ravel()[1:] & free.ravel()[:-1]
        links[count - 1 :: count] = False
        solved = dptsv(diagonals[rows].ravel(), -1.0 * links, (pushes[rows] * free).ravel())[2]
        speeds[rows] = found = solved.reshape(free.shape)
        lacking = inertias[rows] * found - on_segments(_across_links(found)) - pushes[rows]
        spikes[rows] = lacking
        wrong = np.where(free, found, lacking) < 0.0
        held[rows] ^= wrong
        rows = np.arange(len(held))[rows][wrong.any(axis=1)]
        if not len(rows):
            break
    return speeds, spikes


def _across_links(values: Floats) -> Floats:
    return values[:, :-1] - values[:, 1:]
