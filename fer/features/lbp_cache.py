"""Every frame's LBP image and z-score statistics, for samples that are not augmented."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from fer.faces.track import Track
from fer.features.lbp import LBP_BORDER_PX, lbp, moments
from fer.features.pictures import centre, decode
from fer.features.settings import FeatureSettings
from fer.runtime.cache import code_digest, digest
from fer.runtime.npz import Arrays, Stored

_CODE = "features/lbp.py", "features/lbp_cache.py", "features/pictures.py"


class LbpFrames(NamedTuple):
    codes: np.ndarray  # (frames, 1, size, size) uint8
    mean: np.ndarray  # (frames, 1) float32
    deviation: np.ndarray

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        return type(self)(*(array[rows] for array in self))

    @classmethod
    def read(cls, stored: Stored) -> Self:
        return cls(*map(stored.read, cls._fields))


@dataclass(frozen=True)
class _Pending:
    track: Stored
    size_px: int

    @property
    def key(self) -> str:
        return digest(self.track.key, self.size_px, code_digest(*_CODE))

    def arrays(self) -> Arrays:
        cv2.setNumThreads(1)  # the other cores have shards of their own
        pictures = decode(Track.from_arrays(self.track.read).crops, self.size_px)
        codes = lbp(centre(pictures, self.size_px + LBP_BORDER_PX))
        return LbpFrames(codes, *moments(codes.astype(np.float32)))._asdict()


def write_lbp_cache(aligned: Path, settings: FeatureSettings, out: Path) -> None:
    from fer.runtime.shards import Shards, ShardWriter  # spares the workers pandas

    clips = {clip: _Pending(track, settings.size_px) for clip, track in Shards(aligned).items()}
    ShardWriter(out, compress=True).write(clips, "writing LBP shards")
