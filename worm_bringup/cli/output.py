"""What every subcommand prints, and the options that they share."""

import csv
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

from worm_common.errors import InputError
from worm_common.output import results

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write data and plots here.",
)
animate_option = click.option("--animate", is_flag=True, help="Also write a GIF to --out.")
plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE",
    help="Run this Python file, so that FILE:name can be used. Repeat for several.",
)


def prepare_out(out: Path | None, animate: bool = False, names: Iterable[str] = ()) -> None:
    """Refuse a bad --out after the inputs are read and before the work, so that none is lost.

    `names` are the files to come. A GIF among them counts only with `animate`.
    """
    if animate and out is None:
        raise InputError("--animate needs a folder to write to: add --out DIR.")
    if out is not None:
        results.claim(out, [name for name in names if animate or not name.endswith(".gif")])


@contextmanager
def writing(out: Path) -> Iterator[Path]:
    """Yield the folder to write in. Its files reach `out` together, or not at all.

    Print the figures first, so that a failed write does not lose them.
    """
    with results.staged(out, click.get_current_context().command_path) as folder:
        yield folder
        names = sorted(path.name for path in folder.iterdir())
    click.echo(f"Wrote {', '.join(names)} to {out}", err=True)


def print_json(values: Mapping[str, Any]) -> None:
    """Print one object, in which numpy arrays become lists."""
    click.echo(json.dumps(values, allow_nan=False, default=lambda array: array.tolist()))


def print_table(rows: Iterable[Sequence[str]], header: Sequence[str] = ()) -> None:
    """Print rows of text as aligned columns."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, show_header=bool(header), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(table)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        write_rows(file, itertools.chain([header] if header else [], rows))


def write_rows(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """Write CSV, with a list in one cell. What a spreadsheet would run as a formula is quoted."""

    def as_text(cell: Any) -> Any:
        if isinstance(cell, list):
            cell = " ".join(map(str, cell))
        formula = isinstance(cell, str) and re.match(r"[=@\t\r]|[+-](?![\d.eE+-]+$)", cell)
        return f"'{cell}" if formula else cell

    csv.writer(file).writerows(map(as_text, row) for row in rows)


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float], None]]:
    """Yield a function of (done, total) that moves a bar on standard error, if it is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
