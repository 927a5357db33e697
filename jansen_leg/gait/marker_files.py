"""The files that hold markers: C3D, OpenSim's .trc, and Winter's Table A.1."""

import io
import itertools
import warnings

import numpy as np

from jansen_leg.gait.markers import Markers
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.table import MAX_FRAMES, Table, plain
from worm_common.arrays import Floats
from worm_common.errors import InputError

_WINTER_UNIT = 0.01
_FIRST_MARKER_COLUMN = 2


def is_c3d(content: bytes) -> bool:
    return content[1:2] == b"\x50" and b"\x00" in content[:512] and len(content) >= 1024


def has_markers(table: Table) -> bool:
    return (
        table.names[:2] == ["frame", "time"]
        and sum(plain(cell)[:1] == "x" for cell in table.subheader()) > 0
    )


def table_markers(table: Table, options: GaitOptions) -> Markers:
    """Each label stands for the next two or three columns, wherever its own cell is."""
    labels = [cell.strip() for cell in table.header[_FIRST_MARKER_COLUMN:] if cell.strip()]
    axes = 3 if any(plain(cell)[:1] == "z" for cell in table.subheader()) else 2
    scale = options.metres_per_unit(_stated_unit(table))
    if scale is None and axes == 3:
        raise InputError("the units cannot be told: the header has no `Units`. Give --units.")

    def tracks(indices: list[int]) -> Floats:
        columns = _FIRST_MARKER_COLUMN + axes * np.array(indices)[:, None] + np.arange(axes)
        values = table.read([0, *columns.ravel().tolist()], gaps=True)
        # By frame number, so that a row that was left out is a gap and not a jump.
        frames = values[:, 0] - values[:1, 0]
        if not (np.diff(frames) >= 1.0).all() or not frames.max(initial=0) < MAX_FRAMES:
            raise InputError(f"the frame numbers must rise, through {MAX_FRAMES} frames at most.")
        placed = np.full((int(frames.max(initial=0)) + 1, len(indices), axes), np.nan)
        placed[frames.astype(int)] = values[:, 1:].reshape(-1, len(indices), axes)
        return placed.swapaxes(0, 1)

    return Markers(labels, scale or _WINTER_UNIT, tracks)


def _stated_unit(table: Table) -> str:
    rows = [[plain(cell) for cell in row if cell.strip()] for row in table.rows_above()]
    for keys, values in itertools.pairwise(filter(None, rows)):
        if "units" in keys[: len(values)]:
            return values[keys.index("units")]
    return ""


def c3d_markers(content: bytes, options: GaitOptions) -> Markers:
    import c3d

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about analog channels, which are not used
            reader = c3d.Reader(io.BytesIO(content))
            labels = [str(label).strip() for label in reader.point_labels][: reader.point_used]
            units = reader.get("POINT:UNITS")
            unit = plain(units.string_value) if units else ""
            if (expected := reader.frame_count) > MAX_FRAMES:
                raise InputError(f"{expected} frames is over the limit of {MAX_FRAMES}.")
            frames = np.array([points for _, points, _ in reader.read_frames()])
    except InputError:
        raise
    except Exception as error:  # the library lets a damaged file raise anything
        raise InputError(f"a damaged C3D file: {error}.") from None
    if len(frames) < max(expected, 1):
        raise InputError(f"the C3D file is cut off after {len(frames)} of {expected} frames.")
    if (scale := options.metres_per_unit(unit)) is None:
        raise InputError("the units cannot be told: the file has no POINT:UNITS. Give --units.")

    def tracks(indices: list[int]) -> Floats:
        points = frames[:, indices].swapaxes(0, 1).astype(float)
        return np.where(points[..., 3:4] < 0.0, np.nan, points[..., :3])

    return Markers(labels, scale, tracks)
