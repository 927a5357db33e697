"""Where the worm is, and the slope under each segment, from the head's record of its own."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.body import Body
from worm_control.model.signals import Estimate, Reading
from worm_control.model.storage import fill, scalars, zeros

_CELLS_PER_LINK = 64
_WAY_BACK = 1000
"""Rest lengths of ground that a worm with clamps remembers, to back out over."""
_TRUST_IN_MOVERS = 1e-3
"""How much a moving segment counts in placing the body, beside one at rest."""


@dataclass
class TerrainState:
    cell: float
    furthest: int = 0  # the last cell that the head has seen
    surveyed: bool = False


class Terrain(NamedTuple):
    state: TerrainState
    slopes: Floats  # rings of cells along the head's track
    banks: Floats
    headings: Floats  # with which the head met both
    positions: Floats


def new_terrain(body: Body) -> Terrain:
    cells = _CELLS_PER_LINK * (2 * body.segments + (_WAY_BACK if body.clamps else 0))
    state = scalars(TerrainState(body.rest_length / _CELLS_PER_LINK))
    return Terrain(state, zeros(cells), zeros(cells), zeros(cells), zeros(body.segments))


@kernel
def walk(
    terrain: Terrain, before: Floats, speeds: Floats, elapsed: float, estimate: Estimate
) -> None:
    """Odometry: place the body so that the segments at rest stay where they were."""
    positions, header = terrain.positions, estimate.header
    behind = moved = weight = 0.0
    shortcut = 0.0  # in a bend a segment keeps up with less travel
    for i in range(len(positions)):
        if i:
            behind += estimate.lengths[i - 1]
            ahead = 0.5 * (before[i - 1] + speeds[i - 1]) * elapsed
            shortcut += ahead * (1.0 - estimate.bend_cosines[i - 1])
        trust = _TRUST_IN_MOVERS if speeds[i] or before[i] else 1.0
        moved += trust * (
            positions[i] + 0.5 * (before[i] + speeds[i]) * elapsed + behind + shortcut
        )
        weight += trust
        positions[i] = -behind
    head = moved / weight if terrain.state.surveyed else 0.0
    for i in range(len(positions)):
        positions[i] += head
    header.head_position = head


@kernel
def survey(terrain: Terrain, reading: Reading, headings: Floats, estimate: Estimate) -> None:
    """Record the head's slope, and give each segment the slope where it is, along its heading."""
    state, slopes, size = terrain.state, terrain.slopes, len(terrain.slopes)
    slope, bank = reading.header.slope, reading.header.bank
    estimate.header.bank = bank
    if not state.surveyed:
        state.surveyed = True
        fill(slopes, slope)
        fill(terrain.banks, bank)
        fill(terrain.headings, headings[0])
    here = math.floor(terrain.positions[0] / state.cell)
    for cell in range(max(min(state.furthest + 1, here), here - size), here + 1):
        slopes[cell % size], terrain.banks[cell % size] = slope, bank
        terrain.headings[cell % size] = headings[0]
    state.furthest = max(state.furthest, here)
    for i in range(len(terrain.positions)):
        cell = min(math.floor(terrain.positions[i] / state.cell), state.furthest) % size
        sine, cosine = math.sin(slopes[cell]), math.cos(slopes[cell])
        if terrain.banks[cell] or headings[i]:
            across, turn = math.sin(terrain.banks[cell]), headings[i] - terrain.headings[cell]
            sine = sine * math.cos(turn) + across * math.sin(turn)
            cosine = math.sqrt(max(cosine**2 - across**2, 0.0))
        estimate.slope_sines[i], estimate.slope_cosines[i] = sine, cosine
