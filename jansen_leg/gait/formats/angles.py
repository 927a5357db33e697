"""Tables of joint angles, from OpenSim, clinics and textbooks, as the motion of a leg."""

import re
from collections.abc import Sequence

import numpy as np

from jansen_leg.gait.formats.labels import is_ankle
from jansen_leg.gait.formats.marker_tables import is_trc, labels_above
from jansen_leg.gait.human import HumanLeg
from jansen_leg.gait.options import GaitOptions
from jansen_leg.gait.recording import USUAL_STEP, Recording, even_times, resample
from jansen_leg.gait.target import MIN_POINTS
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.table import Table, plain

USUAL_LEG = HumanLeg(thigh=0.43, shank=0.43)
_FLEXION = (
    *("flexion", "angle", "flex", "flexionangle", "flexext", "flexionextension"),
    *("anglesx", "anglez", ""),  # Plug-in Gait's axis, the ISB's, and the joint's bare name
)
_TILT = ("pelvistilt", "pelvictilt", "pelvistiltangle", "pelvisanglesx", "pelvisanglez")
_CYCLE = ("gaitcycle", "cycle", "percent", "percentgaitcycle", "percentofgaitcycle", "stride")
_STATE_PATH = re.compile(r".*/(\w+)/value")
_WIDEST_KNEE_DEG = 160.0
_TILT_THAT_MATTERS = np.radians(0.5)
_X, _Y, _Z = range(3)
"""OpenSim's axes: forward, up and to the right."""


def has_angles(table: Table, options: GaitOptions) -> bool:
    """Markers come first, but for those that OpenSim writes beside its angles."""
    if len(table.names) < 2 or is_trc(table) or table.names[0] == "markernames":
        return False
    if any(map(is_ankle, (label for label, _ in labels_above(table)))):
        return False
    names = _names(table)
    return any(
        _find(names, _flexion_names(joint, side, options)) is not None
        for joint in ("hip", "knee")
        for side in ("right", "left")
    )


def angle_recordings(table: Table, options: GaitOptions) -> list[Recording]:
    """Return the recording, or one for each way to read a pelvis tilt whose sign is not known."""
    names, side = _names(table), options.side[0]
    columns = {"clock": _require(names, ("time", *_CYCLE, "frame", "sample"), "time or % cycle")}
    for joint in ("hip", "knee"):
        example = f"{joint}_flexion_{side}. Name it with --{joint}"
        columns[joint] = _require(names, _flexion_names(joint, options.side, options), example)
    heading = " ".join(cell for row in table.rows_above() for cell in row).lower()
    opensim = "endheader" in heading or f"hip_flexion_{side}" in table.header[columns["hip"]]
    others = {"tilt": [form for name in _TILT for form in (name, *_sided(name, options.side))]}
    if opensim:
        others |= {name: [f"pelvis{name}"] for name in ("list", "rotation", "tx", "ty", "tz")}
        others |= {f"hip_{name}": [f"hip{name}{side}"] for name in ("adduction", "rotation")}
    columns |= {key: at for key, forms in others.items() if (at := _find(names, forms)) is not None}
    clock_name = names[columns["clock"]]
    values = _even_rows(table, columns, clock_name)
    scale = _radians_per_unit(values["knee"])
    source = "the hip's and the knee's angles"
    travel = None
    if {"tx", "ty"} <= values.keys():
        travel = np.column_stack([values["tx"], values.get("tz", 0 * values["tx"]), values["ty"]])
    angles = {name: scale * column for name, column in values.items()}
    if options.tilt:
        tilt_signs = [1.0 if options.tilt == "backward" else -1.0]
    else:
        matters = not opensim and np.nanmax(np.abs(angles.get("tilt", 0.0))) > _TILT_THAT_MATTERS
        tilt_signs = [1.0, -1.0] if matters else [1.0]
    leg = options.leg or USUAL_LEG
    return [
        Recording(
            source,
            *_ankle_and_knee(
                angles | {"tilt": sign * angles.get("tilt", np.zeros(1))}, leg, options
            ),
            hip=travel,
            leg=leg,
            one_cycle=clock_name in _CYCLE,
        )
        for sign in tilt_signs
    ]


def _ankle_and_knee(
    angles: dict[str, Floats], leg: HumanLeg, options: GaitOptions
) -> tuple[Floats, Floats]:
    """Follow OpenSim's chain from the ankle up. The pelvis and the hip each turn about z, x, y."""
    knee = angles["knee"] * (1.0 if np.nanmean(angles["knee"]) >= 0.0 else -1.0)
    inward = 1.0 if options.side == "right" else -1.0
    points = np.zeros((2, len(knee), 3))
    points[..., _Y] = -leg.thigh
    points[0, :, _X] -= leg.shank * np.sin(knee)
    points[0, :, _Y] -= leg.shank * np.cos(knee)
    chain = (
        ("hip_rotation", _Y, inward),
        ("hip_adduction", _X, inward),
        ("hip", _Z, 1.0 if options.hip_positive == "flexion" else -1.0),
        ("rotation", _Y, 1.0),
        ("list", _X, 1.0),
        ("tilt", _Z, 1.0),
    )
    for name, axis, sign in chain:
        first, second = (axis + 1) % 3, (axis + 2) % 3
        turned = (points[..., first] + 1j * points[..., second]) * np.exp(
            1j * sign * angles.get(name, 0.0)
        )
        points[..., first], points[..., second] = turned.real, turned.imag
    ankle, knee_position = points[..., [_X, _Z, _Y]]
    return ankle, knee_position


def _even_rows(table: Table, columns: dict[str, int], clock_name: str) -> dict[str, Floats]:
    """Return each column but the clock at even times. A cycle ends with its first row again."""
    rows = table.read(list(columns.values()), gaps=clock_name not in _CYCLE)
    rows = rows[np.isfinite(rows[:, 0])]
    rows = rows[np.diff(rows[:, 0], prepend=np.nan) != 0.0]  # OpenSim repeats instants
    if (count := np.isfinite(rows).all(axis=1).sum()) < MIN_POINTS:
        raise InputError(f"too few points: {count}. A stride needs {MIN_POINTS} or more.")
    times, values = rows[:, 0], rows[:, 1:]
    if not (np.diff(times) > 0.0).all():
        stuck = times[np.argmin(np.diff(times) > 0.0)]
        raise InputError(
            f"`{table.header[columns['clock']].strip()}` does not rise after {stuck:g}."
        )
    step = float(np.median(np.diff(times)))
    if clock_name in _CYCLE:
        whole = 100.0 if np.ptp(times) > 1.5 else 1.0
        if np.ptp(times) + 1.01 * step < whole:
            covered = np.ptp(times) / whole
            raise InputError(f"less than one stride: the table covers {covered:.0%} of the cycle.")
        if np.ptp(times) < whole - 0.01 * step:
            times, values = np.append(times, times[0] + whole), np.vstack([values, values[0]])
        grid = times[0] + np.linspace(0.0, whole, round(whole / step) + 1)
        values = np.transpose([np.interp(grid, times, column) for column in values.T])
    else:
        if clock_name != "time" or step > 0.5:
            times = times * USUAL_STEP / step
        values = resample(times, values, even_times(times))
    return dict(zip(list(columns)[1:], values.T, strict=True))


def _radians_per_unit(knee: Floats) -> float:
    """A walking knee swings through about 60 degrees, and no knee through pi radians.

    That is surer than the header: OpenSim has written `inDegrees=no` over degrees.
    """
    swing = np.nanmax(knee) - np.nanmin(knee)
    if swing > _WIDEST_KNEE_DEG:
        raise InputError(
            f"the knee swings through {swing:.3g}, so these are no joint angles."
            " Is it a file of speeds or moments?"
        )
    return np.pi / 180.0 if swing > np.pi else 1.0


def _names(table: Table) -> list[str]:
    """Return the columns' plain names. OpenSim 4 writes `/jointset/hip_r/hip_flexion_r/value`."""
    paths = (_STATE_PATH.fullmatch(cell.strip()) for cell in table.header)
    names = [
        plain(path[1]) if path else name for path, name in zip(paths, table.names, strict=True)
    ]
    for label, (first, *_) in labels_above(table):
        names[first] = plain(label.rpartition(":")[2]) + "x"
    return names


def _sided(name: str, side: str) -> tuple[str, ...]:
    return name + side[0], side[0] + name, side + name, name + side


def _flexion_names(joint: str, side: str, options: GaitOptions) -> list[str]:
    if chosen := getattr(options, joint):
        return [plain(chosen)]
    sided = [
        form for word in _FLEXION for form in (*_sided(joint + word, side), joint + side[0] + word)
    ]
    return sided + [joint + word for word in _FLEXION]


def _find(names: list[str], wanted: Sequence[str]) -> int | None:
    return next((names.index(name) for name in wanted if name in names), None)


def _require(names: list[str], wanted: Sequence[str], example: str) -> int:
    if (column := _find(names, wanted)) is None:
        raise InputError(f"missing column: expected one such as {example}.")
    return column
