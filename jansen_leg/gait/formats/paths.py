"""A plain table of the ankle's x and y."""

import numpy as np

from jansen_leg.gait import cycles
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.reading import pick
from jansen_leg.gait.target import SIZES, Gait
from jansen_leg.plane import Points, as_pairs, extent
from worm_common.errors import InputError
from worm_common.table import Table, number


def has_path(table: Table) -> bool:
    return all(_column(table, axis) is not None for axis in "xy")


def is_bare_pair(table: Table) -> bool:
    """Tell whether the would-be header is already a point."""
    return len(table.header) == 2 and all(
        cell.strip() and number(cell) is not None for cell in table.header
    )


def read_path(table: Table, options: GaitOptions) -> Gait:
    """Take the points as they are, unless they go round more than once."""
    headed = has_path(table)
    columns = [_column(table, axis) or 0 for axis in "xy"] if headed else [0, 1]
    scales = [options.metres_per_unit(table.unit(column) if headed else "") for column in columns]
    named = scales[0] or scales[1]
    x, y = table.read(columns, headed=headed).T
    path = x * (scales[0] or named or 1.0) + 1j * y * (scales[1] or named or 1.0)
    if named is None and len(path) and extent(path) > SIZES[1]:
        raise InputError(
            f"the units cannot be told: the path is {extent(path):.4g} across, too much for metres."
            " Name them in the header, as in `x (mm)`, or with --units."
        )
    laps = [path]
    if _laps(path) > 1:
        track = as_pairs(path)
        spans = cycles.front_to_front(path.real) or cycles.any_cycle(track, path.real)
        laps = [cycles.closed(cycles.one_cycle(track, span) @ [1, 1j]) for span in spans] or laps
    return Gait(np.mean(pick(laps, options.stride), axis=0), options.leg)


def _column(table: Table, axis: str) -> int | None:
    names = (axis, f"ankle{axis}", f"{axis}ankle", f"foot{axis}")
    found = [at for at, name in enumerate(table.names) if name in names]
    return found[0] if len(found) == 1 else None


def _laps(path: Points) -> int:
    """Count the journeys from the back quarter of the path to the front quarter."""
    if not len(path):
        return 0
    share = (path.real - path.real.min()) / (np.ptp(path.real) or 1.0)
    in_front = share[np.abs(share - 0.5) > 0.25] > 0.5
    return int(np.sum(in_front & ~np.roll(in_front, 1)))
