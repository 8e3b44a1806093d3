import numpy as np
import pytest

from fer.datasets.sheets import read_rows

LETTERS = {"Latin": "Àÿ", "Cyrillic": "Ая", "Chinese": "丁龥", "Korean": "가힣"}
SAVED = [(script, encoding) for script in LETTERS for encoding in ("utf-8", "utf-16")]


@pytest.mark.parametrize(("script", "encoding"), [*SAVED, ("Latin", "cp1252")])
def test_a_few_names_in_any_script_are_read_as_written(tmp_path, script, encoding):
    rng, path = np.random.default_rng(0), tmp_path / "labels.csv"
    for count in range(1, 40):
        name = "".join(map(chr, rng.integers(*map(ord, LETTERS[script]), 3)))
        people = [name if row % 5 == 0 else str(row) for row in range(count)]
        lines = [f"clips/{row}.mp4,anger,{person}" for row, person in enumerate(people)]
        path.write_text("\n".join(["path,label,subject", *lines]), encoding)
        assert [row.cells["subject"] for row in read_rows(path, {"subject": []})] == people
