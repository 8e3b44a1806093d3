"""One shard: an NPZ file whose members are called `<key>/<array>`, and whose name is its hash."""

import os
import struct
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from fer.runtime.errors import FerError
from fer.runtime.files import atomic, file_sha256

type Arrays = Mapping[str, np.ndarray]

_MEMBER_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field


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
        """Keeps no file open: forks and threads would share its position, and Windows locks it."""
        with _blaming(self.shard), self.shard.open("rb") as file:
            member = _members(self.shard)[self.key][name]
            file.seek(member.header_offset)
            file.seek(sum(_MEMBER_HEADER.unpack(file.read(_MEMBER_HEADER.size))), os.SEEK_CUR)
            array: np.ndarray = np.lib.format.read_array(zipfile.ZipExtFile(file, "r", member))
        return array

    def arrays(self) -> Arrays:
        with _blaming(self.shard):
            return {name: self.read(name) for name in _members(self.shard)[self.key]}

    def checksum(self) -> str:
        """Unlike the key, it outlasts a change of code that leaves the arrays as they were."""
        with _blaming(self.shard):
            return "".join(f"{one.CRC:08x}" for one in _members(self.shard)[self.key].values())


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
    return [Stored(shard, key) for key in _members(shard)]


@lru_cache(maxsize=1024)  # listing a shard takes far longer than reading one array
def _members(shard: Path) -> dict[str, dict[str, zipfile.ZipInfo]]:
    """By key, then by the array's name."""
    members: dict[str, dict[str, zipfile.ZipInfo]] = {}
    with zipfile.ZipFile(shard) as archive:
        for member in archive.infolist():
            key, name = member.filename.removesuffix(".npy").split("/")
            members.setdefault(key, {})[name] = member
    return members


@contextmanager
def _blaming(shard: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, KeyError, ValueError) as error:
        _members.cache_clear()
        if shard.name == _rightful_name(shard):
            raise  # every byte is as it was written
        raise FerError(f"{shard} is damaged ({error}); `dvc repro` mends it") from error


def _rightful_name(shard: Path) -> str:
    return f"shard-{file_sha256(shard)[:16]}.npz"
