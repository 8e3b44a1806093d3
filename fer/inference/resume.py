"""Where finished jobs wait, so that an interrupted batch goes on from there."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

import fer
from fer.inference.jobs import Item
from fer.inference.sources import File
from fer.inference.tables import PART
from fer.runtime.cache import digest
from fer.runtime.errors import FerError


@contextmanager
def parts_folder(output: Path | None) -> Iterator[Path]:
    """Hidden beside the output, and removed once the block succeeds."""
    if not output:
        with TemporaryDirectory(prefix="fer-") as scratch:
            yield Path(scratch)
        return
    output = output.resolve()
    (folder := output.with_name(f".{output.name[:50]}.parts")).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise FerError(f"{output} is being written by another prediction") from None
    is_spent = False
    try:
        with lock:
            yield folder
        is_spent = True
    finally:
        if is_spent or not any(folder.glob(f"[!.]*{PART}")):
            shutil.rmtree(folder, ignore_errors=True)


def part_name(items: Sequence[Item], *settings: object) -> str:
    """It changes with anything that would change these items' rows or pictures."""
    return digest(fer.__version__, settings, [*map(_identity, items)])


def _identity(item: Item) -> list[object]:
    if not isinstance(source := item.source, File):
        return [os.urandom(16)]  # what lies in memory is never resumed
    states = []
    with suppress(OSError, ValueError):  # its row says why
        files = sorted(source.path.iterdir()) if source.path.is_dir() else [source.path]
        states = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, files)]
    baseline = [sha256(array.tobytes()).hexdigest() for array in (item.baseline or {}).values()]
    pictures = [path and path.resolve() for path in item.pictures]
    return [source, states, baseline, pictures]
