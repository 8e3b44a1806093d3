import json
import tracemalloc

import pandas as pd
import pytest

from fer.inference.tables import FORMATS, table_writer

SCHEMA = {"source": "string", "left": "float64"}
READERS = {".csv": pd.read_csv, ".json": pd.read_json, ".parquet": pd.read_parquet}


def write(path, rows):
    with table_writer(path, SCHEMA) as add:
        for row in rows:
            add(row)


@pytest.mark.parametrize("suffix", FORMATS)
def test_many_rows_arrive_in_order_in_flat_memory(tmp_path, suffix):
    path, peaks = tmp_path / f"table{suffix}", []
    for count in 3000, 12_000:
        tracemalloc.start()
        write(path, ({"source": "a", "left": n + 0.5} for n in range(count)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert READERS[suffix](path)["left"].tolist() == [n + 0.5 for n in range(12_000)]
    assert peaks[1] < 1.5 * peaks[0]


def test_a_table_without_rows_is_still_a_table(tmp_path):
    for suffix in FORMATS:
        write(tmp_path / f"empty{suffix}", [])
    assert json.loads((tmp_path / "empty.json").read_text()) == []
    assert list(pd.read_csv(tmp_path / "empty.csv")) == [*SCHEMA]
    assert list(pd.read_parquet(tmp_path / "empty.parquet")) == [*SCHEMA]


@pytest.mark.parametrize("suffix", FORMATS)
def test_only_csv_needs_to_disarm_formulas(tmp_path, suffix):
    formulas, others = (
        ["=1+1", "+x", "-x", "@x", "\t=x", " =x"],
        ['a,"b"\nc', "<b>é</b>", "-0.5", "+"],
    )
    path = tmp_path / f"table{suffix}"
    write(path, [{"source": name, "left": -1.5} for name in formulas + others])
    table, mark = READERS[suffix](path), "'" if suffix == ".csv" else ""
    assert table["source"].tolist() == [mark + name for name in formulas] + others
    assert set(table["left"]) == {-1.5}


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_interruption_keeps_the_earlier_file(tmp_path, suffix):
    def interrupted():
        yield from [{"source": "a"}] * 3000
        raise KeyboardInterrupt

    path = tmp_path / f"table{suffix}"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write(path, interrupted())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
