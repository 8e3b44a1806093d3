"""The mark in the metadata of our videos, pictures, plots and exported models."""

import re
from mmap import ACCESS_READ, mmap
from pathlib import Path

SIGNATURE = "An output of fer"


def is_signed(file: Path) -> bool:
    if not file.is_file() or not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as content:
        return content.find(SIGNATURE.encode()) >= 0


def is_drawn(file: Path) -> bool:
    """From `--video` or `--plot`, and so nobody's recording. The name spares reading the others."""
    return bool(re.search("-(annotated|timeline)$", file.stem)) and is_signed(file)
