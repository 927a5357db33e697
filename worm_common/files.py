"""Reading and writing the user's files, with one wording for what goes wrong."""

import os
import tempfile
from pathlib import Path

from worm_common.errors import InputError

_inputs: set[str] = set()


def read_bytes(path: str | Path, max_bytes: int) -> bytes:
    """Return a file's content, or refuse a file that is unreadable or over `max_bytes`."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: the file is over the limit of {max_bytes / 1e6:g} MB.")
    _inputs.add(os.path.realpath(path))
    return content


def was_read(path: Path) -> bool:
    """Tell whether this process has read the file with `read_bytes`, under any name."""
    return os.path.realpath(path) in _inputs


def write_whole(path: str | Path, text: str) -> None:
    """Write a file so that an interruption or a power cut leaves the earlier one whole."""
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=Path(path).parent) as folder:
        partial = Path(folder, "partial")
        with partial.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
