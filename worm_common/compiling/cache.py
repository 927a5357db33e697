"""The folder for what only saves time. No state of it may stop a run."""

import contextlib
import functools
import hashlib
import os
import re
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

SOURCES = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(
    rb"^from ((?:worm_\w+|gait_manager|jansen_leg|lift_planner)\.[\w.]+) import", re.MULTILINE
)


def cache_folder(name: str) -> Path | None:
    """Return a folder of this name in the user's cache, or None if nothing can be written."""
    root = _root()
    return root / name if root and _is_writable(root / name) else None


@functools.cache
def code_folder(module: str) -> Path | None:
    """Return the folder for the machine code of `module`, or None if there can be none.

    Its name is a digest of every source that the module imports, since numba misses an edit to
    another file. Two installations of the same sources share it.
    """
    if find_spec("numba") is None:
        return None
    digest = hashlib.sha256(_compiler().encode())
    modules = [module, "worm_common.compiling.decorators"]
    for name in modules:
        source = _source(name)
        digest.update(source)
        imported = dict.fromkeys(match.decode() for match in _OWN_IMPORT.findall(source))
        modules += [other for other in imported if other not in modules]
    return cache_folder(digest.hexdigest()[:16])


@functools.cache
def _compiler() -> str:
    from importlib.metadata import version

    return f"{sys.implementation.cache_tag} {version('numba')}"


@functools.cache
def _source(module: str) -> bytes:
    path = SOURCES / f"{module.replace('.', '/')}.py"
    return path.read_bytes() if path.is_file() else b""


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
