"""Columns of numbers under a header, in text as labs and spreadsheets write it."""

import array
import csv
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from worm_common.arrays import Floats
from worm_common.errors import InputError

MAX_FRAMES = 1_000_000
_HEADER_WITHIN = 200
"""Lines that are not empty."""
_SEPARATORS = ("\t", ";", ",", "|", " ")
_WORD = re.compile(r"""'[^']*'|"[^"]*"|\S+(?:\s+[(\[][^)\]]*[)\]])?""")
_UNIT = re.compile(r"\s*(?:[(\[]\s*([^)\]]*?)\s*[)\]]|(?:[_\s/]+|\s+in\s+)(mm|cm|m|deg|rad))\s*$")
_NO_ROW = re.compile(r'[\s,;|"]*$|\s*#(?![#A-Z])')
"""An empty row, or a comment, which a spreadsheet's `#DIV/0!` is not."""
_LETTER = re.compile("[b-df-mo-z]", re.IGNORECASE)
"""One that is in no number, such as 1e-3 or NaN."""
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}


def lines_of(content: bytes) -> list[str]:
    if b"\x00" in content[:1000]:
        raise InputError("not UTF-8 text. From a spreadsheet, save it as CSV UTF-8.")
    return content.decode("utf-8-sig", errors="replace").splitlines()


def plain(label: str) -> str:
    """Return a label without case, punctuation or a unit: `R.Ankle (mm)` is `rankle`."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", label.strip().lower()))


def unit_of(label: str) -> str:
    match = _UNIT.search(label.strip().lower())
    return (match[1] or match[2] or "") if match else ""


def number(cell: str) -> float | None:
    """Return a cell's value, NaN if it is marked as missing, or None if it is other text."""
    try:
        value = float(cell.rstrip("%° ").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if cell.strip().lower() in _MISSING else None
    return value if math.isfinite(value) else math.nan


class Table:
    """The rows from a header down. The header's own separator splits every one."""

    def __init__(self, lines: Sequence[str], header_at: int, separator: str) -> None:
        self._lines, self._header_at, self._separator = lines, header_at, separator
        self.header = self._split(lines[header_at])
        self.names = [plain(cell) for cell in self.header]

    @classmethod
    def find(
        cls, lines: Sequence[str], fits: Callable[["Table"], bool], worded: bool = True
    ) -> "Table | None":
        """Return the table under the first line that `fits` as a header, which may need letters."""
        filled = (at for at, line in enumerate(lines) if line.strip())
        for at in itertools.islice(filled, _HEADER_WITHIN):
            if worded and not _LETTER.search(lines[at]):
                continue
            for separator in _SEPARATORS:
                if fits(table := cls(lines, at, separator)):
                    return table
        return None

    @property
    def below(self) -> list[str]:
        """The first row under the header."""
        return next(self._rows(self._header_at + 1), (0, []))[1]

    def rows_above(self) -> list[list[str]]:
        return [self._split(line) for line in self._lines[: self._header_at] if line.strip()]

    def subheader(self) -> list[str]:
        """Return the row of units or axes under the header, if there is one."""
        row = self.below
        worded = any(number(cell) is None for cell in row)
        return row if worded and not any(map(is_value, row)) else []

    def unit(self, column: int) -> str:
        below = "".join(self.subheader()[column : column + 1])
        return unit_of(self.header[column]) or below.strip("()[] ").lower()

    def read(
        self, columns: Sequence[int], gaps: bool = False, headed: bool = True, ragged: bool = False
    ) -> Floats:
        """Return values[row, column]. With `gaps`, a missing value is NaN and not an error.

        With `ragged`, a row may be longer than the header.
        """
        rows = self._rows(self._header_at + headed)
        if headed and self.subheader():
            next(rows)
        values, last_filled, first_gap = array.array("d"), 0, None
        width = max(columns) + 1
        for line, row in rows:
            if len(row) > len(self.header) and not ragged and any(row[len(self.header) :]):
                raise InputError(
                    f"line {line} has {len(row)} values under {len(self.header)} headings."
                    " With decimal commas, separate the values by semicolons or tabs."
                )
            row += [""] * (width - len(row))
            for column in columns:
                if (cell := number(row[column])) is None:
                    raise InputError(f"line {line}: `{row[column][:30]}` is not a number.")
                if not gaps and first_gap is None and math.isnan(cell):
                    first_gap = len(values), f"line {line}: missing value in column {column + 1}."
                values.append(cell)
            if any(row[column].strip() for column in columns):
                last_filled = len(values)  # other columns may run on below these
        if first_gap and first_gap[0] < last_filled:
            raise InputError(first_gap[1])
        return np.array(values[:last_filled]).reshape(-1, len(columns))

    def _rows(self, first: int) -> Iterator[tuple[int, list[str]]]:
        for at in range(first, len(self._lines)):
            line = self._lines[at]
            if not _NO_ROW.match(line):
                yield at + 1, self._split(line)

    def _split(self, line: str) -> list[str]:
        if self._separator == " ":
            quoted = "'" in line or '"' in line or "(" in line or "[" in line
            return [word.strip("'\"") for word in _WORD.findall(line)] if quoted else line.split()
        if '"' not in line:
            return line.split(self._separator)
        try:
            return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))
        except csv.Error:
            return [line]


def is_value(cell: str) -> bool:
    value = number(cell)
    return value is not None and not math.isnan(value)
