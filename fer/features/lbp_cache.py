"""Every frame's LBP image and z-score statistics, for examples that are at most mirrored."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fer.faces.track import Track
from fer.features.lbp import LBP_BORDER_PX, lbp, mirror_codes, moments
from fer.features.pictures import SizePx, centre, decode
from fer.runtime.cache import digest
from fer.runtime.npz import Arrays, Stored
from fer.runtime.provenance import provenance
from fer.runtime.settings import Settings


class FeatureSettings(Settings):
    size_px: SizePx


def lbp_frames(track: Track, size_px: int) -> np.ndarray:
    """(frames, 1, size_px, size_px) uint8."""
    return lbp(centre(decode(track.crops, size_px, colour=False), size_px + LBP_BORDER_PX))


def read_lbp_frames(stored: Stored, rows: np.ndarray, flip: bool) -> tuple[np.ndarray, ...]:
    """Float codes, and each frame's mean and standard deviation."""
    codes = stored.read("codes")[rows]
    if flip:
        mirrored = mirror_codes(codes).astype(np.float32)
        return mirrored, *moments(mirrored)
    return codes.astype(np.float32), stored.read("mean")[rows], stored.read("deviation")[rows]


@dataclass(frozen=True)
class _Pending:
    track: Stored
    size_px: int
    key: str

    def arrays(self) -> Arrays:
        cv2.setNumThreads(1)  # the other cores have shards of their own
        codes = lbp_frames(Track.from_arrays(self.track.read), self.size_px)
        mean, deviation = moments(codes.astype(np.float32))
        return {"codes": codes, "mean": mean, "deviation": deviation}


def write_lbp_cache(aligned: Path, size_px: int | None, out: Path) -> None:
    """Without a size, no run reads it, and it is left empty."""
    from fer.runtime.shards import Shards, ShardWriter  # spares the workers pandas

    clips = {
        clip: _Pending(track, size_px, digest(track.key, size_px, provenance("features")))
        for clip, track in Shards(aligned).items()
        if size_px
    }
    ShardWriter(out, compress=True).write(clips, "writing LBP shards")
