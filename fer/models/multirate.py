"""Multi-rate feature fusion: 3D networks of several depths, each on its own frames of a clip.

Park, Kim and Chilamkurti, Sensors 21(21):6954, 2021.
"""

from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from fer.faces.track import Track
from fer.features import sampling
from fer.features.lbp import LBP_BORDER_PX, lbp, moments, zscore
from fer.features.lbp_cache import LbpFrames
from fer.features.pictures import decode
from fer.features.variants import apply_variants
from fer.models.base import Batch, Model, Schedule, Task
from fer.models.conv3d import Layer
from fer.models.layers import Dropout, dense_layers

Counts = Annotated[list[PositiveInt], Field(min_length=1)]


class MultirateSettings(Schedule):
    depths: Counts
    frames: Counts | None
    widths: Counts
    hidden: Counts
    dropout: Dropout
    lbp: bool
    zscore: bool
    minimum_overlap: bool
    attention: bool

    @model_validator(mode="after")
    def _frames_for_each_depth(self) -> Self:
        if len(self.frame_counts) != len(self.depths):
            raise ValueError("frames must be null, or hold one count for each of the depths")
        return self

    @property
    def frame_counts(self) -> list[int]:
        return self.frames or [3 + 2 * branch for branch in range(len(self.depths))]


def layer_widths(depth: int, widths: list[int]) -> list[int]:
    """Each width equally often; the last ones take the remainder."""
    if depth < len(widths):
        return widths[:depth]
    return [widths[place] for place in sampling.regular(len(widths), depth)]


class SqueezeExcitation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        squeezed = max(1, channels // 16)
        self.gate = nn.Sequential(
            nn.Linear(channels, squeezed), nn.ReLU(), nn.Linear(squeezed, channels), nn.Sigmoid()
        )

    def forward(self, maps: Tensor) -> Tensor:  # (batch, channels, time, height, width)
        return maps * self.gate(maps.mean((2, 3, 4)))[..., None, None, None]


class Branch(nn.Module):
    def __init__(self, settings: MultirateSettings, depth: int, frames: int, side: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        channels = 1
        for width in layer_widths(depth, settings.widths):
            self.layers.append(Layer(channels, width, frames, side))
            channels, frames, side = width, (frames + 1) // 2, (side + 1) // 2
        self.attention = SqueezeExcitation(channels) if settings.attention else nn.Identity()
        self.dense = dense_layers(channels * frames * side**2, settings.hidden, settings.dropout)

    def forward(self, clip: Tensor) -> Tensor:  # (batch, time, 1, height, width)
        frames = clip.unbind(1)
        for layer in self.layers:
            frames = layer(frames)
        return self.dense(self.attention(torch.stack(frames, 2)).flatten(1))


class Multirate(Model[MultirateSettings]):
    settings_type = MultirateSettings
    recipe = "multirate"
    reads = "features"
    needs_clips = True

    def __init__(self, settings: MultirateSettings, task: Task) -> None:
        super().__init__(settings, task)
        assert task.lbp_px
        self.size_px = task.lbp_px
        self.branches = nn.ModuleList(
            Branch(settings, depth, frames, self.size_px)
            for depth, frames in zip(settings.depths, settings.frame_counts, strict=True)
        )
        joined = settings.hidden[-1] * len(settings.depths)
        self.dense = dense_layers(joined, settings.hidden, settings.dropout)
        self.classifier = nn.Linear(settings.hidden[-1], len(task.classes))

    def forward(self, inputs: Batch) -> Tensor:
        clips = inputs["frames"].split(self.settings.frame_counts, 1)
        features = [branch(clip) for branch, clip in zip(self.branches, clips, strict=True)]
        return self.classifier(self.dense(torch.cat(features, 1)))

    @property
    def reads_lbp_cache(self) -> bool:
        return self.settings.lbp

    def prepare(
        self, track: Track, rng: np.random.Generator | None = None
    ) -> dict[str, np.ndarray]:
        crops = [track.crops[row] for row in self._rows(len(track))]
        return {"pictures": decode(crops, self.size_px)}

    def render(self, prepared: Batch, variants: Tensor) -> Batch:
        # Codes cannot be interpolated, so they are computed after the augmentation.
        border = LBP_BORDER_PX if self.settings.lbp else 0
        pictures = apply_variants(prepared["pictures"], variants, self.size_px + border)
        levels = (lbp(pictures) if self.settings.lbp else pictures).float()
        return self._scaled(levels, *moments(levels))

    def render_cached(self, frames: LbpFrames) -> Batch:
        chosen = frames.take(self._rows(len(frames.codes)))
        return self._scaled(*(torch.from_numpy(array).float() for array in chosen))

    def _scaled(self, levels: Tensor, mean: Tensor, deviation: Tensor) -> Batch:
        return {"frames": zscore(levels, mean, deviation) if self.settings.zscore else levels / 255}

    def _rows(self, length: int) -> list[int]:
        """All branches' frames, one branch after the other."""
        counts = self.settings.frame_counts
        if self.settings.minimum_overlap:
            return [row for rows in sampling.minimum_overlap(length, counts) for row in rows]
        return [row for count in counts for row in sampling.regular(length, count)]
