"""Where the worm is, and the slope under each segment, from the head's record of its own."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from worm_common.arrays import Floats
from worm_common.compile import kernel
from worm_control.body import Body
from worm_control.deviation import Deviation
from worm_control.settings import GRAVITY
from worm_control.signals import Estimate
from worm_control.storage import clip, fill, scalars, zeros

_CELLS_PER_LINK = 64
_LEAST_DOUBT, _DRIFT = 0.05, 0.01
"""Rest lengths by which an edge may be misplaced: at the head, and more for each link behind it."""
_FEELING_LAGS = 3.0


@dataclass
class TerrainHeader:
    cell: float
    head_cell: int = 0
    surveyed: bool = False
    tilt_votes: int = 0


class Terrain(NamedTuple):
    header: TerrainHeader
    sines: Floats  # rings of cells along the ground
    cosines: Floats
    positions: Floats
    corrections: Floats  # to each segment's sine, near an edge


def new_terrain(body: Body) -> Terrain:
    cells = 2 * _CELLS_PER_LINK * body.segments
    header = scalars(TerrainHeader(body.rest_length / _CELLS_PER_LINK))
    return Terrain(header, zeros(cells), zeros(cells), zeros(body.segments), zeros(body.segments))


@kernel
def walk(terrain: Terrain, deviation: Deviation, estimate: Estimate) -> None:
    """Odometry: place the body so that its anchors stay where they were."""
    positions, speeds = terrain.positions, deviation.wanted_speeds
    behind = moved = weight = 0.0
    for i in range(len(positions)):
        if i:
            estimate.lengths[i - 1] = (
                deviation.wanted.lengths[i - 1] + deviation.length_errors[i - 1]
            )
            behind += estimate.lengths[i - 1]
        if deviation.anchors[i] or (deviation.header.anchor_count == 0 and speeds[i] == 0.0):
            trust = 1.0 if estimate.spike_forces[i] > 0.0 else 0.02  # others may have crept
            moved += trust * (positions[i] + behind)
            weight += trust
        positions[i] = -behind
    head = moved / weight if terrain.header.surveyed else 0.0
    for i in range(len(positions)):
        positions[i] += head
    advance, estimate.header.head_position = head - estimate.header.head_position, head
    estimate.header.head_x += advance * estimate.slope_cosines[0]
    estimate.header.head_z += advance * estimate.slope_sines[0]


@kernel
def record_slope(terrain: Terrain, slope: float) -> None:
    header, sine, cosine = terrain.header, math.sin(slope), math.cos(slope)
    if not header.surveyed:
        header.surveyed = True
        fill(terrain.sines, sine)
        fill(terrain.cosines, cosine)
    size, first = len(terrain.sines), header.head_cell
    last = max(math.floor(terrain.positions[0] / header.cell), first)
    before_sine, before_cosine = terrain.sines[first % size], terrain.cosines[first % size]
    for cell in range(max(first, last - size), last + 1):
        changed = 2 * cell >= first + last  # a change most likely lies half way between samples
        terrain.sines[cell % size] = sine if changed else before_sine
        terrain.cosines[cell % size] = cosine if changed else before_cosine
    header.head_cell = last


@kernel
def look_up_slopes(terrain: Terrain, body: Body, speeds: Floats, estimate: Estimate) -> None:
    """Give each segment the slope where it will be when the next command acts.

    Near an edge, that may be anything between the slopes on its two sides.
    """
    sines, corrections = terrain.sines, terrain.corrections
    lead = (body.delay + body.latency + 0.5) * body.period
    for i in range(len(speeds)):
        place = terrain.positions[i] + lead * speeds[i]
        doubt = (_LEAST_DOUBT + _DRIFT * i) * body.rest_length
        cell = _cell_at(terrain, place)
        sine, cosine = sines[cell], terrain.cosines[cell]
        behind = sines[_cell_at(terrain, place - doubt)]
        ahead = sines[_cell_at(terrain, place + doubt)]
        if behind == ahead or not i:
            corrections[i] = 0.0
        else:
            expected = _expected_sine(body, sine, behind)
            sine = clip(expected + corrections[i], min(behind, ahead), max(behind, ahead))
            cosine, corrections[i] = math.sqrt(1.0 - sine * sine), sine - expected
        estimate.slope_sines[i], estimate.slope_cosines[i] = sine, cosine


@kernel
def feel_edges(terrain: Terrain, body: Body, felt_sines: Floats, elapsed: float) -> None:
    """Correct the slopes by those that the segments' forces imply, which are NaN if unknown.

    Odometry drifts, so a segment meets an edge a little before or after the record says.
    """
    share = min(elapsed / (_FEELING_LAGS * body.loop_lag), 1.0)
    for i in range(len(felt_sines)):
        if not math.isnan(felt_sines[i]):
            place, doubt = terrain.positions[i], (_LEAST_DOUBT + _DRIFT * i) * body.rest_length
            sine = terrain.sines[_cell_at(terrain, place)]
            expected = _expected_sine(body, sine, terrain.sines[_cell_at(terrain, place - doubt)])
            terrain.corrections[i] += share * (felt_sines[i] - expected - terrain.corrections[i])


@kernel
def _expected_sine(body: Body, recorded: float, behind: float) -> float:
    """Where a push that comes too soon would break the links' speed limit, let it come late."""
    wary = body.max_link_speed < 2.0 * GRAVITY * body.prompt_lag
    return min(recorded, behind) if wary else recorded


@kernel
def notice_tilt(terrain: Terrain, body: Body, estimate: Estimate, supports: Floats) -> None:
    """Forget the record if loaded spikes show that the whole ground has tilted, as a belt does.

    `supports` are the forces from links and spikes on segments known to rest, and NaN elsewhere.
    """
    header, votes = terrain.header, 0
    head = _cell_at(terrain, terrain.positions[0])
    for i in range(len(supports)):
        recorded = terrain.sines[_cell_at(terrain, terrain.positions[i])]
        ahead = terrain.sines[_cell_at(terrain, terrain.positions[i] + 0.5 * body.rest_length)]
        change = terrain.sines[head] - recorded
        if abs(change) > 0.05 and ahead == recorded and not math.isnan(supports[i]):
            weighed = supports[i] / (estimate.masses[i] * GRAVITY)
            votes += 1 if abs(weighed - terrain.sines[head]) < 0.3 * abs(change) else -2
    header.tilt_votes = max(header.tilt_votes + votes, 0)
    if header.tilt_votes >= 4:
        header.tilt_votes = 0
        fill(terrain.sines, terrain.sines[head])
        fill(terrain.cosines, terrain.cosines[head])


@kernel
def _cell_at(terrain: Terrain, position: float) -> int:
    header = terrain.header
    return min(math.floor(position / header.cell), header.head_cell) % len(terrain.sines)
