"""What the user hands in, as a list of things that have frames."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import IOBase
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Self

import numpy as np
from PIL.Image import Image

from fer.datasets.spans import WHOLE, Span
from fer.datasets.tree import Tree
from fer.faces.clip import clip_frames
from fer.faces.settings import AlignSettings
from fer.inference.pixels import ColourOrder, Picture, as_rgb, check_picture, is_one_picture
from fer.inference.signature import is_drawn
from fer.media.clips import Clip, read_ahead
from fer.media.frame import Frame, MediaError
from fer.media.kinds import is_image, is_video
from fer.media.pictures import is_picture
from fer.runtime.errors import FerError

type PathLike = str | os.PathLike[str]
type Input = PathLike | BinaryIO | Picture | Iterable[Picture]


@dataclass(frozen=True)
class File:
    """A video, a picture or a folder of frames."""

    name: str
    path: Path  # absolute, as a worker may have started in another folder
    span: Span = WHOLE
    given: Mapping[str, str] = field(default_factory=dict)  # the user's columns
    subject: str | None = None

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(as_text(str(path)), path.absolute())

    @property
    def is_still(self) -> bool:
        return is_image(self.path)

    def frames(self, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
        try:
            frames = clip_frames(Clip(self.path, None, *self.span), settings, sideways)
            yield from read_ahead(frames) if is_video(self.path) else frames
        except MediaError as error:  # the row names the file already
            raise MediaError(as_text(str(error).removeprefix(f"{self.path}: "))) from error


@dataclass(frozen=True)
class Encoded:
    """The content of a picture's or a video's file."""

    name: str
    content: bytes

    @property
    def is_still(self) -> bool:
        return is_picture(self.content)

    def frames(self, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
        with TemporaryDirectory(prefix="fer-") as folder:
            # The suffix only chooses the decoder, which goes by the content.
            file = Path(folder, "input.png" if self.is_still else "input.mp4")
            file.write_bytes(self.content)
            yield from File.at(file).frames(settings, sideways)


@dataclass(frozen=True)
class Pixels:
    name: str
    pictures: Iterable[Picture]  # an iterator can be read only once
    colour_order: ColourOrder | None
    frames_per_s: float | None  # None: a still

    @property
    def is_still(self) -> bool:
        return self.frames_per_s is None

    def frames(self, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
        if sideways:
            raise FerError(f"{self.name}: only files are turned upright; numpy.rot90 turns arrays")
        for number, picture in enumerate(self.pictures):
            rgb = as_rgb(f"{self.name}, frame {number}", picture, self.colour_order)
            is_lent = isinstance(self.pictures, Iterator) and rgb is picture
            yield Frame(number, number / (self.frames_per_s or 1), rgb.copy() if is_lent else rgb)


type Source = File | Encoded | Pixels


def find_sources(
    inputs: Input | Iterable[Input],
    frame_folders: bool = False,
    colour_order: ColourOrder | None = None,
    frames_per_s: float | None = None,
) -> list[Source]:
    """With `frames_per_s`, a list or generator of pictures is one video."""
    if hasattr(inputs, "columns"):
        raise FerError("give one column of a DataFrame, or save it and give the table's path")
    is_one = _is_one_input(inputs)
    items: Any = [inputs] if is_one else inputs
    if not is_one and frames_per_s is not None:
        first, items = _peeked(items)
        items = [items] if is_one_picture(first, colour_order) else items
    sources: list[Source] = []
    for place, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            sources += map(File.at, _media(Path(item), frame_folders))
        elif isinstance(item, bytes | bytearray | memoryview | IOBase):
            content = item.read() if isinstance(item, IOBase) else item
            sources.append(Encoded(f"bytes {place}", bytes(content)))
        else:
            is_lent = not isinstance(items, Sequence) and is_one_picture(item, colour_order)
            item = item.copy() if is_lent else item  # a generator may fill one buffer again
            sources.append(_pixels(place, item, colour_order, frames_per_s))
    return sources


def as_text(text: str) -> str:
    """Tables hold UTF-8, and a file's name may be any bytes."""
    return text.encode(errors="backslashreplace").decode()


def _is_one_input(inputs: object) -> bool:
    whole = str | bytes | bytearray | memoryview | IOBase
    if isinstance(inputs, np.ndarray):
        return inputs.dtype.kind not in "OUT"  # those hold paths
    return isinstance(inputs, whole) or not isinstance(inputs, Iterable)


def _peeked(items: Iterable[Any]) -> tuple[Any, Iterable[Any]]:
    """The first item or None, and all the items."""
    if isinstance(items, Sequence | np.ndarray):
        return items[0] if len(items) else None, items
    start = list(islice(rest := iter(items), 1))
    return next(iter(start), None), chain(start, rest)


def _media(path: Path, frame_folders: bool) -> list[Path]:
    """What is missing or holds no media stays in, so that it gets a row with its cause."""
    if not path.is_dir():
        return [path]
    tree, found = Tree.scan(path), []
    for folder, names in tree.files.items():
        inside = path / folder.relative_to(tree.root)
        files = [inside / name for name in names]
        if frame_folders and any(map(is_image, files)):
            found += [inside, *filter(is_video, files)]
        else:
            found += [
                file for file in files if (is_video(file) or is_image(file)) and not is_drawn(file)
            ]
    return found or [path]


def _pixels(
    place: int, item: Any, colour_order: ColourOrder | None, frames_per_s: float | None
) -> Pixels:
    name = f"{'image' if isinstance(item, Image) else 'array'} {place}"
    if is_one_picture(item, colour_order) or not isinstance(item, Iterable):
        check_picture(name, item, colour_order)
        return Pixels(name, [item], colour_order, None)
    first, frames = _peeked(item)
    check_picture(name, item if first is None else first, colour_order)
    if frames_per_s is None or not 0 < frames_per_s < math.inf:
        raise FerError(f"{name} is a video: state its frames_per_s, a number above 0")
    return Pixels(name, frames, colour_order, float(frames_per_s))
