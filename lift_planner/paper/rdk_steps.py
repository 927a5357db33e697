"""The loop of the paper's planner. Importing this loads numba, so `rdk` does it late."""

import math
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats, Ints
from worm_common.compiling.decorators import compiled

TIE = 1e-9


class Chain(NamedTuple):
    """A lifter as the loop needs it. `levers` [N m] are g c_j, and ranges are in degrees.

    The datum is the end of link number `datum`. A step of the foot may change the load's height
    by `steady` [m].
    """

    lengths: Floats
    levers: np.ndarray
    max_torques: Floats
    lower: Floats
    upper: Floats
    weight: float
    foot_moment: float
    ankle_height: float
    heel: float
    toe: float
    datum: int
    steady: float


@compiled
def greedy_steps(chain: Chain, start: Floats, options: Ints) -> list[int]:
    """Return the row of `options` (-1, 0 or 1 degree for each joint) taken at each step."""
    count, stay = len(start), len(options) // 2
    tilt_turns = options.copy()
    for link in range(1, count):
        tilt_turns[:, link] += tilt_turns[:, link - 1]
    turned = np.zeros(count, np.int64)
    scores = np.empty((len(options), 5))
    allowed, output, off_foot, datum_z, load_z = scores.T
    first, second = np.empty(len(options)), np.empty(len(options))
    taken: list[int] = []
    while True:
        _score(chain, start + turned, options, tilt_turns, scores)
        balanced = off_foot[stay] == 0.0
        for option in range(len(options)):
            if balanced:
                rise = datum_z[option] - datum_z[stay]
                kept = off_foot[option] == 0.0 and rise > TIE
                first[option], second[option] = output[option], -rise
            else:
                change = abs(load_z[option] - load_z[stay])
                kept = off_foot[option] < off_foot[stay] - TIE and change <= chain.steady
                first[option], second[option] = off_foot[option], change
            if not (kept and allowed[option]):
                first[option] = math.inf
        if first.min() == math.inf:
            return taken
        second[first > first.min() + TIE] = math.inf
        taken.append(int(np.argmax(second <= second.min() + TIE)))
        turned += options[taken[-1]]


@compiled
def _score(chain: Chain, degrees: Floats, options: Ints, tilt_turns: Ints, scores: Floats) -> None:
    count = len(degrees)
    # A link's tilt takes few values over all the options, so its sine and cosine are looked up.
    tilts = np.radians(np.cumsum(degrees).reshape(count, 1) + np.arange(-count, count + 1))
    torques = (chain.levers.reshape(count, 1) * np.exp(1j * tilts)).real
    rises = chain.lengths.reshape(count, 1) * np.sin(tilts)
    for option in range(len(options)):
        allowed, height, torque, ratio = True, chain.ankle_height, 0.0, 0.0
        for link in range(count):
            angle = degrees[link] + options[option, link]
            height += rises[link, count + tilt_turns[option, link]]
            allowed &= chain.lower[link] - TIE <= angle <= chain.upper[link] + TIE
            allowed &= height >= -TIE
            if link == chain.datum:
                scores[option, 3] = height
        for link in range(count - 1, -1, -1):
            torque += torques[link, count + tilt_turns[option, link]]
            ratio = max(ratio, abs(torque) / chain.max_torques[link])
        zmp = (torque + chain.foot_moment) / chain.weight
        scores[option, 0] = allowed and ratio <= 1.0
        scores[option, 1] = max(ratio, zmp / chain.toe, zmp / chain.heel)
        scores[option, 2] = max(0.0, zmp - chain.toe, chain.heel - zmp)
        scores[option, 4] = height
