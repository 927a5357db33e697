"""Markers from C3D. The library reads the parameters; the frames are read here in one piece."""

import io
import itertools
import warnings
from typing import Any

import numpy as np

from jansen_leg.gait.formats.markers import Markers
from jansen_leg.gait.recording import USUAL_STEP
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.extras import import_extra
from worm_common.table import MAX_FRAMES, plain

_BLOCK = 512
_MOST_IN_HEADER = 65535


def is_c3d(content: bytes) -> bool:
    return content[1:2] == b"\x50" and b"\x00" in content[:_BLOCK] and len(content) >= 2 * _BLOCK


def c3d_markers(content: bytes) -> Markers:
    c3d = import_extra("c3d", "Reading a C3D file")

    class Reader(c3d.Reader):  # type: ignore[name-defined]
        def _check_metadata(self) -> None:
            """The library refuses odd analog parameters. The header alone locates the points."""

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            reader = Reader(io.BytesIO(content))
            labels, units = _labels(reader), reader.get("POINT:UNITS")
            unit = plain(units.string_value) if units else ""
    except Exception as error:  # the library lets a damaged file raise anything
        raise InputError(f"a damaged C3D file: {error}.") from None
    if not labels:
        raise InputError("the C3D file has no markers. Export the trial with its trajectories.")
    header, words = reader.header, _point_words(reader, content)

    def tracks(indices: list[int]) -> tuple[Floats, Floats]:
        chosen = np.ascontiguousarray(words[:, indices].swapaxes(0, 1))
        if header.scale_factor < 0 and reader.proc_type == "DEC":
            chosen = c3d.c3d.DEC_to_IEEE_BYTES(chosen.tobytes()).reshape(chosen.shape)
        with np.errstate(invalid="ignore"):
            points = chosen[..., :3].astype(float)
        points *= header.scale_factor if header.scale_factor > 0 else 1.0
        step: float = 1.0 / header.frame_rate if header.frame_rate > 0 else USUAL_STEP
        return step * np.arange(len(words), dtype=np.float64), np.where(
            chosen[..., 3:] < 0, np.nan, points
        )

    return Markers(labels, unit, tracks)


def _labels(reader: Any) -> list[str]:
    """A parameter holds 255 labels. The rest are in LABELS2, LABELS3 and so on."""
    names = itertools.chain(["POINT:LABELS"], (f"POINT:LABELS{n}" for n in itertools.count(2)))
    lists = itertools.takewhile(bool, map(reader.get, names))
    labels = [str(label).strip() for part in lists for label in np.ravel(part.string_array)]
    return labels[: reader.header.point_count]


def _point_words(reader: Any, content: bytes) -> np.ndarray:
    """Return the stored [frame, marker, (x, y, z, residual)], without a copy."""
    header = reader.header
    kind = np.dtype(
        (">" if reader.proc_type == "MIPS" else "<") + ("f4" if header.scale_factor < 0 else "i2")
    )
    data = memoryview(content)[_BLOCK * (int(header.data_block) - 1) :]
    width = 4 * int(header.point_count) + int(header.analog_count)
    stored = len(data) // (width * kind.itemsize)
    frames = int(header.last_frame) - int(header.first_frame) + 1
    if header.last_frame == _MOST_IN_HEADER or frames < 1:
        frames = stored  # vendors keep a longer count in different places; padding reads as a gap
    if frames > MAX_FRAMES:
        raise InputError(f"{frames} frames is over the limit of {MAX_FRAMES}.")
    if stored < max(frames - 1, 1):  # writers that count from 0 are one frame out
        raise InputError(f"the C3D file is cut off after {stored} of {frames} frames.")
    rows = np.frombuffer(data, kind, min(frames, stored) * width).reshape(-1, width)
    return rows[:, : 4 * header.point_count].reshape(len(rows), -1, 4)
