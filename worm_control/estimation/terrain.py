"""Where the worm is, and the slope under each segment, from the head's record of its own."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.model.body import Body
from worm_control.model.signals import Estimate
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
    slopes: Floats  # a ring of cells along the ground
    positions: Floats


def new_terrain(body: Body) -> Terrain:
    cells = _CELLS_PER_LINK * (2 * body.segments + (_WAY_BACK if body.clamps else 0))
    state = scalars(TerrainState(body.rest_length / _CELLS_PER_LINK))
    return Terrain(state, zeros(cells), zeros(body.segments))


@kernel
def walk(
    terrain: Terrain, before: Floats, speeds: Floats, elapsed: float, estimate: Estimate
) -> None:
    """Odometry: place the body so that the segments at rest stay where they were."""
    positions, header = terrain.positions, estimate.header
    behind = moved = weight = 0.0
    for i in range(len(positions)):
        if i:
            behind += estimate.lengths[i - 1]
        trust = _TRUST_IN_MOVERS if speeds[i] or before[i] else 1.0
        moved += trust * (positions[i] + 0.5 * (before[i] + speeds[i]) * elapsed + behind)
        weight += trust
        positions[i] = -behind
    head = moved / weight if terrain.state.surveyed else 0.0
    for i in range(len(positions)):
        positions[i] += head
    advance, header.head_position = head - header.head_position, head
    header.head_x += advance * estimate.slope_cosines[0]
    header.head_z += advance * estimate.slope_sines[0]


@kernel
def survey(terrain: Terrain, slope: float, estimate: Estimate) -> None:
    """Record the head's slope, and give each segment the slope where it is."""
    state, slopes, size = terrain.state, terrain.slopes, len(terrain.slopes)
    if not state.surveyed:
        state.surveyed = True
        fill(slopes, slope)
    here = math.floor(terrain.positions[0] / state.cell)
    for cell in range(max(min(state.furthest + 1, here), here - size), here + 1):
        slopes[cell % size] = slope
    state.furthest = max(state.furthest, here)
    for i in range(len(terrain.positions)):
        slope = slopes[min(math.floor(terrain.positions[i] / state.cell), state.furthest) % size]
        estimate.slope_sines[i], estimate.slope_cosines[i] = math.sin(slope), math.cos(slope)
