"""Windows refuses to rename, replace or delete an open file. This shows the fault on Linux."""

import os
import sys
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path

_watchers = []


@contextmanager
def as_on_windows(folder):
    """Fails at its end if Python moved or deleted anything in `folder` that this process had open.

    A memory map counts as open, and so does a folder with an open file in it. Other processes, and
    moves made by native code, are not seen.
    """
    faults = []
    _watchers.append((Path(folder).resolve(), faults))
    try:
        yield
    finally:
        _watchers.pop()
    assert not faults, "\n".join(faults)


def _open_files():
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):  # closed meanwhile
            if link.is_file():
                yield str(link.readlink())
    for mapping in Path("/proc/self/maps").read_text().splitlines():
        yield mapping.split(maxsplit=5)[-1]


def _audit(event, arguments):
    if not _watchers or event not in ("os.rename", "os.remove"):  # os.replace counts as a rename
        return
    half = len(arguments) // 2
    for name, parent in zip(arguments[:half], arguments[half:], strict=True):
        named = Path(f"/proc/self/fd/{parent}" if parent >= 0 else ".", os.fsdecode(name))
        path = named.parent.resolve() / named.name
        for folder, faults in _watchers:
            if path.is_relative_to(folder):
                held = [file for file in _open_files() if f"{file}/".startswith(f"{path}/")]
                if held:
                    stack = "".join(traceback.format_stack(limit=6)[:-1])
                    faults.append(f"{event} of {path} while {held[0]} is open:\n{stack}")


if sys.platform == "linux":
    sys.addaudithook(_audit)
