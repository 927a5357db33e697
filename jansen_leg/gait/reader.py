"""Any gait file into a `Gait`. The content says which format it is; the name does not."""

from pathlib import Path

from jansen_leg.gait.angles import has_angles, read_angles
from jansen_leg.gait.marker_files import c3d_markers, has_markers, is_c3d, table_markers
from jansen_leg.gait.markers import read_markers
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.paths import has_path, is_bare_pair, read_path
from jansen_leg.gait.table import MAX_FRAMES, Table
from jansen_leg.target import Gait
from worm_common.errors import InputError
from worm_common.files import read_bytes

MAX_BYTES = 300_000_000


def read_gait(path: str | Path, options: GaitOptions | None = None) -> Gait:
    """Read an x,y table, a table of hip and knee angles, or markers from .trc, C3D or Winter."""
    content = read_bytes(path, MAX_BYTES)
    try:
        return _parse(content, options or GaitOptions())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(content: bytes, options: GaitOptions) -> Gait:
    if is_c3d(content):
        return read_markers(c3d_markers(content, options), options)
    if b"\x00" in content[:1000]:
        raise InputError("neither C3D nor UTF-8 text. From a spreadsheet, save it as CSV UTF-8.")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_FRAMES:
        raise InputError(f"the file is over the limit of {MAX_FRAMES} lines.")
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    if not any(line.strip() for line in lines):
        raise InputError("the file is empty.")
    table = Table.find(
        lines, lambda found: has_markers(found) or has_angles(found) or has_path(found)
    )
    if table and has_markers(table):
        return read_markers(table_markers(table, options), options)
    if table and has_angles(table):
        return read_angles(table, options)
    if table := table or Table.find(lines, is_bare_pair):
        return read_path(table, options)
    raise InputError(
        "no header that names `x,y`, hip and knee angles, or `Frame#`, `Time` and markers."
    )
