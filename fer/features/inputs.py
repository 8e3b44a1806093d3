"""What a model wants to see of a face's track. Nothing here needs torch.

A sample is first loaded as bytes, then augmented if it is trained on, and then normalised.
Normalising takes NumPy arrays and torch tensors alike, so that it is written once.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from fer.faces.pose import normalise_shape
from fer.faces.track import Track
from fer.features import sampling
from fer.features.lbp import LBP_BORDER_PX, lbp, moments, zscore
from fer.features.pictures import SizePx, centre, decode
from fer.runtime.settings import Settings

type Arrays = dict[str, np.ndarray]


class Frames(Settings):
    """Evenly spaced frames, as `frames` of shape (batch, count, channels, size_px, size_px)."""

    is_random: ClassVar[bool] = False  # whether `rows` uses its `rng`

    size_px: SizePx
    count: PositiveInt = 1
    colour: bool = True  # RGB, or else gray
    mean: float = 0.0  # values are (pixel / 255 - mean) / std
    std: PositiveFloat = 1.0

    @property
    def cut_px(self) -> int:
        """The side of the pictures that `normalise` takes."""
        return self.size_px

    def rows(self, track: Track, rng: np.random.Generator | None) -> Sequence[int]:
        """The frames to look at. There is an `rng` in training alone."""
        return sampling.segments(track, self.count)

    def load(self, track: Track, rng: np.random.Generator | None = None) -> Arrays:
        """`frames` are uint8, and have a margin to turn them in. Other arrays are passed on."""
        crops = [track.crops[row] for row in self.rows(track, rng)]
        return {"frames": decode(crops, self.size_px, self.colour)}

    def normalise[Array: Any](self, frames: Array) -> Array:
        return (frames / 255 - self.mean) / self.std

    def batch(self, tracks: Sequence[Track]) -> Arrays:
        """The network's inputs for these tracks, unaugmented."""
        samples = [self.load(track) for track in tracks]
        batch = {name: np.stack([sample[name] for sample in samples]) for name in samples[0]}
        if "frames" in batch:
            frames = self.normalise(centre(batch["frames"], self.cut_px))
            batch["frames"] = np.ascontiguousarray(frames, np.float32)
        return batch


class Segments(Frames):
    """A frame from each of `count` equal segments: a random one in training, else the middle."""

    is_random = True

    def rows(self, track: Track, rng: np.random.Generator | None) -> Sequence[int]:
        return sampling.segments(track, self.count, rng)


class PeakFrame(Frames):
    """The frame whose landmarks lie farthest from `mean_face`; without one, the last frame."""

    mean_face: list[list[float]] | None = None

    def rows(self, track: Track, rng: np.random.Generator | None) -> Sequence[int]:
        if self.mean_face is None:
            return [len(track) - 1]
        offsets = normalise_shape(track.points) - np.array(self.mean_face, np.float32)
        distances = sampling.smoothed(track, (offsets**2).sum((1, 2))[:, None])
        return sampling.nearest(track, np.array([distances.argmax() / (len(distances) - 1)]))


class MultirateFrames(Frames):
    """Each branch's gray or LBP frames, one branch after the other."""

    colour: bool = False
    counts: list[PositiveInt]
    minimum_overlap: bool
    lbp: bool
    zscore: bool

    @property
    def cut_px(self) -> int:
        return self.size_px + LBP_BORDER_PX * self.lbp

    def rows(self, track: Track, rng: np.random.Generator | None) -> Sequence[int]:
        return sampling.multirate(track, self.counts, self.minimum_overlap)

    def normalise[Array: Any](self, frames: Array) -> Array:
        # Codes cannot be interpolated, so they are computed after the augmentation.
        levels = (lbp(frames) if self.lbp else frames) * 1.0
        return self.scale(levels, *moments(levels))

    def scale[Array: Any](self, levels: Array, mean: Array, deviation: Array) -> Array:
        return zscore(levels, mean, deviation) if self.zscore else levels / 255
