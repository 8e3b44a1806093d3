"""Tables that are written and read a few rows at a time."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from fer.inference.columns import Row
from fer.runtime.files import atomic
from fer.runtime.spreadsheets import inert

_BATCH_ROWS = 2048

type WriteRows = Callable[[list[Row]], None]


@contextmanager
def table_writer(path: Path, schema: pa.Schema) -> Iterator[Callable[[Row], None]]:
    """Yields a function that adds a row. The file appears when the block succeeds."""
    waiting: list[Row] = []
    with atomic(path) as scratch, FORMATS[path.suffix.lower()](scratch, schema) as write:

        def add(row: Row) -> None:
            if len(waiting) == _BATCH_ROWS:
                write(waiting)
                waiting.clear()
            waiting.append(row)

        yield add
        write(waiting)


def read_rows(files: Iterable[Path]) -> Iterator[Row]:
    for file in files:
        with parquet.ParquetFile(file, pre_buffer=False) as table:
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                yield from batch.to_pylist()


def as_frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


@contextmanager
def _parquet(file: Path, schema: pa.Schema) -> Iterator[WriteRows]:
    with parquet.ParquetWriter(file, schema, write_statistics=False) as writer:
        yield lambda rows: writer.write_table(pa.Table.from_pylist(rows, schema))


@contextmanager
def _csv(file: Path, schema: pa.Schema) -> Iterator[WriteRows]:
    with csv.CSVWriter(file, schema) as writer:
        yield lambda rows: writer.write_table(pa.Table.from_pylist([*map(_inert, rows)], schema))


@contextmanager
def _json(file: Path, schema: pa.Schema) -> Iterator[WriteRows]:
    with file.open("w", encoding="utf-8") as text:
        separator = ""

        def write(rows: list[Row]) -> None:
            nonlocal separator
            for row in rows:
                text.write(f"{separator}\n{json.dumps({n: row.get(n) for n in schema.names})}")
                separator = ","

        text.write("[")
        yield write
        text.write("\n]\n")


def _inert(row: Row) -> Row:
    return {name: inert(cell) if isinstance(cell, str) else cell for name, cell in row.items()}


FORMATS = {".csv": _csv, ".parquet": _parquet, ".json": _json}
