"""The files that a prediction writes, checked before any work is done."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fer.inference.sources import File, Source
from fer.inference.tables import FORMATS
from fer.media.kinds import is_image
from fer.runtime.errors import FerError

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
