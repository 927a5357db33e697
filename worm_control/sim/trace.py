"""The record of a run: a row every 5 ms or less, with the mean forces since the last."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from worm_common.arrays import Floats
from worm_common.compiling.decorators import kernel
from worm_control.model.gaits.state import Gait
from worm_control.model.signals import EstimateHeader
from worm_control.model.storage import scalars, zeros
from worm_control.sim.physics import Chain

ROW_TIME = 0.005
_STATE = ["time", "gain", "frequency", "resting"]


@dataclass
class TraceState:
    frames_per_row: int
    frames: int = 0
    count: int = 0
    time: float = 0.0


class Trace(NamedTuple):
    state: TraceState
    rows: Floats
    spike_impulses: Floats
    actuator_impulses: Floats
    slope_sums: Floats


@dataclass(frozen=True)
class Recording:
    """A finished trace. `recording["x"]` has a column a segment; `["time"]` is one column."""

    rows: Floats
    segments: int

    @property
    def steers(self) -> bool:
        return self.rows.shape[1] > len(column_names(self.segments))

    @property
    def names(self) -> list[str]:
        return column_names(self.segments, self.steers)

    def __getitem__(self, quantity: str) -> Floats:
        names = self.names
        if quantity in names:
            return self.rows[:, names.index(quantity)]
        found = [index for index, name in enumerate(names) if name.startswith(f"{quantity}_")]
        if not found:
            raise KeyError(quantity)
        return self.rows[:, found[0] : found[-1] + 1]

    def headings(self) -> Floats:
        """Return each segment's heading [rad], on a worm that steers."""
        east, north = (-np.diff(self[name], axis=1) for name in ("east", "north"))
        links = np.unwrap(np.arctan2(north, east), axis=0)
        return np.column_stack([links[:, 0] + np.radians(self["steering_deg"]), links])

    def link_rates(self) -> Floats:
        cosines = np.cos(np.diff(self.headings(), axis=1)) if self.steers else 1.0
        return self["v"][:, :-1] * cosines - self["v"][:, 1:]

    def error_norms(self) -> Floats:
        return np.linalg.norm(-np.diff(self["x"], axis=1) - self["reference"], axis=1)


def frames_per_sample(period: float) -> int:
    return math.ceil(period / ROW_TIME - 1e-9)


def column_names(segments: int, steers: bool = False) -> list[str]:
    each_segment = [f"{name}_{i}" for name in ("x", "v", "spike", "slope") for i in range(segments)]
    each_link = [f"{name}_{j}" for name in ("actuator", "reference") for j in range(1, segments)]
    in_plane = [f"{name}_{i}" for name in ("east", "north", "side") for i in range(segments)]
    return [*_STATE, *each_segment, *each_link, *([*in_plane, "steering_deg"] if steers else [])]


def new_trace(segments: int, period: float, samples: int, steers: bool = False) -> Trace:
    """Return a buffer for `samples` samples. With none, nothing is recorded."""
    frames_per_row = max(1, math.floor(ROW_TIME / period + 1e-9))
    rows = samples * frames_per_sample(period) // frames_per_row + 3 if samples else 0
    buffer = np.zeros((rows, len(column_names(segments, steers))))
    state = scalars(TraceState(frames_per_row))
    return Trace(state, buffer, zeros(segments), zeros(segments - 1), zeros(segments))


@kernel
def record(
    trace: Trace, chain: Chain, wanted: Floats, estimated: EstimateHeader, gait: Gait
) -> None:
    """Count one frame, and write a row if one is due."""
    if len(trace.rows):
        trace.state.frames += 1
        for i in range(len(chain.slopes)):
            trace.slope_sums[i] += chain.slopes[i]
        if trace.state.frames == trace.state.frames_per_row:
            write_row(trace, chain, wanted, estimated, gait)


@kernel
def write_row(
    trace: Trace, chain: Chain, wanted: Floats, estimated: EstimateHeader, gait: Gait
) -> None:
    state, count = trace.state, len(chain.masses)
    row, elapsed = trace.rows[state.count], max(chain.state.time - state.time, 1e-12)
    row[0], row[1], row[3] = chain.state.time, estimated.gain, gait.state.resting
    row[2] = gait.state.pace / (2 if gait.state.ends else gait.state.period_steps)
    for i in range(count):
        row[4 + i], row[4 + count + i] = chain.positions[i], chain.speeds[i]
        row[4 + 2 * count + i] = (chain.spike_impulses[i] - trace.spike_impulses[i]) / elapsed
        slope = trace.slope_sums[i] / state.frames if state.frames else chain.slopes[i]
        row[4 + 3 * count + i] = slope
        trace.spike_impulses[i], trace.slope_sums[i] = chain.spike_impulses[i], 0.0
    for j in range(count - 1):
        row[4 + 4 * count + j] = (chain.actuator_impulses[j] - trace.actuator_impulses[j]) / elapsed
        row[3 + 5 * count + j] = wanted[j]
        trace.actuator_impulses[j] = chain.actuator_impulses[j]
    plane, first = chain.plane, 2 + 6 * count
    if len(row) > first:
        for i in range(count):
            row[first + i], row[first + count + i] = plane.east[i], plane.north[i]
            row[first + 2 * count + i] = plane.side_forces[i]
        row[-1] = math.degrees(plane.state.steering)
    state.time, state.frames = chain.state.time, 0
    state.count += 1
