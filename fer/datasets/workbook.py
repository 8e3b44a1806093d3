"""An Excel workbook's sheets, as rows of the text that their cells show."""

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
    import openpyxl  # slow to import, and seldom needed

    file = io.BytesIO(path.read_bytes())
    _check_size(path, file)
    with _parsing(path):
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state a wrong size
        yield (_shown_row(path, cells) for cells in _cells(path, sheet))


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    """Only for library calls: openpyxl meets a missing part or a bad value with general errors."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, ParseError, KeyError, ValueError) as error:
        raise FerError(f"{path}: damaged, or not a table ({error})") from error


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


def _cells(path: Path, sheet: Any) -> Iterator[Sequence[Any]]:
    with _parsing(path):
        yield from sheet.iter_rows()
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
    return "" if value is None else str(value)
