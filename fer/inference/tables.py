"""Tables that are written and read a few rows at a time."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from fer.inference.columns import Row, Schema
from fer.runtime.files import atomic
from fer.runtime.spreadsheets import inert

PART = ".jsonl"  # of rows that wait for others, each a list of cells

_BATCH_ROWS = 2048
_IN_PANDAS = {"string": "str", "int64": "Int64"}

type WriteRows = Callable[[list[Row]], None]


@contextmanager
def table_writer(path: Path, schema: Schema) -> Iterator[Callable[[Row], None]]:
    """Yields a function that adds a row. The file appears when the block succeeds."""
    waiting: list[Row] = []
    writer = (FORMATS | {PART: _part})[path.suffix.lower()]
    with atomic(path) as scratch, writer(scratch, schema) as write:

        def add(row: Row) -> None:
            if len(waiting) == _BATCH_ROWS:
                write(waiting)
                waiting.clear()
            waiting.append(row)

        yield add
        write(waiting)


def read_parts(files: Iterable[Path], schema: Schema) -> Iterator[Row]:
    for file in files:
        with file.open("rb") as lines:
            yield from (dict(zip(schema, json.loads(line), strict=True)) for line in lines)


def as_frame(rows: Iterable[Row], schema: Schema) -> pd.DataFrame:
    table = pd.DataFrame([[*map(row.get, schema)] for row in rows], columns=[*schema])
    return table.astype({name: _IN_PANDAS.get(kind, kind) for name, kind in schema.items()})


@contextmanager
def _part(file: Path, schema: Schema) -> Iterator[WriteRows]:
    with file.open("w", encoding="utf-8") as text:
        yield lambda rows: text.writelines(f"{json.dumps([*map(r.get, schema)])}\n" for r in rows)


@contextmanager
def _parquet(file: Path, schema: Schema) -> Iterator[WriteRows]:
    import pyarrow as pa  # the light install has none
    from pyarrow import parquet

    types = pa.schema({name: pa.type_for_alias(kind) for name, kind in schema.items()})
    with parquet.ParquetWriter(file, types, write_statistics=False) as writer:
        yield lambda rows: writer.write_table(pa.Table.from_pylist(rows, types))


@contextmanager
def _csv(file: Path, schema: Schema) -> Iterator[WriteRows]:
    def line(row: Row) -> str:
        return ",".join(_csv_cell(row.get(name), kind) for name, kind in schema.items()) + "\n"

    with file.open("w", encoding="utf-8", newline="") as text:
        text.write(",".join(_csv_cell(name, "string") for name in schema) + "\n")
        yield lambda rows: text.writelines(map(line, rows))


def _csv_cell(value: object, kind: str) -> str:
    if value is None:
        return ""
    if kind == "string":
        return '"' + inert(str(value)).replace('"', '""') + '"'
    return str(np.array(value, kind) if kind == "float32" else value).lower()


@contextmanager
def _json(file: Path, schema: Schema) -> Iterator[WriteRows]:
    with file.open("w", encoding="utf-8") as text:
        separator = ""

        def write(rows: list[Row]) -> None:
            nonlocal separator
            for row in rows:
                text.write(f"{separator}\n{json.dumps({name: row.get(name) for name in schema})}")
                separator = ","

        text.write("[")
        yield write
        text.write("\n]\n")


FORMATS = {".csv": _csv, ".parquet": _parquet, ".json": _json}
