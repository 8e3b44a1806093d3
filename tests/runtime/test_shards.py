import pickle
from pathlib import Path

import numpy as np

from fer.runtime.shards import Shards, write_shards


def test_shards_reach_a_worker_that_is_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shards(Path("shards"), [("a", {"values": np.arange(3)})])
    sent = pickle.dumps(Shards(Path("shards")))
    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(sent).read("a", "values").tolist() == [0, 1, 2]
