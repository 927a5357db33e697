"""The report's method: descend on the area between the paths, one variable at a time.

It works in the units of the report's Table 1, and asks only that the crank can turn. The report
gives no scale, start, number of restarts or final steps: those are ours.
"""

import cmath
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jansen_leg.fitting.metrics import odd_area, strip_cuts
from jansen_leg.linkage.dimensions import TABLE_1, TURN_STEPS, Linkage, Placement
from jansen_leg.linkage.kinematics import DIMENSIONS, FOOT, GEOMETRY, fill_geometry, joint_positions
from jansen_leg.plane import Points, by_time, even_turn
from worm_common.arrays import Floats

RESTARTS = 100
_FIRST_STEP, _LATER_STEPS = 0.1, (0.05, 0.02, 0.01)
_NOISE = 0.01
_ANGLES, _STRIPS, _MAX_CORNERS = 240, 400, 400
_SIZES = len(DIMENSIONS)

Sweep = tuple[Linkage, Placement]


class _Descent(NamedTuple):
    """`trail` has the 16 variables after each sweep: DIMENSIONS, x, y and rotation [deg]."""

    area: float
    mirror: bool
    trail: list[Floats]


def coordinate_descent(
    target: Points, seed: int, progress: Callable[[float, float], None]
) -> list[Sweep]:
    """Return the linkage [m] after each sweep on the way to the result, which is the last."""
    classic = TABLE_1["default"]
    foot = classic.turn()[FOOT]
    scale = float(np.ptp(foot.real) / np.ptp(target.real))
    corners = min(len(target), _MAX_CORNERS)
    outline = scale * by_time(target, np.arange(corners) / corners)
    area = _Area(outline)
    sizes = np.array(list(classic.dimensions.values()))
    firsts = []
    for mirror in (False, True):
        shift = _box_centre(outline) - _box_centre(-foot.conj() if mirror else foot)
        start = np.append(sizes, [shift.real, shift.imag, 0.0])
        firsts.append(_descend(area, start, mirror, _FIRST_STEP))
    best = min(firsts, key=lambda descent: descent.area)
    trail, random = list(best.trail), np.random.default_rng(seed)
    for done in range(RESTARTS):
        progress(done, RESTARTS)
        noise = np.append(random.normal(0.0, _NOISE * sizes), np.zeros(3))
        tried = _descend(area, best.trail[-1] + noise, best.mirror, _FIRST_STEP)
        if tried.area < best.area:
            best = tried
            trail += tried.trail
    for step in _LATER_STEPS:
        trail += _descend(area, trail[-1], best.mirror, step).trail
    return [_in_metres(variables, scale, best.mirror) for variables in trail]


def _in_metres(variables: Floats, scale: float, mirror: bool) -> Sweep:
    *sizes, x, y = variables[:-1] / scale
    return Linkage(*sizes), Placement(x, y, variables[-1], mirror)


class _Area:
    """The area between a linkage's path and the target. It is endless if the crank jams."""

    def __init__(self, target: Points) -> None:
        self._width = float(np.ptp(target.real)) / _STRIPS
        self._target_cuts = strip_cuts(target, self._width)
        self._geometry = np.zeros(1, GEOMETRY)

    def __call__(self, variables: Floats, mirror: bool) -> float:
        foot = self.foot(variables, mirror, _ANGLES)
        if foot is None:
            return math.inf
        cuts = np.concatenate((strip_cuts(foot, self._width), self._target_cuts))
        return odd_area(cuts, self._width)

    def foot(self, variables: Floats, mirror: bool, angles: int) -> Points | None:
        a, b, *lengths, x, y, rotation = variables.tolist()
        if min(lengths) < _FIRST_STEP:
            return None
        with np.errstate(invalid="ignore"):
            fill_geometry(
                self._geometry, variables[:_SIZES], complex(x, y), math.radians(rotation), mirror
            )
        # From the crank in line with the frame, where a jam comes first.
        turns = even_turn(angles) * cmath.exp(1j * math.atan2(b, a))
        foot = joint_positions(self._geometry, turns)[FOOT, 0]
        return foot if cmath.isfinite(foot.sum()) else None


def _descend(area: _Area, start: Floats, mirror: bool, step: float) -> _Descent:
    def turns_fully(variables: Floats) -> bool:
        return area.foot(variables, mirror, 2 * TURN_STEPS) is not None

    if not turns_fully(start):
        return _Descent(math.inf, mirror, [])
    variables, least, trail = start, area(start, mirror), [start]
    moves = step * np.eye(len(start))
    while True:
        for move in moves:
            for trial in (variables + move, variables - move):
                if (tried := area(trial, mirror)) < least and turns_fully(trial):
                    variables, least = trial, tried
        if variables is trail[-1]:
            return _Descent(least, mirror, trail)
        trail.append(variables)


def _box_centre(path: Points) -> complex:
    return complex(path.real.min() + path.real.max(), path.imag.min() + path.imag.max()) / 2.0
