"""What the gripper holds. A plan for the wrong load can tip the robot, so a file remembers it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lift_planner.body.parts import Mass, Size
from lift_planner.execution.routine import Held
from worm_common.errors import InputError
from worm_common.safety.memory import remember
from worm_common.settings.records import SettingError, Settings, from_mapping, to_plain
from worm_common.settings.yaml_text import read_yaml


@dataclass(frozen=True)
class _Stored(Settings):
    payload: Mass
    joints: tuple[str, ...]
    grip: tuple[float, ...]
    box: tuple[Size, Size] | None = None


class Hand:
    """`file` exists while a load is held. Without one, the load is forgotten with the process."""

    def __init__(self, joints: list[str], file: Path | None = None) -> None:
        self._joints, self._file = tuple(joints), file
        self.held: Held | None = None
        if file is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            self.held = self._recall(file) if file.exists() else None

    def take(self, held: Held | None) -> None:
        self.held = held
        if self._file and held:
            stored = _Stored(held.payload, self._joints, tuple(held.grip), held.box)
            remember(self._file, to_plain(stored))
        elif self._file:
            self._file.unlink(missing_ok=True)

    def _recall(self, file: Path) -> Held:
        try:
            stored = from_mapping(_Stored, read_yaml(file))
            if stored.joints != self._joints or len(stored.grip) != len(self._joints):
                raise SettingError("joints", "these are another body's.")
        except InputError as error:
            raise InputError(f"{error} If the hand is empty, delete {file}.") from None
        return Held(stored.payload, np.array(stored.grip), stored.box)
