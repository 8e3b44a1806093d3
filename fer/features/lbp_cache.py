"""Every frame's LBP image and z-score statistics, for samples that are not augmented."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from fer.faces.track import Track
from fer.features.lbp import LBP_BORDER_PX, lbp, moments
from fer.features.pictures import SizePx, centre, decode
from fer.runtime.parallel import run_jobs
from fer.runtime.settings import Settings
from fer.runtime.shards import Shards, write_shards

_CLIPS_PER_JOB = 128


class FeatureSettings(Settings):
    size_px: SizePx


class LbpFrames(NamedTuple):
    codes: np.ndarray  # (frames, 1, size, size) uint8
    mean: np.ndarray  # (frames, 1) float32
    deviation: np.ndarray

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        return type(self)(*(array[rows] for array in self))

    @classmethod
    def read(cls, cache: Shards, clip: str) -> Self:
        return cls(*(cache.read(clip, name) for name in cls._fields))


def write_lbp_cache(aligned: Path, settings: FeatureSettings, out: Path) -> None:
    clips = Shards(aligned).clips
    jobs = [clips[start : start + _CLIPS_PER_JOB] for start in range(0, len(clips), _CLIPS_PER_JOB)]
    done = run_jobs(partial(_compute, aligned.resolve(), settings.size_px), jobs, "features")
    arrays = (frames._asdict() for job in done for frames in job)
    write_shards(out, zip(clips, arrays, strict=True), compress=True)


def _compute(aligned: Path, size_px: int, clips: list[str]) -> list[LbpFrames]:
    tracks = Shards(aligned)
    results = []
    for clip in clips:
        crops = Track.from_arrays(partial(tracks.read, clip)).crops
        codes = lbp(centre(decode(crops, size_px), size_px + LBP_BORDER_PX))
        results.append(LbpFrames(codes, *moments(codes.astype(np.float32))))
    return results
