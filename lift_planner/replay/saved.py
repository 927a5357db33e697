"""A plan as `worm lift plan` saved it, read back for a replay."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lift_planner.body.body import PAPER_BODY, Body
from lift_planner.body.parts import Mass
from lift_planner.replay.verify import Lift
from lift_planner.task.task import MAX_DURATION, Task
from lift_planner.trajectory import Trajectory
from worm_common.arrays import Floats
from worm_common.errors import InputError
from worm_common.files import read_bytes
from worm_common.settings.records import SettingError, convert_key

MAX_BYTES = 100_000_000


def load_lift(path: str | Path, body: Body | None = None) -> Lift:
    """Read a plan's JSON, or the lift.json in a folder. `body` replaces the one that it holds."""
    path = Path(path, "lift.json") if Path(path).is_dir() else Path(path)
    content = read_bytes(path, MAX_BYTES)
    try:
        values = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: not JSON, as `worm lift plan --json` prints it: {error}."
        ) from None
    try:
        return _lift(values, body)
    except SettingError as error:
        raise InputError(f"{path}: {error}") from None


def _lift(values: Any, body: Body | None) -> Lift:
    if not isinstance(values, dict) or values.get("status") != "lifted":
        raise SettingError("status", "expected `lifted`: the file holds no plan.")
    if values.get("time_s") is None:
        raise SettingError("time_s", "a plan by rdk or capacity has no timing to replay.")
    body = body or convert_key("body", values.get("body", PAPER_BODY), Body)
    if values.get("joints") != body.joints:
        raise SettingError(
            "joints", f"expected {', '.join(body.joints)}. Give its body with --body."
        )
    times = _array(values, "time_s")
    if times.ndim != 1 or len(times) < 2 or np.diff(times).min() <= 0.0:
        raise SettingError("time_s", "expected two or more rising times.")
    if np.ptp(times) > MAX_DURATION:
        raise SettingError("time_s", f"the limit is {MAX_DURATION:g} s.")
    shape = (len(times), len(body.links))
    angles, speeds = (np.radians(_array(values, key, shape)) for key in ("path_deg", "speed_deg_s"))
    task = convert_key("task", values.get("task", Task(collisions=False)), Task)
    payload = convert_key("payload_kg", values.get("payload_kg"), Mass)
    stance = float(_array(values, "foot_x_m", shape[:1])[0])
    return Lift(body, task, payload, stance, Trajectory(times - times[0], angles, speeds))


def _array(values: dict[str, Any], key: str, shape: tuple[int, ...] | None = None) -> Floats:
    try:
        array = np.array(values.get(key), dtype=float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if not np.isfinite(array).all() or array.shape != (shape or array.shape):
        count = " by ".join(map(str, shape or ["a list of"]))
        raise SettingError(key, f"expected {count} finite numbers.")
    return array
