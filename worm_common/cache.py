"""The folder for what only saves time. No state of it may stop a run."""

import contextlib
import functools
import os
import tempfile
from pathlib import Path


def cache_folder(name: str) -> Path | None:
    """Return a folder of this name in the user's cache, or None if nothing can be written."""
    root = _root()
    return root / name if root and _is_writable(root / name) else None


@functools.cache
def _root() -> Path | None:
    with contextlib.suppress(RuntimeError):  # a user with no home
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "worm_bringup"
        if _is_writable(home):
            return home
    with contextlib.suppress(OSError):
        spare = Path(tempfile.gettempdir(), f"worm_bringup-cache-{os.getuid()}")
        spare.mkdir(mode=0o700, exist_ok=True)
        found = spare.lstat()
        if found.st_uid == os.getuid() and not found.st_mode & 0o077:  # or others could plant code
            return spare
    return None


@functools.cache
def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
