"""Work kept between runs. DVC never invalidates it, so a key covers inputs, params and code."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def workspace_root() -> Path:
    """The user's workspace, also while DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


@cache
def code_digest(*names: str) -> str:
    """Changes when any source file does in these folders or files, named relative to `fer/`."""
    paths = [_PACKAGE / name for name in names]
    files = [f for path in paths for f in ([path] if path.is_file() else path.rglob("*.py"))]
    return digest([file.read_text("utf-8") for file in sorted(files)])


def cache_root() -> Path:
    return workspace_root() / ".cache"


def cache_folder(kind: str, *key: object) -> Path:
    folder = cache_root() / kind / digest(*key)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
