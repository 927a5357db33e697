"""The files in which a node leaves what the next process must know."""

import json
import os
from pathlib import Path
from typing import Any

from worm_common.errors import InputError


def usual_memory() -> Path:
    return Path(os.environ.get("ROS_HOME") or "~/.ros", "worm_bringup")


def machine_folder(memory: str | Path, namespace: str) -> Path:
    """Make and return a machine's own folder in `memory`, or refuse one that cannot be written."""
    folder = Path(memory, namespace.strip("/")).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
        cause = "Permission denied"
    except OSError as error:
        cause = str(error.strerror)
    raise InputError(
        f"Cannot keep an emergency stop in {folder}: {cause}. Set ROS_HOME to a writable folder."
    )


def remember(file: Path, values: Any) -> None:
    """Store values for a respawned node. It does not wait for the disk, so a loop may call it."""
    partial = file.with_suffix(".part")
    partial.write_text(json.dumps(values), encoding="utf-8")
    partial.replace(file)


def recall(file: Path | None) -> Any:
    """Return what `remember` stored, or None. A power cut may have left the file empty."""
    return json.loads(file.read_bytes() or "null") if file and file.exists() else None


class StopLatch:
    """An emergency stop, as a file that exists from the stop to its reset."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def is_set(self) -> bool:
        return self._file.exists()

    def set(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.touch()

    def flush(self) -> None:
        """Make the stop outlast a loss of power. This may take long, so it is not part of `set`."""
        folder = os.open(self._file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def clear(self) -> None:
        self._file.unlink(missing_ok=True)
