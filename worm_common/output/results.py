"""A folder of results. They appear whole or not at all, and replace only earlier results.

A hidden ledger in the folder holds a digest of each file written there. So a file that the user
made, or has edited since, is told from one that a command may write again.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from worm_common.errors import InputError
from worm_common.files import was_read, write_whole

LEDGER = ".worm-results.json"


class _Entry(NamedTuple):
    command: str
    digests: list[str]
    """The newest, then that of the file it replaced, which is still there if the move failed."""


def claim(folder: Path, names: Iterable[str]) -> None:
    """Before the work starts, make the folder and refuse one where `names` cannot be written."""
    with _reporting(folder):
        _refuse_to_replace(folder, names, _read_ledger(folder))
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def staged(folder: Path, command: str) -> Iterator[Path]:
    """Yield an empty folder, whose files all move to `folder` if the block ends without error.

    What `command` wrote there before and does not write now goes, so that two runs never mix.
    """
    with _reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".writing-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            yield new
            _publish(new, folder, old, command)


def _publish(new: Path, folder: Path, old: Path, command: str) -> None:
    ledger = _read_ledger(folder)
    names = _files_in(new)
    replaced = _refuse_to_replace(folder, names, ledger)
    outdated = [
        name
        for name, entry in ledger.items()
        if entry.command == command and name not in names and _is_ours(folder, name, ledger)
    ]
    for name in names:
        with (new / name).open("rb+") as file:
            os.fsync(file.fileno())
        earlier = [replaced[name]] if name in replaced else []
        ledger[name] = _Entry(command, [_digest(new / name), *earlier])
    write_whole(folder / LEDGER, json.dumps(ledger))
    _move_all(
        [(folder / name, old / name) for name in [*replaced, *outdated]]
        + [(new / name, folder / name) for name in names]
    )


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise


def _refuse_to_replace(
    folder: Path, names: Iterable[str], ledger: dict[str, _Entry]
) -> dict[str, str]:
    """Return the digests of the earlier results among `names`. Any other file is an error."""
    found = {}
    for name in names:
        path = folder / name
        if not os.path.lexists(path):
            continue
        if digest := _is_ours(folder, name, ledger):
            found[name] = digest
            continue
        if was_read(path):
            why = "is an input of this command"
        elif name in ledger:
            why = "has been changed since it was written"
        else:
            why = "is not known as an earlier result"
        raise InputError(f"{path} {why}, so it is not replaced. Move it, or give another --out.")
    return found


def _is_ours(folder: Path, name: str, ledger: dict[str, _Entry]) -> str | None:
    """Return the file's digest if it is an earlier result, unchanged, and no input."""
    path = folder / name
    # Resolving also rules out links, and names by which a stranger's ledger leaves the folder.
    inside = not Path(name).is_absolute() and path.resolve() == folder.resolve() / name
    if name not in ledger or not inside or not path.is_file() or was_read(path):
        return None
    digest = _digest(path)
    return digest if digest in ledger[name].digests else None


def _read_ledger(folder: Path) -> dict[str, _Entry]:
    """Without a readable ledger, every file is the user's."""
    try:
        entries = json.loads((folder / LEDGER).read_bytes())
        return {name: _Entry(command, [*digests]) for name, (command, digests) in entries.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = error.strerror or error
        raise InputError(f"{folder}: cannot write: {problem}. Its files are unchanged.") from None
