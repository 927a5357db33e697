"""Any gait file into a `Gait`. The content says which format it is; the name does not."""

from pathlib import Path

from jansen_leg.gait.formats.angles import angle_recordings, has_angles
from jansen_leg.gait.formats.c3d_file import c3d_markers, is_c3d
from jansen_leg.gait.formats.marker_tables import has_markers, table_markers, vicon_section
from jansen_leg.gait.formats.markers import marker_recording
from jansen_leg.gait.formats.paths import has_path, is_bare_pair, read_path
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.reading import Reading, choose_stride
from jansen_leg.gait.target import Gait
from worm_common.errors import InputError
from worm_common.files import read_bytes
from worm_common.table import MAX_FRAMES, Table, lines_of

MAX_BYTES = 300_000_000


def read_gait(path: str | Path, options: GaitOptions | None = None) -> Gait:
    """Read an x,y table, a table of joint angles, or markers in C3D or in text."""
    return read_strides(path, options).gait


def read_strides(path: str | Path, options: GaitOptions | None = None) -> Reading:
    """Like `read_gait`, with every stride that was found and why any was left out."""
    content = read_bytes(path, MAX_BYTES)
    try:
        return _parse(content, options or GaitOptions())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(content: bytes, options: GaitOptions) -> Reading:
    if is_c3d(content):
        return choose_stride([marker_recording(c3d_markers(content), options)], options)
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_FRAMES:
        raise InputError(f"the file is over the limit of {MAX_FRAMES} lines.")
    lines = lines_of(content)
    if not any(line.strip() for line in lines):
        raise InputError("the file is empty.")
    lines = vicon_section(lines)
    table = Table.find(lines, lambda found: has_angles(found, options) or has_markers(found))
    if table and has_angles(table, options):
        return choose_stride(angle_recordings(table, options), options)
    if table:
        return choose_stride([marker_recording(table_markers(table), options)], options)
    if table := Table.find(lines, has_path) or Table.find(lines, is_bare_pair, worded=False):
        return Reading(read_path(table, options), "x and y")
    raise InputError("no header that names `x,y`, hip and knee angles, or markers and their axes.")
