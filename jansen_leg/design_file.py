"""A design as JSON. A fit's measurements are stored beside it, and never read back."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np

from jansen_leg.design import Design
from jansen_leg.gait.human import HumanLeg
from jansen_leg.gait.target import check_target
from jansen_leg.linkage.dimensions import TABLE_1, Linkage, Offset, Placement
from jansen_leg.plane import as_pairs
from jansen_leg.timing import CrankProfile, Drive
from worm_common.errors import InputError
from worm_common.files import read_bytes, write_whole
from worm_common.settings.records import SettingError, Settings, from_mapping
from worm_common.settings.yaml_text import normal_key

FORMAT = 1
MAX_BYTES = 20_000_000
METRES_PER_TABLE_UNIT = 0.01
_MEASUREMENTS = {
    "method",
    "timed",
    "seed",
    "seconds",
    "area_percent",
    "breaches",
    "file",
    "changes_percent",
}
_MEASUREMENT_ENDINGS = ("_mm", "_rms_deg", "_transmission_deg", "_crank_speed", "_ratio")


@dataclasses.dataclass(frozen=True)
class _Branches(Settings):
    """The side that each joint is on, before any mirror: +1 is left of the two that locate it."""

    c: Literal[1] = 1
    d: Literal[1] = 1
    e: Literal[-1] = -1
    f: Literal[-1] = -1
    g: Literal[1] = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Stored(Placement):
    dimensions: Linkage
    branches: _Branches = dataclasses.field(default_factory=_Branches)
    crank_profile: CrankProfile | None = None
    leg: HumanLeg | None = None
    drive: Drive = "one-leg"
    target: tuple[tuple[Offset, Offset], ...] = ()


def to_mapping(design: Design) -> dict[str, Any]:
    """Return what a design file holds, in types that `json` writes."""
    return {
        "format": FORMAT,
        "dimensions": design.linkage.dimensions,
        **dataclasses.asdict(design.placement),
        "branches": {joint.upper(): side for joint, side in vars(_Branches()).items()},
        "crank_profile": design.profile and dataclasses.asdict(design.profile),
        "drive": design.drive,
        "leg": design.leg and dataclasses.asdict(design.leg),
        "target": [] if design.target is None else as_pairs(design.target).tolist(),
    }


def save_design(
    design: Design, path: str | Path, measurements: dict[str, Any] | None = None
) -> None:
    """Write one key a line. An interrupted write leaves any earlier file whole."""
    values = (measurements or design.figures()) | to_mapping(design)
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in values.items())
    write_whole(path, "{\n" + ",\n".join(lines) + "\n}\n")


def load_design(source: str | Path) -> Design:
    """Load a file, or the column `default` or `report` of the report's Table 1, taken as cm."""
    if source in TABLE_1:
        return Design(TABLE_1[str(source)].scaled(METRES_PER_TABLE_UNIT))
    content = read_bytes(source, MAX_BYTES)
    try:
        return _from_mapping(json.loads(content, object_pairs_hook=_once_each))
    except json.JSONDecodeError as error:
        problem = f"not a design file: broken JSON at line {error.lineno}: {error.msg}."
    except InputError as error:
        problem = str(error)
    except (ValueError, RecursionError):
        problem = "not a design file: it is not JSON in UTF-8."
    raise InputError(f"{source}: {problem}")


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if normal_key(key) in values:
            raise SettingError(key, "this key is given twice.")
        whole = isinstance(value, float) and value in (1.0, -1.0)  # `1.0` is a direction too
        values[normal_key(key)] = int(value) if whole else value
    return values


def _from_mapping(values: Any) -> Design:
    if not isinstance(values, dict):
        raise InputError("not a design file: expected an object with `dimensions`.")
    version = values.pop("format", FORMAT)
    if version not in (FORMAT, str(FORMAT)):
        raise SettingError("format", f"this version reads format {FORMAT}, not {version}.")
    stored = from_mapping(
        _Stored,
        {
            key: value
            for key, value in values.items()
            if key not in _MEASUREMENTS and not key.endswith(_MEASUREMENT_ENDINGS)
        },
    )
    placement = Placement(*(getattr(stored, field.name) for field in dataclasses.fields(Placement)))
    target = check_target(np.array(stored.target) @ [1, 1j]) if stored.target else None
    return Design(
        stored.dimensions, placement, stored.crank_profile, target, stored.leg, stored.drive
    )
