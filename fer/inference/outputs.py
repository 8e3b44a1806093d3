"""The files that a prediction writes, checked before any work is done."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from ruamel.yaml import YAML, YAMLError

from fer.datasets.tree import common_folder
from fer.inference.columns import is_own_table
from fer.inference.signature import is_signed
from fer.inference.sources import File, Pixels, Source
from fer.inference.tables import FORMATS
from fer.media.kinds import is_animated, is_image
from fer.models.card import CARD
from fer.runtime import layout
from fer.runtime.errors import FerError

_ANNOTATED = (".mp4", ".jpg", ".jpeg", ".png")
_PLOTS = (".png", ".svg", ".pdf")


class Pictures(NamedTuple):
    """Where one input is drawn."""

    video: Path | None = None
    plot: Path | None = None


@dataclass(frozen=True)
class Outputs:
    out: Path | None = None
    summary: Path | None = None
    landmarks: Path | None = None
    # Each of these two is a file for the one input, or a folder.
    video: Path | None = None
    plot: Path | None = None

    @property
    def first(self) -> Path | None:
        return next(filter(None, vars(self).values()), None)

    def pictures(self, sources: Sequence[Source]) -> list[Pictures]:
        if not self.video and not self.plot:
            return [Pictures()] * len(sources)
        for path in self.video, self.plot:
            if path and not _is_folder(path) and len(sources) != 1:
                raise FerError(
                    f"{path} can show one input, and there are {len(sources)}; name a folder"
                )
        return [
            Pictures(self._annotated(source, stem), _place(self.plot, f"{stem}-timeline.png"))
            for source, stem in zip(sources, _stems(sources), strict=True)
        ]

    def check(
        self, pictures: list[Pictures], read: Sequence[Source], model: Path, given: Sequence[str]
    ) -> None:
        tables = self.out, self.summary, self.landmarks
        targets: list[tuple[Path | None, Collection[str]]] = [(path, FORMATS) for path in tables]
        for video, plot in pictures:
            targets += [(video, _ANNOTATED), (plot, _PLOTS)]
        paths = [(path, suffixes) for path, suffixes in targets if path]
        inputs = _identities({*(one.path for one in read if isinstance(one, File)), model / CARD})
        for path, suffixes in paths:
            check_target(path, suffixes, inputs, given)
        if len({path.resolve() for path, _ in paths}) < len(paths):
            raise FerError("each output needs a file of its own")

    def _annotated(self, source: Source, stem: str) -> Path | None:
        if not self.video:
            return None
        if isinstance(source, Pixels) and isinstance(source.pictures, Iterator):
            raise FerError(f"{source.name}: annotating reads the frames twice, so give a list")
        is_photo = source.is_still and not (isinstance(source, File) and is_animated(source.path))
        if is_image(self.video) and not is_photo:
            raise FerError(f"{self.video}: {source.name} is no photo, so the name must end in .mp4")
        return _place(self.video, f"{stem}-annotated.{'jpg' if is_photo else 'mp4'}")


def check_target(
    path: Path,
    suffixes: Collection[str],
    inputs: Collection[tuple[int, int]] = (),
    given: Sequence[str] = (),
) -> None:
    """`inputs` are from `_identities`, and `given` are the user's columns in this prediction."""
    if path.suffix.lower() not in suffixes:
        raise FerError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path.suffix.lower() == ".parquet" and not find_spec("pyarrow"):
        raise FerError(f"{path}: Parquet needs `pip install pyarrow`; .csv and .json do not")
    real = path.resolve()  # `new/../a.mp4` does not exist yet, and would replace `a.mp4`
    if real.is_dir():
        raise FerError(f"{path} is a folder")
    folder = next(parent for parent in real.parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise FerError(f"{path}: {folder} is not a folder that can be written to")
    if not real.exists():
        return
    # A picture in a folder of frames is part of that input.
    if any(one in inputs for one in _identities([real, real.parent] if is_image(real) else [real])):
        raise FerError(f"{path} is an input, and is never overwritten")
    is_table = path.suffix.lower() in FORMATS
    if is_table and real in _registered_tables():
        raise FerError(f"{path} is a dataset's label table, and is never overwritten")
    if real.stat().st_size and not (_is_own_table(path, given) if is_table else is_signed(real)):
        raise FerError(f"{path} exists and is not an earlier output; choose another name")


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not path.suffix


def _place(path: Path | None, name: str) -> Path | None:
    return path / name if path and _is_folder(path) else path


def _stems(sources: Sequence[Source]) -> Iterator[str]:
    """Unique names that keep the inputs' folders."""
    folders = [source.path.parent.resolve() for source in sources if isinstance(source, File)]
    top, taken = common_folder(folders or [Path()]), Counter[str]()
    for source in sources:
        stem = source.name.replace(" ", "-")
        if isinstance(source, File):
            name = source.path.name if source.path.is_dir() else source.path.stem
            stem = str(source.path.parent.resolve().relative_to(top) / name)
        taken[stem.lower()] += 1
        yield stem if taken[stem.lower()] == 1 else f"{stem} ({taken[stem.lower()]})"


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    states = (path.stat() for path in paths if path.exists())
    return {(state.st_dev, state.st_ino) for state in states}


def _registered_tables() -> list[Path]:
    root = layout.workspace_root()
    try:
        datasets = YAML(typ="safe").load(root / layout.PARAMS)["datasets"]
        return [(root / dataset["path"]).resolve() for dataset in datasets.values()]
    except OSError, YAMLError, LookupError, TypeError, AttributeError:  # no workspace of ours
        return []


def _is_own_table(file: Path, given: Sequence[str]) -> bool:
    """One with further columns or a corrected label is somebody's work."""
    try:
        table = getattr(pd, f"read_{file.suffix.lower()[1:]}")(file)
    except ValueError, TypeError:
        return False
    return table.columns.empty or is_own_table(table, given)
