import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest

from fer.runtime.errors import FerError
from fer.runtime.shards import Shards
from tests.open_files import as_on_windows
from tests.runtime.entries import write_shards


def clips(numbers):
    return {f"clip{n}": {"values": np.arange(3) + n, "twice": np.array(2 * n)} for n in numbers}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_shards_reach_a_worker_that_is_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shards(Path("shards"), clips([5]))
    sent = pickle.dumps(Shards(Path("shards")))
    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(sent)["clip5"].read("values").tolist() == [5, 6, 7]


def test_one_more_clip_rewrites_one_shard(tmp_path):
    def files():
        return {(file.name, file.stat().st_ino) for file in tmp_path.glob("*.npz")}

    write_shards(tmp_path, clips(range(1, 300)))
    before = files()
    write_shards(tmp_path, clips(range(300)))
    assert len(before) > 60
    assert len(files() - before) == len(before - files()) == 1
    assert [stored.read("twice") for stored in Shards(tmp_path).values()] == list(range(0, 600, 2))


@pytest.mark.parametrize("seed", range(3))
def test_what_a_folder_held_before_leaves_no_trace(tmp_path, seed):
    rng = np.random.default_rng(seed)
    earlier, wanted = (clips(rng.choice(150, 120, replace=False)) for _ in range(2))
    write_shards(tmp_path / "fresh", wanted)
    write_shards(tmp_path / "used", earlier)
    cut, rotten, lost = rng.choice(sorted(tmp_path.glob("used/*.npz")), 3, replace=False)
    cut.write_bytes(cut.read_bytes()[:100])
    rotten.write_bytes(rotten.read_bytes().replace(b"<i8", b"<f8"))
    lost.rename(lost.with_name(".torn.npz"))
    write_shards(tmp_path / "used", wanted)
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh")


def test_copies_of_a_clip_are_stored_once(tmp_path):
    write_shards(tmp_path, dict.fromkeys(["a", "copy of a"], clips([1])["clip1"]))
    (shard,) = tmp_path.glob("*.npz")
    assert len(np.load(shard)) == 2
    assert Shards(tmp_path)["copy of a"].read("twice") == 2


def test_a_shard_is_called_damaged_only_if_its_bytes_changed(tmp_path, monkeypatch):
    write_shards(tmp_path, clips([1]))
    stored = Shards(tmp_path)["clip1"]
    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "read_array", lambda _: int("a wrong call"))
        with pytest.raises(ValueError, match="a wrong call"):
            stored.read("values")
    stored.shard.write_bytes(stored.shard.read_bytes()[:100])
    with pytest.raises(FerError, match=r"shard-\w+\.npz is damaged"):
        stored.read("values")


def test_a_flipped_bit_in_an_array_is_noticed(tmp_path):
    write_shards(tmp_path, {"a": {"values": np.full(9000, 7, np.uint8)}})
    stored = Shards(tmp_path)["a"]
    stored.shard.write_bytes(stored.shard.read_bytes().replace(b"\7\7\7", b"\7\6\7", 1))
    with pytest.raises(FerError, match="is damaged"):
        stored.read("values")


def test_shards_that_were_read_are_not_open_when_they_are_rewritten(tmp_path):
    with as_on_windows(tmp_path):
        for count in (20, 40, 10):
            write_shards(tmp_path, clips(range(count)))
            twice = [stored.read("twice") for stored in Shards(tmp_path).values()]
            assert twice == list(range(0, 2 * count, 2))


@pytest.mark.parametrize("start", ["thread", "fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_workers_read_one_shard_at_once(tmp_path, start):
    write_shards(tmp_path, {f"clip{n}": {"values": np.arange(9000) + n} for n in range(200)})
    stored = list(Shards(tmp_path).values())
    shared = [clip for clip in stored if clip.shard == stored[0].shard] * 300
    read = methodcaller("read", "values")
    expected = [read(clip)[-1] for clip in shared]  # before the fork, as a trainer does
    if start == "thread":
        workers = ThreadPoolExecutor(3)
    else:
        workers = ProcessPoolExecutor(3, multiprocessing.get_context(start))
    with workers:
        assert [values[-1] for values in workers.map(read, shared, chunksize=50)] == expected
