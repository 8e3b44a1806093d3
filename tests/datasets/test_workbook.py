import zipfile

import numpy as np
import openpyxl
import pytest

from fer.datasets import workbook
from fer.datasets.sheets import read_rows
from fer.runtime.errors import FerError


@pytest.fixture
def intact(tmp_path):
    book = openpyxl.Workbook()
    for row in ["path", "label", "subject"], ["a.mp4", "fear", 1], ["b.mp4", "anger", 2.5]:
        book.active.append(row)
    book.save(path := tmp_path / "labels.xlsx")
    return path


def read(path):
    return list(read_rows(path, {"path": []}))


def test_a_damaged_workbook_is_read_or_refused_by_name(intact):
    with zipfile.ZipFile(intact) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    rng, refusals = np.random.default_rng(0), []
    for hit in list(parts) * 20:
        with zipfile.ZipFile(intact, "w") as archive:
            for name, xml in parts.items():
                at = rng.integers(len(xml))
                archive.writestr(name, xml[:at] + b"9" + xml[at + 1 :] if name == hit else xml)
        try:
            read(intact)
        except FerError as error:
            refusals.append(str(error))
    assert len(refusals) > 20
    assert all(refusal.startswith(str(intact)) for refusal in refusals)


@pytest.mark.parametrize(("module", "name"), [(openpyxl, "load_workbook"), (workbook, "_shown")])
def test_a_fault_that_any_workbook_would_meet_is_raised_as_it_is(intact, monkeypatch, module, name):
    monkeypatch.setattr(module, name, lambda *_, **__: {}["a wrong call"])
    with pytest.raises(KeyError, match="a wrong call"):
        read(intact)
