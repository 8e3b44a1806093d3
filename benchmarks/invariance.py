"""How many labels change when the same clips are filmed at another rate, or slowed down.

python -m benchmarks.invariance CLIPS_CSV SCRATCH MODEL_RUN...

The table has `path` and `fold`. Each clip is answered by its own fold's model, which never saw the
person. An answer that is lost counts as changed.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import fer
from fer.media.clips import Clip, read_frames
from fer.media.writer import VideoWriter
from fer.runtime import layout

# Frames per second, and how many times slower than life.
VERSIONS = {"30": (30, 1), "10": (10, 1), "15": (15, 1), "60": (60, 1), "8x slower": (30, 8)}


def refilm(source: Path, out: Path, frames_per_s: int, slowdown: int) -> None:
    """From 30 frames/s. A frame that lies between two is a blend of them."""
    frames = [frame.rgb for frame in read_frames(Clip(source))]
    with VideoWriter(out, frames_per_s / slowdown) as video:
        for place in np.arange(0, len(frames) - 0.9, 30 / frames_per_s):
            before, after, share = frames[int(place)], frames[int(np.ceil(place))], place % 1
            video.write(cv2.addWeighted(before, 1 - share, after, share, 0))


def main(table: Path, scratch: Path, *runs: Path) -> None:
    clips = pd.read_csv(table)
    for name, version in VERSIONS.items():
        clips[name] = [scratch / name / Path(path).name for path in clips["path"]]
        for path, out in zip(clips["path"], clips[name], strict=True):
            if not out.exists():
                refilm(table.parent / path, out, *version)
    for run in runs:
        labels: dict[str, list[str]] = {name: [] for name in VERSIONS}
        for fold, own in clips.groupby("fold"):
            model = fer.load(layout.fold(run, str(fold)))
            for name in VERSIONS:
                labels[name] += model.predict(own[name], clip=True)["label"].tolist()
        answers = pd.DataFrame(labels)
        changed = answers.ne(answers.pop("30"), axis=0).sum()
        print(f"{run}: of {len(clips)} labels, these change: {changed.to_dict()}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
