"""Opening a text table that may be compressed."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from fer.media.kinds import is_junk
from fer.runtime.errors import FerError


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        files = [m for m in archive.infolist() if not (m.is_dir() or is_junk(PurePath(m.filename)))]
        if len(files) != 1 or files[0].flag_bits & 1:  # the bit that says it has a password
            raise FerError(f"{path}: not just one table without a password; unpack it first")
        return archive.open(files[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".bz2": bz2.open,
    ".gz": gzip.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": zstd.open,
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
PACKED = f"(?:{'|'.join(f'[.]{suffix[1:]}' for suffix in _OPENERS)})?"  # ends a name in a layout


@contextmanager
def open_packed(path: Path) -> Iterator[IO[bytes]]:
    opener = _OPENERS.get(path.suffix.lower(), lambda path: path.open("rb"))
    try:
        with opener(path) as file:
            yield file
    except (*_DAMAGE, NotImplementedError, OSError) as error:
        if getattr(error, "errno", None):  # the system's; bz2 and gzip raise OSError without one
            raise
        raise FerError(f"{path}: damaged or cut short ({error})") from error
