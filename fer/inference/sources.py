"""What the user hands in, as a list of things that have frames."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import cv2
import numpy as np

from fer.datasets.tree import Tree
from fer.faces.clip import clip_frames
from fer.faces.settings import AlignSettings
from fer.media.clips import Clip, read_ahead
from fer.media.frame import Frame, MediaError
from fer.media.kinds import is_image, is_video
from fer.runtime.errors import FerError

type PathLike = str | os.PathLike[str]
type Input = PathLike | np.ndarray
type ColourOrder = Literal["rgb", "bgr", "gray"]

_TO_RGB = {"rgb": None, "bgr": cv2.COLOR_BGR2RGB, "gray": cv2.COLOR_GRAY2RGB}


@dataclass(frozen=True)
class File:
    """A video, a picture or a folder of frames."""

    name: str
    path: Path  # absolute, as a worker may have started in another folder

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(_as_text(str(path)), path.absolute())

    @property
    def is_still(self) -> bool:
        return is_image(self.path)

    def frames(self, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
        try:
            frames = clip_frames(Clip(self.path), settings, sideways)
            yield from read_ahead(frames) if is_video(self.path) else frames
        except MediaError as error:  # the row names the file already
            raise MediaError(_as_text(str(error).removeprefix(f"{self.path}: "))) from error


@dataclass(frozen=True)
class Pixels:
    name: str
    pictures: np.ndarray  # time comes first
    colour_order: ColourOrder
    frames_per_s: float

    @property
    def is_still(self) -> bool:
        return len(self.pictures) == 1

    def frames(self, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
        if sideways:
            raise FerError(f"{self.name}: only files are turned upright; numpy.rot90 turns arrays")
        conversion = _TO_RGB[self.colour_order]
        for number, picture in enumerate(map(np.ascontiguousarray, self.pictures)):
            rgb = picture if conversion is None else cv2.cvtColor(picture, conversion)
            yield Frame(number, number / self.frames_per_s, rgb)


type Source = File | Pixels


def find_sources(
    inputs: Input | Iterable[Input],
    frame_folders: bool = False,
    colour_order: ColourOrder | None = None,
    frames_per_s: float | None = None,
) -> list[Source]:
    sources: list[Source] = []
    items = [inputs] if isinstance(inputs, str | os.PathLike | np.ndarray) else inputs
    for place, item in enumerate(items):
        if isinstance(item, np.ndarray):
            sources.append(_pixels(f"array {place}", item, colour_order, frames_per_s))
        else:
            sources += map(File.at, _media(Path(item), frame_folders))
    return sources


def _as_text(text: str) -> str:
    """Tables hold UTF-8, and a file's name may be any bytes."""
    return text.encode(errors="backslashreplace").decode()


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
            found += [file for file in files if is_video(file) or is_image(file)]
    return found or [path]


def _pixels(
    name: str, array: np.ndarray, colour_order: ColourOrder | None, frames_per_s: float | None
) -> Pixels:
    if colour_order is None or colour_order not in _TO_RGB:
        raise FerError(f"{name}: state its colour_order: 'rgb', 'bgr' (OpenCV's) or 'gray'")
    is_gray = colour_order == "gray"
    time_axes = array.ndim - (2 if is_gray else 3)
    fits = time_axes in (0, 1) and array.size and (is_gray or array.shape[-1] == 3)
    if array.dtype != np.uint8 or not fits:
        shape = f"([frames,] height, width{'' if is_gray else ', 3'})"
        raise FerError(f"{name}: expected uint8 of shape {shape}, got {array.dtype} {array.shape}")
    if not time_axes:
        return Pixels(name, array[None], colour_order, 1)
    if frames_per_s is None or not 0 < frames_per_s < math.inf:
        raise FerError(f"{name} is a video: state its frames_per_s, a number above 0")
    return Pixels(name, array, colour_order, frames_per_s)
