"""An Excel workbook's sheets, as rows of the text that their cells show."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from fer.datasets.limits import (
    MAX_ROWS,
    MAX_TABLE_BYTES,
    check_counts,
    check_file_size,
    check_row_size,
)
from fer.runtime.errors import FerError

_XML_BYTES_PER_BYTE = 20  # of a row: leaves room for a format on each of 16,384 columns


def read_workbook(path: Path) -> Iterator[Iterator[list[str]]]:
    """Each sheet ends with an empty row."""
    file = io.BytesIO(path.read_bytes())
    _check_size(path, file)
    with _parsing(path):
        sheets = _sheets(file)
    for sheet in sheets:
        yield (_shown_row(path, cells) for cells in _cells(path, sheet))


def _sheets(file: io.BytesIO) -> list[Iterator[Sequence[Any]]]:
    import openpyxl  # slow to import, and seldom needed

    sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state a wrong size
    return [sheet.iter_rows() for sheet in sheets]


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    """Only for library calls on the file in memory, which meet bad content with general errors."""
    of_archive = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError
    try:
        yield
    except (*of_archive, ParseError, LookupError, TypeError, ValueError) as error:
        _read_intact_workbook()
        raise FerError(f"{path}: damaged, or not a table ({error})") from error


def _read_intact_workbook() -> None:
    """If this fails too, the user's is not to blame."""
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["text", 1])
    book.save(file := io.BytesIO())
    list(_sheets(file)[0])


def _check_size(path: Path, file: io.BytesIO) -> None:
    """Measured on the bare XML, as parsing takes a minute and gigabytes to reach a limit."""
    with _parsing(path):
        archive = zipfile.ZipFile(file)
    members = archive.infolist()
    check_file_size(path, sum(member.file_size for member in members), MAX_TABLE_BYTES)
    for member in members:
        if member.filename.startswith("xl/worksheets/"):
            with _parsing(path), archive.open(member) as part:
                xml = part.read(member.file_size)  # which a damaged archive understates
            check_counts(path, xml.count(b"<row"), xml.count(b"<c "))
            rows = xml.split(b"</row>", MAX_ROWS)[:-1]
            check_row_size(path, max(map(len, rows), default=0) // _XML_BYTES_PER_BYTE)


def _cells(path: Path, sheet: Iterator[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    with _parsing(path):
        yield from sheet
    yield ()


def _shown_row(path: Path, cells: Sequence[Any]) -> list[str]:
    row = [_shown(cell) for cell in cells]
    check_row_size(path, sum(map(len, row)))
    return row


def _shown(cell: Any) -> str:
    """A cell's text; the number 1 formatted as `00` is the subject `01`."""
    value = cell.value
    if type(value) in (int, float) and float(value).is_integer():
        zeros = cell.number_format if re.fullmatch("0+", cell.number_format) else ""
        return str(int(value)).zfill(len(zeros))
    if isinstance(value, datetime.time) and "s" not in cell.number_format.lower():
        return f"{value.hour}:{value.minute:02d}"  # whoever typed 1:02 did not mean an hour
    return "" if value is None else str(value)
