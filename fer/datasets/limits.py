"""Sizes past which a table is refused before it can use up time or memory."""

from pathlib import Path

from fer.runtime.errors import FerError

MAX_TABLE_BYTES = 200_000_000
MAX_PIXEL_TABLE_BYTES = 1_000_000_000  # FER2013's has 300 MB
MAX_ANNOTATION_BYTES = 10_000_000
MAX_ROWS = 1_100_000  # formatting alone can fill a spreadsheet's 1,048,576
MAX_CELLS = 20_000_000
MAX_ROW_BYTES = 100_000  # a face of FER2013 takes 9 kB


def check_file_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise FerError(f"{path}: past the limit of {limit // 10**6:,} MB")


def check_counts(path: Path, rows: int, cells: int) -> None:
    if rows > MAX_ROWS:
        raise FerError(f"{path}: past the limit of {MAX_ROWS:,} rows")
    if cells > MAX_CELLS:
        raise FerError(f"{path}: past the limit of {MAX_CELLS:,} cells")


def check_row_size(origin: object, size: int) -> None:
    if size > MAX_ROW_BYTES:
        raise FerError(
            f"{origin}: past the limit of {MAX_ROW_BYTES // 1000} kB for one row; "
            "is a quote or a line break missing?"
        )


def read_annotation(path: Path) -> bytes:
    check_file_size(path, path.stat().st_size, MAX_ANNOTATION_BYTES)
    return path.read_bytes()
