"""Reading a user's table of numbers: delimited text as people save it, or a .npy array."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from guiderail.agents.constraints.samples import MAX_DIMENSIONS
from guiderail.arrays import Array, Floats

MAX_ARRAY_BYTES, MAX_TEXT_BYTES = 1_000_000_000, 100_000_000
_DELIMITERS = "\t;|, "
_SNIFFED_LINES = 200
_NUMBER = re.compile(
    r"[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)", re.IGNORECASE
)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_SMALL = re.compile(r"[-+−]?(\d{3}|\d+\.\d+)")  # what stands beside 1,234 if that means 1234
_UNIT = re.compile(r"[(\[]?([mcµun]?[ms]|sec|rad|deg|-|)(/s)?[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class DataTable:
    path: Path
    header: list[str]
    """One name per column; empty strings if the file has none."""
    cells: list[list[str]] | Array
    lines: list[int] | range
    """Where each row is in the file, from 1."""

    def column(self, wanted: str) -> int:
        """The index of a column given by position from 1, or by name in any letter case."""
        wanted = wanted.strip()
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.header):
            return int(wanted) - 1
        found = [
            i for i, name in enumerate(self.header) if name and name.casefold() == wanted.casefold()
        ]
        if len(found) > 1:
            places = " and ".join(str(i + 1) for i in found)
            raise ValueError(f"columns {places} are both named {wanted!r}; give a position instead")
        if not found:
            raise ValueError(f"{self.path} has no column {wanted!r}; it has {self.listing()}")
        return found[0]

    def listing(self) -> str:
        if not any(self.header):
            return f"columns 1 to {len(self.header)}, without names"
        return ", ".join(f"{i} {name!r}" for i, name in enumerate(self.header, start=1))

    def numeric_columns(self) -> list[int]:
        """Those that are not just labels or notes."""
        columns = list(range(len(self.header)))
        if isinstance(self.cells, np.ndarray):
            return columns
        return [
            i
            for i in columns
            if any(i < len(row) and _NUMBER.fullmatch(row[i]) for row in self.cells)
        ]

    def numbers(self, columns: list[int], *, skip_missing: bool = False) -> Floats:
        """As (rows, columns). A blank cell is NaN; so, if allowed, is any other non-number."""
        if isinstance(self.cells, np.ndarray):
            values = self.cells[:, columns].astype(float)
            blank = np.zeros(values.shape, bool)
        else:
            text = [[row[i] if i < len(row) else "" for i in columns] for row in self.cells]
            self._check_separators(text)
            values = np.array([[_number(cell) for cell in row] for row in text])
            blank = np.array([[not cell for cell in row] for row in text])
        bad = ~np.isfinite(values) & ~blank
        if bad.any() and not skip_missing:
            row, column = np.argwhere(bad)[0]
            raise ValueError(
                f"{self.path}, line {self.lines[row]}, column {columns[column] + 1}: "
                f"'{self.cells[row][columns[column]]}' is not a finite number; "
                "pass --skip-missing to leave such rows out"
            )
        values[bad] = np.nan
        return values

    def _check_separators(self, text: list[list[str]]) -> None:
        """A comma in a number is taken for a decimal point, unless it may mark thousands."""
        cells = [cell for row in text for cell in row]
        commas = [cell for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
        unreadable = [cell for cell in commas if "." in cell or cell.count(",") > 1]
        grouped = all(map(_THOUSANDS.fullmatch, commas))
        if unreadable or (commas and grouped and any(map(_SMALL.fullmatch, cells))):
            raise ValueError(
                f"{self.path}: '{(unreadable or commas)[0]}' seems to have a thousands separator; "
                "save the numbers without one"
            )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return _timestamp(cell)


def _timestamp(cell: str) -> float:
    """Seconds from an ISO 8601 date and time, or NaN."""
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_table(path: Path) -> DataTable:
    is_array = path.suffix.lower() == ".npy"
    if (size := path.stat().st_size) > (MAX_ARRAY_BYTES if is_array else MAX_TEXT_BYTES):
        raise ValueError(
            f"{path} is past the limit of {MAX_TEXT_BYTES // 10**6} MB for text, or "
            f"{MAX_ARRAY_BYTES // 10**9} GB for .npy"
        )
    if size == 0:
        raise ValueError(f"{path} is empty")
    return _read_array(path) if is_array else _read_text(path)


def _read_array(path: Path) -> DataTable:
    try:
        array = np.lib.format.open_memmap(path, mode="r")  # never unpickles
    except ValueError as error:
        raise ValueError(f"{path} is not a .npy array of numbers: {error}") from None
    if array.ndim != 2 or array.dtype.kind not in "fiu" or array.shape[1] > MAX_DIMENSIONS:
        raise ValueError(
            f"{path} must hold real numbers with one row per sample and at most "
            f"{MAX_DIMENSIONS:,} columns, not {array.dtype} of shape {array.shape}"
        )
    if not array.size:
        raise ValueError(f"{path} is empty")
    return DataTable(path, [""] * array.shape[1], np.array(array), range(1, len(array) + 1))


def _read_text(path: Path) -> DataTable:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8', or as .npy") from None
    lines = ["" if not line.strip(_DELIMITERS + '"') else line for line in lines]
    sniffed = [line for line in lines if line][:_SNIFFED_LINES]
    try:
        delimiter = max(_DELIMITERS, key=lambda each: _tidiness(_split(sniffed, each)))
        rows = {n: row for n, row in enumerate(_split(lines, delimiter), start=1) if any(row)}
    except csv.Error as error:
        raise ValueError(f"{path} is not a table: {error}") from None

    # The data begin at the first row with about as many numbers as most rows have. A title comes
    # before that, and the header is the last row that is wide enough for the data.
    counts = {n: _count_numbers(row) for n, row in list(rows.items())[:_SNIFFED_LINES]}
    if not any(counts.values()):
        raise ValueError(f"{path} is empty" if not rows else f"{path} has no rows of numbers")
    usual = Counter(count for count in counts.values() if count).most_common(1)[0][0]
    first = next(n for n, count in counts.items() if count > usual / 2)
    data = {n: row for n, row in rows.items() if n >= first and not _is_comment(row)}
    width = Counter(map(_width, data.values())).most_common(1)[0][0]
    header = _header(path, {n: row for n, row in rows.items() if n < first}, width)
    data = {n: row for n, row in data.items() if row[: len(header)] != header}
    for n, row in data.items():
        if _count_numbers(row[len(header) :]):
            raise ValueError(f"{path}, line {n}: {_width(row)} cells, where most rows have {width}")
    return DataTable(path, header, list(data.values()), list(data))


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        return [line.split() for line in lines]
    # A line at a time, so that a stray quote cannot swallow the rows after it.
    readers = (csv.reader([line], delimiter=delimiter, skipinitialspace=True) for line in lines)
    return [[cell.strip() for cell in next(reader, [])] for reader in readers]


def _count_numbers(row: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)


def _width(row: list[str]) -> int:
    return max(i for i, cell in enumerate(row, start=1) if cell)


def _tidiness(rows: list[list[str]]) -> int:
    """How many rows fall into at least two numbers. Ties go to the earlier delimiter."""
    return sum(_count_numbers(row) >= 2 for row in rows)


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and _count_numbers(row) < 2


def _header(path: Path, above: dict[int, list[str]], width: int) -> list[str]:
    for row in reversed(above.values()):
        names = [row[0].lstrip("# "), *row[1:]] if row[0] != "#" else row[1:]
        if not all(map(_UNIT.fullmatch, names)) and _width(names) >= width:
            return names[: _width(names)]
    for n, row in list(above.items())[-1:]:
        if width > _width(row) > 1 and not _count_numbers(row) and not _is_comment(row):
            raise ValueError(
                f"{path}, line {n}: {_width(row)} names, but rows of {width} cells; if decimals "
                "are written with commas, save it with semicolons between the cells"
            )
    return [""] * width
