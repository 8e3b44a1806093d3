import shutil
import sys

import numpy as np
import pytest

from fer.runtime.files import read_json, write_json
from tests.open_files import as_on_windows


def test_a_file_is_closed_before_it_replaces_another(tmp_path):
    with as_on_windows(tmp_path):
        for number in range(2):
            write_json(tmp_path / "a.json", number)
            assert read_json(tmp_path / "a.json") == number
    assert [file.name for file in tmp_path.iterdir()] == ["a.json"]


@pytest.mark.skipif(sys.platform != "linux", reason="the guard reads /proc")
@pytest.mark.parametrize("hold", [lambda file: file.open(), np.memmap])
@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.unlink(),
        lambda file: file.rename(file.with_name("new")),
        lambda file: write_json(file, 1),
        lambda file: file.parent.rename(file.parent.with_name("new")),
        lambda file: shutil.rmtree(file.parent),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_the_guard_sees_what_windows_refuses(tmp_path, hold, change):
    write_json(file := tmp_path / "folder/a.json", 0)
    _held = hold(file)
    with pytest.raises(AssertionError, match=r"a\.json is open"), as_on_windows(tmp_path):
        change(file)
