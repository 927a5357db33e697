"""Reading and writing the user's files, with one wording for what goes wrong."""

from pathlib import Path

from worm_common.errors import InputError


def read_bytes(path: str | Path, max_bytes: int) -> bytes:
    """Return a file's content, or refuse a file that is unreadable or over `max_bytes`."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: the file is over the limit of {max_bytes / 1e6:g} MB.")
    return content


def write_whole(path: str | Path, text: str) -> None:
    """Write a file so that an interruption leaves the earlier one whole."""
    partial = Path(f"{path}.part")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)
