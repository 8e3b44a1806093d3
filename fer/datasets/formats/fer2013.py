"""FER2013: 48x48 gray faces, written out as numbers in `fer2013.csv`."""

from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from fer.datasets.labels import numbered
from fer.datasets.limits import MAX_PIXEL_TABLE_BYTES, check_file_size
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.sheets import split_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree
from fer.runtime.errors import FerError

USAGES = {"Training": "train", "PublicTest": "validation", "PrivateTest": "test"}
_CODES = numbered("anger disgust fear happiness sadness surprise neutral", first=0)
_SIDE = 48
_PGM_HEADER = f"P5 {_SIDE} {_SIDE} 255\n".encode()


def pixel_tables(tree: Tree) -> list[Path]:
    """The fullest form present: Kaggle's download holds the same faces three times."""
    tables = {found.path: header(found.path) for found in tree.find(r".+\.csv")}
    labelled = [path for path, names in tables.items() if {"emotion", "pixels"} <= names]
    with_usage = [path for path in labelled if "usage" in tables[path]]
    original = [path for path in with_usage if path.name.lower() == "fer2013.csv"]
    return original or with_usage or labelled


def header(table: Path) -> set[str]:
    if not table.is_file():
        return set()
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        return {name.strip(' "\n').lower() for name in file.readline(1000).split(",")}


def read_faces(table: Path) -> Iterator[Entry]:
    if not {"emotion", "pixels"} <= header(table):
        raise FerError(f"{table}: not a table with the columns emotion and pixels")
    check_file_size(table, table.stat().st_size, MAX_PIXEL_TABLE_BYTES)
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = split_rows(table, file, ",")
        names = [name.strip().lower() for name in next(rows)]
        filled = ((number, cells) for number, cells in enumerate(rows, 2) if cells)
        for position, (number, cells) in enumerate(filled):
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


FORMAT = Format("FER2013", locate, read)
