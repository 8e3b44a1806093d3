"""Multi-rate feature fusion: 3D networks of several depths, each on its own frames of a clip.

Park, Kim and Chilamkurti, Sensors 21(21):6954, 2021.
"""

from typing import Annotated, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn

from fer.features import sampling
from fer.features.inputs import MultirateFrames
from fer.models.base import Model, Schedule, Task
from fer.models.conv3d import Layer
from fer.models.layers import Dropout, channels_last, dense_layers
from fer.models.registry import register_model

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


@register_model("multirate")
class Multirate(Model):
    settings: MultirateSettings
    recipe = "multirate"
    needs_clips = True

    def __init__(self, settings: MultirateSettings, task: Task) -> None:
        super().__init__(settings, task)
        assert task.lbp_px
        switches = settings.model_dump(include={"minimum_overlap", "lbp", "zscore"})
        self.input = MultirateFrames(size_px=task.lbp_px, counts=settings.frame_counts, **switches)
        self.branches = nn.ModuleList(
            Branch(settings, depth, frames, task.lbp_px)
            for depth, frames in zip(settings.depths, settings.frame_counts, strict=True)
        )
        joined = settings.hidden[-1] * len(settings.depths)
        self.dense = dense_layers(joined, settings.hidden, settings.dropout)
        self.classifier = nn.Linear(settings.hidden[-1], len(task.classes))
        channels_last(self)

    def forward(self, frames: Tensor) -> Tensor:  # (batch, all branches' frames, 1, side, side)
        clips = frames.split(self.settings.frame_counts, 1)
        features = [branch(clip) for branch, clip in zip(self.branches, clips, strict=True)]
        return self.classifier(self.dense(torch.cat(features, 1)))
