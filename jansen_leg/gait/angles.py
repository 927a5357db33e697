"""Tables of hip and knee angles: OpenSim's .mot and .sto, and Winter's mean cycles."""

import re

import numpy as np

from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.stride import close_stride, cut_stride
from jansen_leg.gait.table import MAX_FRAMES, Table
from jansen_leg.human import HumanLeg
from jansen_leg.target import MIN_POINTS, Gait
from worm_common.arrays import Floats
from worm_common.errors import InputError

USUAL_LEG = HumanLeg(thigh=0.43, shank=0.43)
_JOINT = re.compile(r"(hip|knee)(angle|flexion)[rl]?")
_CYCLE = ("gaitcycle", "cycle", "percent", "percentgaitcycle", "stride")


def has_angles(table: Table) -> bool:
    return len(table.names) > 1 and any(_JOINT.fullmatch(name) for name in table.names)


def read_angles(table: Table, options: GaitOptions) -> Gait:
    side = options.side[0]
    clock = _column(table, "time", *_CYCLE, "frame", "sample")
    joints = [
        _column(table, f"hip_flexion_{side}", f"hip_angle_{side}", "hip_angle", "hip_flexion"),
        _column(table, f"knee_angle_{side}", f"knee_flexion_{side}", "knee_angle", "knee_flexion"),
    ]
    if "pelvistilt" in table.names:
        joints.append(table.names.index("pelvistilt"))
    values = table.read([clock, *joints])
    values = values[np.diff(values, axis=0, prepend=np.nan).any(axis=1)]  # OpenSim repeats rows
    if len(values) < MIN_POINTS:
        raise InputError(f"too few points: {len(values)}. A stride needs {MIN_POINTS} or more.")
    times, angles = values[:, 0], values[:, 1:]
    if not (np.diff(times) > 0.0).all():
        stuck = times[np.argmin(np.diff(times) > 0.0)]
        raise InputError(f"`{table.header[clock].strip()}` does not rise after {stuck:g}.")
    hip, knee, *tilt = (angles * _radians_per_unit(table, joints[1], angles[:, 1])).T
    leg = options.leg or USUAL_LEG
    track = leg.ankle_position(hip + sum(tilt), knee if knee.mean() >= 0.0 else -knee)
    if table.names[clock] not in _CYCLE:
        return Gait(cut_stride(np.interp(_even(times), times, track), options.stride), leg)
    if options.stride > 1:
        raise InputError(f"no stride {options.stride}: a table in % of the cycle has one.")
    span, step = np.ptp(times), times[-1] - times[-2]
    whole = 100.0 if span > 1.5 else 1.0
    if span + 1.01 * step < whole:
        raise InputError(f"less than one stride: the table covers {span / whole:.0%} of the cycle.")
    if span < whole - 0.01 * step:  # the last row is left out, being the first again
        times, track = np.append(times, times[0] + whole), np.append(track, track[0])
    return Gait(close_stride(times, track, times[0], times[0] + whole), leg)


def _column(table: Table, *labels: str) -> int:
    for label in labels:
        if (name := label.replace("_", "")) in table.names:
            return table.names.index(name)
    raise InputError(f"missing column: expected one of {', '.join(labels)}.")


def _radians_per_unit(table: Table, column: int, knee: Floats) -> float:
    heading = " ".join(cell for row in table.rows_above() for cell in row).lower()
    stated = re.search(r"indegrees\s*=\s*(yes|no)", heading)
    unit = {"yes": "deg", "no": "rad"}[stated[1]] if stated else table.unit(column)[:3]
    # A walking knee swings through about 60 degrees, and no knee through pi radians.
    looks_like_degrees = np.ptp(knee) > np.pi
    if unit == "rad" and looks_like_degrees:
        raise InputError(f"the units are radians, but the knee swings through {np.ptp(knee):.3g}.")
    return np.pi / 180.0 if unit == "deg" or looks_like_degrees else 1.0


def _even(times: Floats) -> Floats:
    """Return evenly spaced times: the file's own, unless it has more than rounding in them."""
    even = np.linspace(times[0], times[-1], len(times))
    if np.abs(times - even).max() < 0.5 * (even[1] - even[0]):
        return times
    count = np.ptp(times) / np.median(np.diff(times))
    return np.linspace(times[0], times[-1], round(min(count, MAX_FRAMES)) + 1)
