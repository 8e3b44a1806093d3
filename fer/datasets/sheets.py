"""Reading a table the way spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import charset_normalizer

from fer.datasets.labels import plain
from fer.datasets.limits import (
    MAX_ROW_BYTES,
    MAX_TABLE_BYTES,
    check_counts,
    check_file_size,
    check_row_size,
)
from fer.datasets.packed import open_packed
from fer.datasets.workbook import read_workbook
from fer.runtime.errors import FerError

NOT_GIVEN = frozenset({"-", "?", "n/a", "#n/a", "na", "nan", "null"})

_ROWS_ABOVE_HEADER = 50
_BLOCK_BYTES = 1_000_000
_WORKBOOKS = (".xlsx", ".xlsm")

type Columns = Mapping[str, Sequence[str]]  # a column's name, and its headings if not that name
type Sheet = Iterator[list[str]]


class Row(NamedTuple):
    origin: str  # the file and the row number that a spreadsheet shows
    cells: dict[str, str]  # by column name; empty cells are left out
    headings: Mapping[str, str]  # of every column, as written, by its name


def read_rows(path: Path, required: Columns) -> Iterator[Row]:
    """The rows under the first header that has the required columns."""
    header_number, header, sheet = _find_header(path, required)
    names = _column_names(path, header, required)
    headings = {name: cell.strip() or name for name, cell in zip(names, header, strict=True)}
    cell_count, number, row = 0, header_number, header
    for number, row in enumerate(sheet, header_number + 1):
        cell_count += len(row)
        check_counts(path, number, cell_count)
        values = [cell.strip() for cell in row]
        origin = f"{path}, row {number}"
        if any(values[len(names) :]):
            raise FerError(f"{origin}: more cells than the header has; is a quote missing?")
        cells = {n: value for n, value in zip(names, values, strict=False) if value}
        if cells and row != header:  # tables pasted together repeat their header
            yield Row(origin, cells, headings)
    if row:  # the empty row that ends every sheet was swallowed, and maybe others with it
        raise FerError(f"{path}, row {number}: a quote is opened and never closed")


def has_columns(path: Path, required: Columns) -> bool:
    try:
        return any(True for _ in read_rows(path, required))
    except FerError:
        return False


def first_line(path: Path) -> str:
    """Or its start; enough to tell a published table by."""
    if not path.is_file():
        return ""
    with open_packed(path) as file:
        return file.readline(4000).decode("utf-8-sig", "replace")


def split_rows(path: Path, text: TextIO, separator: str) -> Sheet:
    """As `csv.reader`, which would take in a row of any size."""
    number, size = 1, 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := text.readline(MAX_ROW_BYTES + 1):
            size += len(line)
            check_row_size(f"{path}, row {number}", size)
            yield line

    for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True):
        check_counts(path, number, len(row))
        yield row
        number, size = number + 1, 0


def _find_header(path: Path, required: Columns) -> tuple[int, list[str], Sheet]:
    if not path.is_file():
        raise FerError(f"{path}: not a file, so it cannot be read as a table")
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise FerError(f"{path}: this kind of workbook cannot be read; save it as .xlsx or .csv")
    check_file_size(path, path.stat().st_size, MAX_TABLE_BYTES)
    found = []
    for sheet in read_workbook(path) if path.suffix.lower() in _WORKBOOKS else _delimited(path):
        for number, row in enumerate(islice(sheet, _ROWS_ABOVE_HEADER), 1):
            headings = set(map(column_name, row))
            if all(headings & {*(others or [name])} for name, others in required.items()):
                found.append((number, row, sheet))
                break
    if not found:
        wanted = " and ".join(others[0] if others else name for name, others in required.items())
        raise FerError(f"{path}: no header row with the columns {wanted}")
    if len(found) > 1:
        raise FerError(f"{path}: several sheets have these columns; save the right one by itself")
    return found[0]


def column_name(cell: str) -> str:
    return re.sub(r"\W+", "_", plain(cell)).strip("_")


def _column_names(path: Path, header: list[str], required: Columns) -> list[str]:
    names = [column_name(cell) or f"column_{place}" for place, cell in enumerate(header, 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise FerError(f"{path}: two columns are called {twice[0]!r}")
    renamed = {name: f"other_{name}" for name in required}
    for name, headings in required.items():
        renamed[next(heading for heading in headings or [name] if heading in names)] = name
    return [renamed.get(name, name) for name in names]


def _delimited(path: Path) -> Iterable[Sheet]:
    """The text split at each likely separator; only the right one shows the header."""
    with open_packed(path) as file:
        blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
        data = b"".join(islice(blocks, MAX_TABLE_BYTES // _BLOCK_BYTES + 1))
    check_file_size(path, len(data), MAX_TABLE_BYTES)
    check_counts(path, max(map(data.count, b"\r\n")), max(map(data.count, b",;\t|")))
    check_row_size(path, max(map(len, data.splitlines()), default=0))
    encodings = ["utf_8", "utf_16", "cp1252"]
    readings = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    # The first that fits: judged by its letters, UTF-8 with a few Chinese names loses to cp1252.
    text = min(readings, key=lambda reading: encodings.index(reading.encoding), default=None)
    if text is None:
        raise FerError(f"{path}: not a text table; save it as CSV UTF-8")
    utf8 = text.output() + b"\n\n"
    for separator in ",;\t|":
        lines = io.TextIOWrapper(io.BytesIO(utf8), "utf-8-sig", newline="")
        yield split_rows(path, lines, separator)
