"""Named arrays per clip, in a folder of NPZ shards with a Parquet index.

A clip's key decides its shard, so adding clips rewrites few shards, and DVC hashes and copies few.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from fer.runtime.files import atomic
from fer.runtime.npz import Entry, Stored, intact_entries, write_shard
from fer.runtime.parallel import run_jobs, worker_count

_INDEX = "index.parquet"
_SHARDS = 64


class Shards(Mapping[str, Stored]):
    def __init__(self, folder: Path) -> None:
        index = pd.read_parquet(folder / _INDEX)
        files = {name: folder.absolute() / name for name in index["shard"].unique()}
        rows = index.itertuples(index=False)
        self._clips = {clip: Stored(files[shard], key) for clip, shard, key in rows}

    def __getitem__(self, clip: str) -> Stored:
        return self._clips[clip]

    def __iter__(self) -> Iterator[str]:
        return iter(self._clips)

    def __len__(self) -> int:
        return len(self._clips)


class ShardWriter:
    """Brings a folder up to date. The result does not depend on what the folder held before."""

    def __init__(self, folder: Path, compress: bool = False) -> None:
        self._folder, self._compress = folder.absolute(), compress
        self._folder.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(worker_count()) as threads:
            found = threads.map(intact_entries, self._folder.glob("shard-*.npz"))
            self._intact = [stored for shard in found for stored in shard]
        self.held = {stored.key: stored for stored in self._intact}

    def write(self, clips: Mapping[str, Entry], description: str) -> None:
        """Asks only the entries that are not held for their arrays, and deletes all other files."""
        entries = {entry.key: self.held.get(entry.key, entry) for entry in clips.values()}
        groups: dict[int, list[Entry]] = defaultdict(list)
        for key in sorted(entries):
            groups[_shard_number(key)].append(entries[key])

        files = self._reusable(groups)
        stale = {number: group for number, group in groups.items() if number not in files}
        write = partial(write_shard, self._folder, self._compress)
        files.update(zip(stale, run_jobs(write, list(stale.values()), description), strict=True))
        for file in set(self._folder.iterdir()) - set(files.values()):
            file.unlink()

        rows = [(clip, files[_shard_number(e.key)].name, e.key) for clip, e in clips.items()]
        with atomic(self._folder / _INDEX) as scratch:
            pd.DataFrame(rows, columns=["clip", "shard", "key"]).to_parquet(scratch)

    def _reusable(self, groups: Mapping[int, list[Entry]]) -> dict[int, Path]:
        """The shards that hold just their group."""
        sizes = Counter(stored.shard for stored in self._intact)
        reusable = {}
        for number, group in groups.items():
            shard, *others = {entry.shard if isinstance(entry, Stored) else None for entry in group}
            if shard and not others and sizes[shard] == len(group):
                reusable[number] = shard
        return reusable


def _shard_number(key: str) -> int:
    return int(key, 16) % _SHARDS
