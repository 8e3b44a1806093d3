"""The files that a prediction writes, checked before any work is done."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from mmap import ACCESS_READ, mmap
from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML, YAMLError

from fer.inference.columns import is_own_table
from fer.inference.sources import File, Source
from fer.inference.tables import FORMATS
from fer.media.kinds import is_image
from fer.runtime import layout
from fer.runtime.errors import FerError

SIGNATURE = "An output of fer"  # in the metadata of videos, plots and exported models

_SUFFIXES: dict[str, Collection[str]] = {
    "out": FORMATS,
    "landmarks": FORMATS,
    "video": (".mp4",),
    "plot": (".png", ".svg", ".pdf"),
}


@dataclass(frozen=True)
class Outputs:
    out: Path | None = None
    landmarks: Path | None = None
    video: Path | None = None
    plot: Path | None = None

    def check(self, sources: Sequence[Source], footage: Sequence[Source], model: Path) -> None:
        if (self.video or self.plot) and len(sources) != 1:
            raise FerError(f"a video or a plot shows one input, and there are {len(sources)}")
        inputs = [source.path for source in (*sources, *footage) if isinstance(source, File)]
        targets = {name: path for name, path in vars(self).items() if path}
        for name, path in targets.items():
            check_target(path, _SUFFIXES[name], [*inputs, model / "model.json"])
        if len({path.resolve() for path in targets.values()}) < len(targets):
            raise FerError("each output needs a file of its own")


def check_target(path: Path, suffixes: Collection[str], inputs: Iterable[Path] = ()) -> None:
    if path.suffix.lower() not in suffixes:
        raise FerError(f"{path}: the name must end in {' or '.join(suffixes)}")
    real = path.resolve()  # `new/../a.mp4` does not exist yet, and would replace `a.mp4`
    if real.is_dir():
        raise FerError(f"{path} is a folder")
    folder = next(parent for parent in real.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise FerError(f"{path}: {folder} is not a folder that can be written to")
    # A picture in a folder of frames is part of that input.
    places = [real, real.parent] if is_image(real) else [real]
    if real.exists() and any(i.exists() and i.samefile(p) for i in inputs for p in places):
        raise FerError(f"{path} is an input, and is never overwritten")
    if real.exists() and real in _registered_tables():
        raise FerError(f"{path} is a dataset's label table, and is never overwritten")
    if real.exists() and real.stat().st_size and not _is_earlier_output(real, path.suffix.lower()):
        raise FerError(f"{path} exists and is not an earlier output; choose another name")


def _registered_tables() -> list[Path]:
    root = layout.workspace_root()
    try:
        datasets = YAML(typ="safe").load(root / layout.PARAMS)["datasets"]
        return [(root / dataset["path"]).resolve() for dataset in datasets.values()]
    except OSError, YAMLError, LookupError, TypeError, AttributeError:  # no workspace of ours
        return []


def _is_earlier_output(file: Path, suffix: str) -> bool:
    """A table with further columns or a corrected label is somebody's work."""
    if suffix not in FORMATS:
        with file.open("rb") as opened, mmap(opened.fileno(), 0, access=ACCESS_READ) as content:
            return content.find(SIGNATURE.encode()) >= 0
    try:
        table = getattr(pd, f"read_{suffix[1:]}")(file)
    except ValueError:
        return False
    return table.columns.empty or is_own_table(table)
