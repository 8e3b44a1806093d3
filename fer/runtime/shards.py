"""Named arrays per clip, in NPZ shards with a Parquet index.

A shard is a plain NPZ file whose members are called `<row>/<array>`, with `row` the clip's
position in `index.parquet`. The index has a `clip` and a `shard` column.
"""

import zipfile
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from fer.runtime.errors import FerError

Arrays = Mapping[str, np.ndarray]

CLIPS_PER_SHARD = 256


def write_shards(folder: Path, clips: Iterable[tuple[str, Arrays]], compress: bool = False) -> None:
    """Holds one clip in memory at a time, and gives the same bytes for the same clips."""
    folder.mkdir(parents=True, exist_ok=True)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    index = []
    for number, members in groupby(enumerate(clips), lambda item: item[0] // CLIPS_PER_SHARD):
        name = f"shard-{number:05d}.npz"
        with zipfile.ZipFile(folder / name, "w", method, compresslevel=1) as shard:
            for row, (clip, arrays) in members:
                index.append((clip, name))
                for key, array in arrays.items():
                    with shard.open(f"{row}/{key}.npy", "w", force_zip64=True) as member:
                        np.lib.format.write_array(member, array, allow_pickle=False)
    pd.DataFrame(index, columns=["clip", "shard"]).to_parquet(folder / "index.parquet")


class Shards:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()  # a worker may be in another folder when it gets this
        index = pd.read_parquet(folder / "index.parquet")
        self.clips: list[str] = index["clip"].tolist()
        self._places = dict(zip(self.clips, enumerate(index["shard"]), strict=True))
        self._open = lru_cache(maxsize=200)(zipfile.ZipFile)  # under macOS's 256 open files

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return type(self), (self.folder,)  # another process opens the files for itself

    def read(self, clip: str, key: str) -> np.ndarray:
        row, name = self._places[clip]
        try:
            with self._open(self.folder / name).open(f"{row}/{key}.npy") as member:
                array: np.ndarray = np.lib.format.read_array(member)
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
            raise FerError(
                f"{self.folder / name} is damaged ({error}); `dvc checkout --force` restores it"
            ) from error
        return array
