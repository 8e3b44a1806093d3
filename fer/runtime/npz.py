"""One shard: an NPZ file whose members are called `<key>/<array>`, and whose name is its hash."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Protocol

import numpy as np

from fer.runtime.errors import FerError
from fer.runtime.files import atomic, file_sha256

type Arrays = Mapping[str, np.ndarray]


class Entry(Protocol):
    """One clip's arrays, or the way to get them."""

    @property
    def key(self) -> str:
        """Hexadecimal. Equal keys promise equal arrays."""

    def arrays(self) -> Arrays: ...


@dataclass(frozen=True)
class Stored:
    shard: Path  # absolute, since a worker may be in another folder
    key: str

    def read(self, name: str) -> np.ndarray:
        try:
            archive, lock = _open(self.shard)
            with lock, archive.open(f"{self.key}/{name}.npy") as member:
                array: np.ndarray = np.lib.format.read_array(member)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
            _open.cache_clear()
            if self.shard.name == _rightful_name(self.shard):
                raise  # every byte is as it was written
            raise FerError(f"{self.shard} is damaged ({error}); `dvc repro` mends it") from error
        return array

    def arrays(self) -> Arrays:
        return {name: self.read(name) for name in _contents(self.shard)[self.key]}


def write_shard(folder: Path, compress: bool, entries: Sequence[Entry]) -> Path:
    """Holds one clip in memory at a time, and gives the same bytes for the same entries."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    unnamed = folder / f"{entries[0].key}.npz"
    with atomic(unnamed) as file, zipfile.ZipFile(file, "w", method, compresslevel=2) as shard:
        for entry in entries:
            for name, array in entry.arrays().items():
                with shard.open(f"{entry.key}/{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    return unnamed.replace(folder / _rightful_name(unnamed))


def intact_entries(shard: Path) -> list[Stored]:
    """None, if a byte has changed since the shard was written."""
    if shard.name != _rightful_name(shard):
        return []
    return [Stored(shard, key) for key in _contents(shard)]


@lru_cache(maxsize=200)  # under macOS's 256 open files
def _open(shard: Path) -> tuple[zipfile.ZipFile, Lock]:
    return zipfile.ZipFile(shard), Lock()


@lru_cache(maxsize=1)
def _contents(shard: Path) -> dict[str, list[str]]:
    """The names of each key's arrays."""
    names = defaultdict(list)
    for member in _open(shard)[0].namelist():
        key, name = member.removesuffix(".npy").split("/")
        names[key].append(name)
    return names


def _rightful_name(shard: Path) -> str:
    return f"shard-{file_sha256(shard)[:16]}.npz"
