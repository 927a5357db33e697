"""What a robot measured in a run, from a CSV or a bag, at evenly spaced times."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from worm_bringup.builtin import SCENARIO_FILE, TRACE_FILE
from worm_bringup.scenario import Scenario, load_scenario
from worm_bringup.studies.recorded.bag import Series, read_bag
from worm_common.arrays import Floats
from worm_common.errors import InfeasibleError, InputError
from worm_common.files import read_bytes
from worm_common.table import Table, lines_of
from worm_control.model.settings import Robot

MAX_BYTES = 100_000_000
MAX_LENGTHS = 10_000_000
LEAST_ROWS = 20
_GAP = 2.5
"""Sample periods between two rows beyond which the time between them is unknown."""
_TIME = {"time": "s", "times": "s", "t": "s", "timems": "ms"}
_UNITS = {
    "time": {"s": 1.0, "sec": 1.0, "ms": 1e-3},
    "length": {"m": 1.0, "cm": 1e-2, "mm": 1e-3},
    "x": {"m": 1.0},
    "actuator": {"n": 1.0},
    "spike": {"n": 1.0},
    "slope": {"deg": 1.0, "°": 1.0, "rad": 180.0 / np.pi},
}
Samples = dict[str, tuple[Floats, Floats]]
"""Each quantity's times, and its values with a row for each."""


@dataclass(frozen=True)
class Log:
    """Tables have a row a sample, in SI units. What was not logged is None."""

    period: float
    measured: np.ndarray  # False in the gaps of the record
    lengths: Floats
    forces: Floats | None
    spikes: Floats | None
    slopes_deg: Floats | None  # at the head
    samples: Samples  # as they were logged

    @property
    def times(self) -> Floats:
        return np.arange(len(self.lengths), dtype=np.float64) * self.period


def is_table(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() not in (".mcap", ".db3")


def scenario_of(path: Path, source: str | None) -> Scenario:
    """Load the scenario that is named, or else the one that lies beside the recording."""
    if not path.exists():
        raise InputError(f"{path}: no such recording.")
    recording = recording_in(path)
    folders = recording.parents[: 1 if is_table(recording) else 2]
    beside = [folder / SCENARIO_FILE for folder in folders if (folder / SCENARIO_FILE).is_file()]
    if not (source or beside):
        raise InputError(f"{path}: no {SCENARIO_FILE} lies beside it. Give --scenario.")
    return load_scenario(source or beside[0])


def recording_in(path: Path) -> Path:
    """Return the bag or else the trace in the folder of a run, and any other path as it is."""
    if (path / "metadata.yaml").exists():  # a bag itself, which a report may have been written into
        return path
    return next((file for file in (path / "bag", path / TRACE_FILE) if file.exists()), path)


def read_log(path: Path, scenario: Scenario) -> Log:
    path = recording_in(path)
    content = read_bytes(path, MAX_BYTES) if is_table(path) else None
    samples = _from_bag(path, scenario) if content is None else {}
    try:
        if content is not None:
            samples = _from_table(content, scenario.robot)
        return _resampled(samples, scenario.robot)
    except (InputError, InfeasibleError) as error:
        raise type(error)(f"{path}: {error}") from None


def _from_bag(bag: Path, scenario: Scenario) -> Samples:
    series, _ = read_bag(bag, scenario.robot)
    if scenario.sensors.imu:
        pairs = zip(series["estimate.slope_sines"], series["estimate.slope_cosines"], strict=True)
        series["slopes"] = [(t, [np.degrees(np.arctan2(s[0], c[0]))]) for (t, s), (_, c) in pairs]
    names = {"length": "lengths", "actuator": "forces", "spike": "spikes", "slope": "slopes"}
    return samples_of(series, names)


def samples_of(series: Series, names: dict[str, str], since: float = -math.inf) -> Samples:
    """Return each quantity for which the bag's series of that name has samples, in time's order."""
    samples = {}
    for quantity, name in names.items():
        if kept := [sample for sample in series[name] if sample[0] >= since]:
            times, first = np.unique([time for time, _ in kept], return_index=True)
            samples[quantity] = times, np.array([values for _, values in kept])[first]
    return samples


def _from_table(content: bytes, robot: Robot) -> Samples:
    table = Table.find(lines_of(content), lambda t: bool({"length1", "x1"} & set(t.names)))
    if table is None or not (clocks := [name for name in _TIME if name in table.names]):
        raise InputError(f"no header with `time` and `length_1` to `length_{robot.segments - 1}`.")
    links, segments = range(1, robot.segments), range(robot.segments)
    wanted = {"length": links, "actuator": links, "spike": segments}
    if "length1" not in table.names:  # the trace of `worm sim`
        wanted["x"] = segments
    groups = {name: _numbered(table, name, numbers) for name, numbers in wanted.items()}
    groups["slope"] = [table.names.index(n) for n in ("slope", "slope0") if n in table.names][:1]
    groups = {"time": [table.names.index(clocks[0])]} | {k: v for k, v in groups.items() if v}
    columns = [(name, column) for name, group in groups.items() for column in group]
    for _, column in columns:
        if table.names.count(table.names[column]) > 1:
            raise InputError(f"two columns are named `{table.header[column].strip()}`.")
    scales = [_scale(table, name, column) for name, column in columns]
    values = table.read([column for _, column in columns], gaps=True) * scales
    blocks = np.split(values, np.cumsum([len(group) for group in groups.values()])[:-1], axis=1)
    times, samples = blocks[0][:, 0], {}
    known = times[np.isfinite(times)]
    if len(back := np.flatnonzero(np.diff(known) < 0.0)):
        raise InputError(f"`time` goes back from {known[back[0]]:g} to {known[back[0] + 1]:g} s.")
    for name, block in zip(list(groups)[1:], blocks[1:], strict=True):
        if (filled := np.isfinite(block).any(axis=0)).any() and not filled.all():
            empty = table.header[groups[name][filled.argmin()]].strip()
            raise InputError(f"`{empty}` is empty. Fill it, or leave out every `{name}` column.")
        whole = np.isfinite(block).all(axis=1) & np.isfinite(times)
        if whole.any():
            once, first = np.unique(times[whole], return_index=True)
            samples[name] = once, block[whole][first]
    if "x" in samples:
        samples["length"] = samples["x"][0], -np.diff(samples["x"][1], axis=1)
    return samples


def _numbered(table: Table, quantity: str, numbers: range) -> list[int]:
    """Return the columns of a quantity that the log has for every part, or for none."""
    matches = (re.fullmatch(rf"{quantity}(\d{{1,6}})n?", name) for name in table.names)
    found = {int(match[1]): column for column, match in enumerate(matches) if match}
    if found and set(found) != set(numbers):
        odd = min(set(found) ^ set(numbers))
        raise InputError(
            f"`{quantity}_{odd}` is {'too many' if odd in found else 'missing'}: the scenario's "
            f"robot needs `{quantity}_{numbers[0]}` to `{quantity}_{numbers[-1]}`."
        )
    return [found[number] for number in numbers] if found else []


def _scale(table: Table, quantity: str, column: int) -> float:
    units = _UNITS[quantity]
    unit = table.unit(column) or _TIME.get(table.names[column]) or next(iter(units))
    if unit not in units:
        name = table.header[column].strip()
        raise InputError(f"`{name}` is in {unit}. Give it in {' or '.join(units)}.")
    return units[unit]


def _resampled(samples: Samples, robot: Robot) -> Log:
    times, lengths = samples.get("length", (np.empty(0), np.empty(0)))
    if len(times) < LEAST_ROWS:
        raise InfeasibleError(f"the log is too short: it has {len(times)} rows of link lengths.")
    usual = float(np.median(lengths))
    if not 0.5 < usual / robot.rest_length < 2.0:
        raise InputError(
            f"the links are about {usual:.3g} m long, and the scenario's rest_length is "
            f"{robot.rest_length:g} m. Give whole lengths in metres, and this robot's scenario."
        )
    steps = np.diff(times)
    period = float(steps[steps < 1.5 * np.median(steps)].mean())
    if period > 0.5:
        raise InputError(f"the rows are {period:.3g} s apart. Give `time` in seconds.")
    count = round((times[-1] - times[0]) / period) + 1
    if count * (robot.segments - 1) > MAX_LENGTHS:
        span = f"{times[-1] - times[0]:.4g} s at {1.0 / period:.4g} Hz"
        raise InputError(f"{span} is over the limit of {MAX_LENGTHS} lengths. Cut the log.")
    grid = np.linspace(times[0], times[-1], count)
    measured = np.ones(count, bool)

    def at_grid(quantity: str) -> Floats | None:
        if quantity not in samples:
            return None
        known, values = samples[quantity]
        if quantity != "slope":  # which changes slowly, and may be logged seldom
            after = np.searchsorted(known, grid - 1e-3 * period)
            measured[np.diff(known, prepend=-np.inf, append=np.inf)[after] > _GAP * period] = False
        return np.column_stack([np.interp(grid, known, column) for column in values.T])

    even, forces, spikes, slopes = map(at_grid, ("length", "actuator", "spike", "slope"))
    assert even is not None
    period = float(grid[1] - grid[0])
    at_head = None if slopes is None else slopes[:, 0]
    return Log(period, measured, even, forces, spikes, at_head, samples)
