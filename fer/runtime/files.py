"""Writing files whole or not at all, looking for them, and hashing them."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; it replaces `path` once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk names no file by itself
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def is_present(path: Path) -> bool:
    """Raises where `Path.exists` would call a file missing that only lacks a permission."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError, ValueError:  # the last is a name with a NUL
        return False
    return True


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, values: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(values, indent=2, allow_nan=False) + "\n")
