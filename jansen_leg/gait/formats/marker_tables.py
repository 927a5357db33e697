"""Markers in text: .trc, the exports of Vicon, Qualisys and Motive, and columns such as RANK_X."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from jansen_leg.gait.formats.markers import Markers
from jansen_leg.gait.recording import USUAL_STEP
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.table import Table, is_value, number, plain

Columns = list[tuple[str, list[int]]]
"""Each marker's label, and its columns in the order x, y and perhaps z."""

_AXIS = re.compile(r"[xyz]\d*")
_LABEL_AND_AXIS = re.compile(
    r"(?P<label>.+?)(?:[\W_]*pos(?:ition)?)?[\W_]*t?(?P<axis>[xyz])(?:[\W_]+(?:mm|cm|m)\W*)?\s*$",
    re.IGNORECASE,
)
_VICON_SECTION = re.compile(
    r'\W*(trajectories|devices|model outputs|joints|segments|analog|force plates)[\s,;"]*$'
)
_RATES = ("datarate", "frequency", "exportframerate", "captureframerate", "trajectories")
_UNITS = ("units", "lengthunits")


def vicon_section(lines: list[str]) -> list[str]:
    """Return a Vicon export's markers, or else its angles. Any other file stays whole."""
    titles = [
        (at, match[1])
        for at, line in enumerate(lines)
        if not line[:1].isdigit() and (match := _VICON_SECTION.match(line.lower()))
    ]
    sections = itertools.pairwise([*titles, (len(lines), "")])
    spans = {title: (first, end) for (first, title), (end, _) in sections}
    first, end = spans.get("trajectories") or spans.get("model outputs") or (0, len(lines))
    return [""] * first + lines[first:end]  # errors still give the file's line numbers


def has_markers(table: Table) -> bool:
    return len(_columns(table)) > 1


def is_trc(table: Table) -> bool:
    """Tell whether the header has the markers' labels, and the row under it their axes."""
    if table.names[:1] != ["frame"]:
        return False
    axes_left_out = table.names[1:2] == ["time"] and table.names[3:5] == ["", ""]
    return axes_left_out or bool(_groups(list(map(plain, table.subheader()))))


def table_markers(table: Table) -> Markers:
    labels, columns = zip(*_columns(table), strict=True)
    axes = min(map(len, columns))
    unit = plain(_stated(table, _UNITS)) or table.unit(columns[0][0])

    def tracks(indices: list[int]) -> tuple[Floats, Floats]:
        wanted = [column for at in indices for column in columns[at][:axes]]
        timing = [table.names.index(name) for name in ("frame", "time") if name in table.names]
        values = table.read([*timing, *wanted], gaps=True, ragged=True)
        values = values[np.isfinite(values[:, : len(timing)][:, :1]).all(axis=1)]
        points = values[:, len(timing) :].reshape(-1, len(indices), axes).swapaxes(0, 1)
        return _times(table, values[:, : len(timing)]), points

    return Markers(labels, "" if _AXIS.fullmatch(unit) else unit, tracks)


def _times(table: Table, clocks: Floats) -> Floats:
    """Go by the frame number if there is one: times are often rounded to less than a frame."""
    rate = number(_stated(table, _RATES)) or np.nan
    ticks = clocks[:, 0] if clocks.shape[1] else np.arange(float(len(clocks)))
    if not (np.diff(ticks) > 0.0).all():
        raise InputError("the frame numbers, or the times, must rise from row to row.")
    if len(ticks) < 2:
        return ticks
    if "time" in table.names and 0.0 < np.ptp(clocks[:, -1]) < 0.5 * len(ticks):
        return ticks * np.ptp(clocks[:, -1]) / np.ptp(ticks)
    return ticks / np.median(np.diff(ticks)) * (1.0 / rate if rate > 0.0 else USUAL_STEP)


def _columns(table: Table) -> Columns:
    if table.names[:1] == ["markernames"]:
        return _qualisys_columns(table)
    if is_trc(table):
        # Each label stands for the next two or three columns, wherever its own cell is.
        labels = [cell.strip() for cell in table.header[2:] if cell.strip()]
        width = max(map(len, _groups(list(map(plain, table.subheader())))), default=3)
        return [
            (label, [2 + width * at + axis for axis in range(width)])
            for at, label in enumerate(labels)
        ]
    return labels_above(table) or _labels_with_axes(table.header)


def _groups(names: Sequence[str]) -> list[list[int]]:
    """Return the runs of columns that are x, y and perhaps z."""
    letters = "".join(name[0] if _AXIS.fullmatch(name) else " " for name in names)
    return [list(range(*match.span())) for match in re.finditer("xyz?", letters)]


def labels_above(table: Table) -> Columns:
    """Vicon has the labels in the row above. Motive has a row of names, and one of quantities."""
    groups = _groups(table.names)
    if len(groups) < 2 or not (rows := table.rows_above()):
        return []
    labels = next((row for row in rows if "name" in map(plain, row[:2])), rows[-1])
    quantities = [plain(cell) for cell in rows[-1]]
    return [
        (labels[group[0]].strip(), group)
        for group in groups
        if group[0] < len(labels) and quantities[group[0] : group[0] + 1] != ["rotation"]
    ]


def _labels_with_axes(header: Sequence[str]) -> Columns:
    found: dict[str, dict[str, int]] = {}
    for at, cell in enumerate(header):
        if len(cell) < 200 and (match := _LABEL_AND_AXIS.match(cell.strip())):
            found.setdefault(match["label"], {}).setdefault(match["axis"].lower(), at)
    return [
        (label, [axes[axis] for axis in "xyz" if axis in axes])
        for label, axes in found.items()
        if {"x", "y"} <= axes.keys()
    ]


def _qualisys_columns(table: Table) -> Columns:
    """With no row of headings, the numbers follow the names, and may start with frame and time."""
    labels = [cell.strip() for cell in table.header[1:] if cell.strip()]
    cells = table.below
    if not any(map(is_value, cells[:2])):
        return []
    while not cells[-1].strip():
        cells.pop()
    first = len(cells) % 3
    return [
        (label, [first + 3 * at + axis for axis in range(3)]) for at, label in enumerate(labels)
    ]


def _stated(table: Table, keys: Sequence[str]) -> str:
    """Return a setting from above the header: beside its key, or under it as in .trc."""
    rows = [[cell for cell in row if cell.strip()] for row in table.rows_above()]
    for key in keys:
        for row, under in itertools.pairwise([*filter(None, rows), []]):
            names = [plain(cell) for cell in row]
            if key in names:
                at = names.index(key)
                as_in_trc = "datarate" in names or len(row) == 1
                return "".join(under[at : at + 1] if as_in_trc else row[at + 1 : at + 2])
    return ""
