"""Large inputs, made from a table of a few real files."""

import struct
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fer.media.clips import Clip, read_frames
from fer.media.writer import VideoWriter

_FILES_PER_SUBJECT = 80


def repeated(table: Path, folder: Path, count: int) -> Path:
    """A table of `count` copies of MP4 or JPEG files, each with its own hash, so none is cached."""
    rows = pd.read_csv(table)[["path", "label"]].query("not path.str.contains('bad_')")
    rows = rows.iloc[np.arange(count) % len(rows)].reset_index(drop=True)
    names = [f"{number}{Path(source).suffix}" for number, source in rows["path"].items()]
    folder.mkdir(exist_ok=True)
    for number, source in rows["path"].items():
        if not (copy := folder / names[number]).exists():
            padding = struct.pack(">I4sI", 12, b"free", number)  # which decoders skip
            copy.write_bytes((table.parent / source).read_bytes() + padding)
    subjects = rows.index // min(_FILES_PER_SUBJECT, count // 8)
    rows.assign(path=names, subject=subjects).to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def joined(table: Path, video: Path, frames: int, size: tuple[int, int] | None = None) -> Path:
    """One video of the table's clips in a row. `size` scales them up, with bars on the sides."""
    with VideoWriter(video, 30, crf=23) as writer:
        for rgb in islice(_endless_frames(table), frames):
            if size:
                width = round(rgb.shape[1] * size[1] / rgb.shape[0])
                bars = (size[0] - width) // 2, (size[0] - width + 1) // 2
                rgb = np.pad(cv2.resize(rgb, (width, size[1])), ((0, 0), bars, (0, 0)))
            writer.write(rgb)
    return video


def _endless_frames(table: Path) -> Iterator[np.ndarray]:
    for path in cycle(pd.read_csv(table)["path"]):
        yield from (frame.rgb for frame in read_frames(Clip(table.parent / path)))
