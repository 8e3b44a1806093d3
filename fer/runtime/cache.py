"""Work kept between runs. DVC never invalidates it, so a key covers inputs, params and code."""

import hashlib
import json
from pathlib import Path

from fer.runtime.layout import workspace_root


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


def cache_root() -> Path:
    return workspace_root() / ".cache"


def cache_folder(kind: str, *key: object) -> Path:
    folder = cache_root() / kind / digest(*key)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
