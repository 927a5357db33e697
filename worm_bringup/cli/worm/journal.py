"""The rows of a long batch, each saved as it ends, apart from any earlier results."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from worm_bringup.cli import output

Row = dict[str, Any]


def place(row: Row) -> tuple[int, int]:
    return row["case"], row["seed"]


class Journal:
    """Keeps rows in a new `NAME.unfinished.csv` in `out`, until they are published as NAME.csv."""

    def __init__(self, out: Path | None, name: str) -> None:
        self.rows: list[Row] = []
        self._out, self._name = out, name
        self._path: Path | None = None
        self._saving = out is not None

    def __enter__(self) -> "Journal":
        return self

    def __exit__(self, *_: object) -> None:
        if self._path:
            click.echo(f"The rows that ended are in {self._path}", err=True)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        if self._saving:
            try:
                self._append(row)
            except OSError as error:  # the runs go on, since their figures are still printed
                self._saving = False
                click.echo(f"Rows are no longer saved as they end: {error.strerror}.", err=True)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Like `output.writing`, with NAME.csv written, in the order of the cases."""
        assert self._out
        with output.writing(self._out) as folder:
            rows = (list(row.values()) for row in sorted(self.rows, key=place))
            output.write_csv(folder / f"{self._name}.csv", list(self.rows[0]), rows)
            yield folder
        self.discard()

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
        self._path = None

    def _append(self, row: Row) -> None:
        header = [] if self._path else [list(row)]
        self._path = self._path or self._new_file()
        with self._path.open("a", newline="", encoding="utf-8") as file:
            output.write_rows(file, [*header, row.values()])

    def _new_file(self) -> Path:
        assert self._out
        endings = itertools.chain([""], (f"-{count}" for count in itertools.count(2)))
        while True:
            path = self._out / f"{self._name}.unfinished{next(endings)}.csv"
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                return path
