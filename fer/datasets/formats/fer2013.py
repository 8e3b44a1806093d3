"""FER2013: 48x48 gray faces, written out as numbers in `fer2013.csv`."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from fer.datasets.labels import numbered
from fer.datasets.limits import MAX_PIXEL_TABLE_BYTES, check_file_size
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.packed import PACKED, open_packed
from fer.datasets.sheets import first_line, split_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree
from fer.runtime.errors import FerError

USAGES = {"Training": "train", "PublicTest": "validation", "PrivateTest": "test"}
_CODES = numbered("anger disgust fear happiness sadness surprise neutral", first=0)
_SIDE = 48
_PGM_HEADER = f"P5 {_SIDE} {_SIDE} 255\n".encode()


def pixel_tables(tree: Tree) -> list[Path]:
    """The fullest form present: Kaggle's download holds the same faces three times."""
    with_usage = tables_with(tree, ["emotion", "pixels", "usage"])
    original = [path for path in with_usage if path.name.lower().startswith("fer2013.csv")]
    return original or with_usage or tables_with(tree, ["emotion", "pixels"])


def tables_with(tree: Tree, columns: Iterable[str]) -> list[Path]:
    """Of a table and the archive that it was unpacked from, only the table."""
    tables = [found.path for found in tree.find(rf".+\.csv{PACKED}")]
    found = [table for table in tables if _header(table) >= set(columns)]
    return [table for table in found if table.with_suffix("") not in found]


def _header(table: Path) -> set[str]:
    try:
        line = first_line(table)
    except FerError:
        if "fer2013" in table.name.lower():
            raise
        return set()  # some other archive must not keep its folder from being read
    return {name.strip(' "').lower() for name in re.split("[,\r\n]", line)}


def read_faces(table: Path) -> Iterator[Entry]:
    if not {"emotion", "pixels"} <= _header(table):
        raise FerError(f"{table}: not a table with the columns emotion and pixels")
    check_file_size(table, table.stat().st_size, MAX_PIXEL_TABLE_BYTES)
    with open_packed(table) as file, io.TextIOWrapper(file, "utf-8-sig", "replace", "") as text:
        rows = split_rows(table, text, ",")
        names = [name.strip().lower() for name in next(rows)]
        filled = ((number, cells) for number, cells in enumerate(rows, 2) if cells)
        for position, (number, cells) in enumerate(filled):
            check_file_size(table, file.tell(), MAX_PIXEL_TABLE_BYTES)
            row, origin = dict(zip_longest(names, cells, fillvalue="")), f"{table}, row {number}"
            yield _entry(table, position, row, origin)


def _entry(table: Path, position: int, row: dict[str, str], origin: str) -> Entry:
    try:
        pixels = np.fromstring(row["pixels"], np.int64, sep=" ")
    except ValueError:
        raise FerError(f"{origin}: damaged (the pixels are not all whole numbers)") from None
    if pixels.size != _SIDE**2 or pixels.min() < 0 or pixels.max() > 255:
        raise FerError(f"{origin}: damaged (expected {_SIDE**2} pixel values from 0 to 255)")
    if "usage" in row and row["usage"] not in USAGES:
        raise FerError(f"{origin}: damaged (unknown Usage {row['usage']!r})")
    return Entry(
        table,
        _CODES.get(row["emotion"], row["emotion"]) or None,
        f"fer{position:07d}",
        split=USAGES.get(row.get("usage", "")),
        problem="blank picture" if pixels.min() == pixels.max() else None,
        data=_PGM_HEADER + pixels.astype(np.uint8).tobytes(),
        row=origin,
    )


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    return [Place(table, table) for table in pixel_tables(tree)]


def read(source: DatasetSource) -> Listing:
    return Listing(list(read_faces(Path(source.media).resolve())), cropped=True)


FORMAT = Format("FER2013", locate, read, checked_on_real_files=True)
